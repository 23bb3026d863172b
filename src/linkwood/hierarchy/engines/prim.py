"""Single linkage of few rows by Prim's algorithm, which has next to nothing to set up."""

import numpy as np

from ..._runtime.kernel import Array, as_index, inline, kernel, unsigned
from ..._runtime.lanes import WIDTH, bits, least, load, lowest_bit, minimum, spread, store, where
from ...distance.formulas import Formula
from ...distance.measure import PointDistances
from ...distance.pairs import MatrixPairs
from ...tree.build import Merges
from ..job import Job

_COST, _SOURCE, _ROW = -3, -2, -1


def merge_few_points(job: Job) -> None:
    """For formulas whose state is one number, which rises with the distance."""
    distances = job.distances
    assert isinstance(distances, PointDistances)
    outside = np.empty((distances.points.shape[1] + 3, distances.n + WIDTH))
    _grow_tree(distances.formula, distances.points, job.names, outside, job.merges)


def merge_few_rows(job: Job, pairs: MatrixPairs) -> None:
    n = job.distances.n
    costs, sources = np.full(n + WIDTH, np.inf), np.empty(n, np.int64)
    _grow_on_matrix(pairs, job.names, np.arange(n), costs, sources, job.merges)


@inline
def _first_place(costs: Array, cost: float) -> int:
    at = 0
    while not bits(load(costs, at) == cost):
        at += WIDTH
    return at + lowest_bit(bits(load(costs, at) == cost))


@kernel
def _grow_on_matrix(
    pairs: MatrixPairs, names: Array, outside: Array, costs: Array, sources: Array, merges: Merges
) -> None:
    """The rows `outside` the tree stay in order. A row inside it has the cost NaN."""
    (values, row_start, _), n, joined = pairs, len(outside), 0
    for left in range(n, 1, -1):
        costs[joined], place = np.nan, 0
        while outside[unsigned(place)] != joined:
            row = unsigned(outside[unsigned(place)])
            value = values[unsigned(row_start[row] + joined)]
            if value < costs[row]:
                costs[row], sources[row] = value, joined
            place += 1
        tail = outside[place:left]
        for offset in range(len(tail) - 1):
            tail[offset] = tail[offset + 1]
        later, known = values[row_start[joined] + joined + 1 :], costs[joined + 1 : n]
        via = sources[joined + 1 :]
        for offset in range(len(known)):
            if later[offset] < known[offset]:
                known[offset], via[offset] = later[offset], joined
        lowest = spread(np.inf, load(costs, 0))
        for at in range(0, n, WIDTH):
            lowest = minimum(load(costs, at), lowest)
        joined = _first_place(costs, least(lowest))
        source = sources[joined]
        merges.record(names[source], names[joined], pairs.between(source, joined))


@kernel
def _grow_tree(
    formula: Formula, points: Array, names: Array, outside: Array, merges: Merges
) -> None:
    """`outside` holds a column for each point not yet in the tree, and then columns of NaN."""
    n, columns = points.shape
    costs, sources, rows = outside[_COST], outside[_SOURCE], outside[_ROW]
    for place in range(n + WIDTH):
        for column in range(columns):
            outside[column, place] = points[place, column] if place < n else np.nan
        costs[place], sources[place], rows[place] = np.inf, 0, place
    nearest, zero = 0, spread(0.0, load(costs, 0))
    for left in range(n - 1, 0, -1):
        joined = as_index(rows[nearest])
        for line in range(columns + 3):
            outside[line, nearest], outside[line, left] = outside[line, left], np.nan
        lowest = spread(np.inf, zero)
        for at in range(0, left, WIDTH):
            state, known = formula.start(zero), load(costs, at)
            for column in range(columns):
                state = formula.add(
                    state, points[joined, column], load(outside, column, at), column
                )
            store(where(state < known, joined, load(sources, at)), sources, at)
            store(minimum(state, known), costs, at)
            lowest = minimum(load(costs, at), lowest)
        cost = least(lowest)
        nearest = _first_place(costs, cost)
        a, b = as_index(sources[nearest]), as_index(rows[nearest])
        merges.record(names[a], names[b], formula.finish(cost))
