"""Clusters with representatives, as sites that the k-d tree can search.

A cluster lies at its mean, and its mark is the reach of its representatives. Two clusters are at
least as far apart as their means less both reaches, so few pairs have their representatives read.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel, struct
from ..._runtime.lanes import (
    Lanes,
    load,
    maximum,
    sqrt,
)
from ...distance.formulas import SquaredEuclidean
from ...partition.means.rows import squared_gap

ROUNDING = 1e-9  # far above the relative error of a distance


class Sample(NamedTuple):
    """What is kept for each row. A row represents no cluster but its own."""

    points: Array
    shrunk: Array  # of a scattered row: its place as a representative
    following: Array  # the next row of its cluster, or -1
    shrink: float


class Clusters(NamedTuple):
    name: Array  # the lowest row, with which the list of members begins
    last: Array  # the end of that list
    size: Array  # counting equal rows
    mean: Array
    reach: Array  # [cluster, 1]; NaN once the cluster has gone
    scattered: Array  # [cluster, place]: rows, then -1
    second: Array  # no member but the first scattered row is farther from the mean

    def take(self, chosen: Array) -> "Clusters":
        return Clusters(*(field[chosen] for field in self))


@struct
class RepresentedSites(NamedTuple):
    formula: SquaredEuclidean
    points: Array
    marks: Array
    scattered: Array
    shrunk: Array

    def coordinate(self, site: int, column: int) -> float:
        return self.points[site, column]

    def query(self, site: int) -> float:
        return self.marks[site, 0]

    def floor(self, query: float, state: Lanes, low: Array, high: Array, group: int) -> Lanes:
        reaches = load(high, group, self.points.shape[1], 0) + query
        gap = maximum(0.0, sqrt(state) * (1 - ROUNDING) - reaches)  # this order keeps NaN
        return gap * gap + (state - state)  # NaN too for a box with no site, at infinity

    def confirm(self, a: int, b: int, floor: float) -> float:
        """Return the squared distance between the closest representatives."""
        lowest = np.inf
        for i in self.scattered[a]:
            if i < 0:
                break
            for j in self.scattered[b]:
                if j < 0:
                    break
                lowest = min(lowest, squared_gap(self.shrunk[i], self.shrunk[j]))
        return lowest


def new_sample(points: Array, shrink: float) -> Sample:
    return Sample(points, points.copy(), np.full(len(points), -1), shrink)


def single_rows(sample: Sample, sizes: Array, representatives: int) -> Clusters:
    rows = np.arange(len(sizes))
    scattered = np.full((len(rows), representatives), -1)
    scattered[:, 0] = rows
    reach, second = np.zeros((len(rows), 1)), np.full(len(rows), np.inf)
    return Clusters(rows.copy(), rows.copy(), sizes, sample.points[rows], reach, scattered, second)


def cluster_of_rows(sample: Sample, clusters: Clusters) -> Array:
    """Return -1 for a row that is in no cluster's list."""
    labels = np.full(len(sample.points), -1)
    _label_members(clusters.name, sample.following, labels)
    return labels


@kernel
def _label_members(names: Array, following: Array, labels: Array) -> None:
    for cluster, row in enumerate(names):
        while row >= 0:
            labels[row], row = cluster, following[row]
