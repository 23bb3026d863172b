"""The density methods, beside their peers and beside their own runs on fewer rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import linkwood as lw

from ..data import embeddings, mixture
from ..harness import Case


def _places(n: int) -> np.ndarray:
    """Latitudes and longitudes around many towns."""
    return np.radians(mixture(n, 2, centres=200) * [3, 6] + [20, 0])


def _patches(n: int) -> np.ndarray:
    """Clusters of about 1,000 rows on a lattice, so that a row has as many neighbours at any n."""
    rng = np.random.default_rng(0)
    patch = rng.integers(n // 1000, size=n)
    return 7.0 * np.column_stack(divmod(patch, int((n // 1000) ** 0.5))) + rng.normal(size=(n, 2))


def _flags(n: int, d: int) -> np.ndarray:
    """Mostly zeros, so that most rows have equals and every median is tied."""
    return (np.random.default_rng(0).random((n, d)) < 0.1).astype(np.float64)


def _far_groups(n: int, d: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, d)) + 1000 * rng.normal(size=(8, d))[rng.integers(8, size=n)]


# The peers are imported late, so that they do not count towards our memory.
def _dbscan_package(points: np.ndarray, eps: float, min_samples: int) -> Any:
    import dbscan

    return dbscan.DBSCAN(points, eps, min_samples)


def _scikit_learn(name: str, points: np.ndarray, **settings: Any) -> Any:
    from sklearn import cluster

    return getattr(cluster, name)(n_jobs=-1 if name == "DBSCAN" else 1, **settings).fit(points)


def _pydpc(points: np.ndarray) -> Any:
    import pydpc

    return pydpc.Cluster(points, autoplot=False)


def _ours(name: str, points: np.ndarray, **settings: Any) -> Any:
    return getattr(lw, name)(**settings).fit(points)


def _same_labels(ours: Any, theirs: Any) -> bool:
    return np.array_equal(ours.labels_, theirs.labels_)


def _beside_scikit_learn(
    name: str, shape: str, data: Callable[[], Any], must_reach: float, **settings: Any
) -> Case:
    peers = {"scikit-learn": partial(_scikit_learn, name, **settings)}
    ours = partial(_ours, name, **settings)
    return Case(f"{name}, {shape}", data, ours, peers, _same_labels, must_reach)


def _beside_a_tenth(name: str, variant: str, **settings: Any) -> Case:
    return Case(
        f"{name}, {variant}, 1M x 2",
        lambda: (_patches(1_000_000), _patches(100_000)),
        lambda data: _ours(name, data[0], **settings),
        {"itself at 100k": lambda data: _ours(name, data[1], **settings)},
        None,
        must_reach=1 / 15,
        most_bytes=1e9,
    )


CASES = [
    *(
        Case(
            f"DBSCAN, {shape}",
            partial(mixture, n, d),
            partial(_ours, "DBSCAN", eps=eps, min_samples=10),
            {"dbscan": partial(_dbscan_package, eps=eps, min_samples=10)},
            None,  # it gets some core rows wrong
            must_reach=1.5,
        )
        for shape, n, d, eps in (("1M x 2", 1_000_000, 2, 0.03), ("200k x 5", 200_000, 5, 0.7))
    ),
    *(
        Case(
            f"DBSCAN, {shape}",
            data,
            partial(_ours, "DBSCAN", eps=eps),
            {"dbscan": partial(_dbscan_package, eps=eps, min_samples=5)},
            None,
        )
        for shape, data, eps in (
            ("1k x 2", partial(mixture, 1000, 2), 0.5),
            ("binary 10k x 16, equal rows only", partial(_flags, 10_000, 16), 0.5),
        )
    ),
    _beside_scikit_learn(
        "DBSCAN", "groups far apart 4k x 256", partial(_far_groups, 4000, 256), 1, eps=20.5
    ),
    Case(
        "DBSCAN, 1M x 2, eps covers everything",
        partial(mixture, 1_000_000, 2),
        partial(_ours, "DBSCAN", eps=1000, min_samples=10),
        {"itself at eps 0.03": partial(_ours, "DBSCAN", eps=0.03, min_samples=10)},
        None,
        must_reach=1,
        most_bytes=5e8,
    ),
    _beside_scikit_learn(
        "DBSCAN", "50k x 128 cosine", partial(embeddings, 50_000, 128), 3, eps=0.3, metric="cosine"
    ),
    _beside_scikit_learn(
        "DBSCAN", "500k haversine", partial(_places, 500_000), 3, eps=0.002, metric="haversine"
    ),
    _beside_scikit_learn("OPTICS", "10k x 2", partial(mixture, 10_000, 2), 30),
    Case(
        "DensityPeaks, 10k x 2",
        partial(mixture, 10_000, 2),
        partial(_ours, "DensityPeaks"),
        {"pydpc": _pydpc},
        None,  # our cutoff comes from a sample
        must_reach=50,
    ),
    Case(
        "DensityPeaks, 1k x 256",
        partial(mixture, 1000, 256),
        partial(_ours, "DensityPeaks"),
        {"pydpc": _pydpc},
        None,
        must_reach=2,
    ),
    _beside_a_tenth("DensityPeaks", "cutoff kernel", kernel="cutoff", cutoff=0.4),
    _beside_a_tenth("OPTICS", "bounded eps", max_eps=0.4),
    _beside_a_tenth("DENCLUE", "given bandwidth", bandwidth=0.15),
]
