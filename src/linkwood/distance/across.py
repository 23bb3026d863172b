"""The distances between two tables of dense, complete rows, without copying them into one.

One table is prepared whole. The other is checked, prepared and measured a part at a time, while
that part is in the cache.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, struct
from .._runtime.lanes import WIDTH, Lanes, multiply_add
from .._runtime.run import Run, spans
from .._validate import Names, as_rows
from .distances import PointDistances
from .few import (
    AS_CENTRED_DIRECTION,
    AS_DIRECTION,
    AS_GIVEN,
    AS_SET,
    fill_by_few,
    is_few_by_many,
)
from .filling import STAGE, blocks_of, fill_table
from .foreign import ON_SETS, plain_formula
from .formulas import SUMS_OF_SQUARES, Formula
from .measure import measure_source
from .metrics import METRICS
from .pairs import PointPairs, point_pairs
from .products import (
    LEAST_COLUMNS,
    ProductPairs,
    has_products,
    product_pairs,
    spaced_sample,
    with_points,
)
from .scale import extent_of, is_ordinary
from .source import Source, Table

_LEAST_ROWS_FOR_PRODUCTS = 128
_CELLS_IN_CACHE, _BANDS_PER_TASK = 2**16, 64
_LEAST_SHARE = 1 / 64  # so that products lose at most two digits
_LEAST_ROWS_FOR_QUICK_ANGLES = 256
# The metrics that need no pass over the rows before their distances.
_READINGS = {
    **dict.fromkeys(("euclidean", "sqeuclidean", "manhattan", "chebyshev"), AS_GIVEN),
    **dict.fromkeys(("canberra", "hamming", "braycurtis"), AS_GIVEN),
    **dict.fromkeys(("jaccard", *ON_SETS), AS_SET),
    "cosine": AS_DIRECTION,
    "correlation": AS_CENTRED_DIRECTION,
}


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


def quickest_formula(formula: Formula, columns: int) -> Formula:
    """Narrow rows keep the bits of `pdist`: they gain little, and their distances often tie."""
    fuses = columns >= LEAST_COLUMNS and isinstance(formula, SUMS_OF_SQUARES)
    return FusedSquares(formula) if fuses else formula


def table_in_parts(source: Source, name: Any, options: dict[str, Any], run: Run) -> Array | None:
    """Return the table as [query, row], or None if the two must be looked at together."""
    if callable(name) or source.sparse or name == "gower":
        return None
    data, queries = source.tables
    table = np.empty((len(queries.values), len(data.values)))
    has_few = is_few_by_many(*table.shape)
    turned = has_few and table.shape[0] < table.shape[1]
    whole, parted = (queries, data) if turned else (data, queries)
    by_whole = table if turned else table.T
    if has_few and not options and _is_read_as_it_lies(name, len(parted.values)):
        return table if _fill_as_they_lie(name, whole, parted, by_whole, run) else None
    skips_cells = options.get("missing") == "pairwise" or name == "nan_euclidean"
    if name not in METRICS or "w" in options or skips_cells:
        return None
    parts = _Parts(whole, parted.values, name, options, run)
    try:
        return table if not parts.others.exponent and parts.fill(by_whole) else None
    except ValueError:  # a faulty cell too, whose name only the whole table has
        return None


def _is_read_as_it_lies(name: str, rows: int) -> bool:
    is_angle = _READINGS.get(name) in (AS_DIRECTION, AS_CENTRED_DIRECTION)
    return rows >= _LEAST_ROWS_FOR_QUICK_ANGLES if is_angle else name in _READINGS


def _fill_as_they_lie(name: str, few: Table, many: Table, table: Array, run: Run) -> bool:
    rows, reading = as_rows(few.values), _READINGS[name]
    extent, columns = extent_of(rows, run), rows.shape[1]
    if not is_ordinary(extent):
        return False
    formula = METRICS[name].formula(columns, extent) if name in METRICS else None
    if formula is None:
        formula = plain_formula(name, columns)
    assert formula is not None
    is_angle = reading >= AS_DIRECTION
    formula = FusedSquares(formula) if is_angle else quickest_formula(formula, columns)
    return fill_by_few(formula, rows, many.values, table, run, reading)


class _Parts:
    def __init__(self, whole: Table, rows: Array, name: str, options: Any, run: Run) -> None:
        self._rows, self._name, self._options, self._run = rows, name, options, run
        self.others = self._measured(whole)

    def fill(self, table: Array) -> bool:
        """The table is indexed by [other, row]. Say whether it is sound."""
        others, run = self.others, self._run
        formula = quickest_formula(others.formula, others.points.shape[1])
        if is_few_by_many(*table.shape):
            return fill_by_few(formula, others.points, self._rows, table, run, prepare=self._points)
        if has_products(others) and min(table.shape) >= _LEAST_ROWS_FOR_PRODUCTS:
            sample = self._points(spaced_sample(self._rows))
            if (products := product_pairs(others, sample, _LEAST_SHARE)) is not None:
                strips = spans(len(self._rows), _LEAST_ROWS_FOR_PRODUCTS)
                bands = spans(others.n, _BANDS_PER_TASK * _band_of(products))
                blocks = [(*strip, *band) for strip in strips for band in bands]
                run.map(partial(self._fill_by_products, products, table.T), blocks, STAGE)
                return True
        pairs = point_pairs(formula, others.points)
        blocks = blocks_of(len(self._rows), others.n, others.work_per_pair)
        run.map(partial(self._fill_block, pairs, table.T), blocks, STAGE)
        return True

    def _fill_block(
        self, pairs: PointPairs, table: Array, top: int, bottom: int, left: int, right: int
    ) -> None:
        points = self._points(self._rows[top:bottom])
        fill_table(pairs._replace(points=points), left, right, table[top:bottom])

    def _fill_by_products(
        self, pairs: ProductPairs, table: Array, top: int, bottom: int, left: int, right: int
    ) -> None:
        pairs = with_points(pairs, self._points(self._rows[top:bottom]))
        for start, stop in spans(right - left, _band_of(pairs)):
            fill_table(pairs, left + start, left + stop, table[top:bottom])

    def _points(self, rows: Array) -> Array:
        own = self._measured(Table(rows, Names()))
        if own.exponent or type(own.formula) is not type(self.others.formula):
            raise ValueError("the tables need a common scale")
        return own.points

    def _measured(self, rows: Table) -> PointDistances:
        distances = measure_source(Source(rows), self._name, self._options, self._run)
        assert isinstance(distances, PointDistances)
        return distances


def _band_of(pairs: ProductPairs) -> int:
    """Return how many of the others stay in the cache. Products would outrun the memory."""
    return max(_CELLS_IN_CACHE // len(pairs.centre) // (2 * WIDTH), 1) * 2 * WIDTH
