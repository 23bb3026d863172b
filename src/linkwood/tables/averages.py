"""Each column's mean and quantiles. A weight counts as copies, and only finite values count."""

from collections.abc import Sequence

import numpy as np

from .._runtime.kernel import Array


def column_averages(block: Array, kind: str, weights: Array | None = None) -> Array:
    """Return each column's "mean" or "median", or NaN if it has no value."""
    if kind == "median":
        return column_quantiles(block, [0.5], weights)[0]
    values, weights = _counted(block, weights)
    present = ~np.isnan(values)
    shares = present if weights is None else present * (weights / weights.max())[:, None]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    unit = np.where(np.maximum(-low, high) > 1e290, 2.0 ** len(values).bit_length(), 1.0)
    with np.errstate(invalid="ignore"):
        means = (values / unit * shares).sum(axis=0, where=present) / shares.sum(axis=0) * unit
    return means.clip(low, high)  # or rounding would give a constant column a spread


def column_quantiles(block: Array, shares: Sequence[float], weights: Array | None) -> Array:
    """Return [share, column], interpolated as NumPy does."""
    values, weights = _counted(block, weights)
    if weights is not None:
        return np.array([_weighted_quantiles(each, shares, weights) for each in values.T]).T
    values.sort(axis=0)  # np.nanquantile would go column by column
    places = np.outer(shares, np.maximum(np.count_nonzero(values == values, axis=0) - 1, 0))
    low, high = (
        np.take_along_axis(values, rounded(places).astype(np.int64), axis=0)
        for rounded in (np.floor, np.ceil)
    )
    return (low * (1 - places % 1) + high * (places % 1)).clip(low, high)


def _counted(block: Array, weights: Array | None) -> tuple[Array, Array | None]:
    """Return a copy of the rows that have a weight, with NaN for what is not finite."""
    if weights is not None and (weights > 0).any():
        block, weights = block[weights > 0], weights[weights > 0]
    else:
        weights = None
    return np.where(np.isfinite(block), block, np.float64("nan")), weights


def _weighted_quantiles(values: Array, shares: Sequence[float], weights: Array) -> Array:
    """Where the least weight is below 1, it stands for one copy."""
    order = values.argsort()[: max(np.count_nonzero(values == values), 1)]
    copies = weights[order] / min(weights.min(), 1)
    last = copies.cumsum() - 1
    places = np.column_stack([last - copies + 1, last]).ravel()
    return np.interp(np.multiply(shares, last[-1]), places, values[order].repeat(2))
