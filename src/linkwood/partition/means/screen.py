"""Squared distances from rows to centres in float32, with a proven bound on their error.

A batch is 16 rows, one in each lane. Its score for a centre c is |c|^2 - 2 x.c, and adding |x|^2
estimates the squared distance D, in the screen's own units. With u = 2^-24 and m products, the
estimate is off by at most (m + 5) u (|x| + |c|)^2. As |c| <= |x| + sqrt(D), that is at most
5 (m + 5) u (|x|^2 + D), so a remote row or centre blurs no distances but its own.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from ..._runtime.kernel import Array, inline, kernel, struct, unsigned
from ..._runtime.lanes import (
    HAS_WIDE_REGISTERS,
    WIDTH32,
    Lanes,
    aligned_empty,
    load,
    maximum,
    minimum,
    multiply_add,
    prefetch,
    spread,
    sqrt,
    store,
    store_four,
    where,
)
from ..._runtime.run import Run, spans_by_work
from ..._validate import read_only
from .reading import COLUMNS_AT_ONCE, transpose_columns
from .rows import CsrRows, DenseRows, Rows

BATCH = WIDTH32
ALL_LANES = (1 << BATCH) - 1
_LINE = 64  # bytes
_WIDE = 32  # columns
_TRUSTED = 2.0**90  # below this, no square has overflowed or been clamped
_FARTHEST = 2.0**50  # centres are clamped to this, which brings them no farther from trusted rows
_UNDERFLOW = 2.0**-100
# Centres whose sums stay in registers. Eight keep AVX-512 busy, and would overflow AVX2's.
_AT_ONCE = 8 if HAS_WIDE_REGISTERS else 4
_Four = tuple[Lanes, Lanes, Lanes, Lanes]


class Probes(NamedTuple):
    """Centres in the order and form in which a screen reads them. Their positions are slots."""

    factors: Array  # -2 c, as [slot // lanes, column, slot % lanes]
    norms: Array


class Screen(Protocol):
    @property
    def rows(self) -> Rows: ...

    @property
    def origin(self) -> Array: ...

    @property
    def scale(self) -> float: ...

    @property
    def slack(self) -> float: ...

    def pack(self, batch: Array, panel: Array) -> None:
        """Prepare a batch of rows for `score`, with their squared lengths in panel[0]."""

    def score(
        self, batch: Array, panel: Array, probes: Probes, start: int, stop: int, tile: Array
    ) -> None:
        """Set tile[slot - start] to the batch's scores, for the slots in range(start, stop).

        `start` is a multiple of the probes' lanes, and the tile has room up to the next one.
        """


@struct
class DenseScreen(NamedTuple):
    rows: DenseRows
    rows_origin: Array  # what is left to subtract from these rows, and to multiply them by
    rows_scale: float
    origin: Array
    scale: float
    slack: float

    def pack(self, batch: Array, panel: Array) -> None:
        values, origin, scale = self.rows.values, self.rows_origin, self.rows_scale
        whole = len(origin) // COLUMNS_AT_ONCE * COLUMNS_AT_ONCE
        # The processor does not read ahead in 16 rows at once, so fetch the next ones meanwhile.
        following, per_line = batch[BATCH - 1] + np.uint64(1), _LINE // values.itemsize
        in_order = whole >= _WIDE and following - batch[0] == BATCH
        for column in range(0, whole, COLUMNS_AT_ONCE):
            if in_order:
                for line in range(BATCH * COLUMNS_AT_ONCE // per_line):
                    prefetch(values, following, BATCH * column + line * per_line)
            transpose_columns(values, batch, column, origin, scale, panel[1:])
        for column in range(whole, len(origin)):
            shift = origin[column]
            for lane in range(BATCH):
                panel[column + 1, lane] = (values[batch[lane], column] - shift) * scale
        even = odd = spread(0.0, load(panel, 0, 0))
        for column in range(len(origin)):
            x = load(panel, column + 1, 0)
            even, odd = odd, multiply_add(x, x, even)
        store(even + odd, panel, 0, 0)

    def score(
        self, batch: Array, panel: Array, probes: Probes, start: int, stop: int, tile: Array
    ) -> None:
        factors, norms = probes
        like = load(panel, 0, 0)
        for first in range(start, stop, _AT_ONCE):
            some, own = factors[unsigned(first) // unsigned(_AT_ONCE)], norms[first:]
            front = back = _four_norms(own, 0, like)
            if _AT_ONCE == 8:
                back = _four_norms(own, 4, like)
            for column in range(len(some)):
                x = load(panel, column + 1, 0)
                front = _add_four(front, x, some, column, 0)
                if _AT_ONCE == 8:
                    back = _add_four(back, x, some, column, 4)
            store_four(front, tile, first - start)
            if _AT_ONCE == 8:
                store_four(back, tile, first - start + 4)


@inline
def _four_norms(norms: Array, at: int, like: Lanes) -> _Four:
    a, b, c, d = norms[at], norms[at + 1], norms[at + 2], norms[at + 3]
    return spread(a, like), spread(b, like), spread(c, like), spread(d, like)


@inline
def _add_four(sums: _Four, x: Lanes, factors: Array, column: int, at: int) -> _Four:
    return (
        multiply_add(x, factors[column, at], sums[0]),
        multiply_add(x, factors[column, at + 1], sums[1]),
        multiply_add(x, factors[column, at + 2], sums[2]),
        multiply_add(x, factors[column, at + 3], sums[3]),
    )


@struct
class SparseScreen(NamedTuple):
    rows: CsrRows
    entries: Array  # those of `rows`, scaled, in float32
    row_norms: Array
    origin: Array  # zeros
    scale: float
    slack: float

    def pack(self, batch: Array, panel: Array) -> None:
        for lane in range(BATCH):
            panel[0, lane] = self.row_norms[batch[lane]]

    def score(
        self, batch: Array, panel: Array, probes: Probes, start: int, stop: int, tile: Array
    ) -> None:
        """Here the lanes run across centres, and are turned as they are stored."""
        entries, columns, row_start = self.entries, self.rows.columns, self.rows.row_start
        for first in range(start, stop, WIDTH32):
            factors = probes.factors[first // WIDTH32]
            for lane in range(BATCH):
                even = load(probes.norms, first)
                odd = spread(0.0, even)
                for entry in range(row_start[batch[lane]], row_start[batch[lane] + np.uint64(1)]):
                    term = load(factors, columns[entry], 0)
                    even, odd = odd, multiply_add(term, entries[entry], even)
                store(even + odd, panel, 1, 0)
                for slot in range(WIDTH32):
                    tile[first - start + slot, lane] = panel[1, slot]


def dense_screen(rows: DenseRows) -> DenseScreen:
    """Centre and scale on a few typical rows. A poor choice costs time, never correctness."""
    sample = rows.values[:: -(-len(rows.values) // 31)]
    origin = np.sort(sample, axis=0)[len(sample) // 2]
    with np.errstate(all="ignore"):  # new rows are not checked yet
        reach = np.sort(np.abs(sample - origin.astype(np.float64)).max(axis=1))
    typical = reach[len(reach) // 2] or reach[-1] or np.abs(origin).max()
    scale = _inverse_power(float(typical), sample.dtype)
    return DenseScreen(rows, origin, scale, origin.astype(np.float64), scale, _slack(len(origin)))


def compacted(screen: Screen, run: Run) -> Screen:
    """Give a screen that will be read many times a float32 copy, which halves what it fetches."""
    if not isinstance(screen, DenseScreen):
        return screen
    values = screen.rows.values
    if values.dtype == np.float32 or not run.affords(4 * values.size):
        return screen
    copy = aligned_empty(values.shape, np.float32)
    tasks = spans_by_work(len(values), 8 * values.shape[1])
    run.map(_copy_rows, [(screen, copy, *span) for span in tasks])
    nothing = np.zeros(values.shape[1], np.float32)
    return screen._replace(rows=DenseRows(read_only(copy)), rows_origin=nothing, rows_scale=1.0)


@kernel
def _copy_rows(screen: DenseScreen, copy: Array, start: int, stop: int) -> None:
    for row in range(start, stop):
        source, target = screen.rows.values[row], copy[row]
        for column in range(len(source)):
            target[column] = (source[column] - screen.origin[column]) * screen.scale


def sparse_screen(rows: CsrRows, columns: int) -> SparseScreen:
    sample = np.sort(np.abs(rows.entries[:: len(rows.entries) // 31 + 1]))
    scale = _inverse_power(sample[len(sample) // 2] if len(sample) else 1.0, sample.dtype)
    entries = np.empty(len(rows.entries), np.float32)
    row_norms = np.empty(len(rows.row_start) - 1, np.float32)
    _scale_entries(rows, scale, entries, row_norms)
    longest = int(np.diff(rows.row_start).max())
    return SparseScreen(rows, entries, row_norms, np.zeros(columns), scale, _slack(longest))


def _inverse_power(size: float, dtype: np.dtype) -> float:
    """Return a power of two that brings `size` near 1, and whose square `dtype` can hold."""
    limit = 60 if dtype == np.float32 else 500
    return 2.0 ** -min(max(math.frexp(size)[1], -limit), limit)


def _slack(products: int) -> float:
    """Return the error as a share of |x|^2 plus the estimate, with room for later roundings."""
    share = 5 * (products + 8) * 2.0**-24
    return share / (1 - share) if share < 0.5 else math.inf


@kernel
def _scale_entries(rows: CsrRows, scale: float, entries: Array, row_norms: Array) -> None:
    for row in range(len(row_norms)):
        norm = 0.0
        for entry in range(rows.row_start[row], rows.row_start[row + 1]):
            value = rows.entries[entry] * scale
            entries[entry] = value
            norm += value * value
        row_norms[row] = norm


@inline
def error_of(estimate: Lanes, norm: Lanes, slack: float) -> Lanes:
    """Bound the error of an estimated squared distance from a row of squared length `norm`."""
    size = estimate + norm
    return where(size < _TRUSTED, multiply_add(size, slack, _UNDERFLOW), np.inf)


@inline
def square_at_least(score: Lanes, norm: Lanes, slack: float) -> Lanes:
    estimate = minimum(score + norm, _TRUSTED / 2)
    return estimate - error_of(estimate, norm, slack)


@inline
def square_at_most(score: Lanes, norm: Lanes, slack: float) -> Lanes:
    """It may be NaN, which no bound is above."""
    return score + norm + error_of(score + norm, norm, slack)


@inline
def distance_at_least(score: Lanes, norm: Lanes, slack: float) -> Lanes:
    return sqrt(maximum(square_at_least(score, norm, slack), 0.0))


@inline
def two_least(tile: Array, start: int, stop: int) -> tuple[Lanes, Lanes, Lanes]:
    """Return the least score in a tile, its slot and the next score."""
    least = load(tile, 0, 0)
    second, slot = spread(np.inf, least), spread(start, least)
    current = slot
    for position in range(1, stop - start):
        score, current = load(tile, position, 0), current + 1.0
        second = minimum(maximum(score, least), second)
        slot, least = where(score < least, current, slot), minimum(score, least)
    return least, slot, second


def aligned(*shape: int) -> Array:
    """Return float32 zeros for lanes."""
    zeros = aligned_empty(shape, np.float32)
    zeros.fill(0.0)
    return zeros


def panel_height(screen: Screen) -> int:
    return 2 if isinstance(screen, SparseScreen) else len(screen.origin) + 1


class Prober:
    """Turns centres into probes, again and again, in the slots that `centre_at` gives them."""

    def __init__(self, screen: Screen, centre_at: Array) -> None:
        lanes = WIDTH32 if isinstance(screen, SparseScreen) else _AT_ONCE
        packs, columns = -(-len(centre_at) // lanes), len(screen.origin)
        self.slots = packs * lanes
        self.probes = Probes(aligned(packs, columns, lanes), np.zeros(self.slots, np.float32))
        shared = centre_at, screen.origin, screen.scale, self.probes
        tasks = spans_by_work(len(centre_at), 16 * columns, lanes)
        self._tasks = [(*shared, *span) for span in tasks]

    def fill(self, centres: Array, run: Run) -> Probes:
        run.map(fill_probes, [(centres, *task) for task in self._tasks])
        return self.probes


@kernel
def fill_probes(
    centres: Array,
    centre_at: Array,
    origin: Array,
    scale: float,
    probes: Probes,
    start: int,
    stop: int,
) -> None:
    """Fill the slots in range(start, stop), where `start` is a multiple of the probes' lanes."""
    lanes = probes.factors.shape[2]
    for slot in range(start, stop):
        centre, factors, norm = centres[centre_at[slot]], probes.factors[slot // lanes], 0.0
        lane = np.uint64(slot % lanes)
        for column in range(len(origin)):
            value = (centre[column] - origin[column]) * scale
            value = minimum(maximum(value, -_FARTHEST), _FARTHEST)
            factors[column, lane] = -2.0 * value
            norm += value * value
        probes.norms[slot] = norm
