"""The clustering-feature tree, and the insertion of one entry.

An entry keeps its weight, its mean and, in a leaf, its sum of squares about the mean. Unlike the
paper's raw sums these do not cancel (Lang and Schubert 2020).
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, inline, kernel, struct, unsigned
from ..._runtime.lanes import (
    WIDTH,
    aligned_empty,
    least,
    load,
    minimum,
    multiply_add,
    spread,
    where,
)

ROOT, HEIGHT, NODES, LEAVES = range(4)  # LEAVES counts the entries of the leaf nodes
_PLACES = np.arange(WIDTH, dtype=np.float64)


class Features(NamedTuple):
    """A list of entries."""

    weight: Array
    mean: Array
    scatter: Array  # the sum of squares about the mean


@struct
class Nodes(NamedTuple):
    mean: Array  # [node, column, place]; infinite where there is no entry
    weight: Array  # [node, place]
    scatter: Array
    child: Array  # -1 in a leaf node
    filled: Array  # the number of each node's entries
    tally: Array  # by ROOT, HEIGHT, NODES and LEAVES
    branching: int

    def nearest(self, node: int, point: Array, skipped: int) -> tuple[int, float]:
        """Return the first of the entries nearest to a point, and its squared distance."""
        means, places = self.mean[unsigned(node)], load(_PLACES, 0)
        lowest, best = spread(np.inf, places), places
        # Two sums at once, so that neither waits for its last addition.
        for front in range(0, self.filled[unsigned(node)], 2 * WIDTH):
            back = min(front + WIDTH, means.shape[1] - WIDTH)
            in_front = where(places + front == skipped, np.inf, 0.0)
            in_back = where(places + back == skipped, np.inf, 0.0)
            for column in range(len(point)):
                gap = load(means, column, unsigned(front)) - point[column]
                in_front = multiply_add(gap, gap, in_front)
                gap = load(means, column, unsigned(back)) - point[column]
                in_back = multiply_add(gap, gap, in_back)
            squares = minimum(in_back, in_front)
            best = where(squares < lowest, places + where(in_back < in_front, back, front), best)
            lowest = minimum(squares, lowest)
        square = least(lowest)
        return int(least(where(lowest == square, best, np.inf))), square

    def absorb(self, node: int, place: int, point: Array, weight: float) -> None:
        node, place = unsigned(node), unsigned(place)
        self.weight[node, place] += weight
        share = weight / self.weight[node, place]
        for column in range(len(point)):
            self.mean[node, column, place] += share * (
                point[column] - self.mean[node, column, place]
            )

    def joint_scatter(
        self, node: int, place: int, square: float, weight: float, scatter: float
    ) -> float:
        """Return an entry's scatter once joined by another at the squared distance given."""
        own = self.weight[node, place]
        return self.scatter[node, place] + scatter + square * (own * weight / (own + weight))

    def put(
        self, node: int, place: int, point: Array, weight: float, scatter: float, child: int
    ) -> None:
        for column in range(len(point)):
            self.mean[node, column, place] = point[column]
        self.weight[node, place], self.scatter[node, place] = weight, scatter
        self.child[node, place] = child
        self.filled[node] = max(self.filled[node], place + 1)

    def new_node(self) -> int:
        self.tally[NODES] += 1
        return self.tally[NODES] - 1

    def summarise(self, node: int, place: int, child: int) -> None:
        """Make an entry of an inner node stand for all those of `child`."""
        self.put(node, place, self.mean[child, :, 0], self.weight[child, 0], 0.0, child)
        for below in range(1, self.filled[child]):
            self.absorb(node, place, self.mean[child, :, below], self.weight[child, below])

    def split(self, node: int, squares: Array) -> int:
        """Share a node's entries out between its farthest pair, and return the new node."""
        count, widest, first, second = self.filled[node], -1.0, 0, 1
        for place in range(count - 1):
            _fill_squares(self.mean[node], place, squares[0])
            for other in range(place + 1, count):
                if squares[0, other] > widest:
                    widest, first, second = squares[0, other], place, other
        for side in range(2):
            _fill_squares(self.mean[node], second if side else first, squares[side])
        sibling, self.filled[node] = self.new_node(), 0
        for place in range(count):
            home = node if place == first or squares[0, place] < squares[1, place] else sibling
            weight, scatter = self.weight[node, place], self.scatter[node, place]
            point = self.mean[node, :, place]
            self.put(home, self.filled[home], point, weight, scatter, self.child[node, place])
        for column in range(self.mean.shape[1]):
            for place in range(self.filled[node], count):
                self.mean[node, column, place] = np.inf
        return sibling

    def split_upwards(self, node: int, path: Array, squares: Array) -> None:
        """Split a leaf node that is too full, and each ancestor that becomes so."""
        level = self.tally[HEIGHT]
        while self.filled[node] > self.branching:
            sibling, level = self.split(node, squares), level - 1
            if level >= 0:
                parent, place = path[level, 0], path[level, 1]
            else:
                parent, place = self.new_node(), 0
                self.tally[ROOT] = parent
                self.tally[HEIGHT] += 1
            for side in range(2):
                self.summarise(
                    parent, self.filled[parent] if side else place, sibling if side else node
                )
            node = parent


def empty_nodes(room: int, columns: int, branching: int) -> Nodes:
    """Return a tree of one empty leaf node, with room for more."""
    places = places_for(branching)
    mean = aligned_empty((room, columns, places))
    mean[:] = np.inf
    weight, scatter = np.zeros((2, room, places))
    child, count = np.full((room, places), -1), np.zeros(room, np.int64)
    return Nodes(mean, weight, scatter, child, count, np.array([0, 0, 1, 0]), branching)


def places_for(branching: int) -> int:
    """A node holds one entry too many until it is split."""
    return (branching // WIDTH + 1) * WIDTH


@inline
def _fill_squares(means: Array, place: int, squares: Array) -> None:
    for other in range(len(squares)):
        squares[other] = 0.0
    for column in range(len(means)):
        own = means[column, place]
        for other in range(len(squares)):
            squares[other] += (means[column, other] - own) * (means[column, other] - own)


@kernel
def insert(
    nodes: Nodes, entries: Features, limit: float, most_leaves: int, path: Array, squares: Array
) -> int:
    """Insert entries until there are too many leaves or too few free nodes. Return how many.

    An entry joins its nearest if their squared radius is then at most `limit`. Entries without
    weights are single rows.
    """
    tally, weighted = nodes.tally, len(entries.weight) > 0
    for entry in range(len(entries.mean)):
        if tally[LEAVES] > most_leaves or tally[NODES] + tally[HEIGHT] + 2 > len(nodes.filled):
            return entry
        point, node = entries.mean[entry], tally[ROOT]
        weight, scatter = (
            (entries.weight[entry], entries.scatter[entry]) if weighted else (1.0, 0.0)
        )
        for level in range(tally[HEIGHT]):
            place, _ = nodes.nearest(node, point, -1)
            nodes.absorb(node, place, point, weight)
            path[level, 0], path[level, 1] = node, place
            node = nodes.child[node, place]
        place, square = nodes.nearest(node, point, -1)
        joint = nodes.joint_scatter(node, place, square, weight, scatter)
        if nodes.filled[node] and joint <= limit * (nodes.weight[node, place] + weight):
            nodes.absorb(node, place, point, weight)
            nodes.scatter[node, place] = joint
        else:
            nodes.put(node, nodes.filled[node], point, weight, scatter, -1)
            tally[LEAVES] += 1
            nodes.split_upwards(node, path, squares)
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
