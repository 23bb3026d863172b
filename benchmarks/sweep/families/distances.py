"""Each family of metrics through pdist, and through cdist in three shapes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import distance
from sklearn.metrics import pairwise

import linkwood as lw

from ..grid import Work

Tables = tuple[np.ndarray, np.ndarray]
_FEW = 10
_MOST_QUERIES = 1000
# For the other metrics scikit-learn calls SciPy.
_BY_SCIKIT_LEARN = "euclidean", "cosine"


def _with_direction(table: np.ndarray) -> np.ndarray:
    table[np.ptp(table, axis=1) == 0, 0] += 1
    return table


def _positive(table: np.ndarray) -> np.ndarray:
    return _with_direction(np.abs(table))


def _sets(table: np.ndarray) -> np.ndarray:
    """Booleans, which are SciPy's quickest input. No set is empty."""
    members = table > np.median(table[:100], axis=0)
    members[:, 0] |= ~members.any(axis=1)
    return members


_METRICS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], dict[str, Any]]] = {
    "euclidean": (np.asarray, {}),
    "cityblock": (np.asarray, {}),
    "minkowski": (np.asarray, {"p": 3}),
    "cosine": (_with_direction, {}),
    "correlation": (_with_direction, {}),
    "jaccard": (_sets, {}),
    "dice": (_sets, {}),
    "braycurtis": (_positive, {}),
    "seuclidean": (np.asarray, {}),
    "mahalanobis": (np.asarray, {}),
    "jensenshannon": (_positive, {}),
}
_COSTLY = "mahalanobis", "jensenshannon"
_SHAPES: dict[str, Callable[[np.ndarray], Tables]] = {
    "many": lambda table: (table[::-1][:_MOST_QUERIES].copy(), table),
    "one": lambda table: (table[:1].copy(), table),
    "few": lambda table: (table, table[:_FEW].copy()),
}


def _allows(metric: str, shape: str) -> Callable[[int, int], bool]:
    def allows(n: int, d: int) -> bool:
        if (d == 2 and metric != "euclidean") or (d > 16 and metric in _COSTLY):
            return False
        if shape in ("one", "few"):
            return n <= 10_000 or (metric == "euclidean" and d == 2)
        return n <= 1000 or (n <= 10_000 and metric == "euclidean" and d <= 16)

    return allows


def _within(metric: str) -> Work:
    prepare, options = _METRICS[metric]
    peers = {"SciPy": partial(distance.pdist, metric=metric, **options)}
    if metric in _BY_SCIKIT_LEARN:
        peers["scikit-learn"] = partial(pairwise.pairwise_distances, metric=metric)
    ours = partial(lw.pdist, metric=metric, **options)
    return Work(f"pdist {metric}", ours, peers, prepare, _allows(metric, "all"))


def _across(metric: str, shape: str) -> Work:
    prepare, options = _METRICS[metric]

    def call(function: Callable[..., Any]) -> Callable[[Tables], Any]:
        return lambda tables: function(*tables, metric, **options)

    def tables(table: np.ndarray) -> Tables:
        return _SHAPES[shape](prepare(table))

    peers = {"SciPy": call(distance.cdist)}
    if metric in _BY_SCIKIT_LEARN:
        peers["scikit-learn"] = call(pairwise.pairwise_distances)
    return Work(f"cdist {shape} {metric}", call(lw.cdist), peers, tables, _allows(metric, shape))


WORKS = [
    *map(_within, _METRICS),
    *(_across(metric, shape) for shape in _SHAPES for metric in _METRICS),
]
