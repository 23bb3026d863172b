"""The picture by which a method is read, where that is more than marks on the scatter."""

import base64
import io
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from .. import plot
from .._runtime.kernel import Array

_INCHES, _DPI = (7.2, 4.8), 180
_TIPS = 30


def figure_of(result: Any) -> dict[str, str] | None:
    if hasattr(result, "rho_"):
        return _drawn("Decision graph", lambda ax: plot.decision_graph(result, ax=ax))
    if hasattr(result, "reachability_"):
        return _drawn("Reachability", lambda ax: plot.reachability(result, ax=ax))
    if (leaves := _leaves(result)) is None:
        return None
    title, labels = leaves

    def draw_tree(ax: Any) -> None:
        plot.dendrogram(result.tree_, labels=labels, orientation="top", max_leaves=_TIPS, ax=ax)
        ax.set_xticks([])  # they would count the leaves as rows

    return _drawn(title, draw_tree)


def subspaces_of(result: Any) -> list[str]:
    """Return the ranges that make each of CLIQUE's clusters, which no one plane can show."""
    if not hasattr(result, "subspaces_"):
        return []
    return [cluster.description for cluster in result.clusters_[: result.n_clusters_]]


def _leaves(result: Any) -> tuple[str, Array] | None:
    """Where a method's tree is not of the rows, say what it is of, and label its leaves."""
    if hasattr(result, "subcluster_labels_") and result.n_clusters is not None:
        labels = result.subcluster_labels_
        if isinstance(result.n_clusters, Integral) and len(labels) >= result.n_clusters:
            # Reassignment moves a few leaves, so a branch takes the colour of most of its rows.
            branches = result.tree_.cut(result.n_clusters)
            votes = sparse.csr_array((result.subcluster_sizes_, (branches, labels)))
            labels = votes.argmax(axis=1)[branches]
        return "Tree of the subclusters", labels
    if hasattr(result, "representatives_"):
        return "Tree of the sample", result.labels_[result.sample_indices_]
    if hasattr(result, "part_labels_"):
        labels, in_part = np.full(result.tree_.n_leaves, -1), result.part_labels_ >= 0
        labels[result.part_labels_[in_part]] = result.labels_[in_part]
        return "Tree of the graph's parts", labels
    return None


def _drawn(title: str, draw: Callable[[Any], object]) -> dict[str, str]:
    from ..plot.canvas import drawing, new_figure

    with drawing(in_pyplot=False):
        figure = new_figure(*_INCHES)
        draw(figure.add_subplot())
    figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return {"title": title, "png": base64.b64encode(png.getvalue()).decode()}
