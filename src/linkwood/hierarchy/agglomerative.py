"""Exact agglomerative clustering: the public functions."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from .._validate import is_sparse, without_carried
from ..distance.metrics import canonical_metric
from ..tree.leaf_order import optimal_linkage
from ..tree.tree import Tree
from .methods import method_named
from .request import Request, carry_out


def agglomerate(
    data: Any,
    method: str = "ward",
    metric: Any = None,
    *,
    sample_weight: Any = None,
    connectivity: Any = None,
    objective: Callable[[Any], float] | None = None,
    missing: str = "error",
    client: Any = None,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Tree:
    """Merge the two closest clusters until one is left, and return the tree of merges.

    Of equally close pairs, the one with the lowest rows merges first.

    Args:
        data: An array, nested list, DataFrame or sparse matrix of rows. With
            `metric="precomputed"`, a square or condensed matrix of distances.
        method: single, complete, average, weighted, ward, ward.D, ess, centroid, median,
            midpoint, pairwise-median or flexible.
        metric: A name (Euclidean by default) or a function of two rows.
        sample_weight: How many times each row counts.
        connectivity: A matrix, or a function of `data` that gives one. Only clusters that a
            non-zero cell joins may merge.
        objective: A function that scores an array of rows. Each step then merges the pair that
            raises the total score least.
        missing: "pairwise" compares two rows on the columns that both have.
        client: A `dask.distributed.Client`, whose workers then do the large searches.
        n_jobs: The number of threads; by default all usable cores.
        max_memory: The most that a matrix of distances may take, in bytes or as in "2GB".
        progress: True shows progress on standard error; a function gets (stage, fraction).
        options: `beta` for flexible linkage, and the metric's own, such as `p`.
    """
    request = _request(
        data, method, metric, sample_weight, connectivity, objective, missing, client, **options
    )
    with Run(n_jobs, max_memory, progress) as run:
        matrix, distances = carry_out(request, run)
    return Tree(
        matrix,
        distances.names.rows,
        method=request.method.name,
        metric=metric,
        metric_options=request.options,
    )


def linkage(
    y: Any,
    method: str = "single",
    metric: Any = None,
    optimal_ordering: bool = False,
    *,
    preserve_input: bool = True,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Array:
    """Return the linkage matrix of `y`, as `scipy.cluster.hierarchy.linkage` does.

    `y` is a table of rows, or a vector of condensed distances, for which `metric` is ignored.
    It is never changed, whatever fastcluster's `preserve_input` says. With `optimal_ordering`, the
    sum of distances between neighbouring leaves is the least possible. The other keywords are
    those of `agglomerate`.
    """
    if _is_vector(y):
        canonical_metric(metric)
        metric = "precomputed"
    request = _request(y, method, metric, **options)
    with Run(n_jobs, max_memory, progress) as run:
        matrix, distances = carry_out(request, run)
        return optimal_linkage(matrix, distances, run) if optimal_ordering else matrix


def clusters_below(
    data: Any,
    height: float,
    method: str = "ward",
    metric: Any = None,
    *,
    min_size: int = 1,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Array:
    """Return `agglomerate(...).cut(height=height)` without building the tree above the cut."""
    if not isinstance(height, numbers.Real) or math.isnan(height):
        raise ValueError(f"height must be a number, not {height!r}")
    with Run(n_jobs, max_memory, progress) as run:
        matrix, _ = carry_out(_request(data, method, metric, **options), run, float(height))
    return Tree(matrix).cut(height=height, min_size=min_size)


def incidental_ward(points: Array, weights: Array | None, run: Run, rows_on_matrix: int) -> Tree:
    """Return Ward's tree as a step of another method, which has kernels of its own to compile.

    Up to a few thousand rows the matrix loses milliseconds, and spares a first run some seconds.
    """
    request = _request(points, "ward", "euclidean", weights)
    matrix, _ = carry_out(request._replace(on_matrix=len(points) <= rows_on_matrix), run)
    return Tree(matrix, method="ward", metric="euclidean")


def _request(
    data: Any,
    method: str,
    metric: Any,
    sample_weight: Any = None,
    connectivity: Any = None,
    objective: Any = None,
    missing: str = "error",
    client: Any = None,
    beta: float | None = None,
    **options: Any,
) -> Request:
    if missing != "error":
        options["missing"] = missing
    data, chosen = without_carried(data, metric), method_named(method, beta)
    return Request(data, chosen, metric, options, sample_weight, connectivity, objective, client)


def _is_vector(y: Any) -> bool:
    if isinstance(y, list | tuple):
        return not y or np.ndim(y[0]) == 0
    return np.ndim(y) == 1 and not is_sparse(y)
