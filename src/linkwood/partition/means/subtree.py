"""Bisect a small cluster down to its rows in one kernel, since most splits are of a few rows."""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel, unsigned
from ..._runtime.lanes import WIDTH, load, spread, total
from .rows import squared_gap

_MOST_ITERATIONS = 300


class Splits(NamedTuple):
    order: Array  # the rows, left to right
    ranges: Array  # [split]: start, middle and stop in `order`
    squares: Array  # the sum of squares of the cluster that is split


def grow_subtree(
    rows: Array, draws: Array, splits: Splits, split: int, start: int, ceiling: float
) -> None:
    """Record splits of `rows`, which begin at splits.order[start], from number `split` on.

    `draws` holds two uniform numbers for each start of each split: of all, or of the first ones.
    """
    count, columns = rows.shape
    own = Splits(splits.order[start:], splits.ranges[split:], splits.squares[split:])
    own.ranges[0], own.squares[0] = (0, 0, count), ceiling
    sides = np.empty((2, count), np.bool_)
    scratch = np.empty_like(rows), np.empty((4, columns)), sides, np.empty(count)
    _split_all(rows, draws, own, scratch)
    own.ranges[: len(draws)] += start


@kernel
def _split_all(rows: Array, draws: Array, splits: Splits, scratch: tuple[Array, ...]) -> None:
    """In preorder, each split finds its range and its ceiling where its parent wrote them."""
    order, ranges, squares = splits
    centred, vectors, sides, costs = scratch
    best, trial = sides[0], sides[1]
    for split in range(len(draws)):
        start, stop = ranges[split, 0], ranges[split, 2]
        cluster = centred[: stop - start]
        squares[split] = min(_centre(rows[start:stop], cluster, vectors[0]), squares[split])
        for row in range(len(cluster)):
            best[row] = 2 * row >= len(cluster)  # for two rows, and for equal ones
        most = 0.0
        for attempt in range(draws.shape[1] if len(cluster) > 2 and squares[split] > 0.0 else 0):
            _seed(cluster, draws[split, attempt], costs, vectors)
            explained = _two_means(cluster, vectors, trial)
            if explained > most:
                most, best, trial = explained, trial, best
        middle = start + _partition(rows[start:stop], order[start:stop], best)
        ranges[split, 1] = middle
        if middle - start > 1:
            child = split + 1
            ranges[child, 0], ranges[child, 2], squares[child] = start, middle, squares[split]
        if stop - middle > 1:
            child = split + middle - start
            ranges[child, 0], ranges[child, 2], squares[child] = middle, stop, squares[split]


@inline
def _centre(rows: Array, centred: Array, mean: Array) -> float:
    """Subtract the mean, and return the sum of squares. It is exactly 0 for equal rows."""
    for column in range(len(mean)):
        mean[column] = 0.0
    for row in range(len(rows)):
        for column in range(len(mean)):
            centred[row, column] = rows[row, column] - rows[0, column]
            mean[column] += centred[row, column]
    squares, share = 0.0, 1.0 / len(rows)
    for row in range(len(rows)):
        for column in range(len(mean)):
            centred[row, column] -= mean[column] * share
        squares += _dot(centred[row], centred[row])
    return squares


@inline
def _dot(a: Array, b: Array) -> float:
    result, in_lanes = 0.0, len(a) // WIDTH * WIDTH
    if in_lanes:
        sums = spread(0.0, load(a, 0))
        for column in range(0, in_lanes, WIDTH):
            sums += load(a, column) * load(b, column)
        result = total(sums)
    for column in range(in_lanes, len(a)):
        result += a[unsigned(column)] * b[unsigned(column)]
    return result


@inline
def _seed(rows: Array, draws: Array, costs: Array, centres: Array) -> None:
    """Place two centres by k-means++."""
    first = second = int(draws[0] * len(rows))
    left = 0.0
    for row in range(len(rows)):
        costs[row] = squared_gap(rows[row], rows[first])
        left += costs[row]
    left *= draws[1]
    for row in range(len(rows)):
        if costs[row] > 0.0:
            second, left = row, left - costs[row]
            if left < 0.0:
                break
    for column in range(rows.shape[1]):
        centres[0, column], centres[1, column] = rows[first, column], rows[second, column]


@inline
def _two_means(rows: Array, vectors: Array, goes_right: Array) -> float:
    """Iterate on centred rows, and return the sum of squares that the split explains.

    Between two centres, the nearer is a side of a plane; and as the rows sum to zero, the right
    part's sum gives both means.
    """
    left, right, normal, summed = vectors[0], vectors[1], vectors[2], vectors[3]
    for row in range(len(rows)):
        goes_right[row] = False
    for column in range(len(summed)):
        summed[column] = 0.0
    count, explained = 0, 0.0
    for _ in range(_MOST_ITERATIONS):
        plane, changes = 0.0, 0
        for column in range(len(normal)):
            normal[column] = right[column] - left[column]
            plane += 0.5 * normal[column] * (right[column] + left[column])
        for row in range(len(rows)):
            along = _dot(rows[row], normal)
            if (along > plane) != goes_right[row]:
                goes_right[row], sign = along > plane, 1 if along > plane else -1
                count, changes = count + sign, changes + 1
                for column in range(len(summed)):
                    summed[column] += sign * rows[row, column]
        if count == 0 or count == len(rows):
            return 0.0
        if changes == 0:
            break
        explained = 0.0
        for column in range(len(summed)):
            left[column], right[column] = (
                summed[column] / (count - len(rows)),
                summed[column] / count,
            )
            explained += summed[column] * (right[column] - left[column])
    return explained


@inline
def _partition(rows: Array, order: Array, goes_right: Array) -> int:
    """Bring the left part to the front, and return its size."""
    middle = 0
    for row in range(len(rows)):
        if not goes_right[row]:
            order[middle], order[row] = order[row], order[middle]
            for column in range(rows.shape[1] if middle < row else 0):
                rows[middle, column], rows[row, column] = rows[row, column], rows[middle, column]
            middle += 1
    return middle
