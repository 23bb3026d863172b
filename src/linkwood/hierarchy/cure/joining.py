"""Join two clusters: their mean, their scattered rows and their representatives."""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, struct
from ..._runtime.lanes import (
    WIDTH,
    aligned_empty,
    bits,
    greatest,
    load,
    lowest_bit,
    maximum,
    minimum,
    spread,
    sqrt,
    store,
)
from ...distance.formulas import SquaredEuclidean
from ...partition.means.rows import squared_gap
from .clusters import ROUNDING, Clusters, RepresentedSites, Sample

_LAST_BIT = 2.0**-52


class Members(NamedTuple):
    """Room to lay out one cluster's rows."""

    rows: Array
    columns: Array  # [column, member]
    gaps: Array  # squared, to the nearest scattered row
    chosen: Array


@inline
def move_mean(clusters: Clusters, kept: int, gone: int) -> tuple[int, int, float]:
    """Return the larger cluster, the smaller, and at least how far the former's mean has moved."""
    size, mean = clusters.size, clusters.mean
    large, small = (kept, gone) if size[kept] >= size[gone] else (gone, kept)
    size[kept], share = size[kept] + size[gone], size[small] / (size[kept] + size[gone])
    centre, drift = mean[kept], share * sqrt(squared_gap(mean[large], mean[small]))
    for column in range(len(centre)):
        centre[column] = mean[large, column] + share * (mean[small, column] - mean[large, column])
        drift += _LAST_BIT * abs(centre[column])
    return large, small, drift


@inline
def place_representatives(clusters: Clusters, sample: Sample, kept: int, gone: int) -> None:
    """Finish a join, once the mean is in place and the scattered rows are chosen."""
    name, last, _, mean, reach, scattered, _ = clusters
    points, shrunk, following, shrink = sample
    following[last[kept]], last[kept] = name[gone], last[gone]
    centre, farthest = mean[kept], 0.0
    for row in scattered[kept]:
        if row >= 0:
            own, place = points[row], shrunk[row]
            for column in range(len(centre)):
                place[column] = own[column] + shrink * (centre[column] - own[column])
            farthest = maximum(squared_gap(place, centre), farthest)
    reach[kept, 0], reach[gone, 0] = sqrt(farthest) * (1 + ROUNDING), np.nan


@struct
class Joiner(NamedTuple):
    sites: RepresentedSites
    clusters: Clusters
    sample: Sample
    members: Members
    work: Array  # one number: the operations that the joins have taken

    def join(self, kept: int, gone: int, cost: float) -> None:
        large, small, drift = move_mean(self.clusters, kept, gone)
        self.rescatter(kept, large, small, drift)
        place_representatives(self.clusters, self.sample, kept, gone)

    def rescatter(self, kept: int, large: int, small: int, drift: float) -> None:
        """Choose the scattered rows of two clusters together, whose mean is in place.

        A large cluster that gains a few rows mostly keeps its choice. It does if its farthest row
        is surely still the farthest, and the new rows displace none of those chosen. Only if that
        fails are all its members read.
        """
        clusters, members, sample = self.clusters, self.members, self.sample
        old, centre, chosen = clusters.scattered[large], clusters.mean[kept], members.chosen
        second = (clusters.second[large] + drift) * (1 + ROUNDING)
        trial = second * second < squared_gap(sample.points[old[0]], centre)
        newcomers = list_members(sample, clusters.name[small], members.rows, 0)
        while True:
            if trial:
                count = newcomers + len(old)
                for place in range(len(old)):
                    members.rows[newcomers + place] = old[place]
            else:
                count, second = (
                    list_members(sample, clusters.name[large], members.rows, newcomers),
                    0.0,
                )
            second = max(second, _scatter(sample, centre, members, count))
            self.work[0] += count * len(centre) * len(old)
            unchanged = True
            for place in range(len(old)):
                unchanged &= chosen[place] == old[place]
            if unchanged or not trial:
                break
            trial = False
        clusters.second[kept] = second
        for place in range(len(old)):
            clusters.scattered[kept, place] = chosen[place]


@inline
def list_members(sample: Sample, row: int, rows: Array, count: int) -> int:
    while row >= 0:
        rows[count], count, row = row, count + 1, sample.following[row]
    return count


@inline
def _scatter(sample: Sample, centre: Array, members: Members, count: int) -> float:
    """Choose the member farthest from the centre, then each time the farthest from those chosen.

    Of equally far members the lowest row is taken. Return the second greatest distance from the
    centre, or infinity if all are chosen.
    """
    rows, columns, gaps, chosen = members
    if count <= len(chosen):
        for place in range(len(chosen)):
            chosen[place] = rows[place] if place < count else -1
        return np.inf
    for member in range(count + WIDTH - 1):  # the last lanes repeat the last member
        row = rows[member] = rows[min(member, count - 1)]
        for column in range(len(centre)):
            columns[column, member] = sample.points[row, column]
    origin, second = centre, 0.0
    for place in range(len(chosen)):
        zero = widest = spread(0.0, load(gaps, 0))
        for first in range(0, count, WIDTH):
            squares = zero
            for column in range(len(origin)):
                gap = load(columns, column, first) - origin[column]
                squares += gap * gap
            if place > 1:
                squares = minimum(squares, load(gaps, first))
            store(squares, gaps, first)
            widest = maximum(squares, widest)
        square, row = greatest(widest), len(sample.points)
        for first in range(0, count, WIDTH):
            found = bits(load(gaps, first) == square)
            while found:
                row, found = min(row, rows[first + lowest_bit(found)]), found & (found - 1)
        chosen[place], origin = row, sample.points[row]
        for member in range(0 if place else count):
            second = max(second, 0.0 if rows[member] == row else gaps[member])
    return sqrt(second)


def new_joiner(sample: Sample, clusters: Clusters) -> Joiner:
    room = (int(clusters.size.sum()) // WIDTH + 2) * WIDTH
    table = aligned_empty((clusters.mean.shape[1] + 1, room))
    chosen = np.empty(clusters.scattered.shape[1], np.int64)
    members = Members(np.empty(room, np.int64), table[1:], table[0], chosen)
    sites = RepresentedSites(
        SquaredEuclidean(1.0), clusters.mean, clusters.reach, clusters.scattered, sample.shrunk
    )
    return Joiner(sites, clusters, sample, members, np.zeros(1, np.int64))
