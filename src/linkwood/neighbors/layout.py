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

_FEWEST_SITES = 2000  # fewer are searched in about the time that the choice would take
_FEW_COLUMNS = 20  # up to which so few sites take the tree
_MANY_COLUMNS = 64
_PROBES = 12
_LEAVES = 64
_NEIGHBOURS = 2
_LEAST_WINDOW, _WINDOWS = 128, 64
# In processor cycles for each pair, as measured: so many, and so many more for each column.
_IN_TREE, _CONFIRMED = (0.6, 0.17), (30.0, 0.3)
# A method that is given its radius meets each pair once on the screen, but walks the tree again.
_GAIN_OF_ONE_PASS = 2.0


class Layout(NamedTuple):
    order: Array | None  # the rows in spatial order, where that helps
    is_screened: bool


def lay_out(formula: Formula, points: Array, radius: float | None, run: Run) -> Layout:
    """`radius` is the scaled distance that bounds every neighbourhood, if one does."""
    n, columns = points.shape
    can_screen = isinstance(formula, SUMS_OF_SQUARES) and n <= screen.MOST_SITES
    if n < _FEWEST_SITES and columns > _MANY_COLUMNS:
        return Layout(None, can_screen)
    order = leaf_order(points, np.arange(n), run)
    if not can_screen or columns <= ALWAYS_TREE_COLUMNS:
        return Layout(order, False)
    if n < _FEWEST_SITES:
        return Layout(order, columns * (1 if radius is None else _GAIN_OF_ONE_PASS) > _FEW_COLUMNS)
    limit = None if radius is None else least_reaching(formula.finish, radius)
    return Layout(order, _screen_is_quicker(points, order, limit))


def _screen_is_quicker(points: Array, order: Array, limit: float | None) -> bool:
    (n, columns), size = points.shape, leaf_size_for(points.shape[1])
    places = (2 * np.arange(_PROBES) + 1) * n // (2 * _PROBES)
    half = max(_LEAST_WINDOW, n // _WINDOWS) // 2
    # The rows beside a probe in the order show roughly how far its few nearest are.
    probes, beside = points[order[places], None], order[places[:, None] + np.arange(-half, half)]
    reach = np.partition(_squares(points[beside] - probes), _NEIGHBOURS)[:, _NEIGHBOURS, None]
    effort = np.dot(_IN_TREE, (1, columns))
    if limit is not None:
        # A crowded row stops counting early, and passes over the boxes of its own cluster. In many
        # columns the boxes of the other clusters are near too.
        relief = np.where(reach < limit, min(columns / _MANY_COLUMNS, 1) ** 2, 1)
        reach, effort = np.full_like(reach, limit), effort * _GAIN_OF_ONE_PASS * relief
    leaves = order[: n - n % size].reshape(-1, size)
    leaves = points[leaves[:: len(leaves) // _LEAVES + 1].T]  # [place, leaf, column]
    floors = _squares(np.clip(probes, leaves.min(axis=0), leaves.max(axis=0)) - probes)
    # Within groups that lie far apart, the screen passes pairs that are well out of reach.
    blur = 4 * screen.blur_of(columns) * _squares(probes - np.median(probes, axis=0))
    beyond = _squares(leaves[0] - probes) - reach
    passed = np.mean((beyond > 0) & (beyond < blur))
    on_screen = screen.work_per_pair(points) / 64 + passed * np.dot(_CONFIRMED, (1, columns))
    return bool(on_screen < np.mean(effort * (floors < reach)))


def _squares(gaps: Array) -> Array:
    return np.einsum("...i,...i", gaps, gaps)
