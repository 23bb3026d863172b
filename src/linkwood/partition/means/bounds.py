"""Bounds on the distances from rows to centres, and their renewal in float64 for close calls.

A row has an upper bound on the distance to its own centre and, for each group of centres, a lower
bound on the distance to the others (Ding et al. 2015, "Yinyang k-means"). Bounds are stored net
of how far the centres had travelled by then, so they are only written when they are measured anew.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel
from ..._runtime.lanes import maximum, minimum
from .rows import Centres, Rows

BLOCK_BITS = 5
BLOCK = 1 << BLOCK_BITS  # rows whose lower bounds lie together, and fit in one mask
_ROUNDING = 2.0**-21  # covers the float32 roundings in storing and reading a bound
_TINY, _HUGE = 2.0**-60, 2.0**60


class Bounds(NamedTuple):
    labels: Array
    upper: Array
    lower: Array  # [block, group, row in block]


class Groups(NamedTuple):
    size: int
    centre_at: Array  # by slot
    group_of: Array  # by centre


class Travel(NamedTuple):
    """How far each centre, and the fastest of each group, has moved in all the steps so far."""

    centre_at_least: Array
    centre_at_most: Array
    group_at_least: Array
    group_at_most: Array


@kernel
def add_travel(
    squared_shifts: Array, scale: float, groups: Groups, travelled: Array, travel: Travel
) -> None:
    """`travelled` holds the float64 sums, of the centres and then of the groups."""
    k = len(squared_shifts)
    for group in range(len(travel.group_at_most)):
        fastest = 0.0
        for centre in groups.centre_at[group * groups.size : (group + 1) * groups.size]:
            shift = np.sqrt(squared_shifts[centre]) * scale
            travelled[centre], fastest = travelled[centre] + shift, maximum(shift, fastest)
            travel.centre_at_least[centre] = travelled[centre] * (1 - _ROUNDING)
            travel.centre_at_most[centre] = travelled[centre] * (1 + _ROUNDING)
        travelled[k + group] += fastest
        travel.group_at_least[group] = travelled[k + group] * (1 - _ROUNDING)
        travel.group_at_most[group] = travelled[k + group] * (1 + _ROUNDING)


@inline
def relabel(labels: Array, row: int, centre: int, first_row: int, move: Array) -> bool:
    """Write down the move, and say whether it is one."""
    move[0], move[1], move[2] = first_row + row, labels[row], centre
    labels[row] = centre
    return move[1] != move[2]


@kernel
def assign_exactly(
    rows: Rows,
    centres: Centres,
    scale: float,
    groups: Groups,
    travel: Travel,
    bounds: Bounds,
    close_calls: Array,
    first_row: int,
    moves: Array,
) -> int:
    """Label rows in float64, from the groups within their reach. The lowest centre wins a tie."""
    labels, upper, lower = bounds
    changes = 0
    for close_call in close_calls:
        row = close_call - first_row
        row_lower = lower[row >> BLOCK_BITS, :, row & (BLOCK - 1)]
        best, winner, sibling = np.inf, 0, np.inf
        for group in range(len(row_lower)):
            if row_lower[group] - travel.group_at_most[group] > upper[row]:
                continue
            least, nearest, second = np.inf, 0, np.inf
            for centre in groups.centre_at[group * groups.size : (group + 1) * groups.size]:
                squared = rows.squared_distance(close_call, centres, centre)
                second = minimum(maximum(squared, least), second)
                if squared < least or (squared == least and centre < nearest):
                    least, nearest = squared, centre
            row_lower[group] = _rounded_down(least, scale) + travel.group_at_least[group]
            if least < best or (least == best and nearest < winner):
                best, winner, sibling = least, nearest, second
        group = groups.group_of[winner]
        row_lower[group] = _rounded_down(sibling, scale) + travel.group_at_least[group]
        reach = np.sqrt(best) * scale * (1 + _ROUNDING) + _TINY
        upper[row] = reach - travel.centre_at_least[winner]
        changes += relabel(labels, row, winner, first_row, moves[changes])
    return changes


@inline
def _rounded_down(squared: float, scale: float) -> float:
    return minimum(np.sqrt(squared) * scale * (1 - _ROUNDING), _HUGE)
