"""The heat map: its trees, and the values that it shows."""

import difflib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from .._runtime.kernel import Array
from .._validate import (
    as_numbers,
    as_rows,
    is_sparse,
    names_of,
    refuse_cells,
    unknown_name,
    without_carried,
)
from ..hierarchy.agglomerative import agglomerate
from ..tree.tree import Tree
from .annotations import Bar, cluster_bar, coloured, matched
from .branches import as_tree
from .canvas import MIXED, drawing
from .heat_layout import MISSING, Side, lay_out

_SCALES = {"rows": 1, "columns": 0}
_MOST_CELLS = 500_000_000
_MOST_BANDS = 1000  # along each side of the image; more would be finer than its pixels


@dataclass(frozen=True)
class HeatMap:
    figure: Figure
    ax: Axes  # of the cells
    row_tree: Tree | None
    column_tree: Tree | None
    row_order: Array  # from top to bottom
    column_order: Array


@drawing()
def heatmap(
    data: Any,
    method: str = "ward",
    metric: Any = None,
    *,
    k: int | None = None,
    row_tree: Any = True,
    column_tree: Any = True,
    row_annotations: Any = None,
    column_annotations: Any = None,
    display_scale: str | None = None,
    cmap: Any = None,
    limits: tuple[float, float] | None = None,
    figsize: tuple[float, float] | None = None,
    **options: Any,
) -> HeatMap:
    """Draw a table's cells as colours, with its rows and columns in the order of their trees.

    Args:
        data, method, metric, options: As for `agglomerate`, which builds both trees. Missing
            cells are grey; to build a tree on them, pass `missing="pairwise"`.
        k: Cut the rows' tree into so many clusters.
        row_tree, column_tree: True builds the tree, and False keeps the table's order. Or a Tree
            or linkage matrix.
        row_annotations, column_annotations: A Series or DataFrame, matched by name; a sequence in
            the table's order; or a dict of them by title. Each becomes a bar with a legend.
        display_scale: "rows" or "columns" shows each one's z-scores. The trees stay the same.
        cmap, limits: The colours, and the values at their ends. By default they cover 99% of the
            cells, and are centred on zero if there are both signs.
        figsize: Width and height in inches. By default they suit the table.
    """
    if display_scale is not None and display_scale not in _SCALES:
        raise unknown_name("display_scale", display_scale, _SCALES)
    if isinstance(cmap, str) and cmap not in colormaps:
        raise unknown_name("colour map", cmap, difflib.get_close_matches(cmap, colormaps, 8, 0))
    if "ax" in options:
        raise TypeError("a heat map has several axes, so it takes no ax=; figsize= sets its size")
    if k is not None and row_tree is False:
        raise ValueError("k cuts the rows' tree, so there must be one")
    data, is_distances = without_carried(data, metric), str(metric).lower() == "precomputed"
    values, names = _cells(data, is_distances), names_of(data)
    refuse_cells(values, np.isinf(values), names, "it has no colour")
    row_names, column_names = names.rows, names.rows if is_distances else names.columns
    row_notes = matched(row_annotations, row_names, values.shape[0], "row")
    column_notes = matched(column_annotations, column_names, values.shape[1], "column")

    if row_tree is True:
        row_tree = agglomerate(data, method, metric, **options)
    if column_tree is True and is_distances:
        column_tree = row_tree
    elif column_tree is True:
        column_tree = _tree_of_columns(values, column_names, method, metric, options)
    rows = _side("row", row_tree, row_names, values.shape[0], k)
    columns = _side(
        "column", column_tree, column_names, values.shape[1], k if is_distances else None
    )
    row_bars, taken = coloured(row_notes, k or 0)
    rows.bars.extend(row_bars)
    columns.bars.extend(coloured(column_notes, taken)[0])

    if display_scale is not None:
        values = _z_scores(values, _SCALES[display_scale])
    shown = _banded(_banded(values, rows.order).T, columns.order).T
    title = "distance" if is_distances else "value"
    title = title if display_scale is None else f"z-score by {display_scale[:-1]}"
    scale = Bar(title, shown, _colour_scale(shown, cmap, limits))
    figure, ax = lay_out(scale, rows, columns, figsize)
    return HeatMap(figure, ax, rows.tree, columns.tree, rows.order, columns.order)


def _cells(data: Any, is_distances: bool) -> Array:
    if is_sparse(data):
        if data.shape[0] * data.shape[1] > _MOST_CELLS:
            raise ValueError(
                f"a heat map takes at most {_MOST_CELLS:,} cells of a sparse matrix, not "
                "{:,} x {:,}: choose some rows or columns".format(*data.shape)
            )
        data = data.toarray()
    values = as_numbers(data, names_of(data))
    if is_distances and values.ndim == 1:
        from scipy.spatial.distance import squareform

        values = squareform(values)
    return as_rows(values)


def _tree_of_columns(
    values: Array, names: Any, method: str, metric: Any, options: dict[str, Any]
) -> Tree:
    for_columns = {k: v for k, v in options.items() if k not in ("sample_weight", "connectivity")}
    try:
        turned = pd.DataFrame(values.T, names, copy=False)
        return agglomerate(turned, method, metric or "euclidean", **for_columns)
    except ValueError as error:
        raise ValueError(
            f"the columns have no tree (column_tree=False does without). Taken as rows: {error}"
        ) from error


def _side(noun: str, tree: Any, names: Any, n: int, k: int | None) -> Side:
    labels = np.full(n, MIXED)
    if tree is False or tree is None:
        return Side(noun, None, np.arange(n), names, labels, [])
    tree = as_tree(tree)
    if tree.n_leaves != n:
        raise ValueError(f"{noun}_tree has {tree.n_leaves:,} leaves, but there are {n:,} {noun}s")
    order, bars = _places_of_leaves(tree, names, noun)[tree.order], []
    if k is not None:
        labels = tree.cut(k)
        in_table = np.empty_like(labels)
        in_table[order] = labels[tree.order]
        bars = [cluster_bar(in_table)] if noun == "row" else []
    return Side(noun, tree, order, tree.names if names is None else names, labels, bars)


def _places_of_leaves(tree: Tree, names: Any, noun: str) -> Array:
    """Return where each leaf is in the table: by name if both have names, or else in order."""
    if tree.names is None or names is None:
        return np.arange(tree.n_leaves)
    leaves, names = pd.Index(tree.names), pd.Index(names)
    if leaves.equals(names):
        return np.arange(len(names))
    if leaves.is_unique and names.is_unique and leaves.isin(names).all():
        return np.asarray(names.get_indexer(leaves))
    if isinstance(names, pd.RangeIndex) or leaves.equals(pd.RangeIndex(len(names))):
        return np.arange(len(names))  # positions are no names
    raise ValueError(f"the names of {noun}_tree do not match those of the {noun}s one to one")


def _z_scores(values: Array, axis: int) -> Array:
    """What does not vary scores zero."""
    low, high = (each.reduce(values, axis, keepdims=True) for each in (np.fmin, np.fmax))
    scores = (values - low) / np.where(high > low, high - low, 1)  # keeps the squares in range
    counts = (~np.isnan(values)).sum(axis, keepdims=True)
    scores -= np.nansum(scores, axis, keepdims=True) / np.maximum(counts, 1)
    spread = np.sqrt(np.nansum(scores**2, axis, keepdims=True) / np.maximum(counts - 1, 1))
    return scores / np.where(spread > 0, spread, 1)


def _banded(values: Array, order: Array) -> Array:
    """Put the rows in order and, if they are many, average those that share a band."""
    if len(order) <= _MOST_BANDS:
        return values[order]
    bands = np.empty((_MOST_BANDS, values.shape[1]))
    edges = np.arange(_MOST_BANDS + 1) * len(order) // _MOST_BANDS
    with np.errstate(invalid="ignore"):  # a band with no values is missing too
        for band, first, last in zip(bands, edges, edges[1:]):
            block = values[order[first:last]]
            band[:] = np.nansum(block, axis=0) / (~np.isnan(block)).sum(axis=0)
    return bands


def _colour_scale(shown: Array, cmap: Any, limits: tuple[float, float] | None) -> ScalarMappable:
    known = shown[~np.isnan(shown)]
    if limits is not None:
        low, high = limits
        if not -np.inf < low < high < np.inf:
            raise ValueError(f"limits must be a lower and a higher number, not {limits!r}")
    elif known.size == 0:
        raise ValueError("every cell is missing")
    else:
        low, high = (
            np.quantile(known, 0.005, method="lower"),
            np.quantile(known, 0.995, method="higher"),
        )
        low, high = (low, high) if low < high else (known.min(), known.max())
        if low < 0 < high:
            low, high = -max(-low, high), max(-low, high)
    colours = colormaps.get_cmap(cmap or ("RdBu_r" if low < 0 < high else "YlGnBu"))
    return ScalarMappable(Normalize(low, high), colours.with_extremes(bad=MISSING))
