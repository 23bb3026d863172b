"""From a table's own units to the rows that are clustered, the same for old rows and new."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from .._runtime.kernel import Array
from .._validate import Names, as_weights, is_sparse, names_of, unknown_name, without_carried
from ..distance.metrics import canonical_metric
from ..distance.source import Source, Table, numeric_table
from ..tables.averages import column_averages
from ..tables.dataset import MISSING
from ..tables.lookup import find
from ..tables.wording import listed
from .columns import as_table, matched, numeric_columns
from .statistics import components, scaling

_SCALES = ("standard", "minmax", "robust")
FILLS = ("mean", "median")


class Preparation:
    """Fill empty cells, take logarithms, scale and take principal components, in that order.

    Parameters
    ----------
    log : column names, or "all"
        Take ln(x), or ln(1 + x) where the fitted rows have a zero.
    scale : "standard", "minmax", "robust" or None
        Divide each column by its standard deviation, range or interquartile range.
    pca : int or None
        Keep this many principal components.
    missing : "error", "mean", "median", "pairwise" or "drop"
        "mean" and "median" fill empty cells from the fitted rows. The others leave them empty.

    Attributes
    ----------
    columns_ : the names of the fitted columns, or None
    is_numeric_ : for each column, whether it holds numbers; the arrays below are of those that do
    means_, medians_ : arrays in the table's own units, or None for sparse rows and distances
    log_offsets_ : what is added before the logarithm; NaN where none is taken
    center_, spread_ : arrays, or None
    pca_mean_, components_, explained_variance_ratio_ : arrays, or None
    notes_ : sentences that say what is done
    """

    def __init__(
        self,
        *,
        log: str | Sequence[Any] = (),
        scale: str | None = None,
        pca: int | None = None,
        missing: str = "error",
    ) -> None:
        if scale is not None and scale not in _SCALES:
            raise unknown_name("scale", scale, _SCALES)
        if missing not in MISSING:
            raise unknown_name("choice for empty cells", missing, MISSING)
        if pca is not None and (not isinstance(pca, Integral) or pca is True or pca < 1):
            raise ValueError(f"pca must be a number of components, at least 1, not {pca!r}")
        self.log = (log,) if isinstance(log, str) else tuple(log)
        self.scale, self.pca, self.missing = scale, pca, missing

    @property
    def changes_values(self) -> bool:
        return bool(self.log or self.scale or self.pca)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, metric: Any = None) -> Self:
        self.fit_transform(X, y, sample_weight, metric)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, metric: Any = None
    ) -> Any:
        """Learn from `X` and prepare it. Under the `metric` "gower", text is passed through."""
        if canonical_metric(metric) == "precomputed":
            if self.changes_values or self.missing in FILLS:
                raise ValueError("distances are taken as they are: drop log=, scale= and pca=")
            self.set_columns(None, None)
            return X
        X = without_carried(X, metric)
        X = as_table(X, mixed := canonical_metric(metric) == "gower")
        names = names_of(X)
        self.set_columns(names.columns, numeric_columns(X) if mixed else np.ones(X.shape[1], bool))
        weights = None if sample_weight is None else as_weights(sample_weight, X.shape[0], names)
        return self._prepare(X, self.missing, learning=True, weights=weights)

    def set_columns(self, names: Any, is_numeric: Array | None) -> Self:
        """Forget all that was learnt, and know only the columns: none for distances."""
        self.notes_: list[str] = []
        self.columns_: list[Any] | None = None if names is None else list(names)
        self.is_numeric_: Any = is_numeric
        self.means_: Any = None
        self.medians_: Any = None
        self.log_offsets_: Any = None
        self.center_: Any = None
        self.spread_: Any = None
        self.pca_mean_: Any = None
        self.components_: Any = None
        self.explained_variance_ratio_: Any = None
        return self

    def transform(self, X: Any, missing: str | None = None) -> Any:
        """Prepare new rows. A table's columns are matched by name, and further ones left out."""
        if not hasattr(self, "notes_"):
            raise ValueError("the preparation is not fitted yet: call fit first")
        if self.is_numeric_ is None:
            return X
        X = matched(X, self.columns_, len(self.is_numeric_), mixed=not self.is_numeric_.all())
        return self._prepare(X, missing or self.missing)

    def __repr__(self) -> str:
        given = {"log": self.log, "scale": self.scale, "pca": self.pca}
        given["missing"] = None if self.missing == "error" else self.missing
        return f"Preparation({', '.join(f'{k}={v!r}' for k, v in given.items() if v)})"

    def _prepare(
        self, X: Any, missing: str, learning: bool = False, weights: Array | None = None
    ) -> Any:
        is_mixed = not self.is_numeric_.all()
        if is_mixed and self.pca:
            text = listed(X.columns[~self.is_numeric_])
            raise ValueError(f"pca= needs numbers, but there is text in {text}")
        is_needed = self.changes_values or missing in FILLS
        if not (is_needed or learning) or not (self.is_numeric_.any() or self.log):
            return X
        cells = self._numbers(X)
        values = cells.data.values
        if is_needed:
            cells.refuse_cells(np.isinf, "every value must be a finite number")
        if learning and not is_sparse(values):
            self.means_, self.medians_ = (column_averages(values, kind, weights) for kind in FILLS)
        if not is_needed:
            return X
        if missing in FILLS and self.means_ is not None and not is_sparse(values):
            fills = self.means_ if missing == "mean" else self.medians_
            values = np.where(np.isnan(values), fills, values)
        values = self._changed(values, cells.names, learning, weights)
        if not isinstance(X, pd.DataFrame):
            return values
        if is_mixed:
            X = X.copy()
            X.isetitem(np.flatnonzero(self.is_numeric_), values)
            return X
        columns = [f"PC{i + 1}" for i in range(self.pca)] if self.pca else X.columns
        return pd.DataFrame(values, X.index, columns, copy=False)

    def _numbers(self, X: Any) -> Source:
        """Return the numeric columns as float64. A sparse matrix is a copy."""
        if not self.is_numeric_.all():
            if not self.is_numeric_.any():
                raise ValueError("log= needs numbers, but every column is text")
            X = X.iloc[:, self.is_numeric_]
        values, names = numeric_table(X, names_of(X))
        return Source(Table(values.astype(np.float64, copy=False), names))

    def _changed(self, values: Any, names: Names, learning: bool, weights: Array | None) -> Any:
        kept = slice(None) if weights is None or weights.all() else weights > 0
        weights = None if weights is None else weights[kept]
        columns = np.array(names.columns if names.columns is not None else range(values.shape[1]))
        if is_sparse(values) and self.means_ is not None and self.changes_values:
            values = values.toarray()
        if self.log:
            if learning:
                self._learn_logarithms(values, columns)
            values = _logarithms(values, self.log_offsets_, names)
        if self.scale:
            if learning:
                self._learn_scale(values[kept], columns, weights)
            if is_sparse(values):
                values.data /= self.spread_[values.indices]
            else:
                values = values - self.center_
                values /= self.spread_
        if self.pca:
            reason = "principal components need every cell; pass missing='mean' or 'median'"
            Source(Table(values, names)).refuse_cells(np.isnan, reason)
            if learning:
                self._learn_components(values[kept], weights)
            if is_sparse(values):
                return values @ self.components_.T - self.pca_mean_ @ self.components_.T
            values = (values - self.pca_mean_) @ self.components_.T
        return values

    def _learn_logarithms(self, values: Any, columns: Array) -> None:
        self.log_offsets_ = offsets = np.full(len(columns), np.nan)
        has_zero = np.ones(len(columns), bool) if is_sparse(values) else (values == 0).any(axis=0)
        if self.log == ("all",) and "all" not in columns.tolist():
            offsets[:] = has_zero.any()  # one rule, so that the columns stay comparable
        else:
            every = self.columns_ or range(len(self.is_numeric_))
            chosen = np.zeros(len(every), bool)
            chosen[find(every, self.log)] = True
            if text := [every[at] for at in np.flatnonzero(chosen & ~self.is_numeric_)]:
                raise ValueError(f"log= needs numbers, but there is text in {listed(text)}")
            np.copyto(offsets, has_zero, where=chosen[self.is_numeric_])
        for offset, formula in enumerate(("ln(x)", "ln(1 + x), because of zeros,")):
            if (taken := offsets == offset).any():
                which = "every column" if taken.all() else listed(columns[taken])
                self.notes_.append(f"Took {formula} of {which}.")

    def _learn_scale(self, values: Any, columns: Array, weights: Array | None) -> None:
        if not is_sparse(values) and (empty := np.isnan(values).all(axis=0)).any():
            raise ValueError(f"there are no values to scale in {listed(columns[empty])}")
        self.center_, self.spread_, is_flat = scaling(values, str(self.scale), weights)
        by = dict(zip(_SCALES, ("standard deviation", "range", "interquartile range")))
        self.notes_.append(f"Scaled each column by its {by[str(self.scale)]}.")
        if is_flat.any():
            self.notes_[-1] += f" That is 0 for {listed(columns[is_flat])}, left unscaled."

    def _learn_components(self, values: Any, weights: Array | None) -> None:
        found = components(values, int(self.pca or 0), weights)
        self.pca_mean_, self.components_, self.explained_variance_ratio_ = found
        self.notes_.append(
            f"Kept {self.pca:,} of {values.shape[1]:,} principal components, "
            f"with {found.variance_shares.sum():.0%} of the variance."
        )


def _logarithms(values: Any, offsets: Array, names: Names) -> Any:
    values = values.copy()
    cells = values.data if is_sparse(values) else values
    offset = offsets[values.indices] if is_sparse(values) else offsets
    source = Source(Table(values, names))
    source.refuse_cells(lambda x: (x < 0) & (offset >= 0), "a negative number has no logarithm")
    reason = "the fitted rows had no zero there, so they took ln(x), which 0 does not have"
    source.refuse_cells(lambda x: (x == 0) & (offset == 0), reason)
    np.log(cells, out=cells, where=offset == 0)
    np.log1p(cells, out=cells, where=offset == 1)
    return values
