"""CURE on a sample: partitions, two eliminations of outliers, and the tree."""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ..._validate import Names
from ...distance.formulas import SquaredEuclidean
from ...distance.measure import Distances, PointDistances
from ...neighbors.finder import ALWAYS_TREE_COLUMNS, RowFinder
from ...neighbors.k_nearest import islands, nearest_neighbours
from ...tree.build import Merges, linkage_matrix, new_merges
from ..duplicates import first_equal_rows
from .clusters import Clusters, Sample, cluster_of_rows, new_sample, single_rows
from .merging import Merger

_FIRST_REDUCTION = 3  # the paper's q: partitions are merged until a third of their rows are left
_LATE_CLUSTERS = 3  # for each one wanted, at the second elimination
_NEIGHBOURS = 6
_MOST_ROWS_FOR_ALL_PAIRS = 500, 5000  # narrow ones, and wide
_SMALL_SHARE = 0.05  # of the mean size of the wanted clusters


class Settings(NamedTuple):
    n_clusters: int
    n_representatives: int
    shrink: float
    n_partitions: int
    remove_outliers: bool


class Result(NamedTuple):
    labels: Array  # -1 for the outliers
    representatives: Array
    representative_labels: Array
    linkage: Array  # of the rows that are no outliers


def cure(points: Array, settings: Settings, random: np.random.RandomState, run: Run) -> Result:
    """Cluster rows whose squared distances fit in float64."""
    host = first_equal_rows(points, run)
    sizes = np.bincount(host, minlength=len(host))
    distinct, repeats = np.flatnonzero(sizes), np.flatnonzero(sizes == 0)
    sample, k = new_sample(points[distinct], settings.shrink), settings.n_clusters
    merger, places = Merger(sample, run), min(settings.n_representatives, len(distinct))
    clusters = single_rows(sample, sizes[distinct], places)

    late = _LATE_CLUSTERS * k
    if partitions := _partitions(clusters, settings.n_partitions, _FIRST_REDUCTION * late, random):
        counts = [len(partition.name) // _FIRST_REDUCTION for partition in partitions]
        clusters = merger.merge_apart(partitions, counts)
        if settings.remove_outliers:
            lone = _lone_outliers(sample, clusters, run)
            clusters = merger.merge_down(_without(clusters, lone, late), late)
            small = clusters.size < _SMALL_SHARE * clusters.size.sum() / k
            clusters = _without(clusters, small, k)
    clusters = merger.merge_down(clusters, k)

    clusters = clusters.take(np.argsort(clusters.name))
    labels = cluster_of_rows(sample, clusters)[np.searchsorted(distinct, host)]
    owners, place = np.nonzero(clusters.scattered >= 0)
    representatives = sample.shrunk[clusters.scattered[owners, place]]
    merger.merge_down(clusters, 1)
    merges, (pairs, heights, (made,)) = new_merges(len(points)), merger.merges
    merges.record_all(host[repeats], repeats, 0.0)
    merges.record_all(distinct[pairs[:made, 0]], distinct[pairs[:made, 1]], heights[:made])
    return Result(labels, representatives, owners, _linkage_of(labels >= 0, merges))


def _partitions(
    clusters: Clusters, wanted: int, least_size: int, random: np.random.RandomState
) -> list[Clusters]:
    """Deal the rows out at random, to fewer partitions or none if they would be too small."""
    count = min(wanted, len(clusters.name) // least_size)
    if count <= 1:
        return [clusters] * count
    dealt = np.array_split(random.permutation(len(clusters.name)), count)
    return [clusters.take(np.sort(rows)) for rows in dealt]


def _lone_outliers(sample: Sample, clusters: Clusters, run: Run) -> Array:
    """Mark the clusters that are still single rows, unless they make up a sparse cluster.

    That is an island of the nearest-neighbour graph on which most rows are still alone.
    """
    n, columns = sample.points.shape
    distances: Distances = PointDistances(SquaredEuclidean(1.0), sample.points, 0, Names())
    if n <= _MOST_ROWS_FOR_ALL_PAIRS[columns > ALWAYS_TREE_COLUMNS]:
        # Beside the merging, all pairs are soon read, and the other searches are slow to compile.
        distances = Distances(distances.pairs, n, 0, Names(), distances.work_per_pair)
    finder, island = RowFinder(distances, run), np.empty(n, np.int64)
    island[finder.row_of] = islands(nearest_neighbours(distances, finder, _NEIGHBOURS, run))
    own, lone = island[clusters.name], clusters.size == 1
    lone_rows, all_rows = np.bincount(own, lone)[own], np.bincount(own, clusters.size)[own]
    return lone & (2 * lone_rows < all_rows)


def _without(clusters: Clusters, outliers: Array, spared: int) -> Clusters:
    """Drop the outliers, but never the `spared` largest clusters."""
    kept = ~outliers
    kept[np.lexsort((clusters.name, -clusters.size))[:spared]] = True
    return clusters.take(kept)


def _linkage_of(kept: Array, merges: Merges) -> Array:
    made = merges.made[0]
    steps = np.flatnonzero(kept[merges.rows[:made, 0]])
    leaves = (np.cumsum(kept) - 1)[merges.rows[steps]]
    return linkage_matrix(Merges(leaves, np.sqrt(merges.height[steps]), np.array([len(steps)])))
