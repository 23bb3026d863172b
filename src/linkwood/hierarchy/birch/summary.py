"""Summarise a stream of rows in a bounded number of leaves: BIRCH's first two phases."""

import copy
import math
from typing import Any

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.lanes import WIDTH
from ..._runtime.run import Run, spans
from ..._validate import is_sparse, read_only
from ...distance.scale import LEAST_FOR_SQUARES, Extent, safe_exponent
from .nodes import (
    HEIGHT,
    LEAVES,
    NODES,
    PANELS,
    ROOT,
    Features,
    Nodes,
    empty_nodes,
    fill_joint_radii,
    insert,
    new_scratch,
    places_for,
    room_needed,
)

_CELLS_PER_BLOCK = 2**18
_NO_WEIGHTS, _NO_HOMES = np.empty(0), np.empty(0, np.int64)
_UNBOUNDED, _LEAST_ROOM = 2**62, 8
# Of the leaves, the share that a new threshold lets join a neighbour. In many dimensions all radii
# are alike, so a bolder step, or a fixed factor, would leave hardly any leaves.
_JOINING_SHARE = 0.2
# So many leaves can spare a greater share, so that the threshold rises half as often.
_MANY_LEAVES, _JOINING_SHARE_OF_MANY = 1500, 0.5
_SAMPLED_LEAVES = 400
_LEAST_FILLING = 0.35  # of the nodes; in a new tree they are about two thirds full
_LEAST_GROWTH = 1.02  # of the squared threshold


class Summary:
    """A clustering-feature tree. It holds the rows times 2^exponent, so that their squares fit."""

    def __init__(self, columns: int, branching: int) -> None:
        self.nodes = empty_nodes(0, 0, columns, branching)
        self.threshold, self.exponent = 0.0, 0  # the threshold is in the user's units
        self.extent = Extent(0.0, 0.0, math.inf)

    def add(self, rows: Any, extent: Extent, most_leaves: int | None, run: Run) -> None:
        """Insert finite rows in order, raising the threshold whenever the leaves are too many."""
        self._cover(extent)
        n, columns = rows.shape
        most_leaves = _UNBOUNDED if most_leaves is None else most_leaves
        for start, stop in spans(n, max(_CELLS_PER_BLOCK // columns, 1)):
            entries = Features(_NO_WEIGHTS, self._scaled(rows[start:stop]), _NO_WEIGHTS)
            self._insert_all(entries, most_leaves, run)
            run.report("Summarising rows", stop / n)
        if math.ldexp(self.extent.finest, self.exponent) < LEAST_FOR_SQUARES:
            weight, mean, _ = self.leaves()
            sizes = np.abs(mean[weight > 1]).max(axis=1)
            if ((sizes > 0) & (sizes < LEAST_FOR_SQUARES)).any():  # their rows all seemed equal
                raise ValueError(
                    "the values range too widely for float64 to hold their squared distances: "
                    "rescale, or drop the extremes"
                )

    def absorb(self, other: "Summary", most_leaves: int | None, run: Run) -> None:
        """Insert the leaves of a summary of other rows, under the greater of the thresholds."""
        self._cover(other.extent)
        most_leaves = _UNBOUNDED if most_leaves is None else most_leaves
        weight, mean, scatter = other.leaves()
        shift = self.exponent - other.exponent
        with np.errstate(under="ignore"):
            entries = Features(
                weight, read_only(np.ldexp(mean, shift)), np.ldexp(scatter, 2 * shift)
            )
        self.threshold = max(self.threshold, other.threshold)
        self._insert_all(entries, most_leaves, run)

    def leaves(self) -> Features:
        """Return the entries of the leaf nodes, left to right, in the tree's own units."""
        return self._features(*self._leaf_places())

    def _cover(self, extent: Extent) -> None:
        """Change to units that suit the new rows as well as the old."""
        largest, finest = max(self.extent.largest, extent.largest), self.extent.finest
        self.extent = Extent(0.0, largest, min(finest, extent.finest))
        if shift := safe_exponent(self.extent) - self.exponent:
            with np.errstate(under="ignore"):
                np.ldexp(self.nodes.mean, shift, out=self.nodes.mean)
                np.ldexp(self.nodes.scatter, 2 * shift, out=self.nodes.scatter)
            self.exponent += shift

    def _scaled(self, rows: Any) -> Array:
        block = np.ascontiguousarray(rows.toarray() if is_sparse(rows) else rows, np.float64)
        with np.errstate(under="ignore"):
            return read_only(np.ldexp(block, self.exponent) if self.exponent else block)

    def _squared_threshold(self) -> float:
        with np.errstate(over="ignore", under="ignore"):
            return float(np.ldexp(self.threshold, self.exponent) ** 2)

    def _insert_all(self, entries: Features, most_leaves: int, run: Run) -> None:
        while len(entries.mean):
            done = self._insert(entries, most_leaves, run)
            entries = Features(*(field[done:] for field in entries))
            while self.nodes.tally[LEAVES] > most_leaves:
                self._make_room(run)

    def _insert(
        self, entries: Features, most_leaves: int, run: Run, homes: Array = _NO_HOMES
    ) -> int:
        """Insert as many entries as there is room for, and return their number."""
        self.nodes = _with_room(self.nodes, run)
        limit = self._squared_threshold()
        return insert(self.nodes, entries, homes, limit, most_leaves, new_scratch(self.nodes))

    def _make_room(self, run: Run) -> None:
        """Raise the threshold, and let leaves join under it.

        Joining them within their nodes takes a tenth of the time of building a new tree, which is
        done once the nodes are mostly empty.
        """
        nodes, places = self.nodes, self._leaf_places()
        leaves = self._features(*places)
        self.threshold = self._next_threshold(*places)
        if len(leaves.weight) > max(_LEAST_FILLING * nodes.branching, 2) * nodes.tally[NODES]:
            self._insert(leaves, _UNBOUNDED, run, homes=places[0])
            return
        rebuilt = copy.copy(self)  # so that an error or Ctrl-C loses no leaf
        sizes = (5 * int(used) // 4 for used in nodes.tally[[NODES, PANELS]])
        room, panels = map(min, sizes, (len(nodes.filled), len(nodes.mean)))
        rebuilt.nodes = empty_nodes(room, panels, leaves.mean.shape[1], nodes.branching)
        rebuilt._insert_all(leaves, _UNBOUNDED, run)
        self.nodes = rebuilt.nodes

    def _next_threshold(self, node: Array, place: Array) -> float:
        share = _JOINING_SHARE_OF_MANY if len(node) > _MANY_LEAVES else _JOINING_SHARE
        node, place = (each[:: len(each) // _SAMPLED_LEAVES + 1].copy() for each in (node, place))
        radii = np.empty(len(node))
        fill_joint_radii(self.nodes, node, place, self._features(node, place), radii)
        limit = self._squared_threshold()
        radii = np.sort(radii[(radii > limit) & (radii < np.inf)])
        wanted = radii[int(share * len(radii))] if len(radii) else 0.0
        radius = math.sqrt(max(wanted, _LEAST_GROWTH * limit))
        return math.nextafter(math.ldexp(radius, -self.exponent), math.inf)

    def _leaf_places(self) -> tuple[Array, Array]:
        nodes = self.nodes
        level = nodes.tally[[ROOT]]
        for _ in range(nodes.tally[HEIGHT] + 1):
            position, place = np.nonzero(np.arange(nodes.branching) < nodes.filled[level, None])
            node = level[position]
            level = nodes.child[node, place]
        return node, np.ascontiguousarray(place)

    def _features(self, node: Array, place: Array) -> Features:
        nodes = self.nodes
        mean = read_only(
            np.ascontiguousarray(nodes.mean[nodes.panel[node, place // WIDTH], :, place % WIDTH])
        )
        return Features(nodes.weight[node, place], mean, nodes.scatter[node, place])


def _with_room(nodes: Nodes, run: Run) -> Nodes:
    """Return the tree, or a larger copy if one more entry might not fit."""
    held, columns = (len(nodes.filled), len(nodes.mean)), nodes.mean.shape[1]
    room, panels = (
        size if needed <= size else max(2 * size, int(needed), _LEAST_ROOM)
        for size, needed in zip(held, room_needed(nodes))
    )
    if (room, panels) == held:
        return nodes
    run.require(
        8 * (3 * room * places_for(nodes.branching) + panels * columns * WIDTH),
        f"A clustering-feature tree of {room:,} nodes",
        "Lower max_leaves or branching_factor, or raise threshold.",
    )
    larger = empty_nodes(room, panels, columns, nodes.branching)
    for old, new in zip(nodes[:-1], larger[:-1]):
        new[: len(old)] = old
    return larger
