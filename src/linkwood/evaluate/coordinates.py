"""A few principal coordinates for each row, in which to look for structure."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import is_sparse
from ..distance.measure import Distances
from .sampling import sample_of
from .sums import MOST_ROWS_FOR_MATRIX, distances_from

MOST_AXES = 48
_MOST_FOR_EXACT_AXES = 300
_POWER_STEPS = 3
_LEAST_VARIANCE = 1e-12  # of the greatest; anything less is rounding
_LEAST_LEVELS = 4


def principal_coordinates(points: Any, generator: np.random.Generator) -> Array:
    """Return the rows' leading principal components. Dense `points` must be centred."""
    n, columns = points.shape
    if not is_sparse(points) and min(n, columns) <= _MOST_FOR_EXACT_AXES:
        if columns <= n:
            return points @ _leading_axes(points.T @ points)[1]
        variances, axes = _leading_axes(points @ points.T)
        return axes * np.sqrt(variances)
    # N. Halko, P. G. Martinsson and J. A. Tropp, Finding structure with randomness, 2011.
    basis = generator.normal(size=(n, MOST_AXES))
    for _ in range(_POWER_STEPS):
        basis = points @ (points.T @ (basis - basis.mean(axis=0)))
        basis = np.linalg.qr(basis - basis.mean(axis=0)).Q
    loadings = points.T @ (basis - basis.mean(axis=0))
    variances, axes = _leading_axes(loadings.T @ loadings)
    return basis @ axes * np.sqrt(variances)


def scaled_coordinates(distances: Distances, generator: np.random.Generator, run: Run) -> Array:
    landmarks = sample_of(np.arange(distances.n), MOST_ROWS_FOR_MATRIX, generator)
    table = distances_from(distances, landmarks, run)
    placed = landmark_scaling(table / (table.max() or 1.0), landmarks, MOST_AXES)
    return placed - placed.mean(axis=0)


def landmark_scaling(table: Array, landmarks: Array, most_axes: int) -> Array:
    """Place rows by classical scaling, from a `table` of distances up to 1 as [landmark, row].

    V. de Silva and J. B. Tenenbaum, Sparse multidimensional scaling using landmark points, 2004.
    """
    products = -0.5 * table**2
    products -= products[:, landmarks].mean(axis=1, keepdims=True)
    products -= products.mean(axis=0)
    variances, axes = _leading_axes(products[:, landmarks])
    return products.T @ (axes / np.sqrt(variances))[:, :most_axes]


def _leading_axes(products: Array) -> tuple[Array, Array]:
    variances, axes = np.linalg.eigh(products)
    leading = np.flatnonzero(variances > _LEAST_VARIANCE * variances[-1])[::-1][:MOST_AXES]
    return variances[leading], axes[:, leading]


def unrounded(points: Array, generator: np.random.Generator) -> Array:
    """Spread rounded values, such as ages or ratings, over their step, lest each seem a cluster."""
    ordered = np.sort(points, axis=0)
    steps = np.diff(ordered, axis=0)
    is_step = steps > _LEAST_VARIANCE * (np.fmax.reduce(ordered) - ordered[0])
    levels = 1 + is_step.sum(axis=0)
    is_rounded = (levels >= _LEAST_LEVELS) & (2 * levels <= len(points))
    if not is_rounded.any():
        return points
    step = np.where(is_rounded, steps.min(axis=0, where=is_step, initial=np.inf), 0.0)
    return points + generator.uniform(-0.5, 0.5, points.shape) * step
