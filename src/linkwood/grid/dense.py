"""What STING and WaveCluster share: from the density of cells to the labels of rows."""

import math
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from .._estimator import Clusterer
from .._runtime.kernel import Array, kernel
from .._runtime.run import Run
from .cells import OFF_GRID, Grid, connect, locate
from .layout import Survey, refuse_non_finite, table_of
from .threshold import Cut, best_cut

_BYTES_PER_CELL = 96
_MOST_DEFAULT_CELLS = 2**21
_BORDER_WINDOWS = 1.3


class DenseCellClusterer(Clusterer):
    """An estimator that gives each cell of a full grid a label, and each row its cell's."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "bins": [Interval(Integral, 1, None, closed="left"), "array-like", None],
        "min_density": [Interval(Real, 0, None, closed="neither"), None],
        "bounds": ["array-like", None],
    }

    def predict(self, X: Any) -> Array:
        """Return the label of each row's cell, or -1 outside the grid."""
        rows, names = table_of(self._new_input(X))
        refuse_non_finite(rows, names)
        with self._run() as run:
            keys = locate(self._grid, rows, run)
        return np.where(keys == OFF_GRID, -1, self.cell_labels_.ravel()[keys])

    def _lay_grid(self, found: Survey, suggested_bins: float, run: Run, extra: int = 0) -> Grid:
        """Return the user's grid or a suitable one, if there is room for `extra` bytes a cell."""
        varying = max(int(found.varies.sum()), 1)
        if self.bins is None:
            most = min(_MOST_DEFAULT_CELLS, 256 * found.n) ** (1 / varying)
            bins = math.ceil(min(suggested_bins, most))
            # In many columns, rounding up multiplies the cells many times.
            grid = found.grid_near(max(2, bins - (bins**varying > 8 * _MOST_DEFAULT_CELLS)))
        else:
            grid = found.grid(self.bins)
        run.require(
            min(grid.size * (_BYTES_PER_CELL + extra), 2**80),
            f"a grid of up to {grid.bins.max():,} bins in each of {varying} columns",
            "Use fewer bins or fewer columns (PCA can reduce them), or CLIQUE, which searches "
            "a few columns at a time.",
        )
        self._grid, self.edges_ = grid, grid.edges
        return grid

    def _dense_groups(self, density: Array, window: float, run: Run) -> Array:
        """Return each cell's group or -1, given rows per cell averaged over `window` cells."""
        if self.min_density is None:
            cut = best_cut(density, window, run)
        else:
            cut = Cut(float(self.min_density), math.inf, 0.0)
        self.min_density_ = cut.density
        keys = np.flatnonzero(density >= cut.density)
        groups = connect(keys, density.shape)
        is_large = np.bincount(groups, density.ravel()[keys]) >= cut.least_rows
        labels = np.full(density.shape, -1)
        labels.ravel()[keys] = np.where(is_large[groups], groups, -1)
        is_open = density >= cut.border_density
        for _ in range(round(_BORDER_WINDOWS * window ** (1 / max(density.ndim, 1)))):
            _spread(labels, is_open)
        return labels

    def _label_rows(self, keys: Array, groups: Array) -> None:
        """Number the cells' groups by their first rows. `keys` becomes `labels_`."""
        numbers = np.full(groups.max() + 2, -1)  # the last stands for no group
        self.n_clusters_ = _number_by_appearance(keys, groups.ravel(), numbers)
        self.labels_, self.cell_labels_ = keys, numbers[groups].reshape(self._grid.shape)


def varying_shape(grid: Grid) -> tuple[int, ...]:
    """Return the grid's shape without its axes of one interval, which change no key."""
    return tuple(bins for bins in grid.shape if bins > 1) or (1,)


def _spread(labels: Array, is_open: Array) -> None:
    """Give each open cell without a label that of a cell with which it shares a face."""
    before = labels.copy()
    for axis in range(labels.ndim):
        new, old, free = (np.moveaxis(array, axis, 0) for array in (labels, before, is_open))
        for to, source in (np.s_[1:, :-1], np.s_[:-1, 1:]):
            np.copyto(new[to], old[source], where=free[to] & (new[to] < 0))


@kernel
def _number_by_appearance(keys: Array, groups: Array, numbers: Array) -> int:
    found = 0
    for row in range(len(keys)):
        group = -1 if keys[row] == OFF_GRID else groups[keys[row]]
        if (numbers[group] < 0) & (group >= 0):
            numbers[group] = found
            found += 1
        keys[row] = numbers[group]
    return found
