"""BIRCH, CURE and CHAMELEON, beside their peers and at ten times the rows."""

import importlib.util
from functools import partial

import betula_cluster
import fastcluster
import numpy as np
import pychameleon
import sklearn.cluster
from sklearn.metrics import adjusted_rand_score

import linkwood as lw

from ..data import mixture, noise
from ..harness import Case


def _labels_of_pyclustering(points: np.ndarray) -> np.ndarray:
    from pyclustering.cluster.cure import cure

    labels = np.empty(len(points), int)
    for label, rows in enumerate(cure(points.tolist(), 10, 10, 0.3).process().get_clusters()):
        labels[rows] = label
    return labels


def _same_leaves(ours: lw.Birch, theirs: sklearn.cluster.Birch) -> bool:
    a, b = (np.sort(model.subcluster_centers_, axis=0) for model in (ours, theirs))
    return a.shape == b.shape and np.allclose(a, b)


def _betula(method: str, points: np.ndarray) -> np.ndarray:
    return betula_cluster.Betula(20, method=method, max_leaves=2000).fit_predict(points)


_exact_cure = lw.CURE(10, sample_size=None, remove_outliers=False).fit_predict

CASES = [
    Case(
        "Birch, 1M x 8, 2,000 leaves",
        partial(mixture, 1_000_000, 8),
        lw.Birch(20, max_leaves=2000).fit_predict,
        {f"betula-cluster {method}": partial(_betula, method) for method in ("kmeans", "ward")},
        None,
        must_reach=1,
    ),
    Case(
        "Birch, noise 10k x 256, 2,000 leaves",
        partial(noise, 10_000, 256),
        lw.Birch(20, max_leaves=2000).fit_predict,
        {f"betula-cluster {method}": partial(_betula, method) for method in ("kmeans", "ward")},
        None,
    ),
    Case(
        "Birch, 100k x 8, same threshold",
        partial(mixture, 100_000, 8),
        lw.Birch(20, threshold=2.5).fit,
        {"scikit-learn": sklearn.cluster.Birch(n_clusters=20, threshold=2.5).fit},
        _same_leaves,
        must_reach=10,
    ),
    Case(
        "CURE, 10k x 2, no sampling",
        partial(mixture, 10_000, 2),
        _exact_cure,
        {"fastcluster average": partial(fastcluster.linkage, method="average")},
        None,
        must_reach=2,
    ),
    Case(
        "CURE, noise 2k x 256",
        partial(noise, 2000, 256),
        _exact_cure,
        {"fastcluster average": partial(fastcluster.linkage, method="average")},
        None,
    ),
    Case(
        "Chameleon, 10k x 2",
        partial(mixture, 10_000, 2),
        lw.Chameleon(10, random_state=0).fit,
        {"chameleon-cluster": pychameleon.Chameleon(n_clusters=10).fit},
        None,
        must_reach=5,
    ),
    *(
        Case(
            f"{type(model).__name__}, 1M x 2, at most 15 times 100k",
            partial(mixture, 1_000_000, 2),
            model.fit,
            {"itself on 100k": lambda points, model=model: model.fit(points[:100_000])},
            None,
            must_reach=1 / 15,
            most_bytes=2e9,
        )
        for model in (lw.Birch(10), lw.CURE(10, random_state=0), lw.Chameleon(10, random_state=0))
    ),
]

if importlib.util.find_spec("pyclustering"):
    CASES.append(
        Case(
            "CURE beside pyclustering, 10k x 2",
            partial(mixture, 10_000, 2),
            _exact_cure,
            {"pyclustering": _labels_of_pyclustering},
            lambda ours, theirs: adjusted_rand_score(ours, theirs) == 1,
            must_reach=2,
        )
    )
