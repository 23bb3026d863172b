"""Dear distances, kept in a matrix for engines that read them again or singly."""

from ..._validate import Names, read_only
from ...distance.measure import Distances
from ...distance.pairs import MatrixPairs, condensed_size
from ...distance.pairwise import condensed_matrix
from ..job import Job
from .matrix import CostMatrix, cost_matrix

_WORK_TO_STORE = 60  # about that of writing a distance to a matrix and reading it twice


def with_stored_distances(job: Job, matrices: float) -> Job:
    """Store dear distances, if there is room for so many matrices."""
    n, work = job.distances.n, job.distances.work_per_pair
    if work <= _WORK_TO_STORE or not job.run.affords(int(8 * matrices * condensed_size(n))):
        return job
    costs = condensed_matrix(job.distances, job.run, "")
    return job._replace(distances=as_distances(cost_matrix(costs, n)))


def as_distances(matrix: CostMatrix) -> Distances:
    pairs = MatrixPairs(read_only(matrix.costs), matrix.row_start, 1.0)
    return Distances(pairs, len(matrix.row_start), 0, Names())
