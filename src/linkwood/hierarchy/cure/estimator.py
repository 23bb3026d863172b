"""The CURE estimator: draw a sample, cluster it, and label the other rows."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.random import sample_without_replacement

from ..._estimator import Clusterer, check_enough_rows
from ..._runtime.kernel import Array
from ..._runtime.run import Progress, Run
from ..._validate import names_of
from ...distance.measure import PointDistances, measure
from ...distance.scale import Extent, unscale
from ...partition.means.fitted import nearest_centres
from ...partition.means.points import checked_matrix
from ...tree.tree import Tree
from .phases import Settings, cure

_SAMPLE_SIZE = 5000
_SAMPLED_PER_CLUSTER = 200


class CURE(Clusterer):
    """CURE: merge the clusters whose representatives are closest, under Euclidean distance.

    Parameters
    ----------
    n_clusters : int
    n_representatives : int
        How many well-scattered rows stand for a cluster.
    shrink : float from 0 to 1
        How far they move towards its mean. Near 0 it acts as single linkage; 1 is centroid linkage.
    sample_size : int, "auto" or None
        How many rows are clustered. "auto" is 5,000, or 200 for each cluster if more; None is all.
    n_partitions : int
        The first two thirds of the merges are made within so many random parts of the sample.
    remove_outliers : bool
        Drop the rows that are still alone by then, and very small clusters near the end.
    random_state : int, RandomState or None
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Outliers, and rows outside the sample, have the label of the nearest representative.
    representatives_, representative_labels_ : arrays
    sample_indices_, outlier_indices_ : arrays
        The sampled rows that were clustered, and those that were dropped.
    tree_ : Tree
        Its leaves are the rows of `sample_indices_`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "n_representatives": [Interval(Integral, 1, None, closed="left")],
        "shrink": [Interval(Real, 0, 1, closed="both")],
        "sample_size": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"}), None],
        "n_partitions": [Interval(Integral, 1, None, closed="left")],
        "remove_outliers": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_representatives: int = 10,
        shrink: float = 0.3,
        sample_size: int | str | None = "auto",
        n_partitions: int = 1,
        remove_outliers: bool = True,
        random_state: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_representatives = n_representatives
        self.shrink = shrink
        self.sample_size = sample_size
        self.n_partitions = n_partitions
        self.remove_outliers = remove_outliers
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._fit_input(X)
        check_enough_rows(self.n_clusters, X.shape[0])
        random = check_random_state(self.random_state)
        rows = self._draw(X.shape[0], random)
        settings = Settings(
            int(self.n_clusters),
            int(self.n_representatives),
            float(self.shrink),
            int(self.n_partitions),
            bool(self.remove_outliers),
        )
        with self._run() as run:
            matrix, extent = checked_matrix(X, False, run)
            cells = 5 * X.shape[1] + 3 * min(settings.n_representatives, len(rows)) + 24
            run.require(
                8 * len(rows) * cells,
                f"CURE on {len(rows):,} rows",
                "Lower sample_size or n_representatives.",
            )
            squares = measure(matrix[rows], "sqeuclidean", {}, run)
            assert isinstance(squares, PointDistances)
            found, exponent = cure(squares.points, settings, random, run), squares.exponent // 2
            with np.errstate(under="ignore"):
                self.representatives_ = np.ldexp(found.representatives, -exponent)
            self.representative_labels_ = found.representative_labels
            self.labels_ = self._labels(matrix, extent, run)
        kept = found.labels >= 0
        self.sample_indices_, self.outlier_indices_ = rows[kept], rows[~kept]
        self.labels_[self.sample_indices_] = found.labels[kept]
        found.linkage[:, 2] = unscale(found.linkage[:, 2].copy(), exponent)
        names: Any = names_of(X).rows
        leaves = self.sample_indices_.tolist() if names is None else names[self.sample_indices_]
        self.tree_ = Tree(found.linkage, leaves, method="cure", metric="euclidean")
        if (count := found.labels.max() + 1) < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({count}) found smaller than n_clusters "
                f"({self.n_clusters}): the sample has no more distinct rows",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Any) -> Array:
        """Return the cluster of each row's nearest representative."""
        X = self._new_input(X)
        with self._run() as run:
            return self._labels(*checked_matrix(X, False, run), run)

    def _draw(self, n: int, random: np.random.RandomState) -> Array:
        size: Any = self.sample_size or n
        if size == "auto":
            size = max(_SAMPLE_SIZE, _SAMPLED_PER_CLUSTER * self.n_clusters)
        if size < self.n_clusters:
            raise ValueError(f"sample_size={size} is less than n_clusters={self.n_clusters}")
        if size >= n:
            return np.arange(n)
        return np.sort(sample_without_replacement(n, size, random_state=random))

    def _labels(self, matrix: Any, extent: Extent, run: Run) -> Array:
        nearest = nearest_centres(matrix, extent, self.representatives_, run)
        return self.representative_labels_[nearest]
