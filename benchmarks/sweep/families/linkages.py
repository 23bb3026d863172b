"""Agglomerative clustering, through its functions and its estimator."""

from functools import partial
from typing import Any

import fastcluster
import numpy as np
import quitefastmst
from scipy import sparse
from sklearn import cluster, neighbors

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
    allows = _middling if method in ("weighted", "median") else allows  # they share their engines
    return Work(f"linkage {method}", partial(lw.linkage, method=method), peers, allows=allows)


def _from_distances(method: str) -> Work:
    ours, theirs = (partial(each.linkage, method=method) for each in (lw, fastcluster))
    peers = {"fastcluster.linkage": theirs}
    return Work(f"condensed {method}", ours, peers, lw.pdist, _at_16_columns)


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


def _in_little_memory(method: str) -> Work:
    def ours(table: np.ndarray) -> np.ndarray:
        return lw.linkage(table, method, max_memory=len(table) ** 2 // 2)  # an eighth of a matrix

    peers = {"fastcluster.linkage": partial(fastcluster.linkage, method=method)}
    return Work(f"budget {method}", ours, peers, allows=lambda n, d: n == 10_000 and d <= 16)


def _on_graph(method: str) -> Work:
    def with_graph(table: np.ndarray) -> tuple[np.ndarray, Any]:
        """Each row is joined to the next one too, so that the graph is in one piece."""
        chain = sparse.eye_array(len(table), k=1)
        return table, neighbors.kneighbors_graph(table, 8) + chain

    def fit(kind: Any, job: tuple[np.ndarray, Any]) -> Any:
        return kind(2, linkage=method, connectivity=job[1], compute_full_tree=True).fit(job[0])

    ours = partial(fit, lw.AgglomerativeClustering)
    peers = {"scikit-learn": partial(fit, cluster.AgglomerativeClustering)}
    return Work(f"connected {method}", ours, peers, with_graph, _middling)


def _without_peer(method: str, metric: str = "euclidean") -> Work:
    return Work(
        f"further {method}", partial(lw.linkage, method=method, metric=metric), allows=_middling
    )


def _at_16_columns(n: int, d: int) -> bool:
    return n <= 10_000 and d == 16


def _middling(n: int, d: int) -> bool:
    return n <= 1000 or _at_16_columns(n, d)


WORKS = [
    *map(_from_rows, _METHODS),
    *map(_from_distances, ("single", "ward", "centroid", "average", "complete")),
    _by_metric("average", "cosine"),
    _by_metric("complete", "correlation"),
    _by_metric("average", "cityblock"),
    _by_metric("single", "chebyshev"),
    _by_metric("average", "jaccard"),
    *map(_in_little_memory, ("average", "complete")),
    *map(_on_graph, ("ward", "average", "single")),
    *map(_without_peer, ("ess", "ward.D", "flexible", "pairwise-median")),
    _without_peer("midpoint", "cityblock"),
    Work(
        "AgglomerativeClustering",
        lw.AgglomerativeClustering(8).fit,
        {"scikit-learn": cluster.AgglomerativeClustering(8).fit},
    ),
]
