"""SciPy's other metrics, and a user's function of two rows."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.lanes import WIDTH, load, store
from .._runtime.run import Run, spans_by_work
from .._validate import is_sparse, names_of, read_only
from .distances import Distances
from .formulas import Euclidean, Formula, Manhattan, Minkowski, SquaredEuclidean
from .metrics import METRICS, check_options
from .scale import extent_of, is_ordinary
from .source import Source, numeric_table
from .tabulate import tabulate, tabulate_formula
from .tabulated_formulas import BrayCurtis, ColumnWeighted, JensenShannon, Mismatches, Yule

_SCIPY_NAMES = {"manhattan": "cityblock"}
_STATISTICS = {"seuclidean": "V", "mahalanobis": "VI"}
_OPTIONS = {
    "minkowski": ("w", "p"),
    "jensenshannon": (),
    "seuclidean": ("V",),
    "mahalanobis": ("VI",),
}
_MISMATCHES = {
    "dice": (2.0, 1.0, 0.0, 0.0),
    "rogerstanimoto": (1.0, 2.0, 1.0, 0.0),
    "russellrao": (1.0, 1.0, 0.0, 1.0),
    "sokalsneath": (1.0, 2.0, 0.0, 0.0),
}
ON_SETS = (*_MISMATCHES, "yule")
_SUMS: dict[Any, Formula] = {
    "euclidean": Euclidean(),
    "sqeuclidean": SquaredEuclidean(1.0),
    "manhattan": Manhattan(),
}
_REASON = "the metric gives {}"
_ORDINARY_EXPONENT = 64
_MOST_EXPONENT_TO_SQUARE = 450


def function_distances(
    function: Callable[..., float], options: Mapping[str, Any], source: Source, run: Run
) -> Distances:
    block = partial(_block, _rows_of(source, copy=True), function, options)
    return tabulate(block, _REASON, source, run, users_code=True)


def scipy_distances(name: str, options: Mapping[str, Any], source: Source, run: Run) -> Distances:
    check_options(name, options, _OPTIONS.get(name, ("w",)))
    rows, exponent = _rows_of(source, copy=name in METRICS), 0
    if name in _STATISTICS and options.get(_STATISTICS[name]) is None:
        if is_sparse(rows):
            raise ValueError(f"{name} on sparse data needs the option {_STATISTICS[name]}")
        if not is_ordinary(extent_of(read_only(rows), run)):
            # The columns' units cancel, and near 1 their squares cannot leave float64's range.
            rows = np.ldexp(rows, -np.frexp(np.abs(rows[source.fitted]).max(axis=0))[1])
        options = {_STATISTICS[name]: _statistic(name, rows[source.fitted], source)}
    elif name in ON_SETS:
        rows = (rows != 0).astype(np.float64)
    elif name in METRICS:
        values = rows.data if is_sparse(rows) else rows
        size = math.frexp(np.abs(values).max(initial=0))[1]
        if abs(size) > _ORDINARY_EXPONENT:
            np.ldexp(values, -size, out=values)
            exponent = -size * METRICS[name].degree
    block = partial(_block, rows, _SCIPY_NAMES.get(name, name), options)
    if options:
        block(slice(1), slice(1))  # so that SciPy checks them
    if not source.sparse and (compiled := _compiled_form(name, options, rows, source)):
        distances = tabulate_formula(*compiled, _REASON, source, run)
    else:
        work = rows.shape[1] if name == "mahalanobis" else 1
        distances = tabulate(block, _REASON, source, run, work_per_cell=work)
    distances.exponent += exponent
    return distances


def column_statistics(data: Any, name: Any, options: Mapping[str, Any]) -> dict[str, Array]:
    """Return as an option what a metric takes from all rows, for measuring against a few."""
    if not isinstance(name, str) or name not in _STATISTICS:
        return {}
    if options.get(_STATISTICS[name]) is not None:
        return {}
    source = Source(numeric_table(data, names_of(data)))
    rows = source.dense_rows(copy=False)
    if np.abs(np.frexp(np.abs(rows).max(axis=0))[1]).max() > _MOST_EXPONENT_TO_SQUARE:
        raise ValueError(f"float64 cannot hold the variances that {name} keeps: rescale the data")
    return {_STATISTICS[name]: _statistic(name, rows, source)}


def _compiled_form(
    name: str, options: Mapping[str, Any], rows: Array, source: Source
) -> tuple[Formula, Array] | None:
    """Return a formula and its rows, or None if the metric is left to SciPy."""
    columns = float(rows.shape[1])
    if "w" in options:
        formula, p = _SUMS.get(name), options.get("p", 2)
        if name == "minkowski" and p < math.inf:
            formula = Manhattan() if p == 1 else Euclidean() if p == 2 else Minkowski(float(p))
        weights = np.array(options["w"], np.float64).reshape(-1)
        if formula is None or len(weights) != columns:
            return None
        return ColumnWeighted(formula, weights), rows
    if name == "seuclidean":
        with np.errstate(all="ignore"):
            return ColumnWeighted(Euclidean(), 1 / np.array(options["V"], np.float64)), rows
    if name == "mahalanobis":
        return _whitened(rows, np.array(options["VI"], np.float64), source)
    if name == "jensenshannon":
        with np.errstate(all="ignore"):  # a row without shares is refused later, by its pair
            shares = rows / np.einsum("ij->i", rows)[:, None]
        return (JensenShannon(), shares) if rows.min() >= 0 else None
    formula = plain_formula(name, rows.shape[1])
    return None if formula is None else (formula, rows)


def plain_formula(name: str, columns: int) -> Formula | None:
    """Return the formula of a metric that takes nothing from whole rows or columns."""
    if name in _MISMATCHES:
        return Mismatches(float(columns), *_MISMATCHES[name])
    if name == "yule":
        return Yule(float(columns))
    return BrayCurtis() if name == "braycurtis" else None


def _whitened(rows: Array, inverse: Array, source: Source) -> tuple[Formula, Array] | None:
    """Turn the rows so that their Mahalanobis distance is Euclidean, if VI is positive definite."""
    if inverse.shape != (rows.shape[1],) * 2:
        return None
    sample = rows[: source.first_query : source.first_query // 64 + 1]
    with np.errstate(all="ignore"):
        try:
            root = np.ascontiguousarray(np.linalg.cholesky((inverse + inverse.T) / 2))
        except np.linalg.LinAlgError:
            return None
    turned = np.zeros(rows.shape)
    centre = np.sort(sample, axis=0)[len(sample) // 2]
    for top, bottom in spans_by_work(len(rows), root.size):
        _multiply(read_only(rows[top:bottom]), centre, root, turned[top:bottom])
    return Euclidean(), turned


@kernel
def _multiply(rows: Array, centre: Array, matrix: Array, out: Array) -> None:
    """Unlike BLAS, this gives equal rows the same bits wherever they stand."""
    whole = len(centre) // WIDTH * WIDTH
    for i in range(len(rows)):
        for left in range(0, whole, WIDTH):
            sums = load(out, i, left)
            for j in range(len(centre)):
                sums += (rows[i, j] - centre[j]) * load(matrix, j, left)
            store(sums, out, i, left)
        for j in range(len(centre)):
            for column in range(whole, len(centre)):
                out[i, column] += (rows[i, j] - centre[j]) * matrix[j, column]


def _rows_of(source: Source, copy: bool) -> Any:
    return source.sparse_rows() if source.sparse else source.dense_rows(copy)


def _block(rows: Any, metric: Any, options: Mapping[str, Any], these: slice, those: slice) -> Array:
    from scipy.spatial.distance import cdist

    parts = [rows[span].toarray() if is_sparse(rows) else rows[span] for span in (these, those)]
    with np.errstate(all="ignore"):  # an undefined distance is refused later, by its pair
        return cdist(*parts, metric, **options)


def _statistic(metric: str, rows: Array, source: Source) -> Array:
    """Return the variances or the inverse covariance, which SciPy would take from each block."""
    centred = rows - rows[0]  # exactly zero in a constant column
    centred -= np.einsum("ij->j", centred) / len(rows)
    squares = np.einsum("ij,ij->j", centred, centred)
    constant = np.flatnonzero(squares == 0)
    if len(constant):
        column = source.data.names.column(constant[0])
        raise ValueError(f"{metric} divides by each column's spread, but {column} is constant")
    if metric == "seuclidean":
        return squares / (len(rows) - 1)
    spreads = np.outer(np.sqrt(squares), np.sqrt(squares))
    correlations = centred.T @ centred / spreads
    if np.linalg.matrix_rank(correlations, hermitian=True) < rows.shape[1]:
        raise ValueError(
            "mahalanobis needs more rows than columns, and no column that is a combination of "
            "others; or pass the inverse covariance as VI"
        )
    return np.linalg.inv(correlations) / spreads * (len(rows) - 1)
