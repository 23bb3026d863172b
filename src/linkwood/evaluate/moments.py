"""Each group's weight, mean and sum of squares in each column, and its rows' distances from it."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.run import Run
from .._validate import is_sparse
from ..distance.scale import extent_of, is_ordinary
from .labels import members_of

_EXPONENTS = -1000, 1000  # within which a power of two has an inverse


class Moments(NamedTuple):
    """Of the cells that are present, as [group, column], in each column's unit."""

    unit: Array  # in which squares neither overflow nor vanish
    weight: Array
    mean: Array  # NaN where there is no cell
    squares: Array  # around the mean


def moments_of(numbers: Any, group_of: Array, weights: Array) -> Moments:
    """`numbers` are CSR or from `as_rows`. `group_of` numbers each row's group, or is -1."""
    if is_sparse(numbers):
        largest = abs(numbers).max(axis=0).toarray().ravel()
    elif is_ordinary(extent_of(numbers, Run(1))):
        largest = np.ones(numbers.shape[1])
    else:
        _find_largest(numbers, largest := np.zeros(numbers.shape[1]))
    unit = np.ldexp(0.5, np.frexp(largest)[1].clip(*_EXPONENTS))
    origin, weight, sums, squares = np.zeros((4, group_of.max() + 1, len(unit)))
    if is_sparse(numbers):
        for group, rows in enumerate(members_of(group_of)):
            rows = rows[weights[rows] > 0]
            block, own = numbers[rows], weights[rows]
            block.data /= unit[block.indices]
            origin[group] = remove_offsets(block)
            weight[group], sums[group] = own.sum(), block.T @ own
            squares[group] = block.power(2).T @ own
    else:
        _add_rows(numbers, group_of, weights, 1 / unit, origin, weight, sums, squares)
    with np.errstate(invalid="ignore", under="ignore"):
        shift = sums / weight
        return Moments(unit, weight, origin + shift, np.maximum(squares - sums * shift, 0.0))


def remove_offsets(block: Any) -> Array:
    """Shift the sparse columns that have no zeros, lest an offset drown their spread.

    Return what was subtracted from each column.
    """
    is_full = np.bincount(block.indices, minlength=block.shape[1]) == block.shape[0]
    origin: Array = block[:1].toarray().sum(axis=0) * is_full
    block.data -= origin[block.indices]
    return origin


def off_centre(numbers: Array, group_of: Array, moments: Moments) -> Array:
    """Return values that order each group's dense rows by their distance from its mean."""
    unit, weight, mean, squares = moments
    with np.errstate(invalid="ignore", under="ignore"):
        spread = np.nan_to_num(np.sqrt(squares / weight))
        widest = (spread * unit).max(axis=1, keepdims=True)
        scale = np.where(spread > 0, unit, 0.0) / np.where(widest > 0, widest, 1.0)
    _sum_squares(numbers, group_of, 1 / unit, mean, spread, scale, found := np.zeros(len(numbers)))
    return found


@kernel
def _find_largest(numbers: Array, largest: Array) -> None:
    for row in range(len(numbers)):
        for column in range(len(largest)):
            size = abs(numbers[row, column])
            largest[column] = size if size > largest[column] else largest[column]


@kernel
def _add_rows(
    numbers: Array,
    group_of: Array,
    weights: Array,
    factor: Array,
    origin: Array,
    weight: Array,
    sums: Array,
    squares: Array,
) -> None:
    """Sum around each column's first value, which leaves exactly zero in a constant column."""
    for row, group in enumerate(group_of):
        own = weights[row]
        for column in range(len(factor) if group >= 0 else 0):
            value, at = numbers[row, column] * factor[column], (np.uint64(group), column)
            if value == value:
                if weight[at] == 0:
                    origin[at] = value
                value -= origin[at]
                weight[at] += own
                sums[at] += own * value
                squares[at] += own * value * value


@kernel
def _sum_squares(
    numbers: Array,
    group_of: Array,
    factor: Array,
    mean: Array,
    spread: Array,
    scale: Array,
    out: Array,
) -> None:
    """A missing cell is taken to lie as far out as the column's other cells do on average."""
    for row, group in enumerate(group_of):
        total = 0.0
        for column in range(len(factor) if group >= 0 else 0):
            at = np.uint64(group), column
            gap = numbers[row, column] * factor[column] - mean[at]
            gap = (gap if gap == gap else spread[at]) * scale[at]
            total += gap * gap
        out[row] = total
