"""CHAMELEON from distances to labels: the graph, its parts, their merges, and where to stop."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ..._structures.forest import find_root, unite
from ..._validate import Names
from ...distance.measure import Distances
from ...neighbors.finder import RowFinder
from ...neighbors.k_nearest import islands, nearest_neighbours, relative_spacing
from ...neighbors.shortlists import new_shortlists
from ...tree.build import Merges, linkage_matrix, new_merges
from ..engines.spanning import merge_by_spanning_tree
from ..job import Job
from ..rules import Single
from .cuts import Cutter
from .graph import bundle_rows, neighbour_graph
from .merging import merge_parts
from .metis import Metis

_MOST_WORK_FOR_ALL_PAIRS = 20_000_000
_PARTS = 100
_PARTS_PER_CLUSTER = 8
_BUNDLES_PER_PART = 12  # at least
_SMALL_SHARE = 0.15  # of the mean cluster size, or of a smaller island
_SMALLEST_ISLAND = 0.2  # of the mean cluster size; a smaller island is judged as if this large


class Settings(NamedTuple):
    n_clusters: int
    n_neighbors: int | None
    alpha: float
    n_parts: int | None
    outlier_factor: float
    min_cluster_size: int | None
    seed: int


class Result(NamedTuple):
    labels: Array
    clustered: Array  # False where the label is that of the nearest row that was
    parts: Array  # -1 for the rows that were set aside
    linkage: Array  # of the parts
    n_neighbors: int


def chameleon(
    distances: Distances, repeats: Array, settings: Settings, metis: Metis, run: Run
) -> Result:
    """Cluster at least two rows, and at least `n_clusters`. Row i stands for repeats[i] rows."""
    n, wanted = distances.n, settings.n_clusters
    k = min(settings.n_neighbors or max(min(round(2 * math.log(n)), n // (2 * wanted)), 1), n - 1)
    if n * n * distances.work_per_pair <= _MOST_WORK_FOR_ALL_PAIRS:
        # Beside METIS they are soon read, and the other searches are slow to compile.
        distances = Distances(distances.pairs, n, 0, Names(), distances.work_per_pair)
    finder = RowFinder(distances, run)
    neighbours = nearest_neighbours(distances, finder, k, run)
    repeats, island = repeats[finder.row_of], islands(neighbours)
    kept = relative_spacing(neighbours, run) <= settings.outlier_factor
    if np.count_nonzero(kept) < wanted:
        kept[:] = True

    n_kept = int(np.count_nonzero(kept))
    usual = min(max(_PARTS, _PARTS_PER_CLUSTER * wanted), max(n_kept // k, 2 * wanted))
    n_parts = settings.n_parts or usual
    bundled = min(n_kept // (n_parts * _BUNDLES_PER_PART), k // 2)
    vertex = bundle_rows(neighbours, kept, max(bundled, 1))
    graph = neighbour_graph(neighbours, vertex)
    del neighbours
    cutter = Cutter(graph, metis, settings.seed)
    part_of_vertex = cutter.parts(n_parts)
    if part_of_vertex.max() + 1 < wanted:
        part_of_vertex = np.arange(len(part_of_vertex))
    merges = merge_parts(graph, part_of_vertex, cutter, settings.alpha, run)

    part = np.where(kept, part_of_vertex[vertex], -1)
    sizes = np.bincount(part[kept], repeats[kept])
    least = np.empty(len(sizes))
    least[part[kept]] = settings.min_cluster_size or _least_sizes(
        island[kept], repeats[kept], wanted
    )
    cluster = _large_clusters(merges, sizes, least, wanted)
    clustered = kept & (cluster[part] >= 0)
    labels = _spread(np.where(clustered, cluster[part], -1), finder)
    site_of = np.empty(n, np.int64)
    site_of[finder.row_of] = np.arange(n)
    labels = labels[site_of]
    if (surplus := len(np.unique(cluster[cluster >= 0])) - wanted) > 0:
        labels = _join_nearest(labels, surplus, distances, merges, run)
    return Result(labels, clustered[site_of], part[site_of], linkage_matrix(merges), k)


def _least_sizes(island: Array, repeats: Array, wanted: int) -> Array:
    """Return, for each row, the size from which a group that holds it counts as a cluster."""
    mean, own = repeats.sum() / wanted, np.bincount(island, repeats)[island]
    return _SMALL_SHARE * np.clip(own, _SMALLEST_ISLAND * mean, mean)


def _large_clusters(merges: Merges, sizes: Array, least: Array, wanted: int) -> Array:
    """Name each part's cluster at the last step that has enough large ones; -1 in a small one.

    They are more than `wanted` only if no two touch. If no step has enough, smaller ones count.
    """
    steps = merges.rows[: merges.made[0]].tolist()
    while (last := _last_step_with(wanted, steps, sizes.tolist(), least.tolist())) < 0:
        least = least * 0.8
    cluster = np.arange(len(sizes))
    for kept, gone in reversed(steps[:last]):
        cluster[gone] = cluster[kept]
    return np.where(np.bincount(cluster, sizes)[cluster] >= least[cluster], cluster, -1)


def _last_step_with(wanted: int, steps: list[Any], sizes: list[float], least: list[float]) -> int:
    large = sum(size >= bar for size, bar in zip(sizes, least))
    last = 0 if large >= wanted else -1
    for step, (kept, gone) in enumerate(steps, start=1):
        large -= (sizes[kept] >= least[kept]) + (sizes[gone] >= least[gone])
        sizes[kept] += sizes[gone]
        large += sizes[kept] >= least[kept]
        if large >= wanted:
            last = step
    return last


def _spread(labels: Array, finder: RowFinder) -> Array:
    """Give each site without a label that of the nearest site with one."""
    asking = np.flatnonzero(labels < 0)
    if len(asking):
        finder.relabel(labels < 0)
        lists = new_shortlists(finder.row_of, 1 if finder.is_local else 4)
        finder.search(asking, lists)
        labels[asking] = labels[lists.item[asking, 0]]
    return labels


def _join_nearest(
    labels: Array, joins: int, distances: Distances, merges: Merges, run: Run
) -> Array:
    """Join clusters that no edge connects by single linkage, and record it at infinite height."""
    n, parent = distances.n, np.arange(labels.max() + 1)
    spanning = new_merges(n)
    merge_by_spanning_tree(
        Job(Single(), distances, np.ones(n), np.arange(n), np.inf, spanning, run)
    )
    ends = labels[spanning.rows]
    across = np.flatnonzero(ends[:, 0] != ends[:, 1])
    for a, b in ends[across[np.argsort(spanning.height[across], kind="stable")]].tolist():
        if joins and unite(parent, a, b):
            merges.record(a, b, np.inf)
            joins -= 1
    return np.array([find_root(parent, label) for label in range(len(parent))])[labels]
