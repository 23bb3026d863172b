"""Tables of answers such as yes and no, in which every pattern would pass for a cluster."""

import math
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._validate import is_sparse
from .coordinates import MOST_AXES

_MOST_ANSWERS = 5  # in a column
_MOST_PATTERNS = 8  # of whole rows; so few may well be the clusters
_LEAST_DEVIATIONS = 3.0


def blurred_answers(points: Any, generator: np.random.Generator) -> Array | None:
    """Return the cells spread over their step, or None if some column is a measurement."""
    if points is None or points.shape[1] > MOST_AXES:
        return None
    points = points.toarray() if is_sparse(points) else points
    if len(np.unique(points[:, 0])) > _MOST_ANSWERS:  # the quick way out of most tables
        return None
    steps = np.diff(np.sort(points, axis=0), axis=0)
    changes = np.count_nonzero(steps, axis=0)
    if changes.max() >= _MOST_ANSWERS:
        return None
    if len(np.unique(points, axis=0)) <= max(_MOST_PATTERNS, points.shape[1]):  # as in one-hot rows
        return None
    step = np.where(changes > 0, steps.min(axis=0, where=steps > 0, initial=np.inf), 0.0)
    # A stream of its own, as a table that was drawn from the same seed would resemble its blur.
    noise = np.random.default_rng(generator.integers(2**63))
    if _go_together(points[:, changes > 0] / np.ptp(points, axis=0)[changes > 0]):
        return points + noise.uniform(-0.5, 0.5, points.shape) * step
    return points + noise.normal(size=points.shape) * step  # which leaves no trace of the levels


def _go_together(columns: Array) -> bool:
    """Say whether their squared correlations sum to more than those of independent columns."""
    correlations = np.corrcoef(columns.T)[np.triu_indices(columns.shape[1], 1)]
    pairs = len(correlations)
    excess = len(columns) * (correlations @ correlations) - pairs
    return bool(excess > _LEAST_DEVIATIONS * math.sqrt(2 * pairs))
