"""What every scikit-learn estimator here shares."""

import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import validate_parameter_constraints
from sklearn.utils.validation import check_is_fitted, validate_data

from ._runtime.cluster import is_dask
from ._runtime.run import Run
from ._validate import as_numbers, is_sparse, names_of, without_carried


class _NotANumberError(TypeError, ValueError):
    """A ValueError in the rest of linkwood, and a TypeError by scikit-learn's contract."""


class Clusterer(ClusterMixin, BaseEstimator):
    """A subclass sets `n_jobs`, `max_memory` and `progress`, and begins `fit` with

        X = self._fit_input(X)
        with self._run() as run: ...

    and `predict` with `self._new_input(X)`. Its `_parameter_constraints`, in scikit-learn's
    notation, are checked by `_fit_input`. It sets the `sparse` tag if it takes sparse input.
    """

    def _run(self) -> Run:
        return Run(self.n_jobs, self.max_memory, self.progress)

    def _fit_input(self, X: Any) -> Any:
        """Check the parameters and the form of `X`, and record its columns.

        Data frames and sparse matrices come back as they are, so that later errors can name
        their rows and columns. Whatever reads the values checks that they are finite.
        """
        if constraints := getattr(self, "_parameter_constraints", None):
            # As _validate_params does, without the time that it takes to list the parameters.
            validate_parameter_constraints(constraints, vars(self), type(self).__name__)
        X = self._as_table(X)
        if self._metric_is("precomputed") and len(X.shape) == 1:
            validate_data(self, X, skip_check_array=True, ensure_2d=False)
            self.n_features_in_ = (1 + math.isqrt(1 + 8 * X.shape[0])) // 2
            return X
        return self._with_columns(X, reset=True)

    def _new_input(self, X: Any) -> Any:
        """Check that the estimator is fitted, and that `X` has the columns that it was given."""
        check_is_fitted(self)
        return self._with_columns(self._as_table(X), reset=False)

    def _as_table(self, X: Any) -> Any:
        if is_dask(X):
            raise TypeError(
                f"{type(self).__name__} cannot be distributed. KMeans, Birch and DBSCAN take Dask "
                "collections; if the data fits in memory, pass X.compute()"
            )
        if is_sparse(X):
            if not self.__sklearn_tags__().input_tags.sparse:
                raise TypeError(f"{type(self).__name__} takes no sparse input: pass X.toarray()")
            return X
        if hasattr(X, "columns"):
            return without_carried(X, getattr(self, "metric", None))
        if self._metric_is("gower"):  # its cells may be text
            return X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
        kind = getattr(getattr(X, "dtype", None), "kind", None)
        if kind == "c":
            raise ValueError("Complex data not supported: the data must be real numbers")
        try:
            return as_numbers(X, names_of(X))
        except ValueError as error:
            if kind != "O":
                raise
            raise _NotANumberError(
                f"{error}: the argument must be free of strings and objects other than numbers"
            ) from None

    def _with_columns(self, X: Any, reset: bool) -> Any:
        # scikit-learn's checks, and programs written for it, look for some of these words.
        if len(X.shape) != 2:
            raise ValueError(
                f"the data must be a table of rows, not of shape {X.shape}. Reshape your data "
                "with X.reshape(-1, 1) for one variable, or X.reshape(1, -1) for one row"
            )
        for count, unit in zip(X.shape, ("sample", "feature")):
            if count == 0:
                raise ValueError(
                    f"the data is empty: it has 0 {unit}(s) (shape={X.shape}) while a minimum "
                    "of 1 is required."
                )
        if isinstance(X, np.ndarray) and not hasattr(self, "feature_names_in_"):
            # Without names there is only a count, which need not take as long as a small fit.
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == self.n_features_in_:
                return X
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _metric_is(self, name: str) -> bool:
        metric = getattr(self, "metric", None)
        return isinstance(metric, str) and metric.lower() == name

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._metric_is("precomputed")
        tags.input_tags.allow_nan = getattr(self, "missing", "error") != "error"
        return tags


def check_enough_rows(n_clusters: int, n: int) -> None:
    if n_clusters > n:
        raise ValueError(f"n_clusters={n_clusters} is more than the number of rows (n_samples={n})")
