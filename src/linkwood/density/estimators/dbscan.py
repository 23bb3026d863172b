"""The DBSCAN estimator."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import StrOptions

from ..._distributed.estimator import Distributable
from ..._distributed.tasks import constant
from ..._runtime.cluster import is_dask
from ..._runtime.kernel import Array
from ..._runtime.run import Progress
from ..._validate import Names, as_numbers, as_weights, is_sparse, names_of
from ..blocks.plan import FittedCells, checked_blocks
from ..blocks.reach import checked_radius
from ..dbscan import automatic_radius, dbscan
from ..spaces import FittedRows, assign_block, fitted_space
from .base import COUNT, METRIC_CONSTRAINTS, RADIUS, SEARCH_CONSTRAINTS, MetricClusterer, unscaled

_ROLES = np.array(["noise", "border", "core"])


class DBSCAN(MetricClusterer, Distributable):
    """Clusters of rows that have enough neighbours, with the labels that scikit-learn gives.

    `predict` gives a new row the cluster of the nearest core row within `eps`.

    Parameters
    ----------
    eps : float or "auto"
        The radius of a neighbourhood, which includes its edge. "auto" takes the knee of the
        sorted distances to each row's `min_samples`-th neighbour, or a little more where there
        is little noise.
    min_samples : int
        The number, or weight, of neighbours that makes a row core. A row counts itself.
    metric : str or callable
        Any metric of `linkwood.pdist`, or "precomputed" for a square, condensed or sparse matrix.
    metric_params : dict or None
    algorithm, leaf_size
        Accepted for scikit-learn's sake; the search is chosen from the data.
    p : float or None
        The exponent of the Minkowski metric.
    missing : "error" or "pairwise"
    client : dask.distributed.Client or None
        Where to fit. Without it a Dask array or DataFrame goes to Dask's current scheduler.
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Noise is -1.
    roles_ : array of "core", "border" and "noise"
    core_sample_indices_ : array of row numbers
    components_ : the core rows, or None for a condensed matrix
    eps_ : float
    n_clusters_ : int

    After a fit on a Dask collection, the arrays are lazy Dask arrays.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **METRIC_CONSTRAINTS,
        **SEARCH_CONSTRAINTS,
        "eps": [RADIUS, StrOptions({"auto"})],
        "min_samples": [COUNT],
    }

    def __init__(
        self,
        eps: float | str = 0.5,
        *,
        min_samples: int = 5,
        metric: Any = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        missing: str = "error",
        client: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.missing = missing
        self.client = client
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster `X`. A row's `sample_weight`, which may be negative, is what it counts as
        towards `min_samples`."""
        if self._is_distributed(X):
            return self._fit_blocks(self._distributed_input(X, reset=True), sample_weight)
        X = self._fit_input(X)
        metric, options = self._metric_and_options()
        if self.p is not None and options.get("p", self.p) != self.p:
            message = f"p={self.p} is ignored, because metric_params has p={options['p']}"
            warnings.warn(message, SyntaxWarning, stacklevel=2)  # scikit-learn's category
        if self.eps == "auto" and sample_weight is not None:
            raise ValueError("eps='auto' counts rows, not weights: with sample_weight, give eps")
        with self._run() as run:
            radius = None if isinstance(self.eps, str) else float(self.eps)
            space = fitted_space(X, metric, options, run, radius)
            weights = _signed_weights(sample_weight, space.size, names_of(X))
            if isinstance(self.eps, str):
                eps, census = automatic_radius(space, int(self.min_samples))
                self.eps_ = unscaled(eps, space.exponent)
            else:
                self.eps_ = float(self.eps)
                eps, census = space.scaled(self.eps_), None
            labels, is_core = dbscan(space, eps, self.min_samples, weights, census)
        del space  # makes room for the copies below
        self._keep(X, labels, is_core, metric, options)
        return self

    def predict(self, X: Any) -> Array:
        """Return the cluster of the nearest core row within `eps`, or -1.

        With `metric="precomputed"`, `X` holds the distances from new rows to the fitted ones.
        """
        if (cells := getattr(self, "_cells", None)) is not None:
            X = self._distributed_input(X, reset=False)
            with self._session() as session:
                blocks = checked_blocks(X, self.n_features_in_, cells.radius, session)
                return self._like_input(X, cells.labels_of(blocks, session))[0]
        if not is_dask(X):
            return super().predict(X)
        blocks = self._new_blocks(X)
        nodes = blocks.each(assign_block, constant(self._fitted_rows))
        return blocks.by_row(nodes, np.empty(0, np.int64))

    def _fit_blocks(self, X: Any, sample_weight: Any) -> Self:
        metric, options = self._metric_and_options()
        radius = checked_radius(metric, options, self.eps)
        with self._session() as session:
            blocks = checked_blocks(X, self.n_features_in_, radius, session)
            self._check_not_empty(blocks)
            cells = FittedCells(blocks, sample_weight, radius, int(self.min_samples), session)
        self.eps_, (labels, is_core, cores) = radius.eps, cells.results()
        if not is_dask(X):
            labels, is_core = self._like_input(X, labels, is_core)
            self._keep(X, labels, is_core, metric, options)
            return self
        import dask.array as da

        self.labels_, self.n_clusters_, self.components_ = labels, cells.n_clusters, cores
        self.roles_ = da.map_blocks(_roles, labels, is_core, meta=_ROLES[:0])
        self.core_sample_indices_ = da.flatnonzero(is_core)
        self._cells = cells
        self.__dict__.pop("_fitted_rows", None)
        return self

    def _keep(self, X: Any, labels: Array, is_core: Array, metric: Any, options: Any) -> None:
        self.labels_, self.n_clusters_ = labels, int(labels.max()) + 1
        self.roles_ = _roles(labels, is_core)
        self.core_sample_indices_ = np.flatnonzero(is_core)
        self.components_ = _rows_of(X, self.core_sample_indices_, metric)
        self._fitted_rows = FittedRows(X, metric, options, labels, is_core, self.eps_)
        self.__dict__.pop("_cells", None)


def _roles(labels: Array, is_core: Array) -> Array:
    return _ROLES.take(np.add(labels >= 0, is_core, dtype=np.int8))


def _signed_weights(sample_weight: Any, n: int, names: Names) -> Array | None:
    if sample_weight is None:
        return None
    weights = as_numbers(sample_weight, Names())
    return np.copysign(as_weights(np.abs(weights), n, names), weights)


def _rows_of(X: Any, rows: Array, metric: Any) -> Any:
    if is_sparse(X):
        return X.tocsr()[rows]
    table = np.asarray(X) if metric == "gower" else as_numbers(X, names_of(X))
    return table.take(rows, axis=0) if table.ndim == 2 else None
