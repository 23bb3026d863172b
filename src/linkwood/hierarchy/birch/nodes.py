"""The clustering-feature tree, and the insertion of one entry.

An entry keeps its weight, its mean and, in a leaf, its sum of squares about the mean. Unlike the
paper's raw sums these do not cancel (Lang and Schubert 2020).
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel, struct, unsigned
from ..._runtime.lanes import (
    WIDTH,
    Lanes,
    aligned_empty,
    least,
    load,
    multiply_add,
    spread,
    store,
    where,
)

ROOT, HEIGHT, NODES, LEAVES, PANELS = range(5)  # LEAVES counts the entries of the leaf nodes
_GROUP_BITS = WIDTH.bit_length() - 1
_PLACES = np.arange(WIDTH, dtype=np.float64)


class Features(NamedTuple):
    """A list of entries."""

    weight: Array
    mean: Array
    scatter: Array  # the sum of squares about the mean


class Scratch(NamedTuple):
    path: Array  # [level, (node, place)]
    point: Array
    squares: Array  # [side of a split, place]


@struct
class Nodes(NamedTuple):
    """A node takes panels for its means as it needs them, since outliers leave many near empty."""

    mean: Array  # [panel, column, place % WIDTH]
    panel: Array  # [node, place // WIDTH]; -1 until it is needed
    weight: Array  # [node, place]
    scatter: Array
    child: Array  # -1 in a leaf node
    filled: Array  # the number of each node's entries
    tally: Array  # by ROOT, HEIGHT, NODES, LEAVES and PANELS
    branching: int

    def panel_of(self, node: int, place: int) -> int:
        return unsigned(self.panel[unsigned(node), unsigned(place >> _GROUP_BITS)])

    def nearest(self, node: int, point: Array, skipped: int) -> tuple[int, float]:
        """Return the first of the entries nearest to a point, and its squared distance."""
        places, filled = load(_PLACES, 0), self.filled[unsigned(node)]
        lowest, best = spread(np.inf, places), places
        for group in range((filled + WIDTH - 1) >> _GROUP_BITS):
            squares = _squares(self.mean[unsigned(self.panel[unsigned(node), group])], point)
            nearer = (squares < lowest) & (places < filled) & (places != skipped)
            lowest, best = where(nearer, squares, lowest), where(nearer, places, best)
            places = places + WIDTH
        square = least(lowest)
        return int(least(where(lowest == square, best, np.inf))), square

    def absorb(self, node: int, place: int, point: Array, weight: float) -> None:
        self.weight[unsigned(node), unsigned(place)] += weight
        share = weight / self.weight[unsigned(node), unsigned(place)]
        mean = self.mean[self.panel_of(node, place), :, _lane(place)]
        for column in range(len(point)):
            mean[column] += share * (point[column] - mean[column])

    def joint_scatter(
        self, node: int, place: int, square: float, weight: float, scatter: float
    ) -> float:
        """Return an entry's scatter once joined by another at the squared distance given."""
        own = self.weight[node, place]
        return self.scatter[node, place] + scatter + square * (own * weight / (own + weight))

    def put(
        self, node: int, place: int, point: Array, weight: float, scatter: float, child: int
    ) -> None:
        if self.panel[node, place >> _GROUP_BITS] < 0:
            self.panel[node, place >> _GROUP_BITS] = self.tally[PANELS]
            self.tally[PANELS] += 1
        mean = self.mean[self.panel_of(node, place), :, _lane(place)]
        for column in range(len(point)):
            mean[column] = point[column]
        self.weight[node, place], self.scatter[node, place] = weight, scatter
        self.child[node, place] = child
        self.filled[node] = max(self.filled[node], place + 1)

    def new_node(self) -> int:
        self.tally[NODES] += 1
        return self.tally[NODES] - 1

    def summarise(self, node: int, place: int, child: int) -> None:
        """Make an entry of an inner node stand for all those of `child`."""
        self.put(
            node, place, self.mean[self.panel[child, 0], :, 0], self.weight[child, 0], 0.0, child
        )
        for below in range(1, self.filled[child]):
            mean = self.mean[self.panel_of(child, below), :, _lane(below)]
            self.absorb(node, place, mean, self.weight[child, below])

    def measure(self, node: int, place: int, first: int, point: Array, squares: Array) -> None:
        """Write the squared distances from one entry to those from `first` on."""
        mean = self.mean[self.panel_of(node, place), :, _lane(place)]
        for column in range(len(point)):
            point[column] = mean[column]
        for group in range(first >> _GROUP_BITS, (self.filled[node] + WIDTH - 1) >> _GROUP_BITS):
            store(_squares(self.mean[self.panel[node, group]], point), squares, group * WIDTH)

    def split(self, node: int, scratch: Scratch) -> int:
        """Share a node's entries out between its farthest pair, and return the new node."""
        count, widest, first, second = self.filled[node], -1.0, 0, 1
        _, point, squares = scratch
        for place in range(count - 1):
            self.measure(node, place, place + 1, point, squares[0])
            for other in range(place + 1, count):
                if squares[0, other] > widest:
                    widest, first, second = squares[0, other], place, other
        for side in range(len(squares)):
            self.measure(node, second if side else first, 0, point, squares[side])
        sibling, self.filled[node] = self.new_node(), 0
        for place in range(count):
            home = node if place == first or squares[0, place] < squares[1, place] else sibling
            weight, scatter = self.weight[node, place], self.scatter[node, place]
            mean = self.mean[self.panel_of(node, place), :, _lane(place)]
            self.put(home, self.filled[home], mean, weight, scatter, self.child[node, place])
        return sibling

    def split_upwards(self, node: int, scratch: Scratch) -> None:
        """Split a leaf node that is too full, and each ancestor that becomes so."""
        level = self.tally[HEIGHT]
        while self.filled[node] > self.branching:
            sibling, level = self.split(node, scratch), level - 1
            if level >= 0:
                parent, place = scratch.path[level, 0], scratch.path[level, 1]
            else:
                parent, place = self.new_node(), 0
                self.tally[ROOT] = parent
                self.tally[HEIGHT] += 1
            for side in range(len(scratch.squares)):
                self.summarise(
                    parent, self.filled[parent] if side else place, sibling if side else node
                )
            node = parent


def empty_nodes(room: int, panels: int, columns: int, branching: int) -> Nodes:
    """Return a tree of one empty leaf node, with room for so many nodes and panels."""
    places = places_for(branching)
    mean, panel = aligned_empty((panels, columns, WIDTH)), np.full((room, places // WIDTH), -1)
    mean.fill(0.0)
    weight, scatter = np.zeros((2, room, places))
    child, count = np.full((room, places), -1), np.zeros(room, np.int64)
    return Nodes(mean, panel, weight, scatter, child, count, np.array([0, 0, 1, 0, 0]), branching)


def new_scratch(nodes: Nodes) -> Scratch:
    (room, places), columns = nodes.weight.shape, nodes.mean.shape[1]
    return Scratch(np.empty((room, 2), np.int64), np.empty(columns), np.empty((2, places)))


@inline
def room_needed(nodes: Nodes) -> tuple[int, int]:
    """Return the nodes and the panels that there may be after one more insertion."""
    new = nodes.tally[HEIGHT] + 2
    return nodes.tally[NODES] + new, nodes.tally[PANELS] + new * (nodes.panel.shape[1] + 1)


def places_for(branching: int) -> int:
    """A node holds one entry too many until it is split."""
    return (branching // WIDTH + 1) * WIDTH


@inline
def _lane(place: int) -> int:
    return unsigned(place & WIDTH - 1)


@inline
def _squares(means: Array, point: Array) -> Lanes:
    """Keep four sums, so that none waits for its last addition."""
    s0 = s1 = s2 = s3 = spread(0.0, load(means, 0, 0))
    for column in range(len(point)):
        gap = load(means, column, 0) - point[column]
        s0, s1, s2, s3 = s1, s2, s3, multiply_add(gap, gap, s0)
    return (s0 + s1) + (s2 + s3)


@kernel
def insert(
    nodes: Nodes, entries: Features, homes: Array, limit: float, most_leaves: int, scratch: Scratch
) -> int:
    """Insert entries until there are too many leaves or too few free nodes. Return how many.

    An entry joins its nearest if their squared radius is then at most `limit`. Entries without
    weights are single rows. Entries with `homes` are those of these leaf nodes, and fill them anew.
    """
    tally, weighted = nodes.tally, len(entries.weight) > 0
    for entry in range(len(entries.mean)):
        room, panels = room_needed(nodes)
        if tally[LEAVES] > most_leaves or room > len(nodes.filled) or panels > len(nodes.mean):
            return entry
        point, node, top = entries.mean[entry], tally[ROOT], 0
        if len(homes):
            node, top = homes[entry], tally[HEIGHT]
            if entry == 0 or homes[entry - 1] != node:
                tally[LEAVES], nodes.filled[node] = tally[LEAVES] - nodes.filled[node], 0
        weight, scatter = (
            (entries.weight[entry], entries.scatter[entry]) if weighted else (1.0, 0.0)
        )
        for level in range(top, tally[HEIGHT] + 1):
            place, square = nodes.nearest(node, point, -1)
            if level == tally[HEIGHT]:
                joint = nodes.joint_scatter(node, place, square, weight, scatter)
                if not (
                    nodes.filled[node] and joint <= limit * (nodes.weight[node, place] + weight)
                ):
                    nodes.put(node, nodes.filled[node], point, weight, scatter, -1)
                    tally[LEAVES] += 1
                    nodes.split_upwards(node, scratch)
                    break
                nodes.scatter[node, place] = joint
            nodes.absorb(node, place, point, weight)
            scratch.path[level, 0], scratch.path[level, 1] = node, place
            node = nodes.child[node, place]
    return len(entries.mean)


@kernel
def fill_joint_radii(
    nodes: Nodes, node_of: Array, place_of: Array, at: Features, out: Array
) -> None:
    """Give each leaf the squared radius that it would have with the nearest in its node."""
    for leaf, node in enumerate(node_of):
        place, square = nodes.nearest(node, at.mean[leaf], place_of[leaf])
        joint = nodes.joint_scatter(node, place, square, at.weight[leaf], at.scatter[leaf])
        out[leaf] = joint / (nodes.weight[node, place] + at.weight[leaf])
