"""Check that what a file holds fits together, because kernels do not check their indices."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.kernel import Array
from .._validate import is_sparse
from ..distance.metrics import canonical_metric

_METRIC_OPTIONS = {"missing", "p", "w", "V", "VI", "asymmetric"}


class Shapes:
    """Hands out the fields of a saved model, each checked. A side is given as a number or a name;
    sides of one name must be equally long, and `shapes[name]` is that length."""

    def __init__(self, fields: Mapping[str, Any], **lengths: int) -> None:
        self.fields, self._lengths = fields, lengths

    def __getitem__(self, side: str) -> int:
        return self._lengths[side]

    def floats(
        self, name: str, *sides: str | int, least: float = -math.inf, finite: bool = True
    ) -> Array:
        values = self._array(name, (np.float64, np.float32), sides)
        require(not np.any(values < least), f"{name} has values below {least}")
        require(not finite or np.isfinite(values).all(), f"{name} is not finite")
        return values

    def integers(self, name: str, *sides: str | int, least: int = 0, below: int = 2**31) -> Array:
        values = self._array(name, (np.int64, np.int32), sides)
        require(np.all((least <= values) & (values < below)), f"{name} has values out of range")
        return values.astype(np.int64, copy=False)

    def booleans(self, name: str, *sides: str | int) -> Array:
        return self._array(name, (np.bool_,), sides).view(np.uint8) != 0

    def number(self, name: str) -> float:
        value = self.fields[name]
        require(type(value) in (int, float) and value >= 0, f"{name} is no number from 0 up")
        return float(value)

    def metric(self) -> tuple[str, dict[str, Any]]:
        options = dict(self.fields["options"])
        require(_METRIC_OPTIONS.issuperset(options), "the metric has an unknown option")
        return canonical_metric(self.fields["metric"]), options

    def rows(self, name: str, count: str) -> Any:
        """Return a table of the model's columns, whose values `measure` checks at each use."""
        table = self.fields[name]
        is_table = isinstance(table, np.ndarray | pd.DataFrame) or is_sparse(table)
        require(is_table and 0 not in table.shape, f"{name} is no table")
        self._bind(name, table.shape, (count, "columns"))
        return table

    def _array(self, name: str, types: tuple[type, ...], sides: tuple[str | int, ...]) -> Array:
        values = self.fields[name]
        is_array = isinstance(values, np.ndarray) and values.dtype in types
        require(is_array, f"{name} is no array of {types[0].__name__}")
        self._bind(name, values.shape, sides)
        return values

    def _bind(self, name: str, shape: tuple[int, ...], sides: tuple[str | int, ...]) -> None:
        wanted = [
            self._lengths.setdefault(side, length) if isinstance(side, str) else side
            for side, length in zip(sides, shape)
        ]
        fits = len(sides) == len(shape) and wanted == list(shape)
        require(fits, f"{name} has shape {shape}, which does not fit the rest")


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
