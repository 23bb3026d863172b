"""What scaling and principal components learn from the rows. Only this needs scikit-learn."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._validate import is_sparse

# Beyond this, squares may overflow, or scikit-learn take a small spread for none.
_ORDINARY_EXPONENT = 20
_QUARTILES = np.array([0.25, 0.5, 0.75])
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
    from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

    sparse = is_sparse(values)
    if sparse:
        low, high = (ends.toarray().ravel() for ends in (values.min(axis=0), values.max(axis=0)))
    else:
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    unit = _unit(np.maximum(-low, high))
    if np.any(unit != 1):
        values = values.multiply(1 / unit).tocsr() if sparse else values / unit
    is_flat = low == high
    if kind == "standard":
        scaler = StandardScaler(with_mean=not sparse).fit(values, sample_weight=weights)
        center, spread = scaler.mean_, scaler.scale_
    elif kind == "minmax":
        scaler = MinMaxScaler().fit(np.array([low, high]) / unit)
        center, spread = scaler.data_min_, scaler.data_range_
    elif sparse:
        raise ValueError("sparse data has no quartiles to scale by: pass scale='standard'")
    elif weights is None:
        scaler = RobustScaler().fit(values)
        center, spread = scaler.center_, scaler.scale_
        for column in np.flatnonzero(spread == 1):  # which scikit-learn puts for none
            is_flat[column] = np.ptp(np.nanquantile(values[:, column], _QUARTILES)) == 0
    else:
        first, center, third = np.array([_quartiles(each, weights) for each in values.T]).T
        spread, is_flat = third - first, third == first
    center = np.zeros(len(unit)) if sparse else np.where(low == high, low, center * unit)
    return Scaling(center, np.where(is_flat, 1.0, spread * unit), is_flat)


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
    unit = float(_unit(np.maximum(-values.min(), values.max())))
    values = values / unit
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


def _unit(largest: Array) -> Array:
    exponent = np.frexp(largest)[1].clip(-1000, 1000)
    return np.ldexp(1.0, np.where(np.abs(exponent) > _ORDINARY_EXPONENT, exponent, 0))


def _quartiles(values: Array, weights: Array) -> Array:
    """Those of each value repeated by its weight, or by its multiple of a least weight below 1."""
    order = values.argsort()[: np.count_nonzero(values == values)]
    copies = weights[order] / min(weights.min(), 1)
    last = copies.cumsum() - 1
    places = np.column_stack([last - copies + 1, last]).ravel()
    return np.interp(_QUARTILES * last[-1], places, values[order].repeat(2))
