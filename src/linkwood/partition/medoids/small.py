"""FasterPAM on small tables, where a swap takes less time than the Python around its kernels.

One kernel makes a whole pass. Its strips are narrow, so that a swap outdates few prices.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, inline, kernel
from ..._runtime.lanes import aligned_empty
from ..._runtime.run import Run, spans
from ...distance.measure import Distances
from ...distance.pairs import Pairs, new_tile
from .assignment import Assignment, Search, exchange, improves
from .prices import are_outworn, least_price, list_affected, tally_range

_MOST_ROWS = 2500
_MOST_WORK_PER_PASS = 250_000_000
_STRIP = 64


class _Kept(NamedTuple):
    """Each strip's prices, and the assignment for which they hold."""

    sums: Array  # as in `Prices`
    slots: Array
    first: Array
    second: Array
    first_loss: Array


def is_small(distances: Distances, k: int, run: Run) -> bool:
    n = distances.n
    is_quick = n <= _MOST_ROWS and n * n * distances.work_per_pair <= _MOST_WORK_PER_PASS
    return is_quick and run.affords(8 * (n + _STRIP) * (k + 1 + 3 * n // _STRIP))


def small_faster_pam(
    distances: Distances,
    assignment: Assignment,
    max_iter: int | None,
    random: np.random.RandomState,
    run: Run,
) -> Search:
    strips = random.permutation(np.array(spans(distances.n, _STRIP)))
    used = np.arange(_STRIP) < np.diff(strips)
    sums = aligned_empty((len(strips), len(assignment.medoids) + 1, _STRIP))
    shape = len(strips), distances.n
    slots, first, second = np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)
    kept = _Kept(sums, slots, first, second, np.full(len(strips), np.inf))
    scratch = new_tile(), np.empty(distances.n, np.int64)
    now, trial = (Assignment(*(array.copy() for array in assignment)) for _ in range(2))
    idle = passes = 0
    while idle < len(strips) and passes != max_iter:
        passes += 1
        run.report(f"FasterPAM, pass {passes}", 0.0)
        idle, swaps = _make_pass(distances.pairs, now, trial, strips, used, idle, kept, scratch)
        if swaps % 2:
            now, trial = trial, now
    return Search(now, passes)


@kernel
def _make_pass(
    pairs: Pairs,
    now: Assignment,
    trial: Assignment,
    strips: Array,
    used: Array,
    idle: int,
    kept: _Kept,
    scratch: tuple[Array, Array],
) -> tuple[int, int]:
    """Return for how many strips no swap has helped, and the number of swaps.

    With each swap, `now` and `trial` change places.
    """
    swaps = 0
    for strip in range(len(strips)):
        if idle == len(strips):
            break
        idle += 1
        start, stop, own = strips[strip, 0], strips[strip, 1], slice(strip, strip + 1)
        while True:
            _follow(pairs, now, kept, strip, start, stop, scratch)
            price, slot, _, lane = least_price(kept.sums[own], used[own])
            if not price < 0:
                break
            for each in range(len(now.medoids)):
                trial.medoids[each] = start + lane if each == slot else now.medoids[each]
            exchange(pairs, now, trial, slot, as_index(0), len(now.first), scratch[0])
            if not improves(trial, now):
                break
            now, trial, swaps, idle = trial, now, swaps + 1, 0
    return idle, swaps


@inline
def _follow(
    pairs: Pairs,
    now: Assignment,
    kept: _Kept,
    strip: int,
    start: int,
    stop: int,
    scratch: tuple[Array, Array],
) -> None:
    """Bring a strip's prices up to date."""
    tile, rows = scratch
    sums, slots = kept.sums[strip], kept.slots[strip]
    old = Assignment(now.medoids, slots, slots, kept.first[strip], kept.second[strip])
    count, loss = list_affected(old, now, rows)
    afresh = are_outworn(count, len(rows), loss, kept.first_loss[strip])
    if afresh:
        count, kept.first_loss[strip] = len(rows), loss
        for row in range(count):
            rows[row] = row
        for slot in range(len(sums)):
            for lane in range(_STRIP):
                sums[slot, lane] = 0.0
    tally_range(pairs, rows[:count], start, stop, now, old, not afresh, tile, sums)
    for row in rows[:count]:
        slots[row], old.first[row] = now.nearest[row], now.first[row]
        old.second[row] = now.second[row]
