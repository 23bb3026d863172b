"""A radius under a metric, and how far it reaches along any one axis."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._distributed.tasks import task_run
from ..._runtime.kernel import Array
from ..._validate import Names, as_numbers, is_sparse
from ...distance.measure import PointDistances, measure_across, measure_source
from ...distance.source import Source, numeric_table
from ...neighbors.space import Space, space_of
from ..spaces import fitted_space

_ON_ROWS = ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski")
_ON_A_SPHERE = ("cosine", "correlation", "spearman", "haversine")
_SLACK = 1e-9  # far beyond rounding: too wide a halo costs time only


class Radius(NamedTuple):
    metric: str
    options: dict[str, Any]
    eps: float

    @property
    def reach(self) -> float:
        """Return the most that the places of neighbours can differ by, in any column."""
        if self.metric in _ON_A_SPHERE:
            return (self.eps if self.metric == "haversine" else math.sqrt(2 * self.eps)) + _SLACK
        return (math.sqrt(self.eps) if self.metric == "sqeuclidean" else self.eps) * (1 + _SLACK)

    def places(self, values: Array) -> Array:
        if self.metric in _ON_ROWS:
            return values
        source = Source(numeric_table(values, Names()))
        distances = measure_source(source, self.metric, self.options, task_run())
        assert isinstance(distances, PointDistances)
        return distances.points

    def check(self, block: Any, names: Names) -> None:
        if is_sparse(block):
            raise TypeError("DBSCAN on Dask takes dense blocks only")
        source = Source(numeric_table(block, names))
        source.refuse_cells(
            lambda cells: ~np.isfinite(cells), "every value must be a finite number"
        )
        measure_source(source, self.metric, self.options, task_run())

    def space(self, sites: Array, queries: Array | None = None) -> tuple[Space, float]:
        """Return a space to search, and the cost below which its sites are neighbours."""
        run = task_run()
        if queries is None:
            space = fitted_space(sites, self.metric, self.options, run, self.eps)
        else:
            distances, size = measure_across(queries, sites, self.metric, self.options, run)
            space = space_of(distances, run, size)
        return space, space.cost_through(space.scaled(self.eps))


def checked_radius(metric: Any, options: dict[str, Any], eps: float | str) -> Radius:
    if isinstance(eps, str):
        raise ValueError("eps='auto' cannot be distributed: give eps=, found on a sample")
    if metric not in _ON_ROWS + _ON_A_SPHERE:
        raise ValueError(
            f"metric={metric!r} cannot be distributed, since it gives no way to partition space. "
            f"Choose from: {', '.join(_ON_ROWS + _ON_A_SPHERE)}"
        )
    if options["missing"] != "error":
        raise ValueError(f"missing={options['missing']!r} cannot be distributed")
    if options.get("w") is not None:
        raise ValueError("column weights cannot be distributed: multiply the columns instead")
    return Radius(metric, options, float(eps))


def float_rows(block: Any) -> Array:
    return np.ascontiguousarray(as_numbers(block, Names()), np.float64)
