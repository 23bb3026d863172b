"""Choose between the tree and the screen for a space, from a look at a few leaves' boxes.

It builds neither, so that only the one that is used has to be compiled.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._structures.selection import least_reaching
from ..distance.formulas import SUMS_OF_SQUARES, Formula
from . import screen
from .finder import ALWAYS_TREE_COLUMNS, leaf_order
from .kdtree import leaf_size_for

_FEWEST_SITES = 2000  # fewer are screened in the time that the choice would take
_MOST_ORDERED_COLUMNS = 64  # among so few sites
_PROBES = 12
_LEAVES = 96
_NEIGHBOURS = 4
_LEAST_WINDOW, _WINDOWS = 128, 64
# In processor cycles for each pair, as measured: so many, and so many more for each column.
_IN_TREE, _CONFIRMED = (1.5, 0.4), (30.0, 0.3)
# A method that is given its radius meets each pair once on the screen, but walks the tree again.
_GAIN_OF_ONE_PASS = 2.0


class Layout(NamedTuple):
    order: Array | None  # the rows in spatial order, where that helps
    is_screened: bool


def lay_out(formula: Formula, points: Array, radius: float | None, run: Run) -> Layout:
    """`radius` is the scaled distance that bounds every neighbourhood, if one does."""
    n, columns = points.shape
    can_screen = isinstance(formula, SUMS_OF_SQUARES) and n <= screen.MOST_SITES
    if n < _FEWEST_SITES and columns > _MOST_ORDERED_COLUMNS:
        return Layout(None, can_screen)
    order = leaf_order(points, np.arange(n), run)
    if not can_screen or columns <= ALWAYS_TREE_COLUMNS:
        return Layout(order, False)
    if n < _FEWEST_SITES:
        return Layout(order, True)
    limit = None if radius is None else least_reaching(formula.finish, radius)
    return Layout(order, _screen_is_quicker(points, order, limit))


def _screen_is_quicker(points: Array, order: Array, limit: float | None) -> bool:
    (n, columns), size = points.shape, leaf_size_for(points.shape[1])
    places = (2 * np.arange(_PROBES) + 1) * n // (2 * _PROBES)
    probes = points[order[places], None]
    reach = np.array([_reach_at(points, order, place) for place in places])[:, None]
    reach = reach if limit is None else np.minimum(reach, limit)
    leaves = order[: n - n % size].reshape(-1, size)
    leaves = points[leaves[:: len(leaves) // _LEAVES + 1].T]  # [place, leaf, column]
    floors = _squares(np.clip(probes, leaves.min(axis=0), leaves.max(axis=0)) - probes)
    # Within groups that lie far apart, the screen passes pairs that are well out of reach.
    blur = 4 * screen.blur_of(columns) * _squares(probes - np.median(probes, axis=0))
    beyond = _squares(leaves[0] - probes) - reach
    passed = np.mean((beyond > 0) & (beyond < blur))
    on_screen = screen.work_per_pair(points) / 64 + passed * np.dot(_CONFIRMED, (1, columns))
    in_tree = np.mean(floors < reach) * np.dot(_IN_TREE, (1, columns))
    return bool(on_screen < in_tree * (1 if limit is None else _GAIN_OF_ONE_PASS))


def _reach_at(points: Array, order: Array, place: int) -> float:
    """Return roughly the cost of a row's few nearest, from the rows beside it in the order."""
    half = max(_LEAST_WINDOW, len(order) // _WINDOWS) // 2
    costs = _squares(points[order[place - half : place + half]] - points[order[place]])
    return float(np.partition(costs, _NEIGHBOURS)[_NEIGHBOURS])


def _squares(gaps: Array) -> Array:
    return np.einsum("...i,...i", gaps, gaps)
