"""The queue over the screen, for centroids in too many dimensions for a tree."""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, struct
from ...neighbors import screen, screening
from ...neighbors.finder import SEARCHING, ScreenFinder
from ...neighbors.shortlists import Shortlists, new_shortlists
from ..job import Job
from .queue import Queue, enqueue, merge_in_order, new_queue

_FIRST_LIST = 4  # a longer one is seldom in doubt


@struct
class ScreenedClusters(NamedTuple):
    """A cluster watches those that there were when it last searched."""

    clusters: Any  # with `sites` and `join`
    screen: screen.Screen
    lists: Shortlists
    some: Array  # room for two sites or positions
    row: Array
    tile: Array

    def find_partner(self, a: int, queue: Queue) -> int:
        lists, asking, size = self.lists, self.some[:1], len(self.screen.site_at)
        asking[0] = self.screen.position_of[a]
        lists.bound[a] = self.screen.terms[screen.REACH, asking[0]] = np.inf
        lists.clear(a)
        screening.scan_range(
            self.screen, self.clusters.sites, asking, 0, size, False, True, lists, self.tile
        )
        queue.propose(a, max(as_index(lists.item[a, 0]), 0), lists.cost[a, 0])
        return size * (len(self.row) + 16) // 64

    def merge(self, kept: int, gone: int, cost: float, queue: Queue) -> int:
        some, position_of = self.some, self.screen.position_of
        self.clusters.join(kept, gone, cost)
        some[0], some[1] = kept, gone
        screen.round_rows(self.screen, self.clusters.sites, some, self.row)
        some[0], some[1] = position_of[kept], position_of[gone]
        screen.place_rows(self.screen, some)
        return 8 * len(self.row)


def merge_on_screen_in_order(job: Job, clusters: Any, names: Array) -> None:
    sites, queue = clusters.sites, new_queue(names)
    finder, first_lists = ScreenFinder(sites, job.run, exact=1), new_shortlists(names, _FIRST_LIST)
    finder.search(np.arange(len(names)), first_lists, SEARCHING)
    enqueue(queue, sites.marks, first_lists)
    row = np.zeros(2 * finder.screen.rows.shape[1])
    room = new_shortlists(names, 1), np.empty(2, np.int64), row, screening.new_tile()

    def renew() -> ScreenedClusters:
        finder.thin_out(np.flatnonzero(~np.isnan(sites.marks[:, 0])))
        return ScreenedClusters(clusters, finder.screen, *room)

    merge_in_order(job, renew(), queue, renew)
