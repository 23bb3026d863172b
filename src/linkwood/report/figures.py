"""The picture by which a method is read, where that is more than marks on the scatter."""

import base64
import io
from typing import Any

import numpy as np

from .. import plot
from .._runtime.kernel import Array

_INCHES, _DPI = (6.4, 4.4), 200


def figure_of(result: Any) -> dict[str, str] | None:
    if hasattr(result, "rho_"):
        return _drawn("Decision graph", plot.decision_graph, result)
    if hasattr(result, "reachability_"):
        return _drawn("Reachability", plot.reachability, result)
    if leaves := _leaves(result):
        title, labels = leaves
        return _drawn(title, plot.dendrogram, result.tree_, labels=labels, max_leaves=50)
    return None


def subspaces_of(result: Any) -> list[str]:
    """Return the ranges that make each of CLIQUE's clusters, which no one plane can show."""
    if not hasattr(result, "subspaces_"):
        return []
    return [cluster.description for cluster in result.clusters_[: result.n_clusters_]]


def _leaves(result: Any) -> tuple[str, Array] | None:
    """Where a method's tree is not of the rows, say what it is of, and label its leaves."""
    if hasattr(result, "subcluster_labels_") and result.n_clusters is not None:
        return "Tree of the subclusters", result.subcluster_labels_
    if hasattr(result, "representatives_"):
        return "Tree of the sample", result.labels_[result.sample_indices_]
    if hasattr(result, "part_labels_"):
        labels, in_part = np.full(result.tree_.n_leaves, -1), result.part_labels_ >= 0
        labels[result.part_labels_[in_part]] = result.labels_[in_part]
        return "Tree of the graph's parts", labels
    return None


def _drawn(title: str, draw: Any, subject: Any, **options: Any) -> dict[str, str]:
    from ..plot.canvas import drawing, new_figure

    with drawing(in_pyplot=False):
        figure = new_figure(*_INCHES)
        draw(subject, ax=figure.add_subplot(), **options)
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return {"title": title, "png": base64.b64encode(png.getvalue()).decode()}
