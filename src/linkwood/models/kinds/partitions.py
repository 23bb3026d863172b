"""k-means and k-medoids."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..._runtime.kernel import Array
from ...distance.metrics import canonical_metric
from ..shapes import Shapes, require
from .base import Kind, Landmarks, bare_rows, centres


class Means(Kind):
    def restore(self, clusterer: Any, saved: Shapes) -> None:
        saved.floats("cluster_centers_", "clusters", "columns")
        saved.number("inertia_")
        require(saved["clusters"], "there are no centres")

    def landmarks(self, clusterer: Any) -> Landmarks:
        typical = _mean_cost(clusterer)
        if typical is not None and clusterer.metric == "euclidean":
            typical = math.sqrt(typical)
        return centres(clusterer.cluster_centers_, clusterer.metric, typical)


class Medoids(Kind):
    def state(self, clusterer: Any) -> dict[str, Any]:
        metric = canonical_metric(clusterer.metric)
        if metric == "precomputed":
            return {}
        rows, places = bare_rows(clusterer._rows, metric), clusterer._medoid_rows
        if metric == "gower" and (few := _with_extremes(rows, places)) is not None:
            rows, places = few, np.arange(len(places))
        return {
            "rows": rows,
            "medoid_rows": places,
            "metric": metric,
            "options": clusterer._options,
        }

    def restore(self, clusterer: Any, saved: Shapes) -> None:
        saved.number("inertia_")
        require(len(saved.integers("medoid_indices_", "clusters")), "there are no medoids")
        if canonical_metric(clusterer.metric) == "precomputed":
            saved.integers("medoid_indices_", "clusters", below=saved["columns"])
            return
        clusterer._rows, (_, clusterer._options) = saved.rows("rows", "rows"), saved.metric()
        clusterer._medoid_rows = saved.integers("medoid_rows", "clusters", below=saved["rows"])
        require(len(set(clusterer._medoid_rows.tolist())) == saved["clusters"], "medoids repeat")

    def landmarks(self, clusterer: Any) -> Landmarks | None:
        metric = canonical_metric(clusterer.metric)
        if metric == "precomputed":
            return None
        labels = np.full(clusterer._rows.shape[0], -1)
        labels[clusterer._medoid_rows] = np.arange(len(clusterer._medoid_rows))
        typical = _mean_cost(clusterer)
        return Landmarks(
            clusterer._rows, labels, metric, clusterer._options, typical_distance=typical
        )


def _mean_cost(clusterer: Any) -> float | None:
    labels = getattr(clusterer, "labels_", None)
    rows = labels.size if isinstance(labels, np.ndarray) else 0  # not after a fit on Dask
    fits_float64 = 0 < clusterer.inertia_ < math.inf
    return clusterer.inertia_ / rows if rows and fits_float64 else None


def _with_extremes(rows: pd.DataFrame, medoids: Array) -> pd.DataFrame | None:
    """Return the medoids and two rows of each column's extremes, from which Gower takes its
    ranges; or None if a column's kind would then look different."""
    columns = []
    for _, cells in rows.items():
        try:
            ranks = cells.factorize(sort=True)[0]
        except TypeError:
            return None
        ends = np.where(ranks < 0, len(ranks), ranks).argmin(), ranks.argmax()
        columns.append(cells.iloc[[*medoids, *ends]].reset_index(drop=True))
        if pd.api.types.infer_dtype(columns[-1]) != pd.api.types.infer_dtype(cells):
            return None
    return pd.concat(columns, axis=1)
