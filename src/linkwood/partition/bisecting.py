"""Bisecting k-means (Steinbach, Karypis and Kumar 2000), carried on down to single rows.

Splits are numbered in preorder: below split i of m rows, whose left part has l rows, come the
splits i + 1 and i + l. So every subtree knows its numbers, and subtrees can grow side by side.
"""

import numbers
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import is_sparse
from ..distance.metrics import canonical_metric
from ..distance.precomputed import looks_like_distances
from ..distance.scale import unscale
from .means.iteration import Settings
from .means.lloyd import Lloyd
from .means.points import Points, checked_matrix, refuse_lost_gaps, scaled_points
from .means.seeding import kmeans_plus_plus
from .means.subtree import Splits, grow_subtree

_STAGE = "Bisecting"
_MOST_CELLS_IN_SUBTREE = 2**17
_MOST_CELLS_IN_ONE_CALL = 2**20  # for a single split, during which Ctrl-C waits


class _Part(NamedTuple):
    split: int
    start: int  # its rows are order[start:stop]
    stop: int
    ceiling: float  # the parent's sum of squares, which rounding must not let it exceed


def bisecting_linkage(
    data: Any, metric: Any, run: Run, *, n_init: int = 3, random_state: Any = None
) -> Array:
    """Return the SciPy linkage matrix of splitting the rows of `data` by 2-means again and again.

    Each split is the best of `n_init` starts. With S the sum of squares of the cluster that is
    split, its height is sqrt(2 S), or S itself for `metric="cosine"`, which takes the rows as
    unit vectors. Either way two rows part at their distance, and a cut into k clusters is what
    always splitting the cluster with the largest S gives.
    """
    from sklearn.utils import check_random_state

    cosine = _is_cosine(metric)
    if not isinstance(n_init, numbers.Integral) or n_init < 1:
        raise ValueError(f"n_init must be a whole number of at least 1, not {n_init!r}")
    matrix, extent = checked_matrix(data, cosine, run)
    if metric is None and looks_like_distances(matrix, run):
        raise ValueError(
            "the data looks like a distance matrix (square, symmetric, zero diagonal), but "
            "bisecting k-means needs rows of numbers. Pass method='diana', metric='precomputed' "
            "if it is one, or metric='euclidean' if its rows are points"
        )
    points = scaled_points(matrix, extent)
    splits = _all_splits(points, int(n_init), check_random_state(random_state), run)
    refuse_lost_gaps(points, extent, splits.squares.min(initial=np.inf))
    heights = splits.squares if cosine else unscale(np.sqrt(2 * splits.squares), points.exponent)
    return _as_linkage(splits, heights)


def _is_cosine(metric: Any) -> bool:
    name = canonical_metric(metric)
    if name not in ("euclidean", "cosine"):
        raise ValueError(
            "bisecting k-means takes means of rows, so its metric is 'euclidean' or 'cosine', "
            f"not {metric!r}; method='diana' takes any metric"
        )
    return bool(name == "cosine")


def _all_splits(points: Points, n_init: int, random: np.random.RandomState, run: Run) -> Splits:
    """Split large parts one after another, and then give the small ones a thread each."""
    n = points.n
    splits = Splits(np.arange(n), np.zeros((n - 1, 3), np.int64), np.zeros(n - 1))
    large, small, equal = [_Part(0, 0, n, np.inf)] if n > 1 else [], [], []

    def grow(part: _Part, rows: Any, seed: int, count: int) -> None:
        rows = rows.toarray() if is_sparse(rows) else rows.astype(np.float64, copy=False)
        draws = np.random.default_rng(seed).random((count, n_init, 2))
        grow_subtree(rows, draws, splits, part.split, part.start, part.ceiling)

    while large:
        part = large.pop()
        matrix = _rows_of(points, splits.order[part.start : part.stop])
        cells = matrix.shape[0] * matrix.shape[1]
        if cells <= _MOST_CELLS_IN_SUBTREE or matrix.shape[0] == 2:
            small.append(part)
            continue
        if cells <= _MOST_CELLS_IN_ONE_CALL and not points.sparse:
            grow(part, matrix, random.randint(2**31), 1)
        elif not _split_by_lloyd(part, Points(matrix), splits, n_init, random, run):
            equal.append(part)
            continue
        middle, squares = int(splits.ranges[part.split, 1]), float(splits.squares[part.split])
        left = _Part(part.split + 1, part.start, middle, squares)
        right = _Part(part.split + middle - part.start, middle, part.stop, squares)
        large += [child for child in (right, left) if child.stop - child.start > 1]
        run.report(_STAGE, part.start / n / 2)

    def finish(part: _Part, seed: int, all_equal: bool) -> None:
        members = splits.order[part.start : part.stop]
        rows = np.zeros((len(members), 1)) if all_equal else _rows_of(points, members)
        grow(part, rows, seed, len(members) - 1)

    seeds = random.randint(2**31, size=len(small))
    tasks = [(part, seed, False) for part, seed in zip(small, seeds)]
    run.map(finish, tasks + [(part, 0, True) for part in equal], f"{_STAGE} small clusters")
    return splits


def _split_by_lloyd(
    part: _Part, own: Points, splits: Splits, n_init: int, random: np.random.RandomState, run: Run
) -> bool:
    """Record the best split of a part's `own` rows, unless they are all equal."""
    lloyd = Lloyd(own, 2, Settings(), run)
    starts = (kmeans_plus_plus(own, 2, random, run) for _ in range(n_init))
    best = min(map(lloyd.from_start, starts), key=lambda result: result.inertia)
    if best.filled < 2:
        return False
    members, goes_right = splits.order[part.start : part.stop], best.labels == 1
    members[:] = members[np.argsort(goes_right, kind="stable")]
    splits.ranges[part.split] = part.start, part.stop - int(goes_right.sum()), part.stop
    whole = lloyd.from_start(own.dense(np.arange(1)))
    splits.squares[part.split] = min(whole.inertia, part.ceiling)
    return True


def _rows_of(points: Points, members: Array) -> Any:
    """Return these rows, without the columns of a sparse matrix in which all are empty."""
    matrix = points.matrix[members]
    if not points.sparse:
        return matrix
    used = np.zeros(points.columns, np.bool_)
    used[matrix.indices] = used[0] = True
    return matrix[:, np.flatnonzero(used)]


def _as_linkage(splits: Splits, heights: Array) -> Array:
    count = len(heights)
    number = np.arange(count)
    rising = np.lexsort((-number, heights))  # at equal heights, children come before parents
    cluster = np.zeros(count + 1, np.int64)  # the spare one is read for a last leaf, and not used
    cluster[rising] = count + 1 + number
    start, middle, stop = splits.ranges.T
    left = np.where(middle - start > 1, cluster[number + 1], splits.order[start])
    right = np.where(stop - middle > 1, cluster[number + middle - start], splits.order[middle])
    columns = np.minimum(left, right), np.maximum(left, right), heights, stop - start
    return np.column_stack(columns)[rising]
