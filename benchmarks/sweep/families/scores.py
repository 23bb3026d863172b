"""Silhouettes, the choice of k, profiles and the bootstrap."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn import metrics

import linkwood as lw

from ..grid import Work, up_to

_CLUSTERS = 8
_SCORED_ROWS = 5000
_SCORES = metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score
_TREES = 5  # at each of ten scales


def _labelled(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    table[np.ptp(table, axis=1) == 0, 0] += 1  # a row of zeros has no direction
    return table, lw.KMeans(_CLUSTERS, max_iter=2, random_state=0).fit_predict(table)


def _silhouette(metric: str, most_cells: int) -> Work:
    return Work(
        f"silhouette {metric}",
        lambda given: lw.silhouette(*given, metric),
        {"scikit-learn": lambda given: metrics.silhouette_score(*given, metric=metric)},
        _labelled,
        lambda n, d: n <= 10_000 and n * d <= most_cells,
    )


def _with_tree(table: np.ndarray) -> tuple[np.ndarray, lw.Tree]:
    return table, lw.agglomerate(table)


def _scores_by_scikit_learn(given: tuple[np.ndarray, lw.Tree]) -> None:
    """Three of the five scores, for k up to 10, on as many rows as ours."""
    points, tree = given
    rows = np.random.default_rng(0).permutation(len(points))[:_SCORED_ROWS]
    for k in range(2, 11):
        labels = hierarchy.fcluster(tree.linkage.copy(), k, "maxclust")[rows]
        if np.ptp(labels):
            for score in _SCORES:
                score(points[rows], labels)


def _as_frame(table: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    return pd.DataFrame(table), _labelled(table)[1]


def _means_and_spreads(given: tuple[pd.DataFrame, np.ndarray]) -> tuple[pd.DataFrame, ...]:
    """Less than a profile, which also finds each cluster's typical rows."""
    groups = given[0].groupby(given[1])
    return groups.mean(), groups.std(), groups.size()


def _bootstrap_by_scipy(points: np.ndarray) -> None:
    """The trees alone, without counting their branches."""
    rng, columns = np.random.default_rng(0), points.shape[1]
    for size in (np.arange(5, 15) * columns // 10).repeat(_TREES):
        hierarchy.average(pdist(points.take(rng.integers(columns, size=size), axis=1)))


WORKS = [
    _silhouette("euclidean", 2_560_000),
    _silhouette("cosine", 2_560_000),
    _silhouette("cityblock", 256_000),
    Work(
        "choose_k",
        lambda given: lw.choose_k(*given, sample_size=_SCORED_ROWS),
        {"scikit-learn": _scores_by_scikit_learn},
        _with_tree,
        lambda n, d: n <= 1000 or (n <= 10_000 and d == 16),
    ),
    Work(
        "profile",
        lambda given: lw.profile(*given),
        {"pandas": _means_and_spreads},
        _as_frame,
        up_to(10_000, or_columns=2),
    ),
    Work(
        "bootstrap",
        partial(lw.bootstrap, method="average", n_boot=_TREES),
        {"SciPy in a loop": _bootstrap_by_scipy},
        allows=lambda n, d: (n == 100 and d > 2) or (n == 1000 and d == 16),
    ),
]
