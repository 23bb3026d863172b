"""The thin edges of CLIQUE's clusters, which do not stand out by themselves."""

import math

import numpy as np
from scipy.special import pdtrik

from .._runtime.kernel import Array
from .units import Subspace, Table, Units, places_in

_RISK = 0.01  # that a unit of the background passes for a border
# In a part of the columns a cluster could run on along the stripe that another one makes.
_STEPS_IN_PART, _STEPS_IN_WHOLE = 1, 3


def with_borders(
    table: Table, subspace: Subspace, cores: Array, owners: Array
) -> tuple[Array, Array]:
    """Spread clusters over adjoining units that hold more rows than the background.

    Take and return their units' keys, ascending, and the cluster of each.
    """
    shape, units = table.shape(subspace), table.units(subspace)
    owner = np.full(len(units.keys), -1)
    owner[units.keys.searchsorted(cores)] = owners
    background = _background(units, math.prod(bins - 1 for bins in shape))
    is_open = units.counts > pdtrik(1 - _RISK, background)
    is_whole = len(subspace) == np.count_nonzero(table.bins > 1)
    # No step leads round an edge, since the key past a line's end belongs to no unit.
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    for _ in range(_STEPS_IN_WHOLE if is_whole else _STEPS_IN_PART):
        before, free = owner.copy(), np.flatnonzero(is_open & (owner < 0))
        for step in (sign * stride for stride in strides for sign in (-1, 1)):
            beside = places_in(units.keys, units.keys[free] + step)
            takes = (owner[free] < 0) & (beside >= 0)
            owner[free[takes]] = before[beside[takes]]
    return units.keys[owner >= 0], owner[owner >= 0]


def _background(units: Units, cells: int) -> float:
    """Estimate the rows that noise puts in a unit, from the emptiest quarter of the units."""
    place = cells // 4 - (cells - len(units.keys))
    if place < 0:  # Poisson's law, from the share of empty units
        return -math.log1p(-len(units.keys) / cells)
    return 1.25 * float(np.partition(units.counts, place)[place])
