"""A clusterer with its preparation: what turns next month's rows into this month's clusters."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from .._runtime.kernel import Array
from .._runtime.run import Run
from ..distance.metrics import canonical_metric
from ..tree.tree import Tree
from .columns import numeric_columns
from .kinds import kind_of
from .kinds.base import Landmarks, bare_rows
from .preparation import FILLS, Preparation
from .reach import estimated_reach, far_rows, measured_reach


class Model:
    """Prepares rows, clusters them, and measures how far each cluster reaches.

    Parameters
    ----------
    clusterer : one of linkwood's estimators, or a scikit-learn Pipeline that ends in one
    preparation : Preparation or None

    Attributes
    ----------
    reach_ : for each cluster, the distance beyond which `assign` calls a row far; None if unknown

    The clusterer's fitted attributes, such as `labels_` and `tree_`, are the model's too.
    """

    def __init__(self, clusterer: Any, preparation: Preparation | None = None) -> None:
        self.clusterer, self.preparation = clusterer, preparation or Preparation()
        self._kind = kind_of(self._last_step)

    @classmethod
    def from_fitted(
        cls, clusterer: Any, preparation: Preparation, prepared: Any, sample_weight: Any = None
    ) -> Self:
        """Join a fitted preparation and a clusterer that was fitted to the `prepared` rows."""
        model = cls(clusterer, preparation)
        model._measure_reach(prepared, sample_weight)
        return model

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        if self.preparation.missing == "drop":
            raise ValueError("a model labels every row that it is fitted to: pass X.dropna()")
        prepared = self.preparation.fit_transform(X, None, sample_weight, self.metric)
        if self.preparation.missing == "pairwise" and hasattr(self._last_step, "missing"):
            self._last_step.missing = "pairwise"
        weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.clusterer.fit(prepared, **weighted)
        self._measure_reach(prepared, sample_weight)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        return np.asarray(self.fit(X, sample_weight=sample_weight).labels_)

    def predict(self, X: Any) -> Array:
        """Return the cluster of each new row. A table's columns are matched by name."""
        return np.asarray(self.clusterer.predict(self.preparation.transform(X)))

    def assign(
        self,
        X: Any,
        *,
        missing: str | None = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
    ) -> pd.DataFrame:
        """Return for each new row whether it is `far` from every cluster, and its `cluster`.

        `missing="mean"` or `"median"` fills empty cells from the fitted rows, however the model
        was fitted. `far` is NA throughout if `reach_` is None.
        """
        rows = through_steps(
            self.clusterer, self.preparation.transform(X, self.policy_for(missing))
        )
        clusterer = copy.copy(self._last_step)
        clusterer.n_jobs = n_jobs or clusterer.n_jobs
        clusterer.max_memory = max_memory or getattr(clusterer, "max_memory", None)
        labels, marks = clusterer.predict(rows).astype(np.int64), self.landmarks()
        far: Any = [None] * len(labels)
        if marks is not None and self.reach_ is not None:
            with Run(clusterer.n_jobs, clusterer.max_memory) as run:
                far = far_rows(marks, self.reach_, rows, run)
        columns = {"far": pd.array(far, "boolean"), "cluster": labels}
        return pd.DataFrame(columns, X.index if isinstance(X, pd.DataFrame) else None)

    @property
    def metric(self) -> Any:
        return canonical_metric(getattr(self._last_step, "metric", None))

    def landmarks(self) -> Landmarks | None:
        """Return the points from which a row's distance to the clusters is measured."""
        return self._kind.landmarks(self._last_step)

    def policy_for(self, missing: str | None) -> str:
        """Return what is done about empty cells in new rows: as asked, or else as in fitting."""
        fitted = self.preparation.missing
        skips = self.metric in ("gower", "nan_euclidean") or fitted == "pairwise"
        skips |= getattr(self._last_step, "missing", None) == "pairwise"
        if missing is None:
            return "pairwise" if skips and fitted == "error" else fitted
        Preparation(missing=missing)
        if missing == "pairwise" and not skips:
            raise ValueError(
                "the model was not fitted with missing='pairwise', so it needs every cell"
            )
        if missing in FILLS and self.preparation.means_ is None:
            raise ValueError(f"the model has no {missing}s of its columns to fill empty cells with")
        return missing

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_"):
            return getattr(self._last_step, name)
        raise AttributeError(f"'Model' object has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"Model({self.clusterer!r}, {self.preparation!r})"

    @property
    def _last_step(self) -> Any:
        return self.clusterer[-1] if hasattr(self.clusterer, "steps") else self.clusterer

    def _measure_reach(self, prepared: Any, sample_weight: Any) -> None:
        self.reach_: Array | None = None
        if (marks := self.landmarks()) is not None:
            rows = through_steps(self.clusterer, prepared)
            weights = (
                None if sample_weight is None else np.broadcast_to(sample_weight, rows.shape[0])
            )
            with Run(self._last_step.n_jobs, getattr(self._last_step, "max_memory", None)) as run:
                self.reach_ = measured_reach(marks, rows, weights, run)


def earlier_steps(pipeline: Any) -> list[Any]:
    """Return the steps that change the rows before the last. A plain clusterer has none."""
    steps = getattr(pipeline, "steps", [])[:-1]
    return [step for _, step in steps if step not in (None, "passthrough")]


def through_steps(pipeline: Any, rows: Any) -> Any:
    for step in earlier_steps(pipeline):
        rows = step.transform(rows)
    return rows


def as_model(fitted: Any) -> Model:
    """Return a model as it is, and a fitted clusterer as a model that prepares nothing."""
    if isinstance(fitted, Model):
        return fitted
    if isinstance(fitted, Tree):
        raise ValueError("a tree alone has no clusters for new rows: use a TreeCut or an estimator")
    model = Model(fitted)
    if not hasattr(fitted, "n_features_in_"):
        raise ValueError(f"the {type(fitted).__name__} is not fitted yet: call fit first")
    marks, names = model.landmarks(), getattr(fitted, "feature_names_in_", None)
    is_numeric = np.ones(fitted.n_features_in_, bool)
    if marks is not None and marks.metric == "gower":
        is_numeric = numeric_columns(bare_rows(marks.points, "gower").infer_objects())
    model.preparation.set_columns(names, None if marks is None else is_numeric)
    model.reach_ = None if marks is None else estimated_reach(marks, Run(model._last_step.n_jobs))
    return model


def assign(model: Any, X: Any, **options: Any) -> pd.DataFrame:
    """Return `Model.assign` for a model, a fitted estimator or a Pipeline."""
    return as_model(model).assign(X, **options)
