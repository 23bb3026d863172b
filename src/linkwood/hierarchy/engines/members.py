"""Clusters as lists of their rows, for rules that summarise all the row pairs across two clusters.

One search of each row's nearest rows settles most merges. Only the clusters then left need a
matrix, a small part of the rows' own, which one more pass over the distances fills. While it would
still exceed the memory budget, further passes search on the clusters' behalf. The same steps
then contract that matrix in turn.

O(n^2) time. The distances are only read; dear ones are stored first, if they fit.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel, struct
from ..._structures.selection import least_reaching
from ..._validate import Names
from ...distance.formulas import SUMS_OF_SQUARES
from ...distance.measure import Distances, PointDistances
from ...distance.pairs import MatrixPairs, Pairs, condensed_size
from ...distance.stored import condensed_pairs, stored_if_dear
from ...neighbors.finder import SEARCHING, RowFinder
from ...neighbors.shortlists import Shortlists, new_shortlists
from ..job import Job
from ..rules import AnyRule, Average, Complete
from .gathering import Grouping, cluster_costs, search_clusters
from .giants import MOST_GIANTS, Profiles, new_profiles, renew_profile
from .matrix import (
    CostMatrix,
    finish_on_matrix,
    merge_on_matrix,
    summaries_of_rows,
    summary_of,
)
from .rounds import Rounds, Style

_SHORT_LIST, _LONG_LIST = 16, 48  # longer lists leave fewer clusters for the matrix
_POOR_CONTRACTION = 0.7


@struct
class MemberLists(NamedTuple):
    following: Array  # the next row of the same cluster, or -1; a cluster starts at its own index
    last: Array

    def append(self, kept: int, gone: int) -> None:
        self.following[self.last[kept]], self.last[kept] = gone, self.last[gone]


def single_rows(n: int) -> MemberLists:
    return MemberLists(np.full(n, -1), np.arange(n))


@struct
class Members(NamedTuple):
    rule: AnyRule
    pairs: Pairs
    rows: MemberLists
    mass: Array  # each row's part of its cluster's weight
    summary: Array
    size: Array  # in rows
    profiles: Profiles

    def cost(self, a: int, b: int) -> float:
        rule, following, mass, profiles = self.rule, self.rows.following, self.mass, self.profiles
        is_larger = self.size[a] > self.size[b] or (self.size[a] == self.size[b] and a < b)
        gathered, (i, smaller) = 0.0, (a, b) if is_larger else (b, a)
        while i >= 0:
            of_row, j, profile, share = 0.0, smaller, profiles.of_row[i], mass[i]
            while j >= 0:
                if profile < 0:
                    term = rule.term(self.pairs.between(i, j))
                else:
                    term = profiles.gathered[profile, j]
                of_row, j = rule.gather(of_row, term, mass[j]), following[j]
            if profile >= 0:
                i = profiles.last[profile]
                share = mass[profiles.heaviest[profile]] / profiles.mass[profile]
            gathered, i = rule.gather(gathered, of_row, share), following[i]
        return rule.from_gathered(
            gathered, summary_of(self.summary, a), summary_of(self.summary, b)
        )

    def carried(self, kept: int, gone: int, c: int, known: tuple[float, float], ab: float) -> float:
        # Only the part that is not known is computed, so no pair of rows is ever read twice.
        ac, bc = known
        if np.isnan(ac + bc):
            missing = self.cost(kept if np.isnan(ac) else gone, c)
            ac, bc = (missing, bc) if np.isnan(ac) else (ac, missing)
        a, b = summary_of(self.summary, kept), summary_of(self.summary, gone)
        return self.rule.merged(ac, bc, ab, a, b, summary_of(self.summary, c))

    def join(self, kept: int, gone: int, cost: float) -> None:
        a, b = summary_of(self.summary, kept), summary_of(self.summary, gone)
        self.summary[kept, 0], self.summary[kept, 1] = self.rule.joined(a, b, cost)
        self.rows.append(kept, gone)
        self.size[kept] += self.size[gone]
        shrink = self.summary[kept, 0] / (a[0] + b[0])
        row = kept if shrink != 1 else -1
        while row >= 0:
            self.mass[row] *= shrink
            row = self.rows.following[row]


@struct
class EitherPairs(NamedTuple):
    """The rows' own pairs or a matrix, as one type, so that all levels share their kernels."""

    own: Pairs
    matrix: Pairs
    takes_matrix: bool

    def between(self, i: int, j: int) -> float:
        return self.matrix.between(i, j) if self.takes_matrix else self.own.between(i, j)

    def fill_tile(self, rows: Array, start: int, stop: int, upper: bool, tile: Array) -> None:
        if self.takes_matrix:
            self.matrix.fill_tile(rows, start, stop, upper, tile)
        else:
            self.own.fill_tile(rows, start, stop, upper, tile)


def members_of_rows(job: Job, pairs: Pairs, most_giants: int = 0) -> Members:
    n, summary = job.distances.n, summaries_of_rows(job.weights)
    size, profiles = np.ones(n, np.int64), new_profiles(n, most_giants)
    return Members(job.rule, pairs, single_rows(n), job.weights.copy(), summary, size, profiles)


def merge_members(job: Job) -> None:
    formula = job.distances.formula if isinstance(job.distances, PointDistances) else None
    if not isinstance(formula, SUMS_OF_SQUARES):  # with no screen, each would be computed twice
        job = job._replace(distances=stored_if_dear(job.distances, job.run, matrices=1.5))
    own = job.distances.pairs

    def unified(pairs: Pairs) -> Pairs:
        if isinstance(own, MatrixPairs):
            return pairs
        if isinstance(pairs, MatrixPairs):
            return EitherPairs(own, pairs, True)
        return EitherPairs(pairs, condensed_pairs(np.empty(0), 1), False)

    while (level := _contract(job, unified)) is not None:
        matrix, summary, names = level
        # Under these rules clusters are no different from weighted rows.
        if not (
            isinstance(job.rule, Average | Complete)
            and len(names) <= _POOR_CONTRACTION * job.distances.n
            and job.run.affords(2 * matrix.costs.nbytes)
        ):
            finish_on_matrix(job, matrix, summary, names)
            return
        costs = Distances(condensed_pairs(matrix.costs, len(names)), len(names), 0, Names())
        job = job._replace(distances=costs, weights=summary[:, 0].copy(), names=names)


def _contract(
    job: Job, unified: Callable[[Pairs], Pairs]
) -> tuple[CostMatrix, Array, Array] | None:
    """Merge what shortlists settle. Return the matrix, summaries and names of any clusters left."""
    run, n = job.run, job.distances.n
    lists = _nearest_rows(job)
    # WPGMA's halving keeps ties through the merges, but only if it goes in the textbook's order.
    if (
        isinstance(job.rule, Average)
        and job.rule.halves
        and _has_ties(lists)
        and run.affords(8 * condensed_size(n))
    ):
        merge_on_matrix(job)
        return None
    members = members_of_rows(job, unified(job.distances.pairs), MOST_GIANTS)
    length = lists.cost.shape[1]
    rounds = Rounds(job, members, lists, Style(length, length), first_is_nearest=False)
    while rounds.merge():
        live = rounds.live
        label = np.full(n, len(live))
        _label_rows(members.rows, live, label)
        grouping, pairs = Grouping(label, members.mass, members.summary[live]), members.pairs
        if not run.affords(8 * condensed_size(len(live))):
            profile_of = partial(_profile_of, job, members, label, live)
            rounds.search(partial(search_clusters, job, pairs, grouping, live, profile_of))
            continue
        if isinstance(job.distances, PointDistances):
            # With each cluster's rows together, a pair of clusters is finished in one place.
            order = np.argsort(label, kind="stable")[: np.count_nonzero(label < len(live))]
            grouping = Grouping(label[order], members.mass[order], grouping.summary)
            pairs = unified(job.distances.take(order).pairs)
        return cluster_costs(job, pairs, grouping), grouping.summary, job.names[live]
    return None


def _profile_of(job: Job, members: Members, label: Array, live: Array, giant: int) -> Array:
    rows, last = np.flatnonzero(label == giant), members.rows.last[live[giant]]
    return renew_profile(job, members.pairs, members.mass, members.profiles, rows, last)


def _nearest_rows(job: Job) -> Shortlists:
    n, finder = job.distances.n, RowFinder(job.distances, job.run)
    length = _SHORT_LIST if job.run.affords(8 * condensed_size(n // 3)) else _LONG_LIST
    lightest = job.weights.min()
    distance_limit = least_reaching(
        lambda d: job.rule.between_rows(d, lightest, lightest), job.limit
    )
    found = new_shortlists(finder.row_of, length, finder.cost_limit(distance_limit))
    finder.search(np.arange(n), found, SEARCHING)
    finder.to_distances(found.cost)
    finder.to_distances(found.bound)
    lists = new_shortlists(job.names, length)
    _to_costs(job.rule, found, job.weights, lightest, lists)
    return lists


def _has_ties(lists: Shortlists) -> bool:
    return bool(((lists.cost[:, 1:] == lists.cost[:, :-1]) & (lists.item[:, 1:] >= 0)).any())


@kernel
def _to_costs(
    rule: AnyRule, found: Shortlists, weights: Array, lightest: float, lists: Shortlists
) -> None:
    row_of = found.rank
    for site, row in enumerate(row_of):
        lists.bound[row] = rule.between_rows(found.bound[site], weights[row], lightest)
        for place in range(found.cost.shape[1]):
            lists.cost[row, place], lists.item[row, place] = np.inf, -1
            if found.item[site, place] >= 0:
                other = lists.item[row, place] = row_of[found.item[site, place]]
                distance = found.cost[site, place]
                lists.cost[row, place] = rule.between_rows(distance, weights[row], weights[other])


@kernel
def _label_rows(rows: MemberLists, clusters: Array, label: Array) -> None:
    for number, row in enumerate(clusters):
        while row >= 0:
            label[row] = number
            row = rows.following[row]
