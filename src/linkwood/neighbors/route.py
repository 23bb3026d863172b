"""The order in which a search takes a k-d tree's nodes: up from a leaf, and down the near sides."""

from typing import NamedTuple, TypeAlias

import numpy as np

from .._runtime.kernel import Array, struct, unsigned
from .._runtime.lanes import WIDTH, Lanes, bits, lane, least, lowest_bit

FINISHED = -1
_LEVEL_BITS = 4

# The number of waiting nodes, and the level and index of the highest node reached. Being no
# array, it stays in registers.
Stage: TypeAlias = tuple[int, int, int]


@struct
class Route(NamedTuple):
    """One thread's stack of the nodes that wait. Level 0 is a leaf."""

    nodes: Array  # index << _LEVEL_BITS | level
    floors: Array

    def start(self, level: int, index: int) -> Stage:
        self.nodes[0], self.floors[0] = index << _LEVEL_BITS | level, -np.inf
        return 1, level, index

    def advance(self, stage: Stage, top: int, bound: float) -> tuple[Stage, int, int, int]:
        """Also return the next node's level or FINISHED, its index, and its unseen children."""
        waiting, climbed, ancestor = stage
        while waiting:
            waiting -= 1
            if self.floors[unsigned(waiting)] < bound:
                node = self.nodes[unsigned(waiting)]
                level, index = node & (1 << _LEVEL_BITS) - 1, node >> _LEVEL_BITS
                return (waiting, climbed, ancestor), level, index, -1
        level, index = climbed + 1 if climbed < top else FINISHED, ancestor // WIDTH
        return (0, level, index), level, index, ~(1 << ancestor % WIDTH)

    def descend(self, stage: Stage, level: int, index: int, near: int, floors: Lanes) -> Stage:
        """Have a node's `near` children wait, with the nearest to be taken first."""
        waiting, climbed, ancestor = stage
        nearest = near & bits(floors == least(floors))
        nearest &= -nearest
        for chosen in (near ^ nearest, nearest):
            while chosen:
                place = lowest_bit(chosen)
                chosen &= chosen - 1
                self.nodes[unsigned(waiting)] = (index * WIDTH + place) << _LEVEL_BITS | level - 1
                self.floors[unsigned(waiting)] = lane(floors, place)
                waiting += 1
        return waiting, climbed, ancestor


def new_route(levels: int) -> Route:
    return Route(np.empty(WIDTH * levels, np.int64), np.empty(WIDTH * levels))
