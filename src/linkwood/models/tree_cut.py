"""A tree and one cut of it, ready for new rows, without scikit-learn."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import as_weights, names_of, without_carried
from ..distance.metrics import canonical_metric
from ..hierarchy.assign import FittedClusters
from ..tree.tree import Tree
from .columns import matched


class TreeCut:
    """The clusters `labels` of a `tree` that was built from `data`.

    A new row joins the cluster that the tree's own linkage finds nearest. Rows labelled -1 belong
    to no cluster and attract none.
    """

    def __init__(
        self,
        tree: Tree,
        labels: Any,
        data: Any,
        sample_weight: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        n, metric, labels = tree.n_leaves, canonical_metric(tree.metric), np.array(labels)
        if (
            labels.shape != (n,)
            or labels.dtype.kind != "i"
            or not -1 <= labels.min() <= labels.max() < n
        ):
            raise ValueError(f"the labels must be those of a cut of the tree's {n:,} leaves")
        data = without_carried(data, metric)
        shape = np.shape(data)
        forms = [(n, n), (n * (n - 1) // 2,)] if metric == "precomputed" else [(n, shape[-1])]
        if shape not in forms:
            raise ValueError(f"data of shape {shape} is not what the tree was built from")
        weights = as_weights(1 if sample_weight is None else sample_weight, n, names_of(data))
        weights[labels < 0] = 0
        if not weights.any():
            raise ValueError("no row is in a cluster, so there is no model to keep")
        method = tree.method or "average"
        if method == "bisecting-kmeans" and metric == "euclidean":
            method = "centroid"
        self.tree_, self.labels_ = tree, labels.astype(np.int64)
        self.n_clusters_ = int(labels.max()) + 1
        self.n_features_in_ = n if metric == "precomputed" else shape[-1]
        columns = None if metric == "precomputed" else names_of(data).columns
        if columns is not None and list(columns) != list(range(shape[-1])):
            self.feature_names_in_ = np.array([str(name) for name in columns], object)
        self._clusters = FittedClusters(
            data, self.labels_.clip(0), weights, method, metric, tree.metric_options, Run(n_jobs)
        )
        self.n_jobs = n_jobs

    @property
    def metric(self) -> Any:
        return canonical_metric(self.tree_.metric)

    def predict(self, X: Any) -> Array:
        """Columns are matched by name. For a tree of distances, they are the fitted rows."""
        if hasattr(self, "feature_names_in_") and hasattr(X, "columns"):
            names = self.feature_names_in_.tolist()
            X = matched(X, names, len(names), mixed=self.metric == "gower")
        if np.shape(X)[1:] != (self.n_features_in_,) or not np.shape(X)[0]:
            raise ValueError(
                f"the new rows must have {self.n_features_in_:,} columns, not shape {np.shape(X)}"
            )
        with Run(self.n_jobs) as run:
            return self._clusters.nearest(X, run)

    def __repr__(self) -> str:
        return f"TreeCut({self.tree_!r}, n_clusters={self.n_clusters_})"
