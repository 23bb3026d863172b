"""CURE over a table of the rows' squared distances, for samples that a k-d tree would not prune.

With D that table, M(r) the mean of D(i, r) over a cluster's members i, and s the representative
that row a gives when shrunk by t,

    |s - r|^2 = (1 - t) D(a, r) + t M(r) - t M(a) + |s - a|^2.

So a search reads no coordinates. The table is in float32 and only screens; float64 decides.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, struct
from ..._runtime.lanes import (
    WIDTH32,
    aligned_empty,
    bits,
    greatest,
    least,
    load,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
    spread,
    sqrt,
    store,
    where,
)
from ..._runtime.run import Run, spans
from ..._validate import read_only
from ...distance.filling import fill_matrix
from ...distance.formulas import SquaredEuclidean
from ...distance.pairs import point_pairs
from ...partition.means.rows import squared_gap
from ..engines.queue import Queue
from .clusters import Clusters, Sample, cluster_of_rows
from .joining import list_members, move_mean, place_representatives

_ROUNDING = 2.0**-20  # covers the few float32 operations on a value
_ROUNDING_OF_M, _ROUNDING_OF_MEAN = 2.0**-24, 2.0**-49  # in each join
_MIRRORED = 256  # rows and columns at once
_UNDERFLOW = 2.0**-60
_LARGEST_EXPONENT = 50  # of a distance in the table's units


class Table(NamedTuple):
    squares: Array  # D, and then M by the name of each cluster of several rows
    scale: float  # of its distances


def table_size(n: int) -> int:
    return 8 * n * (n + WIDTH32)


def new_table(points: Array, run: Run) -> Table:
    n, columns = points.shape
    diagonal = np.hypot.reduce(np.ptp(points, axis=0))
    scale = 2.0 ** min(_LARGEST_EXPONENT - math.frexp(diagonal)[1], 500)
    squares = aligned_empty((2 * n, -(-n // WIDTH32) * WIDTH32), np.float32)
    squares[:n, n:] = 0.0
    pairs, rows = point_pairs(SquaredEuclidean(scale * scale), read_only(points)), np.arange(n)
    fill_matrix(pairs, columns + 4, rows, n, True, rows * squares.shape[1], squares.ravel(), run)

    def mirror(start: int, stop: int) -> None:
        corner = np.triu(squares[start:stop, start:stop], 1)
        squares[start:stop, start:stop] = corner + corner.T
        for left, right in spans(start, _MIRRORED):
            squares[start:stop, left:right] = squares[left:right, start:stop].T

    run.map(mirror, spans(n, _MIRRORED))
    return Table(squares, scale)


@struct
class TabledClusters(NamedTuple):
    """A cluster watches those that there were when it last searched."""

    clusters: Clusters
    sample: Sample
    squares: Array
    scale: float
    length: Array  # for each cluster, of its longest row
    # For each row:
    owner: Array  # its cluster, or -1
    pull: Array  # at least how far it is shrunk; minus infinity unless it is a representative
    gaps: Array  # scratch, like `rivals`
    rivals: Array

    def find_partner(self, a: int, queue: Queue) -> int:
        error, blur = self.errors(a)
        shrunk, own, floors = self.sample.shrunk, self.clusters.scattered[a], self.gaps
        limit, count = self.fill_floors(a, error, blur)
        lowest, partner, work = np.inf, a, (count + 2) * len(floors) // 8
        while True:
            reach = np.inf
            for first in range(0, len(floors), WIDTH32):
                near = bits(load(floors, first) < limit)
                while near:
                    row, near = first + lowest_bit(near), near & (near - 1)
                    b, work = as_index(self.owner[row]), work + count * shrunk.shape[1]
                    for place in range(count):
                        square = squared_gap(shrunk[own[place]], shrunk[row])
                        if square < lowest or (
                            square == lowest and queue.name[b] < queue.name[partner]
                        ):
                            lowest, partner = square, b
                    reach = sqrt(lowest) * self.scale * (1 + _ROUNDING) + blur
                    limit = minimum(reach, limit)
            if reach <= limit:
                break
            limit = reach
        queue.propose(a, partner, lowest)
        return work

    def fill_floors(self, a: int, error: float, blur: float) -> tuple[float, int]:
        """Bound the distances to other clusters' representatives, in `gaps`.

        Return a distance that the nearest is likely to be within, and the count of its own.
        """
        squares, floors, shrink = self.squares, self.gaps, self.sample.shrink
        means, count = squares[self.means_row(a)], 0
        for row in self.clusters.scattered[a]:
            if row < 0:
                break
            pull = maximum(self.pull[row] * (1 - 2 * _ROUNDING) - blur, 0.0)
            offset = pull * pull - shrink * (1 + error) * means[row]
            for first in range(0, len(floors), WIDTH32):
                own = multiply_add(
                    load(squares, row, first), (1 - shrink) * (1 - _ROUNDING), offset
                )
                store(minimum(own, load(floors, first)) if count else own, floors, first)
            count += 1
        likely = spread(np.inf, load(floors, 0))
        for first in range(0, len(floors), WIDTH32):
            square = multiply_add(load(means, first), shrink * (1 - error), load(floors, first))
            gap = sqrt(maximum(square, 0.0))
            pulls = where(load(self.owner, first) == a, -np.inf, load(self.pull, first))
            store(gap - pulls, floors, first)
            likely = minimum(gap + abs(pulls), likely)
        return least(likely) * (1 + 8 * error) + 2 * blur, count

    def merge(self, kept: int, gone: int, cost: float, queue: Queue) -> int:
        clusters, sample, squares, owner = self.clusters, self.sample, self.squares, self.owner
        share = clusters.size[gone] / (clusters.size[kept] + clusters.size[gone])
        ours, theirs = squares[self.means_row(kept)], squares[self.means_row(gone)]
        means = squares[len(sample.points) + clusters.name[kept]]
        for row in range(len(means)):
            means[row] = (1 - share) * ours[row] + share * theirs[row]
        for first in range(0, len(owner), WIDTH32):
            store(where(load(owner, first) == gone, float(kept), load(owner, first)), owner, first)
        large, small, _ = move_mean(clusters, kept, gone)
        self.length[kept] = maximum(self.length[kept], self.length[gone])
        scattered, count = clusters.scattered[kept], 0
        for side in range(2):
            for row in clusters.scattered[gone if side else kept]:
                if row >= 0:
                    self.pull[row], count = -np.inf, count + 1
        work = len(scattered) * len(owner) // 4
        if count > len(scattered):
            work += self.scatter(kept, means)
        else:
            listed = list_members(sample, clusters.name[small], scattered, 0)
            list_members(sample, clusters.name[large], scattered, listed)
        place_representatives(clusters, sample, kept, gone)
        for row in scattered[:count]:
            pull = sqrt(squared_gap(sample.points[row], sample.shrunk[row]))
            self.pull[row] = pull * self.scale * (1 + _ROUNDING)
        return work

    def scatter(self, a: int, means: Array) -> int:
        """Choose the member farthest from the mean, and then from those chosen.

        Return the work that close calls took.
        """
        points, chosen, gaps = self.sample.points, self.clusters.scattered[a], self.gaps
        (error, blur), work = self.errors(a), 0
        for place in range(len(chosen)):
            squares = self.squares[chosen[place - 1]] if place else means
            widest = spread(-1.0, load(gaps, 0))
            for first in range(0, len(gaps), WIDTH32):
                most = where(load(self.owner, first) == a, np.inf, -1.0)
                least_so_far = minimum(
                    load(squares, first), load(gaps, first) if place > 1 else most
                )
                store(least_so_far, gaps, first)
                widest = maximum(least_so_far, widest)
            gap = maximum(sqrt(greatest(widest)) * (1 - error) - 2 * blur, 0.0)
            count, farthest = 0, -1.0
            for first in range(0, len(gaps), WIDTH32):
                far = bits(load(gaps, first) >= gap * gap)
                while far:
                    self.rivals[count], far, count = (
                        first + lowest_bit(far),
                        far & (far - 1),
                        count + 1,
                    )
            chosen[place] = self.rivals[0]
            for row in self.rivals[: count if count > 1 else 0]:
                lowest = np.inf
                for earlier in range(max(place, 1)):
                    other = points[chosen[earlier]] if place else self.clusters.mean[a]
                    square = 0.0  # added up as `joining` does, so that ties fall alike
                    for column in range(len(other)):
                        gap = points[row, column] - other[column]
                        square += gap * gap
                    lowest, work = minimum(square, lowest), work + len(other)
                if lowest > farthest:
                    farthest, chosen[place] = lowest, row
        return work

    def means_row(self, a: int) -> int:
        name = self.clusters.name[a]
        return name if self.clusters.last[a] == name else len(self.sample.points) + name

    def errors(self, a: int) -> tuple[float, float]:
        """Bound the relative error of a cluster's M, and how far rounding has moved its points."""
        joins = min(self.clusters.size[a], len(self.gaps))
        blur = joins * _ROUNDING_OF_MEAN * self.length[a] + _UNDERFLOW
        return joins * _ROUNDING_OF_M + 2 * _ROUNDING, blur


def tabled_clusters(table: Table, sample: Sample, clusters: Clusters) -> TabledClusters:
    owner, pull, gaps = aligned_empty((3, table.squares.shape[1]), np.float32)
    owner[:], pull[:] = -1, -np.inf
    owner[: len(sample.points)] = labels = cluster_of_rows(sample, clusters)
    length = np.zeros(len(clusters.name) + 1)
    np.maximum.at(length, labels, np.linalg.norm(sample.points, axis=1) * table.scale)
    rows = clusters.scattered[clusters.scattered >= 0]
    lengths = np.linalg.norm(sample.points[rows] - sample.shrunk[rows], axis=1)
    pull[rows] = lengths * table.scale * (1 + _ROUNDING)
    return TabledClusters(
        clusters, sample, *table, length, owner, pull, gaps, np.empty(len(gaps), np.int64)
    )
