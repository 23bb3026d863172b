"""A sum of Gaussian kernels over points, and DENCLUE 2.0's way up it."""

import sys
from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, as_index, inline, kernel, struct, unsigned
from .._runtime.lanes import (
    WIDTH,
    Lanes,
    aligned_empty,
    bits,
    load,
    maximum,
    multiply_add,
    spread,
    store,
    total,
    where,
)
from ..neighbors.space import PointSpace
from ..neighbors.walk import Walk
from .gaussian import decay

REACH = 6.0  # in bandwidths; beyond it a kernel is below 2e-8 of its top, and left out
_HALVINGS = 4
_LEAST_STEP = 1e-4  # in bandwidths
_MOST_STEPS = 2000
_STEPS_AT_ONCE = 2
_PAIRS_AT_ONCE = 32  # of groups: their weights stay in the cache
# Cells in a bandwidth, in which climbs meet. Fine ones mislead about one climb in a million.
_FINE_CELLS, _COARSE_CELLS = 512, 32
_MOST_FINE_CLIMBS = 10_000
_LOWEST = -sys.float_info.max
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Climbs(NamedTuple):
    ends: Array
    peaks: Array  # the height at each end
    end_of: Array  # for each start
    heights: Array  # at each start


class Landscape:
    """Its height at a place is the sum of exp(-(distance / bandwidth)^2 / 2) over the sites."""

    def __init__(self, space: PointSpace, bandwidth: float) -> None:
        self.space, self.bandwidth = space, bandwidth
        self._limit = space.cost_below(REACH * bandwidth)

    def heights(self, places: Array) -> Array:
        heights = np.empty(len(places))
        self._advance(places.copy(), np.arange(len(places)), heights, 1)
        return heights

    def climb(self, starts: Array, sharing: bool) -> Climbs:
        """Move each start to the kernel-weighted mean of the sites, until it comes to rest.

        With `sharing`, a climb that meets the trail of a higher one follows it.
        """
        n, places = len(starts), starts.copy()
        heights, leader = np.empty(n), np.arange(n)
        moving = self._advance(places, np.arange(n), heights, 1)
        first_heights = heights.copy()
        trails = np.full((2 << n.bit_length() if sharing else 0, 2), -1)
        per_cell = (_FINE_CELLS if n <= _MOST_FINE_CLIMBS else _COARSE_CELLS) / self.bandwidth
        for _ in range(_MOST_STEPS // _STEPS_AT_ONCE):
            if len(moving) == 0:
                break
            if sharing:
                _follow_trails(places, per_cell, moving, heights, trails, leader)
                moving = moving[leader[moving] == moving]
            moving = self._advance(places, moving, heights, _STEPS_AT_ONCE)
            self.space.run.report("Climbing", 1 - len(moving) / n)
        leads, end_of = last_leaders(leader)
        return Climbs(places[leads], heights[leads], end_of, first_heights)

    def _advance(self, places: Array, climbers: Array, heights: Array, steps: int) -> Array:
        """Take some steps, note the heights before the last, and return who is still moving."""
        moving = np.empty(len(places), bool)
        scales = 1 / self.bandwidth, self.bandwidth**-2 / 2 ** (_HALVINGS + 1)

        def advance(walk: Walk, some: Array) -> None:
            mean = WeightedMean(self._limit, *scales, places, *_room(places.shape[1]))
            _step(mean, walk, some, steps, heights, moving)

        self.space.walk_from(advance, climbers, None)
        return climbers[moving[climbers]]


def last_leaders(leader: Array) -> tuple[Array, Array]:
    """Mark those who lead themselves, and say which of them each one follows in the end."""
    while not np.array_equal(further := leader[leader], leader):
        leader = further
    leads = leader == np.arange(len(leader))
    return leads, (leads.cumsum() - 1)[leader]


def _room(columns: int) -> tuple[Array, Array]:
    return aligned_empty((2 * _PAIRS_AT_ONCE, WIDTH)), np.empty(columns)


@struct
class WeightedMean(NamedTuple):
    limit: float
    per_bandwidth: float
    factor: float  # brings a squared distance to what `decay` takes
    places: Array
    weights: Array  # [group, lane]
    offset: Array  # the weighted sum of the offsets to the sites

    def weigh(self, walk: Walk, climber: int, pairs: Array) -> float:
        """Add the offsets to some pairs of groups, and return their weight."""
        places, weights, factor = self.places, self.weights, self.factor
        sums = zero = spread(0.0, load(weights, 0, 0))
        kept = 0
        for first in pairs:
            both = zero
            for half in range(2):
                squares = walk.costs(places, climber, first + half)
                terms = where(squares < self.limit, decay(squares * factor, _HALVINGS), 0.0)
                store(terms, weights, 2 * kept + half, 0)
                both = both + terms
            pairs[unsigned(kept)] = first
            kept += bits(both > 0.0) != 0
            sums = sums + both
        for column in range(places.shape[1]):
            even, odd, here = zero, zero, places[climber, column]
            for place in range(kept):
                first = pairs[unsigned(place)]
                offsets = _offsets(walk.tree.panels, first, column, here)
                even = multiply_add(load(weights, 2 * place, 0), offsets, even)
                offsets = _offsets(walk.tree.panels, first + 1, column, here)
                odd = multiply_add(load(weights, 2 * place + 1, 0), offsets, odd)
            self.offset[column] += total(even + odd)
        return total(sums)


@inline
def _offsets(panels: Array, group: int, column: int, here: float) -> Lanes:
    """The NaN that pads the last leaf becomes a number, which its weight of zero removes."""
    return maximum(load(panels, group, column, 0) - here, _LOWEST)


@kernel
def _step(
    mean: WeightedMean, walk: Walk, climbers: Array, steps: int, heights: Array, moving: Array
) -> None:
    places, columns = mean.places, mean.places.shape[1]
    for climber in climbers:
        for _ in range(steps):
            for column in range(columns):
                mean.offset[column] = 0.0
            listed, height = walk.list_pairs(places, climber, mean.limit), 0.0
            for start in range(0, listed, _PAIRS_AT_ONCE):
                pairs = walk.listed[start : min(start + _PAIRS_AT_ONCE, listed)]
                height += mean.weigh(walk, climber, pairs)
            squared_step = 0.0
            for column in range(columns if height > 0.0 else 0):
                before = places[climber, column]
                places[climber, column] += mean.offset[column] / height
                squared_step += ((places[climber, column] - before) * mean.per_bandwidth) ** 2
            heights[climber], moving[climber] = height, squared_step > _LEAST_STEP**2
            if not moving[climber]:
                break


@kernel
def _follow_trails(
    places: Array, per_cell: float, climbers: Array, heights: Array, trails: Array, leader: Array
) -> None:
    """`trails` is a cache from a cell's hash to a climber that has been there."""
    for climber in climbers:
        state = np.uint64(0)
        for column in range(places.shape[1]):
            cell = np.float64(np.floor(places[climber, column] * per_cell))
            state = (state ^ cell.view(np.uint64)) + _MIX
            state = (state ^ (state >> np.uint64(32))) * _MIX
            state ^= state >> np.uint64(29)
        key = as_index(state >> np.uint64(1))
        slot = key & len(trails) - 1
        other = trails[slot, 1]
        if trails[slot, 0] == key and (heights[other], other) > (heights[climber], climber):
            leader[climber] = other
        else:
            trails[slot, 0], trails[slot, 1] = key, climber
