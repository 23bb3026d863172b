"""Clusters as centroids, for the rules that squared Euclidean distance reduces to them.

O(n d) memory. The time is near n log n in few dimensions, and in many that of about one float32
product of the data with itself.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, struct, unsigned
from ..._runtime.lanes import WIDTH, Lanes, load, spread, total
from ..._validate import read_only
from ...distance.formulas import Euclidean
from ...neighbors.finder import SEARCHING, ScreenFinder, TreeFinder, leaf_order
from ...neighbors.shortlists import new_shortlists
from ...neighbors.sites import Parts, gathered_field, gathered_rows
from ..job import Job
from ..rules import AnyRule
from .indexed import merge_on_tree_in_order
from .matrix import summaries_of_rows, summary_of
from .rounds import Rounds, Style
from .screened import merge_on_screen_in_order

_SOFTNESS, _OWN = 0, 1
_GIVE = 2.0**-10


@struct
class CentroidSites(NamedTuple):
    """Two cost |difference|^2 / (sum of softnesses) + (sum of owns).

    A centroid is one of its cluster's rows plus an offset, so that it is as precise as the cluster
    is small, however far from the origin.
    """

    formula: Euclidean
    points: Array
    offset: Array
    offset_row: Array  # rows that have not moved share row 0, which is zero and stays in the cache
    marks: Array  # softness, own

    def coordinate(self, site: int, column: int) -> float:
        return self.points[site, column] + self.offset[unsigned(self.offset_row[site]), column]

    def squared_distance(self, a: int, b: int) -> float:
        points, offset = self.points, self.offset
        oa, ob = as_index(self.offset_row[a]), as_index(self.offset_row[b])
        squares, in_lanes = 0.0, points.shape[1] // WIDTH * WIDTH
        if in_lanes:
            sums = spread(0.0, load(points, a, 0))
            for column in range(0, in_lanes, WIDTH):
                gaps = load(points, a, column) - load(points, b, column)
                gaps += load(offset, oa, column) - load(offset, ob, column)
                sums += gaps * gaps
            squares = total(sums)
        for column in range(in_lanes, points.shape[1]):
            gap = (points[a, column] - points[b, column]) + (
                offset[oa, column] - offset[ob, column]
            )
            squares += gap * gap
        return squares

    def cost(self, a: int, b: int) -> float:
        softness = self.marks[a, _SOFTNESS] + self.marks[b, _SOFTNESS]
        return self.squared_distance(a, b) / softness + (self.marks[a, _OWN] + self.marks[b, _OWN])

    def query(self, site: int) -> tuple[float, float, float]:
        norm = 0.0
        for column in range(self.points.shape[1]):
            norm += self.coordinate(site, column) ** 2
        # Rounded coordinates are off by s < 2^-51 |x|, and (d - s)^2 >= (1 - g) d^2 - s^2 / g.
        blur = norm * (2.0**-102 / _GIVE) + 2.0**-1000
        return blur, self.marks[site, _SOFTNESS], self.marks[site, _OWN]

    def floor(self, query: Any, state: Lanes, low: Array, high: Array, group: int) -> Lanes:
        (blur, softness, own), first = query, self.points.shape[1]
        softnesses = load(high, group, first + _SOFTNESS, 0) + softness
        owns = load(low, group, first + _OWN, 0) + own
        return (state * (1 - 2 * _GIVE) - blur) / softnesses + owns * (1 - 2.0**-48)

    def confirm(self, a: int, b: int, floor: float) -> float:
        return self.cost(a, b)

    def terms(self, site: int) -> tuple[float, float, float]:
        return self.marks[site, _SOFTNESS], self.marks[site, _OWN], float(site)

    def rough_cost(self, a: int, b: int, exact_up_to: float) -> float:
        return self.cost(a, b)

    def gathered(self, parts: Parts) -> "CentroidSites":
        old_rows = [(sites.offset, sites.offset_row[rows]) for sites, rows in parts]
        moved = np.concatenate([rows > 0 for _, rows in old_rows])
        offsets = [(table, rows[rows > 0]) for table, rows in old_rows]
        return CentroidSites(
            self.formula,
            read_only(gathered_field(parts, "points")),
            gathered_rows([(self.offset, np.zeros(1, int)), *offsets]),
            np.cumsum(moved, dtype=np.int32) * moved,
            gathered_field(parts, "marks"),
        )


@struct
class Centroids(NamedTuple):
    rule: AnyRule
    sites: CentroidSites
    summary: Array
    variance: Array  # the mean squared distance from the centroid

    def cost(self, a: int, b: int) -> float:
        return self.sites.cost(a, b)

    def carried(self, kept: int, gone: int, c: int, known: tuple[float, float], ab: float) -> float:
        return np.nan

    def join(self, kept: int, gone: int, cost: float) -> None:
        _, points, offset, offset_row, marks = self.sites
        summary, variance = self.summary, self.variance
        of_kept, of_gone = as_index(offset_row[kept]), as_index(offset_row[gone])
        a, b = summary_of(summary, kept), summary_of(summary, gone)
        share, rest, squares = b[0] / (a[0] + b[0]), a[0] / (a[0] + b[0]), 0.0
        for column in range(points.shape[1]):
            gap = points[gone, column] - points[kept, column]
            gap += offset[of_gone, column] - offset[of_kept, column]
            offset[kept + 1, column] = offset[of_kept, column] + share * gap
            squares += gap * gap
        variance[kept] = rest * variance[kept] + share * variance[gone] + rest * share * squares
        summary[kept, 0], summary[kept, 1] = self.rule.joined(a, b, cost)
        marks[kept, _SOFTNESS], marks[kept, _OWN] = self.rule.marks(
            summary[kept, 0], variance[kept]
        )
        offset_row[kept], marks[gone, _SOFTNESS] = kept + 1, np.nan


def centroids_of_rows(job: Job, points: Array, weights: Array) -> Centroids:
    marks = np.empty((len(points), 2))
    marks[:, _SOFTNESS], marks[:, _OWN] = job.rule.marks(weights, 0.0)
    offset = np.zeros((len(points) + 1, points.shape[1]))
    sites = CentroidSites(Euclidean(), points, offset, np.zeros(len(points), np.int32), marks)
    return Centroids(job.rule, sites, summaries_of_rows(weights), np.zeros(len(points)))


def merge_centroids(
    job: Job, points: Array, order: Array | None, in_rounds: bool, on_screen: bool
) -> None:
    """Merge in rounds, if the rule is reducible, or by the queue; on the screen or a tree."""
    names, weights, columns = job.names, job.weights, points.shape[1]
    if order is None and not on_screen:
        order = leaf_order(points, np.arange(len(points)), job.run)
    if order is not None:
        points, names, weights = read_only(points.take(order, axis=0)), names[order], weights[order]
    centroids = centroids_of_rows(job, _near_origin(points), weights)
    # The dearer a search, the more of it is worth keeping.
    if on_screen and in_rounds:
        style = Style(length=8 if columns < 64 else 20, exact=1, eagerness=0.5)
        screen = ScreenFinder(centroids.sites, job.run, style.exact, job.workers)
        _merge_in_rounds(job, centroids, names, screen, style)
    elif on_screen:
        merge_on_screen_in_order(job, centroids, names)
    else:
        tree = TreeFinder(centroids.sites, job.run)
        style = Style(3, 3) if columns <= 4 else Style(6, 6)
        if not (in_rounds and _merge_in_rounds(job, centroids, names, tree, style)):
            merge_on_tree_in_order(job, centroids, names, tree)


def _near_origin(points: Array) -> Array:
    """Shift columns such as a date in nanoseconds, whose size would blur every search's bounds."""
    first, sample = points[0], points[:: len(points) // 16 + 1]
    remote = np.flatnonzero(abs(first) > 2.0**30 * np.ptp(sample, axis=0).max())
    # Numbers within a factor of two of each other subtract without rounding.
    remote = remote[(abs(points[:, remote] - first[remote]) <= abs(first[remote]) / 2).all(axis=0)]
    if len(remote):
        points = points.copy()
        points[:, remote] -= first[remote]
    return read_only(points)


def _merge_in_rounds(
    job: Job, centroids: Centroids, names: Array, finder: TreeFinder | ScreenFinder, style: Style
) -> bool:
    """Say whether all merges were made. On a tree, thin rounds leave the rest to the queue."""
    lists = new_shortlists(names, style.length, job.limit)
    finder.search(np.arange(len(names)), lists, SEARCHING)
    rounds = Rounds(job, centroids, lists, style, first_is_nearest=True)
    while rounds.merge():
        if rounds.thin_rounds > 2 and isinstance(finder, TreeFinder):
            # Clusters with no merge below the limit count as gone; the tree may have dropped them.
            centroids.sites.marks[np.setdiff1d(np.arange(len(names)), rounds.live), _SOFTNESS] = (
                np.nan
            )
            return False
        finder.follow_sites(rounds.live, rounds.changed)
        rounds.search(finder.search)
    return True
