"""The OPTICS estimator."""

import sys
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import HasMethods, Interval, RealNotInt, StrOptions
from sklearn.utils.validation import check_memory

from ..._runtime.run import Progress, Run
from ..optics import Ordering, optics
from ..spaces import FittedRows, fitted_space
from ..valleys import automatic_xi, xi_clusters
from .base import METRIC_CONSTRAINTS, RADIUS, SEARCH_CONSTRAINTS, MetricClusterer

_COUNT_OR_SHARE = [
    Interval(Integral, 2, None, closed="left"),
    Interval(RealNotInt, 0, 1, closed="right"),
]


class OPTICS(MetricClusterer):
    """Order the rows so that clusters of any density are valleys of their reachability.

    `predict` gives a new row the cluster of the nearest core row within `eps` or, for the xi
    method, of the nearest row if it lies within that row's core distance.

    Parameters
    ----------
    min_samples : int, or a share of the rows
        A row's core distance is that to its `min_samples`-th neighbour, counting itself.
    max_eps : float
        Rows that lie farther apart are not neighbours. A bound saves time on large inputs.
    cluster_method : "xi" or "dbscan"
    eps : float or None
        The radius for the "dbscan" method; by default `max_eps`.
    xi : float or "auto"
        The relative change in reachability that counts as steep. "auto" tries several, and of
        those whose valleys hold nearly the most rows takes the one with most valleys.
    predecessor_correction : bool
    min_cluster_size : int, share or None
        For the "xi" method; by default `min_samples`.
    memory : str, joblib.Memory or None
        Caches the ordering, so that other extractions need not compute it again.

    The other parameters are those of `DBSCAN`.

    Attributes
    ----------
    labels_, reachability_, core_distances_, predecessor_ : arrays of shape (n_samples,), by row
    ordering_ : the rows in the order of their visits
    cluster_hierarchy_ : array of shape (clusters, 2)
        For the "xi" method, each cluster's first and last place in `ordering_`, inner ones first.
    xi_ : float
        For the "xi" method, the steepness that was used.
    n_clusters_ : int
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **METRIC_CONSTRAINTS,
        **SEARCH_CONSTRAINTS,
        "min_samples": _COUNT_OR_SHARE,
        "max_eps": [RADIUS],
        "cluster_method": [StrOptions({"xi", "dbscan"})],
        "eps": [RADIUS, None],
        "xi": [Interval(Real, 0, 1, closed="both"), StrOptions({"auto"})],
        "predecessor_correction": ["boolean"],
        "min_cluster_size": [*_COUNT_OR_SHARE, None],
        "memory": [str, HasMethods("cache"), None],
    }

    def __init__(
        self,
        *,
        min_samples: float = 5,
        max_eps: float = np.inf,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        cluster_method: str = "xi",
        eps: float | None = None,
        xi: float | str = 0.05,
        predecessor_correction: bool = True,
        min_cluster_size: float | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        memory: Any = None,
        missing: str = "error",
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.min_samples = min_samples
        self.max_eps = max_eps
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.cluster_method = cluster_method
        self.eps = eps
        self.xi = xi
        self.predecessor_correction = predecessor_correction
        self.min_cluster_size = min_cluster_size
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.memory = memory
        self.missing = missing
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._fit_input(X)
        metric, options = self._metric_and_options()
        n = X.shape[0] if len(X.shape) == 2 else self.n_features_in_
        min_samples = _as_count("min_samples", self.min_samples, n)
        eps = self.max_eps if self.eps is None else self.eps
        if self.cluster_method == "xi":
            least_size = _as_count("min_cluster_size", self.min_cluster_size or min_samples, n)
        elif eps > self.max_eps:
            raise ValueError(f"eps={eps} must not be more than max_eps={self.max_eps}")
        order_rows = check_memory(self.memory).cache(_order_rows, ignore=["run"])
        with self._run() as run:
            ordering = order_rows(X, metric, options, min_samples, self.max_eps, run)
        self.ordering_, self.core_distances_, self.reachability_, self.predecessor_ = ordering
        cores = ordering.core_distances
        if np.isinf(ordering.reachability).all():
            warnings.warn(
                f"All reachability values are inf: no row has {min_samples} rows within "
                f"max_eps={self.max_eps}, so none can be clustered",
                stacklevel=2,
            )
        if self.cluster_method == "xi":
            rule = min_samples, least_size, bool(self.predecessor_correction)
            self.xi_ = automatic_xi(ordering, *rule) if self.xi == "auto" else float(self.xi)
            self.labels_, self.cluster_hierarchy_ = xi_clusters(ordering, self.xi_, *rule)
            radii = np.minimum(cores, self.max_eps)
            self._fitted_rows = FittedRows(X, metric, options, self.labels_, radii=radii)
        else:
            from sklearn.cluster import cluster_optics_dbscan  # slow to import

            for name in "cluster_hierarchy_", "xi_":
                self.__dict__.pop(name, None)
            eps = min(eps, sys.float_info.max)  # an infinite reachability must lie beyond it
            self.labels_ = cluster_optics_dbscan(
                reachability=ordering.reachability,
                core_distances=cores,
                ordering=ordering.rows,
                eps=eps,
            )
            self._fitted_rows = FittedRows(X, metric, options, self.labels_, cores <= eps, eps)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self


def _order_rows(
    X: Any, metric: Any, options: dict[str, Any], min_samples: int, max_eps: float, run: Run
) -> Ordering:
    space = fitted_space(X, metric, options, run)
    return optics(space, min_samples, space.scaled(max_eps))


def _as_count(name: str, size: float, n: int) -> int:
    count = int(size) if size > 1 else max(2, int(size * n))
    if count > n:
        raise ValueError(f"{name}={size} is more than the number of rows (n_samples={n})")
    return count
