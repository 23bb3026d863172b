"""Top-down trees, BIRCH, CURE and CHAMELEON. Those without a peer show their growth and spread."""

from functools import partial

import betula_cluster
import numpy as np
import pychameleon
from sklearn import cluster

import linkwood as lw

from ..grid import Work, up_to

_LEAVES = 2000


def _by_betula(method: str, table: np.ndarray) -> np.ndarray:
    """With "ward" it does our job. With "kmeans" it builds no tree of the leaves."""
    return betula_cluster.Betula(10, method=method, max_leaves=_LEAVES).fit_predict(table)


def _with_threshold(table: np.ndarray) -> tuple[np.ndarray, float]:
    """One that leaves a few hundred leaves, as a user would seek."""
    return table, lw.Birch(None, max_leaves=300).fit(table[:2000]).threshold_ or 0.1


def _bisected_by_scikit_learn(table: np.ndarray) -> cluster.BisectingKMeans:
    """It stops at a count, so it is spared the last four fifths of the splits."""
    model = cluster.BisectingKMeans(len(table) // 5, init="k-means++", n_init=3, random_state=0)
    return model.fit(table)


WORKS = [
    Work(
        "birch auto",
        lw.Birch(10, max_leaves=_LEAVES).fit_predict,
        {f"betula-cluster {method}": partial(_by_betula, method) for method in ("kmeans", "ward")},
        allows=up_to(10_000, or_columns=2),
    ),
    Work(
        "birch threshold",
        lambda job: lw.Birch(10, threshold=job[1]).fit(job[0]),
        {"scikit-learn": lambda job: cluster.Birch(n_clusters=10, threshold=job[1]).fit(job[0])},
        _with_threshold,
    ),
    Work("cure", lw.CURE(10, random_state=0).fit, allows=up_to(10_000, or_columns=2)),
    Work(
        "chameleon",
        lw.Chameleon(10, random_state=0).fit,
        {"chameleon-cluster": pychameleon.Chameleon(n_clusters=10).fit},
    ),
    Work("diana", lw.divide, allows=lambda n, d: n <= 1000 or (n <= 10_000 and d == 16)),
    Work(
        "bisecting",
        partial(lw.divide, method="bisecting-kmeans", random_state=0),
        {"scikit-learn": _bisected_by_scikit_learn},
    ),
]
