"""Some of the rows, of a table or of its distances."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.run import Run, spans_by_work
from .._validate import Names, is_sparse, read_only
from ..distance.measure import Distances, PointDistances
from ..distance.pairs import MatrixPairs, Pairs, condensed_row_starts, condensed_size
from ..tree.cut import whole_number

_WORK_PER_LONE_PAIR = 8  # times that of a pair in a tile


def generator_of(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)


def sample_of(rows: Array, size: int | None, generator: np.random.Generator) -> Array:
    """Return at most `size` of the rows, in order."""
    if size is None or whole_number("sample_size", size) >= len(rows):
        return rows
    return np.sort(generator.choice(rows, size, replace=False, shuffle=False))


def take_rows(data: Any, rows: Array) -> Any:
    if is_sparse(data):
        return data.tocsr()[rows]
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    return data.take(rows) if hasattr(data, "column_names") else data[rows]


def take_distances(distances: Distances, rows: Array, run: Run) -> Distances:
    """Return the distances among `rows`, which ascend."""
    n = len(rows)
    if n == distances.n:
        return distances
    if isinstance(distances, PointDistances):
        return distances.take(rows)
    purpose = f"The distance matrix of a sample of {n:,} rows"
    run.require(8 * condensed_size(n), purpose, "Pass a smaller sample_size.")
    matrix, row_start = np.empty(condensed_size(n)), condensed_row_starts(n)
    tasks = spans_by_work(n, n * distances.work_per_pair * _WORK_PER_LONE_PAIR)
    run.map(_gather, [(distances.pairs, rows, row_start, matrix, *span) for span in tasks])
    return Distances(MatrixPairs(read_only(matrix), row_start, 1.0), n, distances.exponent, Names())


@kernel
def _gather(
    pairs: Pairs, rows: Array, row_start: Array, matrix: Array, start: int, stop: int
) -> None:
    for i in range(start, stop):
        for j in range(i + 1, len(rows)):
            matrix[row_start[i] + j] = pairs.between(rows[i], rows[j])
