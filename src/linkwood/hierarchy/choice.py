"""Which engine makes the merges of a rule that has an update formula."""

import numpy as np

from .._runtime.kernel import Array
from ..distance.formulas import BOUNDED_BY_BOXES, Euclidean, SquaredEuclidean
from ..distance.measure import PointDistances
from ..distance.pairs import condensed_size
from ..neighbors.finder import leaf_order, plan_search
from ..tree.build import sort_merges
from . import rules
from .engines import centroids, graph, members
from .engines.matrix import merge_on_matrix
from .engines.prim import merge_few_points
from .engines.spanning import merge_by_spanning_tree
from .job import Job
from .methods import Method
from .weights import without_equal_rows

# Up to these sizes the plain matrix is the fastest, having the least to set up.
MOST_ROWS_BEFORE_SEARCH = 400
MOST_ROWS_BEFORE_SHORTLISTS = 1200
MOST_ROWS_BEFORE_ROUNDS = 3000  # and up to this, the queue on a tree
MOST_WORK_FOR_PRIM = 50_000_000
_SEARCHES_PER_MERGE = 4
_CYCLES_PER_CELL = 30  # of a matrix, in the queue


def merge_freely(job: Job, method: Method) -> None:
    """Leave the job's merges in the greedy order."""
    if isinstance(job.rule, rules.Single) and (points := _few_points(job)):
        first = job.merges.made[0]
        merge_few_points(job, points)
        sort_merges(job.merges, first, named_by_lowest_row=False)
        return
    if isinstance(job.rule, rules.Flexible) or _suits_matrix(job, MOST_ROWS_BEFORE_SEARCH):
        merge_on_matrix(job)
        return
    job = without_equal_rows(job, add_weights=not method.ignores_weight)
    first, factor = job.merges.made[0], _centroid_factor(job)
    if job.distances.n <= 2 or _suits_matrix(job, MOST_ROWS_BEFORE_SEARCH):
        merge_on_matrix(job)
    elif isinstance(job.rule, rules.Single):
        merge_by_spanning_tree(job)
        sort_merges(job.merges, first, named_by_lowest_row=False)
    elif factor and _merge_centroids(job._replace(limit=job.limit / factor), method.reducible):
        job.merges.height[first : job.merges.made[0]] *= factor
        if method.reducible:
            sort_merges(job.merges, first, named_by_lowest_row=True)
    elif not method.reducible or _suits_matrix(job, MOST_ROWS_BEFORE_SHORTLISTS):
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
        graph.merge_adjacent(job, members.members_of_rows(job, job.distances.pairs), edges)


def _few_points(job: Job) -> PointDistances | None:
    distances = job.distances
    if isinstance(distances, PointDistances) and isinstance(distances.formula, BOUNDED_BY_BOXES):
        return distances if distances.n**2 * distances.work_per_pair <= MOST_WORK_FOR_PRIM else None
    return None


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
    points, plan = job.distances.points, plan_search(job.distances, job.run, job.workers)
    order = plan.order
    engine: centroids.Engine = "queue on tree"
    if FORCE:
        engine = FORCE
        if engine == "matrix":
            return False
        order = leaf_order(points, np.arange(len(points)), job.run) if order is None and "tree" in engine else order
    print(plan[1:]) if FORCE == "queue on tree" and SHOW else 0
    centroids.merge_centroids(job, points, order, engine)
    return True
FORCE=None
SHOW=0
