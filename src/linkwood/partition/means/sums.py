"""The clusters' means, kept up to date from the rows that change cluster."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, inline, kernel
from ..._runtime.lanes import multiply_add
from ..._runtime.run import Run, spans, spans_by_work
from .points import Points
from .rows import Rows, add_exactly

_WORK_PER_THREAD = 100_000
_WORK_PER_ROUND = 50_000_000
_READ_AHEAD = 16


class Totals(NamedTuple):
    sums: Array  # [cluster, part, column], in two parts as in `rows`
    weights: Array  # [cluster, part]
    sizes: Array
    changed: Array  # whether the mean is out of date

    def overall_mean(self) -> Array:
        return self.sums.sum(axis=(0, 1)) / self.weights.sum()


class Means:
    def __init__(self, points: Points, labels: Array, k: int, run: Run) -> None:
        self._points, self._run, self._k = points, run, k
        self.weights = points.weights if points.weighted else np.empty(0)  # none if all are 1
        self.sizes = np.zeros(k, np.int64)
        sums = np.zeros((k, 2, points.columns))
        self.totals = Totals(sums, np.zeros((k, 2)), self.sizes, np.ones(k, np.bool_))
        self._share_out(_add_rows, labels)

    def follow(self, moves: Array) -> None:
        """Take in changes of label, each given as [row, old, new]."""
        self._share_out(move_rows, moves)

    def _share_out(self, update: Callable[..., None], items: Array) -> None:
        """Threads share out the clusters, so each sum takes its terms in the order of `items`."""
        work = self._points.cells_per_row + 8
        shared = self._points.rows, self.weights, self.totals, items
        if len(items) * work < _WORK_PER_THREAD:
            return update(*shared, 0, len(items), 0, self._k)
        threads = min(self._run.threads, int(len(items) * work / _WORK_PER_THREAD) + 1)
        shares = spans(self._k, -(-self._k // threads))
        for span in spans(len(items), int(_WORK_PER_ROUND / work) + 1):
            self._run.map(update, [(*shared, *span, *share) for share in shares])


def move_to_means(totals: Totals, centres: Array, spherical: bool, run: Run) -> Array:
    """Return the squares of the centres' shifts.

    A centre stays where it is if its cluster is empty or, on the sphere, has no direction.
    """
    k, columns = centres.shape
    shifts = np.empty(k)

    def update_span(start: int, stop: int) -> None:
        update_centres(totals, spherical, centres, shifts, np.empty(columns), start, stop)

    run.map(update_span, spans_by_work(k, 16 * columns))
    return shifts


def joint_totals(parts: Sequence[Totals]) -> Totals:
    """Add up the totals of several tables, still in two parts."""
    joint = Totals(*map(np.array, parts[0]))
    for part in parts[1:]:
        for ours, theirs in ((joint.sums, part.sums), (joint.weights, part.weights)):
            ours[:, 0], ours[:, 1] = add_exactly(
                ours[:, 0], ours[:, 1] + theirs[:, 1], theirs[:, 0]
            )
        joint.sizes[:] += part.sizes
    return joint


@inline
def _count(rows: Rows, weights: Array, totals: Totals, row: int, cluster: int, sign: int) -> None:
    weight, held = sign * (weights[row] if len(weights) else 1.0), totals.weights[cluster]
    rows.add_to(row, weight, totals.sums[cluster, 0], totals.sums[cluster, 1])
    held[0], held[1] = add_exactly(held[0], held[1], weight)
    totals.sizes[cluster] += sign


@kernel
def _add_rows(
    rows: Rows,
    weights: Array,
    totals: Totals,
    labels: Array,
    start: int,
    stop: int,
    first_cluster: int,
    stop_cluster: int,
) -> None:
    for row in range(start, stop):
        if first_cluster <= labels[row] < stop_cluster:
            _count(rows, weights, totals, row, as_index(labels[row]), 1)


@kernel
def move_rows(
    rows: Rows,
    weights: Array,
    totals: Totals,
    moves: Array,
    start: int,
    stop: int,
    first_cluster: int,
    stop_cluster: int,
) -> None:
    for position in range(start, stop):
        rows.prefetch(moves[min(position + _READ_AHEAD, stop - 1), 0])
        for side in range(2):
            cluster = moves[position, 1 + side]
            if first_cluster <= cluster < stop_cluster:
                _count(rows, weights, totals, moves[position, 0], cluster, 2 * side - 1)
                totals.changed[cluster] = True


@kernel
def update_centres(
    totals: Totals,
    spherical: bool,
    centres: Array,
    shifts: Array,
    mean: Array,
    start: int,
    stop: int,
) -> float:
    """Return the sum of the squared shifts."""
    summed = 0.0
    for cluster in range(start, stop):
        shifts[cluster] = 0.0
        if not totals.changed[cluster] or totals.sizes[cluster] == 0:
            continue
        totals.changed[cluster] = False
        sums, errors = totals.sums[cluster, 0], totals.sums[cluster, 1]
        held = totals.weights[cluster]
        weight, weight_error = add_exactly(held[0], 0.0, held[1])
        inverse, squares, shift = 1.0 / weight, 0.0, 0.0
        for column in range(len(mean)):
            # One correction by the remainder makes the mean of equal rows equal to them.
            rough = (sums[column] + errors[column]) * inverse
            remainder = multiply_add(-rough, weight, sums[column]) + errors[column]
            mean[column] = rough + (remainder - rough * weight_error) * inverse
        if spherical:
            for value in mean:
                squares += value * value
            if squares == 0.0:
                continue
        factor, centre = 1.0 / np.sqrt(squares) if spherical else 1.0, centres[cluster]
        for column in range(len(mean)):
            value = mean[column] * factor
            shift += (value - centre[column]) * (value - centre[column])
            centre[column] = value
        shifts[cluster], summed = shift, summed + shift
    return summed
