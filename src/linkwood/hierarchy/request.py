"""Carry out one request for an agglomerative tree: check it, run an engine, give the heights."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.remote import Workers
from .._runtime.run import Run
from .._validate import Names, as_weights
from ..distance.formulas import BOUNDED_BY_BOXES, ChiSquare
from ..distance.measure import Distances, PointDistances, measure
from ..distance.metrics import METRICS, canonical_metric
from ..distance.scale import unscale
from ..distance.source import numeric_table
from ..tree.build import linkage_matrix, new_merges
from . import choice, distributable, rules
from .constraints import adjacent_rows
from .engines.graph import edge_lengths, merge_adjacent
from .engines.matrix import row_costs
from .engines.medians import PairwiseMedians, merge_by_medians
from .engines.midpoints import merge_midpoints
from .engines.recomputed import merge_recomputing
from .job import Job
from .methods import METHODS, Method
from .objective import ObjectiveRises
from .vectors import MeanVectors
from .weights import without_equal_rows, without_weightless_rows

_ORDINARY_WEIGHT_BITS = 40


class Request(NamedTuple):
    data: Any
    method: Method
    metric: Any
    options: Mapping[str, Any]  # the metric's own, and `missing`
    sample_weight: Any = None
    connectivity: Any = None
    objective: Callable[[Any], float] | None = None
    client: Any = None
    on_matrix: bool = False  # if it fits, whatever else may be faster


def carry_out(request: Request, run: Run, height: float = np.inf) -> tuple[Array, Distances]:
    """Return the linkage matrix. Merges above `height` may be left out, and made at infinity."""
    method = _method_for(request)
    if request.client is None:
        distances = _measured(request, run)
        return _linkage(request, method, distances, height, run), distances
    distributable.check_method(method, request.metric, request._asdict() | dict(request.options))
    with Workers(request.client) as workers:
        request = request._replace(data=workers.fetch(request.data))
        distances = _measured(request, run)
        distributable.check_data(request.data, distances)
        return _linkage(request, method, distances, height, run, workers), distances


def _linkage(
    request: Request,
    method: Method,
    distances: Distances,
    height: float,
    run: Run,
    workers: Workers | None = None,
) -> Array:
    n = distances.n
    weights, weight_exponent = _weights_for(request, distances)
    exponent = method.power * distances.exponent
    if isinstance(method.rule, rules.Ward | rules.Ess):
        exponent += weight_exponent // 2 if method.root else weight_exponent
    limit = np.inf if height == np.inf else _cost_above(height, exponent, method.root)
    job = Job(method.rule, distances, weights, np.arange(n), limit, new_merges(n), run, workers)

    edges = None
    if request.connectivity is not None:
        edges = adjacent_rows(request.connectivity, request.data, n)
    elif request.sample_weight is not None:
        job = without_weightless_rows(job)
    if method.ignores_weight and request.sample_weight is not None:
        job = job._replace(weights=np.ones(job.distances.n))
    first = job.merges.made[0]
    if job.distances.n > 1:
        _merge(job, request, method, edges)

    heights = job.merges.height[: job.merges.made[0]]
    if distances.exponent and (method.root or method.power == 2):
        _refuse_vanished_squares(job, distances, first)
    never_fall = method.reducible and edges is None and request.objective is None
    _costs_to_heights(heights, method.root, never_fall)
    unscale(heights, exponent)
    return linkage_matrix(job.merges)


def _method_for(request: Request) -> Method:
    """Refuse what has no meaning."""
    method, metric = request.method, canonical_metric(request.metric)
    euclidean = metric in ("euclidean", "nan_euclidean") or (
        metric == "minkowski" and request.options.get("p", 2) == 2
    )
    if isinstance(method.rule, rules.Centroid) and not euclidean and metric != "precomputed":
        raise ValueError(
            f"method {method.name!r} requires Euclidean distance; 'midpoint' takes any metric"
        )
    if method.name == "midpoint" and metric in ("precomputed", "gower"):
        raise ValueError(
            f"method 'midpoint' averages rows of numbers, which metric {metric!r} does not have; "
            "for Euclidean distances, 'median' is the same"
        )
    if request.objective is not None:
        if not callable(request.objective):
            raise TypeError(f"objective must be a function of rows, not {request.objective!r}")
        if method.name != "ward" or not euclidean or request.sample_weight is not None:
            raise ValueError(
                "an objective defines the costs by itself: it goes with method 'ward', and takes "
                "no metric or sample_weight"
            )
    if method.name == "flexible" and request.sample_weight is not None:
        raise ValueError(
            "method 'flexible' takes no sample_weight: its heights depend on the order in which "
            "repeated rows merge"
        )
    complete_rows = metric != "nan_euclidean" and request.options.get("missing") != "pairwise"
    same_as_median = method.name == "midpoint" and euclidean and complete_rows
    return METHODS["median"] if same_as_median and "w" not in request.options else method


def _measured(request: Request, run: Run) -> Distances:
    distances = measure(request.data, request.metric, request.options, run)
    if request.objective is None:
        return distances
    return Distances(None, distances.n, 0, distances.names)  # an objective is in its own units


def _weights_for(request: Request, distances: Distances) -> tuple[Array, int]:
    """Return the weights, times an even power of two, and its exponent."""
    if request.sample_weight is None:
        return np.ones(distances.n), 0
    weights = as_weights(request.sample_weight, distances.n, distances.names)
    if request.connectivity is not None and not weights.all():
        rows = distances.names.list_rows(np.flatnonzero(weights == 0))
        raise ValueError(f"with connectivity every weight must be above 0, unlike that of {rows}")
    bits = math.frexp(weights.max())[1]
    exponent = 0 if abs(bits) < _ORDINARY_WEIGHT_BITS else -bits // 2 * 2
    return np.ldexp(weights, exponent), exponent


def _cost_above(height: float, exponent: int, root: bool) -> float:
    """Return a cost above that of any merge at `height`, however it was rounded."""
    with np.errstate(all="ignore"):
        scaled = np.ldexp(max(height, 0.0), exponent)
        return float((scaled * scaled if root else scaled) * (1 + 1e-9) + 2.0**-1000)


def _merge(job: Job, request: Request, method: Method, edges: Array | None) -> None:
    if request.objective is not None:
        rises = ObjectiveRises(request.objective, _table(request), job.distances.names)
        if edges is None:
            merge_recomputing(job, rises, rises.of_rows(job))
        else:
            merge_adjacent(job, rises, edges)
    elif method.name == "midpoint":
        _merge_midpoints(job, request, edges)
    elif method.name == "pairwise-median":
        if edges is None:
            merge_by_medians(job)
        else:
            merge_adjacent(job, PairwiseMedians(job), edges)
    elif edges is None:
        choice.merge_freely(job, method, request.on_matrix)
    else:
        choice.merge_on_graph(job, edges)


def _merge_midpoints(job: Job, request: Request, edges: Array | None) -> None:
    metric, distances = canonical_metric(request.metric), job.distances
    if (
        edges is None
        and isinstance(distances, PointDistances)
        and isinstance(distances.formula, (*BOUNDED_BY_BOXES, ChiSquare))
    ):
        if METRICS[metric].degree:  # the points are the rows themselves, up to a factor
            job = without_equal_rows(job, add_weights=False)
            merge_midpoints(job, None)
            return
        if metric in ("cosine", "correlation"):
            rows = _table(request)[job.names]
            centre = rows.mean(axis=1, keepdims=True) if metric == "correlation" else 0.0
            merge_midpoints(job, np.einsum("ij,ij->i", rows - centre, distances.points))
            return
    vectors = MeanVectors(job, _table(request), metric, request.options)
    if edges is None:
        merge_recomputing(job, vectors, row_costs(job))
    else:
        merge_adjacent(job, vectors, edges)


def _refuse_vanished_squares(job: Job, distances: Distances, first: int) -> None:
    steps = slice(first, job.merges.made[0])
    lengths = edge_lengths(
        distances, job.merges.rows[steps][job.merges.height[steps] < 2.0**-1000], job.run
    )
    if ((lengths > 0) & (lengths < 2.0**-500)).any():
        raise ValueError("the distances span too wide a range for float64 to hold their squares")


def _table(request: Request) -> Any:
    return numeric_table(request.data, Names()).values.astype(np.float64, copy=False)


@kernel
def _costs_to_heights(costs: Array, root: bool, never_fall: bool) -> None:
    lowest = 0.0  # rounding must not make a height negative, or a monotone tree fall
    for step, cost in enumerate(costs):
        cost = cost if cost > lowest else lowest
        costs[step] = np.sqrt(cost) if root else cost
        lowest = cost if never_fall else 0.0
