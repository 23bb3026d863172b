"""The lines and wedges of a folded tree, which dendrograms and heat maps share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from .._runtime.kernel import Array
from ..tree.tree import Tree
from .canvas import MIXED, colours_of
from .folding import Folded

_ABOVE_FINITE = 1.15


def as_tree(tree: Any) -> Tree:
    return tree if isinstance(tree, Tree) else Tree(tree)


class Branches:
    """A folded tree in the data coordinates of axes. If `is_upright`, heights are along y."""

    def __init__(self, ax: Axes, folded: Folded, tip_places: Array, is_upright: bool) -> None:
        self._ax, self._folded, self._is_upright = ax, folded, is_upright
        self.places = folded.places(tip_places)
        is_finite = np.isfinite(folded.heights)
        self.floor = folded.heights.min(where=is_finite, initial=0)
        self.finite_top = folded.heights.max(where=is_finite, initial=0) or 1.0
        self.top = self.finite_top * (1 if is_finite.all() else _ABOVE_FINITE)
        self.heights = np.where(is_finite, folded.heights, self.top)

    def at(self, places: Any, heights: Any) -> Array:
        """Return x and y, as the last axis."""
        pair = np.broadcast_arrays(places, heights)
        return np.stack(pair if self._is_upright else pair[::-1], axis=-1)

    def draw_lines(self, width: float) -> None:
        """Draw a bar for each join, dashed if its height is infinite, and a stem to each child."""
        folded = self._folded
        joins, children = folded.n_tips + np.arange(len(folded.children)), folded.children.ravel()
        bars = self.at(self.places[folded.children], self.heights[joins, None])
        ends = np.column_stack([children, joins.repeat(2)])
        stems = self.at(self.places[children, None], self.heights[ends])
        segments, labels = np.vstack([stems, bars]), folded.labels[np.r_[children, joins]]
        is_infinite = np.r_[np.isinf(folded.heights[children]), np.isinf(folded.heights[joins])]
        for chosen, dashes in (~is_infinite, "solid"), (is_infinite, (0, (1, 3))):
            if chosen.any():
                lines = LineCollection(
                    list(segments[chosen]),
                    colors=colours_of(labels[chosen]),
                    linewidths=width,
                    linestyles=[dashes],
                    capstyle="round",
                )
                self._ax.add_collection(lines, autolim=False)

    def draw_wedges(self, half_widths: Array, edge: float) -> None:
        tips = np.flatnonzero(np.diff(self._folded.edges) > 1)
        if len(tips):
            places = self.places[tips, None] + half_widths[tips, None] * [-1, 0, 1]
            corners = self.at(places, self.heights[tips, None] * [0, 1, 0])
            colours = colours_of(self._folded.labels[tips])
            wedges = PolyCollection(
                list(corners),
                facecolors=np.c_[colours, np.full(len(tips), 0.45)],
                edgecolors=colours,
                linewidths=edge,
                joinstyle="round",
            )
            self._ax.add_collection(wedges, autolim=False)

    def draw_band(self, low: float, high: float) -> tuple[Array, Array]:
        """Underline each cluster's tips. Return the clusters and middles, the widest first."""
        labels = self._folded.labels[: self._folded.n_tips]
        firsts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
        spans = np.column_stack([firsts - 0.42, np.r_[firsts[1:], len(labels)] - 0.58])
        sizes = np.add.reduceat(np.diff(self._folded.edges), firsts)
        runs = np.argsort(-sizes, kind="stable")
        runs = runs[labels[firsts[runs]] != MIXED]
        labels, spans = labels[firsts[runs]], spans[runs]
        corners = self.at(spans[:, [0, 1, 1, 0]], np.array([low, low, high, high]))
        band = PolyCollection(list(corners), facecolors=colours_of(labels), linewidths=0)
        self._ax.add_collection(band, autolim=False)
        return labels[labels >= 0], self.at(spans[labels >= 0].mean(axis=1), (low + high) / 2)
