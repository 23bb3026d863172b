"""Distances that are computed and checked beforehand, and that kernels read from a matrix."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, struct
from .._runtime.run import Run, spans, spans_by_work
from .._validate import Names, read_only
from .distances import Distances, work_per_column
from .few import fill_by_few, is_few_by_many
from .filling import STAGE, fill_matrix
from .formulas import Formula
from .pairs import MatrixPairs, condensed_row_starts, condensed_size, point_pairs
from .precomputed import checked_exponent, rounding_error
from .scale import extent_of, unscale
from .source import Source

_STRIP = 32
_LEAST_BAND = 256
_STRIPS_AT_ONCE = 16  # enough blocks for the threads, without listing all of them


@struct
class CrossPairs(NamedTuple):
    """The distances from queries to the data's rows. Other pairs are unknown, and read as inf."""

    table: Array  # [query, row]
    scale: float

    def between(self, i: int, j: int) -> float:
        row, query = min(i, j), max(i, j) - self.table.shape[1]
        if query >= 0 and row < self.table.shape[1]:
            return self.table[query, row] * self.scale
        return 0.0 if i == j else np.inf

    def fill_tile(self, rows: Array, start: int, stop: int, upper: bool, tile: Array) -> None:
        for r in range(len(rows)):
            for j in range(start, stop):
                tile[r, j - start] = self.between(rows[r], j)


class Tabulated(Distances):
    """Distances in a condensed matrix that is not the user's."""

    def __init__(self, matrix: Array, row_start: Array, exponent: int, names: Names) -> None:
        pairs = MatrixPairs(read_only(matrix), row_start, 2.0**exponent)
        super().__init__(pairs, len(row_start), exponent, names)
        self._matrix, self._matrix_exponent = matrix, exponent

    def hand_over(self) -> Array:
        """Return the matrix itself, in the user's units. These distances are then used up."""
        return unscale(self._matrix, self.exponent - self._matrix_exponent)


def tabulate(
    block: Callable[[slice, slice], Array],
    reason: str,
    source: Source,
    run: Run,
    *,
    users_code: bool = False,
    work_per_cell: int = 1,
) -> Distances:
    """Fill a matrix from `block`, which gives the distances between two ranges of rows.

    `reason` says why one of them may be NaN. A user's code is called from this thread only, and
    once for each pair.
    """
    n, crossed = source.first_query, source.queries is not None
    matrix, row_start = _new_matrix(source, run)
    first, total = n if crossed else 0, len(row_start)
    # Against few rows, a strip of the usual height would be too little work for a call.
    height = 1 if users_code else _STRIP * (max(_LEAST_BAND // n, 1) if crossed else 1)
    work = max(height, _STRIP) * source.data.values.shape[1] * work_per_cell

    def blocks_in(start: int, stop: int) -> list[tuple[int, int, int, int]]:
        skipped = 0 if crossed else start + 1
        bands = spans_by_work(n - skipped, work, _STRIP if work_per_cell == 1 else 1)
        return [(start, stop, skipped + left, skipped + right) for left, right in bands]

    def fill(start: int, stop: int, left: int, right: int) -> None:
        found = block(slice(start, stop), slice(left, right))
        if crossed:
            matrix.reshape(-1, n)[start - n : stop - n, left:right] = found
            return
        for i, row in enumerate(found, start):
            begin = min(max(left, i + 1), right)
            matrix[row_start[i] + begin : row_start[i] + right] = row[begin - left :]

    strips = [(first + start, first + stop) for start, stop in spans(total - first, height)]
    for start, stop in spans(len(strips), 1 if users_code else _STRIPS_AT_ONCE):
        run.report(STAGE, start / len(strips))
        tasks = [task for strip in strips[start:stop] for task in blocks_in(*strip)]
        if users_code:
            for task in tasks:
                fill(*task)
        else:
            run.map(fill, tasks)
    return _checked(matrix, row_start, reason, source, run)


def tabulate_formula(
    formula: Formula, rows: Array, reason: str, source: Source, run: Run
) -> Distances:
    """Fill a matrix by a formula that may be undefined for some pairs of the source's `rows`."""
    n, crossed = source.first_query, source.queries is not None
    matrix, row_start = _new_matrix(source, run)
    if crossed and is_few_by_many(n, len(rows) - n):
        table, (data, queries) = matrix.reshape(-1, n), (rows[:n], rows[n:])
        few, many, table = (queries, data, table) if len(table) < n else (data, queries, table.T)
        fill_by_few(formula, few, many, table, run)
        return _checked(matrix, row_start, reason, source, run)
    pairs = point_pairs(formula, read_only(rows), read_only(rows[:n]))
    work = 4 + rows.shape[1] * work_per_column(getattr(formula, "formula", formula))
    wanted = np.arange(n if crossed else 0, len(rows))
    fill_matrix(pairs, work, wanted, n, not crossed, row_start, matrix, run)
    return _checked(matrix, row_start, reason, source, run)


def _new_matrix(source: Source, run: Run) -> tuple[Array, Array]:
    """Return room for the pair (i, j) at row_start[i] + j, and `row_start`."""
    n = source.first_query
    if source.queries is None:
        purpose = f"The distance matrix of {n:,} rows under this metric"
        run.require(8 * condensed_size(n), purpose, "The built-in metrics need no matrix.")
        return np.empty(condensed_size(n)), condensed_row_starts(n)
    queries = source.queries.values.shape[0]
    require_table(queries, n, run)
    return np.empty(queries * n), np.arange(-n, queries) * n


def _checked(matrix: Array, row_start: Array, reason: str, source: Source, run: Run) -> Distances:
    n, total, crossed = source.first_query, len(row_start), source.queries is not None

    def refuse(faulty: Array, why: str) -> None:
        position = int(faulty.argmax())
        first_cells = row_start if crossed else row_start + np.arange(1, n + 1)
        i = int(np.searchsorted(first_cells, position, side="right")) - 1
        source.refuse_pair(i, position - int(row_start[i]), why.format(matrix[position]))

    extent = extent_of(read_only(matrix), run)
    if not extent.largest < np.inf:
        refuse(~np.isfinite(matrix), reason)
    if extent.lowest < 0:
        if extent.lowest < -(rounding := rounding_error(matrix, extent)):
            refuse(matrix < -rounding, "the metric gives {}, and distances cannot be negative")
        np.maximum(matrix, 0.0, out=matrix)
    exponent = checked_exponent(extent)
    if crossed:
        return Distances(
            CrossPairs(matrix.reshape(-1, n), 2.0**exponent), total, exponent, source.names
        )
    return Tabulated(matrix, row_start, exponent, source.names)


def require_table(rows: int, columns: int, run: Run) -> None:
    purpose = f"A table of {rows:,} x {columns:,} distances"
    run.require(8 * rows * columns, purpose, "Pass fewer rows at a time.")
