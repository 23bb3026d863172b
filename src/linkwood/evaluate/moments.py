"""The weight, mean and sum of squares of some rows in each column, without copying the rows."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel
from .._validate import is_sparse

_EXPONENTS = -1000, 1000  # within which a power of two has an inverse


class Moments(NamedTuple):
    """For each column, of the cells that are present, in the column's unit."""

    weight: Array
    mean: Array  # NaN where there is no cell
    squares: Array  # around the mean


def units_of(numbers: Any) -> Array:
    """Return for each column a unit in which squares neither overflow nor vanish."""
    if is_sparse(numbers):
        largest = abs(numbers).max(axis=0).toarray().ravel()
    else:
        _find_largest(numbers, largest := np.zeros(numbers.shape[1]))
    return np.ldexp(0.5, np.frexp(largest)[1].clip(*_EXPONENTS))


def moments_of(numbers: Any, rows: Array, weights: Array, unit: Array) -> Moments:
    """`numbers` are CSR or from `as_rows`, and `weights` are those of all their rows."""
    origin = np.full(len(unit), np.nan)
    weight, sums, squares = np.zeros((3, len(unit)))
    if is_sparse(numbers):
        block, weights = numbers[rows], weights[rows]
        block.data /= unit[block.indices]
        origin[:], weight[:] = 0.0, weights.sum()
        sums, squares = block.T @ weights, block.power(2).T @ weights
    else:
        _add_rows(numbers, rows, weights, 1 / unit, origin, weight, sums, squares)
    with np.errstate(invalid="ignore", under="ignore"):
        shift = sums / weight
        return Moments(weight, origin + shift, np.maximum(squares - sums * shift, 0.0))


@kernel
def _find_largest(numbers: Array, largest: Array) -> None:
    for row in range(len(numbers)):
        for column in range(len(largest)):
            size = abs(numbers[row, column])
            largest[column] = size if size > largest[column] else largest[column]


@kernel
def _add_rows(
    numbers: Array,
    rows: Array,
    weights: Array,
    factor: Array,
    origin: Array,
    weight: Array,
    sums: Array,
    squares: Array,
) -> None:
    """Sum around each column's first value, which leaves exactly zero in a constant column."""
    for row in rows:
        own = weights[row]
        for column in range(len(factor)):
            value = numbers[row, column] * factor[column]
            if value == value:
                if weight[column] == 0:
                    origin[column] = value
                value -= origin[column]
                weight[column] += own
                sums[column] += own * value
                squares[column] += own * value * value
