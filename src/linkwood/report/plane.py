"""The scatter's content: the rows in a plane, and what the method itself puts there."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._validate import is_sparse
from ..plot.projection import Projection, project

_LEVELS = 2**16 - 1
_MOST_MARKS = 5000
_MOST_CELLS = 2**18
_MARKED_ROWS = {"medoid_indices_": "medoids", "center_indices_": "density peaks"}
_MARKED_PLACES = {
    "cluster_centers_": "centres",
    "representatives_": "representatives",
    "attractors_": "attractors",
}


def plane_of(result: Any, data: Any, metric: Any) -> dict[str, Any]:
    projection = project(data, metric)
    x, y = (_axis(values, title) for values, title in zip(projection.points.T, projection.axes))
    roles = getattr(result, "roles_", None)
    return {
        "x": x,
        "y": y,
        "marks": _marks(result, projection),
        "hollow": None if roles is None else (roles == "border").astype(np.uint8),
        "cells": _cells(result),
    }


def _axis(values: Array, title: str) -> dict[str, Any]:
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-13 * abs(low):
        low, high = low - (abs(low) / 10 or 1), high + (abs(low) / 10 or 1)
    levels = np.rint((values - low) / (high - low) * _LEVELS).astype(np.uint16)
    return {"title": title, "low": low, "high": high, "levels": levels}


def _marks(result: Any, projection: Projection) -> dict[str, Any] | None:
    for attribute, name in (_MARKED_ROWS | _MARKED_PLACES).items():
        marked = getattr(result, attribute, None)
        if marked is None or not 0 < marked.shape[0] <= _MOST_MARKS:
            continue
        if attribute in _MARKED_ROWS:
            places = projection.points[marked]
        elif projection.place is not None:
            places = projection.place(marked.toarray() if is_sparse(marked) else marked)
        else:
            continue
        xs, ys = np.asarray(places, np.float64).T
        return {"name": name, "xs": xs, "ys": ys}
    return None


def _cells(result: Any) -> dict[str, Any] | None:
    labels = getattr(result, "cell_labels_", None)
    if labels is None or labels.ndim != 2 or labels.size > _MOST_CELLS:
        return None
    x_edges, y_edges = (np.asarray(edges, np.float64) for edges in result.edges_)
    return {"xEdges": x_edges, "yEdges": y_edges, "labels": labels.astype(np.int32)}
