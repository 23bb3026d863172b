"""What scaling and principal components learn from the rows."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._validate import is_sparse, read_only
from ..evaluate.moments import moments_of
from ..tables.averages import column_quantiles

_QUARTILES = 0.25, 0.5, 0.75
_SMALL_SIDE = 500


class Scaling(NamedTuple):
    center: Array
    spread: Array
    is_flat: Array  # the columns that have no spread to divide by


class Components(NamedTuple):
    mean: Array
    axes: Array  # [component, column]
    variance_shares: Array


def scaling(values: Any, kind: str, weights: Array | None) -> Scaling:
    """Dense `values` may have NaN, but not a whole column of it. Sparse ones are not centred."""
    sparse = is_sparse(values)
    if sparse:
        low, high = (ends.toarray().ravel() for ends in (values.min(axis=0), values.max(axis=0)))
    else:
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if kind == "standard":
        center, spread = mean_and_deviation(values, weights)
    elif kind == "minmax":
        center, spread = low, high - low
    elif sparse:
        raise ValueError("sparse data has no quartiles to scale by: pass scale='standard'")
    else:
        first, center, third = column_quantiles(values, _QUARTILES, weights)
        spread = third - first
    is_flat = (low == high) | (spread == 0)
    center = np.zeros(len(low)) if sparse else center
    return Scaling(center, np.where(is_flat, 1.0, spread), is_flat)


def mean_and_deviation(values: Any, weights: Array | None) -> tuple[Array, Array]:
    """Of the cells that each column has. `values` are dense, or CSR."""
    n = values.shape[0]
    values = values if is_sparse(values) else read_only(np.ascontiguousarray(values))
    weights = np.ones(n) if weights is None else weights
    unit, (weight,), (mean,), (squares,) = moments_of(values, np.zeros(n, np.int64), weights)
    with np.errstate(invalid="ignore"):
        return mean * unit, np.sqrt(squares / weight) * unit


def components(values: Any, count: int, weights: Array | None) -> Components:
    """Return the exact principal axes of complete rows, the same on every run."""
    from sklearn.decomposition import PCA

    sparse, mean = is_sparse(values), np.zeros(values.shape[1])
    most = min(values.shape) - sparse
    if count > most:
        raise ValueError(
            "pca={} is too many: {:,} rows of {:,} columns give at most {:,} components".format(
                count, *values.shape, most
            )
        )
    if sparse and weights is not None:
        raise ValueError("pca= cannot weigh sparse rows")
    unit = 2.0 ** np.frexp(max(-values.min(), values.max()))[1].clip(-1000, 1000)
    values = values / unit  # keeps the squares in range
    if not sparse:  # here, because the covariance would lose a large offset's digits
        mean = np.average(values, axis=0, weights=weights)
        values -= mean
    if values.min() == values.max():
        raise ValueError("all rows are equal, so pca= finds no components")
    if weights is not None:  # mirrored rows have the mean 0, and these the weighted covariance
        values *= np.sqrt(weights / weights.max())[:, None]
        values = np.vstack([values, -values])
    rows, columns = values.shape
    if sparse or (most > _SMALL_SIDE and 10 * count < most):
        solver = "arpack"
    else:
        solver = "covariance_eigh" if rows >= 10 * columns else "full"
    fitted = PCA(count, svd_solver=solver, random_state=0).fit(values)
    mean = fitted.mean_ if sparse else mean
    return Components(mean * unit, fitted.components_, fitted.explained_variance_ratio_)
