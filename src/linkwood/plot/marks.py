"""The places that stand for an estimator's clusters, in a scatter and in the report."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .projection import Projection

_CENTRAL_ROWS = {"medoid_indices_": "medoids", "center_indices_": "density peaks"}


class Marks(NamedTuple):
    name: str
    places: Array  # in the plane
    are_rows: bool = False


def marks_of(model: Any, projection: Projection) -> Marks:
    for attribute, name in _CENTRAL_ROWS.items():
        if getattr(model, attribute, None) is not None:
            return Marks(name, projection.points[getattr(model, attribute)], are_rows=True)
    if hasattr(model, "cluster_centers_") and getattr(model, "metric", None) == "cosine":
        # These centres are stretched to unit length, which would put them outside their clusters.
        _, cluster, sizes = np.unique(model.labels_, return_inverse=True, return_counts=True)
        means = [np.bincount(cluster, axis) / sizes for axis in projection.points.T]
        return Marks("centres", np.column_stack(means))
    if projection.place is not None and hasattr(model, "cluster_centers_"):
        return Marks("centres", projection.place(model.cluster_centers_))
    if projection.place is not None and hasattr(model, "attractors_"):
        clusters, densest = np.unique(model.attractor_labels_, return_index=True)
        return Marks("attractors", projection.place(model.attractors_[densest[clusters >= 0]]))
    return Marks("centres", np.empty((0, 2)))
