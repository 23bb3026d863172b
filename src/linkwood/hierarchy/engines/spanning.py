"""Single linkage as a minimum spanning tree, by Borůvka's rounds over the neighbour search.

O(n) memory. In each round every component takes its shortest edge out. A row searches again only
when its shortlist has run out and its bound is below the best edge that its component knows.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, kernel, unsigned
from ..._runtime.run import spans
from ..._structures.forest import unite
from ...neighbors.finder import SEARCHING, RowFinder
from ...neighbors.shortlists import Shortlists, new_shortlists
from ...tree.build import Merges
from ..job import Job

_SHORT_LIST, _LONG_LIST = 4, 12
_SCOUTS_EVERY = 32
_REACH = 2.0  # a search looks this far beyond the edge to beat, which spares later ones
_SURE_ENOUGH = 0.3  # a round needs no search if this share of the components know their edges
_SITES_PER_TASK = 1 << 16


class Edges(NamedTuple):
    """For each component, the shortest edge out of it that is known so far."""

    cost: Array
    ends: Array  # [component, 2]; -1 without an edge


def merge_by_spanning_tree(job: Job) -> None:
    first, forest = job.merges.made[0], _Forest(job)
    while forest.components > 1 and forest.grow():
        job.report()
    forest.finder.to_distances(job.merges.height[first : job.merges.made[0]])


class _Forest:
    def __init__(self, job: Job) -> None:
        self._job, self.finder = job, RowFinder(job.distances, job.run, job.workers)
        self.components = n = job.distances.n
        self._component = np.arange(n, dtype=np.int32)  # numbered by their lowest sites
        self._names, self._limit = job.names[self.finder.row_of], self.finder.cost_limit(job.limit)
        length = _SHORT_LIST if self.finder.is_local else _LONG_LIST
        self._lists, sites = new_shortlists(self.finder.row_of, length, self._limit), np.arange(n)
        self.finder.search(sites, self._lists, SEARCHING)
        self._room, self._spans = sites, spans(n, _SITES_PER_TASK)
        self._spent = np.zeros(n, bool)  # whether a site's list lies within its component

    def grow(self) -> bool:
        """Make one round of merges, and say whether there were any."""
        before = self.components
        edges = Edges(np.full(before, self._limit), np.full((before, 2), -1, np.int32))
        self._offer_all_lists(edges)
        self._settle_doubts(edges)
        number = np.arange(before, dtype=np.int32)
        self.components = _take_edges(edges, self._names, self._component, number, self._job.merges)
        return self.components < before

    def _offer_all_lists(self, edges: Edges) -> None:
        """A task writes the edges of the components that begin in its span, and defers the rest."""
        starts = [start for start, _ in self._spans]
        first_own = np.append(
            0, np.maximum.accumulate(np.maximum.reduceat(self._component, starts)) + 1
        )

        def offer(start: int, stop: int, first: int) -> Array:
            sites = start + np.flatnonzero(~self._spent[start:stop])
            return sites[: self._offer(sites, first, edges)]

        deferred = self._job.run.map(
            offer, [(*at, f) for at, f in zip(self._spans, first_own.tolist())]
        )
        self._offer(np.concatenate(deferred), 0, edges)

    def _offer(self, sites: Array, first_own: int, edges: Edges) -> int:
        return _offer_lists(self._lists, sites, self._component, first_own, self._spent, edges)

    def _settle_doubts(self, edges: Edges) -> None:
        """Search from the sites that may have a shorter edge than their component knows."""
        bound, component, room = self._lists.bound, self._component, self._room
        tasks = [(bound, component, edges.cost, *span, room) for span in self._spans]
        stops = self._job.run.map(_find_doubters, tasks)
        doubters = np.concatenate(
            [room[start:stop] for (start, _), stop in zip(self._spans, stops)]
        )
        if not len(doubters):
            return
        is_sure = edges.ends[:, 0] >= 0
        is_sure[component[doubters]] = False
        if np.count_nonzero(is_sure) > _SURE_ENOUGH * len(is_sure):
            edges.ends[~is_sure] = -1  # many of their doubts will have gone by a later round
            return
        # The component with most to ask can wait: the others' edges make progress enough.
        idle = np.bincount(component[doubters]).argmax()
        doubters = doubters[component[doubters] != idle]
        edges.ends[idle] = -1
        if len(doubters):
            self.finder.relabel(component)
        # A few go first, so that the rest have an edge to beat.
        for every in (_SCOUTS_EVERY, 1):
            if len(doubters):
                asking = doubters[::every].copy()
                bound[asking] = np.minimum(_REACH * edges.cost[component[asking]], self._limit)
                self.finder.search(asking, self._lists)
                self._offer(asking, 0, edges)
                doubters = doubters[bound[doubters] < edges.cost[component[doubters]]]


@kernel
def _offer_lists(
    lists: Shortlists, sites: Array, component: Array, first_own: int, spent: Array, edges: Edges
) -> int:
    """Offer each site's first edge out to its component.

    Sites of components before `first_own` are moved to the front instead, and counted.
    """
    deferred = 0
    for site in sites:
        # Without branches, which would be mispredicted about as often as not.
        costs, items, own = lists.cost[site], lists.item[site], component[site]
        first_out = len(items)
        for place in range(len(items) - 1, -1, -1):
            other = items[unsigned(place)]
            leads_out = (other >= 0) & (component[unsigned(max(other, 0))] != own)
            first_out = place if leads_out else first_out
        spent[site] = first_out == len(items)
        if spent[site]:
            continue
        if own < first_own:
            sites[deferred] = site
            deferred += 1
        elif costs[first_out] < edges.cost[own]:
            edges.cost[own] = costs[first_out]
            edges.ends[own, 0], edges.ends[own, 1] = site, items[first_out]
    return deferred


@kernel
def _find_doubters(
    bound: Array, component: Array, best: Array, start: int, stop: int, found: Array
) -> int:
    """List the sites from found[start] on, and return where they stop."""
    end = start
    for site in range(start, stop):
        found[unsigned(end)] = site
        end += bound[unsigned(site)] < best[unsigned(component[unsigned(site)])]
    return end


@kernel
def _take_edges(edges: Edges, names: Array, component: Array, parent: Array, merges: Merges) -> int:
    """Join along the edges, number the components anew, and count them.

    Shortest edges can close a cycle only if all of its edges are equal, so any one may be left out.
    """
    for own in range(len(parent)):
        a, b = edges.ends[own, 0], edges.ends[own, 1]
        if a >= 0 and unite(parent, own, as_index(component[b])):
            merges.record(names[a], names[b], edges.cost[own])
    components = 0
    for own in range(len(parent)):  # a parent is lower than its children, so is numbered first
        is_root = parent[own] == own
        parent[own] = components if is_root else parent[parent[own]]
        components += is_root
    for site in range(len(component)):
        component[site] = parent[unsigned(component[site])]
    return components
