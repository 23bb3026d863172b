"""k-means, BIRCH and DBSCAN on two local workers of one thread each. Labels are computed too."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.vq import vq

import linkwood as lw

from ..cluster import two_workers
from ..data import mixture
from ..harness import Case

_BLOCKS = 8


class OnCluster(NamedTuple):
    rows: np.ndarray
    held: Any  # the same rows, as a Dask array in the workers' memory


def _on_cluster(n: int, d: int, centres: int) -> OnCluster:
    import dask.array as da
    from distributed import wait

    client, rows = two_workers(), mixture(n, d, centres)
    parts = np.array_split(rows, _BLOCKS)
    futures = client.scatter(parts, hash=False)
    blocks = [da.from_delayed(each, part.shape, part.dtype) for each, part in zip(futures, parts)]
    held = da.concatenate(blocks).persist()
    wait(held)
    return OnCluster(rows, held)


def _dask_ml(**options: Any) -> Any:
    from dask_ml.cluster import KMeans

    # Its default seeding takes many minutes here. This is two rounds of 2k candidates.
    return KMeans(init_max_iter=2, oversampling_factor=128, **options)


def _from_start(kind: Callable[..., Any], data: OnCluster) -> np.ndarray:
    model = kind(n_clusters=64, init=data.rows[:64], max_iter=10, tol=0).fit(data.held)
    model.labels_.compute()
    return model.cluster_centers_


def _with_seeding(kind: Callable[..., Any], data: OnCluster) -> tuple[np.ndarray, np.ndarray]:
    model = kind(n_clusters=64, max_iter=10, random_state=0).fit(data.held)
    model.labels_.compute()
    return data.rows, model.cluster_centers_


def _inertia(rows: np.ndarray, centres: np.ndarray) -> float:
    """dask-ml's own `inertia_` sums the distances without squaring them, unless it converged."""
    return float(np.sum(vq(rows, centres)[1] ** 2))


def _beside_threads(name: str, model: Any, *shape: int, same: Callable[[Any, Any], bool]) -> Case:
    return Case(
        name,
        functools.partial(_on_cluster, *shape),
        lambda data: model.fit_predict(data.held).compute(),
        {"linkwood on two threads": lambda data: model.fit_predict(data.rows)},
        same,
    )


def _alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
    from sklearn.metrics import adjusted_rand_score

    return bool(adjusted_rand_score(ours, theirs) > 0.9)


CASES = [
    Case(
        "k-means on Dask, 5M x 16, k = 64, 10 iterations from one start",
        functools.partial(_on_cluster, 5_000_000, 16, 64),
        functools.partial(_from_start, lw.KMeans),
        {"dask-ml": functools.partial(_from_start, _dask_ml)},
        np.allclose,
        must_reach=3,
    ),
    Case(
        "k-means on Dask, 5M x 16, k = 64, seeding and at most 10 iterations",
        functools.partial(_on_cluster, 5_000_000, 16, 64),
        functools.partial(_with_seeding, lw.KMeans),
        {"dask-ml": functools.partial(_with_seeding, _dask_ml)},
        lambda ours, theirs: _inertia(*ours) <= 1.02 * _inertia(*theirs),
        must_reach=3,
    ),
    _beside_threads(
        "BIRCH on Dask, 5M x 16", lw.Birch(20, n_jobs=2), 5_000_000, 16, 20, same=_alike
    ),
    _beside_threads(
        "DBSCAN on Dask, 4M x 2",
        lw.DBSCAN(0.02, min_samples=10, n_jobs=2),
        4_000_000,
        2,
        20,
        same=np.array_equal,
    ),
]
