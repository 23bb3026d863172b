"""From a user's data and metric to the distances that every algorithm starts from."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import (
    Names,
    as_numbers,
    check_table_shape,
    is_sparse,
    names_of,
    read_only,
    unknown_name,
    without_carried,
)
from .distances import Distances, PointDistances
from .foreign import function_distances, scipy_distances
from .gower import gower_distances, mixed_table
from .incomplete import angles_on_shared_columns, on_shared_columns
from .metrics import METRICS, canonical_metric, check_options
from .points import directed, fit_formula
from .precomputed import looks_like_distances, matrix_pairs
from .scale import extent_of
from .shared_ranks import spearman_on_shared_columns
from .source import Source, Table, check_same_columns, numeric_table, refuse_dask
from .sparse import sparse_distances

__all__ = ["Distances", "PointDistances", "measure", "measure_across"]

_MISSING = ("error", "pairwise")
_NOT_WEIGHTED_BY_SCIPY = ("nan_euclidean", "spearman", "chisquare", "haversine")
_NAN_IS_OPTIONAL = "pass missing='pairwise' to compare rows on the columns that both have"


def measure(data: Any, metric: Any, options: Mapping[str, Any], run: Run) -> Distances:
    """Check `data`, and return the distances between its rows."""
    refuse_dask(data)
    data = without_carried(data, metric)
    name, names = canonical_metric(metric), names_of(data)
    if name == "precomputed":
        return _from_matrix(data, names, options, run)
    table = (mixed_table if name == "gower" else numeric_table)(data, names)
    if metric is None and looks_like_distances(table.values, run):
        raise ValueError(
            "the data looks like a distance matrix (square, symmetric, zero diagonal). Pass "
            "metric='precomputed' if it is one, or metric='euclidean' if its rows are points"
        )
    return measure_source(Source(table), name, options, run)


def measure_across(
    queries: Any, data: Any, metric: Any, options: Mapping[str, Any], run: Run, first_row: int = 0
) -> tuple[Distances, int]:
    """Return distances for the rows of `data` followed by those of `queries`, and where the
    queries begin.

    Only the pairs of a query and a row of `data` are sure to have a distance. Whatever a metric
    takes from whole columns, such as Gower's ranges, comes from `data` alone.
    """
    name = canonical_metric(metric)
    source = two_tables(queries, data, name, ("the new rows", "the fitted rows"), first_row)
    return measure_source(source, name, options, run), source.first_query


def two_tables(
    queries: Any, data: Any, name: Any, titles: tuple[str, str], first_row: int = 0
) -> Source:
    """Errors count the queries from `first_row`, since they may be a block of a larger table."""
    if name == "precomputed":
        raise ValueError("distances between two tables of rows cannot be precomputed")
    queries, data = without_carried(queries, name), without_carried(data, name)
    query_table = _table_of(queries, name, titles[0], first_row)
    data_table = _table_of(data, name, titles[1], 0)
    check_same_columns(data_table, query_table)
    return Source(data_table, query_table)


def _table_of(data: Any, name: Any, title: str, first_row: int) -> Table:
    refuse_dask(data)
    names = Names(*names_of(data)[:2], title, first_row)
    if name == "gower":
        return mixed_table(data, names)
    if type(data) is np.ndarray and data.dtype == bool:  # as floats, they are eight times the size
        check_table_shape(data.shape)
        return Table(data, names)
    return numeric_table(data, names)


def measure_source(source: Source, name: Any, options: Mapping[str, Any], run: Run) -> Distances:
    options, pairwise = _split_missing(options)
    if name == "gower":
        check_options(name, options, ("asymmetric", "w"))
        return gower_distances(source, run, **options)
    if callable(name):  # a user's function may give NaN a meaning
        return function_distances(name, options, source, run)
    if name not in METRICS or ("w" in options and name not in _NOT_WEIGHTED_BY_SCIPY):
        weighted = " with weights" if name in METRICS else ""
        _refuse_non_finite(source, f"metric {name!r}{weighted} cannot skip missing cells")
        return scipy_distances(name, options, source, run)
    check_options(name, options, METRICS[name].options)
    if source.sparse:
        return _from_sparse(source, name, options, run)
    return _from_dense(source, name, options, pairwise or name == "nan_euclidean", run)


def _split_missing(options: Mapping[str, Any]) -> tuple[Mapping[str, Any], bool]:
    """Return the metric's own options, and whether missing cells are to be skipped."""
    own = dict(options)
    missing = own.pop("missing", "error")
    if own.get("w", 0) is None:  # SciPy's way to say that there are no weights
        del own["w"]
    if missing not in _MISSING:
        raise unknown_name("value of missing", missing, _MISSING)
    return own, missing == "pairwise"


def _refuse_non_finite(source: Source, about_nan: str | None) -> None:
    """Refuse infinities, and NaN too if there is something to say about it."""
    if about_nan is not None:
        source.refuse_cells(np.isnan, about_nan)
    source.refuse_cells(np.isinf, "every value must be a finite number")


def _from_matrix(matrix: Any, names: Names, options: Mapping[str, Any], run: Run) -> Distances:
    check_options("precomputed", _split_missing(options)[0])
    if is_sparse(matrix):
        raise ValueError(
            "a precomputed distance matrix must be dense: in a sparse one, an empty cell could "
            "mean a distance of 0 or an unknown one"
        )
    pairs, exponent = matrix_pairs(as_numbers(matrix, names), names, run)
    return Distances(pairs, len(pairs.row_start), exponent, names)


def _from_dense(
    source: Source, name: str, options: Mapping[str, Any], pairwise: bool, run: Run
) -> Distances:
    metric = METRICS[name]
    rows = source.dense_rows(copy=metric.direct is not None)
    extent = extent_of(read_only(rows), run)
    complete = extent.largest < np.inf
    if not complete:
        advice = None if pairwise else _NAN_IS_OPTIONAL
        _refuse_non_finite(source, "a place needs both values" if name == "haversine" else advice)
        extent = extent_of(read_only(rows[rows == rows]), run)
    if metric.check is not None:
        metric.check(source)
    if metric.direct is not None:
        if not complete:
            return _angles_with_gaps(rows, name, source, run)
        background = directed(rows, metric, source, run)
        if name != "cosine":
            rows += background[:, None]
    formula, rows, exponent = fit_formula(rows, rows.shape[1], extent, metric, options, run)
    if complete:
        return PointDistances(formula, rows, exponent, source.names)
    return on_shared_columns(formula, rows, exponent, source, run)


def _angles_with_gaps(rows: Array, name: str, source: Source, run: Run) -> Distances:
    if name == "spearman":
        return spearman_on_shared_columns(rows, source, run)
    return angles_on_shared_columns(rows, name == "correlation", source, run)


def _from_sparse(source: Source, name: str, options: Mapping[str, Any], run: Run) -> Distances:
    if name == "haversine":
        raise ValueError("haversine takes a dense table of latitudes and longitudes")
    metric, rows = METRICS[name], source.sparse_rows()
    extent = extent_of(read_only(rows.data), run)
    if not extent.largest < np.inf:
        _refuse_non_finite(source, "sparse data cannot have missing cells")
    if metric.check is not None:
        metric.check(source)
    background = None if metric.direct is None else directed(rows, metric, source, run)
    formula, rows.data, exponent = fit_formula(
        rows.data, rows.shape[1], extent, metric, options, run
    )
    return sparse_distances(formula, rows, background, exponent, source.names)
