"""A set of medoids, with each row's two nearest."""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel
from ..._runtime.lanes import WIDTH
from ..._runtime.run import Run, spans_by_work
from ...distance.measure import Distances
from ...distance.pairs import TILE_COLUMNS, TILE_ROWS, Pairs, new_tile

_ROUNDING = 16 * np.finfo(np.float64).eps
_WORK_PER_SWAPPED_ROW = 64  # scattered distances cost many times those of a tile


class Assignment(NamedTuple):
    """`nearest` and `runner_up` are slots in `medoids`; `first` and `second` their distances."""

    medoids: Array
    nearest: Array
    runner_up: Array
    first: Array
    second: Array


def unassigned(n: int) -> Assignment:
    nearest, runner_up = np.zeros((2, n), np.int64)
    first, second = np.full((2, n), np.inf)
    return Assignment(np.empty(0, np.int64), nearest, runner_up, first, second)


def with_medoids(
    distances: Distances, assignment: Assignment, added: Array, run: Run, first_row: int = 0
) -> Assignment:
    """Add medoids, in place, for the rows from `first_row` on. The earlier medoid wins a tie."""
    count = len(assignment.medoids)
    grown = assignment._replace(medoids=np.concatenate([assignment.medoids, added]))
    pairs, skipped = distances.pairs, first_row // WIDTH * WIDTH

    def admit(start: int, stop: int) -> None:
        _admit(pairs, grown, count, len(added), skipped + start, skipped + stop, new_tile())

    work = max(len(added), 4) * (distances.work_per_pair + 4)
    run.map(admit, spans_by_work(distances.n - skipped, work, TILE_COLUMNS))
    return grown


def assigned(distances: Distances, medoids: Array, run: Run, first_row: int = 0) -> Assignment:
    return with_medoids(distances, unassigned(distances.n), medoids, run, first_row)


def swapped(
    distances: Distances, assignment: Assignment, slot: int, candidate: int, run: Run
) -> Assignment:
    """Return a new assignment, in which `candidate` takes the place of one medoid."""
    after, pairs = Assignment(*(array.copy() for array in assignment)), distances.pairs
    after.medoids[slot] = candidate

    def exchange(start: int, stop: int) -> None:
        _withdraw(pairs, after, slot, start, stop)
        _admit(pairs, after, slot, 1, start, stop, new_tile())

    work = _WORK_PER_SWAPPED_ROW * distances.work_per_pair
    run.map(exchange, spans_by_work(distances.n, work, TILE_COLUMNS))
    return after


def improves(after: Assignment, before: Assignment) -> bool:
    """Say whether the loss falls by more than rounding, so that no search can go in circles."""
    change = after.first - before.first  # row by row, lest a far outlier drown the others
    return bool(change.sum() < -_ROUNDING * before.first.sum(where=change != 0))


@inline
def _offer(assignment: Assignment, row: int, slot: int, distance: float) -> None:
    _, nearest, runner_up, first, second = assignment
    if distance < first[row]:
        runner_up[row], second[row] = nearest[row], first[row]
        nearest[row], first[row] = slot, distance
    elif distance < second[row]:
        runner_up[row], second[row] = slot, distance


@kernel
def _admit(
    pairs: Pairs,
    assignment: Assignment,
    first_slot: int,
    count: int,
    start: int,
    stop: int,
    tile: Array,
) -> None:
    for left in range(start, stop, TILE_COLUMNS):
        right = min(left + TILE_COLUMNS, stop)
        for slot in range(first_slot, first_slot + count, TILE_ROWS):
            strip = assignment.medoids[slot : min(slot + TILE_ROWS, first_slot + count)]
            pairs.fill_tile(strip, left, right, False, tile)
            for r in range(len(strip)):
                for offset in range(right - left):
                    _offer(assignment, left + offset, slot + r, tile[r, offset])


@kernel
def _withdraw(pairs: Pairs, assignment: Assignment, slot: int, start: int, stop: int) -> None:
    """Find the two nearest of the other medoids for the rows that relied on this one."""
    medoids, nearest, runner_up, first, second = assignment
    for row in range(start, stop):
        if nearest[row] == slot or runner_up[row] == slot:
            first[row] = second[row] = np.inf
            for other in range(len(medoids)):
                if other != slot:
                    _offer(assignment, row, other, pairs.between(medoids[other], row))
