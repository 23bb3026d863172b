"""Keep each row labelled with its nearest centre while the centres move."""

import threading

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run, spans
from .bounds import BLOCK, Bounds, Groups, Travel, add_travel, assign_exactly
from .groups import grouped_order
from .points import Points
from .rows import Centres
from .screen import BATCH, Prober, Probes, Screen, aligned, panel_height
from .screening import Findings, Scratch, assign_by_screen

_GROUP_SIZE = 16
_MOST_GROUPS = 128
_BYTES_PER_CHUNK, _LEAST_CHUNK = 2**19, 1024
_LEAST_WORK_PER_TASK, _MOST_WORK_PER_TASK = 2**23, 2**29
_MOST_ROWS_PER_TASK = 2**17
_TASKS = 16  # whatever the threads, because the order of the moves depends on them


class Nearest:
    """After `assign`, `labels` are those that comparing every distance in float64 would give."""

    def __init__(self, points: Points, screen: Screen, centres: Array, run: Run) -> None:
        self._points, self._screen, self._run = points, screen, run
        k, blocks = len(centres), -(-points.n // BLOCK)
        size = _group_size(points.n, k, run)
        order, count = grouped_order(centres, size), -(-k // size)
        self._groups = Groups(
            size, order.astype(np.uint32), (order.argsort() // size).astype(np.uint32)
        )
        self._prober = Prober(screen, order)
        self.labels = np.zeros(points.n, np.uint32)
        upper, lower = np.empty(points.n, np.float32), aligned(blocks, count, BLOCK)
        self._tasks = [
            (Bounds(self.labels[start:], upper[start:], lower[start // BLOCK :]), start, stop)
            for start, stop in spans(points.n, _rows_per_task(points, k))
        ]
        self._has_bounds = False
        self._travelled = np.zeros(k + count)
        self._travel = Travel(*np.zeros((2, k), np.float32), *np.zeros((2, count), np.float32))
        self._workspaces = threading.local()

    def shift(self, squared_shifts: Array) -> None:
        """Take note of how far the centres have moved."""
        add_travel(squared_shifts, self._screen.scale, self._groups, self._travelled, self._travel)

    def assign(self, centres: Centres) -> Array:
        """Update the labels. From the second call on, return each change as [row, old, new]."""
        probes = self._prober.fill(centres.values, self._run)
        moves = self._run.map(self._assign_span, [(centres, probes, *task) for task in self._tasks])
        self._has_bounds = True
        return np.concatenate(moves)

    def _assign_span(
        self, centres: Centres, probes: Probes, bounds: Bounds, start: int, stop: int
    ) -> Array:
        screen, state = self._screen, (self._groups, self._travel, bounds)
        found, scratch, moves, close_calls = self._workspace()
        changes, undecided = assign_by_screen(
            screen,
            probes,
            *state,
            self._has_bounds,
            found,
            scratch,
            start,
            stop - start,
            moves,
            close_calls,
        )
        if undecided:
            rows, left = self._points.rows, close_calls[:undecided]
            changes += assign_exactly(
                rows, centres, screen.scale, *state, left, start, moves[changes:]
            )
        return moves[: changes if self._has_bounds else 0].copy()

    def _workspace(self) -> tuple[Findings, Scratch, Array, Array]:
        """Return this thread's arrays, which are sized for the first, and longest, task."""
        if not hasattr(self._workspaces, "arrays"):
            longest, groups = self._tasks[0][2], len(self._travel.group_at_most)
            blocks = min(-(-longest // BLOCK), _blocks_per_chunk(self._points, groups))
            rows, place, queue = np.empty((3, blocks * BLOCK), np.uint32)
            height = panel_height(self._screen)
            tiles = aligned(height + self._groups.size, BATCH)
            batch, doubts = np.empty(BATCH, np.uint64), np.empty((groups, blocks), np.int64)
            self._workspaces.arrays = (
                Findings(rows, *aligned(5, (blocks + 1) * BLOCK)),
                Scratch(batch, tiles[:height], tiles[height:], doubts, place, queue),
                np.empty((longest, 3), np.int64),
                np.empty(longest, np.int64),
            )
        return self._workspaces.arrays


def _group_size(n: int, k: int, run: Run) -> int:
    size = _GROUP_SIZE
    while k > size * _MOST_GROUPS or (k > size and not run.affords(4 * n * -(-k // size))):
        size *= 2
    return size


def _blocks_per_chunk(points: Points, groups: int) -> int:
    bytes_per_row = 4 * (points.cells_per_row + groups + 6)
    return int(max(_BYTES_PER_CHUNK / bytes_per_row, _LEAST_CHUNK)) // BLOCK


def _rows_per_task(points: Points, k: int) -> int:
    work = points.n * (k + 16) * (points.cells_per_row + 8)
    needed = max(work / _MOST_WORK_PER_TASK, points.n / _MOST_ROWS_PER_TASK)
    tasks = int(max(needed, min(work / _LEAST_WORK_PER_TASK, _TASKS), 1))
    return -(-points.n // (tasks * BLOCK)) * BLOCK
