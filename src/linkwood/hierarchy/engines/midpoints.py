"""Midpoint linkage on a k-d tree, for formulas that a box can bound."""

from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array, struct
from ..._runtime.lanes import Lanes, load
from ..._structures.selection import least_reaching
from ...distance.formulas import Formula, fold
from ...distance.measure import PointDistances
from ...neighbors.finder import TreeFinder, leaf_order, to_distances
from ..job import Job
from .indexed import merge_on_tree_in_order


@struct
class VectorSites(NamedTuple):
    formula: Formula
    points: Array
    marks: Array  # the factor that turns the point back into the cluster's vector

    def coordinate(self, site: int, column: int) -> float:
        return self.points[site, column]

    def cost(self, a: int, b: int) -> float:
        return fold(self.formula, self.points, a, b)

    def query(self, site: int) -> int:
        return site

    def floor(self, query: Any, state: Lanes, low: Array, high: Array, group: int) -> Lanes:
        # Strictly below the cost, so that ties are found; and NaN where there is no site.
        present = load(low, group, self.points.shape[1], 0) * 0.0
        return state * (1 - 2.0**-40) - 2.0**-1000 + present

    def confirm(self, a: int, b: int, floor: float) -> float:
        return self.cost(a, b)


@struct
class Midpoints(NamedTuple):
    sites: VectorSites
    unit_length: bool

    def join(self, kept: int, gone: int, cost: float) -> None:
        _, points, marks = self.sites
        larger, squares = max(marks[kept, 0], marks[gone, 0]), 0.0
        a, b = marks[kept, 0] / larger, marks[gone, 0] / larger
        marks[gone, 0] = np.nan
        for column in range(points.shape[1]):
            points[kept, column] = (a * points[kept, column] + b * points[gone, column]) / 2
            squares += points[kept, column] ** 2
        if self.unit_length and squares > 0:  # opposite vectors are the last two to merge
            marks[kept, 0] = larger * np.sqrt(squares)
            for column in range(points.shape[1]):
                points[kept, column] /= np.sqrt(squares)


def merge_midpoints(job: Job, lengths: Array | None) -> None:
    """With `lengths`, the points are the unit vectors of rows that are so long."""
    distances = job.distances
    assert isinstance(distances, PointDistances)
    order = leaf_order(distances.points, np.arange(distances.n), job.run)
    marks = (np.ones(distances.n) if lengths is None else lengths[order]).reshape(-1, 1)
    sites = VectorSites(distances.formula, distances.points.take(order, axis=0), marks)
    first, clusters = job.merges.made[0], Midpoints(sites, lengths is not None)
    job = job._replace(limit=least_reaching(distances.formula.finish, job.limit))
    merge_on_tree_in_order(job, clusters, job.names[order], TreeFinder(sites, job.run))
    to_distances(distances.formula, job.merges.height[first : job.merges.made[0]])
