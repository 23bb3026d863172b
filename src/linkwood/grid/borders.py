"""The thin edges of CLIQUE's clusters, which do not stand out by themselves."""

import math

import numpy as np
from scipy.special import pdtrik

from .._runtime.kernel import Array
from .subspaces import Subspace, Table, Units

_RISK = 0.01  # that a unit of the background passes for a border
# In a part of the columns a cluster could run on along the stripe that another one makes.
_STEPS_IN_PART, _STEPS_IN_WHOLE = 1, 3


def with_borders(table: Table, subspace: Subspace, clusters: list[Array]) -> list[Array]:
    """Spread each cluster's keys over adjoining units that hold more rows than the background."""
    shape, units = table.shape(subspace), table.occupied(subspace)
    owner = np.full(len(units.keys), -1)
    for cluster, keys in enumerate(clusters):
        owner[units.keys.searchsorted(keys)] = cluster
    background = _background(units, math.prod(bins - 1 for bins in shape))
    is_open = units.counts > pdtrik(1 - _RISK, background)
    is_whole = len(subspace) == np.count_nonzero(table.bins > 1)
    # No step leads round an edge, since the key past a line's end belongs to no unit.
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    for _ in range(_STEPS_IN_WHOLE if is_whole else _STEPS_IN_PART):
        before = owner.copy()
        for step in (sign * stride for stride in strides for sign in (-1, 1)):
            beside = units.keys.searchsorted(units.keys + step).clip(max=len(owner) - 1)
            takes = is_open & (owner < 0) & (units.keys[beside] == units.keys + step)
            owner[takes] = before[beside[takes]]
    return [units.keys[owner == cluster] for cluster in range(len(clusters))]


def _background(units: Units, cells: int) -> float:
    """Estimate the rows that noise puts in a unit, from the emptiest quarter of the units."""
    place = cells // 4 - (cells - len(units.keys))
    if place < 0:  # Poisson's law, from the share of empty units
        return -math.log1p(-len(units.keys) / cells)
    return 1.25 * float(np.partition(units.counts, place)[place])
