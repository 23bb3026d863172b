"""The distances from a few rows to a long table, which is read once, where it lies.

The lanes run across the long table's rows. They may be float64, float32 or booleans, and are
checked on the way, since a pass of its own would take as long as the distances.
"""

from collections.abc import Callable

import numpy as np

from .._runtime.kernel import Array, inline, kernel, unsigned
from .._runtime.lanes import (
    WIDTH,
    Lanes,
    aligned_empty,
    bits,
    load,
    multiply_add,
    prefetch,
    spread,
    sqrt,
    store,
    where,
)
from .._runtime.run import Run, spans_by_work
from .._validate import read_only
from .distances import work_per_column
from .filling import STAGE
from .formulas import Formula
from .pairs import TILE_ROWS, PointPairs
from .scale import ORDINARY

# How a row is read. Directions differ in their last bits from those that `directions` makes.
AS_GIVEN, AS_SET, AS_DIRECTION, AS_CENTRED_DIRECTION = range(4)

_LANE_BITS = (np.arange(WIDTH) >> np.arange(3)[:, None] & 1).astype(np.float64)  # [bit, lane]
_ALL_LANES = 2**WIDTH - 1
_SMALL = ORDINARY**-0.5  # a greater distance cannot have lost anything to underflow
_WORK_PER_CELL = 6


def is_few_by_many(*lengths: int) -> bool:
    return min(lengths) < TILE_ROWS and max(lengths) >= WIDTH


def fill_by_few(
    formula: Formula,
    few: Array,
    rows: Array,
    table: Array,
    run: Run,
    reading: int = AS_GIVEN,
    prepare: Callable[[Array], Array] = np.ascontiguousarray,
) -> bool:
    """Fill `table`, as [few, row] in either order, and say whether all was ordinary: no distance
    undefined, and no cell of `rows` that is not finite or calls for scaling."""
    (count, n), columns = table.shape, few.shape[1]
    few, cells = read_only(_read(few, reading) if reading else few), table.ravel("K")
    few_step, row_step = (n, 1) if table.flags.c_contiguous else (1, count)

    def fill(top: int, bottom: int) -> bool:
        top = min(top, n - WIDTH)
        part, out = read_only(prepare(rows[top:bottom])), cells[top * row_step :]
        if count == 1 and (reading == AS_GIVEN or (reading == AS_SET and part.dtype == bool)):
            return _measure_from_one(formula, few, part, out)
        pairs = PointPairs(formula, few, aligned_empty((1, columns, WIDTH)))
        tile, each = np.empty((count, WIDTH)), np.arange(count)
        return _measure_from_each(pairs, each, part, reading, tile, out, few_step, row_step)

    work = (columns + 4) * (_WORK_PER_CELL + count * work_per_column(formula))
    return all(run.map(fill, spans_by_work(n, work, WIDTH), STAGE))


def _read(few: Array, reading: int) -> Array:
    """Read them as the long table will be, so that equal rows come out equal."""
    padded = read_only(few.take(np.arange(len(few) + WIDTH), axis=0, mode="clip"))
    panels = np.empty((-(-len(few) // WIDTH), few.shape[1], WIDTH))
    for group, panel in enumerate(panels):
        _read_panel(padded, group * WIDTH, reading, panel)
    return np.ascontiguousarray(panels.transpose(0, 2, 1).reshape(-1, few.shape[1])[: len(few)])


@kernel
def _measure_from_one(formula: Formula, one: Array, rows: Array, out: Array) -> bool:
    ordinary = True
    for start in range(0, len(rows), WIDTH):
        top = min(start, len(rows) - WIDTH)
        squares = spread(0.0, load(out, 0))
        state = formula.start(squares)
        for column in range(rows.shape[1]):
            cells = _column_of(rows, top, column)
            squares = multiply_add(cells, cells, squares)
            state = formula.add(state, one[0, unsigned(column)], cells, column)
        distances = formula.finish(state)
        store(distances, out, top)
        ordinary &= _are_bounded(squares) & _are_sure(distances, rows, top)
    return ordinary


@kernel
def _measure_from_each(
    pairs: PointPairs,
    each: Array,
    rows: Array,
    reading: int,
    tile: Array,
    out: Array,
    few_step: int,
    row_step: int,
) -> bool:
    ordinary, panel = True, pairs.panels[0]
    for start in range(0, len(rows), WIDTH):
        top = min(start, len(rows) - WIDTH)
        ordinary &= _read_panel(rows, top, reading, panel)
        pairs.fill_tile(each, 0, WIDTH, False, tile)
        nearest = load(tile, 0, 0)
        for other in range(len(each)):
            distances, at = load(tile, other, 0), other * few_step + top * row_step
            nearest = where((distances < nearest) | (distances != distances), distances, nearest)
            if row_step == 1:
                store(distances, out, at)
            else:
                for row in range(WIDTH):
                    out[unsigned(at + row * row_step)] = tile[other, row]
        if reading == AS_GIVEN or bits(nearest != nearest):
            ordinary &= _are_sure(nearest, rows, top)
    return ordinary


@inline
def _column_of(rows: Array, top: int, column: int) -> Lanes:
    prefetch(rows, top + WIDTH, column * WIDTH)  # the next rows, in the order in which they lie
    low, high = _four_of(rows, top, column), _four_of(rows, top + 4, column)
    return where(load(_LANE_BITS, 2, 0) > 0.0, high, low)


@inline
def _four_of(rows: Array, top: int, column: int) -> Lanes:
    """Return the cells of four rows, twice over."""
    is_odd, at = load(_LANE_BITS, 0, 0) > 0.0, unsigned(column)
    low = where(is_odd, rows[unsigned(top + 1), at], rows[unsigned(top), at])
    high = where(is_odd, rows[unsigned(top + 3), at], rows[unsigned(top + 2), at])
    return where(load(_LANE_BITS, 1, 0) > 0.0, high, low)


@kernel
def _read_panel(rows: Array, top: int, reading: int, panel: Array) -> bool:
    """Fill `panel`, as [column, lane], and say whether the rows are small enough to square."""
    squares = sums = spread(0.0, load(panel, 0, 0))
    for column in range(len(panel)):
        cells = _column_of(rows, top, column)
        squares = multiply_add(cells, cells, squares)
        store(where(cells != 0.0, 1.0, 0.0) if reading == AS_SET else cells, panel, column, 0)
    fit = _are_bounded(squares)
    if reading == AS_CENTRED_DIRECTION:
        origin = load(panel, 0, 0)  # leaves exactly zero in a constant row
        for column in range(len(panel)):
            sums += load(panel, column, 0) - origin
        mean, squares = sums / len(panel), spread(0.0, sums)
        for column in range(len(panel)):
            cells = load(panel, column, 0) - origin - mean
            squares = multiply_add(cells, cells, squares)
            store(cells, panel, column, 0)
    if reading >= AS_DIRECTION:
        factor = where(squares > 1 / ORDINARY**2, 1.0 / sqrt(squares), np.nan)
        for column in range(len(panel)):
            store(load(panel, column, 0) * factor, panel, column, 0)
    return fit


@inline
def _are_bounded(squares: Lanes) -> bool:
    return bits(squares <= ORDINARY**2) == _ALL_LANES


@inline
def _are_sure(distances: Lanes, rows: Array, top: int) -> bool:
    """Say whether they are defined, and none is small for want of digits."""
    if bits(distances >= _SMALL) == _ALL_LANES:
        return True
    faults = bits(distances != distances)
    for column in range(rows.shape[1]):
        sizes = abs(_column_of(rows, top, column))
        faults |= bits((sizes > 0.0) & (sizes < 1 / ORDINARY))
    return not faults
