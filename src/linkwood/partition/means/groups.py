"""Order centres so that near ones share a group, and with it a bound."""

import numpy as np

from ..._runtime.kernel import Array, kernel
from ..._runtime.lanes import WIDTH
from .rows import squared_gap

_MOST_COLUMNS = 256


def grouped_order(centres: Array, size: int) -> Array:
    """Return the centres' numbers, in runs of `size` that lie close together.

    Each group starts from the outermost centre left, and takes in the centre with the least sum
    of distances to its members, which keeps tight families whole and leaves no stragglers.
    """
    order = np.arange(len(centres))
    if len(centres) > size:
        places = _in_few_columns(centres)
        outlying = np.einsum("ij,ij->i", places, places)
        for start in range(0, len(centres) - size, size):
            _grow_group(places, outlying, order[start:], size, np.zeros(len(centres)))
    return order


def _in_few_columns(centres: Array) -> Array:
    """Centre them, pad them to whole lanes, and fold many columns into few by random signs."""
    k, columns = centres.shape
    width = min(-(-columns // WIDTH) * WIDTH, _MOST_COLUMNS)
    places = np.zeros((k, -(-columns // width) * width))
    places[:, :columns] = centres - centres.mean(axis=0)
    if columns > width:
        places *= np.random.default_rng(0).choice([-1.0, 1.0], places.shape[1])
        return places.reshape(k, -1, width).sum(axis=1)
    return places


@kernel
def _grow_group(places: Array, outlying: Array, left: Array, size: int, summed: Array) -> None:
    """Move a group to the front of `left`."""
    chosen = 0
    for position in range(len(left)):
        if outlying[left[position]] > outlying[left[chosen]]:
            chosen = position
    for count in range(size):
        left[count], left[chosen] = left[chosen], left[count]
        chosen = count + 1
        for position in range(count + 1, len(left)):
            square = squared_gap(places[left[position]], places[left[count]])
            summed[left[position]] += np.sqrt(square)
            if summed[left[position]] < summed[left[chosen]]:
                chosen = position
