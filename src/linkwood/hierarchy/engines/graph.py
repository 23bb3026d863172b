"""The queue on a graph: only adjacent clusters merge, at the cost of all their rows."""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel, struct
from ..._runtime.run import Run, spans_by_work
from ..._structures.forest import unite
from ...distance.measure import Distances
from ...distance.pairs import Pairs
from ...tree.build import Merges
from ..job import Job, Merging
from .matrix import row_costs
from .queue import Queue, advance, merge_in_order, new_queue
from .recomputed import Recomputed


@struct
class Graph(NamedTuple):
    """Edge e has the two halves 2e and 2e + 1, each in the list of the cluster that it leaves.

    `clusters` has `cost` and `join`, and `carried`, which gives the cost to a neighbour after a
    merge, or NaN to have it computed anew.
    """

    clusters: Any
    first: Array  # each cluster's first half-edge, or -1
    following: Array
    target: Array  # where a half-edge leads; -1 once it has been dropped
    costs: Array  # by edge; NaN if not known
    edge_to: Array  # during a merge: [neighbour, side], else -1

    def find_partner(self, a: int, queue: Queue) -> int:
        nearest, lowest, work, before, half = a, np.inf, 0, -1, self.first[a]
        while half >= 0:
            c = self.target[half]
            if c >= 0:
                if np.isnan(self.costs[half >> 1]):
                    self.costs[half >> 1] = self.clusters.cost(a, c)
                cost = self.costs[half >> 1]
                if cost < lowest or (cost == lowest and c < nearest):
                    nearest, lowest = c, cost
                before = half
            elif before < 0:
                self.first[a] = self.following[half]
            else:
                self.following[before] = self.following[half]
            half, work = self.following[half], work + 16
        queue.propose(a, nearest, lowest)
        return work

    def merge(self, kept: int, gone: int, cost: float, queue: Queue) -> int:
        clusters, first, following, target, costs, edge_to = self
        joined, work = -1, 0
        for side in range(2):
            half = first[gone if side else kept]
            while half >= 0:
                c, after = target[half], following[half]
                if c >= 0 and c != kept and c != gone:
                    edge_to[c, side] = half >> 1
                    if side and edge_to[c, 0] >= 0:
                        target[half ^ 1] = -1
                    else:
                        target[half ^ 1], following[half], joined = kept, joined, half
                half = after
        first[kept] = half = joined
        while half >= 0:
            c = target[half]
            ac = costs[edge_to[c, 0]] if edge_to[c, 0] >= 0 else np.nan
            bc = costs[edge_to[c, 1]] if edge_to[c, 1] >= 0 else np.nan
            costs[half >> 1] = clusters.carried(kept, gone, c, (ac, bc), cost)
            edge_to[c, 0] = edge_to[c, 1] = -1
            half, work = following[half], work + 256
        clusters.join(kept, gone, cost)
        return work


class UpdatedMatrix(Recomputed):
    """All costs by the rule's update, for a rule that has no other definition."""

    def __init__(self, job: Job) -> None:
        self._rule, self._matrix = job.rule, row_costs(job)

    def cost(self, a: int, b: int) -> float:
        return float(self._matrix.costs[self._matrix.cell(a, b)])

    def join(self, kept: int, gone: int, cost: float) -> None:
        costs, row_start, penalty, _ = self._matrix
        penalty[gone] = np.inf
        others = np.setdiff1d(np.flatnonzero(penalty == 0), kept, assume_unique=True)
        ac, bc = (row_start[np.minimum(others, x)] + np.maximum(others, x) for x in (kept, gone))
        costs[ac] = self._rule.merged(costs[ac], costs[bc], cost, None, None, None)


def merge_adjacent(job: Job | Merging, clusters: Any, edges: Array) -> None:
    """`edges` holds each adjacent pair of rows once. Clusters that are no struct run in Python."""
    n, halves = len(job.names), edges.size
    first, following = np.full(n, -1), np.empty(halves, np.int64)
    _link_halves(edges.reshape(-1), first, following)
    target = edges[:, ::-1].flatten()
    graph = Graph(
        clusters, first, following, target, np.full(len(edges), np.nan), np.full((n, 2), -1)
    )
    queue = new_queue(job.names)
    if isinstance(clusters, tuple):
        merge_in_order(job, graph, queue)
    else:
        while advance(graph, queue, job.limit, job.merges, 1000):
            job.report()


def merge_along_edges(job: Job, edges: Array) -> None:
    """Single linkage on the edges alone (Kruskal). `edges` are in ascending order."""
    lengths = edge_lengths(job.distances, edges, job.run)
    order = np.argsort(lengths, kind="stable")
    order = order[: np.searchsorted(lengths[order], job.limit)]
    _take_in_order(edges[order], lengths[order], np.arange(len(job.names)), job.merges)


def edge_lengths(distances: Distances, edges: Array, run: Run) -> Array:
    lengths = np.empty(len(edges))
    tasks = spans_by_work(len(edges), 8 * distances.work_per_pair)
    run.map(_measure_edges, [(distances.pairs, edges[a:b], lengths[a:b]) for a, b in tasks])
    return lengths


@kernel
def _link_halves(source: Array, first: Array, following: Array) -> None:
    for half, row in enumerate(source):
        following[half], first[row] = first[row], half


@kernel
def _measure_edges(pairs: Pairs, edges: Array, lengths: Array) -> None:
    for edge in range(len(edges)):
        lengths[edge] = pairs.between(edges[edge, 0], edges[edge, 1])


@kernel
def _take_in_order(edges: Array, lengths: Array, parent: Array, merges: Merges) -> None:
    for edge in range(len(edges)):
        if unite(parent, edges[edge, 0], edges[edge, 1]):
            merges.record(edges[edge, 0], edges[edge, 1], lengths[edge])
