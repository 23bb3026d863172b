"""What fitted centres say of a table of rows, be it the whole data or a block of it."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ..._validate import Names
from ...distance.scale import Extent
from .points import Points, Units, beside_centres, checked_matrix
from .predict import labels_if_ordinary, nearest_labels
from .rows import Centres
from .table import distance_table


class FittedCentres(NamedTuple):
    values: Array  # in the user's units
    spherical: bool = False

    def labels(self, X: Any, names: Names, run: Run) -> Array:
        if type(X) is np.ndarray and X.dtype in (np.float32, np.float64) and not self.spherical:
            labels = labels_if_ordinary(X, self.values, run)
            if labels is not None:
                return labels
        return self._for_each_row(nearest_labels, X, names, run)

    def distances(self, X: Any, names: Names, run: Run, dtype: Any) -> Array:
        table = functools.partial(distance_table, cosine=self.spherical, dtype=dtype)
        return self._for_each_row(table, X, names, run)

    def costs(self, X: Any, names: Names, run: Run) -> Array:
        """Return each row's share of the inertia."""

        def costs(points: Points, centres: Centres, run: Run) -> Array:
            squares = points.squared_distances(centres, nearest_labels(points, centres, run), run)
            return as_inertia(squares, points, 0, self.spherical)

        return self._for_each_row(costs, X, names, run)

    def _for_each_row(self, compute: Callable[..., Array], X: Any, names: Names, run: Run) -> Array:
        matrix, extent = checked_matrix(X, self.spherical, run, names)
        return beside_centres(functools.partial(compute, run=run), matrix, extent, self.values, run)


def nearest_centres(matrix: Any, extent: Extent, centres: Array, run: Run) -> Array:
    """Return each row's nearest centre; among equally near ones, the first."""
    return beside_centres(functools.partial(nearest_labels, run=run), matrix, extent, centres, run)


def as_inertia(squares: Any, units: Units, unit: int, spherical: bool) -> Any:
    """Bring squared distances, with weights times 2^-unit, into the user's units.

    There they may round to 0 or to infinity.
    """
    with np.errstate(over="ignore", under="ignore"):
        return np.ldexp(squares, unit - 2 * units.exponent - spherical)


def weighted_total(costs: Array, weights: Array | None = None) -> float:
    with np.errstate(over="ignore"):
        return float(
            (costs if weights is None else np.where(weights > 0, costs, 0) * weights).sum()
        )
