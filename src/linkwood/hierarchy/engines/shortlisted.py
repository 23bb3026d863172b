"""Merge mutual nearest neighbours for as long as the clusters' shortlists can name them.

This is for reducible rules, under which a merge brings no cluster nearer to any other. So what a
search has found stays true as a bound: cluster a is no nearer to c than the least of its own bound
and of its entries for parts of c. An entry is computed anew only when it is the least in its list,
and a merged cluster inherits bounds from its parts through the Lance-Williams update.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ..._runtime.kernel import Array, as_index, inline, kernel, struct
from ..._structures.forest import find_root
from ...neighbors.shortlists import Shortlists
from ...tree.build import Merges

_SLACK = 1 - 2.0**-40  # an inherited bound must stay below the value, however that is rounded
_UNKNOWN = -1


class Clusters(Protocol):
    @property
    def rule(self) -> Any: ...

    @property
    def summary(self) -> Array: ...

    def cost(self, a: int, b: int) -> float: ...

    def join(self, kept: int, gone: int, cost: float) -> None: ...


@struct
class Knowledge(NamedTuple):
    """What is known of each cluster's neighbours. The lists' ranks are the clusters' names."""

    lists: Shortlists  # in no order
    seen: Array  # [cluster, place]: the version of the item for which the cost is exact
    version: Array  # rises with each merge of a cluster
    parent: Array
    best: Array  # the place of the nearest neighbour, if it is known
    key: Array  # the cost of the nearest neighbour, or a lower bound
    lightest: float  # bounds on any cluster's weight
    heaviest: float

    def nearest(self, clusters: Any, a: int, computes: bool) -> int:
        """Return the nearest neighbour of `a`, or _UNKNOWN if that takes a search.

        Unless this `computes` costs, it is unknown also where the least entry is outdated.
        """
        costs, items, bound, name = self.lists
        seen, version, best = self.seen, self.version, self.best[a]
        while best < 0 or seen[a, best] != version[items[a, best]]:
            best, lowest = _UNKNOWN, bound[a]
            for place in range(costs.shape[1]):
                if costs[a, place] < lowest:
                    best, lowest = place, costs[a, place]
                elif costs[a, place] == lowest and best >= 0:
                    # Of equal entries the outdated come first, then the lowest name.
                    b, rival = items[a, best], items[a, place]
                    if seen[a, best] == version[b] and (
                        seen[a, place] != version[rival] or name[rival] < name[b]
                    ):
                        best = place
            if best >= 0 and not computes and seen[a, best] != version[items[a, best]]:
                best = _UNKNOWN
            self.best[a], self.key[a] = best, lowest
            if best < 0:
                return _UNKNOWN
            if seen[a, best] != version[items[a, best]]:
                b = find_root(self.parent, as_index(items[a, best]))
                repeated = b == a
                for place in range(costs.shape[1]):
                    repeated |= (items[a, place] == b) & (seen[a, place] == version[b])
                costs[a, best] = np.inf if repeated else clusters.cost(a, b)
                items[a, best], seen[a, best] = b, -1 if repeated else version[b]
                best = _UNKNOWN
        return as_index(items[a, best])


class Scratch(NamedTuple):
    chain: Array
    blocked_in: Array  # the last sweep in which a cluster was found to wait for a search
    pool_place: Array  # where a cluster stands in the pool, else -1
    pool: Array  # the clusters in either list of a merging pair
    pool_costs: Array  # [place, side]


def new_knowledge(lists: Shortlists, weights: Array) -> tuple[Knowledge, Scratch]:
    """Start with every cluster in need of a search."""
    n, length = lists.cost.shape
    version, best = np.zeros(n, np.int32), np.full(n, _UNKNOWN)
    seen = np.empty((n, length), np.int32)
    knowledge = Knowledge(
        lists, seen, version, np.arange(n), best, np.zeros(n), weights.min(), weights.sum()
    )
    chain, pool = np.empty(2 * n + 2, np.int64), np.empty(2 * length, np.int64)
    unset = np.full((2, n), -1, np.int32)
    return knowledge, Scratch(chain, unset[0], unset[1], pool, np.empty((2 * length, 2)))


@kernel
def adopt(knowledge: Knowledge, searched: Array, exact: int, first_is_nearest: bool) -> None:
    """Take in the lists that a search has filled, with true costs in their first `exact` places."""
    costs, items, _, _ = knowledge.lists
    for a in searched:
        for place in range(costs.shape[1]):
            listed = items[a, place] >= 0 and place < exact
            knowledge.seen[a, place] = knowledge.version[items[a, place]] if listed else -1
        knowledge.best[a] = 0 if first_is_nearest and items[a, 0] >= 0 else _UNKNOWN
        knowledge.key[a] = costs[a, 0] if first_is_nearest else 0.0


@kernel
def look_around(clusters: Clusters, knowledge: Knowledge, starts: Array, computes: bool) -> None:
    """Do the first step of a sweep's chains, which threads can do side by side."""
    for a in starts:
        if knowledge.parent[a] == a:
            knowledge.nearest(clusters, a, computes)


@kernel
def sweep(
    clusters: Clusters,
    knowledge: Knowledge,
    scratch: Scratch,
    starts: Array,
    number: int,
    computes: bool,
    limit: float,
    merges: Merges,
) -> None:
    """Follow the chain of nearest neighbours from each start, and merge the pairs at its end."""
    chain, blocked_in = scratch.chain, scratch.blocked_in
    key, name = knowledge.key, knowledge.lists.rank
    for start in starts:
        chain[0], length = start, 1
        while length:
            a = chain[length - 1]
            if knowledge.parent[a] != a or blocked_in[a] == number:
                length -= 1
                continue
            b = after_b = _UNKNOWN
            for asked in range(2):
                after_b = knowledge.nearest(clusters, b if asked else a, computes)
                b = b if asked else after_b
                if b == _UNKNOWN:
                    break
            if b == _UNKNOWN or not key[a] < limit:
                blocked_in[a] = number
            # Not `after_b == a`: rounding could then lead a chain in a circle.
            elif key[b] > key[a] or (
                key[b] == key[a] and after_b >= 0 and name[after_b] >= name[a]
            ):
                kept, gone = (a, b) if name[a] < name[b] else (b, a)
                merges.record(name[a], name[b], key[a])
                _merge(clusters, knowledge, scratch, kept, gone, key[a])
                chain[length - 1], blocked_in[kept] = kept, -1
            elif after_b == _UNKNOWN or blocked_in[b] == number:
                blocked_in[a] = blocked_in[b] = number
            else:
                chain[length] = b
                length += 1


@inline
def _merge(
    clusters: Clusters, knowledge: Knowledge, scratch: Scratch, kept: int, gone: int, cost: float
) -> None:
    (costs, items, bound, _), summary = knowledge.lists, clusters.summary
    _, _, pool_place, pool, pool_costs = scratch
    knowledge.parent[gone] = kept
    knowledge.version[kept] += 1
    knowledge.version[gone] += 1

    pooled = 0
    for side in range(2):
        part = gone if side else kept
        for place in range(costs.shape[1]):
            if costs[part, place] < bound[part]:
                c = find_root(knowledge.parent, as_index(items[part, place]))
                if c == kept:
                    continue
                if pool_place[c] < 0:
                    pool_place[c], pool[pooled] = pooled, c
                    pool_costs[pooled, 0], pool_costs[pooled, 1] = bound[kept], bound[gone]
                    pooled += 1
                pool_costs[pool_place[c], side] = min(
                    pool_costs[pool_place[c], side], costs[part, place]
                )
    a, b = (summary[kept, 0], cost), (summary[gone, 0], cost)
    # The update is monotone in the weight, so its extremes bound every cluster not listed.
    rest = min(
        _inherited(clusters.rule, bound[kept], bound[gone], cost, a, b, knowledge.lightest),
        _inherited(clusters.rule, bound[kept], bound[gone], cost, a, b, knowledge.heaviest),
    )

    listed = 0
    for place in range(pooled):
        c = pool[place]
        pool_place[c] = -1
        ac, bc = pool_costs[place, 0], pool_costs[place, 1]
        floor = _inherited(clusters.rule, ac, bc, cost, a, b, summary[c, 0])
        if not floor < rest:
            continue
        target = listed
        if listed < costs.shape[1]:
            listed += 1
        else:  # the list is full: its worst entry, or this one, becomes the bound
            target = 0
            for other in range(1, listed):
                target = other if costs[kept, other] > costs[kept, target] else target
            rest = min(rest, max(floor, costs[kept, target]))
            if floor >= costs[kept, target]:
                continue
        costs[kept, target], items[kept, target] = floor, c
    for place in range(costs.shape[1]):
        knowledge.seen[kept, place] = -1
        if place >= listed:
            costs[kept, place] = np.inf
    bound[kept], knowledge.best[kept], knowledge.key[kept] = rest, _UNKNOWN, cost
    clusters.join(kept, gone, cost)


@inline
def _inherited(rule: Any, ac: float, bc: float, ab: float, a: Any, b: Any, weight: float) -> float:
    # No cluster's ESS exceeds that of a union with it, and the update only falls with ESS.
    lower = min(ac, bc)
    return lower if lower == np.inf else rule.merged(ac, bc, ab, a, b, (weight, lower)) * _SLACK
