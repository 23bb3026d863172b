"""The forms of distances that a search for medoids reads fastest."""

from typing import NamedTuple

from ..._runtime.kernel import Array, struct
from ..._runtime.lanes import maximum, prefetch
from ..._runtime.run import Run
from ..._validate import read_only
from ...distance.measure import Distances
from ...distance.pairs import MatrixPairs, condensed_row_starts, condensed_size
from ...distance.pairwise import condensed_matrix

# Above this work for a distance, storing all and reading them back beats computing them again.
_WORK_WORTH_A_MATRIX = 36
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
        pairs = SquarePairs(pairs.values.reshape(n, n), pairs.scale)
    elif (
        may_store
        and distances.work_per_pair > _WORK_WORTH_A_MATRIX
        and run.affords(8 * condensed_size(n))
    ):
        matrix = read_only(condensed_matrix(distances, run, ""))
        pairs = MatrixPairs(matrix, condensed_row_starts(n), 1.0)
    else:
        return distances
    return Distances(pairs, n, distances.exponent, distances.names)
