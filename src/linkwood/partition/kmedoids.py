"""The estimators that represent each cluster by one of its rows."""

import copy
from abc import abstractmethod
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import _safe_indexing, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from .._estimator import Clusterer, check_enough_rows
from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from .._validate import as_numbers, is_sparse, names_of, refuse_cells
from ..distance.foreign import column_statistics
from ..distance.measure import Distances, measure, measure_across
from ..distance.metrics import canonical_metric
from .medoids.assignment import Assignment, Search, assigned
from .medoids.clarans import clarans
from .medoids.matrix import quickest_form
from .medoids.pam import build, faster_pam, spread_medoids, swap

_MOST_STORED_ROWS = 4000  # for CLARANS, which is meant to need little memory

_SHARED_CONSTRAINTS: dict[str, list[Any]] = {
    "n_clusters": [Interval(Integral, 1, None, closed="left")],
    "metric_params": [dict, None],
    "random_state": ["random_state"],
}


class _MedoidClusterer(Clusterer):
    @abstractmethod
    def _search(self, distances: Distances, random: np.random.RandomState, run: Run) -> Search: ...

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._fit_input(X)
        name = canonical_metric(self.metric)
        options = {**(self.metric_params or {}), "missing": self.missing}
        with self._run() as run:
            distances = measure(X, name, options, run)
            check_enough_rows(self.n_clusters, distances.n)
            search = self._search(distances, check_random_state(self.random_state), run)
            medoids = np.sort(search.assignment.medoids)
            final = assigned(distances, medoids, run)
        final.nearest[medoids] = np.arange(len(medoids))  # even if an equal row is a medoid too
        in_order_of_appearance = np.unique(final.nearest, return_index=True)[1].argsort()
        self.medoid_indices_ = medoids[in_order_of_appearance]
        self.labels_ = in_order_of_appearance.argsort()[final.nearest]
        with np.errstate(over="ignore", under="ignore"):
            self.inertia_ = float(np.ldexp(final.first.sum(), -distances.exponent))
        self.n_iter_ = search.iterations
        self._remember_medoids(X, name, options)
        return self

    def predict(self, X: Any) -> Array:
        """Return the cluster of each row's nearest medoid; in a tie, of the earlier medoid.

        With `metric="precomputed"`, `X` holds the distances from new rows to the fitted ones.
        """
        X = self._new_input(X)
        clusters = self.medoid_indices_.argsort()
        if self._metric_is("precomputed"):
            return clusters[_checked_distances(X)[:, self.medoid_indices_[clusters]].argmin(axis=1)]
        with self._run() as run:
            distances, first = measure_across(X, self._rows, self.metric, self._options, run)
            medoids = self._medoid_rows[clusters]
            return clusters[assigned(distances, medoids, run, first).nearest[first:]]

    def _remember_medoids(self, X: Any, name: Any, options: dict[str, Any]) -> None:
        """Keep what `predict` needs to measure new rows as the fitted ones were measured."""
        if name == "precomputed":
            self.cluster_centers_ = None
            return
        chosen = _safe_indexing(X.tocsr() if is_sparse(X) else X, self.medoid_indices_)
        self._rows, self._medoid_rows = chosen, np.arange(self.n_clusters)
        self._options = {**options, **column_statistics(X, name, options)}
        if name == "gower":  # whose ranges and kinds come from whole columns
            self._rows, self._medoid_rows = copy.deepcopy(X), self.medoid_indices_
        keeps_form = name == "gower" or is_sparse(X)
        self.cluster_centers_ = chosen if keeps_form else as_numbers(chosen, names_of(chosen))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not (self._metric_is("precomputed") or self._metric_is("gower"))
        return tags


class KMedoids(_MedoidClusterer):
    """Choose the k rows that minimise the sum of all rows' distances to the nearest of them.

    Parameters
    ----------
    n_clusters : int
    metric : str or callable
        Any metric of `linkwood.pdist`, or "precomputed" for a square or condensed matrix.
    method : "fasterpam" or "pam"
        Both end where no single swap helps. "pam" makes the best of all swaps each time, as R's
        `pam` does; "fasterpam" swaps as soon as it can, and needs only a few passes.
    init : "auto", "k-medoids++", "build", "random" or array of row numbers
        "auto" is "build" for "pam" and "k-medoids++" otherwise.
    max_iter : int or None
        A limit on the passes over all candidates.
    metric_params : dict or None
        The metric's options, such as `{"p": 3}`.
    missing : "error" or "pairwise"
    random_state : int, RandomState or None
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    medoid_indices_ : array of shape (n_clusters,)
    cluster_centers_ : the medoids' rows, or None for precomputed distances
    labels_ : array of shape (n_samples,)
        Clusters are numbered in the order of their first rows.
    inertia_ : float
        The sum of the distances to the medoids.
    n_iter_ : int
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **_SHARED_CONSTRAINTS,
        "method": [StrOptions({"fasterpam", "pam"})],
        "init": [StrOptions({"auto", "k-medoids++", "build", "random"}), "array-like"],
        "max_iter": [Interval(Integral, 0, None, closed="left"), None],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Any = "euclidean",
        method: str = "fasterpam",
        init: Any = "auto",
        max_iter: int | None = None,
        metric_params: dict[str, Any] | None = None,
        missing: str = "error",
        random_state: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.method = method
        self.init = init
        self.max_iter = max_iter
        self.metric_params = metric_params
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def _search(self, distances: Distances, random: np.random.RandomState, run: Run) -> Search:
        distances = quickest_form(distances, True, run)
        start = self._start(distances, random, run)
        if self.method == "pam":
            return swap(distances, start, self.max_iter, run)
        return faster_pam(distances, start, self.max_iter, random, run)

    def _start(self, distances: Distances, random: np.random.RandomState, run: Run) -> Assignment:
        k = int(self.n_clusters)
        if not isinstance(self.init, str):
            return assigned(distances, _checked_medoids(self.init, k, distances.n), run)
        if self.init == "random":
            return assigned(distances, random.choice(distances.n, k, replace=False), run)
        if self.init == "build" or (self.init == "auto" and self.method == "pam"):
            return build(distances, k, run)
        return spread_medoids(distances, k, random, run)


class CLARANS(_MedoidClusterer):
    """k-medoids by a randomised search over swaps (Ng and Han 2002), in linear memory.

    Parameters
    ----------
    n_init : int
        The number of searches, each from random medoids: the paper's numlocal.
    max_neighbors : int or None
        A search ends after this many random swaps in a row that do not help. By default, 1.25%
        of the k (n - k) possible swaps, and at least 250.

    The other parameters and the attributes are those of `KMedoids`, but `n_iter_` counts the
    swaps that were examined.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **_SHARED_CONSTRAINTS,
        "n_init": [Interval(Integral, 1, None, closed="left")],
        "max_neighbors": [Interval(Integral, 1, None, closed="left"), None],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Any = "euclidean",
        n_init: int = 2,
        max_neighbors: int | None = None,
        metric_params: dict[str, Any] | None = None,
        missing: str = "error",
        random_state: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.n_init = n_init
        self.max_neighbors = max_neighbors
        self.metric_params = metric_params
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def _search(self, distances: Distances, random: np.random.RandomState, run: Run) -> Search:
        k = int(self.n_clusters)
        # At the paper's effort it reads each distance several times.
        may_store = self.max_neighbors is None and distances.n <= _MOST_STORED_ROWS
        distances = quickest_form(distances, may_store, run)
        return clarans(distances, k, self.n_init, self.max_neighbors, random, run)


def _checked_medoids(init: Any, k: int, n: int) -> Array:
    medoids = np.asarray(init)
    if medoids.shape != (k,) or medoids.dtype.kind not in "iu":
        raise ValueError(
            f"init must hold {k} whole row numbers, not {medoids.dtype} of shape {medoids.shape}"
        )
    outside = medoids[(medoids < 0) | (medoids >= n)]
    if len(outside):
        raise ValueError(f"init names row {outside[0]}, but the rows are 0 to {n - 1}")
    rows, counts = np.unique(medoids, return_counts=True)
    if len(rows) < k:
        raise ValueError(f"init names row {rows[counts.argmax()]} more than once")
    return medoids.astype(np.int64)


def _checked_distances(X: Any) -> Array:
    names = names_of(X)
    values = as_numbers(X, names)
    refuse_cells(values, ~np.isfinite(values), names, "distances must be finite")
    rounding = 1e-6 * np.abs(values).max()
    refuse_cells(values, values < -rounding, names, "distances cannot be negative")
    return values
