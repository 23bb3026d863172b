"""SciPy's other metrics, and a user's function of two rows."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import is_sparse
from .distances import Distances
from .metrics import METRICS, check_options
from .source import Source
from .tabulate import tabulate

_SCIPY_NAMES = {"manhattan": "cityblock"}
_STATISTICS = {"seuclidean": "V", "mahalanobis": "VI"}
_OPTIONS = {
    "minkowski": ("w", "p"),
    "jensenshannon": (),
    "seuclidean": ("V",),
    "mahalanobis": ("VI",),
}
_REASON = "the metric gives {}"
_ORDINARY_EXPONENT = 64


def function_distances(
    function: Callable[..., float], options: Mapping[str, Any], source: Source, run: Run
) -> Distances:
    block = partial(_block, _own_rows(source), function, options)
    return tabulate(block, _REASON, source, run, users_code=True)


def scipy_distances(name: str, options: Mapping[str, Any], source: Source, run: Run) -> Distances:
    check_options(name, options, _OPTIONS.get(name, ("w",)))
    rows, exponent = _own_rows(source), 0
    if name in _STATISTICS and options.get(_STATISTICS[name]) is None:
        if is_sparse(rows):
            raise ValueError(f"{name} on sparse data needs the option {_STATISTICS[name]}")
        # The columns' units cancel, and near 1 their squares cannot leave float64's range.
        rows = np.ldexp(rows, -np.frexp(np.abs(rows[source.fitted]).max(axis=0))[1])
        options = {_STATISTICS[name]: _statistic(name, rows[source.fitted], source)}
    elif name == "dice":  # SciPy's other metrics for booleans do this themselves
        rows = (rows != 0).astype(np.float64)
    elif name in METRICS:
        values = rows.data if is_sparse(rows) else rows
        size = math.frexp(np.abs(values).max(initial=0))[1]
        if abs(size) > _ORDINARY_EXPONENT:
            np.ldexp(values, -size, out=values)
            exponent = -size * METRICS[name].degree
    block = partial(_block, rows, _SCIPY_NAMES.get(name, name), options)
    work = rows.shape[1] if name == "mahalanobis" else 1
    distances = tabulate(block, _REASON, source, run, work_per_column=work)
    distances.exponent += exponent
    return distances


def _own_rows(source: Source) -> Any:
    return source.sparse_rows() if source.sparse else source.dense_rows(copy=True)


def _block(rows: Any, metric: Any, options: Mapping[str, Any], these: slice, those: slice) -> Array:
    from scipy.spatial.distance import cdist

    parts = [rows[span].toarray() if is_sparse(rows) else rows[span] for span in (these, those)]
    with np.errstate(all="ignore"):  # an undefined distance is refused later, by its pair
        return cdist(*parts, metric, **options)


def _statistic(metric: str, rows: Array, source: Source) -> Array:
    """Return the variances or the inverse covariance, which SciPy would take from each block."""
    constant = np.flatnonzero(rows.max(axis=0) == rows.min(axis=0))
    if len(constant):
        column = source.data.names.column(constant[0])
        raise ValueError(f"{metric} divides by each column's spread, but {column} is constant")
    if metric == "seuclidean":
        return rows.var(axis=0, ddof=1)
    if np.linalg.matrix_rank(np.corrcoef(rows.T)) < rows.shape[1]:
        raise ValueError(
            "mahalanobis needs more rows than columns, and no column that is a combination of "
            "others; or pass the inverse covariance as VI"
        )
    return np.linalg.inv(np.atleast_2d(np.cov(rows.T))).T
