"""Merge the closest clusters, over a table or a k-d tree, until a given number are left."""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel
from ..._runtime.run import Run
from ...neighbors import kdtree
from ...neighbors.finder import leaf_order
from ...neighbors.shortlists import new_shortlists
from ...tree.build import Merges, new_merges
from ..engines.indexed import IndexedClusters
from ..engines.queue import Queue, Space, merge_top, new_queue, renew_top
from ..job import MERGING
from .clusters import Clusters, Sample
from .joining import new_joiner
from .tabled import new_table, table_size, tabled_clusters

_WORK_BETWEEN_REPORTS = 20_000_000
# The k-d tree's boxes grow loose as clusters move and go, so it is built anew after so many-fold.
_THINNING = 4
_WORTH_THINNING = 256
# The tree is the faster in so few columns, and beyond so many rows for each further one.
_NARROW, _TABLED_ROWS_PER_COLUMN = 3, 700


class _State(NamedTuple):
    space: Space
    queue: Queue
    merges: Merges
    work: Array  # one number: the operations since the last report


class Merger:
    """Keeps the merges of one sample of distinct rows, whose heights are squared distances."""

    def __init__(self, sample: Sample, run: Run) -> None:
        self._sample, self._run = sample, run
        n, columns = sample.points.shape
        suits_table = n <= _TABLED_ROWS_PER_COLUMN * (columns - _NARROW)
        self._table = (
            new_table(sample.points, run) if suits_table and run.affords(table_size(n)) else None
        )
        self.merges = new_merges(n)

    def merge_down(self, clusters: Clusters, count: int) -> Clusters:
        while (left := len(clusters.name)) > count:
            step = left // _THINNING if left > _WORTH_THINNING and self._table is None else 1
            clusters = self.merge_apart([clusters], [max(count, step)])
        return clusters

    def merge_apart(self, partitions: list[Clusters], counts: list[int]) -> Clusters:
        """Merge within each partition, side by side, and return all the clusters that are left."""
        started = [self._start(*pair) for pair in zip(partitions, counts)]
        states = [state for _, state in started]
        pending, made = states, self.merges.made[0]
        while pending:
            unfinished = self._run.map(_advance, pending)
            pending = [state for state, more in zip(pending, unfinished) if more]
            done = made + sum(state.merges.made[0] for state in states)
            self._run.report(MERGING, done / len(self._sample.points))
        for _, _, merges, _ in states:
            self.merges.record_all(merges.rows[:, 0], merges.rows[:, 1], merges.height)
        clusters = Clusters(*map(np.concatenate, zip(*(clusters for clusters, _ in started))))
        return clusters.take(~np.isnan(clusters.reach[:, 0]))

    def _start(self, clusters: Clusters, count: int) -> tuple[Clusters, _State]:
        """Return the copy of the clusters that the state works on, and the state."""
        sites: Array = np.arange(len(clusters.name))
        space: Space
        if self._table is not None:
            clusters, work = clusters.take(sites), np.zeros(1, np.int64)
            space = tabled_clusters(self._table, self._sample, clusters)
        else:
            clusters = clusters.take(leaf_order(clusters.mean, sites, self._run))
            joiner: Any = new_joiner(self._sample, clusters)
            tree, work = kdtree.build_tree(joiner.sites, sites, self._run), joiner.work
            lists = new_shortlists(clusters.name, 1)
            space = IndexedClusters(joiner, tree, lists, kdtree.new_scratch(tree))
        merges = new_merges(len(sites) - count + 1)
        return clusters, _State(space, new_queue(clusters.name), merges, work)


@kernel
def _advance(space: Space, queue: Queue, merges: Merges, work: Array) -> bool:
    """Work for a while at filling `merges`, and say whether there is more to do."""
    work[0] = 0
    while merges.made[0] < len(merges.height):
        if work[0] > _WORK_BETWEEN_REPORTS:
            return True
        step = renew_top(space, queue) or merge_top(space, queue, merges)
        work[0] += step
    return False
