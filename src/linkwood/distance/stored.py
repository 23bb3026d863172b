"""Dear distances, kept in a matrix for methods that read them again or singly."""

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import read_only
from .distances import Distances
from .pairs import MatrixPairs, condensed_row_starts, condensed_size
from .pairwise import condensed_matrix

_WORK_TO_STORE = 48  # about that of writing a distance to a matrix and reading it twice


def stored_if_dear(distances: Distances, run: Run, matrices: float = 1) -> Distances:
    """They are stored only if there is room for so many matrices."""
    n = distances.n
    if distances.work_per_pair <= _WORK_TO_STORE:
        return distances
    if not run.affords(int(8 * matrices * condensed_size(n))):
        return distances
    pairs = condensed_pairs(condensed_matrix(distances, run, ""), n)
    return Distances(pairs, n, distances.exponent, distances.names)


def condensed_pairs(values: Array, n: int) -> MatrixPairs:
    return MatrixPairs(read_only(values), condensed_row_starts(n), 1.0)
