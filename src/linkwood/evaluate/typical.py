"""The rows that lie most centrally in each cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import is_sparse, read_only
from ..distance.formulas import SUMS_OF_SQUARES, GreatCircle
from ..distance.measure import PointDistances, measure
from .labels import members_of
from .moments import Moments, moments_of, off_centre, remove_offsets
from .sampling import sample_of, take_distances, take_rows
from .sums import MOST_ROWS_FOR_MATRIX, distance_sums, square_matrix

MOST_COMPARED = 2000
_SAMPLED = 10_000


def nearest_to_means(numbers: Any, group_of: Array, moments: Moments, count: int) -> list[Array]:
    if not is_sparse(numbers):
        return _least_of_groups(off_centre(numbers, group_of, moments), group_of, count)
    groups = members_of(group_of)
    numbers, found = numbers / moments.unit.max(), []
    for rows, mean in zip(groups, moments.mean * (moments.unit / moments.unit.max())):
        block = numbers[rows]
        mean = mean - remove_offsets(block)
        found.append(_least(rows, block.power(2).sum(axis=1) - 2 * (block @ mean), count))
    return found


def most_central(
    data: Any,
    metric: Any,
    options: Mapping[str, Any],
    groups: Sequence[Array],
    weights: Array,
    count: int,
    run: Run,
) -> list[Array]:
    """Where the metric has means, return the rows nearest to them. Otherwise return those with
    the least mean distance to the others, in a large cluster among a fixed sample."""
    distances = measure(data, metric, options, run)
    if distances.n != len(weights):
        raise ValueError(f"data has {distances.n:,} rows, but there are {len(weights):,} labels")
    if isinstance(distances, PointDistances) and isinstance(
        distances.formula, (*SUMS_OF_SQUARES, GreatCircle)
    ):
        return [_nearest_to_mean(distances.points, rows, weights, count) for rows in groups]

    def sums() -> Iterator[tuple[Array, Array]]:
        if distances.n <= MOST_ROWS_FOR_MATRIX:
            matrix = square_matrix(distances, run)
            yield from ((rows, weights[rows] @ matrix[np.ix_(rows, rows)]) for rows in groups)
            return
        for members in groups:
            rows = sample_of(members, MOST_COMPARED, np.random.default_rng(0))
            if is_sparse(data):
                among = measure(take_rows(data, rows), metric or "euclidean", options, run)
            else:
                among = take_distances(distances, rows, run)
            yield rows, distance_sums(among, np.zeros_like(rows), weights[rows], run)[0]

    return [_least(rows, totals, count) for rows, totals in sums()]


def _nearest_to_mean(points: Array, rows: Array, weights: Array, count: int) -> Array:
    block, together = read_only(points.take(rows, axis=0)), np.zeros(len(rows), np.int64)
    moments = moments_of(block, together, weights[rows])
    return _least(rows, off_centre(block, together, moments), count)


def _least_of_groups(values: Array, group_of: Array, count: int) -> list[Array]:
    if len(values) < 2 * _SAMPLED:
        rows = np.arange(len(values))
    else:  # a sample's least values rule out most rows
        drawn = sample_of(np.arange(len(values)), _SAMPLED, np.random.default_rng(0))
        limits, sample = np.full(group_of.max() + 2, np.inf), values[drawn]
        for group, members in enumerate(members_of(group_of[drawn])):
            if len(members) >= count:
                limits[group] = np.partition(sample[members], count - 1)[count - 1]
        rows = np.flatnonzero(values <= limits[group_of])
    return [_least(rows[at], values[rows[at]], count) for at in members_of(group_of[rows])]


def _least(rows: Array, values: Array, count: int) -> Array:
    if len(rows) > count:
        near = values <= np.partition(values, count)[count]
        rows, values = rows[near], values[near]
    return rows[values.argsort(kind="stable")[:count]]
