"""Rows as unit vectors, on which cosine and the correlations are half a squared distance.

The functions work in place, on a dense table or a CSR array, and return each row's background:
what must be added to all its cells, empty ones too. It is NaN for a row that has no direction.
"""

import math
from typing import Any

import numpy as np

from .._runtime.kernel import Array, inline, kernel
from .._runtime.lanes import WIDTH, greatest, least, load, maximum, minimum, spread, total
from .._runtime.run import Run, spans_by_work


def to_directions(rows: Any, run: Run) -> Array:
    return _normalised(rows, False, run)


def to_centred_directions(rows: Any, run: Run) -> Array:
    return _normalised(rows, True, run)


def to_rank_directions(rows: Any, run: Run) -> Array:
    to_ranks(rows, run)
    return _normalised(rows, True, run)


def to_ranks(rows: Any, run: Run) -> None:
    """Give ties their mean rank. Sparse rows stay sparse: their ranks count from that of zero."""
    values, row_start = _entries(rows)
    n, columns = rows.shape

    def rank_rows(start: int, stop: int) -> None:
        edges = row_start[start : stop + 1]
        block = values[edges[0] : edges[-1]]
        if isinstance(rows, np.ndarray):
            order = rows[start:stop].argsort(axis=1)
            order += np.arange(0, len(block), columns)[:, None]
        else:
            order = np.lexsort((block, np.repeat(np.arange(stop - start), np.diff(edges))))
        _rank(block, order.reshape(-1), edges - edges[0], columns)

    run.map(rank_rows, spans_by_work(n, 100 * len(values) / n))


def _entries(rows: Any) -> tuple[Array, Array]:
    if isinstance(rows, np.ndarray):
        return rows.reshape(-1), np.arange(0, rows.size + 1, rows.shape[1])
    return rows.data, rows.indptr.astype(np.int64)


def _normalised(rows: Any, centred: bool, run: Run) -> Array:
    values, row_start = _entries(rows)
    n, columns = rows.shape
    background = np.empty(n)
    shared = (values, row_start, columns, centred, background)
    run.map(_normalise, [(*shared, *span) for span in spans_by_work(n, 10 * len(values) / n)])
    return background


@kernel
def _normalise(
    values: Array,
    row_start: Array,
    columns: int,
    centred: bool,
    background: Array,
    start: int,
    stop: int,
) -> None:
    for i in range(start, stop):
        row = values[row_start[i] : row_start[i + 1]]
        empty_cells = columns - len(row)
        if not _fit_in_unit_range(row, centred, empty_cells > 0):
            background[i] = np.nan
            continue
        mean = _sum_of_gaps(row, 0.0, False) / columns if centred else 0.0
        squares = _sum_of_gaps(row, mean, True) + empty_cells * mean * mean
        inverse_length = 1.0 / math.sqrt(squares)
        for k in range(len(row)):
            row[k] *= inverse_length
        background[i] = -mean * inverse_length


@inline
def _sum_of_gaps(row: Array, origin: float, squared: bool) -> float:
    result, in_lanes = 0.0, len(row) // WIDTH * WIDTH
    if in_lanes:
        sums = spread(0.0, load(row, 0))
        for k in range(0, in_lanes, WIDTH):
            gaps = load(row, k) - origin
            sums += gaps * gaps if squared else gaps
        result = total(sums)
    for k in range(in_lanes, len(row)):
        gap = row[k] - origin
        result += gap * gap if squared else gap
    return result


@inline
def _fit_in_unit_range(row: Array, centred: bool, has_empty_cells: bool) -> bool:
    """Divide by the row's own reach, so that proportional rows come out exactly equal."""
    low = high = 0.0 if has_empty_cells else row[0]
    in_lanes = len(row) // WIDTH * WIDTH
    if in_lanes:
        lows = highs = spread(low, load(row, 0))
        for k in range(0, in_lanes, WIDTH):
            lows, highs = minimum(load(row, k), lows), maximum(load(row, k), highs)
        low, high = least(lows), greatest(highs)
    for k in range(in_lanes, len(row)):
        low, high = minimum(row[k], low), maximum(row[k], high)
    # Halves keep high - low finite.
    factor = 0.5 if maximum(high, -low) > 1.0 else 1.0
    origin = factor * low if centred and not has_empty_cells else 0.0
    reach = factor * (high if centred else maximum(high, -low))
    if centred:
        reach -= factor * low
    if reach == 0.0:
        return False
    for k in range(len(row)):
        row[k] = (factor * row[k] - origin) / reach
    return True


@kernel
def _rank(values: Array, order: Array, row_start: Array, columns: int) -> None:
    for i in range(len(row_start) - 1):
        start, stop = row_start[i], row_start[i + 1]
        empty_cells = columns - (stop - start)
        negatives = 0
        while empty_cells and start + negatives < stop and values[order[start + negatives]] < 0.0:
            negatives += 1
        origin = negatives + (empty_cells - 1) / 2 if empty_cells else 0.0
        first = start
        while first < stop:
            value, last = values[order[first]], first
            while last + 1 < stop and values[order[last + 1]] == value:
                last += 1
            rank = (first + last) / 2 - start + (empty_cells if value > 0.0 else 0) - origin
            for tied in range(first, last + 1):
                values[order[tied]] = rank if value == value else value
            first = last + 1
