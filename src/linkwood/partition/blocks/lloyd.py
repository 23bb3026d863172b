"""Lloyd's algorithm over blocks. No task keeps labels or bounds, so any can run again anywhere.

An iteration is one pass, which sends the centres out and brings one set of sums back.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._distributed.tasks import task_run
from ..._runtime.kernel import Array
from ..means.iteration import Iterations, Outlier, Settings, State
from ..means.lloyd import copies_of, outliers, scatter_about
from ..means.points import Points
from ..means.predict import nearest_labels
from ..means.sums import Means, Totals, joint_totals, move_to_means
from .points import BlockPoints, added


class BlockLloyd(Iterations):
    def __init__(self, points: BlockPoints, settings: Settings) -> None:
        super().__init__(settings)
        self._points = points

    def _state(self, start: Array) -> State:
        return _InBlocks(self._points, start)


class _Tally(NamedTuple):
    totals: Totals
    inertia: float  # NaN unless it was asked for


class _InBlocks(State):
    def __init__(self, points: BlockPoints, start: Array) -> None:
        self._points, self.values = points, start.copy()
        self._stale, self._wants_inertia = True, False

    @property
    def sizes(self) -> Array:
        return self._tally.totals.sizes

    @property
    def labels(self) -> Array:
        return np.empty(0, np.uint32)

    def assign(self) -> None:
        if self._stale:
            self._hand_over({})
        self._stale = False

    def _hand_over(self, refills: dict[int, Outlier]) -> None:
        self._tally: _Tally = self._points.fold(
            _tally, _joint_tally, values=self.values, refills=refills, measure=self._wants_inertia
        )

    def _move_to_means(self, spherical: bool) -> Array:
        totals = Totals(*map(np.array, self._tally.totals))  # which kernels may write to
        return move_to_means(totals, self.values, spherical, self._points.session.run)

    def _note(self, shifts: Array) -> None:
        self._stale |= bool(np.count_nonzero(shifts))

    def _start_afresh(self) -> None:
        self._stale = True

    def finish(self, spherical: bool, dtype: Any) -> None:
        self._wants_inertia = True
        super().finish(spherical, dtype)

    def inertia(self) -> float:
        if np.isnan(self._tally.inertia):
            self._wants_inertia = True
            self._hand_over({})
        return self._tally.inertia

    def mean_variance(self) -> float:
        totals = self._tally.totals
        scatter = self._points.fold(_scatter, added, centre=totals.overall_mean())
        return float(scatter / (totals.weights.sum() * self._points.columns))

    def _outliers(self) -> Iterator[Outlier]:
        done, wanted = 0, 2 * int(np.count_nonzero(self.sizes == 0))
        while True:
            _, found = self._points.fold(
                _farthest, _joint_farthest, values=self.values, most=wanted
            )
            if new := found[done:]:
                # In some blocks a row's copies may not have been among the farthest.
                copies = self._points.fold(_count_copies, added, values=self.values, rows=new)
                yield from (row._replace(copies=count) for row, count in zip(new, copies))
            if len(found) < wanted:
                return
            done, wanted = wanted, 2 * wanted


def nearest_and_away(points: Points, values: Array) -> tuple[Array, Array]:
    """Return each row's nearest centre, and its squared distance."""
    run = task_run()
    centres = points.centres(np.array(values), run)
    labels = nearest_labels(points, centres, run).view(np.uint32)
    return labels, points.squared_distances(centres, labels, run)


def _tally(
    points: Points, first_row: int, values: Array, refills: dict[int, Outlier], measure: bool
) -> _Tally:
    run, inertia = task_run(), np.nan
    if measure or refills:
        labels, away = nearest_and_away(points, values)
        for cluster, outlier in refills.items():
            labels[copies_of(outlier.values, outlier.away, points, away)] = cluster
        inertia = points.weighted_sum(away)
    else:
        labels = nearest_labels(points, points.centres(np.array(values), run), run).view(np.uint32)
    return _Tally(Means(points, labels, len(values), run).totals, inertia)


def _joint_tally(*parts: _Tally) -> _Tally:
    return _Tally(joint_totals([part.totals for part in parts]), sum(p.inertia for p in parts))


def _scatter(points: Points, first_row: int, centre: Array) -> float:
    return scatter_about(points, np.array(centre), task_run())


def _farthest(
    points: Points, first_row: int, values: Array, most: int
) -> tuple[int, list[Outlier]]:
    return most, list(itertools.islice(outliers(points, *nearest_and_away(points, values)), most))


def _joint_farthest(*parts: tuple[int, list[Outlier]]) -> tuple[int, list[Outlier]]:
    most = parts[0][0]
    distinct: dict[bytes, Outlier] = {}
    for _, rows in parts:
        for row in rows:
            distinct.setdefault((row.values + 0.0).tobytes(), row)  # -0.0 is 0.0
    return most, sorted(distinct.values(), key=lambda row: -row.away)[:most]


def _count_copies(points: Points, first_row: int, values: Array, rows: list[Outlier]) -> Array:
    _, away = nearest_and_away(points, values)
    return np.array([len(copies_of(row.values, row.away, points, away)) for row in rows])
