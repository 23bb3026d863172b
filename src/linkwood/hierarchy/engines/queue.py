"""The greedy procedure in its own order, with lazy lower bounds (Müllner 2011, section 3.1).

It is right for every rule. Each pair of clusters is watched by one of the two, whose key in a heap
is at most the pair's cost. A key whose partner has changed is only a bound, and is renewed when it
comes to the top.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..._runtime.kernel import Array, as_index, inline, kernel, struct
from ..._structures.heap import Heap, level_heap
from ...neighbors.shortlists import Shortlists
from ...tree.build import Merges
from ..job import Job, Merging

_WORK_BETWEEN_REPORTS = 20_000_000


@struct
class Queue(NamedTuple):
    heap: Heap
    name: Array
    partner: Array
    seen: Array  # one more than the partner's version when the key was set, or 0
    version: Array  # rises with each merge of a cluster

    def propose(self, a: int, b: int, cost: float) -> None:
        """Say that no pair that `a` watches comes before (a, b)."""
        self.partner[a], self.seen[a] = b, self.version[b] + 1
        self.heap.set_key(a, cost, self.rank(a, b))

    def improve(self, a: int, b: int, cost: float) -> None:
        """Tell `a` the new cost of a pair that it watches."""
        key = self.heap.key[a]
        if cost < key or (cost == key and self.rank(a, b) <= self.heap.rank[a]):
            self.propose(a, b, cost)

    def doubt(self, a: int) -> None:
        """Say that the key of `a` is only a bound."""
        self.seen[a] = 0

    def outdate(self, a: int) -> None:
        """Say that the costs of `a` have changed."""
        self.version[a] += 1
        self.doubt(a)
        self.heap.set_key(a, -np.inf, 0)

    def rank(self, a: int, b: int) -> int:
        return min(self.name[a], self.name[b]) << 32 | max(self.name[a], self.name[b])


class Space(Protocol):
    def find_partner(self, a: int, queue: Queue) -> int:
        """Propose the first pair that `a` watches, or discard it. Return the work done."""

    def merge(self, kept: int, gone: int, cost: float, queue: Queue) -> int:
        """Join two clusters, and see that the new one's pairs are watched. Return the work done.

        Unless this proposes a partner for `kept`, it will be asked to find one.
        """


def new_queue(name: Array) -> Queue:
    """Return a queue in which every cluster has yet to find a partner."""
    n = len(name)
    partner, seen, version = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    return Queue(level_heap(n, -np.inf), name, partner, seen, version)


@kernel
def enqueue(queue: Queue, marks: Array, lists: Shortlists) -> None:
    """Propose to each site that is not gone the first of its list."""
    for a in range(len(marks)):
        if np.isnan(marks[a, 0]):
            queue.heap.discard(a)
        else:
            queue.propose(a, max(as_index(lists.item[a, 0]), 0), lists.cost[a, 0])


@inline
def renew_top(space: Any, queue: Queue) -> int:
    """Renew the lowest key if it is only a bound. Return the work done, which is 0 if it is not."""
    a = queue.heap.top()
    if queue.seen[a] > queue.version[queue.partner[a]] or queue.heap.key[a] == np.inf:
        return 0
    work: int = space.find_partner(a, queue)
    return work + 1


@inline
def merge_top(space: Any, queue: Queue, merges: Merges) -> int:
    a = queue.heap.top()
    b, cost = queue.partner[a], queue.heap.key[a]
    kept, gone = (a, b) if queue.name[a] < queue.name[b] else (b, a)
    merges.record(queue.name[kept], queue.name[gone], cost)
    queue.version[gone] += 1
    queue.heap.discard(gone)
    queue.outdate(kept)
    work: int = space.merge(kept, gone, cost, queue)
    return work


@inline
def advance(space: Any, queue: Queue, limit: float, merges: Merges, most_work: int) -> bool:
    """Merge until about `most_work` is done, and say whether merges below `limit` may remain."""
    work = 0
    while work < most_work:
        if not queue.heap.key[queue.heap.top()] < limit:
            return False
        work += renew_top(space, queue) or merge_top(space, queue, merges)
    return True


@kernel
def _advance(space: Space, queue: Queue, limit: float, merges: Merges, most_work: int) -> bool:
    return advance(space, queue, limit, merges, most_work)


def merge_in_order(
    job: Job | Merging, space: Space, queue: Queue, renew: Callable[[], Space] | None = None
) -> None:
    """Make all the merges. Whenever the kernel returns, `renew` gives the space to go on with."""
    while _advance(space, queue, job.limit, job.merges, _WORK_BETWEEN_REPORTS):
        job.report()
        if renew is not None:
            space = renew()
