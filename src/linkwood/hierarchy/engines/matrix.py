"""Clusters as the rows of a condensed matrix of costs, which each merge updates."""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, inline, kernel, struct, unsigned
from ..._runtime.lanes import WIDTH, bits, least, load, lowest_bit, prefetch
from ..._runtime.run import spans_by_work
from ...distance.pairs import condensed_row_starts
from ...distance.pairwise import condensed_matrix
from ..job import Job
from ..rules import Average, Complete, Flexible, Rule, Single
from .queue import Queue, merge_in_order, new_queue

_AHEAD = 24
_ADVICE = "From points, single, complete, average, weighted, ward, centroid and median need none."


@struct
class CostMatrix(NamedTuple):
    """Clusters stand in the order of their names, and each watches the later ones."""

    costs: Array
    row_start: Array
    penalty: Array  # infinite for clusters that are gone, else 0
    live: Array  # the number of clusters left, then those clusters, then some to prefetch

    def nearest_later(self, a: int) -> tuple[int, float]:
        costs, penalty, row = self.costs, self.penalty, self.row_start[a]
        nearest, lowest, b = a, np.inf, a + 1
        while b + WIDTH <= len(penalty):
            lanes = load(costs, row + b) + load(penalty, b)
            if bits(lanes < lowest):
                lowest = least(lanes)
                nearest = b + lowest_bit(bits(lanes == lowest))
            b += WIDTH
        for last in range(b, len(penalty)):
            if costs[row + last] + penalty[last] < lowest:
                nearest, lowest = last, costs[row + last]
        return nearest, lowest

    def remove(self, gone: int) -> int:
        """Drop a cluster, and return the end of those left in `live`."""
        live, stop = self.live, self.live[0]
        place, step = 1, stop
        while step > 1:  # bisects
            place += step // 2 * (live[place + step // 2] <= gone)
            step -= step // 2
        tail = live[place : stop + 1]
        for offset in range(len(tail) - 1):
            tail[offset] = tail[offset + 1]
        live[0], self.penalty[gone] = stop - 1, np.inf
        return stop

    def cell(self, a: int, b: int) -> int:
        return self.row_start[min(a, b)] + max(a, b)


def cost_matrix(costs: Array, n: int) -> CostMatrix:
    live = np.arange(-1, n + _AHEAD)
    live[0], live[n + 1 :] = n, 0
    return CostMatrix(costs, condensed_row_starts(n), np.zeros(n), live)


@struct
class MatrixClusters(NamedTuple):
    rule: Rule
    matrix: CostMatrix
    summary: Array  # [cluster, (weight, ESS)]

    def find_partner(self, a: int, queue: Queue) -> int:
        nearest, cost = self.matrix.nearest_later(a)
        queue.propose(a, nearest, cost)
        return (len(self.summary) - a) // 4 + 20

    def merge(self, kept: int, gone: int, cost: float, queue: Queue) -> int:
        rule, summary, (costs, row_start, _, live) = self.rule, self.summary, self.matrix
        a, b = summary_of(summary, kept), summary_of(summary, gone)
        summary[kept, 0], summary[kept, 1] = rule.joined(a, b, cost)
        stop, key = self.matrix.remove(gone), queue.heap.key
        place = 1
        # Above the diagonal these are columns, so that every cell is a cache miss.
        while live[unsigned(place)] < kept:
            c, ahead = unsigned(live[unsigned(place)]), unsigned(live[unsigned(place + _AHEAD)])
            prefetch(costs, row_start[ahead] + kept)
            prefetch(costs, row_start[ahead] + gone)
            ac, bc = unsigned(row_start[c] + kept), unsigned(row_start[c] + gone)
            costs[ac] = rule.merged(
                costs[ac], costs[bc], cost, a, b, (summary[c, 0], summary[c, 1])
            )
            if costs[ac] <= key[c]:
                queue.improve(as_index(c), kept, costs[ac])
            place += 1
        nearest, lowest, kept_row, gone_row = kept, np.inf, row_start[kept], row_start[gone]
        for later in range(place + 1, stop):
            other = live[unsigned(later)]
            c, ac, bc = unsigned(other), unsigned(kept_row + other), unsigned(gone_row + other)
            if other < gone:
                prefetch(costs, row_start[unsigned(live[unsigned(later + _AHEAD)])] + gone)
                bc = unsigned(row_start[c] + gone)
            costs[ac] = rule.merged(
                costs[ac], costs[bc], cost, a, b, (summary[c, 0], summary[c, 1])
            )
            if costs[ac] < lowest:
                nearest, lowest = other, costs[ac]
        queue.propose(kept, nearest, lowest)
        return 2 * stop


@inline
def summary_of(summary: Array, cluster: int) -> tuple[float, float]:
    return summary[cluster, 0], summary[cluster, 1]


def summaries_of_rows(weights: Array) -> Array:
    summary = np.zeros((len(weights), 2))
    summary[:, 0] = weights
    return summary


def merge_on_matrix(job: Job) -> None:
    """O(n^2) memory, and about as much time."""
    finish_on_matrix(job, row_costs(job), summaries_of_rows(job.weights), job.names)


def finish_on_matrix(job: Job, matrix: CostMatrix, summary: Array, names: Array) -> None:
    merge_in_order(job, MatrixClusters(job.rule, matrix, summary), new_queue(names))


def row_costs(job: Job) -> CostMatrix:
    n = job.distances.n
    matrix = cost_matrix(condensed_matrix(job.distances, job.run, _ADVICE), n)
    if not isinstance(job.rule, Single | Complete | Average | Flexible):  # these cost the distance
        tasks = [(job.rule, matrix, job.weights, *span) for span in spans_by_work(n, n)]
        job.run.map(_distances_to_costs, tasks)
    return matrix


@kernel
def _distances_to_costs(
    rule: Rule, matrix: CostMatrix, weights: Array, start: int, stop: int
) -> None:
    for a in range(start, stop):
        row, later = matrix.costs[matrix.row_start[a] + a + 1 :], weights[a + 1 :]
        weight = weights[a]
        for offset in range(len(later)):
            row[offset] = rule.between_rows(row[offset], weight, later[offset])
