"""BIRCH's last phase: move leaves and rows to the nearest centre."""

from typing import Any

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ..._structures.means import weighted_means
from ..._validate import Names
from ...partition.means.fitted import FittedCentres, nearest_centres
from ...partition.means.points import matrix_extent

_MOST_PASSES = 10


def labels_through(X: Any, names: Names, run: Run, centres: Array, labels: Array) -> Array:
    """Give each row the label of its nearest centre; among equally near ones, of the first."""
    return labels.astype(np.int64)[FittedCentres(centres).labels(X, names, run)]


def refined(points: Array, weights: Array, labels: Array, run: Run) -> Array:
    """Move leaves to the nearest mean, pass after pass, so long as no cluster is emptied."""
    extent, count = matrix_extent(points, run), labels.max() + 1
    for _ in range(_MOST_PASSES):
        moved = nearest_centres(points, extent, weighted_means(points, weights, labels), run)
        if np.array_equal(moved, labels) or np.count_nonzero(np.bincount(moved)) < count:
            break
        labels = moved.astype(np.int64)
    return labels
