"""The CHAMELEON estimator."""

import math
import warnings
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from ..._estimator import Clusterer, check_enough_rows
from ..._runtime.kernel import Array
from ..._runtime.run import Progress, Run
from ...distance.measure import Distances, PointDistances, measure
from ...tree.tree import Tree
from ..assign import FittedClusters
from ..duplicates import first_equal_rows
from .metis import lent_metis
from .phases import Result, Settings, chameleon


class Chameleon(Clusterer):
    """CHAMELEON: cut a nearest-neighbour graph into many parts, and merge those that are as well
    connected, and as close, to each other as within themselves.

    Parameters
    ----------
    n_clusters : int
    n_neighbors : int or None
        By default 2 ln n, and at most half the mean cluster size.
    alpha : float
        Pairs merge in order of relative interconnectivity times relative closeness to this power.
    n_parts : int or None
        By default 100, or 8 for each cluster if more, and fewer for small data.
    outlier_factor : float or None
        A row is set aside if its mean distance to its neighbours is more than so many times the
        mean of theirs. None keeps every row.
    min_cluster_size : int or None
        Smaller groups do not count as clusters. By default 15% of the mean cluster size.
    metric, metric_params
        Any of linkwood's metrics or "precomputed", and its options.
    random_state : int, RandomState or None
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
    outlier_indices_ : array
        The rows that were set aside or in small groups. Each has its nearest other row's label.
    part_labels_ : array of shape (n_samples,)
        Each row's leaf of `tree_`, or -1 if it was set aside.
    tree_ : Tree
        Of the parts. A height is 1 / (RI * RC^alpha), and infinite between separate components.
    n_neighbors_ : int
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "n_neighbors": [Interval(Integral, 1, None, closed="left"), None],
        "alpha": [Interval(Real, 0, None, closed="left")],
        "n_parts": [Interval(Integral, 1, None, closed="left"), None],
        "outlier_factor": [Interval(Real, 1, None, closed="left"), None],
        "min_cluster_size": [Interval(Integral, 1, None, closed="left"), None],
        "metric_params": [dict, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_neighbors: int | None = None,
        alpha: float = 2.0,
        n_parts: int | None = None,
        outlier_factor: float | None = 1.2,
        min_cluster_size: int | None = None,
        metric: Any = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.alpha = alpha
        self.n_parts = n_parts
        self.outlier_factor = outlier_factor
        self.min_cluster_size = min_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        X, options = self._fit_input(X), self.metric_params or {}
        if self.n_parts is not None and self.n_parts < self.n_clusters:
            raise ValueError(f"n_parts={self.n_parts} is less than n_clusters={self.n_clusters}")
        with self._run() as run:
            distances = measure(X, self.metric, options, run)
            check_enough_rows(self.n_clusters, distances.n)
            distances, distinct_row = _distinct_rows(distances, run)
            found = self._cluster(distances, np.bincount(distinct_row), run)
            _, first, labels = np.unique(found.labels, return_index=True, return_inverse=True)
            labels, clustered = first.argsort().argsort()[labels], found.clustered[distinct_row]
            self.labels_ = labels[distinct_row]
            self._clusters = FittedClusters(
                X, self.labels_, clustered.astype(np.float64), "single", self.metric, options, run
            )
        self.outlier_indices_ = np.flatnonzero(~clustered)
        self.part_labels_, self.n_neighbors_ = found.parts[distinct_row], found.n_neighbors
        self.tree_ = Tree(found.linkage, method="chameleon")
        return self

    def predict(self, X: Any) -> Array:
        """Return the cluster of the nearest fitted row that is no outlier.

        With `metric="precomputed"`, `X` holds the distances from the new rows to the fitted ones.
        """
        X = self._new_input(X)
        with self._run() as run:
            return self._clusters.nearest(X, run)

    def _cluster(self, distances: Distances, repeats: Array, run: Run) -> Result:
        if distances.n < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({distances.n}) found smaller than n_clusters "
                f"({self.n_clusters}): the data has no more distinct rows",
                ConvergenceWarning,
                stacklevel=3,
            )
        if distances.n == 1:
            only = np.zeros(1, np.int64)
            return Result(only, only == 0, only, np.empty((0, 4)), 0)
        settings = Settings(
            min(int(self.n_clusters), distances.n),
            self.n_neighbors and int(self.n_neighbors),
            float(self.alpha),
            self.n_parts and int(self.n_parts),
            self.outlier_factor or math.inf,
            self.min_cluster_size,
            int(check_random_state(self.random_state).randint(2**31 - 1)),
        )
        with lent_metis() as metis:  # it starts up while the neighbours are sought
            return chameleon(distances, repeats, settings, metis, run)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self._metric_is("precomputed")
        return tags


def _distinct_rows(distances: Distances, run: Run) -> tuple[Distances, Array]:
    """Keep one of each set of equal rows, which would fill each other's lists of neighbours.

    Return the distances between those kept, and which of them each row is.
    """
    rows = np.arange(distances.n)
    if not isinstance(distances, PointDistances):
        return distances, rows
    host = first_equal_rows(distances.points, run)
    return distances.take(np.flatnonzero(host == rows)), (np.cumsum(host == rows) - 1)[host]
