"""The OPTICS ordering (Ankerst, Breunig, Kriegel and Sander 1999), in linear memory."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, as_index, inline, kernel, struct, unsigned
from .._runtime.lanes import (
    WIDTH,
    Lanes,
    bits,
    greatest,
    least,
    load,
    lowest_bit,
    maximum,
    spread,
    store,
    where,
)
from .._runtime.run import spans
from .._structures.heap import Heap, empty_heap
from ..distance.scale import unscale
from ..neighbors.scanners import ALL_LANES
from ..neighbors.space import PointSpace, Space
from ..neighbors.visitors import kth_distances
from ..neighbors.walk import Walk, node_count

# scikit-learn rounds distances to 15 decimals, which decides ties on data such as 0.1, 0.2, 0.3.
# We round alike, but only where that leaves nine digits.
_PER_UNIT = 1e15
_WHOLE = 2.0**52  # from here on, floats are whole numbers
_LEAST_ROUNDED = 1e-6
_WORK_PER_CALL = 2**29


class Ordering(NamedTuple):
    rows: Array
    core_distances: Array  # this and the others by row
    reachability: Array
    predecessor: Array


def optics(space: Space, min_samples: int, max_eps: float) -> Ordering:
    """Visit next the row of least reachability, and of equals the first. `max_eps` is scaled."""
    n, limit = space.size, space.cost_through(max_eps)
    cores = kth_distances(space, min_samples, np.arange(n), limit)
    finest = cores.min(where=cores > 0, initial=np.inf)
    rounds = bool(space.exponent == 0 and _LEAST_ROUNDED <= finest < np.inf)
    if rounds:
        cores = _rounded(cores)
    pending, predecessor = space.padded(np.inf, -np.inf), space.padded(-1.0, -1.0)
    waiting_row, heap = space.padded(space.row_of, n), empty_heap(-(-n // WIDTH))
    frontier = Frontier(
        space.formula, limit, rounds, space.row_of, cores, pending, waiting_row, predecessor, heap
    )
    if isinstance(space, PointSpace):
        ceilings = np.full(node_count(space.tree), np.inf)
        ceilings[:-WIDTH][space.tree.low[:, 0].reshape(-1) == np.inf] = -np.inf  # empty nodes
        scanner, work = PruningScanner(space.new_walk(), space.points, ceilings), space.points.size
    else:
        scanner, work = space.scanner(), 256 * n
    sites, reachability = np.empty(n, np.int64), np.empty(n)
    _enlist(frontier)
    for start, stop in spans(n, _WORK_PER_CALL // work + 1):
        _visit(frontier, scanner, sites[start:stop], reachability)
        space.run.report("Ordering rows", stop / n)
    return Ordering(
        space.row_of[sites],
        unscale(space.by_row(cores), space.exponent),
        unscale(space.by_row(reachability), space.exponent),
        space.by_row(predecessor[:n].astype(np.int64)),
    )


@struct
class Frontier(NamedTuple):
    """The visitor that lowers the reachability of the sites still to come."""

    formula: Any
    limit: float
    rounds: bool
    row_of: Array
    cores: Array
    pending: Array  # the reachability so far; -inf once a site is visited
    waiting_row: Array  # a site's row, or the number of rows once it is visited
    predecessor: Array
    heap: Heap  # of groups of sites, each under the key and row of its next site

    def bound(self, query: int) -> float:
        return self.limit

    def wants(self, query: int, floors: Lanes, low: Lanes, high: Lanes) -> int:
        return ALL_LANES

    def take(self, query: int, first: int, costs: Lanes, near: int) -> None:
        reach, pending = self.reach(query, costs), load(self.pending, first)
        lower = (reach < pending) & (costs < self.limit)
        if not bits(lower):
            return
        store(where(lower, reach, pending), self.pending, first)
        row = self.row_of[unsigned(query)]
        store(where(lower, row, load(self.predecessor, first)), self.predecessor, first)
        self.enlist(first)

    def reach(self, query: int, costs: Lanes) -> Lanes:
        distances = self.formula.finish(costs)
        distances = _rounded(distances) if self.rounds else distances
        return maximum(distances, self.cores[unsigned(query)])

    def enlist(self, first: int) -> None:
        pending = load(self.pending, first)
        pending = where(pending < 0.0, np.inf, pending)
        key = least(pending)
        row = least(where(pending == key, load(self.waiting_row, first), np.inf))
        self.heap.set_key(first // WIDTH, key, as_index(row))

    def pop(self) -> tuple[int, float]:
        """Return the next site and its reachability."""
        group = self.heap.top()
        first, reach = group * WIDTH, self.heap.key[group]
        site = first + lowest_bit(bits(load(self.waiting_row, first) == self.heap.rank[group]))
        self.pending[site], self.waiting_row[site] = -np.inf, len(self.cores)
        self.enlist(first)
        return site, reach


@inline
def _rounded(distances: Lanes) -> Lanes:
    units = distances * _PER_UNIT
    return where(units < _WHOLE, units + _WHOLE - _WHOLE, units) / _PER_UNIT


@struct
class PruningGuide(NamedTuple):
    frontier: Frontier
    points: Array
    ceilings: Array

    def bound(self, query: int) -> float:
        return self.frontier.limit

    def choose(
        self, walk: Walk, query: int, node: int, group: int, floors: Lanes, near: int
    ) -> int:
        ceilings = load(self.ceilings, group * WIDTH)
        self.ceilings[node] = greatest(ceilings)
        return near & bits(self.frontier.reach(query, floors) < ceilings)

    def enter_leaf(self, walk: Walk, query: int, leaf: int) -> None:
        frontier, groups = self.frontier, walk.tree.leaf_size // WIDTH
        highest = spread(-np.inf, load(frontier.pending, 0))
        for group in range(leaf * groups, (leaf + 1) * groups):
            costs = walk.costs(self.points, query, group)
            frontier.take(query, group * WIDTH, costs, ALL_LANES)
            highest = maximum(load(frontier.pending, group * WIDTH), highest)
        self.ceilings[leaf] = greatest(highest)


@struct
class PruningScanner(NamedTuple):
    """Passes over the nodes in which no reachability can fall."""

    walk: Walk
    points: Array
    ceilings: Array  # no pending reachability in the node is higher

    def scan(self, frontier: Frontier, queries: Array) -> None:
        guide = PruningGuide(frontier, self.points, self.ceilings)
        for query in queries:
            self.walk.stand_at(self.points, query)
            self.walk.go(guide, query, query // self.walk.tree.leaf_size)


@kernel
def _enlist(frontier: Frontier) -> None:
    for first in range(0, len(frontier.cores), WIDTH):
        frontier.enlist(first)


@kernel
def _visit(frontier: Frontier, scanner: Any, sites: Array, reachability: Array) -> None:
    for step in range(len(sites)):
        site, reach = frontier.pop()
        sites[step], reachability[site] = site, reach
        if frontier.cores[site] < np.inf:
            scanner.scan(frontier, sites[step : step + 1])
