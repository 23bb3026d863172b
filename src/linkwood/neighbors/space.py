"""Rows made ready for fixed-radius and other searches that keep no lists."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._runtime.kernel import Array, kernel, struct
from .._runtime.lanes import WIDTH, Lanes, aligned_empty
from .._runtime.run import Run, spans, spans_by_work
from .._structures.selection import least_reaching
from ..distance.formulas import BOUNDED_BY_BOXES
from ..distance.measure import Distances, PointDistances
from ..distance.pairs import TILE_ROWS, new_tile
from . import kdtree, screen
from .finder import to_distances
from .layout import Layout, lay_out
from .scanners import (
    SCREEN_STRIP,
    SCREEN_TILE,
    GraphScanner,
    ScreenScanner,
    TileScanner,
    TreeScanner,
    Visitor,
)
from .sites import LabelledPoints
from .walk import Walk, new_walk

_PADDING = 8 * WIDTH  # lanes are read to the end of the last leaf
_MOST_WALKS = 8192  # in a task
_WORK_IN_A_TASK = 2**31  # coordinates read at worst, which still answers Ctrl-C
_FEWEST_WALKS = 64
_FRAMING_ROWS = 16
_FEWEST_SWEPT_CELLS = 2048  # a sweep of fewer takes less time than starting its task

# By the class of the formula, for whoever makes spaces of the same sites again and again.
Layouts: TypeAlias = dict[type, Layout]


@struct
class Finished(NamedTuple):
    """Stands for the formula where costs are distances already."""

    def finish(self, state: Lanes) -> Lanes:
        return state


class Space:
    """`size` sites, each with a mark, followed by any queries from outside.

    Site i is row `row_of[i]`. Costs rise with the distances, which are scaled by 2^exponent.
    """

    formula: Any = Finished()
    is_local = False  # whether a search looks at few sites only

    def __init__(self, size: int, total: int, exponent: int, run: Run) -> None:
        self.size, self.exponent, self.run = size, exponent, run
        self.row_of = np.arange(total)
        self.marks = self.padded(0.0, np.nan)

    def scanner(self, pairs_only: bool = False) -> Any:
        raise NotImplementedError

    def tasks(self, queries: int) -> list[tuple[int, int]]:
        return spans(queries, _MOST_WALKS)

    def sweep(
        self, visitor: Visitor, queries: Array | None, stage: str | None, pairs_only: bool = False
    ) -> None:
        """Show the visitor the sites near each of the ascending queries; by default, of all.

        With `pairs_only`, the sites from the query on may be left out, and costs may be rounded.
        """
        queries = np.arange(self.size) if queries is None else queries
        first = self.scanner(pairs_only)  # whatever the threads share is built here, once

        def scan(start: int, stop: int) -> None:
            _scan(self.scanner(pairs_only) if start else first, visitor, queries[start:stop])

        self.run.map(scan, self.tasks(len(queries)), stage)

    def set_marks(self, marks: Array | float) -> None:
        self.marks[: self.size] = marks

    def runs_of_equals(self) -> tuple[Array, Array]:
        """Return sites that can stand for all in a search, and which of them stands for each."""
        return np.arange(self.size), np.arange(self.size)

    def padded(self, values: Array | float, padding: float) -> Array:
        """Return a value for each site, in an array from which lanes can be read."""
        array = aligned_empty((self.size + _PADDING,))
        array[: self.size], array[self.size :] = values, padding
        return array

    def by_row(self, values: Array) -> Array:
        ordered = np.empty_like(values)
        ordered[self.row_of[: self.size]] = values
        return ordered

    def scaled(self, distance: float) -> float:
        return _scaled(distance, self.exponent)

    def cost_below(self, distance: float) -> float:
        """Return the bound that admits the scaled distances below the one given, and zero."""
        return max(least_reaching(self.formula.finish, distance), math.ulp(0.0))

    def cost_through(self, distance: float) -> float:
        """Return the bound that admits the scaled distances up to the one given."""
        return self.cost_below(math.nextafter(distance, math.inf))

    def to_distances(self, costs: Array) -> Array:
        """Turn costs into scaled distances, in place."""
        to_distances(self.formula, costs)
        return costs


class PairSpace(Space):
    """Any distances: every pair is looked at."""

    def __init__(self, distances: Distances, size: int, run: Run) -> None:
        super().__init__(size, distances.n, distances.exponent, run)
        self.distances = distances

    def scanner(self, pairs_only: bool = False) -> Any:
        pairs, chosen = self.distances.pairs, np.empty(TILE_ROWS, np.int64)
        return TileScanner(pairs, self.marks, self.size, pairs_only, new_tile(), chosen)

    def tasks(self, queries: int) -> list[tuple[int, int]]:
        return spans_by_work(queries, self.size * self.distances.work_per_pair, TILE_ROWS)


class PointSpace(Space):
    """Points under a formula that boxes bound."""

    def __init__(self, distances: PointDistances, size: int, layout: Layout, run: Run) -> None:
        super().__init__(size, distances.n, distances.exponent, run)
        self.formula, self.points = distances.formula, distances.points
        if layout.order is not None:
            self.row_of[:size] = layout.order
            self.points = distances.take(self.row_of).points
        self.is_local = not layout.is_screened
        self._sites = LabelledPoints(self.formula, self.points, self.marks[:size, None])

    @cached_property
    def tree(self) -> kdtree.KdTree:
        return kdtree.build_tree(self._sites, np.arange(self.size), self.run)

    @cached_property
    def _screen(self) -> screen.Screen:
        sites = self._sites._replace(marks=np.zeros((len(self.points), 1)))
        everyone = np.arange(len(self.points))
        # A few rows and the two extremes stand for all, whose median would outlast a small search.
        extremes = np.outer([self.points.min(), self.points.max()], np.ones(self.points.shape[1]))
        frame = screen.frame_of(
            np.vstack([self.points[:: len(everyone) // _FRAMING_ROWS + 1], extremes])
        )
        rounded = screen.new_screen(sites, self.run, frame)
        return screen.arranged(rounded, everyone, everyone[:0], self.run)

    def runs_of_equals(self) -> tuple[Array, Array]:
        points = self.points[: self.size]  # the spatial order keeps a crowd of equals together
        is_first = np.append(True, (points[1:] != points[:-1]).any(axis=1))
        return np.flatnonzero(is_first), is_first.cumsum() - 1

    def new_walk(self) -> Walk:
        return new_walk(self.tree, self.formula)

    def scanner(self, pairs_only: bool = False) -> Any:
        if self.is_local:
            return TreeScanner(self.new_walk(), self.points, self.marks, self.size)
        room: Any = aligned_empty(SCREEN_TILE, np.int32), np.empty(SCREEN_STRIP, np.int64)
        room += np.empty(SCREEN_STRIP), np.empty((SCREEN_STRIP, 2), np.int64)
        return ScreenScanner(self._screen, self._sites, self.marks, self.size, pairs_only, *room)

    def tasks(self, queries: int) -> list[tuple[int, int]]:
        if not self.is_local:
            return spans(queries, SCREEN_STRIP)
        return self._walk_tasks(queries, _FEWEST_SWEPT_CELLS // self.points.shape[1])

    def _walk_tasks(self, queries: int, fewest: int = 0) -> list[tuple[int, int]]:
        most = min(_MOST_WALKS, _WORK_IN_A_TASK // self.points.size + 1)
        return spans(queries, min(most, max(queries // 16, fewest, _FEWEST_WALKS)))

    def walk_from(
        self, work: Callable[..., None], queries: Array, stage: str | None, *shared: Any
    ) -> None:
        """Call `work(walk, some queries, *shared)` on threads, each with a walk of its own."""
        tree = self.tree

        def walk(start: int, stop: int) -> None:
            work(new_walk(tree, self.formula), queries[start:stop], *shared)

        self.run.map(walk, self._walk_tasks(len(queries)), stage)

    def set_marks(self, marks: Array | float) -> None:
        super().set_marks(marks)
        if "tree" in vars(self):
            kdtree.refit(self.tree, self._sites, self.points.shape[1], self.run)


class GraphSpace(Space):
    """Distances from each row to a few sites, as the three arrays of a CSR matrix."""

    is_local = True

    def __init__(self, graph: tuple[Array, Array, Array], size: int, run: Run) -> None:
        super().__init__(size, len(graph[0]) - 1, 0, run)
        self.graph = graph

    def scanner(self, pairs_only: bool = False) -> Any:
        return GraphScanner(*self.graph, self.marks)


def space_of(
    distances: Distances,
    run: Run,
    size: int | None = None,
    layouts: Layouts | None = None,
    radius: float | None = None,
) -> Space:
    """Return the space whose sites are the first `size` rows; by default, all.

    A `radius`, in the user's units, says that the searches will be for the pairs within it.
    """
    size, layouts = distances.n if size is None else size, {} if layouts is None else layouts
    if not (
        isinstance(distances, PointDistances) and isinstance(distances.formula, BOUNDED_BY_BOXES)
    ):
        return PairSpace(distances, size, run)
    formula = distances.formula
    if type(formula) not in layouts:
        reach = None if radius is None else _scaled(radius, distances.exponent)
        layouts[type(formula)] = lay_out(formula, distances.points[:size], reach, run)
    return PointSpace(distances, size, layouts[type(formula)], run)


def _scaled(distance: float, exponent: int) -> float:
    with np.errstate(over="ignore", under="ignore"):
        return float(np.ldexp(float(distance), exponent))


@kernel
def _scan(scanner: Any, visitor: Visitor, queries: Array) -> None:
    scanner.scan(visitor, queries)
