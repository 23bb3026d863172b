"""The distances between two tables of dense, complete rows, without copying them into one.

One table is prepared whole. The other is checked, prepared and measured a part at a time, while
that part is in the cache.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel, struct
from .._runtime.lanes import WIDTH, Lanes, multiply_add
from .._runtime.run import Run, spans, spans_by_work
from .._validate import Names, as_rows, read_only
from .distances import PointDistances
from .filling import STAGE, blocks_of, fill_table
from .formulas import SUMS_OF_SQUARES, Formula
from .measure import measure_source
from .metrics import METRICS
from .pairs import TILE_ROWS, PointPairs, point_pairs
from .scale import extent_of, is_ordinary
from .source import Source, Table

_LEAST_COLUMNS_TO_FUSE = 32
_TOO_FEW_FOR_LANES = 3
_CELLS_IN_CACHE = 2**18
# Under these, a cell that is not finite or needs scaling gives a distance that is not ordinary.
_BETRAY_FAULTS = ("euclidean", "sqeuclidean", "manhattan")


@struct
class FusedSquares(NamedTuple):
    """A sum of squares with one rounding for each column, not two, which is a third less work."""

    formula: Formula

    def start(self, zero: Lanes) -> Lanes:
        return zero

    def add(self, state: Lanes, a: Lanes, b: Lanes, column: int) -> Lanes:
        return multiply_add(a - b, a - b, state)

    def finish(self, state: Lanes) -> Lanes:
        return self.formula.finish(state)


def quickest_formula(distances: PointDistances) -> Formula:
    """Narrow rows keep the bits of `pdist`: they gain little, and their distances often tie."""
    formula, wide = distances.formula, distances.points.shape[1] >= _LEAST_COLUMNS_TO_FUSE
    return FusedSquares(formula) if wide and isinstance(formula, SUMS_OF_SQUARES) else formula


def table_in_parts(source: Source, name: Any, options: dict[str, Any], run: Run) -> Array | None:
    """Return the table as [query, row], or None if the two must be looked at together."""
    skips_cells = options.get("missing") == "pairwise" or name == "nan_euclidean"
    if callable(name) or name not in METRICS or "w" in options or skips_cells or source.sparse:
        return None
    data, queries = source.tables
    table = np.empty((len(queries.values), len(data.values)))
    flipped = table.shape[0] < min(TILE_ROWS, table.shape[1])  # too few queries to share out
    whole, parted = (queries, data) if flipped else (data, queries)
    parts = _Parts(whole, parted.values, name, options, run)
    if parts.others.exponent:
        return None
    try:
        parts.fill(table.T if flipped else table)
    except ValueError:  # a faulty cell too, whose name only the whole table has
        return None
    return table


class _Parts:
    def __init__(self, whole: Table, rows: Array, name: str, options: Any, run: Run) -> None:
        self._rows, self._name, self._options, self._run = rows, name, options, run
        self.others = self._measured(whole)
        self._formula = quickest_formula(self.others)

    def fill(self, table: Array) -> None:
        """The table is indexed by [row, other]."""
        if self.others.n <= _TOO_FEW_FOR_LANES:
            tasks = spans(len(table), min(_CELLS_IN_CACHE // self._rows.shape[1] + 4, 2**15))
            self._run.map(partial(self._fill_columns, table), tasks, STAGE)
        elif table.flags.c_contiguous:
            pairs = point_pairs(self._formula, self.others.points)
            blocks = blocks_of(len(table), self.others.n, self.others.work_per_pair)
            self._run.map(partial(self._fill_block, pairs, table), blocks, STAGE)
        else:
            work = TILE_ROWS * self.others.work_per_pair
            tasks = spans_by_work(len(table), work, WIDTH)
            self._run.map(partial(self._fill_turned, table.T), tasks, STAGE)

    def _fill_block(
        self, pairs: PointPairs, table: Array, top: int, bottom: int, left: int, right: int
    ) -> None:
        fill_table(pairs._replace(points=self._points(top, bottom)), left, right, table[top:bottom])

    def _fill_turned(self, turned: Array, top: int, bottom: int) -> None:
        """The others are few, so the lanes run across the part's rows, as the table does."""
        pairs = point_pairs(self._formula, self.others.points, self._points(top, bottom))
        fill_table(pairs, 0, bottom - top, turned, top)

    def _fill_columns(self, table: Array, top: int, bottom: int) -> None:
        """Checking the rows would take as long as this, so their distances vouch for them."""
        unchecked = self._name in _BETRAY_FAULTS
        points = as_rows(self._rows[top:bottom]) if unchecked else self._points(top, bottom)
        column = np.empty(len(points))
        for position, other in enumerate(self.others.points):
            _measure_from(self._formula, other, points, column)
            extent = extent_of(read_only(column), self._run)
            if unchecked and (extent.lowest == 0 or not is_ordinary(extent)):
                self._points(top, bottom)
            table[top:bottom, position] = column

    def _points(self, top: int, bottom: int) -> Array:
        own = self._measured(Table(self._rows[top:bottom], Names()))
        if own.exponent or type(own.formula) is not type(self.others.formula):
            raise ValueError("the tables need a common scale")
        return own.points

    def _measured(self, rows: Table) -> PointDistances:
        distances = measure_source(Source(rows), self._name, self._options, self._run)
        assert isinstance(distances, PointDistances)
        return distances


@kernel
def _measure_from(formula: Formula, other: Array, points: Array, out: Array) -> None:
    """Four rows at once, so that no sum waits for its last addition."""
    last = len(points) - 1
    for i0 in range(0, len(points), 4):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        s0 = s1 = s2 = s3 = formula.start(0.0)
        for column in range(len(other)):
            s0 = formula.add(s0, points[i0, column], other[column], column)
            s1 = formula.add(s1, points[i1, column], other[column], column)
            s2 = formula.add(s2, points[i2, column], other[column], column)
            s3 = formula.add(s3, points[i3, column], other[column], column)
        out[i0], out[i1] = formula.finish(s0), formula.finish(s1)
        out[i2], out[i3] = formula.finish(s2), formula.finish(s3)
