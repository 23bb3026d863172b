"""The grid that STING, CLIQUE and WaveCluster share. A cell's key is its position in C order."""

import math
from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, inline, kernel, struct, unsigned
from .._runtime.run import Run, spans_by_work
from .._structures.forest import find_root, unite

OFF_GRID = -1


@struct
class Grid(NamedTuple):
    """Equal intervals along each column, closed below. The last one is closed above too."""

    low: Array
    high: Array
    bins: Array

    def interval(self, column: int, value: float) -> int:
        low, high, bins = self.low[column], self.high[column], self.bins[column]
        if not low <= value <= high:
            return OFF_GRID
        if value == high:
            return bins - 1
        # Halves, because the difference of two finite values may overflow.
        return min(int((value / 2 - low / 2) / ((high / 2 - low / 2) / bins)), bins - 1)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.bins.tolist())

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def edges(self) -> list[Array]:
        return [
            2 * np.linspace(low / 2, high / 2, bins + 1)
            for low, high, bins in zip(self.low, self.high, self.shape)
        ]


def row_spans(rows: Array) -> list[tuple[int, int]]:
    return spans_by_work(len(rows), 8 * rows.shape[1])


def locate(grid: Grid, rows: Array, run: Run) -> Array:
    """Return the key of each row's cell, or `OFF_GRID`."""
    keys = np.empty(len(rows), np.int64)
    run.map(_locate, [(grid, rows[a:b], keys[a:b]) for a, b in row_spans(rows)], "placing rows")
    return keys


@kernel
def _locate(grid: Grid, rows: Array, keys: Array) -> None:
    for row in range(len(rows)):
        key = 0
        for column in range(rows.shape[1]):
            interval = grid.interval(column, rows[row, column])
            if interval == OFF_GRID:
                key = OFF_GRID
                break
            key = key * grid.bins[column] + interval
        keys[row] = key


def count_rows(grid: Grid, keys: Array) -> Array:
    counts = np.zeros(grid.size, np.int64)
    _count_rows(keys, counts)
    return counts.reshape(grid.shape)


@kernel
def _count_rows(keys: Array, counts: Array) -> None:
    for key in keys:
        if key != OFF_GRID:
            counts[unsigned(key)] += 1


@inline
def place_of(keys: Array, key: int, start: int) -> int:
    """Return the first place from `start` on whose key is no less, among ascending ones."""
    stop = len(keys)
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (middle + 1, stop) if keys[unsigned(middle)] < key else (start, middle)
    return start


def connect(keys: Array, shape: tuple[int, ...]) -> Array:
    """Number the groups of cells that are joined by faces, given the keys in ascending order."""
    return connect_each(keys, np.array([0, len(keys)]), np.array([shape]))


def connect_each(keys: Array, starts: Array, shapes: Array) -> Array:
    """As `connect`, for the cells of several grids one after another. No group spans two."""
    groups = np.arange(len(keys))
    _connect(keys, starts, shapes, groups)
    return groups


@kernel
def _connect(keys: Array, starts: Array, shapes: Array, groups: Array) -> None:
    for grid in range(len(shapes)):
        stride = 1
        for axis in range(shapes.shape[1] - 1, -1, -1):
            before, line = starts[grid], stride * shapes[grid, axis]
            for cell in range(starts[grid], starts[grid + 1]):
                while keys[before] < keys[cell] - stride:
                    before += 1
                if keys[before] == keys[cell] - stride and keys[cell] % line >= stride:
                    unite(groups, before, cell)
            stride = line
    for cell in range(len(keys)):
        groups[cell] = find_root(groups, cell)
    found = 0
    for cell in range(len(keys)):  # a root precedes its group, and so has its number by then
        if groups[cell] == cell:
            groups[cell] = found
            found += 1
        else:
            groups[cell] = groups[groups[cell]]


def members(groups: Array) -> list[Array]:
    """Return the positions that hold each of the numbers 0, 1, and so on."""
    return np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum())[:-1]
