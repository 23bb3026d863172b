"""Show a visitor the sites near each query, without storing them: four ways, one result.

A scanner holds one thread's working space. Its `scan(visitor, queries)` takes ascending queries.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from .._runtime.kernel import Array, as_index, inline, kernel, struct, unsigned
from .._runtime.lanes import (
    WIDTH,
    WIDTH32,
    Lanes,
    bits,
    load,
    lowest_bit,
    spread,
    where,
)
from ..distance.pairs import TILE_COLUMNS, TILE_ROWS, Pairs
from .screen import TILE_HEIGHT, Screen, half_squares, multiply_tile, reach_of
from .sites import LabelledPoints
from .walk import FROM_ROOT, Walk

ALL_LANES = -1
SCREEN_STRIP = 48 * TILE_HEIGHT
SCREEN_TILE = (TILE_HEIGHT, WIDTH32)
_ROUGHNESS = 1e-9  # covers any order of adding
_LANE_NUMBERS = np.arange(WIDTH, dtype=np.float64)


class Visitor(Protocol):
    """Keeps its findings in arrays, and is never shown one query from two threads."""

    def bound(self, query: int) -> float:
        """Return the cost from which on no site matters. At zero the query is finished."""

    def wants(self, query: int, floors: Lanes, low: Lanes, high: Lanes) -> int:
        """Return, as bits, the lanes that may matter: their costs are `floors` or more, and their
        marks range from `low` to `high`."""

    def take(self, query: int, first: int, costs: Lanes, near: int) -> None:
        """See the WIDTH sites from `first` on. Those in `near` are wanted and within the bound;
        those beyond it cost infinity."""


@inline
def _show(visitor: Visitor, query: int, marks: Array, first: int, costs: Lanes) -> None:
    within = costs < visitor.bound(query)
    if bits(within):
        mark = load(marks, first)
        near = bits(within) & visitor.wants(query, costs, mark, mark) & bits(mark == mark)
        if near:
            visitor.take(query, first, where(within & (mark == mark), costs, np.inf), near)


@inline
def _alone(site: int, cost: float) -> Lanes:
    return where(load(_LANE_NUMBERS, 0) == site % WIDTH, cost, np.inf)


@inline
def _unfinished(visitor: Visitor, queries: Array, chosen: Array) -> int:
    """List the queries that are still looking, and return their number."""
    count = 0
    for query in queries:
        chosen[count] = query
        count += visitor.bound(query) > 0.0
    return count


@struct
class TreeGuide(NamedTuple):
    visitor: Any
    points: Array
    marks: Array

    def bound(self, query: int) -> float:
        return self.visitor.bound(query)

    def choose(
        self, walk: Walk, query: int, node: int, group: int, floors: Lanes, near: int
    ) -> int:
        low, high = walk.mark_range(group)
        return near & self.visitor.wants(query, floors, low, high)

    def enter_leaf(self, walk: Walk, query: int, leaf: int) -> None:
        groups = walk.tree.leaf_size // WIDTH
        for group in range(leaf * groups, (leaf + 1) * groups):
            costs = walk.costs(self.points, query, group)
            _show(self.visitor, query, self.marks, group * WIDTH, costs)


@struct
class TreeScanner(NamedTuple):
    walk: Walk
    points: Array
    marks: Array
    size: int

    def scan(self, visitor: Visitor, queries: Array) -> None:
        guide = TreeGuide(visitor, self.points, self.marks)
        for query in queries:
            self.walk.stand_at(self.points, query)
            home = query // self.walk.tree.leaf_size if query < self.size else FROM_ROOT
            self.walk.go(guide, query, home)


@struct
class TileScanner(NamedTuple):
    pairs: Pairs
    marks: Array
    size: int
    pairs_only: bool  # as in `Space.sweep`
    tile: Array
    chosen: Array

    def scan(self, visitor: Visitor, queries: Array) -> None:
        tile = self.tile
        for top in range(0, len(queries), TILE_ROWS):
            some = queries[top : top + TILE_ROWS]
            end = some[-1] if self.pairs_only else self.size
            for start in range(0, end, TILE_COLUMNS):
                strip = self.chosen[: _unfinished(visitor, some, self.chosen)]
                if len(strip) == 0:
                    break
                stop = min(start + TILE_COLUMNS, end)
                self.pairs.fill_tile(strip, start, stop, False, tile)
                for r, query in enumerate(strip):
                    if start <= query < stop:
                        tile[r, query - start] = 0.0
                    for first in range(start, stop, WIDTH):
                        _show(visitor, query, self.marks, first, load(tile, r, first - start))


@struct
class ScreenScanner(NamedTuple):
    """Its screen holds each site at the position of the site's own number."""

    screen: Screen
    sites: LabelledPoints
    marks: Array
    size: int
    pairs_only: bool
    tile: Array
    chosen: Array
    reaches: Array  # of the chosen queries
    passed: Array

    def scan(self, visitor: Visitor, queries: Array) -> None:
        screen, reaches = self.screen, self.reaches
        for top in range(0, len(queries), SCREEN_STRIP):
            some = queries[top : top + SCREEN_STRIP]
            end = some[-1] if self.pairs_only else self.size
            blocks = -(-end // TILE_COLUMNS)
            for step in range(blocks):
                # The queries' own block comes first: it is likeliest to tighten their bounds.
                start = (some[0] // TILE_COLUMNS + step) % blocks * TILE_COLUMNS
                strip = self.chosen[: _unfinished(visitor, some, self.chosen)]
                for r in range(len(strip)):
                    reaches[r] = reach_of(screen, visitor.bound(strip[r]))
                for at in range(start, min(start + TILE_COLUMNS, end), WIDTH32):
                    for hit in range(_screen(screen, strip, reaches, at, self.tile, self.passed)):
                        r, near = self.passed[hit, 0], self.passed[hit, 1]
                        reaches[r] = reach_of(screen, self.confirm(visitor, strip[r], at, near))

    def confirm(self, visitor: Visitor, query: int, at: int, passed: int) -> float:
        """Show the `passed` sites from `at` on that are near indeed, and return the new bound."""
        bound = visitor.bound(query)
        while passed and bound > 0.0:
            offset = lowest_bit(passed) & -WIDTH
            marks = load(self.marks, at + offset)
            wanted = visitor.wants(query, spread(0.0, marks), marks, marks) & bits(marks == marks)
            near = passed >> offset & wanted
            if not near:
                passed &= -1 << offset + WIDTH
                continue
            site = at + offset + lowest_bit(near)
            passed &= -2 << site - at
            if self.pairs_only and site >= query:
                break
            cost = _cost_if_near(self.sites, query, site, bound, self.pairs_only)
            if cost < bound:
                visitor.take(query, at + offset, _alone(site, cost), near & -near)
                bound = visitor.bound(query)
        return bound


# These two are kernels so that they compile once, and not again for each visitor.
@kernel
def _screen(
    screen: Screen, strip: Array, reaches: Array, at: int, tile: Array, passed: Array
) -> int:
    """List, and count, the places in the strip that may reach sites from `at` on, and those."""
    count = 0
    for top in range(0, len(strip), TILE_HEIGHT):
        multiply_tile(screen, strip, top, at // WIDTH32, tile)
        for offset in range(min(TILE_HEIGHT, len(strip) - top)):
            r = unsigned(top + offset)
            near = bits(half_squares(screen, tile, offset, unsigned(strip[r]), at) < reaches[r])
            if near:
                passed[count, 0], passed[count, 1] = r, near
                count += 1
    return count


@kernel
def _cost_if_near(sites: LabelledPoints, a: int, b: int, bound: float, may_round: bool) -> float:
    """A sum in lanes is much quicker than the exact cost, and mostly tells as much."""
    rough = sites.rough_cost(a, b, 0.0)
    is_beyond, is_within = rough * (1 - _ROUGHNESS) > bound, rough * (1 + _ROUGHNESS) < bound
    return rough if is_beyond or (is_within and may_round) else sites.cost(a, b)


@struct
class GraphScanner(NamedTuple):
    """The stored entries of a sparse matrix are the only pairs."""

    row_start: Array
    column: Array
    distance: Array
    marks: Array

    def scan(self, visitor: Visitor, queries: Array) -> None:
        for query in queries:
            for entry in range(self.row_start[query], self.row_start[query + 1]):
                site = as_index(self.column[entry])
                costs = _alone(site, self.distance[entry])
                _show(visitor, query, self.marks, site - site % WIDTH, costs)
