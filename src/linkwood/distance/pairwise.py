"""Whole matrices of distances."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from .across import quickest_formula, table_in_parts
from .distances import Distances, PointDistances
from .filling import fill_matrix
from .measure import measure, measure_source, two_tables
from .metrics import canonical_metric
from .pairs import Pairs, condensed_row_starts, condensed_size, point_pairs
from .tabulate import CrossPairs, Tabulated, require_table


def pdist(
    X: Any,
    metric: Any = None,
    *,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Array:
    """Return the distances between all rows of `X`, in SciPy's condensed order.

    `metric` is a name (Euclidean by default) or a function of two rows; `options` are its own,
    such as `p` for Minkowski. With `missing="pairwise"`, two rows are compared on the columns in
    which neither has NaN.
    """
    with Run(n_jobs, max_memory, progress) as run:
        distances = measure(X, metric, options, run)
        if isinstance(distances, Tabulated):
            return distances.hand_over()
        advice = "Clustering from the rows themselves does not need it."
        return distances.unscale(condensed_matrix(distances, run, advice))


def cdist(
    A: Any,
    B: Any,
    metric: Any = None,
    *,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Array:
    """Return the distance from each row of `A` to each row of `B`. See `pdist`.

    Whatever a metric takes from whole columns, such as Gower's ranges, comes from both tables.
    """
    name = canonical_metric(metric)
    with Run(n_jobs, max_memory, progress) as run:
        source = two_tables(A, B, name, ("A", "B"))._replace(pooled=True)
        rows, columns = (table.values.shape[0] for table in reversed(source.tables))
        require_table(rows, columns, run)
        if (table := table_in_parts(source, name, options, run)) is not None:
            return table
        distances = measure_source(source, name, options, run)
        return _table_of_queries(distances, rows, columns, run)


def condensed_matrix(distances: Distances, run: Run, advice: str) -> Array:
    """Return a new condensed matrix of the distances, as kernels read them."""
    n = distances.n
    run.require(8 * condensed_size(n), f"The distance matrix of {n:,} rows", advice)
    matrix = np.empty(condensed_size(n))
    pairs, work = distances.pairs, distances.work_per_pair
    fill_matrix(pairs, work, np.arange(n), n, True, condensed_row_starts(n), matrix, run)
    return matrix


def _table_of_queries(distances: Distances, queries: int, columns: int, run: Run) -> Array:
    """The distances are those of `columns` rows, followed by the queries."""
    pairs: Pairs
    if isinstance(distances, PointDistances):
        pairs = point_pairs(
            quickest_formula(distances.formula, distances.points.shape[1]), distances.points
        )
    elif isinstance(pairs := distances.pairs, CrossPairs) and distances.exponent == 0:
        return pairs.table
    table, rows = np.empty(queries * columns), np.arange(columns, distances.n)
    row_start = np.arange(-columns, queries) * columns
    fill_matrix(pairs, distances.work_per_pair, rows, columns, False, row_start, table, run)
    return distances.unscale(table.reshape(queries, columns))
