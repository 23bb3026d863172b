"""The common questions about a row's surroundings, for any space. A site is its own neighbour."""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, inline, kernel, struct, unsigned
from .._runtime.lanes import Lanes, bits, lane, load, lowest_bit, total, where
from .._runtime.run import spans
from .._structures.selection import select
from .scanners import ALL_LANES
from .space import Space

_STAGE = "Finding neighbours"
_COSTS_AT_ONCE = 2**22


@struct
class WeightWithin(NamedTuple):
    limit: float
    enough: float
    weights: Array
    sums: Array

    def bound(self, query: int) -> float:
        return self.limit if self.sums[unsigned(query)] < self.enough else 0.0

    def wants(self, query: int, floors: Lanes, low: Lanes, high: Lanes) -> int:
        return ALL_LANES

    def take(self, query: int, first: int, costs: Lanes, near: int) -> None:
        self.sums[unsigned(query)] += total(where(costs < np.inf, load(self.weights, first), 0.0))


def weight_within(
    space: Space,
    limit: float,
    weights: Array | float = 1.0,
    enough: float = np.inf,
    queries: Array | None = None,
) -> Array:
    """Sum the weights of the sites that cost less than `limit`, stopping once there is enough."""
    visitor = WeightWithin(limit, float(enough), space.padded(weights, 0.0), np.zeros(space.size))
    space.sweep(visitor, queries, _STAGE)
    return visitor.sums


@struct
class KthNearest(NamedTuple):
    k: int
    slot_of: Array
    bounds: Array
    filled: Array
    costs: Array  # [slot, place]: the k least so far, among up to as many others

    def bound(self, query: int) -> float:
        return self.bounds[unsigned(query)]

    def wants(self, query: int, floors: Lanes, low: Lanes, high: Lanes) -> int:
        return ALL_LANES

    def take(self, query: int, first: int, costs: Lanes, near: int) -> None:
        slot = self.slot_of[query]
        kept, filled = self.costs[slot], self.filled[slot]
        while near:
            kept[unsigned(filled)] = lane(costs, lowest_bit(near))
            filled += 1
            near &= near - 1
        if filled >= 2 * self.k:
            self.bounds[query], filled = _keep_least(kept, filled, self.k), self.k
        self.filled[slot] = filled


@kernel
def _keep_least(costs: Array, filled: int, k: int) -> float:
    """Move the k least to the front, and return the greatest of them."""
    select(costs, costs, 0, filled, k - 1)
    return costs[k - 1]


def kth_distances(space: Space, k: int, queries: Array, limit: float = np.inf) -> Array:
    """Return the scaled distance to each query's k-th nearest site, or beyond `limit` infinity."""
    room, found = 2 * k + 8, np.empty(len(queries))
    slot_of, bounds = np.empty(space.size, np.int64), np.full(space.size, limit)
    for start, stop in spans(len(queries), _COSTS_AT_ONCE // room + 1):
        batch, costs = queries[start:stop], np.full((stop - start, room), np.inf)
        slot_of[batch] = np.arange(len(batch))
        visitor = KthNearest(k, slot_of, bounds, np.zeros(len(batch), np.int64), costs)
        space.sweep(visitor, batch, None)
        costs.partition(k - 1, axis=1)
        found[start:stop] = costs[:, k - 1]
        space.run.report(_STAGE, stop / len(queries))
    return space.to_distances(found)


@inline
def _just_above(cost: float) -> float:
    return cost * (1 + 2.0**-50) + 2.0**-1022


@struct
class Nearest(NamedTuple):
    breaks_ties: bool
    marks: Array
    ceilings: Array
    shunned: Array
    bounds: Array
    costs: Array
    best_marks: Array
    sites: Array

    def bound(self, query: int) -> float:
        return self.bounds[unsigned(query)]

    def wants(self, query: int, floors: Lanes, low: Lanes, high: Lanes) -> int:
        at = unsigned(query)
        may_win = (floors < self.costs[at]) | (low < self.best_marks[at])  # spares a tied crowd
        is_other = (low != self.shunned[at]) | (high != self.shunned[at])
        return bits(may_win & is_other & (low < self.ceilings[at]))

    def take(self, query: int, first: int, costs: Lanes, near: int) -> None:
        best, least, best_mark = self.sites[query], self.costs[query], self.best_marks[query]
        while near:
            cost, site = lane(costs, lowest_bit(near)), first + lowest_bit(near)
            near &= near - 1
            if cost < least or (cost == least and self.marks[site] < best_mark):
                best, least, best_mark = site, cost, self.marks[site]
        self.sites[query], self.costs[query], self.best_marks[query] = best, least, best_mark
        bound = _just_above(least) if self.breaks_ties else least
        self.bounds[query] = min(self.bounds[query], bound)


def nearest_sites(
    space: Space,
    queries: Array | None = None,
    limit: float = np.inf,
    below: Array | float = np.inf,
    other_than: Array | float = np.nan,
    break_ties: bool = True,
) -> tuple[Array, Array]:
    """Return each query's nearest site that costs less than `limit`, or -1, and its distance.

    Only marks that are `below` one value and `other_than` another count. These two and the results
    are indexed as `space.row_of` is. With `break_ties` the lowest mark wins a tie.
    """
    n = len(space.row_of)
    ceilings, shunned, bounds, costs, best_marks = (
        np.full(n, values, np.float64) for values in (below, other_than, limit, np.inf, np.inf)
    )
    sites = np.full(n, -1)
    visitor = Nearest(break_ties, space.marks, ceilings, shunned, bounds, costs, best_marks, sites)
    space.sweep(visitor, queries, _STAGE)
    return sites, space.to_distances(costs)
