"""What the loss would change by if a candidate took the place of a medoid.

One pass over a candidate's distances prices its exchange with all k medoids at once (Schubert and
Rousseeuw 2021, "Fast and eager k-medoids clustering"). A row at distance d from the candidate
adds min(d - first, 0) to every price, and min(d, second) - min(d, first) to that of its own medoid.

Threads share out the candidates, so each price adds up its rows in one order.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..._runtime.kernel import Array, inline, kernel
from ..._runtime.lanes import (
    WIDTH,
    Lanes,
    aligned_empty,
    load,
    minimum,
    spread,
    store,
    total,
    where,
)
from ..._runtime.run import Run, spans
from ...distance.measure import Distances
from ...distance.pairs import TILE_ROWS, Pairs, new_tile
from .assignment import Assignment

_WORK_PER_ROUND = 400_000_000  # for one thread; Ctrl-C is answered between rounds
_COLUMNS = 64  # a tile this narrow stays in the first-level cache


class Prices:
    """The prices of the candidates in some ranges of rows, which begin at multiples of WIDTH."""

    _assignment: Assignment
    _first_loss: float

    def __init__(
        self,
        distances: Distances,
        strips: Sequence[tuple[int, int]],
        assignment: Assignment,
        run: Run,
    ) -> None:
        self._distances, self._strips, self._run = distances, strips, run
        width = -(-max(stop - start for start, stop in strips) // WIDTH) * WIDTH
        # For each strip, a row for each medoid and a last one for the part that all share.
        shape = len(strips), len(assignment.medoids) + 1, width
        run.require(8 * math.prod(shape), "The table of swaps", "CLARANS needs none.")
        self._sums = aligned_empty(shape)
        self._used = np.arange(width) < np.diff(strips)
        self._start_afresh(assignment)

    def of_adding(self) -> Array:
        return self._sums[:, -1][self._used]

    def of_best_swaps(self) -> Array:
        return (self._sums[:, :-1].min(axis=1) + self._sums[:, -1])[self._used]

    def of_candidate(self, position: int) -> Array:
        """Return the price for each slot."""
        strips, lanes = self._used.nonzero()
        sums = self._sums[strips[position], :, lanes[position]]
        return sums[:-1] + sums[-1]

    def best_swap(self) -> tuple[float, int, int]:
        """Return the least price, its slot and its candidate."""
        price, slot, strip, lane = least_price(self._sums, self._used)
        return price, slot, self._strips[strip][0] + lane

    def follow(self, after: Assignment) -> None:
        """Bring the prices up to date after swaps, from the rows that they affected."""
        before, self._assignment = self._assignment, after
        if after is before:
            return
        rows = np.empty(len(after.first), np.int64)
        count, loss = list_affected(before, after, rows)
        if are_outworn(count, len(rows), loss, self._first_loss):
            self._start_afresh(after)
        else:
            self._tally(rows[:count], before)

    def _start_afresh(self, assignment: Assignment) -> None:
        self._assignment, self._first_loss = assignment, assignment.first.sum()
        self._sums[:] = 0.0
        self._tally(np.arange(self._distances.n), None)

    def _tally(self, rows: Array, outdated: Assignment | None) -> None:
        pairs, now = self._distances.pairs, self._assignment
        old, take_back = outdated or now, outdated is not None

        def tally(some: Array, strip: tuple[int, int], sums: Array) -> None:
            tally_range(pairs, some, *strip, now, old, take_back, new_tile(), sums)

        for start, stop in _rounds(len(rows), self._sums.shape[2], self._distances):
            tasks = [(rows[start:stop], *own) for own in zip(self._strips, self._sums)]
            self._run.map(tally, tasks)


@inline
def are_outworn(affected: int, n: int, loss: float, first_loss: float) -> bool:
    """Say whether to price afresh. The rounding errors of a much larger loss would drown them."""
    return 2 * affected > n or loss < first_loss / 1000


def swap_prices(
    distances: Distances, slots: Array, candidates: Array, assignment: Assignment, run: Run
) -> Array:
    """Return the price of putting each candidate in its own slot, with the lanes across rows."""
    # Rows that are at 0 from two medoids add nothing, and so can pad the lanes.
    rows = np.zeros((3, -(-distances.n // WIDTH) * WIDTH))
    rows[:, : distances.n] = assignment.nearest, assignment.first, assignment.second
    pairs, prices = distances.pairs, np.zeros(len(candidates))

    def tally(strip: slice, start: int, stop: int) -> None:
        swaps = slots[strip], candidates[strip]
        _tally_swaps(pairs, *swaps, rows, start, stop, new_tile(), prices[strip])

    strips = [slice(*strip) for strip in spans(len(candidates), TILE_ROWS)]
    for span in _rounds(distances.n, TILE_ROWS, distances):
        run.map(tally, [(strip, *span) for strip in strips])
    return prices


def _rounds(rows: int, candidates: int, distances: Distances) -> list[tuple[int, int]]:
    tiles = _WORK_PER_ROUND // (candidates * distances.work_per_pair * _COLUMNS)
    return spans(rows, (int(tiles) + 1) * _COLUMNS)


@kernel
def least_price(sums: Array, used: Array) -> tuple[float, int, int, int]:
    """Return the price, slot, strip and lane of the best swap, if any has a price below 0."""
    least, best, shared = 0.0, (0, 0, 0), sums.shape[1] - 1
    for strip in range(len(sums)):
        for slot in range(shared):
            for lane in range(sums.shape[2]):
                price = sums[strip, slot, lane] + sums[strip, shared, lane]
                if price < least and used[strip, lane]:
                    least, best = price, (slot, strip, lane)
    return least, best[0], best[1], best[2]


@kernel
def list_affected(before: Assignment, after: Assignment, rows: Array) -> tuple[int, float]:
    """List the rows whose parts in the prices have changed. Return their number, and the loss."""
    count, loss = 0, 0.0
    for row in range(len(rows)):
        rows[count], loss = row, loss + after.first[row]
        count += (
            (after.first[row] != before.first[row])
            | (after.second[row] != before.second[row])
            | (after.nearest[row] != before.nearest[row])
        )
    return count, loss


@inline
def _parts(distance: Lanes, first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    """Return what a row adds to every price, and what it adds more if its own medoid leaves."""
    kept = minimum(distance, first)
    return kept - first, minimum(distance, second) - kept


@inline
def _add_row(assignment: Assignment, row: int, sign: float, reach: Array, sums: Array) -> None:
    """Add one row's parts to the prices of the candidates at distances `reach` from it."""
    first, second = assignment.first[row], assignment.second[row]
    own, shared = sums[assignment.nearest[row]], sums[len(sums) - 1]
    for at in range(0, len(own), WIDTH):
        to_all, to_own = _parts(load(reach, at), first, second)
        store(load(shared, at) + sign * to_all, shared, at)
        store(load(own, at) + sign * to_own, own, at)


@kernel
def tally_range(
    pairs: Pairs,
    rows: Array,
    start: int,
    stop: int,
    assignment: Assignment,
    outdated: Assignment,
    take_back: bool,
    tile: Array,
    sums: Array,
) -> None:
    for first in range(0, len(rows), TILE_ROWS):
        strip = rows[first : first + TILE_ROWS]
        pairs.fill_tile(strip, start, stop, False, tile)
        for r in range(len(strip)):
            if take_back:
                _add_row(outdated, strip[r], -1.0, tile[r], sums)
            _add_row(assignment, strip[r], 1.0, tile[r], sums)


@kernel
def _tally_swaps(
    pairs: Pairs,
    slots: Array,
    candidates: Array,
    rows: Array,
    start: int,
    stop: int,
    tile: Array,
    prices: Array,
) -> None:
    nearest, first, second = rows[0], rows[1], rows[2]
    for left in range(start, stop, _COLUMNS):
        right = min(left + _COLUMNS, stop)
        pairs.fill_tile(candidates, left, right, False, tile)
        for r in range(len(candidates)):
            price, slot = spread(0.0, load(first, 0)), float(slots[r])
            for at in range(left, right, WIDTH):
                to_all, to_own = _parts(load(tile, r, at - left), load(first, at), load(second, at))
                price += to_all + where(load(nearest, at) == slot, to_own, 0.0)
            prices[r] += total(price)
