"""The rows on which a number of clusters is chosen: all of them, or a sample."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import Names, as_weights, is_sparse
from ..distance.formulas import BOUNDED_BY_BOXES, GreatCircle
from ..distance.gower import mixed_table
from ..distance.measure import Distances, PointDistances, measure
from ..distance.metrics import METRICS, canonical_metric
from ..distance.source import numeric_table
from .answers import blurred_answers
from .coordinates import MOST_AXES, principal_coordinates, scaled_coordinates, unrounded
from .sampling import sample_of, take_distances, take_rows


class Scored(NamedTuple):
    rows: Array  # of the user's table
    distances: Distances
    weights: Array
    whole_weight: float  # of all the table's rows
    points: Any  # None if there are only distances; else dense and centred, or sparse
    exponent: int  # the points are the rows times 2^exponent
    components: Array | None  # the points' principal components
    coordinates: Array  # a layout that follows the metric, without the marks of rounding


def scored_rows(
    data: Any,
    whole: Distances,
    metric: Any,
    options: Mapping[str, Any],
    sample_weight: Any,
    size: int | None,
    generator: np.random.Generator,
    run: Run,
) -> Scored:
    name = canonical_metric(metric)
    weights = as_weights(1.0 if sample_weight is None else sample_weight, whole.n, whole.names)
    rows = sample_of(np.flatnonzero(weights), size, generator)
    if is_sparse(data):  # whose pairs are slow to read one by one
        sample = take_rows(data, rows)
        distances = measure(sample, name, options, run)
        points, exponent = _sparse_points(sample, name)
    else:
        distances = take_distances(whole, rows, run)
        points, exponent = _dense_points(distances, name)
    components = None if points is None else principal_coordinates(points, generator)
    if name == "gower":
        blurred = measure(_unrounded_table(data, rows, generator), name, options, run)
        coordinates = scaled_coordinates(blurred, generator, run)
    elif (answers := blurred_answers(points, generator)) is not None:
        coordinates = answers
    elif components is None or not _follows_points(distances, name):
        coordinates = unrounded(scaled_coordinates(distances, generator, run), generator)
    elif points.shape[1] <= MOST_AXES:
        coordinates = unrounded(points.toarray() if is_sparse(points) else points, generator)
    else:
        coordinates = components
    coordinates = coordinates - coordinates.mean(axis=0)
    return Scored(
        rows, distances, weights[rows], weights.sum(), points, exponent, components, coordinates
    )


def _unrounded_table(data: Any, rows: Array, generator: np.random.Generator) -> Any:
    table = mixed_table(data, Names()).values.iloc[rows].infer_objects()
    for at in np.flatnonzero([dtype.kind in "iuf" for dtype in table.dtypes]):
        column = table.iloc[:, [at]].to_numpy(np.float64, na_value=np.nan)
        table.isetitem(at, unrounded(column, generator)[:, 0])
    return table


def _follows_points(distances: Distances, name: Any) -> bool:
    if isinstance(distances, PointDistances):
        return isinstance(distances.formula, (*BOUNDED_BY_BOXES, GreatCircle))
    return name in ("euclidean", "sqeuclidean", "cosine")


def _dense_points(distances: Distances, name: Any) -> tuple[Array | None, int]:
    if not isinstance(distances, PointDistances):
        return None, 0
    points = distances.points - distances.points[0]  # exactly zero in a constant column
    points -= points.mean(axis=0)
    shift = -int(np.frexp(np.abs(points).max())[1])
    return np.ldexp(points, shift), shift + distances.exponent // max(METRICS[name].degree, 1)


def _sparse_points(sample: Any, name: Any) -> tuple[Any, int]:
    if name not in METRICS or not (METRICS[name].degree or name == "cosine"):
        return None, 0
    points = numeric_table(sample, Names()).values
    points = points[:, np.union1d(points.indices, [0])]
    shift = -int(np.frexp(np.abs(points.data).max(initial=0.0))[1])
    points.data = np.ldexp(points.data, shift)
    if name != "cosine":
        return points, shift
    points.data /= np.sqrt(points.power(2).sum(axis=1)).repeat(np.diff(points.indptr))
    return points, 0
