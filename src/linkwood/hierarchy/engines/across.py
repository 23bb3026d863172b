"""The distances across two clusters, and their median."""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel, struct, unsigned
from ..._structures.selection import select
from ...distance.pairs import TILE_COLUMNS, TILE_ROWS, Pairs, new_tile
from .members import MemberLists

_GAIN_OF_TILES = 5  # over measuring pairs one by one, where they have four rows to fill
_SAMPLE = 400
_MARGIN = 25  # places in the sample: two and a half standard deviations of its median's place


@struct
class Across(NamedTuple):
    pairs: Pairs
    members: MemberLists
    owner: Array  # for each row, one row of its cluster that stands for all

    def join(self, kept: int, gone: int, kept_is_smaller: bool) -> None:
        row, owner = (kept, self.owner[gone]) if kept_is_smaller else (gone, self.owner[kept])
        while row >= 0:
            self.owner[row], row = owner, self.members.following[row]
        self.members.append(kept, gone)

    def median(self, small: int, large: int, sizes: tuple[float, float], room: "Room") -> float:
        following, (values, _, strip, tile), count = self.members.following, room, 0
        n, owner = len(following), self.owner[large]
        # Tiles reach all rows, but so much faster that a large cluster's are best taken from them.
        in_tiles = n * max(sizes[0], 4) < _GAIN_OF_TILES * sizes[0] * sizes[1]
        while small >= 0:
            rows = 0
            while small >= 0 and rows < len(strip):
                strip[rows], small, rows = small, following[small], rows + 1
            for start in range(0, n if in_tiles else 0, TILE_COLUMNS):
                owners, places, found = self.owner[start : start + TILE_COLUMNS], room.spare, 0
                for place in range(len(owners)):
                    places[unsigned(found)] = place
                    found += owners[place] == owner
                if found:
                    self.pairs.fill_tile(strip[:rows], start, start + len(owners), False, tile)
                for r in range(rows):
                    for place in places[:found]:
                        values[unsigned(count)], count = tile[r, unsigned(place)], count + 1
            for row in strip[: 0 if in_tiles else rows]:
                other = large
                while other >= 0:
                    values[count] = self.pairs.between(row, other)
                    other, count = following[other], count + 1
        return _median(values[:count], room.spare)


class Room(NamedTuple):
    """For one median."""

    values: Array
    spare: Array
    strip: Array
    tile: Array


def new_room(pairs: int) -> Room:
    spare = np.zeros(max(pairs, TILE_COLUMNS) + 1)
    return Room(np.empty(pairs), spare, np.empty(TILE_ROWS, np.int64), new_tile())


@inline
def _median(values: Array, spare: Array) -> float:
    """Of many values, select only among those that a sample shows to lie near the middle."""
    count = kept = len(values)
    lower, upper, below = (count - 1) // 2, count // 2, 0
    if count > 8 * _SAMPLE:
        for place in range(_SAMPLE):
            spare[place] = values[place * count // _SAMPLE]
        ends = _SAMPLE // 2 - _MARGIN, _SAMPLE // 2 + _MARGIN
        for side in range(2):
            select(spare, spare[_SAMPLE:], side * (ends[0] + 1), _SAMPLE, ends[side])
        low, high, kept = spare[ends[0]], spare[ends[1]], 0
        for value in values:
            spare[unsigned(kept)] = value
            below += value < low
            kept += (low <= value) & (value <= high)
        if below <= lower and upper < below + kept:
            values, spare = spare, values
        else:
            below, kept = 0, count
    select(values, spare, 0, kept, upper - below)
    return median_at(values, upper - below, lower < upper)


@kernel
def median_at(values: Array, middle: int, is_even: bool) -> float:
    """The values are partitioned at the `middle` one, or at the upper of two."""
    lower = 0.0 if is_even else values[middle]
    for position in range(middle):
        lower = max(lower, values[position])
    return (lower + values[middle]) / 2
