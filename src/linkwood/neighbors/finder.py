"""The one interface to the searches, and the choice between them.

A finder's `search(queries, lists)` takes sites in ascending order, and lists for each its nearest
sites that cost less than the list's bound. The listed costs are exact, the first is the least of
all, and the bound then holds for every site that is not listed.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.remote import Workers
from .._runtime.run import Run, spans_by_work
from .._structures.selection import least_reaching
from .._validate import read_only
from ..distance.distances import work_per_column
from ..distance.formulas import BOUNDED_BY_BOXES, SUMS_OF_SQUARES, Formula
from ..distance.measure import Distances, PointDistances
from . import kdtree, screen, screening
from .ordering import spatial_order
from .shards import Shards
from .shortlists import Shortlists, new_shortlists
from .sites import LabelledPoints, ScreenedSites, Sites
from .tiles import search_tiles

SEARCHING = "Finding neighbours"  # as a stage of progress
ALWAYS_TREE_COLUMNS = 6
_NEVER_TREE_COLUMNS = 64
_PROBES = 48
_FULL_ENOUGH = 0.85
_CYCLES_FOR_A_LIST = 3000
_CYCLES_IN_A_SECOND = 3e9


class TreeFinder:
    """For sites that are numbered in spatial order."""

    def __init__(self, sites: Sites, run: Run, order: Array | None = None) -> None:
        self.sites, self._run = sites, run
        order = np.arange(len(sites.points)) if order is None else order
        self.tree = kdtree.build_tree(sites, order, run)
        self.groups_per_query = 16.0  # as of the last search

    def search(self, queries: Array, lists: Shortlists, stage: str | None = None) -> None:
        def search(start: int, stop: int) -> int:
            scratch = kdtree.new_scratch(self.tree)
            return kdtree.search_tree(self.tree, self.sites, queries[start:stop], lists, scratch)

        work = 8 * self.groups_per_query * (self.sites.points.shape[1] + 8)
        groups = sum(self._run.map(search, spans_by_work(len(queries), work), stage))
        self.groups_per_query = groups / max(len(queries), 1)

    def follow_marks(self) -> None:
        kdtree.refit(self.tree, self.sites, self.sites.points.shape[1], self._run)

    def follow_sites(self, live: Array, changed: Array) -> None:
        """Catch up with the `changed` sites, which have moved or gone, leaving `live`."""
        if not self.thin_out(live):
            kdtree.refit(self.tree, self.sites, 0, self._run)

    def thin_out(self, live: Array) -> bool:
        """Build the tree anew if half its sites have gone, and say so."""
        sparse = 2 * len(live) <= len(self.tree.site_at) - self.tree.leaf_size
        if sparse:
            order = leaf_order(self.sites.points, live, self._run)
            self.tree = kdtree.build_tree(self.sites, order, self._run)
        return sparse


class ScreenFinder:
    """For sites under Euclidean distance. It is faster if they are numbered in spatial order.

    With `exact`, the entries of a list after so many hold only lower bounds.
    """

    def __init__(
        self,
        sites: ScreenedSites,
        run: Run,
        exact: int | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.sites, self._run, self._exact = sites, run, exact
        self._live, frame = np.arange(len(sites.points)), screen.frame_of(sites.points)
        self.screen, self._outdated = screen.new_screen(sites, run, frame), True
        self._shards = None if workers is None else Shards(sites, frame, workers, run)

    def search(self, queries: Array, lists: Shortlists, stage: str | None = None) -> None:
        limits, exact = lists.bound[queries], self._exact or lists.cost.shape[1]
        self._screen_queries(queries, lists, False, stage)
        in_doubt = screening.confirm(self.sites, queries, lists, exact, self._run)
        if in_doubt.any():
            lists.bound[queries[in_doubt]] = limits[in_doubt]
            self._screen_queries(queries[in_doubt], lists, True, stage)

    def follow_marks(self) -> None:
        self._take_in(self._live)

    def follow_sites(self, live: Array, changed: Array) -> None:
        self._live = live
        self._take_in(changed)
        if self._shards is not None:
            self._shards.note_moves(changed)

    def thin_out(self, live: Array) -> None:
        """Close the gaps, if there are many, in a screen that its user keeps up to date."""
        if len(live) < _FULL_ENOUGH * len(self.screen.site_at):
            self.screen = screen.arranged(self.screen, live, live[:0], self._run)

    def _screen_queries(
        self, queries: Array, lists: Shortlists, exactly: bool, stage: str | None
    ) -> None:
        if self._shards is not None and self._shards.takes(len(queries), len(self._live)):
            self._shards.screen_queries(self._live, queries, lists, exactly, stage)
            return
        # Arranging costs about as much as fifty queries, and spares half of their pairs.
        if self._outdated or len(queries) ** 2 > 100 * len(self._live):
            others = np.setdiff1d(self._live, queries, assume_unique=True)
            self.screen = screen.arranged(self.screen, queries, others, self._run)
            self._outdated = False
        screening.screen_queries(self.screen, self.sites, queries, lists, exactly, self._run, stage)

    def _take_in(self, changed: Array) -> None:
        screen.take_in(self.screen, self.sites, changed, self._run)
        self._outdated |= len(self._live) < _FULL_ENOUGH * len(self.screen.site_at)
        if not self._outdated:
            screen.place(self.screen, self.screen.position_of[changed], self._run)


def leaf_order(points: Array, rows: Array, run: Run) -> Array:
    return spatial_order(read_only(points), rows, kdtree.leaf_size_for(points.shape[1]), run)


class Plan(NamedTuple):
    """How to search some rows."""

    order: Array | None  # the rows in spatial order, where that helps
    # Roughly the processor cycles for each row when all of them search, as measured.
    in_tree: float
    on_screen: float
    in_tiles: float

    @property
    def takes_tree(self) -> bool:
        return self.in_tree <= min(self.on_screen, self.in_tiles)


def plan_search(
    distances: Distances, run: Run, workers: Workers | None = None, sites: Sites | None = None
) -> Plan:
    """`sites` may stand for the rows when the tree is tried."""
    n = distances.n
    in_tiles = n * distances.work_per_pair / 8 + _CYCLES_FOR_A_LIST
    if not isinstance(distances, PointDistances):
        return Plan(None, np.inf, np.inf, in_tiles)
    formula, points, on_screen = distances.formula, distances.points, np.inf
    columns = points.shape[1]
    if isinstance(formula, SUMS_OF_SQUARES) and n <= screen.MOST_SITES:
        on_screen = n * screen.work_per_pair(points) / 64 + _CYCLES_FOR_A_LIST
        if workers is not None:  # they were asked for, so the tree must save a second at least
            on_screen = run.threads * (on_screen / workers.threads - _CYCLES_IN_A_SECOND / n)
    if not isinstance(formula, BOUNDED_BY_BOXES) or columns > _NEVER_TREE_COLUMNS:
        return Plan(None, np.inf, on_screen, in_tiles)
    order = leaf_order(points, np.arange(n), run)
    if columns <= ALWAYS_TREE_COLUMNS:
        return Plan(order, 0.0, on_screen, in_tiles)
    finder = TreeFinder(sites or LabelledPoints(formula, points, _own_labels(n)), run, order)
    probes, lists = np.sort(order[:: max(n // _PROBES, 1)]), new_shortlists(order, 4)
    finder.search(probes, lists)
    in_tree = finder.groups_per_query * (3 * columns * work_per_column(formula) + 12)
    if on_screen < in_tree and workers is None:
        # Within groups that lie far apart the screen passes every pair that the tree looks at.
        radii = np.linalg.norm(points[probes] - np.median(points[probes], axis=0), axis=1)
        blurred = 4 * screen.blur_of(columns) * radii**2 > lists.bound[probes]
        on_screen += 2 * blurred.mean() * in_tree
    return Plan(order, in_tree, on_screen, in_tiles)


def _own_labels(n: int) -> Array:
    return np.arange(n, dtype=np.float64).reshape(n, 1)


class RowFinder:
    """Finds the nearest rows of another label, under any distances.

    Site i is row `row_of[i]`. Each site starts with a label of its own. Costs rise with the
    distances, and `to_distances` turns them into those.
    """

    def __init__(self, distances: Distances, run: Run, workers: Workers | None = None) -> None:
        self._distances, self._run = distances, run
        self._labels, self.row_of = _own_labels(distances.n), np.arange(distances.n)
        self._spatial: TreeFinder | ScreenFinder | None = None
        plan = plan_search(distances, run, workers)
        if isinstance(distances, PointDistances) and (plan.takes_tree or plan.on_screen < np.inf):
            if plan.order is not None:
                distances, self.row_of = distances.take(plan.order), plan.order
            sites = LabelledPoints(distances.formula, distances.points, self._labels)
            if plan.takes_tree:
                self._spatial = TreeFinder(sites, run)
            else:
                self._spatial = ScreenFinder(sites, run, workers=workers)

    def search(self, queries: Array, lists: Shortlists, stage: str | None = None) -> None:
        if self._spatial is None:
            search_tiles(self._distances, self._labels, queries, lists, self._run, stage)
        else:
            self._spatial.search(queries, lists, stage)

    @property
    def is_local(self) -> bool:
        """Whether a search looks at few rows only."""
        return isinstance(self._spatial, TreeFinder)

    def relabel(self, labels: Array) -> None:
        self._labels[:, 0] = labels
        if self._spatial is not None:
            self._spatial.follow_marks()

    def cost_limit(self, distance: float) -> float:
        """Return a cost above that of every distance below the one given."""
        if self._spatial is None:
            return distance
        return least_reaching(self._spatial.sites.formula.finish, distance)

    def to_distances(self, costs: Array) -> None:
        if self._spatial is not None:
            to_distances(self._spatial.sites.formula, costs.reshape(-1))


@kernel
def to_distances(formula: Formula, states: Array) -> None:
    for position, state in enumerate(states):
        if state < np.inf:
            states[position] = formula.finish(state)
