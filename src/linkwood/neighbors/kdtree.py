"""A k-d tree with WIDTH children to a node, whose boxes are tested all at once in lanes.

The boxes cover the sites' marks as well as their coordinates. Sites may move or go: the tree
stays exact as long as its boxes are fitted again.
"""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, inline, kernel, struct, unsigned
from .._runtime.lanes import (
    WIDTH,
    aligned_empty,
    bits,
    greatest,
    least,
    load,
    lowest_bit,
    maximum,
    minimum,
    spread,
    store,
    where,
)
from .._runtime.run import Run, spans_by_work
from .route import FINISHED, Route, new_route
from .shortlists import Shortlists
from .sites import Sites


class Scratch(NamedTuple):
    """The working space of one thread's searches."""

    point: Array
    route: Route
    leaf_floors: Array


@struct
class KdTree(NamedTuple):
    site_at: Array  # -1 at the spare positions of the last leaf
    position_of: Array
    panels: Array  # [group of positions, column or mark, lane]; NaN where there is no site
    low: Array  # [group of nodes, column or mark, lane]
    high: Array
    level_start: Array  # the first group of nodes of each level, from the leaves up; then the end
    leaf_size: int

    def copy_site(self, sites: Any, position: int, first_column: int) -> None:
        """Bring a position up to date with its site, from `first_column` on."""
        panels, columns = self.panels, sites.points.shape[1]
        site, group, place = self.site_at[position], position // WIDTH, position % WIDTH
        if site < 0 or np.isnan(sites.marks[site, 0]):
            for column in range(panels.shape[1]):
                panels[group, column, place] = np.nan
            return
        for column in range(first_column, columns):
            panels[group, column, place] = sites.coordinate(site, column)
        for mark in range(sites.marks.shape[1]):
            panels[group, columns + mark, place] = sites.marks[site, mark]

    def fit_leaf(self, leaf: int, first_column: int) -> None:
        groups = self.leaf_size // WIDTH
        _fit_box(self, leaf, self.panels, self.panels, leaf * groups, groups, first_column)

    def fit_above(self, level: int, index: int, first_column: int) -> None:
        """Fit the box of a node above the leaves to its children's."""
        node, children = self.level_start[level] * WIDTH + index, self.level_start[level - 1]
        _fit_box(self, node, self.low, self.high, children + index, 1, first_column)

    def search(self, sites: Any, site: int, lists: Shortlists, scratch: Scratch) -> int:
        """Offer the site's list every site that belongs in it. Return the groups examined.

        The search starts in the site's own leaf and climbs, so that its bound is tight early.
        """
        formula, columns = sites.formula, sites.points.shape[1]
        point, route, leaf_floors = scratch
        panels, low, high = self.panels, self.low, self.high
        for column in range(columns):
            point[column] = sites.coordinate(site, column)
        query, bound = sites.query(site), lists.bound[site]
        origin = formula.start(spread(0.0, load(panels, 0, 0, 0)))
        groups_in_leaf = self.leaf_size // WIDTH
        stage, examined = route.start(0, self.position_of[site] // self.leaf_size), 0
        while True:
            stage, level, index, unseen = route.advance(stage, len(self.level_start) - 1, bound)
            if level == FINISHED:
                return examined
            if level == 0:
                examined += groups_in_leaf
                first, lowest = index * groups_in_leaf, spread(np.inf, origin)
                for group in range(groups_in_leaf):
                    state = origin
                    for column in range(columns):
                        others = load(panels, first + group, column, 0)
                        state = formula.add(state, point[column], others, column)
                    floor = sites.floor(query, state, panels, panels, first + group)
                    store(floor, leaf_floors, group, 0)
                    lowest = minimum(floor, lowest)
                # Taken in ascending order, few sites are listed only to be pushed out again.
                while bits(lowest < bound):
                    smallest, near, lowest = least(lowest), 0, spread(np.inf, origin)
                    for group in range(groups_in_leaf):
                        floor = load(leaf_floors, group, 0)
                        near |= bits(floor == smallest) << group * WIDTH
                        floor = where(floor == smallest, np.inf, floor)
                        store(floor, leaf_floors, group, 0)
                        lowest = minimum(floor, lowest)
                    while near:
                        other = self.site_at[unsigned(first * WIDTH + lowest_bit(near))]
                        near &= near - 1
                        if other != site:
                            lists.offer(site, sites.confirm(site, other, smallest), other)
                    bound = lists.bound[site]
                continue
            examined += 2
            group, state = self.level_start[level - 1] + index, origin
            for column in range(columns):
                edge = maximum(load(low, group, column, 0), point[column])
                edge = minimum(load(high, group, column, 0), edge)
                state = formula.add(state, point[column], edge, column)
            floor = sites.floor(query, state, low, high, group)
            near = bits(floor < bound) & unseen
            if near:
                stage = route.descend(stage, level, index, near, floor)


@inline
def _fit_box(
    tree: KdTree, node: int, low: Array, high: Array, first: int, groups: int, first_column: int
) -> None:
    for column in range(first_column, low.shape[1]):
        lowest = spread(np.inf, load(low, first, column, 0))
        highest = spread(-np.inf, lowest)
        for group in range(first, first + groups):
            lowest = minimum(load(low, group, column, 0), lowest)  # this order passes over NaN
            highest = maximum(load(high, group, column, 0), highest)
        tree.low[node // WIDTH, column, node % WIDTH] = least(lowest)
        tree.high[node // WIDTH, column, node % WIDTH] = greatest(highest)


def leaf_size_for(columns: int) -> int:
    return 2 * WIDTH if columns <= 6 else 4 * WIDTH


def build_tree(sites: Sites, order: Array, run: Run) -> KdTree:
    """Return the tree over the sites in `order`, which `spatial_order` gives."""
    leaf_size = leaf_size_for(sites.points.shape[1])
    nodes = -(-len(order) // leaf_size)
    site_at = np.full(nodes * leaf_size, -1)
    site_at[: len(order)] = order
    position_of = np.empty(len(sites.points), np.int64)
    position_of[order] = np.arange(len(order))
    level_start = [0]
    while nodes > 1 or len(level_start) == 1:
        nodes = -(-nodes // WIDTH)
        level_start.append(level_start[-1] + nodes)
    columns = sites.points.shape[1] + sites.marks.shape[1]
    low, high = aligned_empty((2, level_start[-1], columns, WIDTH))
    low[:], high[:] = np.inf, -np.inf
    panels = aligned_empty((len(site_at) // WIDTH, columns, WIDTH))
    tree = KdTree(site_at, position_of, panels, low, high, np.array(level_start), leaf_size)
    refit(tree, sites, 0, run)
    return tree


def refit(tree: KdTree, sites: Sites, first_column: int, run: Run) -> None:
    """Follow the sites' changes in the columns from `first_column` on, and in their marks."""
    leaves = len(tree.site_at) // tree.leaf_size
    work = 16 * tree.leaf_size * (tree.panels.shape[1] - first_column)
    run.map(_fit_leaves, [(tree, sites, first_column, *at) for at in spans_by_work(leaves, work)])
    _fit_upper_levels(tree, first_column)


def new_scratch(tree: KdTree) -> Scratch:
    point, leaf_floors = (
        np.empty(tree.panels.shape[1]),
        aligned_empty((tree.leaf_size // WIDTH, WIDTH)),
    )
    return Scratch(point, new_route(len(tree.level_start)), leaf_floors)


@kernel
def _fit_leaves(tree: KdTree, sites: Sites, first_column: int, start: int, stop: int) -> None:
    for leaf in range(start, stop):
        for position in range(max(leaf * tree.leaf_size, 0), (leaf + 1) * tree.leaf_size):
            tree.copy_site(sites, position, first_column)
        tree.fit_leaf(leaf, first_column)


@kernel
def _fit_upper_levels(tree: KdTree, first_column: int) -> None:
    for level in range(1, len(tree.level_start) - 1):
        for index in range(tree.level_start[level] - tree.level_start[level - 1]):
            tree.fit_above(level, index, first_column)


@kernel
def search_tree(
    tree: KdTree, sites: Sites, queries: Array, lists: Shortlists, scratch: Scratch
) -> int:
    examined = 0
    for query in queries:
        site = max(query, 0)  # tells the compiler that no index wraps around
        lists.clear(site)
        examined += tree.search(sites, site, lists, scratch)
    return examined
