"""The forms of distances that a search for medoids reads fastest."""

from typing import NamedTuple

from ..._runtime.kernel import Array, struct
from ..._runtime.lanes import maximum, prefetch
from ..._runtime.run import Run
from ...distance.measure import Distances
from ...distance.pairs import MatrixPairs
from ...distance.stored import stored_if_dear

_ROWS_AHEAD, _PER_LINE = 4, 8


@struct
class SquarePairs(NamedTuple):
    """A square matrix, read along its rows on both sides of the diagonal."""

    values: Array
    scale: float

    def between(self, i: int, j: int) -> float:
        return 0.0 if i == j else maximum(self.values[i, j] * self.scale, 0.0)

    def fill_tile(self, rows: Array, start: int, stop: int, upper: bool, tile: Array) -> None:
        for r in range(len(rows)):
            for column in range(start, stop, _PER_LINE):
                prefetch(self.values, rows[min(r + _ROWS_AHEAD, len(rows) - 1)], column)
            source, target = self.values[rows[r], start:stop], tile[r]
            for offset in range(len(source)):
                target[offset] = maximum(source[offset] * self.scale, 0.0)
            if start <= rows[r] < stop:
                target[rows[r] - start] = 0.0


def quickest_form(distances: Distances, may_store: bool, run: Run) -> Distances:
    n, pairs = distances.n, distances.pairs
    if isinstance(pairs, MatrixPairs) and len(pairs.values) == n * n:
        square = SquarePairs(pairs.values.reshape(n, n), pairs.scale)
        return Distances(square, n, distances.exponent, distances.names)
    return stored_if_dear(distances, run) if may_store else distances
