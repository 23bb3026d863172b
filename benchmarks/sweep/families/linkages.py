"""Agglomerative clustering, through its functions and its estimator."""

from functools import partial

import fastcluster
import numpy as np
import quitefastmst
from sklearn import cluster

import linkwood as lw

from ..grid import Work, up_to

_FROM_VECTORS = "single", "ward", "centroid", "median"
_METHODS = *_FROM_VECTORS, "average", "complete", "weighted"


def _from_rows(method: str) -> Work:
    peers = {"fastcluster.linkage": partial(fastcluster.linkage, method=method)}
    if method in _FROM_VECTORS:
        peers["fastcluster.linkage_vector"] = partial(fastcluster.linkage_vector, method=method)
    if method == "single":
        peers["quitefastmst"] = quitefastmst.mst_euclid
    allows = up_to(10_000, or_columns=2 * (method in _FROM_VECTORS))
    return Work(f"linkage {method}", partial(lw.linkage, method=method), peers, allows=allows)


def _from_distances(method: str) -> Work:
    ours, theirs = (partial(each.linkage, method=method) for each in (lw, fastcluster))
    peers = {"fastcluster.linkage": theirs}
    return Work(f"condensed {method}", ours, peers, lw.pdist, lambda n, d: n <= 10_000 and d == 16)


def _by_metric(method: str, metric: str) -> Work:
    ours, theirs = (
        partial(each.linkage, method=method, metric=metric) for each in (lw, fastcluster)
    )
    peers = {"fastcluster.linkage": theirs}
    return Work(f"metric {method} {metric}", ours, peers, _without_flat_rows, _wide)


def _without_flat_rows(table: np.ndarray) -> np.ndarray:
    """A row of zeros has no direction, and a constant row no correlation."""
    table[np.ptp(table, axis=1) == 0, 0] += 1
    return table


def _wide(n: int, d: int) -> bool:
    return n <= 10_000 and d > 2


WORKS = [
    *map(_from_rows, _METHODS),
    *map(_from_distances, ("single", "ward", "centroid", "average", "complete")),
    _by_metric("average", "cosine"),
    _by_metric("complete", "correlation"),
    _by_metric("average", "cityblock"),
    _by_metric("single", "chebyshev"),
    _by_metric("average", "jaccard"),
    Work(
        "AgglomerativeClustering",
        lw.AgglomerativeClustering(8).fit,
        {"scikit-learn": cluster.AgglomerativeClustering(8).fit},
    ),
]
