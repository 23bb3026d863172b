"""Find the columns that a model was fitted to in a table of new rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.cluster import is_dask
from .._runtime.kernel import Array
from .._validate import Names, as_numbers, is_sparse, names_of
from ..distance.gower import mixed_table
from ..distance.source import numeric_table
from ..tables.lookup import match


def as_table(X: Any, mixed: bool) -> Any:
    if is_dask(X):
        raise TypeError("a Model or Preparation cannot be distributed: pass X.compute()")
    if mixed:
        return mixed_table(X, Names()).values.infer_objects()
    if hasattr(X, "to_pandas"):
        return X.to_pandas()
    return X if isinstance(X, pd.DataFrame) or is_sparse(X) else numeric_table(X, Names()).values


def numeric_columns(table: pd.DataFrame) -> Array:
    return np.array([dtype.kind in "iuf" for dtype in table.dtypes])


def matched(X: Any, columns: Sequence[Any] | None, count: int, mixed: bool) -> Any:
    """Return the fitted columns of `X`: by name if both have names, and else by position."""
    X = as_table(X, mixed)
    if columns is not None and isinstance(X, pd.DataFrame) and _go_by_name(X.columns, columns):
        X = X.iloc[:, match(X.columns, columns)]
    if X.shape[1] != count:
        raise ValueError(
            f"the new rows have {X.shape[1]:,} columns, but the model was fitted to {count:,}"
        )
    if columns is None:
        return X if mixed or not isinstance(X, pd.DataFrame) else as_numbers(X, names_of(X))
    if is_sparse(X):
        X = X.toarray()
    return pd.DataFrame(X, copy=False).set_axis(columns, axis=1)


def _go_by_name(new: pd.Index, fitted: Sequence[Any]) -> bool:
    """pandas calls unnamed columns 0, 1, ... Those are names only if the other side has them."""
    new_names, fitted_names = set(map(str, new)), set(map(str, fitted))
    if new.equals(pd.RangeIndex(len(fitted))):
        return new_names == fitted_names
    return list(fitted) != list(range(len(fitted))) or not new_names.isdisjoint(fitted_names)
