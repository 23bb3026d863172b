"""Ward's tree of the rows that a choice of k looks at in passing: samples and random tables.

These are short and need no tie rule. Following chains of nearest neighbours (F. Murtagh, 1983) is
as quick on them as the engines are, and spares a first run most of their time to compile.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, inline, kernel, unsigned
from .._runtime.lanes import WIDTH, aligned_empty, least, load, multiply_add, spread, where
from .._runtime.run import spans_by_work

_STEP = 2 * WIDTH


class Slots(NamedTuple):
    """The clusters that are left, in the first slots. The others lie infinitely far away."""

    centres: Array  # [column, slot]
    sizes: Array
    numbers: Array  # of the slots themselves, as floats
    nodes: Array


def ward_by_chains(points: Array) -> Array:
    """Return a linkage matrix in the order of merging, whose heights are the rises in ESS."""
    assert np.isfinite(np.vdot(points, points))  # or a chain could find no link
    n, columns = points.shape
    room = -(-n // _STEP) * _STEP + WIDTH  # the spare lanes keep columns in different cache sets
    centres = aligned_empty((columns, room))
    centres[:, :n], centres[:, n:] = points.T, np.inf
    slots = Slots(centres, np.ones(room), np.arange(float(room)), np.arange(n))
    chain, costs, linkage, length = np.zeros(n, np.int64), np.empty(n), np.empty((n - 1, 4)), 0
    for span in spans_by_work(n - 1, n * columns / 10):
        length = _merge(slots, chain, costs, length, linkage, *span)
    return linkage


@kernel
def _merge(
    slots: Slots, chain: Array, costs: Array, length: int, linkage: Array, row: int, stop: int
) -> int:
    """Fill the linkage from `row` to `stop`. `costs` are those of reaching each link of the
    chain, whose `length` is returned."""
    centres, sizes, _, nodes = slots
    while row < stop:
        if length == 0:
            chain[0], costs[0], length = 0, np.inf, 1
        last, a = len(linkage) - row, chain[length - 1]
        cost, b = _nearest(slots, a, last)
        is_new = cost < costs[length - 1]
        for link in range(length):  # rounding could lead back into the chain
            is_new &= chain[link] != b
        if is_new:
            chain[length], costs[length] = b, cost
            length += 1
            continue
        length -= 2
        a, b = (a, chain[length]) if a < chain[length] else (chain[length], a)
        size = sizes[a] + sizes[b]
        linkage[row, 0], linkage[row, 1] = nodes[a], nodes[b]
        linkage[row, 2], linkage[row, 3] = costs[length + 1], size
        for column in range(len(centres)):
            values = centres[column]
            values[a] += (values[b] - values[a]) * (sizes[b] / size)
            values[b] = values[last]
            values[last] = np.inf
        sizes[a], nodes[a] = size, len(nodes) + row
        sizes[b], nodes[b] = sizes[last], nodes[last]
        for link in range(length):
            chain[link] = b if chain[link] == last else chain[link]
        row += 1
    return length


@inline
def _nearest(slots: Slots, own: int, last: int) -> tuple[float, int]:
    centres, sizes, numbers, _ = slots
    zero = spread(0.0, load(sizes, 0))
    best, found = zero + np.inf, zero
    for left in range(0, last + 1, _STEP):
        first = second = zero
        for column in range(len(centres)):
            value = centres[unsigned(column), unsigned(own)]
            gaps = load(centres, column, left) - value
            more = load(centres, column, left + WIDTH) - value
            first, second = multiply_add(gaps, gaps, first), multiply_add(more, more, second)
        for half in range(2):
            at = left + half * WIDTH
            size, number = load(sizes, at), load(numbers, at)
            cost = (second if half else first) * (size * sizes[own] / (size + sizes[own]))
            is_nearer = (cost < best) & (number != own)
            best, found = where(is_nearer, cost, best), where(is_nearer, number, found)
    return least(best), int(least(where(best == least(best), found, np.inf)))
