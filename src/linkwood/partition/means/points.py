"""The weighted rows that k-means works on, checked and scaled so that their squares fit."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run, spans, spans_by_work
from ..._validate import Names, is_sparse, names_of, read_only
from ...distance.directions import to_directions
from ...distance.scale import LEAST_FOR_SQUARES, Extent, extent_of, safe_exponent
from ...distance.source import Source, numeric_table
from .rows import Centres, CsrRows, DenseRows, Rows, fill_norms, fill_squared_distances
from .screen import Screen, dense_screen, sparse_screen

_FARTHEST_CENTRE = 2.0**480
_WIDEST_RANGE = 2.0**400  # between sizes that are scaled together
_CELLS_PER_SCAN = 2**18


class Units:
    """Rows of so many columns, which are the user's times 2^exponent."""

    columns: int
    exponent: int

    def scaled(self, centres: Array) -> Array:
        """Bring centres from the user's units into these."""
        with np.errstate(over="ignore", under="ignore"):
            values = np.ldexp(centres, self.exponent, dtype=np.float64, order="C")
        return np.clip(values, -_FARTHEST_CENTRE, _FARTHEST_CENTRE, out=values)

    def unscaled(self, lengths: Array) -> Array:
        with np.errstate(over="ignore", under="ignore"):
            return np.ldexp(lengths, -self.exponent)


class Points(Units):
    """`matrix` is a C-ordered array or a float64 CSR array: the user's rows times 2^exponent."""

    def __init__(self, matrix: Any, exponent: int = 0, weights: Array | None = None) -> None:
        self.matrix, self.exponent = matrix, exponent
        self.n, self.columns = matrix.shape
        self.sparse = is_sparse(matrix)
        self.weighted = weights is not None
        self._weights = weights
        self.rows: Rows
        self.screen: Screen
        if self.sparse:
            index = np.uint32 if self.columns < 2**32 else np.uint64
            positions = matrix.indices.astype(index), matrix.indptr.astype(np.uint64)
            self.rows = sparse_rows = CsrRows(matrix.data, *positions)
            self.screen = sparse_screen(sparse_rows, self.columns)
        else:
            self.rows = dense_rows = DenseRows(read_only(matrix))
            self.screen = dense_screen(dense_rows)
        self.cells_per_row = matrix.size / self.n  # of a sparse matrix, the filled ones

    @functools.cached_property
    def weights(self) -> Array:
        return np.ones(self.n) if self._weights is None else self._weights

    def dense(self, rows: Array) -> Array:
        """Return some rows as a new float64 array."""
        picked = self.matrix[rows]
        return np.asarray(picked.toarray() if self.sparse else picked, np.float64)

    def in_users_units(self) -> Any:
        """Return a copy of the rows, for a user's function."""
        return times_power_of_two(self.matrix.copy(), -self.exponent)

    def centres(self, values: Array, run: Run) -> Centres:
        centres = Centres(np.ascontiguousarray(values), np.empty((len(values), 3)))
        if self.sparse:
            tasks = spans_by_work(len(values), 16 * self.columns)
            run.map(fill_norms, [(centres, *span) for span in tasks])
        return centres

    def squared_distances(self, centres: Centres, labels: Array, run: Run) -> Array:
        """Return how far each row is from the centre that its label names."""
        out = np.empty(self.n)
        tasks = spans_by_work(self.n, 8 * (self.cells_per_row + 2))
        run.map(fill_squared_distances, [(self.rows, centres, labels, out, *s) for s in tasks])
        return out

    def weighted_sum(self, values: Array) -> float:
        return float((values * self.weights if self.weighted else values).sum())


def checked_matrix(
    data: Any, spherical: bool, run: Run, names: Names | None = None
) -> tuple[Any, Extent]:
    """Return finite rows, as unit vectors if `spherical`, and their extent."""
    source = Source(numeric_table(data, names or names_of(data)))
    matrix = source.data.values
    if not source.sparse:
        matrix = source.dense_rows(copy=True) if spherical else np.require(matrix, None, ["C", "A"])
    extent = matrix_extent(matrix, run)
    if not extent.largest < np.inf:
        source.refuse_cells(lambda v: ~np.isfinite(v), "every value must be a finite number")
    if not spherical:
        return matrix, extent
    undirected = np.isnan(to_directions(matrix, run))
    source.refuse_rows(undirected, "cosine distance is undefined for a row of zeros")
    return matrix, Extent(-1.0, 1.0, 1.0)


def matrix_extent(matrix: Any, run: Run) -> Extent:
    cells = read_only(matrix.data if is_sparse(matrix) else matrix).reshape(-1)
    if cells.dtype == np.float64:
        return extent_of(cells, run)
    # Any float32 can be squared in float64, so only its being finite matters.
    parts = [(cells[start:stop],) for start, stop in spans(len(cells), _CELLS_PER_SCAN)]
    finite = all(run.map(lambda part: np.isfinite(part).all(), parts))
    return Extent(-1.0, 1.0 if finite else math.nan, 1.0)


def scaled_points(matrix: Any, extent: Extent, weights: Array | None = None) -> Points:
    exponent = safe_exponent(extent)
    if exponent:
        matrix = times_power_of_two(matrix.astype(np.float64), exponent)
    return Points(matrix, exponent, weights)


def beside_centres(
    compute: Callable[[Points, Centres], Array],
    matrix: Any,
    extent: Extent,
    centres: Array,
    run: Run,
) -> Array:
    """Return what `compute` gives for each row, with rows and centres in units that suit both."""
    own = matrix_extent(centres, run)
    if (floor := extent.largest / _WIDEST_RANGE) > own.largest and extent.finest < floor:
        # In the units of the largest rows, the others could not tell the centres apart.
        large = (abs(matrix) >= floor).sum(axis=1) > 0
        if not large.all():
            parts = [matrix[np.flatnonzero(rows)] for rows in (~large, large)]
            results = [
                beside_centres(compute, part, matrix_extent(part, run), centres, run)
                for part in parts
            ]
            return np.concatenate(results)[large.argsort(kind="stable").argsort()]
    both = Extent(0.0, max(extent.largest, own.largest), min(extent.finest, own.finest))
    points = scaled_points(matrix, both)
    return compute(points, points.centres(points.scaled(centres), run))


def refuse_lost_gaps(points: Units, extent: Extent, inertia: float) -> None:
    """Refuse a clustering in which nothing is left but gaps whose squares underflow."""
    finest = points.scaled(np.array([extent.finest]))[0]
    if inertia < LEAST_FOR_SQUARES**2 and finest < LEAST_FOR_SQUARES:
        raise ValueError(
            f"the values range in size from {extent.finest:.3g} to {extent.largest:.3g}, too "
            "widely for float64 to hold their squared distances: rescale, or drop the extremes"
        )


def times_power_of_two(matrix: Any, exponent: int) -> Any:
    cells = matrix.data if is_sparse(matrix) else matrix
    with np.errstate(under="ignore"):
        np.ldexp(cells, exponent, out=cells)
    return matrix
