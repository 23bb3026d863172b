"""Silhouettes: how much nearer each row lies to its own cluster than to the next.

P. J. Rousseeuw, Silhouettes, Journal of Computational and Applied Mathematics 20, 1987.
"""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from ..distance.measure import Distances, PointDistances, measure
from .labels import grouping_of
from .sampling import generator_of, sample_of, take_distances
from .sums import sums_in_parts


def silhouette(
    X: Any,
    labels: Any,
    metric: Any = None,
    *,
    sample_weight: Any = None,
    sample_size: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> float:
    """Return the mean silhouette of a clustering, from -1 to 1.

    Args:
        X: Rows, or with `metric="precomputed"` a square or condensed matrix of distances.
        labels: One for each row, of any type. Rows labelled -1, or not at all, are noise: they
            are left out, and are no cluster.
        metric: Any metric of `pdist`; `options` are its own.
        sample_weight: How many times each row counts.
        sample_size: Score only so many rows, which `random_state` draws. By default all.
    """
    with Run(n_jobs, max_memory, progress) as run:
        distances = measure(X, metric, options, run)
        codes, _, weights = grouping_of(labels, distances.n, distances.names, sample_weight)
        if sample_size is not None:
            rows = sample_of(np.flatnonzero(codes >= 0), sample_size, generator_of(random_state))
            distances = take_distances(distances, rows, run)
            codes, weights = np.unique(codes[rows], return_inverse=True)[1], weights[rows]
        widths = row_silhouettes(distances, codes, weights, run)
    return float(np.average(widths[codes >= 0], weights=weights[codes >= 0]))


def silhouette_samples(
    X: Any,
    labels: Any,
    metric: Any = None,
    *,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Array:
    """Return each row's silhouette: 0 if it is alone in its cluster, NaN if it is noise or has
    no weight. The arguments are those of `silhouette`."""
    with Run(n_jobs, max_memory, progress) as run:
        distances = measure(X, metric, options, run)
        codes, _, weights = grouping_of(labels, distances.n, distances.names, sample_weight)
        return row_silhouettes(distances, codes, weights, run)


def row_silhouettes(distances: Distances, codes: Array, weights: Array, run: Run) -> Array:
    """Every code from 0 to the greatest must have some weight."""
    if (count := codes.max(initial=-1) + 1) < 2:
        raise ValueError(f"a silhouette needs 2 or more clusters besides noise, not {count}")
    rows = np.arange(distances.n)
    if isinstance(distances, PointDistances):
        rows = codes.argsort(kind="stable")[np.count_nonzero(codes < 0) :]
        distances = distances.take(rows)
    own, weights = np.maximum(codes[rows], 0), np.where(codes[rows] < 0, 0.0, weights[rows])
    widths, sizes = np.empty(len(codes)), np.bincount(own, weights)
    for part, sums in sums_in_parts(distances, own, weights, run):
        widths[rows[part]] = widths_from_sums(sums, own[part], weights[part], sizes)
    widths[codes < 0] = np.nan
    return widths


def widths_from_sums(sums: Array, codes: Array, weights: Array, sizes: Array) -> Array:
    """Return the silhouettes of the rows whose sums, as [cluster, row], are given."""
    own = codes, np.arange(len(codes))
    # A row of weight 3 is three rows, of which two lie at no distance from the third.
    company = sizes[codes] - np.minimum(weights, 1.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        within, means = sums[own] / company, sums / sizes[:, None]
        means[own] = np.inf
        between = np.fmin.reduce(means, axis=0)
        widths = (between - within) / np.maximum(within, between)
    return np.where((company > 0) & (widths == widths), widths, 0.0)
