"""Which engine makes the merges of a rule that has an update formula."""

import numpy as np

from .._runtime.kernel import Array
from ..distance.formulas import BOUNDED_BY_BOXES, Euclidean, SquaredEuclidean
from ..distance.measure import PointDistances
from ..distance.pairs import MatrixPairs, condensed_size
from ..distance.stored import stored_if_dear
from ..neighbors.finder import ALWAYS_TREE_COLUMNS, plan_search
from ..tree.build import sort_merges
from . import rules
from .engines import centroids, graph, members
from .engines.matrix import merge_on_matrix
from .engines.prim import merge_few_points, merge_few_rows
from .engines.spanning import merge_by_spanning_tree
from .job import Job
from .methods import Method
from .weights import without_equal_rows

# Up to these sizes the plain matrix is the fastest, having the least to set up. They shrink for
# rows so narrow that a tree serves them well. None depends on the threads, lest results do.
MOST_ROWS_BEFORE_SEARCH = 800
MOST_ROWS_BEFORE_SHORTLISTS = 3000
_COLUMNS_TO_DOUBLE = 200  # those rows, since shortlists take a second pass over the columns
MOST_ROWS_BEFORE_ROUNDS = 2500  # and up to this, the queue
MOST_ROWS_FOR_PRIM = 3000
_MOST_WORK_FOR_PRIM = 100_000_000


def merge_freely(job: Job, method: Method, on_matrix: bool) -> None:
    """Leave the job's merges in the greedy order."""
    if isinstance(job.rule, rules.Single):
        _merge_nearest(job)
        return
    columns = job.distances.points.shape[1] if isinstance(job.distances, PointDistances) else 0
    share = min(max(columns, 2) / 4, 1.0)
    few_rows, some_rows = share * MOST_ROWS_BEFORE_SEARCH, share * MOST_ROWS_BEFORE_SHORTLISTS
    some_rows += some_rows * columns / _COLUMNS_TO_DOUBLE
    if isinstance(job.rule, rules.Flexible) or _suits_matrix(
        job, np.inf if on_matrix else few_rows
    ):
        merge_on_matrix(job)
        return
    job = without_equal_rows(job, add_weights=not method.ignores_weight)
    first, factor = job.merges.made[0], _centroid_factor(job)
    if job.distances.n <= 2 or _suits_matrix(job, few_rows):
        merge_on_matrix(job)
    elif factor and _merge_centroids(job._replace(limit=job.limit / factor), method.reducible):
        job.merges.height[first : job.merges.made[0]] *= factor
        if method.reducible:
            sort_merges(job.merges, first, named_by_lowest_row=True)
    elif not method.reducible or _suits_matrix(job, some_rows):
        merge_on_matrix(job)
    else:
        members.merge_members(job)
        sort_merges(job.merges, first, named_by_lowest_row=True)


def merge_on_graph(job: Job, edges: Array) -> None:
    if isinstance(job.rule, rules.Single):
        graph.merge_along_edges(job, edges)
    elif isinstance(job.rule, rules.Flexible):
        graph.merge_adjacent(job, graph.UpdatedMatrix(job), edges)
    elif factor := _centroid_factor(job):
        assert isinstance(job.distances, PointDistances)
        clusters = centroids.centroids_of_rows(job, job.distances.points, job.weights)
        graph.merge_adjacent(job._replace(limit=job.limit / factor), clusters, edges)
        job.merges.height[: job.merges.made[0]] *= factor
    else:
        if job.limit == np.inf:  # then every pair of a connected graph is read
            job = job._replace(distances=stored_if_dear(job.distances, job.run))
        graph.merge_adjacent(job, members.members_of_rows(job, job.distances.pairs), edges)


def _merge_nearest(job: Job) -> None:
    few_rows = MOST_ROWS_BEFORE_SEARCH / 2
    if job.distances.n > few_rows:
        job = without_equal_rows(job, add_weights=False)
    distances, first = job.distances, job.merges.made[0]
    work = distances.n**2 * distances.work_per_pair
    suits_prim = distances.n <= MOST_ROWS_FOR_PRIM and work <= _MOST_WORK_FOR_PRIM
    formula = distances.formula if isinstance(distances, PointDistances) else None
    if suits_prim and isinstance(formula, BOUNDED_BY_BOXES):
        merge_few_points(job)
    elif suits_prim and isinstance(distances.pairs, MatrixPairs):
        merge_few_rows(job, distances.pairs)
    elif distances.n <= 2 or _suits_matrix(job, few_rows):
        merge_on_matrix(job)
        return
    else:
        merge_by_spanning_tree(job)
    sort_merges(job.merges, first, named_by_lowest_row=False)


def _suits_matrix(job: Job, most_rows: float) -> bool:
    return job.distances.n <= most_rows and job.run.affords(8 * condensed_size(job.distances.n))


def _centroid_factor(job: Job) -> float | None:
    """If the rule works from the points' centroids, return the true costs over theirs."""
    if not isinstance(job.distances, PointDistances):
        return None
    formula, rule = job.distances.formula, job.rule
    if isinstance(rule, rules.Ess | rules.Centroid) or (
        isinstance(rule, rules.Ward) and rule.squares
    ):
        return 1.0 if isinstance(formula, Euclidean) else None
    if isinstance(rule, rules.Average | rules.Ward) and isinstance(formula, SquaredEuclidean):
        return formula.factor
    return None


def _merge_centroids(job: Job, reducible: bool) -> bool:
    """Say whether the merges were made. They are not where the matrix is faster."""
    assert isinstance(job.distances, PointDistances)
    points = job.distances.points
    (n, columns), in_rounds = points.shape, reducible and len(points) > MOST_ROWS_BEFORE_ROUNDS
    # The tree is tried on the kind of sites that it would serve, so that it compiles only once.
    tries_tree = columns > ALWAYS_TREE_COLUMNS
    sites = centroids.centroids_of_rows(job, points, np.ones(n)).sites if tries_tree else None
    plan = plan_search(job.distances, job.run, job.workers if in_rounds else None, sites)
    in_tree, on_screen = plan.in_tree, plan.on_screen
    if not in_rounds:
        # Processor cycles for each row, as measured.
        in_tree = 4 * in_tree + 5000
        on_screen = 5 * on_screen + 4 * n + 120 * columns - 7000
        if n * (12 + columns / 10) < min(in_tree, on_screen) and _suits_matrix(job, np.inf):
            return False
    centroids.merge_centroids(job, points, plan.order, in_rounds, on_screen < in_tree)
    return True
