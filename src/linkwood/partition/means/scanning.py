"""Few rows or few centres, where measuring every row takes less time than keeping bounds.

The rows stay packed for the screen. On a small table one kernel runs the iterations in which
nothing unusual happens, since each takes less time than the Python around it would.
"""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, kernel
from ..._runtime.run import Run, spans
from .points import Points
from .predict import Scratch, label_rows, new_scratch
from .rows import Centres, Rows
from .screen import BATCH, Prober, Probes, Screen, fill_probes
from .sums import Means, Totals, move_rows, update_centres

_MOST_WORK = 16_000_000  # for one task, and for a table of any number of centres
_FEW_CENTRES = 16  # they would share one bound
_WORK_OF_A_BOUND = 500  # what keeping one costs for a row, as measured
_ITERATIONS_PER_CALL = 50  # Ctrl-C is answered in between


def scanning_work(points: Points, k: int) -> int:
    return int(points.n * (k + 4) * (points.columns + 4))


def suits_scanning(points: Points, k: int, run: Run) -> bool:
    if points.sparse or scanning_work(points, k) <= _MOST_WORK:
        return not points.sparse
    is_quick = k <= _FEW_CENTRES or k * (points.columns + 4) <= _WORK_OF_A_BOUND
    return is_quick and run.affords(4 * points.n * (points.columns + 8))


class _Span(NamedTuple):
    scratch: Scratch
    moves: Array
    start: int
    stop: int


class Scanning:
    """Does what `Nearest` does, and with the same labels."""

    def __init__(self, points: Points, k: int, run: Run) -> None:
        self._points, self._run, self._slots = points, run, np.arange(k)
        self._prober, self._packed = Prober(points.screen, self._slots), False
        self._found, self.labels = np.empty(points.n, np.int32), np.zeros(points.n, np.uint32)
        work = scanning_work(points, k)
        tasks = 1 if work <= _MOST_WORK else 2 * -(-work // (2 * _MOST_WORK))
        size = BATCH * -(-points.n // (BATCH * tasks))  # a batch takes its room even if part full
        self._spans = [
            _Span(
                new_scratch(points.screen, self._prober.slots, -((start - stop) // BATCH)),
                np.empty((stop - start, 3), np.int64),
                start,
                stop,
            )
            for start, stop in spans(points.n, size)
        ]

    def shift(self, squared_shifts: Array) -> None:
        """There are no bounds to loosen."""

    def assign(self, centres: Centres) -> Array:
        points, probes = self._points, self._prober.fill(centres.values, self._run)
        shared = points.screen, probes, points.rows, centres

        def assign_span(scratch: Scratch, moves: Array, start: int, stop: int) -> Array:
            label_rows(*shared, scratch, self._packed, self._found, start, stop)
            return moves[: _list_moves(self._found, self.labels, moves, start, stop)]

        moves = self._run.map(assign_span, self._spans)
        self._packed = True
        return np.concatenate(moves)

    def iterate(
        self, centres: Centres, means: Means, spherical: bool, resting: float, limit: int
    ) -> tuple[int, bool]:
        """Go on until the centres rest or a cluster is empty, for at most `limit` iterations.

        Return how many were completed, and whether the centres rest.
        """
        if len(self._spans) > 1:
            return 0, False
        points, limit = self._points, min(limit, _ITERATIONS_PER_CALL)
        search = self._slots, self._prober.probes, self._spans[0], self._found, self.labels
        update = means.weights, means.totals, np.empty(len(self._slots)), np.empty(points.columns)
        return _iterate(
            points.screen, points.rows, centres, search, update, spherical, resting, limit
        )


@kernel
def _list_moves(found: Array, labels: Array, moves: Array, start: int, stop: int) -> int:
    changes = 0
    for row in range(start, stop):
        if found[row] != labels[row]:
            moves[changes, 0], moves[changes, 1], moves[changes, 2] = row, labels[row], found[row]
            labels[row] = found[row]
            changes += 1
    return changes


@kernel
def _iterate(
    screen: Screen,
    rows: Rows,
    centres: Centres,
    search: tuple[Array, Probes, _Span, Array, Array],
    update: tuple[Array, Totals, Array, Array],
    spherical: bool,
    resting: float,
    limit: int,
) -> tuple[int, bool]:
    slots, probes, (scratch, moves, zero, n), found, labels = search
    weights, totals, shifts, mean = update
    # A literal 0 or True would have Numba compile each of these kernels a second time.
    k, packed = len(slots), n > 0
    for done in range(limit):
        fill_probes(centres.values, slots, screen.origin, screen.scale, probes, zero, k)
        label_rows(screen, probes, rows, centres, scratch, packed, found, zero, n)
        changes = _list_moves(found, labels, moves, zero, n)
        move_rows(rows, weights, totals, moves, zero, changes, zero, k)
        for size in totals.sizes:
            if size == 0:
                return done, False
        if update_centres(totals, spherical, centres.values, shifts, mean, zero, k) <= resting:
            return done + 1, True
    return limit, False
