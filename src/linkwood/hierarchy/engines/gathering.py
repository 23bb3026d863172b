"""The costs between clusters, gathered in one pass over tiles of their rows' distances."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel
from ..._runtime.lanes import WIDTH, load, prefetch, store
from ..._runtime.run import spans_by_work
from ...distance.pairs import TILE_COLUMNS, TILE_ROWS, Pairs, condensed_size, new_tile
from ...neighbors.shortlists import Shortlists
from ..job import Job
from ..rules import AnyRule
from .giants import MOST_GIANTS, sum_by_cluster
from .matrix import CostMatrix, cost_matrix, summary_of

_BATCH = TILE_ROWS  # clusters, so that a tile holds a row for each
_MOST_WORK_IN_BATCH = 1e9
_BLOCK = 96  # rows of `gathered` that fit the first-level cache


class Grouping(NamedTuple):
    label: Array  # each row's cluster, by their lowest rows; one past the last for rows left out
    mass: Array
    summary: Array


def cluster_costs(job: Job, pairs: Pairs, grouping: Grouping) -> CostMatrix:
    """Each pair of rows is read once, on behalf of the lower row's cluster."""
    rule, summary, clusters = job.rule, grouping.summary, len(grouping.summary)
    matrix = cost_matrix(np.empty(condensed_size(clusters)), clusters)
    # A cell gets two terms, whose order changes no bit; if the rows are in order, only one.
    in_order, writing = bool((np.diff(grouping.label) >= 0).all()), threading.Lock()
    rows = np.arange(len(grouping.label))
    first_row, last_row = np.full(clusters + 1, len(rows)), np.zeros(clusters + 1, int)
    np.minimum.at(first_row, grouping.label, rows)
    np.maximum.at(last_row, grouping.label, rows)

    def write(batch: Array, gathered: Array) -> None:
        start, stop = int(batch[0]), int(batch[-1]) + 1
        earlier = np.flatnonzero(last_row[: stop * (not in_order)] > first_row[start])
        with nullcontext() if in_order else writing:
            _write_rows(rule, start, stop, gathered, not in_order, earlier, matrix)
        if in_order:
            _finish_rows(rule, summary, matrix, start, stop)

    if not in_order:  # on all threads, since the first touch of each page is the dear one
        job.run.map(lambda a, b: matrix.costs[a:b].fill(0), spans_by_work(len(matrix.costs), 4))
    _gather(job, pairs, grouping, np.arange(clusters), True, write)
    if not in_order:
        job.run.map(partial(_finish_rows, rule, summary, matrix), spans_by_work(clusters, clusters))
    return matrix


def search_clusters(
    job: Job,
    pairs: Pairs,
    grouping: Grouping,
    live: Array,
    profile_of: Callable[[int], Array],
    queries: Array,
    lists: Shortlists,
) -> None:
    """Fill the lists of `queries`, where cluster k of the grouping is live[k].

    `profile_of(k)` summarises, for each row, its pairs with the giant cluster k.
    """

    def fill_lists(batch: Array, gathered: Array) -> None:
        _fill_lists(job.rule, grouping.summary, live, batch, gathered, lists)

    wanted = np.searchsorted(live, queries)
    sizes = np.bincount(grouping.label)[wanted]
    is_giant = sizes > max(len(grouping.label) / MOST_GIANTS, TILE_ROWS)
    for cluster in wanted[is_giant].tolist():
        gathered = np.zeros((len(live) + 1, 1))
        sum_by_cluster(
            job.rule, profile_of(cluster), grouping.mass, grouping.label, gathered.ravel()
        )
        fill_lists(np.array([cluster]), gathered)
    _gather(job, pairs, grouping, wanted[~is_giant], False, fill_lists)


def _gather(
    job: Job,
    pairs: Pairs,
    grouping: Grouping,
    wanted: Array,
    upper: bool,
    use: Callable[[Array, Array], None],
) -> None:
    """Call `use(batch, gathered)` for batches of the wanted clusters.

    gathered[c, k] summarises the pairs from batch[k] to cluster c; with `upper`, only those whose
    lower row is in batch[k].
    """
    clusters = len(grouping.summary)
    place = np.full(clusters + 1, len(wanted))
    place[wanted] = np.arange(len(wanted))
    place = place[grouping.label]
    by_cluster = np.flatnonzero(place < len(wanted))
    by_cluster = by_cluster[np.argsort(place[by_cluster], kind="stable")]
    first_row = np.searchsorted(place[by_cluster], np.arange(len(wanted) + 1))

    def gather_batch(start: int, stop: int) -> None:
        rows = np.sort(by_cluster[first_row[start] : first_row[stop]])
        gathered, tiles = np.zeros((clusters + 1, _BATCH)), (new_tile(), new_tile())
        _gather_rows(job.rule, pairs, grouping, rows, place[rows] - start, upper, tiles, gathered)
        use(wanted[start:stop], gathered)

    most_rows = _MOST_WORK_IN_BATCH / (job.distances.n * job.distances.work_per_pair)
    batches, start = [], 0
    while start < len(wanted):
        affordable = int(np.searchsorted(first_row, first_row[start] + max(most_rows, TILE_ROWS)))
        stop = min(start + _BATCH, len(wanted), affordable)
        batches.append((start, stop))
        start = stop
    job.run.map(gather_batch, batches, "Comparing clusters")


@kernel
def _gather_rows(
    rule: AnyRule,
    pairs: Pairs,
    grouping: Grouping,
    rows: Array,
    place_of: Array,
    upper: bool,
    tiles: tuple[Array, Array],
    gathered: Array,
) -> None:
    (label, mass, _), (tile, by_column) = grouping, tiles
    reached = 0 if upper else len(rows)
    for start in range(rows[0] // WIDTH * WIDTH if upper else 0, len(label), TILE_COLUMNS):
        stop = min(start + TILE_COLUMNS, len(label))
        while reached < len(rows) and rows[reached] < stop:
            reached += 1
        for top in range(0, reached, TILE_ROWS):
            strip = rows[top : min(top + TILE_ROWS, reached)]
            pairs.fill_tile(strip, start, stop, upper, tile)
            for r, row in enumerate(strip):
                for column in range(row + 1 - start if upper else 0):
                    tile[r, column] = 0.0
                place, row_mass = place_of[top + r], mass[row]
                for column in range(0, stop - start, WIDTH):
                    terms = rule.term(load(tile, r, column))
                    sums = rule.gather(load(by_column, place, column), terms, row_mass)
                    store(sums, by_column, place, column)
        for column in range(stop - start):
            target, column_mass = gathered[label[start + column]], mass[start + column]
            for place in range(_BATCH):
                target[place] = rule.gather(target[place], by_column[place, column], column_mass)
        for place in range(_BATCH):
            for column in range(TILE_COLUMNS):
                by_column[place, column] = 0.0


@kernel
def _write_rows(
    rule: AnyRule,
    start: int,
    stop: int,
    gathered: Array,
    adds: bool,
    earlier: Array,
    matrix: CostMatrix,
) -> None:
    """Write a batch's rows of the matrix, or add to them, and add to its columns.

    Only the `earlier` clusters have rows that come after one of the batch's.
    """
    costs, row_start, clusters = matrix.costs, matrix.row_start, len(matrix.row_start)
    for block in range(start, clusters, _BLOCK):
        for a in range(start, stop):
            first = max(block, a + 1)
            cells, terms = (
                costs[row_start[a] + first :],
                gathered[first : min(block + _BLOCK, clusters), a - start],
            )
            for c in range(len(terms)):
                cells[c] = rule.gather(cells[c], terms[c], 1.0) if adds else terms[c]
    for place, c in enumerate(earlier):
        first, ahead = max(start, c + 1), earlier[min(place + 4, len(earlier) - 1)]
        for line in range(0, _BATCH + 1, WIDTH):
            prefetch(costs, row_start[ahead] + start + line)
        cells, terms = costs[row_start[c] + first :], gathered[c, first - start : stop - start]
        for a in range(len(terms)):
            cells[a] = rule.gather(cells[a], terms[a], 1.0)


@kernel
def _finish_rows(rule: AnyRule, summary: Array, matrix: CostMatrix, start: int, stop: int) -> None:
    for a in range(start, stop):
        row, later = matrix.costs[matrix.row_start[a] + a + 1 :], summary[a + 1 :]
        own = summary_of(summary, a)
        for offset in range(len(later)):
            row[offset] = rule.from_gathered(row[offset], own, summary_of(later, offset))


@kernel
def _fill_lists(
    rule: AnyRule, summary: Array, live: Array, batch: Array, gathered: Array, lists: Shortlists
) -> None:
    for a in batch:
        lists.clear(live[a])
    for c in range(len(summary)):
        for place, a in enumerate(batch):
            cost = rule.from_gathered(
                gathered[c, place], summary_of(summary, a), summary_of(summary, c)
            )
            if cost < lists.bound[live[a]] and c != a:
                lists.offer(live[a], cost, live[c])
