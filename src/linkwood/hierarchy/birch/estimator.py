"""The BIRCH estimator: the global clustering of the leaves, and the reassignment of the rows."""

import functools
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from ..._distributed.blocks import Blocks
from ..._distributed.estimator import Distributable
from ..._runtime.cluster import is_dask
from ..._runtime.kernel import Array
from ..._runtime.run import Progress
from ..._structures.means import weighted_means
from ..._validate import names_of
from ...neighbors.finder import ALWAYS_TREE_COLUMNS
from ...partition.blocks.fitted import distances_by_block
from ...partition.blocks.points import survey
from ...partition.kmeans import centres_dtype
from ...partition.means.fitted import FittedCentres
from ...partition.means.points import checked_matrix
from ...tree.tree import Tree
from ..agglomerative import incidental_ward
from .blocks import merged, summary_of
from .reassign import labels_through, refined
from .summary import Summary

_LEAVES = 2500
_LEAVES_PER_CLUSTER = 50


class Birch(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Distributable):
    """BIRCH: summarise the rows in one pass, cluster the summaries, and reassign the rows.

    Parameters
    ----------
    n_clusters : int, None or a clusterer
        A count cuts the weighted Ward tree of the leaves. With None each leaf is a cluster. A
        clusterer is fitted to the leaves' centres.
    threshold : float or "auto"
        The greatest radius of a leaf: the root-mean-square distance of its rows from their mean.
        "auto" starts from 0.
    branching_factor : int
        The most entries in a node.
    max_leaves : int or None
        Beyond so many leaves the threshold grows and leaves join. By default a given
        threshold never grows, and "auto" allows 2,500 leaves, or 50 for each cluster if more.
    reassign : "centers" or "leaves"
        A row goes to the nearest cluster centre, as in the paper, or to the cluster of the nearest
        leaf, as in scikit-learn. Unless `n_clusters` is a count, it goes by the leaves.
    compute_labels : bool
    client : dask.distributed.Client or None
        Where to fit. Without it a Dask array or DataFrame goes to Dask's current scheduler.
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Of the rows last given to `fit` or `partial_fit`; for a Dask collection, a lazy Dask array.
    subcluster_centers_, subcluster_sizes_, subcluster_radii_, subcluster_labels_ : arrays
        One entry for each leaf.
    cluster_centers_ : array of shape (n_clusters, n_features)
    threshold_ : float
        The threshold that was reached.
    tree_ : Tree
        Ward's tree of the leaves, weighted by their sizes.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left"), HasMethods("fit_predict"), None],
        "threshold": [Interval(Real, 0, None, closed="left"), StrOptions({"auto"})],
        "branching_factor": [Interval(Integral, 2, None, closed="left")],
        "max_leaves": [Interval(Integral, 1, None, closed="left"), None],
        "reassign": [StrOptions({"centers", "leaves"})],
        "compute_labels": ["boolean"],
    }

    def __init__(
        self,
        n_clusters: Any = 3,
        *,
        threshold: float | str = "auto",
        branching_factor: int = 50,
        max_leaves: int | None = None,
        reassign: str = "centers",
        compute_labels: bool = True,
        client: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.threshold = threshold
        self.branching_factor = branching_factor
        self.max_leaves = max_leaves
        self.reassign = reassign
        self.compute_labels = compute_labels
        self.client = client
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        if self._is_distributed(X):
            return self._learn_blocks(self._distributed_input(X, reset=True), None)
        return self._learn(self._fit_input(X), None)

    def partial_fit(self, X: Any = None, y: Any = None) -> Self:
        """Add rows to the summary, and cluster it anew. Without rows, only cluster it."""
        if X is not None and not hasattr(self, "_summary"):
            return self.fit(X)
        self._validate_params()
        if X is None:
            check_is_fitted(self)
            self._cluster_leaves()
            return self
        if self._is_distributed(X):
            return self._learn_blocks(self._distributed_input(X, reset=False), self._summary)
        return self._learn(self._new_input(X), self._summary)

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        self.fit(X)
        return self.labels_ if self.compute_labels else self.predict(X)

    def predict(self, X: Any) -> Array:
        """Return each row's cluster, by the rule that `reassign` names."""
        if is_dask(X):
            return self._block_labels(self._new_blocks(X))
        return self._labels(self._new_input(X))

    def transform(self, X: Any) -> Array:
        """Return the distance from each row to the centre of each leaf."""
        if is_dask(X):
            blocks = self._new_blocks(X)
            return distances_by_block(
                blocks, FittedCentres(self.subcluster_centers_), centres_dtype(X)
            )
        X = self._new_input(X)
        with self._run() as run:
            leaves = FittedCentres(self.subcluster_centers_)
            return leaves.distances(X, names_of(X), run, centres_dtype(X))

    @functools.cached_property
    def tree_(self) -> Tree:
        """Ward's tree of the leaves. It is built when first needed."""
        centres = self.subcluster_centers_
        rows_on_matrix = _LEAVES if centres.shape[1] > ALWAYS_TREE_COLUMNS else 0
        with self._run() as run:
            return incidental_ward(centres, self.subcluster_sizes_, run, rows_on_matrix)

    @property
    def _n_features_out(self) -> int:
        return len(self.subcluster_centers_)

    def _learn(self, X: Any, summary: Summary | None) -> Self:
        most_leaves = self._most_leaves()
        with self._run() as run:
            matrix, extent = checked_matrix(X, False, run)
            if summary is None:
                summary = Summary(X.shape[1], int(self.branching_factor))
            summary.threshold = self._first_threshold(summary, most_leaves)
            summary.add(matrix, extent, most_leaves, run)
        self._keep(summary)
        self._cluster_leaves()
        if self.compute_labels:
            self.labels_ = self._labels(matrix)
        return self

    def _learn_blocks(self, X: Any, earlier: Summary | None) -> Self:
        most_leaves = self._most_leaves()
        threshold = self._first_threshold(earlier, most_leaves)
        with self._session() as session:
            found = survey(X, self.n_features_in_, False, session)
            self._check_not_empty(found.blocks)
            rows = Blocks(found.nodes, found.blocks.sizes, self.n_features_in_)
            plan = summary_of(rows, int(self.branching_factor), threshold, most_leaves)
            summaries = [session.result(plan)]
        if earlier is not None:
            earlier.threshold = threshold
            summaries.insert(0, earlier)
        self._keep(merged(*summaries, most_leaves=most_leaves))
        self._cluster_leaves()
        if self.compute_labels:
            (self.labels_,) = self._like_input(X, self._block_labels(found.blocks))
        return self

    def _first_threshold(self, earlier: Summary | None, most_leaves: int | None) -> float:
        reached = 0.0 if earlier is None else earlier.threshold
        if self.threshold == "auto":
            return reached
        return max(float(self.threshold), 0.0 if most_leaves is None else reached)

    def _most_leaves(self) -> int | None:
        count = int(self.n_clusters) if isinstance(self.n_clusters, Integral) else 1
        if self.max_leaves is None:
            return max(_LEAVES, _LEAVES_PER_CLUSTER * count) if self.threshold == "auto" else None
        if self.max_leaves < count:
            raise ValueError(f"max_leaves={self.max_leaves} is less than n_clusters={count}")
        return int(self.max_leaves)

    def _keep(self, summary: Summary) -> None:
        leaves = summary.leaves()
        self._summary, self.threshold_ = summary, summary.threshold
        self.subcluster_sizes_ = leaves.weight.astype(np.int64)
        with np.errstate(under="ignore"):
            self.subcluster_centers_ = np.ldexp(leaves.mean, -summary.exponent)
            radii = np.sqrt(leaves.scatter / leaves.weight)
            self.subcluster_radii_ = np.ldexp(radii, -summary.exponent)
        self.__dict__.pop("tree_", None)
        self.__dict__.pop("labels_", None)

    def _cluster_leaves(self) -> None:
        centres, counted = self.subcluster_centers_, isinstance(self.n_clusters, Integral)
        labels = np.arange(len(centres))
        if counted and self.n_clusters > len(centres):
            warnings.warn(
                f"Number of subclusters found ({len(centres)}) by BIRCH is less than "
                f"({self.n_clusters}): the threshold is too high, or the distinct rows too few",
                ConvergenceWarning,
                stacklevel=4,
            )
        elif counted:
            labels = self.tree_.cut(self.n_clusters)
        elif self.n_clusters is not None:
            labels = np.asarray(clone(self.n_clusters, safe=False).fit_predict(centres))
        self._by_centres = counted and self.reassign == "centers"
        if self._by_centres:
            with self._run() as run:
                labels = refined(centres, self.subcluster_sizes_, labels, run)
        self.subcluster_labels_ = labels
        self.cluster_centers_ = weighted_means(centres, self.subcluster_sizes_, labels)

    def _targets(self) -> dict[str, Array]:
        """Return the centres that rows go to, and their labels."""
        if self._by_centres:
            return {
                "centres": self.cluster_centers_,
                "labels": np.arange(len(self.cluster_centers_)),
            }
        return {"centres": self.subcluster_centers_, "labels": self.subcluster_labels_}

    def _labels(self, X: Any) -> Array:
        with self._run() as run:
            return labels_through(X, names_of(X), run, **self._targets())

    def _block_labels(self, blocks: Blocks) -> Any:
        return blocks.by_row(blocks.each(labels_through, **self._targets()), np.empty(0, np.int64))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
