"""Cut trees, CHAMELEON, BIRCH and CURE."""

import math
from typing import Any

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ..._validate import read_only
from ...distance.scale import extent_of
from ...hierarchy.assign import FittedClusters
from ...tables.limits import ALWAYS_ALLOWED
from ..shapes import Shapes, require
from .base import Kind, Landmarks, bare_rows, centres

# A file names the linkage by whose rule new rows are placed.
_LINKAGES = {
    "least": "single",
    "greatest": "complete",
    "average": "average",
    "median": "pairwise-median",
    "centre": "centroid",
    "rise": "ward",
}
_WIDEST_NODE = 4096  # so that a file cannot ask for vast empty ones


class Linked(Kind):
    """A new row joins the cluster that a linkage finds nearest."""

    def state(self, clusterer: Any) -> dict[str, Any]:
        clusters = clusterer._clusters
        return {
            "placed_by": _LINKAGES[clusters._statistic],
            "metric": clusters._metric,
            "options": clusters._options,
            "rows": bare_rows(clusters._rows, clusters._metric),
            "row_labels": clusters._labels,
            "row_weights": clusters._weights,
            "root_ess": clusters._spreads if clusters._rows is None else None,
        }

    def restore(self, clusterer: Any, saved: Shapes) -> None:
        (metric, options), linkage = saved.metric(), saved.fields["placed_by"]
        require(linkage in _LINKAGES.values(), f"new rows cannot be placed by {linkage!r}")
        side, rows = (
            ("columns", None) if metric == "precomputed" else ("rows", saved.rows("rows", "rows"))
        )
        labels = saved.integers("row_labels", side, below=saved[side])
        weights = saved.floats("row_weights", side, least=0).astype(np.float64)
        require(weights.any(), "no row has a weight")
        # Given distances are not kept, so the sums of squares cannot be measured again.
        needs_sums = rows is None and linkage in ("centroid", "ward")
        method = "average" if needs_sums else linkage
        clusters = FittedClusters(rows, labels, weights, method, metric, options, Run())
        if needs_sums:
            clusters._statistic = "rise" if linkage == "ward" else "centre"
            clusters._spreads = saved.floats("root_ess", int(labels.max()) + 1, least=0)
        clusterer._clusters, clusterer._table = clusters, None

    def landmarks(self, clusterer: Any) -> Landmarks | None:
        clusters = clusterer._clusters
        if clusters._rows is None:
            return None
        labels = np.where(clusters._weights > 0, clusters._labels, -1)
        found = Landmarks(clusters._rows, labels, clusters._metric, clusters._options)
        if len(labels) == np.size(clusterer.labels_):
            return found._replace(are_rows=True)
        tree = clusterer.tree_
        if tree is None or tree.method not in ("ward", "ward.D2"):
            return found
        # The merges within the clusters add up to their sum of squares.
        heights = np.sort(tree.linkage[:, 2])[: tree.n_leaves - len(labels)]
        typical = np.hypot.reduce(heights) / math.sqrt(2 * clusters._weights.sum())
        return found._replace(typical_distance=float(typical))


class Birch(Kind):
    def state(self, clusterer: Any) -> dict[str, Any]:
        return {"placed_by": "centers" if clusterer._by_centres else "leaves"}

    def restore(self, clusterer: Any, saved: Shapes) -> None:
        means = saved.floats("subcluster_centers_", "leaves", "columns").astype(np.float64)
        sizes = saved.integers("subcluster_sizes_", "leaves", least=1, below=2**53)
        radii = saved.floats("subcluster_radii_", "leaves", least=0).astype(np.float64)
        saved.floats("cluster_centers_", "clusters", "columns")
        saved.integers("subcluster_labels_", "leaves", least=-1, below=saved["clusters"])
        clusterer._by_centres = {"centers": True, "leaves": False}[saved.fields["placed_by"]]
        require(len(means) and (saved["clusters"] or not clusterer._by_centres), "it is empty")
        clusterer._summary = _summary(means, sizes, radii, int(clusterer.branching_factor))
        clusterer._summary.threshold = saved.number("threshold_")

    def landmarks(self, clusterer: Any) -> Landmarks:
        labels, means = clusterer.subcluster_labels_, clusterer.subcluster_centers_
        kept = labels >= 0
        radii, sizes = clusterer.subcluster_radii_[kept], clusterer.subcluster_sizes_[kept]
        offsets = means[kept] - clusterer.cluster_centers_[labels[kept]]
        spreads = np.hypot(np.hypot.reduce(offsets, axis=1), radii) * np.sqrt(sizes / sizes.sum())
        return centres(clusterer.cluster_centers_, typical=float(np.hypot.reduce(spreads)))


def _summary(means: Array, sizes: Array, radii: Array, branching: int) -> Any:
    """Return a tree of these leaves, none joined to another, for `partial_fit` to add to."""
    from ...hierarchy.birch.nodes import Features
    from ...hierarchy.birch.summary import Summary

    run = Run(max_memory=max(ALWAYS_ALLOWED, 100 * means.nbytes))
    summary = Summary(means.shape[1], min(branching, max(len(means), _WIDEST_NODE)))
    summary._cover(extent_of(read_only(np.column_stack([means, radii])), run))
    with np.errstate(under="ignore"):
        scatter = sizes * np.ldexp(radii, summary.exponent) ** 2
    leaves = Features(sizes.astype(np.float64), summary._scaled(means), scatter)
    while len(leaves.mean):
        done = summary._insert(leaves, len(means), run)
        leaves = Features(*(field[done:] for field in leaves))
    return summary


class Cure(Kind):
    def restore(self, clusterer: Any, saved: Shapes) -> None:
        require(len(saved.floats("representatives_", "points", "columns")), "it is empty")
        saved.integers("representative_labels_", "points", below=saved["points"])

    def landmarks(self, clusterer: Any) -> Landmarks:
        from ..._structures.means import weighted_means

        points, labels = clusterer.representatives_, clusterer.representative_labels_
        offsets = points - weighted_means(points, np.ones(len(points)), labels)[labels]
        # The representatives lie around a cluster's edge, so its rows are nearer to them than that.
        radius = np.hypot.reduce(offsets, axis=None) / math.sqrt(len(points))
        return Landmarks(points, labels, are_rows=True, typical_distance=float(radius) / 2 or None)
