"""The rows that lie most centrally in each cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.run import Run
from .._validate import is_sparse
from ..distance.formulas import SUMS_OF_SQUARES, GreatCircle
from ..distance.measure import PointDistances, measure
from .moments import moments_of, units_of
from .sampling import sample_of, take_distances, take_rows
from .sums import MOST_ROWS_FOR_MATRIX, distance_sums, square_matrix

MOST_COMPARED = 2000


def nearest_to_means(
    numbers: Any, groups: Sequence[Array], weights: Array, count: int
) -> list[Array]:
    unit = units_of(numbers)
    return [_least(rows, _off_centre(numbers, rows, weights, unit), count) for rows in groups]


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
        return nearest_to_means(distances.points, groups, weights, count)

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


def _off_centre(numbers: Any, rows: Array, weights: Array, unit: Array) -> Array:
    """Return values that order the rows by their distance from their mean."""
    if is_sparse(numbers):
        block, shares = numbers[rows] / unit.max(), weights[rows] / weights[rows].sum()
        return block.power(2).sum(axis=1) - 2 * (block @ (block.T @ shares))
    weight, mean, squares = moments_of(numbers, rows, weights, unit)
    with np.errstate(invalid="ignore", under="ignore"):
        spread = np.nan_to_num(np.sqrt(squares / weight))
        scale = np.where(spread > 0, unit, 0.0) / ((spread * unit).max() or 1.0)
    _sum_squares(numbers, rows, 1 / unit, mean, spread, scale, found := np.empty(len(rows)))
    return found


@kernel
def _sum_squares(
    numbers: Array, rows: Array, factor: Array, mean: Array, spread: Array, scale: Array, out: Array
) -> None:
    """A missing cell is taken to lie as far out as the column's other cells do on average."""
    for at in range(len(rows)):
        total = 0.0
        for column in range(len(factor)):
            gap = numbers[rows[at], column] * factor[column] - mean[column]
            gap = (gap if gap == gap else spread[column]) * scale[column]
            total += gap * gap
        out[at] = total


def _least(rows: Array, values: Array, count: int) -> Array:
    if len(rows) > count:
        near = values <= np.partition(values, count)[count]
        rows, values = rows[near], values[near]
    return rows[values.argsort(kind="stable")[:count]]
