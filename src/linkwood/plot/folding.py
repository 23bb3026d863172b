"""A tree reduced to as many tips as a picture has room for.

Each merge lies in one gap between neighbouring leaves. A choice of gaps parts the leaves into
runs, which are the tips, and the merges in those gaps join them.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array
from ..tree.layout import node_sizes
from ..tree.tree import Tree
from .canvas import MIXED


class Folded(NamedTuple):
    """Nodes are numbered as in a linkage matrix: the tips from left to right, then the joins."""

    edges: Array  # where each tip begins in the tree's order, and where the last ends
    children: Array  # for each join
    merges: Array  # for each join, its row in the linkage matrix
    heights: Array  # for each node
    labels: Array  # for each node: its leaves' cluster, or MIXED

    @property
    def n_tips(self) -> int:
        return len(self.edges) - 1

    def places(self, of_tips: Array) -> Array:
        """Put each join midway between its children."""
        places = of_tips.tolist()
        for left, right in self.children.tolist():
            places.append((places[left] + places[right]) / 2)
        return np.array(places)


def fold_top(tree: Tree, labels: Array, tips: int) -> Folded:
    """Keep the highest merges, but first those that set the largest clusters apart."""
    merges, ordered = _merges_in_gaps(tree), labels[tree.order]
    if tips >= tree.n_leaves:
        return _fold(tree, ordered, merges, np.ones(len(merges), bool))
    urgency = np.empty(len(merges), np.int64)
    urgency[np.argsort(tree._ceilings, kind="stable")] = np.arange(len(merges))
    urgency = urgency[merges]
    borders = np.flatnonzero(ordered[1:] != ordered[:-1])
    if len(borders) and urgency[borders].min() <= len(merges) - tips:
        sizes = np.diff(np.r_[-1, borders, len(merges)])
        sizes[ordered[np.r_[0, borders + 1]] < 0] = 0
        if 2 * np.count_nonzero(sizes) > tips:  # where none stands out, the top says more
            sizes[2 * tips * sizes < tree.n_leaves] = 0
        beside = np.maximum(sizes[:-1], sizes[1:])
        urgency[borders[beside > 0]] = len(merges) + beside[beside > 0]
    is_open = np.zeros(len(merges), bool)
    is_open[np.argpartition(-urgency, tips - 1)[: tips - 1]] = True
    return _fold(tree, ordered, merges, is_open)


def fold_evenly(tree: Tree, labels: Array, tips: int) -> Folded:
    """Keep the last merge in each of `tips` - 1 equal stretches of leaves."""
    merges = _merges_in_gaps(tree)
    is_open = np.ones(len(merges), bool)
    if tips < tree.n_leaves:
        starts = np.arange(tips - 1) * len(merges) // (tips - 1)
        is_open = np.isin(merges, np.maximum.reduceat(merges, starts))
    return _fold(tree, labels[tree.order], merges, is_open)


def _merges_in_gaps(tree: Tree) -> Array:
    left_sizes = node_sizes(tree.linkage)[tree.linkage[:, 0].astype(np.int64)]
    merges = np.empty(tree.n_leaves - 1, np.int64)
    merges[tree._layout.start + left_sizes - 1] = np.arange(len(merges))
    return merges


def _fold(tree: Tree, ordered_labels: Array, merges: Array, is_open: Array) -> Folded:
    starts = np.r_[0, np.flatnonzero(is_open) + 1]
    tips = len(starts)
    inner = np.maximum.reduceat(np.r_[np.where(is_open, -1, merges), -1], starts)
    # A run that is no subtree, such as a stretch of a chain, joins where its last row does. So
    # any two subtrees still meet at their true height.
    sides = np.r_[len(merges), merges[is_open], len(merges)]
    np.maximum.at(sides, np.arange(tips) + (sides[1:] < sides[:-1]), inner)
    joins = sides[1:-1]

    lowest = np.minimum.reduceat(ordered_labels, starts)
    labels = np.where(lowest == np.maximum.reduceat(ordered_labels, starts), lowest, MIXED).tolist()
    # The tips at both ends of a joined stretch know its node, and each other.
    node, far_end, children = list(range(tips)), list(range(tips)), []
    for gap in np.argsort(joins).tolist():
        left, right, first, last = node[gap], node[gap + 1], far_end[gap], far_end[gap + 1]
        node[first] = node[last] = len(labels)
        far_end[first], far_end[last] = last, first
        children.append((left, right))
        labels.append(labels[left] if labels[left] == labels[right] else MIXED)
    joins = np.sort(joins)
    return Folded(
        np.r_[starts, tree.n_leaves],
        np.array(children, np.int64).reshape(-1, 2),
        joins,
        np.r_[tree.linkage[:, 2], 0.0][np.r_[inner, joins]],
        np.array(labels),
    )
