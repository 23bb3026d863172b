"""Sums over blocks of rows, from which the page works out the profiles of any cut.

The blocks are the clusters of the finest cut that there is room for. See assets/profiles.js.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._runtime.kernel import Array
from .._validate import Names, as_numbers, as_weights, is_sparse, names_of
from .grouping import Grouping

_MOST_SUMS = 600_000  # blocks times columns, at 8 bytes each
_FEWEST_BLOCKS = 64  # rather than fewer, some columns are left out
_MOST_LEVELS = 100
_CELLS_AT_ONCE = 2**22


def profile_of(
    table: Any, grouping: Grouping, sample_weight: Any
) -> tuple[dict[str, Any] | None, list[str]]:
    """Return the page's content, and sentences on what it leaves out."""
    if table is None:
        return None, []
    n = len(grouping.order)
    weights = np.ones(n) if sample_weight is None else as_weights(sample_weight, n, Names())
    names, levels, cells = _as_cells(table)
    widths = np.array([len(each) if each else 1 for each in levels])
    overall, spreads = _moments(cells, weights)
    room = _MOST_SUMS // min(max(grouping.n_groups, _FEWEST_BLOCKS), n)
    kept, notes = np.ones(len(names), bool), []
    if widths.sum() > room:
        ranked = np.argsort(-np.maximum.reduceat(spreads, widths.cumsum() - widths), kind="stable")
        kept[ranked[1:]] = widths[ranked].cumsum()[1:] <= room
        notes.append(
            f"The profiles show the {kept.sum():,} of {len(names):,} columns that vary most."
        )
        chosen = np.flatnonzero(kept.repeat(widths))
        cells, overall, spreads = cells[:, chosen], overall[chosen], spreads[chosen]
    starts = grouping.block_starts(_MOST_SUMS // cells.shape[1])
    block = np.empty(n, np.int64)
    block[grouping.order] = np.arange(len(starts)).repeat(np.diff(starts, append=n))
    sums, counts = _sums(cells, sparse.csc_array((weights, (block, np.arange(n)))))
    places = (widths[kept].cumsum() - widths[kept]).tolist()
    columns = [
        {"name": names[column], "levels": levels[column], "at": at}
        for column, at in zip(np.flatnonzero(kept), places)
    ]
    content = {"columns": columns, "starts": starts.astype(np.int32), "sums": sums}
    return content | {"counts": counts, "overall": overall, "spreads": spreads}, notes


def _as_cells(table: Any) -> tuple[list[str], list[list[str] | None], Any]:
    """Return the columns' names and levels, and numbers in which each level is a column."""
    given = names_of(table).columns
    names = [
        name if isinstance(name, str) else f"column {name}"
        for name in (range(np.shape(table)[1]) if given is None else given)
    ]
    if is_sparse(table):
        return names, [None] * len(names), sparse.csr_array(table, dtype=np.float64)
    try:
        return names, [None] * len(names), as_numbers(table, Names())
    except ValueError:
        frame = pd.DataFrame(table).infer_objects()
    levels, parts = zip(*(_column_cells(column) for _, column in frame.items()))
    return names, list(levels), np.column_stack(parts)


def _column_cells(column: pd.Series) -> tuple[list[str] | None, Array]:
    if column.dtype.kind in "biuf" or column.isna().all():
        return None, column.to_numpy(np.float64, na_value=np.nan)
    codes, levels = pd.factorize(column)
    commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")[:_MOST_LEVELS]
    cells = np.where(codes[:, None] < 0, np.nan, codes[:, None] == commonest)
    return [str(level) for level in levels[commonest]], cells


def _sums(cells: Any, membership: Any) -> tuple[Array, Array]:
    """Return each block's sums and weight. With empty cells it has a weight for each column."""
    sums = np.zeros((membership.shape[0], cells.shape[1]))
    if is_sparse(cells):
        return (membership @ cells).toarray(), membership.sum(axis=1)
    counts, step = np.zeros_like(sums), max(_CELLS_AT_ONCE // cells.shape[1], 1)
    for start in range(0, len(cells), step):
        part, members = cells[start : start + step], membership[:, start : start + step]
        known = ~np.isnan(part)
        if known.all():
            sums, counts = sums + members @ part, counts + members.sum(axis=1)[:, None]
        else:
            sums, counts = sums + members @ np.where(known, part, 0), counts + members @ known
    return sums, counts[:, 0] if (counts == counts[:, :1]).all() else counts


def _moments(cells: Any, weights: Array) -> tuple[Array, Array]:
    everyone = sparse.csc_array(weights[None] / weights.sum())
    with np.errstate(invalid="ignore"):
        mean = np.divide(*_sums(cells, everyone)).ravel()
        if is_sparse(cells):
            return mean, np.sqrt(np.maximum(weights @ cells**2 / weights.sum() - mean**2, 0))
        return mean, np.sqrt(np.divide(*_sums((cells - mean) ** 2, everyone)).ravel())
