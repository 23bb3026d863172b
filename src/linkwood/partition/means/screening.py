"""Find each row's nearest centre in float32, and spare the rows whose bounds settle it.

The rows of a task, and then of a chunk of it, are numbered from 0.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel
from ..._runtime.lanes import bits, load, lowest_bit, maximum, minimum, spread, sqrt, store, where
from .bounds import BLOCK, BLOCK_BITS, Bounds, Groups, Travel, relabel
from .rows import unsigned
from .screen import BATCH, Probes, Screen, distance_at_least, square_at_most, two_least

# Beyond this share of marks, measuring all rows in order is quicker than gathering some.
_MOST_MARKED = 0.55


class Findings(NamedTuple):
    """What the screen found out about the rows that it looked at, in the order of `rows`.

    The other arrays are longer, by spare cells.
    """

    rows: Array
    norm: Array
    best: Array  # the least score
    slot: Array  # the centre that has it
    sibling: Array  # the next score in the same group
    rival: Array  # the least score in the other groups


class Scratch(NamedTuple):
    batch: Array
    panel: Array
    tile: Array
    doubts: Array  # [group, block]: a mask of the rows that the group's bound does not settle
    place: Array  # by row, its position in `Findings`
    queue: Array


@kernel
def assign_by_screen(
    screen: Screen,
    probes: Probes,
    groups: Groups,
    travel: Travel,
    bounds: Bounds,
    has_bounds: bool,
    found: Findings,
    scratch: Scratch,
    first_row: int,
    count: int,
    moves: Array,
    close_calls: Array,
) -> tuple[int, int]:
    """Label the rows that float32 can decide. Return the number of `moves` and of `close_calls`.

    A chunk is as long as `found`, and stays in the cache while one group after another reads it.
    """
    changes = undecided = 0
    for skipped in range(0, count, len(found.rows)):
        labels, upper, lower = bounds
        own = Bounds(labels[skipped:], upper[skipped:], lower[skipped >> BLOCK_BITS :])
        first, size = first_row + skipped, min(count - skipped, len(found.rows))
        doubtful, marks = size, size * lower.shape[1]
        if has_bounds:
            doubtful, marks = _find_doubts(groups, travel, own, found, scratch, size)
        if marks > _MOST_MARKED * size * lower.shape[1]:
            doubtful = size
            _screen_all(screen, probes, groups, travel, own, found, scratch, first, size)
        else:
            _screen_doubts(
                screen, probes, groups, travel, own, found, scratch, first, size, doubtful
            )
        outputs = moves[changes:], close_calls[undecided:]
        more = _conclude(
            screen.slack, groups, travel, own, found, scratch, first, doubtful, outputs
        )
        changes, undecided = changes + more[0], undecided + more[1]
    return changes, undecided


@inline
def _screen_all(
    screen: Screen,
    probes: Probes,
    groups: Groups,
    travel: Travel,
    bounds: Bounds,
    found: Findings,
    scratch: Scratch,
    first_row: int,
    count: int,
) -> None:
    """Measure every row against every group."""
    batch, panel, tile = scratch.batch, scratch.panel, scratch.tile
    for row in range(count):
        found.rows[row] = row
    for row in range(0, count, BATCH):
        for lane in range(BATCH):
            batch[lane] = first_row + min(row + lane, count - 1)
        screen.pack(batch, panel)
        norm = load(panel, 0, 0)
        best = sibling = rival = spread(np.inf, norm)
        slot = spread(0.0, norm)
        for group in range(bounds.lower.shape[1]):
            start = group * groups.size
            stop = min(start + groups.size, len(groups.centre_at))
            screen.score(batch, panel, probes, start, stop, tile)
            least, at, second = two_least(tile, start, stop)
            lower = distance_at_least(least, norm, screen.slack) + travel.group_at_least[group]
            store(lower, bounds.lower, row >> BLOCK_BITS, group, row & (BLOCK - 1))
            nearer, rival = least < best, minimum(maximum(least, best), rival)
            slot, sibling = where(nearer, at, slot), where(nearer, second, sibling)
            best = minimum(least, best)
        store(norm, found.norm, row)
        store(best, found.best, row)
        store(slot, found.slot, row)
        store(sibling, found.sibling, row)
        store(rival, found.rival, row)


@inline
def _find_doubts(
    groups: Groups, travel: Travel, bounds: Bounds, found: Findings, scratch: Scratch, count: int
) -> tuple[int, int]:
    """Mark the groups that may hold a row's nearest centre, if there is any but its own.

    Return the number of such rows, and of marks.
    """
    labels, upper, lower = bounds
    doubts, reach = scratch.doubts, found.norm
    for row in range(count):
        reach[row] = upper[row] + travel.centre_at_most[labels[row]]
    rows = marks = 0
    for block in range((count + BLOCK - 1) >> BLOCK_BITS):
        first = block * BLOCK
        front, back = load(reach, first), load(reach, first + BATCH)
        present, doubtful = (1 << min(count - first, BLOCK)) - 1, 0
        for group in range(lower.shape[1]):
            moved = travel.group_at_most[group]
            settled = bits(load(lower, block, group, 0) - moved > front)
            settled |= bits(load(lower, block, group, BATCH) - moved > back) << BATCH
            doubts[group, block] = present & ~settled
            doubtful |= present & ~settled
        while doubtful:
            row = unsigned(first + lowest_bit(doubtful))
            doubts[groups.group_of[labels[row]], block] |= doubtful & -doubtful
            found.rows[rows], scratch.place[row] = row, rows
            doubtful &= doubtful - 1
            rows += 1
    for group in range(lower.shape[1]):
        for block in range((count + BLOCK - 1) >> BLOCK_BITS):
            marks += _count_bits(doubts[group, block])
    return rows, marks


@inline
def _count_bits(mask: int) -> int:
    mask -= mask >> 1 & 0x55555555
    mask = (mask & 0x33333333) + (mask >> 2 & 0x33333333)
    return (mask + (mask >> 4) & 0x0F0F0F0F) * 0x01010101 >> 24 & 0xFF


@inline
def _screen_doubts(
    screen: Screen,
    probes: Probes,
    groups: Groups,
    travel: Travel,
    bounds: Bounds,
    found: Findings,
    scratch: Scratch,
    first_row: int,
    count: int,
    doubtful: int,
) -> None:
    """Measure rows against the groups marked for them, a group at a time."""
    batch, panel, tile, doubts, place, queue = scratch
    spare = unsigned(len(found.rows))
    for position in range(doubtful):
        found.best[position] = found.sibling[position] = found.rival[position] = np.inf
        found.slot[position] = 0.0
    for group in range(bounds.lower.shape[1]):
        start = group * groups.size
        stop = min(start + groups.size, len(groups.centre_at))
        waiting = 0
        for block in range((count + BLOCK - 1) >> BLOCK_BITS):
            mask = doubts[group, block]
            while mask:
                queue[waiting] = block * BLOCK + lowest_bit(mask)
                mask &= mask - 1
                waiting += 1
        for first in range(0, waiting, BATCH):
            rows = queue[first : min(first + BATCH, waiting)]
            for lane in range(BATCH):
                batch[lane] = first_row + rows[min(lane, len(rows) - 1)]
            for ahead in queue[first + BATCH : min(first + 2 * BATCH, waiting)]:
                screen.rows.prefetch(first_row + ahead)
            screen.pack(batch, panel)
            screen.score(batch, panel, probes, start, stop, tile)
            least, at, second = two_least(tile, start, stop)
            lower = distance_at_least(least, load(panel, 0, 0), screen.slack)
            store(least, tile, 0, 0)
            store(at, tile, 1, 0)
            store(second, tile, 2, 0)
            store(lower + travel.group_at_least[group], tile, 3, 0)
            for lane in range(len(rows)):
                row, position = rows[lane], place[rows[lane]]
                bounds.lower[row >> BLOCK_BITS, group, row & (BLOCK - 1)] = tile[3, lane]
                score, best = tile[0, lane], found.best[position]
                found.norm[position] = panel[0, lane]
                found.rival[position] = min(max(score, best), found.rival[position])
                # A branch here would be mispredicted: a loser's values go to the spare cell.
                target = unsigned(position if score < best else spare)
                found.best[target], found.slot[target] = score, tile[1, lane]
                found.sibling[target] = tile[2, lane]


@inline
def _conclude(
    slack: float,
    groups: Groups,
    travel: Travel,
    bounds: Bounds,
    found: Findings,
    scratch: Scratch,
    first_row: int,
    count: int,
    outputs: tuple[Array, Array],
) -> tuple[int, int]:
    """Label the rows whose best centre is beyond doubt, and list the others."""
    moves, close_calls = outputs
    labels, upper, lower = bounds
    tile = scratch.tile
    changes = undecided = 0
    for first in range(0, count, BATCH):
        norm, sibling = load(found.norm, first), load(found.sibling, first)
        reach = sqrt(square_at_most(load(found.best, first), norm, slack))
        runner_up = distance_at_least(minimum(sibling, load(found.rival, first)), norm, slack)
        clear = bits(runner_up > reach)
        store(reach, tile, 0, 0)
        store(distance_at_least(sibling, norm, slack), tile, 1, 0)
        rows, slots = found.rows[first:], found.slot[first:]
        for lane in range(min(BATCH, count - first)):
            row = rows[lane]
            if not clear >> lane & 1:
                close_calls[undecided], upper[row] = first_row + row, tile[0, lane]
                undecided += 1
                continue
            centre = groups.centre_at[np.uint32(slots[lane])]
            group = groups.group_of[centre]
            upper[row] = tile[0, lane] - travel.centre_at_least[centre]
            others = tile[1, lane] + travel.group_at_least[group]
            lower[row >> BLOCK_BITS, group, row & (BLOCK - 1)] = others
            changes += relabel(labels, row, centre, first_row, moves[unsigned(changes)])
    return changes, undecided
