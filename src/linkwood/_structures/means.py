"""The means of labelled rows."""

import numpy as np

from .._runtime.kernel import Array, kernel
from .._validate import as_rows


def weighted_means(points: Array, weights: Array, labels: Array) -> Array:
    """Return the mean of each cluster, leaving out noise. It is 0 for one without weight.

    Running means are exact in a constant column, where a sum's rounding could outweigh the others.
    """
    means = np.zeros((labels.max() + 1, points.shape[1]))
    weights, labels = np.array(weights, np.float64), np.array(labels, np.int64)
    _run_means(as_rows(points), weights, labels, np.zeros(len(means)), means)
    return means


@kernel
def _run_means(points: Array, weights: Array, labels: Array, totals: Array, means: Array) -> None:
    for row, label in enumerate(labels):
        if label >= 0 and weights[row] > 0:
            totals[label] += weights[row]
            share, mean, point = weights[row] / totals[label], means[label], points[row]
            for column in range(len(point)):
                # Two products, because the difference itself could overflow.
                mean[column] += share * point[column] - share * mean[column]
