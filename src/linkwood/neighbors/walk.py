"""Walk a k-d tree to the leaves that lie near a box or a point, which may be outside the tree."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from .._runtime.kernel import Array, struct, unsigned
from .._runtime.lanes import (
    WIDTH,
    Lanes,
    bits,
    load,
    lowest_bit,
    maximum,
    minimum,
    spread,
)
from ..distance.formulas import Formula
from .kdtree import KdTree
from .route import FINISHED, Route, new_route

FROM_ROOT = -1


class Guide(Protocol):
    """Steers a walk. A node is numbered as its box is: group * WIDTH + lane."""

    def bound(self, query: Any) -> float:
        """Return the cost from which on nothing matters. At zero the walk ends."""

    def choose(
        self, walk: "Walk", query: Any, node: int, group: int, floors: Lanes, near: int
    ) -> int:
        """Return which of a node's `near` children to enter. They are the lanes of `group`."""

    def enter_leaf(self, walk: "Walk", query: Any, leaf: int) -> None: ...


@struct
class Walk(NamedTuple):
    """One thread's way through a tree whose sites are numbered as their positions."""

    tree: KdTree
    formula: Formula
    box: Array  # [least or greatest, column]
    route: Route
    listed: Array  # what `list_pairs` finds; its last entry counts them

    def stand_at(self, points: Array, row: int) -> None:
        for column in range(points.shape[1]):
            self.box[0, column] = self.box[1, column] = points[row, column]

    def costs(self, points: Array, row: int, group: int) -> Lanes:
        """Return the costs from a point to a group of sites."""
        panels, formula = self.tree.panels, self.formula
        state = formula.start(spread(0.0, load(panels, 0, 0, 0)))
        if points.shape[1] == 2:  # the plane is common, and a loop would cost as much as its body
            state = formula.add(state, points[unsigned(row), 0], load(panels, group, 0, 0), 0)
            return formula.add(state, points[unsigned(row), 1], load(panels, group, 1, 0), 1)
        for column in range(points.shape[1]):
            state = formula.add(state, points[row, column], load(panels, group, column, 0), column)
        return state

    def mark_range(self, group: int) -> tuple[Lanes, Lanes]:
        mark = self.box.shape[1]
        return load(self.tree.low, group, mark, 0), load(self.tree.high, group, mark, 0)

    def list_pairs(self, points: Array, row: int, limit: float) -> int:
        """List the first of each two groups in the leaves near a point, and return their number.

        Equal points get the same list.
        """
        self.listed[-1] = 0
        self.stand_at(points, row)
        self.go(LeafLister(limit), row, FROM_ROOT)
        return self.listed[-1]

    def go(self, guide: Guide, query: Any, home: int) -> None:
        """Enter the leaves near the box, climbing from the leaf `home`, or else FROM_ROOT."""
        tree, formula, box, route, _ = self
        top, bound = len(tree.level_start) - 1, guide.bound(query)
        stage = route.start(top if home < 0 else 0, max(home, 0))
        while bound > 0.0:
            stage, level, index, unseen = route.advance(stage, top, bound)
            if level == FINISHED:
                break
            if level == 0:
                guide.enter_leaf(self, query, index)
                bound = guide.bound(query)
                continue
            group = tree.level_start[unsigned(level - 1)] + index
            floor = formula.start(spread(0.0, load(tree.low, 0, 0, 0)))
            for column in range(box.shape[1]):
                theirs = maximum(load(tree.low, group, column, 0), box[0, column])
                theirs = minimum(load(tree.high, group, column, 0), theirs)
                ours = minimum(maximum(theirs, box[0, column]), box[1, column])
                floor = formula.add(floor, ours, theirs, column)
            near = bits(floor < bound) & unseen
            if near:
                node = tree.level_start[unsigned(level)] * WIDTH + index
                near = guide.choose(self, query, node, group, floor, near)
                stage = route.descend(stage, level, index, near, floor)


@struct
class LeafLister(NamedTuple):
    limit: float

    def bound(self, query: int) -> float:
        return self.limit

    def choose(
        self, walk: Walk, query: int, node: int, group: int, floors: Lanes, near: int
    ) -> int:
        if group >= walk.tree.level_start[1]:
            return near
        groups, count = walk.tree.leaf_size // WIDTH, walk.listed[-1]
        while near:
            first = (group * WIDTH + lowest_bit(near)) * groups
            near &= near - 1
            # A leaf has two groups or four, and a spare entry is soon written over.
            walk.listed[unsigned(count)], walk.listed[unsigned(count + 1)] = first, first + 2
            count += groups // 2
        walk.listed[-1] = count
        return 0

    def enter_leaf(self, walk: Walk, query: int, leaf: int) -> None:
        """Leaves are listed when they are chosen, which spares them the stack."""


def new_walk(tree: KdTree, formula: Formula) -> Walk:
    box, route = np.empty((2, tree.panels.shape[1] - 1)), new_route(len(tree.level_start))
    return Walk(tree, formula, box, route, np.empty(len(tree.panels) // 2 + 2, np.int64))


def node_count(tree: KdTree) -> int:
    return (len(tree.low) + 1) * WIDTH  # the root has a number, though no box
