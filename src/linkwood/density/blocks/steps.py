"""The tasks of DBSCAN over cells. Each sees one cell, or the halos of two, whatever the skew.

A parcel holds rows in order. A *piece* is a set of core rows that are joined within their cell, and
is named by its first row. A row's *mark* is its piece or cluster if it is core, else infinity.
"""

from typing import NamedTuple

import numpy as np

from ..._distributed.exchange import Parcel
from ..._runtime.kernel import Array
from ...distance.scale import unscale
from ...neighbors.space import Space
from ...neighbors.visitors import WeightWithin, nearest_sites, weight_within
from ..components import components
from ..dbscan import Census, EarliestCluster, core_clusters, take_census, with_borders
from .reach import Radius


class Rule(NamedTuple):
    radius: Radius
    min_samples: int
    enough: float  # the weight at which counting may stop: never, if some are negative


class Findings(NamedTuple):
    """What another cell adds to some rows."""

    number: Array
    value: Array


_NOTHING = Findings(np.empty(0, np.int64), np.empty(0))


def weigh(ours: Parcel, theirs: Parcel, rule: Rule) -> Findings:
    """Find the weight of their rows around each of ours."""
    if not (len(ours.number) and len(theirs.number)):
        return _NOTHING
    values, *weights = theirs.contents
    space, limit = rule.radius.space(values, ours.contents[0])
    by_site = weights[0][space.row_of[: space.size]] if weights else 1.0
    sums = np.zeros(len(space.row_of))
    _visit_queries(space, WeightWithin(limit, rule.enough, space.padded(by_site, 0.0), sums))
    rows = np.flatnonzero(sums[space.size :])
    return Findings(ours.number[rows], sums[space.size + rows])


def find_pieces(cell: Parcel, *outside: Findings, rule: Rule) -> Array:
    """Return the marks, as pieces."""
    if not len(cell.number):
        return np.empty(0)
    space, limit, census = _census(cell, outside, rule)
    pieces = space.by_row(core_clusters(space, limit, census))
    core = np.flatnonzero(pieces < np.inf)
    order = pieces[core].astype(np.int64)
    # Pieces are numbered by first appearance, so their running maximum steps up at each new one.
    firsts = core[np.flatnonzero(np.diff(np.maximum.accumulate(order), prepend=-1))]
    pieces[core] = cell.number[firsts][order]
    return pieces


def piece_names(cell: Parcel, marks: Array) -> Array:
    return cell.number[marks == cell.number]


def marks_in(halo: Parcel, cell: Parcel, marks: Array) -> Array:
    return marks[np.searchsorted(cell.number, halo.number)]


def link(ours: Parcel, our_marks: Array, theirs: Parcel, their_marks: Array, rule: Rule) -> Array:
    """Return pairs of pieces, enough to join all those that touch across two cells."""
    ends = our_marks < np.inf, their_marks < np.inf
    if not (ends[0].any() and ends[1].any()):
        return np.empty((0, 2), np.int64)
    pieces = np.append(our_marks[ends[0]], their_marks[ends[1]]).astype(np.int64)
    values = np.vstack([ours.contents[0][ends[0]], theirs.contents[0][ends[1]]])
    space, limit = rule.radius.space(values)
    groups = space.by_row(components(space, np.ones(space.size, bool), limit)).astype(np.int64)
    earliest = np.full(groups.max() + 1, pieces.max())
    np.minimum.at(earliest, groups, pieces)
    names, pieces = np.unique(pieces, return_inverse=True)
    pairs = np.unique(np.searchsorted(names, earliest)[groups] * len(names) + pieces)
    return names[np.column_stack(divmod(pairs, len(names)))]


def label_cell(
    cell: Parcel, *outside: Findings, clusters: Array, rule: Rule
) -> tuple[Array, Array]:
    """Given the clusters of its pieces, return what the cell alone says: labels, and marks."""
    if not len(cell.number):
        return np.empty(0), np.empty(0)
    space, limit, census = _census(cell, outside, rule)
    marks = core_clusters(space, limit, census)
    marks[census.is_core] = clusters[marks[census.is_core].astype(np.int64)]
    labels, is_core = with_borders(space, limit, census, marks)
    return np.where(labels >= 0, labels, np.inf), np.where(is_core, labels, np.inf)


def claim(
    ours: Parcel, our_marks: Array, theirs: Parcel, their_marks: Array, rule: Rule
) -> Findings:
    """Find the earliest of their clusters that reaches each of our rows that is not core."""
    queries, cores = our_marks == np.inf, their_marks < np.inf
    if not (queries.any() and cores.any()):
        return _NOTHING
    space, limit = rule.radius.space(theirs.contents[0][cores], ours.contents[0][queries])
    space.set_marks(their_marks[cores][space.row_of[: space.size]])
    found = np.full(len(space.row_of), np.inf)
    _visit_queries(space, EarliestCluster(limit, space.marks, found))
    reached = found[space.size :] < np.inf
    return Findings(ours.number[queries][reached], found[space.size :][reached])


def settle(cell: Parcel, own: tuple[Array, Array], *claims: Findings, edges: Array) -> Parcel:
    """Address the final labels, and which rows are core, to the blocks that the rows came from."""
    labels = own[0].copy()
    for numbers, clusters in claims:
        rows = np.searchsorted(cell.number, numbers)
        labels[rows] = np.minimum(labels[rows], clusters)
    return _homeward(cell, edges, labels, own[1] < np.inf)


def nearest_cores(new: Parcel, fitted: Parcel, marks: Array, radius: Radius) -> Findings:
    """Find [distance, number, cluster] of the nearest core row within the radius of new rows."""
    cores = np.flatnonzero(marks < np.inf)
    if not (len(new.number) and len(cores)):
        return Findings(_NOTHING.number, np.empty((0, 3)))
    space, limit = radius.space(fitted.contents[0][cores], new.contents[0])
    n, rows = space.size, space.row_of[: space.size]
    space.set_marks(rows)
    sites, distances = nearest_sites(space, np.arange(n, len(space.row_of)), limit)
    reached = np.flatnonzero(sites[n:] >= 0)
    nearest, away = cores[rows[sites[n + reached]]], unscale(distances[n + reached], space.exponent)
    found = np.column_stack([away, fitted.number[nearest], marks[nearest]])
    return Findings(new.number[reached], found)


def settle_new(cell: Parcel, *offers: Findings, edges: Array) -> Parcel:
    """Address to each new row's block the cluster of the first of its nearest core rows."""
    best = np.full((len(cell.number), 3), np.inf)
    for numbers, found in offers:
        rows = np.searchsorted(cell.number, numbers)
        away, number = best[rows, 0], best[rows, 1]
        better = (found[:, 0] < away) | ((found[:, 0] == away) & (found[:, 1] < number))
        best[rows[better]] = found[better]
    return _homeward(cell, edges, best[:, 2])


def _homeward(cell: Parcel, edges: Array, labels: Array, *more: Array) -> Parcel:
    blocks = (np.searchsorted(edges, cell.number, side="right") - 1).astype(np.int32)
    return Parcel(
        blocks, cell.number, (np.where(labels < np.inf, labels, -1).astype(np.int64), *more)
    )


def _visit_queries(space: Space, visitor: WeightWithin | EarliestCluster) -> None:
    space.sweep(visitor, np.arange(space.size, len(space.row_of)), None)


def _census(cell: Parcel, outside: tuple[Findings, ...], rule: Rule) -> tuple[Space, float, Census]:
    """Count within the cell, then once more for the rows whose other neighbours may matter."""
    values, *weighted = cell.contents
    weights = weighted[0] if weighted else None
    space, limit = rule.radius.space(values)
    is_core, unlisted, links = take_census(space, limit, rule.min_samples, weights)
    extra = np.zeros(space.size)
    for numbers, sums in outside:
        extra[np.searchsorted(cell.number, numbers)] += sums
    extra = extra[space.row_of]
    in_doubt = np.flatnonzero(np.where(is_core, extra < 0, extra > 0))
    by_site = 1.0 if weights is None else weights[space.row_of]
    inside = weight_within(space, limit, by_site, rule.enough, in_doubt)
    is_core[in_doubt] = inside[in_doubt] + extra[in_doubt] >= rule.min_samples
    unlisted = np.union1d(unlisted, in_doubt)
    return space, limit, Census(is_core, unlisted[~is_core[unlisted]], links)
