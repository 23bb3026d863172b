"""What the density estimators share: a metric, and a rule for new rows."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from ..._estimator import Clusterer
from ..._runtime.kernel import Array
from ...distance.metrics import canonical_metric
from ...distance.scale import unscale
from ..spaces import FittedRows

RADIUS = Interval(Real, 0, np.inf, closed="right")
COUNT = Interval(Integral, 1, None, closed="left")
METRIC_CONSTRAINTS: dict[str, list[Any]] = {"metric_params": [dict, None]}
SEARCH_CONSTRAINTS: dict[str, list[Any]] = {
    "algorithm": [StrOptions({"auto", "ball_tree", "kd_tree", "brute"})],
    "leaf_size": [COUNT],
}


class MetricClusterer(Clusterer):
    _fitted_rows: FittedRows

    def predict(self, X: Any) -> Array:
        """Return the cluster of each new row, or -1; the class says by what rule.

        With `metric="precomputed"`, `X` holds the distances from new rows to the fitted ones.
        """
        X = self._new_input(X)
        with self._run() as run:
            return self._fitted_rows.assign(X, run)

    def _metric_and_options(self) -> tuple[Any, dict[str, Any]]:
        metric = canonical_metric(self.metric)
        options = {**(self.metric_params or {}), "missing": self.missing}
        if metric == "minkowski" and self.p is not None:
            options.setdefault("p", self.p)
        return metric, options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self._metric_is("gower")
        return tags


def unscaled(distance: float, exponent: int) -> float:
    return float(unscale(np.array([distance]), exponent)[0])
