"""The queue over a k-d tree, for clusters that are points which move as they merge."""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, struct
from ..._runtime.lanes import WIDTH
from ...neighbors import kdtree
from ...neighbors.finder import SEARCHING, TreeFinder
from ...neighbors.shortlists import Shortlists, new_shortlists
from ..job import Job
from .queue import Queue, enqueue, merge_in_order, new_queue


@struct
class IndexedClusters(NamedTuple):
    """A cluster watches those that there were when it last searched."""

    clusters: Any  # with `sites` and `join`
    tree: kdtree.KdTree
    lists: Shortlists
    scratch: kdtree.Scratch

    def find_partner(self, a: int, queue: Queue) -> int:
        sites, lists = self.clusters.sites, self.lists
        lists.bound[a] = np.inf
        lists.clear(a)
        groups = self.tree.search(sites, a, lists, self.scratch)
        queue.propose(a, max(as_index(lists.item[a, 0]), 0), lists.cost[a, 0])
        return 4 * groups * self.tree.panels.shape[1]

    def merge(self, kept: int, gone: int, cost: float, queue: Queue) -> int:
        tree = self.tree
        self.clusters.join(kept, gone, cost)
        for site in (kept, gone):
            tree.copy_site(self.clusters.sites, tree.position_of[site], 0)
        # The boxes that held `gone` are too wide now, but still right.
        node = tree.position_of[kept] // tree.leaf_size
        tree.fit_leaf(node, 0)
        for level in range(1, len(tree.level_start) - 1):
            node //= WIDTH
            tree.fit_above(level, node, 0)
        return 64 * tree.panels.shape[1]


def merge_on_tree_in_order(job: Job, clusters: Any, names: Array, finder: TreeFinder) -> None:
    queue, lists, marks = new_queue(names), new_shortlists(names, 1), clusters.sites.marks

    def renew() -> IndexedClusters:
        if 2 * (len(job.merges.height) - job.merges.made[0]) < len(finder.tree.site_at):
            finder.thin_out(np.flatnonzero(~np.isnan(marks[:, 0])))
        return IndexedClusters(clusters, finder.tree, lists, kdtree.new_scratch(finder.tree))

    live = np.flatnonzero(~np.isnan(marks[:, 0]))
    finder.follow_sites(live, live)
    finder.search(live, lists, SEARCHING)
    enqueue(queue, marks, lists)
    merge_in_order(job, renew(), queue, renew)
