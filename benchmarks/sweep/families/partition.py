"""k-means, k-medoids and CLARANS."""

from functools import partial
from typing import Any

import clarans
import faiss
import kmedoids
import numpy as np
from fuel.cluster import kmeans as fuel_kmeans
from sklearn import cluster

import linkwood as lw

from ..grid import Work, up_to

_ITERATIONS = 20
_FITTED_ROWS = 5000
Started = tuple[np.ndarray, np.ndarray]


def _default_fit(k: int, allows: Any) -> Work:
    ours, theirs = (each.KMeans(k, random_state=0).fit for each in (lw, cluster))
    return Work(f"kmeans fit k={k}", ours, {"scikit-learn": theirs}, allows=allows)


def _with_start(table: np.ndarray) -> Started:
    """Equal centres would leave clusters empty, which each library treats in its own way."""
    drawn = table[np.random.default_rng(1).choice(len(table), 40, replace=False)]
    return table, drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])]


def _from_start(library: Any, job: Started) -> Any:
    table, start = job
    return library.KMeans(len(start), init=start, n_init=1, max_iter=_ITERATIONS, tol=0).fit(table)


def _by_shallot(job: Started) -> Any:
    table, start = job
    return fuel_kmeans(table, k=len(start), init=start, max_iter=_ITERATIONS, variant="shallot")


def _by_faiss(job: Started) -> Any:
    """It works in float32, whatever it is given."""
    table, start = job
    everything = {"min_points_per_centroid": 1, "max_points_per_centroid": len(table)}
    model = faiss.Kmeans(table.shape[1], len(start), niter=_ITERATIONS, **everything)
    model.train(table, init_centroids=start.astype(np.float32))
    return model.assign(table)


def _with_models(table: np.ndarray) -> tuple[np.ndarray, Any, Any]:
    ours, theirs = (
        each.KMeans(64, max_iter=2, random_state=0).fit(table[:_FITTED_ROWS])
        for each in (lw, cluster)
    )
    theirs.cluster_centers_ = ours.cluster_centers_
    return table, ours, theirs


def _matrix(table: np.ndarray) -> np.ndarray:
    return lw.cdist(table, table)


def _by_fasterpam(matrix: np.ndarray) -> Any:
    return kmedoids.fasterpam(matrix, 10, random_state=0)


def _narrow_if_long(n: int, d: int) -> bool:
    return n <= 1000 or (n <= 10_000 and d <= 16)


WORKS = [
    _default_fit(8, up_to(10_000, or_columns=16)),
    _default_fit(64, up_to(10_000)),
    Work(
        "kmeans start",
        partial(_from_start, lw),
        {"scikit-learn": partial(_from_start, cluster), "pyfuel": _by_shallot, "faiss": _by_faiss},
        _with_start,
    ),
    Work(
        "kmeans predict",
        lambda job: job[1].predict(job[0]),
        {"scikit-learn": lambda job: job[2].predict(job[0])},
        _with_models,
        up_to(10_000, or_columns=16),
    ),
    Work(
        "kmedoids matrix",
        lw.KMedoids(10, metric="precomputed", random_state=0).fit,
        {"kmedoids.fasterpam": _by_fasterpam},
        _matrix,
        lambda n, d: n <= 1000 or (n <= 10_000 and d == 16),
    ),
    Work(
        "kmedoids rows",
        lw.KMedoids(10, random_state=0).fit,
        {"kmedoids.KMedoids": kmedoids.KMedoids(10, metric="euclidean", random_state=0).fit},
        allows=_narrow_if_long,
    ),
    Work(
        "clarans",
        lw.CLARANS(10, random_state=0).fit,
        {"scikit-clarans": clarans.CLARANS(n_clusters=10, init="random", random_state=0).fit},
        allows=_narrow_if_long,
    ),
]
