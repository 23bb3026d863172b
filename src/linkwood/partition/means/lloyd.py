"""Lloyd's algorithm on rows in memory, with searches that spare most distances."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from .filtering import MOST_COLUMNS, Filtering, build_boxes
from .iteration import Iterations, Outlier, Settings, State
from .nearest import Nearest
from .points import Points
from .rows import Centres
from .scanning import Scanning, scanning_work, suits_scanning
from .screen import compacted
from .sums import Means, move_to_means

Search: TypeAlias = Nearest | Filtering | Scanning
_LEAST_WORK = 2_000_000  # that repays building boxes


class Lloyd(Iterations):
    """Takes the search that suits k centres. An iteration takes at most O(n k d) time."""

    def __init__(self, points: Points, k: int, settings: Settings, run: Run) -> None:
        super().__init__(settings)
        self._points, self._run = points, run
        self._search: Callable[[Array], Search]
        if _suits_filtering(points, k, settings):
            boxes = build_boxes(points.matrix, run)
            self._search = lambda centres: Filtering(boxes, run)
        elif suits_scanning(points, k, run):
            self._search = lambda centres: Scanning(points, len(centres), run)
        else:
            screen = compacted(points.screen, run)
            self._search = lambda centres: Nearest(points, screen, centres, run)

    def _state(self, start: Array) -> State:
        return _InMemory(self._points, self._search, start, self._run)


def _suits_filtering(points: Points, k: int, settings: Settings) -> bool:
    """Say whether boxes will repay their building. Either search gives the same labels."""
    if points.sparse or points.columns > MOST_COLUMNS or scanning_work(points, k) <= _LEAST_WORK:
        return False
    mostly_inside = points.n >= 4 * 16 ** (points.columns - 1) * k
    return mostly_inside and (points.n <= 30_000 or min(k, settings.max_iter) >= 12)


class _InMemory(State):
    def __init__(
        self, points: Points, search: Callable[[Array], Search], start: Array, run: Run
    ) -> None:
        self._points, self._search, self._run = points, search, run
        self.values = start.copy()
        self._start_afresh()

    @property
    def sizes(self) -> Array:
        return self.means.sizes

    @property
    def labels(self) -> Array:
        return self.nearest.labels

    def _start_afresh(self) -> None:
        """Drop the bounds and the groups, which are of no use after centres have jumped."""
        self.nearest = self._search(self.values)
        self._fresh = self._stale = True

    def assign(self) -> None:
        if not self._stale:
            return
        self._centres: Centres = self._points.centres(self.values, self._run)
        moves = self.nearest.assign(self._centres)
        if self._fresh:
            self._count_all()
        else:
            self.means.follow(moves)
        self._fresh = self._stale = False

    def _count_all(self) -> None:
        self.means = Means(self._points, self.labels, len(self.values), self._run)

    def _move_to_means(self, spherical: bool) -> Array:
        return move_to_means(self.means.totals, self.values, spherical, self._run)

    def hurry(self, spherical: bool, resting: float, limit: int) -> tuple[int, bool]:
        if self._fresh or not isinstance(self.nearest, Scanning):
            return 0, False
        self._stale = True
        return self.nearest.iterate(self._centres, self.means, spherical, resting, limit)

    def _note(self, shifts: Array) -> None:
        self.nearest.shift(shifts)
        self._stale |= bool(np.count_nonzero(shifts))

    def finish(self, spherical: bool, dtype: Any) -> None:
        if self._points.weighted and not self._fresh:
            # Weighted rows that passed through a cluster leave a residue, which a zero would show.
            self._count_all()
            self._note(self._move_to_means(spherical))
        super().finish(spherical, dtype)

    def _outliers(self) -> Iterator[Outlier]:
        self._away = self._points.squared_distances(self._centres, self.labels, self._run)
        return outliers(self._points, self.labels, self._away)

    def _hand_over(self, refills: dict[int, Outlier]) -> None:
        for cluster, outlier in refills.items():
            self.labels[copies_of(outlier.values, outlier.away, self._points, self._away)] = cluster
        self._count_all()

    def inertia(self) -> float:
        away = self._points.squared_distances(self._centres, self.labels, self._run)
        return self._points.weighted_sum(away)

    def mean_variance(self) -> float:
        scatter = scatter_about(self._points, self.means.totals.overall_mean(), self._run)
        total_weight = self._points.weights.sum() if self._points.weighted else self._points.n
        return scatter / (total_weight * self._points.columns)


def outliers(points: Points, labels: Array, away: Array) -> Iterator[Outlier]:
    """Yield the distinct rows that are off their centres: the farthest, then the lowest, first."""
    away = away.copy()
    while away[row := away.argmax()] > 0:
        values = points.dense(np.array([row]))[0]
        copies = copies_of(values, away[row], points, away)
        yield Outlier(values, away[row], int(labels[row]), len(copies))
        away[copies] = 0


def copies_of(values: Array, distance: float, points: Points, away: Array) -> Array:
    """Return the rows that have these values, and so lie at this distance from their centre."""
    alike = np.flatnonzero(away == distance)
    rows = points.matrix[alike]
    if not points.sparse:
        return alike[(rows == values).all(axis=1)]
    # A sparse row stores no zero, so it is equal if as many of its cells agree as either has.
    agreeing = np.append(0, np.cumsum(rows.data == values[rows.indices]))[rows.indptr]
    filled = np.diff(rows.indptr)
    return alike[(np.diff(agreeing) == filled) & (filled == np.count_nonzero(values))]


def scatter_about(points: Points, centre: Array, run: Run) -> float:
    centres, labels = points.centres(centre[None], run), np.zeros(points.n, np.uint32)
    return points.weighted_sum(points.squared_distances(centres, labels, run))
