"""Rounds for reducible rules: merge all that the shortlists allow, then search on all threads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel
from ..._runtime.run import spans_by_work
from ...neighbors.shortlists import Shortlists
from ..job import Job
from .shortlisted import Clusters, Knowledge, adopt, look_around, new_knowledge, sweep

_NARROWEST_FOCUS = 24
_FEWEST_WORTH_A_ROUND = 256
_FEWEST_WORTH_A_SWEEP = 8
_COSTS_PER_CHAIN = 50
_DEAR_COST = 80  # in operations


class Style(NamedTuple):
    """What suits a kind of search."""

    length: int  # of the lists
    exact: int  # how many of a list's entries a search gives true costs
    # The share of the waiting clusters that a round searches for, lowest costs first. One that
    # will merge late would find its list outdated by then.
    eagerness: float = 1.0


class Rounds:
    """Starts from lists that a search has filled."""

    def __init__(
        self, job: Job, clusters: Clusters, lists: Shortlists, style: Style, first_is_nearest: bool
    ) -> None:
        self._job, self._clusters, self._lists, self._style = job, clusters, lists, style
        self._knowledge, self._scratch = new_knowledge(lists, job.weights)
        self.live = np.arange(len(job.weights))  # the clusters that may yet merge
        self._waiting = self.changed = self.live[:0]
        self._focus = self._searched = len(self.live)
        self._sweeps, self._is_dear = 0, job.distances.work_per_pair > _DEAR_COST
        self.thin_rounds = 0  # in a row
        adopt(self._knowledge, self.live, style.exact, first_is_nearest)

    def merge(self) -> bool:
        """Make the merges that need no search, and say whether more may follow."""
        knowledge, live = self._knowledge, self.live
        starts, versions, merged = self._most_urgent(live, self._focus), knowledge.version[live], 0
        # Dear costs are left to threads, between sweeps, for as long as that keeps them busy.
        while self._is_dear:
            merged += (in_sweep := self._sweep(starts, computes=False))
            if in_sweep < _FEWEST_WORTH_A_SWEEP + len(starts) // 128:
                break
        first_sweep = self._sweeps
        while True:
            merged += (in_sweep := self._sweep(starts, computes=True))
            if 16 * in_sweep <= len(starts):
                break
        self.thin_rounds = self.thin_rounds + 1 if 32 * merged < len(live) else 0
        if 16 * merged < self._searched:  # around a hub, most searches are outdated before use
            self._focus = max(8 * merged, _NARROWEST_FOCUS)
        else:
            self._focus = min(2 * self._focus, len(live))

        groups, blocked_in = np.empty((3, len(live)), np.int64), self._scratch.blocked_in
        sizes = _sort_out(
            knowledge, blocked_in, first_sweep, versions, live, self._job.limit, groups
        )
        self.live, self._waiting, self.changed = (row[:size] for row, size in zip(groups, sizes))
        self._job.report()
        return len(self.live) > 1

    def search(self, search: Callable[[Array, Shortlists], None]) -> None:
        """Fill the lists of the clusters that wait for it."""
        share = int(self._style.eagerness * len(self._waiting))
        self._waiting = self._most_urgent(self._waiting, max(share, _FEWEST_WORTH_A_ROUND))
        self._searched = len(self._waiting)
        if self._searched:
            self._lists.bound[self._waiting] = self._job.limit
            search(self._waiting, self._lists)
            adopt(self._knowledge, self._waiting, self._style.exact, True)

    def _most_urgent(self, clusters: Array, count: int) -> Array:
        if count >= len(clusters):
            return clusters
        return np.sort(clusters[np.argpartition(self._knowledge.key[clusters], count)[:count]])

    def _sweep(self, starts: Array, computes: bool) -> int:
        job, shared = self._job, (self._clusters, self._knowledge)
        before, work = job.merges.made[0], job.distances.work_per_pair
        parts = [starts[a:b] for a, b in spans_by_work(len(starts), _COSTS_PER_CHAIN * work)]
        if self._is_dear:
            job.run.map(look_around, [(*shared, part, True) for part in parts])
        for part in parts:
            sweep(*shared, self._scratch, part, self._sweeps, computes, job.limit, job.merges)
        self._sweeps += 1
        return int(job.merges.made[0] - before)


@kernel
def _sort_out(
    knowledge: Knowledge,
    blocked_in: Array,
    first_sweep: int,
    versions: Array,
    live: Array,
    limit: float,
    groups: Array,
) -> tuple[int, int, int]:
    """List the clusters that may yet merge, those that wait for a search, and those changed."""
    left = waiting = changed = 0
    for position, a in enumerate(live):
        groups[0, left] = groups[1, waiting] = groups[2, changed] = a
        is_left = (knowledge.parent[a] == a) & (knowledge.key[a] < limit)
        left += is_left
        waiting += is_left & (knowledge.best[a] < 0) & (blocked_in[a] >= first_sweep)
        changed += knowledge.version[a] != versions[position]
    return left, waiting, changed
