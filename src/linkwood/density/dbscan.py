"""DBSCAN (Ester, Kriegel, Sander and Xu 1996), in linear memory whatever the radius."""

import sys
from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel, struct, unsigned
from .._runtime.lanes import Lanes, bits, least, load, where
from ..neighbors.space import GraphSpace, Space
from ..neighbors.visitors import kth_distances, weight_within
from .components import components, numbered
from .links import Links, join_listed, link_pairs

_OUTLYING_SHARE = 0.005  # of the k-distances: a few far rows must not flatten the curve
_PROBES = 256
_MORE_NEIGHBOURS = 5
_MOST_WIDENING = 1.4
_LONGEST_LIST = 100


class CoreClusters(NamedTuple):
    labels: Array
    is_core: Array


class Census(NamedTuple):
    is_core: Array
    unlisted: Array  # the other sites that may have neighbours, unless `links` lists those
    links: Links | None = None


def dbscan(
    space: Space, eps: float, min_samples: int, weights: Array | None, census: Census | None = None
) -> CoreClusters:
    """Cluster by a scaled radius. As if grown one by one from their first core rows, clusters
    are numbered in that order, and the earliest keeps a border row that several reach."""
    limit = space.cost_through(eps)
    census = census or take_census(space, limit, min_samples, weights)
    is_core = census.is_core
    if isinstance(space, GraphSpace):
        labels = np.full(space.size, -1)
        _flood(space.graph, limit, is_core, labels, np.empty(space.size, np.int64))
        return CoreClusters(labels, is_core)
    return with_borders(space, limit, census, core_clusters(space, limit, census))


def core_clusters(space: Space, limit: float, census: Census) -> Array:
    """Return each core site's cluster, numbered by their first rows; infinity for other sites."""
    is_core, _, links = census
    if links is None:
        return components(space, is_core, limit)
    join_listed(links.parent, links.neighbours, is_core)
    return numbered(space, links.parent, is_core)


def with_borders(space: Space, limit: float, census: Census, clusters: Array) -> CoreClusters:
    """Extend the core sites' `clusters`, in place, to the other sites that they reach."""
    if census.links is not None:
        others = np.flatnonzero(~census.is_core)
        clusters[others] = clusters[census.links.neighbours[others]].min(axis=1, initial=np.inf)
    elif len(census.unlisted):
        space.set_marks(clusters)
        visitor = EarliestCluster(limit, space.marks, clusters)
        space.sweep(visitor, census.unlisted, "Finding borders")
    result = CoreClusters(np.empty(space.size, np.int64), np.empty(space.size, bool))
    _put_in_row_order(clusters, census.is_core, space.row_of, result)
    return result


def take_census(space: Space, limit: float, min_samples: int, weights: Array | None) -> Census:
    if weights is not None:
        enough = min_samples if weights.min() >= 0 else np.inf
        is_core = weight_within(space, limit, weights[space.row_of], enough) >= min_samples
        return Census(is_core, np.flatnonzero(~is_core))
    if not space.is_local and min_samples <= _LONGEST_LIST:
        links = link_pairs(space, limit, np.ones(space.size, bool), min_samples - 1)
        return Census(links.counts >= min_samples - 1, np.empty(0, np.int64), links)
    counts = weight_within(space, limit, enough=min_samples)
    return Census(counts >= min_samples, np.flatnonzero((counts < min_samples) & (counts > 1)))


def automatic_radius(space: Space, min_samples: int) -> tuple[float, Census | None]:
    """Return a scaled radius, and the census at it if the choice has shown all that one would."""
    k = min(max(min_samples, 2), space.size)
    reaches = kth_distances(space, k, np.arange(space.size))
    eps = _radius_from(reaches, k, space)
    is_core, is_known = reaches <= eps, k == min_samples and space.is_local
    return eps, Census(is_core, np.flatnonzero(~is_core)) if is_known else None


def _radius_from(reaches: Array, k: int, space: Space) -> float:
    """Return the k-distance at which their sorted curve lies farthest below its chord, or
    somewhat more where the data has little noise."""
    curve = np.sort(reaches[reaches < np.inf])
    if not curve.any():  # every row has enough equals, so any radius makes it core
        return sys.float_info.min
    body = curve[: len(curve) - int(_OUTLYING_SHARE * len(curve))]
    knee = body[np.argmax(np.linspace(body[0], body[-1], len(body)) - body)]
    if knee == 0:
        return float(curve[curve > 0][0])
    # At the knee, thin shapes break where chance leaves a gap; beyond it, noise builds bridges.
    # The rows past the knee are no noise if room for a few more neighbours makes most of them core.
    probes = np.flatnonzero((reaches > 0) & (reaches < np.inf))[:: space.size // _PROBES + 1].copy()
    farther = kth_distances(space, min(k + _MORE_NEIGHBOURS, space.size), probes)
    growth = np.minimum(farther / _MOST_WIDENING, reaches[probes]) / reaches[probes]
    wider = knee * _MOST_WIDENING * np.median(growth)
    return float(wider if 2 * (curve > wider).sum() < (curve > knee).sum() else knee)


@struct
class EarliestCluster(NamedTuple):
    limit: float
    marks: Array
    found: Array

    def bound(self, query: int) -> float:
        return self.limit

    def wants(self, query: int, floors: Lanes, low: Lanes, high: Lanes) -> int:
        return bits(low < self.found[unsigned(query)])

    def take(self, query: int, first: int, costs: Lanes, near: int) -> None:
        self.found[query] = least(where(costs < np.inf, load(self.marks, first), np.inf))


@kernel
def _put_in_row_order(clusters: Array, is_core: Array, row_of: Array, into: CoreClusters) -> None:
    for site, cluster in enumerate(clusters):
        row = unsigned(row_of[site])
        into.labels[row], into.is_core[row] = cluster if cluster < np.inf else -1, is_core[site]


@kernel
def _flood(
    graph: tuple[Array, Array, Array], limit: float, is_core: Array, labels: Array, stack: Array
) -> None:
    """Grow the clusters in turn, since a graph of nearest neighbours may lead one way only."""
    row_start, column, distance = graph
    cluster = 0
    for seed in range(len(labels)):
        if labels[seed] >= 0 or not is_core[seed]:
            continue
        labels[seed], stack[0], waiting = cluster, seed, 1
        while waiting:
            waiting -= 1
            row = stack[waiting]
            for entry in range(row_start[row], row_start[row + 1]):
                other = column[entry]
                if distance[entry] < limit and labels[other] < 0:
                    labels[other], stack[waiting] = cluster, other
                    waiting += is_core[other]
        cluster += 1
