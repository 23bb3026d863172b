"""Sums over blocks of rows, from which the page works out the profiles of any cut.

The blocks are the clusters of the finest cut that there is room for. See assets/profiles.js.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._runtime.kernel import Array
from .._validate import is_sparse, read_only
from ..evaluate.centres import Columns, means_of
from ..evaluate.moments import moments_of
from ..models.statistics import mean_and_deviation
from ..tables.wording import column_title
from .grouping import Grouping

_FEWEST_SUMS, _MOST_SUMS = 150_000, 600_000  # blocks times columns, at 8 bytes each
_BYTES_SHARED = 7_000_000  # by the sums and the rows' names
_FEWEST_BLOCKS = 64  # rather than have fewer, some columns are left out
_MOST_LEVELS = 100
_MOST_RANKED = 5_000_000  # clusters times columns


class _Sums(NamedTuple):
    """Of columns of numbers, or of the levels of a column of text."""

    sums: Array  # [block, column]
    counts: Array  # the weight of the cells that are not empty
    overall: Array  # each column's mean
    spreads: Array  # and its standard deviation


def profile_of(
    table: Columns, grouping: Grouping, weights: Array, row_names: list[str]
) -> tuple[dict[str, Any], list[str]]:
    """Return the page's content, and a sentence on any columns that it leaves out."""
    n, most_sums = len(weights), _room_beside(row_names)
    texts = {at: _levels(cells) for at, cells in table.others.items()}
    room = most_sums // min(max(grouping.n_groups, _FEWEST_BLOCKS), n)
    used = np.cumsum([0, *(len(levels) for _, levels in texts.values())])
    texts = {at: texts[at] for at, before in zip(texts, used) if before <= room // 2}
    numeric, numbers, room = table.numeric, table.numbers, max(room - used[len(texts)], 1)
    if len(numeric) > room:
        kept = _most_telling(numbers, grouping.labels, weights, room)
        numeric, numbers = numeric[kept], numbers[:, kept]

    starts = grouping.block_starts(most_sums // max(len(numeric) + used[len(texts)], 1))
    block = np.empty(n, np.int64)
    block[grouping.order] = np.arange(len(starts)).repeat(np.diff(starts, append=n))
    membership = sparse.csc_array((weights, (block, np.arange(n))))
    columns: dict[int, dict[str, Any]] = {
        at: {"at": place} for place, at in enumerate(numeric.tolist())
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = [_of_numbers(numbers, block, membership, weights)]
        for (at, (codes, levels)), before in zip(texts.items(), used):
            columns[at] = {"at": len(numeric) + int(before), "levels": levels}
            parts.append(_of_levels(codes, len(levels), membership))
    sums, counts, overall, spreads = map(np.hstack, zip(*parts))
    content = {
        "columns": [
            {"name": column_title(table.titles[at]), **columns[at]} for at in sorted(columns)
        ],
        "starts": starts.astype(np.int32),
        "weights": np.bincount(block, weights),
        "leastWeight": weights[weights > 0].min(),
        "sums": sums,
        "counts": counts,
        "overall": overall,
        "spreads": spreads,
    }
    if np.allclose(counts, content["weights"][:, None], rtol=1e-12, atol=0):
        content["counts"] = None
    note = (
        f"Profiles show {len(columns):,} of the {len(table.titles):,} columns, chosen for how "
        "they set apart the clusters that the page opens with."
    )
    return content, [note] * (len(columns) < len(table.titles))


def _room_beside(names: list[str]) -> int:
    packed = len("".join(names).encode(errors="replace")) // 2  # roughly, once compressed
    return min(max((_BYTES_SHARED - packed) // 8, _FEWEST_SUMS), _MOST_SUMS)


def _levels(cells: Any) -> tuple[Array, list[str]]:
    """Return the commonest levels, and codes that are -1 if empty and beyond them if rare."""
    codes, levels = cells.astype("string").factorize()
    sizes = np.bincount(codes + 1)[1:]
    kept = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_LEVELS])
    renumbered = np.r_[np.full(len(levels), len(kept)), -1]
    renumbered[kept] = np.arange(len(kept))
    return renumbered[codes], levels[kept].tolist()


def _most_telling(numbers: Any, labels: Array, weights: Array, count: int) -> Array:
    """Take each cluster's most distinctive column, then each one's second, and so on."""
    sizes = np.bincount(labels + 1)
    most = min(max(_MOST_RANKED // numbers.shape[1], 2), np.count_nonzero(sizes), count)
    group = np.full(len(sizes), most)  # the smallest clusters go together
    group[np.argsort(-sizes, kind="stable")[:most]] = np.arange(most)
    effects = means_of(moments_of(numbers, group[labels + 1], weights)).effect
    ranks = np.argsort(-abs(effects), axis=1, kind="stable").argsort(axis=1)
    return np.sort(np.argsort(ranks.min(axis=0), kind="stable")[:count])


def _of_numbers(numbers: Any, block: Array, membership: Any, weights: Array) -> _Sums:
    if is_sparse(numbers):
        sums = (membership @ numbers).toarray()
        counts = np.broadcast_to(membership.sum(axis=1)[:, None], sums.shape)
    else:
        numbers = read_only(np.ascontiguousarray(numbers))
        unit, counts, means, _ = moments_of(numbers, block, weights)
        sums = np.where(counts > 0, means * unit * counts, 0.0)
    return _Sums(sums, counts, *mean_and_deviation(numbers, weights))


def _of_levels(codes: Array, count: int, membership: Any) -> _Sums:
    cells = np.ones(len(codes)), (np.arange(len(codes)), codes + 1)
    table = (membership @ sparse.csr_array(cells, (len(codes), count + 2))).toarray()
    sums, counts = table[:, 1:-1], table[:, 1:].sum(axis=1, keepdims=True)
    overall = np.minimum(sums.sum(axis=0) / counts.sum(), 1.0)
    counts = np.broadcast_to(counts, sums.shape)
    return _Sums(sums, counts, overall, np.sqrt(overall * (1 - overall)))
