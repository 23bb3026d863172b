"""Pairwise-median linkage: the median of all the distances across two clusters.

It has no update formula, but a new cost lies between the two old ones. The matrix keeps the lesser
as a bound, and a true median is computed only for a pair that may soon be the closest.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel, struct
from ..._runtime.lanes import WIDTH, bits, load
from ..._runtime.run import spans_by_work
from ...distance.pairs import Pairs
from ...distance.stored import stored_if_dear
from ..job import Job
from ..rules import Single
from .across import Across, Room, median_at, new_room
from .matrix import MatrixClusters, row_costs, summaries_of_rows
from .members import MemberLists, single_rows
from .queue import Queue, merge_in_order, new_queue
from .recomputed import Recomputed

_MOST_WORK_IN_KERNEL = 4_000_000  # larger medians are left to threads and NumPy's selection
_LOOK_AHEAD = 1.04  # a scan of a row settles all its bounds up to so far above the lowest key
_HALF_TOLERANCE = 1e-12  # weights such as 0.1 do not sum exactly
_RETURN_TO_PYTHON = 1 << 60  # as an amount of work


class PairwiseMedians(Recomputed):
    def __init__(self, job: Job) -> None:
        self._job, self._pairs = job, job.distances.pairs
        self.members = single_rows(job.distances.n)
        self.weighted = job.weights.min() < job.weights.max()

    def cost(self, a: int, b: int) -> float:
        rows, others = sorted(map(self._rows_of, (a, b)), key=len, reverse=True)
        run, size = self._job.run, len(rows) * len(others)
        purpose = "The median between two large clusters"
        run.require((40 if self.weighted else 8) * size, purpose, "Average linkage needs none.")
        across = np.empty((len(rows), len(others)))
        tasks = spans_by_work(len(rows), 4 * len(others) * self._job.distances.work_per_pair)
        run.map(_measure, [(self._pairs, rows[i:j], others, across[i:j]) for i, j in tasks])
        if self.weighted:
            weights = np.outer(self._job.weights[rows], self._job.weights[others])
            return _weighted_median(across.reshape(-1), weights.reshape(-1))
        values = across.reshape(-1)
        values.partition(size // 2)
        return median_at(values, size // 2, size % 2 == 0)

    def join(self, kept: int, gone: int, cost: float) -> None:
        self.members.append(kept, gone)

    def _rows_of(self, cluster: int) -> Array:
        rows = np.empty(self._job.distances.n, np.int64)
        return rows[: _list_rows(self.members, cluster, rows)]


@struct
class BoundedMedians(NamedTuple):
    bounds: MatrixClusters  # under single linkage, which counts the rows too
    across: Across
    room: Room
    asked: Array  # the pair whose median Python is to put in the matrix, or -1
    answered: Array  # for each second cluster, the last first for which it did, and their versions

    def find_partner(self, a: int, queue: Queue) -> int:
        (costs, row_start, penalty, _), size = self.bounds.matrix, self.bounds.summary[:, 0]
        horizon, row, work = queue.heap.key[a] * _LOOK_AHEAD, row_start[a], len(size) // 4
        nearest, lowest, settled, b = a, np.inf, False, a
        while b + 1 < len(size):
            b += 1
            if b + WIDTH <= len(size) and not bits(
                load(costs, row + b) + load(penalty, b) < lowest
            ):
                b += WIDTH - 1
            elif costs[row + b] + penalty[b] < lowest:
                due = costs[row + b] <= horizon
                if due and size[a] * size[b] <= len(self.room.values):
                    small, large = (a, b) if size[a] < size[b] else (b, a)
                    sizes = size[small], size[large]
                    costs[row + b] = self.across.median(small, large, sizes, self.room)
                    work += int(16 * size[a] * size[b])
                elif due and (self.answered[b, 0], self.answered[b, 1]) != (
                    a,
                    queue.version[a] + queue.version[b],
                ):
                    self.asked[0], self.asked[1] = a, b
                    return _RETURN_TO_PYTHON
                if costs[row + b] < lowest:
                    nearest, lowest, settled = b, costs[row + b], due
        queue.propose(a, nearest, lowest)
        if not settled:
            queue.doubt(a)
        return work

    def merge(self, kept: int, gone: int, cost: float, queue: Queue) -> int:
        self.across.join(kept, gone, self.bounds.summary[kept, 0] < self.bounds.summary[gone, 0])
        work = self.bounds.merge(kept, gone, cost, queue)
        queue.outdate(kept)  # what was just proposed are only bounds
        return work


def merge_by_medians(job: Job) -> None:
    job = job._replace(distances=stored_if_dear(job.distances, job.run, matrices=2))
    n, medians, matrix = job.distances.n, PairwiseMedians(job), row_costs(job)
    bounds = MatrixClusters(Single(), matrix, summaries_of_rows(np.ones(n)))
    room = new_room(1 if medians.weighted else _MOST_WORK_IN_KERNEL // job.distances.work_per_pair)
    asked, answered, queue = np.full(2, -1), np.full((n, 2), -1), new_queue(job.names)
    across = Across(job.distances.pairs, medians.members, np.arange(n, dtype=np.int32))
    space = BoundedMedians(bounds, across, room, asked, answered)
    computed_at: dict[tuple[int, int], int] = {}

    def answer() -> BoundedMedians:
        a, b = asked.tolist()
        if a >= 0:
            versions = queue.version[a] + queue.version[b]
            if computed_at.get((a, b)) != versions:
                computed_at[a, b], matrix.costs[matrix.cell(a, b)] = versions, medians.cost(a, b)
            answered[b], asked[0] = (a, versions), -1
        return space

    merge_in_order(job, space, queue, answer)


def _weighted_median(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    halves = below[-1] / 2 * np.array([1 - _HALF_TOLERANCE, 1 + _HALF_TOLERANCE])
    return float(values[order[np.searchsorted(below, halves)]].mean())


@kernel
def _list_rows(members: MemberLists, row: int, rows: Array) -> int:
    count = 0
    while row >= 0:
        rows[count], row, count = row, members.following[row], count + 1
    return count


@kernel
def _measure(pairs: Pairs, rows: Array, others: Array, across: Array) -> None:
    for r, i in enumerate(rows):
        for c, j in enumerate(others):
            across[r, c] = pairs.between(i, j)
