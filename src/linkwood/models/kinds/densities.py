"""DBSCAN, OPTICS, density peaks and DENCLUE."""

import math
import sys
from typing import Any

import numpy as np

from ...distance.metrics import BY_WHOLE_COLUMNS
from ..shapes import Shapes, require
from .base import Kind, Landmarks, bare_rows


class NearestRow(Kind):
    """A new row joins the nearest anchor, if it lies within that anchor's radius."""

    def state(self, clusterer: Any) -> dict[str, Any]:
        fitted = clusterer._fitted_rows
        rows, labels = bare_rows(fitted._rows, fitted._metric), fitted._labels
        anchors, radii = np.broadcast_to(fitted._anchors, len(labels)), fitted._radii
        if fitted._metric not in BY_WHOLE_COLUMNS and not anchors.all():
            kept = np.flatnonzero(anchors) if anchors.any() else [0]
            rows, labels, anchors = rows[kept], labels[kept], anchors[kept]
            radii = radii[kept] if radii.ndim else radii
        return {
            "metric": fitted._metric,
            "options": fitted._options,
            "rows": rows,
            "row_labels": labels,
            "is_anchor": anchors,
            "radii": radii.astype(np.float64),
        }

    def restore(self, clusterer: Any, saved: Shapes) -> None:
        from ...density.spaces import FittedRows

        metric, options = saved.metric()
        side, rows = (
            ("columns", None) if metric == "precomputed" else ("rows", saved.rows("rows", "rows"))
        )
        labels, anchors = (
            saved.integers("row_labels", side, least=-1),
            saved.booleans("is_anchor", side),
        )
        radii = saved.floats(
            "radii", *[side] * np.ndim(saved.fields["radii"]), least=0, finite=False
        )
        require(radii.ndim < 2 and not np.isnan(radii).any(), "radii are no distances")
        clusterer._fitted_rows = FittedRows(rows, metric, options, labels, anchors, radii)

    def landmarks(self, clusterer: Any) -> Landmarks | None:
        fitted = clusterer._fitted_rows
        if fitted._rows is None:
            return None
        labels = np.where(fitted._anchors, fitted._labels, -1)
        found = Landmarks(fitted._rows, labels, fitted._metric, fitted._options, are_rows=True)
        # Where only core rows are kept, they do not show how far the others lie.
        has_one_radius = fitted._radii.ndim == 0 and fitted._radii < sys.float_info.max
        return (
            found._replace(typical_distance=float(fitted._radii) / 2) if has_one_radius else found
        )


class Denclue(Kind):
    """A new row climbs the rows' density, and joins the fitted climb that ended nearest."""

    def state(self, clusterer: Any) -> dict[str, Any]:
        ends = clusterer._ends
        return {"rows": clusterer._rows, "climb_ends": ends._rows, "end_labels": ends._labels}

    def restore(self, clusterer: Any, saved: Shapes) -> None:
        from ...density.spaces import FittedRows

        clusterer._rows, bandwidth = (
            saved.floats("rows", "rows", "columns"),
            saved.number("bandwidth_"),
        )
        saved.integers("labels_", "rows", least=-1)
        ends = saved.floats("climb_ends", "ends", "columns")
        require(len(ends) and saved["rows"] and 0 < bandwidth < math.inf, "it has no density")
        labels = saved.integers("end_labels", "ends", least=-1)
        clusterer._ends = FittedRows(ends, "euclidean", {}, labels, radii=bandwidth)

    def landmarks(self, clusterer: Any) -> Landmarks:
        return Landmarks(clusterer._rows, clusterer.labels_, are_rows=True)
