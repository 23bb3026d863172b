"""All that DBSCAN needs to know, from one look at each pair, where no index spares any.

A site lists its first few neighbours. If two neighbours' lists are both full, both are core and
are joined at once. Every other pair is in a list, to be dealt with when the core sites are known.
Which pairs are listed depends on the threads' timing, but the clusters do not.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, as_index, kernel, struct, unsigned
from .._runtime.lanes import Lanes, bits, lowest_bit
from ..neighbors.space import Space
from .shared_forest import count_up, join


@struct
class Links(NamedTuple):
    limit: float
    known_root: Array  # the space's marks: a site of the same set, or infinity if left out
    parent: Array
    counts: Array  # of neighbours, the site itself aside; right until its list is full
    neighbours: Array  # [site, place], padded with the site itself

    def bound(self, query: int) -> float:
        return self.limit

    def wants(self, query: int, floors: Lanes, low: Lanes, high: Lanes) -> int:
        return bits((low < np.inf) & (low != self.known_root[unsigned(query)]))

    def take(self, query: int, first: int, costs: Lanes, near: int) -> None:
        while near and first + lowest_bit(near) < query:
            site = first + lowest_bit(near)
            near &= near - 1
            if not self.note(query, site) | self.note(site, query):
                self.known_root[query] = self.known_root[site] = join(self.parent, query, site)

    def note(self, site: int, neighbour: int) -> bool:
        """List a neighbour if there is room, and say so."""
        room = self.neighbours.shape[1]
        place = room if self.counts[site] >= room else count_up(self.counts, site)
        if place < room:
            self.neighbours[site, place] = neighbour
        return place < room


def link_pairs(space: Space, limit: float, takes_part: Array, room: int) -> Links:
    """Meet the pairs that cost less than `limit`, with lists of `room` neighbours."""
    parent, counts = np.arange(space.size), np.zeros(space.size, np.int64)
    space.set_marks(np.where(takes_part, parent, np.inf))
    neighbours = parent.astype(np.int32)[:, None].repeat(room, axis=1)
    links = Links(limit, space.marks, parent, counts, neighbours)
    space.sweep(links, np.flatnonzero(takes_part), "Finding neighbours", pairs_only=True)
    return links


@kernel
def join_listed(parent: Array, neighbours: Array, is_core: Array) -> None:
    for site in range(len(parent)):
        for place in range(neighbours.shape[1]):
            if is_core[site] and is_core[neighbours[site, place]]:
                join(parent, site, as_index(neighbours[site, place]))
