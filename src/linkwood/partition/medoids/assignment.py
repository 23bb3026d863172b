"""A set of medoids, with each row's two nearest."""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel
from ..._runtime.lanes import WIDTH, where
from ..._runtime.run import Run, spans_by_work
from ...distance.measure import Distances
from ...distance.pairs import TILE_COLUMNS, TILE_ROWS, Pairs, new_tile
from ..means.rows import add_exactly

_ROUNDING = 16 * 2.0**-52
_WORK_PER_SWAPPED_ROW = 64  # scattered distances cost many times those of a tile


class Assignment(NamedTuple):
    """`nearest` and `runner_up` are slots in `medoids`; `first` and `second` their distances."""

    medoids: Array
    nearest: Array
    runner_up: Array
    first: Array
    second: Array


class Search(NamedTuple):
    assignment: Assignment
    iterations: int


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
    after = Assignment(assignment.medoids.copy(), *map(np.empty_like, assignment[1:]))
    after.medoids[slot] = candidate
    shared = distances.pairs, assignment, after, slot
    tasks = spans_by_work(
        distances.n, _WORK_PER_SWAPPED_ROW * distances.work_per_pair, TILE_COLUMNS
    )
    run.map(lambda start, stop: exchange(*shared, start, stop, new_tile()), tasks)
    return after


@kernel
def improves(after: Assignment, before: Assignment) -> bool:
    """Say whether the loss falls by more than rounding, so that no search can go in circles."""
    change = error = size = 0.0
    for row in range(len(before.first)):  # row by row, lest a far outlier drown the others
        change, error = add_exactly(change, error, after.first[row] - before.first[row])
        size += where(after.first[row] != before.first[row], before.first[row], 0.0)
    return change + error < -_ROUNDING * size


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
def exchange(
    pairs: Pairs,
    before: Assignment,
    after: Assignment,
    slot: int,
    start: int,
    stop: int,
    tile: Array,
) -> None:
    """Fill in some rows of `after`, whose medoids differ from those `before` in one slot."""
    medoids, nearest, runner_up, first, second = after
    for left in range(start, stop, TILE_COLUMNS):
        right = min(left + TILE_COLUMNS, stop)
        pairs.fill_tile(medoids[slot : slot + 1], left, right, False, tile)
        for row in range(left, right):
            nearest[row], runner_up[row] = before.nearest[row], before.runner_up[row]
            first[row], second[row] = before.first[row], before.second[row]
            distance = tile[0, row - left]
            if nearest[row] == slot or runner_up[row] == slot:
                others_are_farther = distance <= second[row]
                if nearest[row] == slot:
                    nearest[row], first[row] = runner_up[row], second[row]
                second[row] = np.inf
                for other in range(0 if others_are_farther else len(medoids)):
                    if other != slot and other != nearest[row]:
                        gap = pairs.between(medoids[other], row)
                        if gap < second[row]:
                            runner_up[row], second[row] = other, gap
            _offer(after, row, slot, distance)
