"""The float64 arithmetic between rows and centres, for dense and for sparse rows.

A long sum is kept in two parts, the rounded sum and its rounding errors. Terms can then be taken
out again, and large offsets cancel, without leaving a trace.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ..._runtime.kernel import Array, as_index, inline, kernel, struct
from ..._runtime.lanes import WIDTH, load, multiply_add, prefetch, spread, total
from .reading import widened

# An index of this type is not tested for counting from the end.
unsigned: Any = np.uint32
_TRUSTED_SHARE = 2.0**-64  # of a two-part sum; what is left below it has too few true bits


class Centres(NamedTuple):
    values: Array
    # For sparse rows only: the two parts of each squared length, and the count of its terms.
    norms: Array


class Rows(Protocol):
    def prefetch(self, row: int) -> None: ...

    def squared_distance(self, row: int, centres: Centres, centre: int) -> float: ...

    def add_to(self, row: int, weight: float, sums: Array, errors: Array) -> None:
        """Add `weight` times the row to a vector of two-part sums."""


@inline
def add_exactly(rounded: Any, error: Any, term: Any) -> tuple[Any, Any]:
    """Add a term to a two-part sum, by Knuth's TwoSum."""
    result = rounded + term
    taken = result - rounded
    return result, error + ((rounded - (result - taken)) + (term - taken))


@inline
def add_product(sums: Array, errors: Array, column: int, weight: float, value: float) -> None:
    product = weight * value
    error = errors[column] + multiply_add(weight, value, -product)
    sums[column], errors[column] = add_exactly(sums[column], error, product)


@inline
def squared_gap(a: Array, b: Array) -> float:
    """Return the squared distance between two vectors, of which the first may be float32."""
    square, whole = 0.0, len(a) & -WIDTH
    if whole:
        squares = spread(0.0, load(b, 0))
        for column in range(0, whole, WIDTH):
            gaps = widened(a, column, squares) - load(b, column)
            squares += gaps * gaps
        square = total(squares)
    for column in range(whole, len(a)):
        gap = a[unsigned(column)] - b[unsigned(column)]
        square += gap * gap
    return square


@struct
class DenseRows(NamedTuple):
    values: Array  # float32 or float64

    def prefetch(self, row: int) -> None:
        """Fetch both ends and the middle; the processor reads ahead in longer rows by itself."""
        last = self.values.shape[1] - 1
        prefetch(self.values, row, 0)
        prefetch(self.values, row, last >> 1)
        prefetch(self.values, row, last)

    def squared_distance(self, row: int, centres: Centres, centre: int) -> float:
        return squared_gap(self.values[row], centres.values[centre])

    def add_to(self, row: int, weight: float, sums: Array, errors: Array) -> None:
        for column in range(self.values.shape[1]):
            add_product(sums, errors, column, weight, self.values[row, column])


@struct
class CsrRows(NamedTuple):
    entries: Array
    columns: Array  # unsigned, like `row_start`, so that kernels test for no negative index
    row_start: Array

    def prefetch(self, row: int) -> None:
        prefetch(self.entries, self.row_start[row])
        prefetch(self.columns, self.row_start[row])

    def squared_distance(self, row: int, centres: Centres, centre: int) -> float:
        """The row's empty cells contribute what its filled ones leave of the centre's norm."""
        values, norms = centres.values[centre], centres.norms[centre]
        filled, left, error, unmet = 0.0, norms[0], norms[1], norms[2]
        for entry in range(self.row_start[row], self.row_start[row + 1]):
            value = values[self.columns[entry]]
            filled += (self.entries[entry] - value) * (self.entries[entry] - value)
            left, error = add_exactly(left, error, -(value * value))
            unmet -= value != 0.0
        if unmet == 0.0:
            return filled
        if filled + (left + error) > _TRUSTED_SHARE * norms[0]:
            return filled + (left + error)
        at, stop = as_index(self.row_start[row]), as_index(self.row_start[row + 1])
        for column in range(len(values)):
            if at < stop and self.columns[at] == column:
                at += 1
            else:
                filled += values[column] * values[column]
        return filled

    def add_to(self, row: int, weight: float, sums: Array, errors: Array) -> None:
        for entry in range(self.row_start[row], self.row_start[row + 1]):
            add_product(sums, errors, self.columns[entry], weight, self.entries[entry])


@kernel
def fill_norms(centres: Centres, start: int, stop: int) -> None:
    for centre in range(start, stop):
        norm = error = terms = 0.0
        for value in centres.values[centre]:
            norm, error = add_exactly(norm, error, value * value)
            terms += value != 0.0
        norms = centres.norms[centre]
        norms[0], norms[1], norms[2] = norm, error, terms


@kernel
def fill_squared_distances(
    rows: Rows, centres: Centres, labels: Array, out: Array, start: int, stop: int
) -> None:
    for row in range(start, stop):
        out[row] = rows.squared_distance(row, centres, labels[row])
