"""The density methods, and the labelling of new rows by them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pydpc
from scipy.spatial import KDTree
from sklearn import cluster, neighbors

import linkwood as lw

from ..grid import Work, up_to

_MIN_SAMPLES = 5
_PROBES = 32
_MOST_PACKAGE_COLUMNS = 20
# The radius within which half the rows have so many neighbours.
_NEIGHBOURS = {"tight": _MIN_SAMPLES, "generous": 16 * _MIN_SAMPLES}
Problem = tuple[np.ndarray, float]


def _with_radius(neighbours: int, table: np.ndarray) -> Problem:
    distances = lw.cdist(table[:: len(table) // _PROBES], table)
    reach = np.median(np.partition(distances, neighbours - 1)[:, neighbours - 1])
    if reach == 0:  # among many equal rows, a tight radius holds those alone
        reach = distances[distances > 0].min() * (0.5 if neighbours == _MIN_SAMPLES else 1)
    return table, 1.001 * float(reach)  # off the edge, where rounding would decide


def _dbscan(problem: Problem) -> Any:
    return lw.DBSCAN(problem[1], min_samples=_MIN_SAMPLES).fit(problem[0])


def _scikit_learn(problem: Problem) -> Any:
    return cluster.DBSCAN(problem[1], min_samples=_MIN_SAMPLES, n_jobs=-1).fit(problem[0])


def _dbscan_package(problem: Problem) -> Any:
    import dbscan  # late, since its threads would not survive a fork

    return dbscan.DBSCAN(np.asarray(problem[0], np.float64), problem[1], _MIN_SAMPLES)


def _dbscan_works(radius: str) -> list[Work]:
    prepare, peers = partial(_with_radius, _NEIGHBOURS[radius]), {"scikit-learn": _scikit_learn}
    both, allows = peers | {"dbscan": _dbscan_package}, up_to(10_000, or_columns=2)

    def is_narrow(n: int, d: int) -> bool:
        return allows(n, d) and d <= _MOST_PACKAGE_COLUMNS

    def is_wide(n: int, d: int) -> bool:
        return allows(n, d) and d > _MOST_PACKAGE_COLUMNS

    return [
        Work(f"DBSCAN {radius}", _dbscan, both, prepare, is_narrow),
        Work(f"DBSCAN {radius} wide", _dbscan, peers, prepare, is_wide),
    ]


def _fitted(fit: Callable[[np.ndarray], Any], table: np.ndarray) -> tuple[Any, np.ndarray]:
    """Return a model of nine rows in ten, and the others."""
    return fit(np.delete(table, np.s_[::10], axis=0)), table[::10].copy()


def _predict(fitted: tuple[Any, np.ndarray]) -> Any:
    return fitted[0].predict(fitted[1])


def _tight_dbscan(table: np.ndarray) -> Any:
    return _dbscan(_with_radius(_MIN_SAMPLES, table))


def _core_by_scipy(fitted: tuple[Any, np.ndarray]) -> Any:
    model, new = fitted
    tree = KDTree(model.components_, balanced_tree=False)
    return tree.query(new, distance_upper_bound=model.eps_, workers=-1)


def _core_by_scikit_learn(fitted: tuple[Any, np.ndarray]) -> Any:
    model, new = fitted
    return neighbors.NearestNeighbors(n_neighbors=1).fit(model.components_).kneighbors(new)


def _pydpc(table: np.ndarray) -> Any:
    return pydpc.Cluster(np.asarray(table, np.float64), autoplot=False)


def _small_if_wide(n: int, d: int) -> bool:
    return n <= (1000 if d > 16 else 10_000)


def _small_unless_flat(n: int, d: int) -> bool:
    return n <= (1000 if d > 2 else 10_000)


WORKS = [
    *(work for radius in _NEIGHBOURS for work in _dbscan_works(radius)),
    Work("auto-eps", lw.DBSCAN("auto").fit, allows=_small_if_wide),
    Work(
        "predict nearest-core",
        _predict,
        {"scipy": _core_by_scipy, "scikit-learn": _core_by_scikit_learn},
        partial(_fitted, _tight_dbscan),
        up_to(10_000, or_columns=2),
    ),
    Work("OPTICS", lw.OPTICS().fit, {"scikit-learn": cluster.OPTICS().fit}, allows=_small_if_wide),
    Work("DensityPeaks", lw.DensityPeaks().fit, {"pydpc": _pydpc}, allows=_small_if_wide),
    Work("DENCLUE", lw.DENCLUE().fit, allows=_small_unless_flat),
    Work("predict climbing", _predict, {}, partial(_fitted, lw.DENCLUE().fit), _small_unless_flat),
]
