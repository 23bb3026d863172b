"""What every kind of clusterer provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array
from ..._validate import Names, as_numbers, is_sparse
from ...distance.gower import mixed_table
from ..shapes import Shapes


class Landmarks(NamedTuple):
    """The points that stand for the clusters when a row's distance from them is measured."""

    points: Any
    labels: Array  # -1 for a point that only lends the metric its ranges
    metric: Any = "euclidean"
    options: Mapping[str, Any] = {}
    are_rows: bool = False  # fitted rows, each of which finds itself first
    # Rows are divided by these before they are compared with the points.
    units: Array | None = None
    # How far a fitted row typically lies from its landmark, if the clusterer knows.
    typical_distance: float | None = None


class Kind(ABC):
    def state(self, clusterer: Any) -> dict[str, Any]:
        """Return what must be saved beside the public attributes, or in the place of one."""
        return {}

    @abstractmethod
    def restore(self, clusterer: Any, saved: Shapes) -> None:
        """Check all that `predict` will read, and rebuild the private helpers."""

    @abstractmethod
    def landmarks(self, clusterer: Any) -> Landmarks | None:
        """Return None if it was fitted to distances."""


def bare_rows(rows: Any, metric: Any) -> Any:
    """Return rows without their names, which no prediction needs."""
    if rows is None or is_sparse(rows):
        return rows if rows is None else rows.tocsr()
    if metric == "gower":
        return mixed_table(rows, Names()).values.reset_index(drop=True)
    return as_numbers(rows, Names())


def centres(points: Array, metric: str = "euclidean", typical: float | None = None) -> Landmarks:
    return Landmarks(points, np.arange(len(points)), metric, typical_distance=typical)
