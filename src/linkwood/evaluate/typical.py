"""The rows that lie most centrally in each cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import is_sparse
from ..distance.formulas import SUMS_OF_SQUARES, GreatCircle
from ..distance.measure import PointDistances, measure
from .sampling import sample_of, take_distances, take_rows
from .scores import row_squares
from .sums import MOST_ROWS_FOR_MATRIX, distance_sums, square_matrix

_MOST_COMPARED = 2000


def nearest_to_means(
    numbers: Any, groups: Sequence[Array], weights: Array, count: int
) -> list[Array]:
    return [_least(rows, _off_centre(numbers[rows], weights[rows]), count) for rows in groups]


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
            rows = sample_of(members, _MOST_COMPARED, np.random.default_rng(0))
            if is_sparse(data):
                among = measure(take_rows(data, rows), metric or "euclidean", options, run)
            else:
                among = take_distances(distances, rows, run)
            yield rows, distance_sums(among, np.zeros_like(rows), weights[rows], run)[0]

    return [_least(rows, totals, count) for rows, totals in sums()]


def _off_centre(block: Any, weights: Array) -> Array:
    """Return values that order the rows, a copy of them, by their distance from their mean."""
    shares = weights / weights.sum()
    if is_sparse(block):
        block = block / (abs(block).max() or 1.0)
        return block.power(2).sum(axis=1) - 2 * (block @ (block.T @ shares))
    block = block.astype(np.float64, copy=False)
    if (missing := np.isnan(block)).any():
        present = np.maximum(shares @ ~missing, np.finfo(float).tiny)
        block = np.where(missing, 0.0, block - shares @ np.where(missing, 0.0, block) / present)
    else:
        block -= shares @ block
    block /= max(block.max(), -block.min()) or 1.0
    if not missing.any():
        return row_squares(block)
    # A missing cell is taken to lie as far out as the column's other cells do on average.
    return row_squares(block) + missing @ (shares @ block**2 / present)


def _least(rows: Array, values: Array, count: int) -> Array:
    if len(rows) > count:
        near = values <= np.partition(values, count)[count]
        rows, values = rows[near], values[near]
    return rows[values.argsort(kind="stable")[:count]]
