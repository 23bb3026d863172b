"""From a user's data and metric to the space that is searched, for fitted rows and for new ones."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import Names, as_numbers, cell_error, is_sparse, names_of, refuse_cells
from ..distance.measure import Distances, measure, measure_across
from ..distance.metrics import BY_WHOLE_COLUMNS
from ..distance.scale import unscale
from ..distance.tabulate import CrossPairs
from ..neighbors.space import GraphSpace, Layouts, Space, space_of
from ..neighbors.visitors import nearest_sites

_ROUNDING = 1e-6  # of the largest distance: so far below zero still stands for zero
_NO_DISTANCE = "distances must be finite and not negative"


def fitted_space(
    data: Any, metric: Any, options: Mapping[str, Any], run: Run, radius: float | None = None
) -> Space:
    if metric != "precomputed" or not is_sparse(data):
        return space_of(measure(data, metric, options, run), run, radius=radius)
    if data.shape[0] != data.shape[1]:
        raise ValueError(f"a sparse distance matrix is square, not of shape {data.shape}")
    rows, columns, distances = _entries(data)
    apart, own = rows != columns, np.arange(data.shape[0])
    rows, columns = np.append(own, rows[apart]), np.append(own, columns[apart])
    distances = np.append(np.zeros(len(own)), distances[apart])
    return _graph_space(rows, columns, distances, len(own), len(own), run)


class FittedRows:
    """Gives a new row the label of the nearest fitted row among the `anchors`; in a tie, of the
    first. It is noise if that row is farther than its radius."""

    def __init__(
        self,
        data: Any,
        metric: Any,
        options: Mapping[str, Any],
        labels: Array,
        anchors: Array | bool = True,
        radii: Array | float = np.inf,
    ) -> None:
        radii, kept = np.array(radii), np.flatnonzero(np.broadcast_to(anchors, len(labels)))
        if isinstance(data, np.ndarray) and metric not in BY_WHOLE_COLUMNS and len(kept):
            data, labels, anchors = data.take(kept, axis=0), labels[kept], True
            radii = radii[kept] if radii.ndim else radii
        else:
            data, labels = None if metric == "precomputed" else copy.deepcopy(data), labels.copy()
        self._rows, self._metric, self._options = data, metric, dict(options)
        self._labels, self._anchors, self._radii = labels, anchors, radii
        self._layouts: Layouts = {}

    def assign(self, new_rows: Any, run: Run, names: Names | None = None) -> Array:
        n, space = len(self._labels), self._space_with(new_rows, names or names_of(new_rows), run)
        rows = space.row_of[:n]
        space.set_marks(np.where(np.broadcast_to(self._anchors, n)[rows], rows, np.inf))
        limit = space.cost_through(space.scaled(self._radii.max()))
        sites, distances = nearest_sites(space, np.arange(n, len(space.row_of)), limit)
        nearest, distances = rows[sites[n:]], unscale(distances[n:], space.exponent)
        reached = (sites[n:] >= 0) & (distances <= np.broadcast_to(self._radii, n)[nearest])
        return np.where(reached, self._labels[nearest], -1)

    def _space_with(self, new_rows: Any, names: Names, run: Run) -> Space:
        n = len(self._labels)
        if self._rows is not None:
            distances, _ = measure_across(
                new_rows, self._rows, self._metric, self._options, run, names.first_row
            )
            return space_of(distances, run, n, self._layouts)
        total = n + new_rows.shape[0]
        if is_sparse(new_rows):
            rows, columns, values = _entries(new_rows)
            return _graph_space(rows + n, columns, values, n, total, run)
        table = as_numbers(new_rows, names)
        refuse_cells(table, _no_distance(table), names, _NO_DISTANCE)
        pairs = CrossPairs(np.maximum(table, 0.0, dtype=np.float64, order="C"), 1.0)
        return space_of(Distances(pairs, total, 0, names), run, n)


def assign_block(block: Any, names: Names, run: Run, fitted: FittedRows) -> Array:
    return fitted.assign(block, run, names)


def _no_distance(values: Array) -> Array:
    finite = np.isfinite(values)
    return ~finite | (values < -_ROUNDING * values.max(where=finite, initial=0.0))


def _entries(matrix: Any) -> tuple[Array, Array, Array]:
    """Return the rows, columns and values that are stored. A stored zero is a distance."""
    cells = sparse.coo_array(matrix, copy=True)
    cells.sum_duplicates()
    values = as_numbers(cells.data, Names())
    if (faulty := _no_distance(values)).any():
        entry = faulty.argmax()
        raise cell_error(values[entry], cells.row[entry], cells.col[entry], Names(), _NO_DISTANCE)
    rows, columns = cells.row.astype(np.int64), cells.col.astype(np.int64)
    return rows, columns, np.maximum(values, 0.0, dtype=np.float64)


def _graph_space(
    rows: Array, columns: Array, distances: Array, size: int, total: int, run: Run
) -> GraphSpace:
    order = rows.argsort(kind="stable")
    row_start = np.append(0, np.bincount(rows, minlength=total).cumsum())
    return GraphSpace((row_start, columns[order], distances[order]), size, run)
