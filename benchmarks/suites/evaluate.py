"""Silhouettes, the choice of k, profiles and the bootstrap."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics

import linkwood as lw

from ..data import embeddings, mixture
from ..harness import Case

_TREES = 100  # at each of ten scales


def _labelled(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    return points, lw.KMeans(k, max_iter=5, random_state=0).fit_predict(points)


def _silhouette(name: str, data: Any, metric: str, must_reach: float | None = None) -> Case:
    return Case(
        f"silhouette, {name}",
        data,
        lambda given: lw.silhouette(*given, metric),
        {"scikit-learn": lambda given: metrics.silhouette_score(*given, metric=metric)},
        lambda ours, theirs: abs(ours - theirs) < 1e-5,
        must_reach,
    )


def _matrix(n: int) -> tuple[np.ndarray, np.ndarray]:
    points, labels = _labelled(mixture(n, 10), 8)
    return squareform(lw.pdist(points)), labels


def _with_tree(n: int, d: int) -> tuple[np.ndarray, lw.Tree]:
    points = mixture(n, d, centres=5)
    return points, lw.agglomerate(points)


def _scores_by_scikit_learn(given: tuple[np.ndarray, lw.Tree]) -> list[float]:
    """Three of the five scores, for k up to 10."""
    points, tree = given
    scores = metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score
    cuts = (hierarchy.fcluster(tree.linkage.copy(), k, "maxclust") for k in range(2, 11))
    return [score(points, labels) for labels in cuts for score in scores]


def _bootstrap_by_scipy(points: np.ndarray, metric: str) -> None:
    """The trees alone, without counting their branches."""
    rng, columns = np.random.default_rng(0), points.shape[1]
    for size in (np.arange(5, 15) * columns // 10).repeat(_TREES):
        hierarchy.average(pdist(points.take(rng.integers(columns, size=size), axis=1), metric))


def _bootstrap(n: int, d: int, metric: str) -> Case:
    return Case(
        f"bootstrap, {n:,} x {d:,}, {metric}",
        lambda: mixture(n, d, centres=5),
        lambda points: lw.bootstrap(points, "average", metric, n_boot=_TREES),
        {"SciPy in a loop": lambda points: _bootstrap_by_scipy(points, metric)},
        None,
    )


CASES = [
    _silhouette("20k x 10", lambda: _labelled(mixture(20_000, 10), 8), "euclidean", 5),
    _silhouette("150 x 4", lambda: _labelled(mixture(150, 4), 3), "euclidean"),
    _silhouette("3k x 768", lambda: _labelled(mixture(3000, 768), 8), "euclidean"),
    _silhouette("10k x 10, k=2,000", lambda: _labelled(mixture(10_000, 10), 2000), "euclidean"),
    _silhouette("10k x 384, cosine", lambda: _labelled(embeddings(10_000, 384), 50), "cosine"),
    _silhouette("4k precomputed", lambda: _matrix(4000), "precomputed"),
    *(
        Case(
            f"choose_k from a tree, {n:,} x {d}",
            lambda n=n, d=d: _with_tree(n, d),
            lambda given: lw.choose_k(*given),
            {"scikit-learn's scores": _scores_by_scikit_learn} if n <= 5000 else {},
            None,
        )
        for n, d in ((50, 4), (5000, 10), (1_000_000, 2))
    ),
    Case(
        "profile, 1M x 10",
        lambda: (pd.DataFrame(mixture(1_000_000, 10)), np.arange(1_000_000) % 8),
        lambda given: lw.profile(*given),
        {
            "pandas' means and spreads": lambda given: (
                given[0].groupby(given[1]).agg(["mean", "std"])
            )
        },
        None,
    ),
    _bootstrap(64, 6830, "correlation"),
    _bootstrap(50, 20, "euclidean"),
]
