"""k-means, k-medoids and CLARANS."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import cluster
from sklearn.preprocessing import normalize

import linkwood as lw

from ..data import embeddings, mixture, noise
from ..harness import Case


class Started(NamedTuple):
    """Every library gets these rows, this start and this limit, and stops at no tolerance."""

    rows: Any
    start: np.ndarray
    max_iter: int


def _by_estimator(kind: Any, job: Started) -> np.ndarray:
    model = kind(len(job.start), init=job.start, n_init=1, max_iter=job.max_iter, tol=0)
    return model.fit(job.rows).labels_


def _by_shallot(job: Started) -> np.ndarray:
    from fuel.cluster import kmeans

    k, start = len(job.start), job.start
    return kmeans(job.rows, k=k, init=start, max_iter=job.max_iter, variant="shallot").labels


def _by_faiss(job: Started) -> np.ndarray:
    import faiss

    (n, columns), k = job.rows.shape, len(job.start)
    model = faiss.Kmeans(columns, k, niter=job.max_iter, max_points_per_centroid=n)
    model.train(job.rows, init_centroids=job.start)
    return model.assign(job.rows)[1]


_LLOYDS = {
    "scikit-learn": functools.partial(_by_estimator, cluster.KMeans),
    "pyfuel Shallot": _by_shallot,
    "faiss": _by_faiss,
}
_IN_FLOAT64 = ("scikit-learn", "pyfuel Shallot")
_IN_FLOAT32 = ("scikit-learn", "faiss")


def _same_labels(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Peers round differently, and some return the labels from before their last update."""
    return bool(np.mean(ours == theirs) > 0.98)


def _same_start(
    name: str, rows: Callable[[], Any], k: int, max_iter: int, peers: tuple[str, ...], target: Any
) -> Case:
    def job() -> Started:
        table = rows()
        chosen = np.random.default_rng(1).choice(len(table), k, replace=False)
        return Started(table, table[chosen], max_iter)

    return Case(
        f"k-means {name}, k = {k:,}, {max_iter} iterations",
        job,
        functools.partial(_by_estimator, lw.KMeans),
        {peer: _LLOYDS[peer] for peer in peers},
        _same_labels,
        target,
    )


def _default_fit(name: str, rows: Callable[[], Any], k: int, target: float | None = 2) -> Case:
    return Case(
        f"k-means default fit {name}, k = {k}",
        rows,
        lambda table: lw.KMeans(k, random_state=0).fit(table).inertia_,
        {"scikit-learn": lambda table: cluster.KMeans(k, random_state=0).fit(table).inertia_},
        _loss_within(0.01),  # a seed gives the same start, but rounding settles ties differently
        target,
    )


def _predict(name: str, rows: Callable[[], Any], k: int, target: float | None = 2) -> Case:
    def fitted() -> tuple[Any, Any, Any]:
        table = rows()
        kinds = lw.KMeans, cluster.KMeans
        ours, theirs = (kind(k, max_iter=2, random_state=0).fit(table[:5000]) for kind in kinds)
        theirs.cluster_centers_ = ours.cluster_centers_
        return table, ours, theirs

    return Case(
        f"k-means predict {name}, k = {k}",
        fitted,
        lambda job: job[1].predict(job[0]),
        {"scikit-learn": lambda job: job[2].predict(job[0])},
        _same_labels,
        target,
    )


def _loss_within(share: float) -> Callable[[float, float], bool]:
    return lambda ours, theirs: ours <= theirs * (1 + share)


def _documents(n: int, words: int, topics: int = 40, length: int = 100) -> Any:
    """Unit rows of word counts. Words follow Zipf's law, half of them in their topic's order."""
    rng = np.random.default_rng(0)
    zipf = 1 / np.arange(10, words + 10)
    ranks = rng.choice(words, (n, length), p=zipf / zipf.sum())
    shifts = rng.integers(words, size=topics)[rng.integers(topics, size=(n, 1))]
    columns = (ranks + shifts * (rng.random((n, length)) < 0.5)) % words
    cells = np.arange(n, dtype=np.int32).repeat(length), columns.astype(np.int32).ravel()
    return normalize(sparse.csr_array((np.ones(n * length), cells), (n, words)))


def _far_apart(n: int, columns: int) -> np.ndarray:
    """Eight clusters so tight that float32 cannot tell two centres within one apart."""
    places = 1000 * np.random.default_rng(1).normal(size=(8, columns))
    return noise(n, columns) + places[np.arange(n) % 8]


def _by_kmedoids(k: int, matrix: np.ndarray) -> float:
    import kmedoids

    return kmedoids.fasterpam(matrix, k, random_state=0).loss


def _from_matrix(name: str, rows: Callable[[], Any], k: int, target: float | None) -> Case:
    return Case(
        f"k-medoids {name} from a matrix, k = {k}",
        lambda: lw.cdist(table := rows(), table),
        lambda matrix: lw.KMedoids(k, metric="precomputed", random_state=0).fit(matrix).inertia_,
        {"kmedoids.fasterpam": functools.partial(_by_kmedoids, k)},
        _loss_within(0.005),
        target,
    )


def _by_scikit_clarans(rows: np.ndarray) -> float:
    from clarans import CLARANS

    return CLARANS(n_clusters=20, init="random", random_state=0).fit(rows).inertia_


CASES = [
    _same_start("1M x 2", lambda: mixture(1_000_000, 2), 100, 100, _IN_FLOAT64, 2),
    _same_start("500k x 16", lambda: mixture(500_000, 16), 64, 100, _IN_FLOAT64, 4),
    _same_start("100k x 64", lambda: mixture(100_000, 64), 256, 100, _IN_FLOAT64, 2),
    _same_start("100k x 128 float32", lambda: embeddings(100_000, 128), 1000, 25, _IN_FLOAT32, 2),
    _same_start(
        "noise 50k x 128 float32",
        lambda: noise(50_000, 128).astype(np.float32),
        500,
        25,
        _IN_FLOAT32,
        None,
    ),
    _default_fit("1k x 10", lambda: mixture(1000, 10), 8),
    _default_fit("10k x 10", lambda: mixture(10_000, 10), 8),
    _default_fit("100k x 32", lambda: mixture(100_000, 32), 50),
    _default_fit("1M x 8", lambda: mixture(1_000_000, 8), 20),
    _default_fit("sparse 50k x 30k", lambda: _documents(50_000, 30_000), 50),
    _default_fit("noise 10k x 256 float32", lambda: noise(10_000, 256).astype(np.float32), 8, None),
    _default_fit("far apart 10k x 16", lambda: _far_apart(10_000, 16), 64, None),
    _predict("1M x 16", lambda: mixture(1_000_000, 16), 64),
    _predict("sparse 50k x 30k", lambda: _documents(50_000, 30_000), 50),
    _predict("far apart 100k x 16", lambda: _far_apart(100_000, 16), 64, None),
    _from_matrix("10k", lambda: mixture(10_000, 10), 50, 2),
    _from_matrix("noise 1k", lambda: noise(1000, 16), 20, None),
    Case(
        "CLARANS 20k x 8, k = 20, the paper's effort",
        lambda: mixture(20_000, 8),
        lambda rows: lw.CLARANS(20, random_state=0).fit(rows).inertia_,
        {"scikit-clarans": _by_scikit_clarans},
        _loss_within(0.02),
        2,
    ),
]
