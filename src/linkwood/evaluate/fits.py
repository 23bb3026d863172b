"""Clusterings for each k from an algorithm that must be run once for each."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from ..distance.metrics import canonical_metric
from .algorithms import estimator_named
from .cuts import Cuts
from .sampling import take_rows
from .scored import Scored
from .sums import square_matrix

# What ties an estimator to the user's own table, and what it is for a table of random points.
_FOR_POINTS = {"metric": "euclidean", "metric_params": None, "connectivity": None, "n_init": 1}


class Fits:
    """An estimator, and the metric by which its clusters are scored."""

    def __init__(
        self,
        method: Any,
        metric: Any,
        options: Mapping[str, Any],
        parameters: Mapping[str, Any],
        seed: int,
        run: Run,
    ) -> None:
        from sklearn.base import clone

        self._run, self.metric, self.options = run, metric, dict(options)
        if isinstance(method, str):
            self.name = method
            self._estimator = estimator_named(method, metric, options, n_jobs=run.threads)
        elif hasattr(method, "get_params"):
            self.name, self._estimator = type(method).__name__, clone(method)
        else:
            raise TypeError(f"method must be a name, an estimator or a Tree, not {method!r}")
        known = self._estimator.set_params(**parameters).get_params()
        if "n_clusters" not in known:
            raise ValueError(f"{self.name} takes no number of clusters, so there is none to choose")
        if known.get("random_state", 0) is None:
            self._estimator.set_params(random_state=seed)
        if metric is None and not isinstance(method, str):
            self.metric = known.get("metric")
            given = {name: known[name] for name in ("p", "missing") if known.get(name) is not None}
            self.options = given | dict(known.get("metric_params") or {}) | self.options

    def of_sample(self, data: Any, scored: Scored, weights: Array | None) -> Cuts:
        if canonical_metric(self.metric) == "precomputed":
            sample = scored.distances.unscale(square_matrix(scored.distances, self._run))
        else:
            sample = take_rows(data, scored.rows)
        keywords = {} if weights is None else {"sample_weight": weights}
        return self._cuts(sample, {}, keywords)

    def of_points(self, points: Array) -> Cuts:
        known = self._estimator.get_params()
        return self._cuts(
            points, {key: _FOR_POINTS[key] for key in _FOR_POINTS if key in known}, {}
        )

    def _cuts(self, data: Any, parameters: Mapping[str, Any], keywords: Mapping[str, Any]) -> Cuts:
        from sklearn.base import clone

        estimator = clone(self._estimator).set_params(**parameters)
        found = {1: np.zeros(np.shape(data)[0], np.int64)}

        def cuts(counts: Sequence[int]) -> list[Array]:
            for k in sorted(set(counts) - found.keys()):
                self._run.report("Clustering for each k", k / counts[-1])
                with warnings.catch_warnings():  # trying more clusters than there are is the point
                    warnings.simplefilter("ignore", UserWarning)
                    labels = estimator.set_params(n_clusters=k).fit(data, **keywords).labels_
                found[k] = np.unique(labels, return_inverse=True)[1]
            return [found[k] for k in counts]

        return cuts
