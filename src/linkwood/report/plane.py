"""The scatter's content: the rows in a plane, and what the method itself puts there."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from ..plot.marks import marks_of
from ..plot.projection import Projection, project

_LEVELS = 2**16 - 1
_MOST_MARKS = 5000
_MOST_CELLS = 2**18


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
    name, places, _ = marks_of(result, projection)
    if not len(places) and projection.place is not None and hasattr(result, "representatives_"):
        name, places = "representatives", projection.place(result.representatives_)
    xs, ys = np.asarray(places, np.float64).T
    return {"name": name, "xs": xs, "ys": ys} if 0 < len(places) <= _MOST_MARKS else None


def _cells(result: Any) -> dict[str, Any] | None:
    labels = getattr(result, "cell_labels_", None)
    if labels is None or labels.ndim != 2 or labels.size > _MOST_CELLS:
        return None
    x_edges, y_edges = (np.asarray(edges, np.float64) for edges in result.edges_)
    return {"xEdges": x_edges, "yEdges": y_edges, "labels": labels.astype(np.int32)}
