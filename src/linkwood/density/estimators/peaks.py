"""The density-peaks estimator."""

from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions

from ..._estimator import check_enough_rows
from ..._runtime.run import Progress
from ...distance.measure import measure
from ...neighbors.space import space_of
from ..peaks import (
    decision_graph,
    default_cutoff,
    follow_to_centres,
    halo_rows,
    most_prominent,
    standing_out,
)
from ..spaces import FittedRows
from .base import COUNT, METRIC_CONSTRAINTS, MetricClusterer, unscaled

_THRESHOLD = [Interval(Real, 0, None, closed="left"), None]


class DensityPeaks(MetricClusterer):
    """Take as centres the rows that are dense and far from any denser row. Every other row joins
    the cluster of its nearest denser row.

    `predict` gives a new row the label of the nearest fitted row.

    Parameters
    ----------
    n_clusters : int or None
        Take this many rows of greatest rho x delta. Without it or a threshold, take those above
        the widest gap in delta times prominence times the cube root of their number of followers.
    cutoff : float or None
        The distance that densities are taken over. By default the 2% quantile of the distances.
    kernel : "gaussian" or "cutoff"
        Rho sums exp(-(distance / cutoff)^2) over the other rows, or counts those below the cutoff.
    min_rho, min_delta : float or None
        Take the rows that reach these thresholds.
    halo : bool
        Label the halo rows as noise.
    metric, p, metric_params, missing
        As in `DBSCAN`, but a precomputed matrix must be dense.
    random_state : int, RandomState or None
        Seeds the sample of pairs that gives the default cutoff for more than 1,500 rows.
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Clusters are numbered in the order of their first rows.
    rho_, delta_, nearest_denser_ : arrays of shape (n_samples,)
        Of equal densities, the earlier row is the denser. The densest row has its greatest
        distance as delta, and -1 as its nearest denser row.
    halo_ : boolean array
        The rows that are no denser than their cluster's border.
    center_indices_ : the centres' row numbers, by cluster
    cutoff_ : float
    n_clusters_ : int
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **METRIC_CONSTRAINTS,
        "n_clusters": [COUNT, None],
        "cutoff": [Interval(Real, 0, None, closed="neither"), None],
        "kernel": [StrOptions({"gaussian", "cutoff"})],
        "min_rho": _THRESHOLD,
        "min_delta": _THRESHOLD,
        "halo": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        cutoff: float | None = None,
        kernel: str = "gaussian",
        min_rho: float | None = None,
        min_delta: float | None = None,
        halo: bool = False,
        metric: Any = "euclidean",
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        missing: str = "error",
        random_state: Any = 0,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.cutoff = cutoff
        self.kernel = kernel
        self.min_rho = min_rho
        self.min_delta = min_delta
        self.halo = halo
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._fit_input(X)
        metric, options = self._metric_and_options()
        by_thresholds = self.min_rho is not None or self.min_delta is not None
        if by_thresholds and self.n_clusters is not None:
            raise ValueError("give n_clusters or the thresholds min_rho and min_delta, not both")
        with self._run() as run:
            distances = measure(X, metric, options, run)
            check_enough_rows(self.n_clusters or 1, distances.n)
            space = space_of(distances, run)
            if self.cutoff is None:
                cutoff = default_cutoff(distances, check_random_state(self.random_state), run)
                self.cutoff_ = unscaled(cutoff, space.exponent)
            else:
                cutoff, self.cutoff_ = space.scaled(self.cutoff), float(self.cutoff)
            graph = decision_graph(distances, space, cutoff, self.kernel == "gaussian")
            self.rho_, self.nearest_denser_ = graph.rho, graph.denser
            self.delta_ = distances.unscale(graph.delta.copy())
            if by_thresholds:
                dense, far = self.rho_ >= (self.min_rho or 0), self.delta_ >= (self.min_delta or 0)
                centres = np.flatnonzero(dense & far)
            elif self.n_clusters is None:
                centres = standing_out(graph, space, cutoff)
            else:
                centres = most_prominent(graph, self.n_clusters)
            labels, self.center_indices_ = follow_to_centres(graph, centres)
            self.halo_ = halo_rows(space, graph.rho, labels, cutoff)
        self.labels_ = np.where(self.halo_, -1, labels) if self.halo else labels
        self.n_clusters_ = len(centres)
        self._fitted_rows = FittedRows(X, metric, options, self.labels_)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse &= not self._metric_is("precomputed")
        return tags
