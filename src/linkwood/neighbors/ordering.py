"""Put points in the order of a k-d tree's leaves."""

import numpy as np

from .._runtime.kernel import Array, inline, kernel
from .._runtime.lanes import WIDTH
from .._runtime.run import Run
from .._structures.selection import select

_SAMPLE = 12  # rows that choose the column to split on
_ROWS_PER_TASK = 8192
_CROWD = 16


def spatial_order(points: Array, rows: Array, leaf_size: int, run: Run) -> Array:
    """Return `rows` so ordered that each aligned run of leaf_size * WIDTH^k rows is a cell."""
    order, keys = rows.copy(), np.empty(len(rows))

    def split(start: int, stop: int, whole: bool) -> int:
        return _split_cells(points, order, keys, leaf_size, start, stop, whole, np.empty(64, int))

    cells = [(0, len(order))]
    while cells:
        whole = len(cells) >= 4 * run.threads and cells[0][1] - cells[0][0] < 64 * _ROWS_PER_TASK
        tasks = [(start, stop, whole or stop - start <= _ROWS_PER_TASK) for start, stop in cells]
        cells = [
            half
            for (start, stop, done), middle in zip(tasks, run.map(split, tasks))
            if not done
            for half in ((start, middle), (middle, stop))
        ]
    return order


@kernel
def _split_cells(
    points: Array,
    order: Array,
    keys: Array,
    leaf_size: int,
    start: int,
    stop: int,
    whole: bool,
    later_stops: Array,
) -> int:
    """Split a cell once and return where, or with `whole` split it down to its leaves."""
    waiting = 0
    while True:
        if stop - start <= leaf_size:
            if waiting == 0:
                return stop
            waiting -= 1
            start, stop = stop, later_stops[waiting]
            continue
        unit = leaf_size
        while unit * WIDTH < stop - start:
            unit *= WIDTH
        middle = start + ((stop - start - 1) // unit + 1) // 2 * unit
        _part_at(points, order, keys, start, stop, middle)
        if not whole:
            return middle
        later_stops[waiting], stop = stop, middle
        waiting += 1


@inline
def _part_at(points: Array, order: Array, keys: Array, start: int, stop: int, middle: int) -> None:
    """Part a cell along its widest column, and a crowd at the median along the next ones.

    Parted by chance, equal rows would be strewn over many leaves, whose boxes would overlap.
    """
    widest, columns = _widest_column(points, order, start, stop), points.shape[1]
    for step in range(columns):
        column = (widest + step) % columns
        for position in range(start, stop):
            keys[position] = points[order[position], column]
        select(keys, order, start, stop, middle)  # this leaves equal keys together
        first = last = middle
        while first > start and keys[first - 1] == keys[middle]:
            first -= 1
        while last < stop and keys[last] == keys[middle]:
            last += 1
        if first == middle or last - first < _CROWD:
            break
        start, stop = first, last


@inline
def _widest_column(points: Array, order: Array, start: int, stop: int) -> int:
    widest, greatest_spread = 0, -1.0
    step = max((stop - start) // _SAMPLE, 1)
    for column in range(points.shape[1]):
        low = high = points[order[start], column]
        for position in range(start + step, stop, step):
            value = points[order[position], column]
            low, high = min(low, value), max(high, value)
        if high - low > greatest_spread:
            widest, greatest_spread = column, high - low
    return widest
