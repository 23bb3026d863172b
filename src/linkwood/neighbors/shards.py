"""The screen's search on a cluster, whose workers keep the sites in shards.

A task screens the pairs between two sets of sites with the kernel that threads use, so the lists
come out the same. The driver's sites are the truth: shards follow their changes, and are sent anew
if a worker is lost.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, as_index, kernel
from .._runtime.remote import Future, LostDataError, Workers
from .._runtime.run import Run, spans
from . import screen, screening
from .shortlists import Shortlists, new_shortlists
from .sites import ScreenedSites

MOST_WORK_ON_DRIVER = 6e10  # for each thread: about a second
_MOST_WORK_IN_TASK = 2.5e11  # a few seconds
_TASKS_PER_THREAD = 4
_MOST_LOSSES_IN_A_ROW = 5


class Block(NamedTuple):
    """Some sites, as a worker holds them."""

    sites: ScreenedSites
    number: Array  # on the driver
    rank: Array


class Task(NamedTuple):
    """The pairs of some shards' queries: with other queries, with resting sites, or else within."""

    askers: range
    other_askers: range = range(0)
    resting: range = range(0)


class Shards:
    def __init__(
        self, sites: ScreenedSites, frame: screen.Frame, workers: Workers, run: Run
    ) -> None:
        self._sites, self._frame, self._workers, self._run = sites, frame, workers, run
        self._outdated = np.ones(len(sites.points), bool)
        self._edges = np.zeros(1, np.int64)  # shard i has the sites from edges[i] to edges[i + 1]
        self._blocks: list[Future] = []
        self._numbers: list[Array] = []

    def takes(self, queries: int, sites: int) -> bool:
        """Say whether a search is for the workers: the first is, and any that is not small."""
        work = queries * sites * screen.work_per_pair(self._sites.points)
        return not self._blocks or work > MOST_WORK_ON_DRIVER * self._run.threads

    def note_moves(self, changed: Array) -> None:
        self._outdated[changed] = True

    def screen_queries(
        self, live: Array, queries: Array, lists: Shortlists, exactly: bool, stage: str | None
    ) -> None:
        """Do as `screening.screen_queries` does."""
        lists.bound[queries] = np.maximum(lists.bound[queries], screening.LEAST_LIMIT)
        lists.cost[queries], lists.item[queries] = lists.bound[queries, None], -1
        most_sites = math.sqrt(_MOST_WORK_IN_TASK / screen.work_per_pair(self._sites.points))
        fewest = math.ceil(math.sqrt(2 * _TASKS_PER_THREAD * self._workers.threads))
        count = max(math.ceil(len(live) / most_sites), fewest)
        if not self._blocks or 2 * count <= len(self._blocks):
            self._edges = np.append(live[:: -(-len(live) // count)], len(self._outdated))
            self._forget_blocks()
        asking = self._by_shard(queries)
        resting = self._by_shard(np.setdiff1d(live, queries, assume_unique=True))
        together = max(min(len(live) // len(queries), len(asking) // fewest), 1)
        waiting = dict.fromkeys(_tasks(asking, resting, together))
        total, losses = len(waiting), 0
        while waiting:
            try:
                self._renew_blocks(list(map(np.append, asking, resting)), lists.rank)
                for task in self._run_tasks(list(waiting), asking, lists, exactly):
                    del waiting[task]
                    losses = 0
                    if stage is not None:
                        self._run.report(stage, 1 - len(waiting) / total)
            except LostDataError:
                losses += 1
                if losses > _MOST_LOSSES_IN_A_ROW:
                    raise
                self._forget_blocks()

    def _by_shard(self, sites: Array) -> list[Array]:
        return np.split(sites, np.searchsorted(sites, self._edges[1:-1]))

    def _forget_blocks(self) -> None:
        self._outdated[:] = True
        self._blocks = [None] * (len(self._edges) - 1)
        self._numbers = [np.empty(0, np.int64)] * len(self._blocks)

    def _run_tasks(
        self, tasks: list[Task], asking: list[Array], lists: Shortlists, exactly: bool
    ) -> Iterator[Task]:
        """Yield each task once its finds are in the lists."""
        blocks, counts = self._blocks, [len(queries) for queries in asking]
        # Only the queries, which lead their blocks, travel between workers.
        heads = {
            shard: self._workers.submit(_first_sites, blocks[shard], count)
            for shard, count in enumerate(counts)
            if count
        }

        def arguments_of(task: Task) -> tuple[Any, ...]:
            listing = [shard for shard in (*task.askers, *task.other_askers) if counts[shard]]
            parts = [(heads[shard], 0) for shard in listing]
            parts += [(blocks[shard], counts[shard]) for shard in task.resting]
            queries = np.concatenate([asking[shard] for shard in listing])
            # An entry that equals a bound may yet come before the last one listed.
            bounds = lists.bound[queries] * (1 + screening.PACKING_ERROR) + screening.LEAST_LIMIT
            first_other = sum(counts[shard] for shard in task.askers)
            return parts, first_other, bounds, self._frame, lists.cost.shape[1], exactly

        # Equal bounds, unlike equal costs, are listed in the order of their sites.
        takers = lists if exactly else lists._replace(rank=np.arange(len(lists.rank)))
        for task, finds in self._workers.results(_screen_blocks, tasks, arguments_of):
            _offer_all(takers, *(np.require(each, requirements="W") for each in finds))
            yield task

    def _renew_blocks(self, numbers: list[Array], rank: Array) -> None:
        """Have each block hold these sites in this order, sending only those that are outdated."""
        sites, outdated = self._sites, self._outdated
        fresh = [wanted[outdated[wanted]] for wanted in numbers]
        blocks = self._workers.send(
            Block(sites.gathered([(sites, each)]), each, rank[each]) for each in fresh
        )
        place = np.empty(len(outdated), np.int32)
        for shard, (block, old) in enumerate(zip(self._blocks, self._numbers)):
            if block is not None:
                place[old] = np.arange(len(old))
                place[fresh[shard]] = len(old) + np.arange(len(fresh[shard]))
                order, marks = place[numbers[shard]], sites.marks[numbers[shard]]
                blocks[shard] = self._workers.submit(_renewed, block, blocks[shard], order, marks)
        self._blocks, self._numbers, outdated[:] = blocks, numbers, False


def _tasks(asking: list[Array], resting: list[Array], together: int) -> list[Task]:
    """Cover the pairs that hold a query. Near shards meet first, which tightens the bounds.

    The queries of so many shards go `together`.
    """
    groups = [
        range(start, stop)
        for start, stop in spans(len(asking), together)
        if any(map(len, asking[start:stop]))
    ]
    tasks = [Task(group) for group in groups]
    for gap in range(1, len(groups)):
        tasks += [Task(a, b) for a, b in zip(groups, groups[gap:])]
    hosts = [range(shard, shard + 1) for shard, rest in enumerate(resting) if len(rest)]
    return tasks + [Task(group, resting=host) for group in groups for host in hosts]


def _gathered(parts: Sequence[tuple[Block, Array]]) -> Block:
    return Block(
        parts[0][0].sites.gathered([(block.sites, places) for block, places in parts]),
        np.concatenate([block.number[places] for block, places in parts]),
        np.concatenate([block.rank[places] for block, places in parts]),
    )


def _first_sites(block: Block, count: int) -> Block:
    return block if count == len(block.number) else _gathered([(block, np.arange(count))])


def _renewed(old: Block, fresh: Block, order: Array, marks: Array) -> Block:
    both = _gathered([(block, np.arange(len(block.number))) for block in (old, fresh)])
    renewed = _gathered([(both, order)])
    renewed.sites.marks[:] = marks
    return renewed


def _screen_blocks(
    parts: list[tuple[Block, int]],
    first_other: int,
    bounds: Array,
    frame: screen.Frame,
    length: int,
    exactly: bool,
) -> tuple[Array, Array, Array]:
    """Return as (site, cost, item) what the sites with `bounds` list of the other side.

    `parts` are blocks, each from a place on. If all are on one side, they list each other.
    """
    block = _gathered([(each, np.arange(start, len(each.number))) for each, start in parts])
    lists = new_shortlists(block.rank, length)
    lists.bound[: len(bounds)] = bounds
    screening.screen_across(block.sites, frame, first_other, np.arange(len(bounds)), lists, exactly)
    site, place = np.nonzero(lists.item[: len(bounds)] >= 0)
    number = block.number.astype(np.int32)
    return number[site], lists.cost[site, place], number[lists.item[site, place]]


@kernel
def _offer_all(lists: Shortlists, sites: Array, costs: Array, items: Array) -> None:
    for find, site in enumerate(sites):
        lists.offer(as_index(site), costs[find], as_index(items[find]))
