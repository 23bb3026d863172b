"""A tree reduced to as many tips as a picture has room for.

Each merge lies in one gap between neighbouring leaves. A choice of gaps parts the leaves into
runs, which are the tips, and the merges in those gaps join them.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array
from ..tree.cut import ceilings_of, kept_for_count
from ..tree.layout import layout_of, node_sizes, size_of
from ..tree.tree import Tree
from .canvas import MIXED


class Folded(NamedTuple):
    """Nodes are numbered as in a linkage matrix: the tips from left to right, then the joins."""

    edges: Array  # where each tip begins in the tree's order, and where the last ends
    leaves: Array  # one from each tip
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


def fold_cut(tree: Tree, labels: Array, tips: int) -> Folded:
    """Do as `fold_top` where no tip can be mixed, without laying out every leaf."""
    linkage, n = tree.linkage, tree.n_leaves
    joins = np.flatnonzero(~kept_for_count(ceilings_of(linkage), tips))
    sides = dict(zip((n + joins).tolist(), linkage[joins, :2].astype(np.int64).tolist()))
    nodes, waiting = [], [2 * n - 2]
    while waiting:
        node = waiting.pop()
        waiting += sides.get(node, [])[::-1]
        nodes += [] if node in sides else [node]
    edges = np.cumsum([0, *(size_of(linkage, node) for node in nodes)])
    leaves = np.array([_leaf_below(linkage, node) for node in nodes])
    number = {node: place for place, node in enumerate([*nodes, *sides])}
    children = [(number[left], number[right]) for left, right in sides.values()]
    heights = np.array([linkage[node - n, 2] if node >= n else 0.0 for node in number])
    return _folded(edges, leaves, children, joins, heights, labels[leaves])


def fold_top(tree: Tree, labels: Array, tips: int) -> Folded:
    """Keep the highest merges, but first those that set the largest clusters apart."""
    order, merges = _merges_in_gaps(tree)
    ordered = labels[order]
    urgency = np.empty(len(merges), np.int64)
    urgency[np.argsort(ceilings_of(tree.linkage), kind="stable")] = np.arange(len(merges))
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
    is_open[np.argpartition(-urgency, tips - 2)[: tips - 1]] = True
    return _fold(tree, order, ordered, merges, is_open)


def fold_evenly(tree: Tree, labels: Array, tips: int) -> Folded:
    """Keep the last merge in each of `tips` - 1 equal stretches of leaves."""
    order, merges = _merges_in_gaps(tree)
    is_open = np.ones(len(merges), bool)
    if tips < tree.n_leaves:
        starts = np.arange(tips - 1) * len(merges) // (tips - 1)
        is_open = np.isin(merges, np.maximum.reduceat(merges, starts))
    return _fold(tree, order, labels[order], merges, is_open)


def _leaf_below(linkage: Array, node: int) -> int:
    """By the smaller side each time, which takes at most log n steps."""
    while node > len(linkage):
        sides = linkage[node - len(linkage) - 1, :2].astype(np.int64).tolist()
        node = min(sides, key=lambda side: size_of(linkage, side))
    return node


def _merges_in_gaps(tree: Tree) -> tuple[Array, Array]:
    """Return the leaves from left to right, and the merges between them."""
    order, starts = layout_of(tree.linkage)
    left_sizes = node_sizes(tree.linkage)[tree.linkage[:, 0].astype(np.int64)]
    merges = np.empty(tree.n_leaves - 1, np.int64)
    merges[starts + left_sizes - 1] = np.arange(len(merges))
    return order, merges


def _fold(tree: Tree, order: Array, ordered_labels: Array, merges: Array, is_open: Array) -> Folded:
    starts = np.r_[0, np.flatnonzero(is_open) + 1]
    tips = len(starts)
    inner = np.maximum.reduceat(np.r_[np.where(is_open, -1, merges), -1], starts)
    # A run that is no subtree, such as a stretch of a chain, joins where its last row does. So
    # any two subtrees still meet at their true height.
    sides = np.r_[len(merges), merges[is_open], len(merges)]
    np.maximum.at(sides, np.arange(tips) + (sides[1:] < sides[:-1]), inner)
    joins = sides[1:-1]

    lowest = np.minimum.reduceat(ordered_labels, starts)
    labels = np.where(lowest == np.maximum.reduceat(ordered_labels, starts), lowest, MIXED)
    # The tips at both ends of a joined stretch know its node, and each other.
    node, far_end, children = list(range(tips)), list(range(tips)), list[tuple[int, int]]()
    for gap in np.argsort(joins).tolist():
        left, right, first, last = node[gap], node[gap + 1], far_end[gap], far_end[gap + 1]
        node[first] = node[last] = tips + len(children)
        far_end[first], far_end[last] = last, first
        children.append((left, right))
    joins = np.sort(joins)
    heights = np.r_[tree.linkage[:, 2], 0.0][np.r_[inner, joins]]
    return _folded(np.r_[starts, tree.n_leaves], order[starts], children, joins, heights, labels)


def _folded(
    edges: Array,
    leaves: Array,
    children: list[tuple[int, int]],
    joins: Array,
    heights: Array,
    tip_labels: Array,
) -> Folded:
    labels = tip_labels.tolist()
    for left, right in children:
        labels.append(labels[left] if labels[left] == labels[right] else MIXED)
    pairs = np.array(children, np.int64).reshape(-1, 2)
    return Folded(edges, leaves, pairs, joins, heights, np.array(labels))
