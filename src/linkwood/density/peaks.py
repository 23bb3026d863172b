"""Clustering by density peaks (Rodriguez and Laio 2014), in linear memory."""

import math
from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.run import Run, spans_by_work
from .._structures.forest import find_root
from ..distance.measure import Distances
from ..distance.pairs import Pairs
from ..distance.pairwise import condensed_matrix
from ..neighbors.space import Space
from ..neighbors.visitors import nearest_sites, weight_within
from .gaussian import gaussian_sums

_QUANTILE = 0.02
_MOST_ROWS_FOR_ALL_PAIRS = 1500
_SAMPLED_PAIRS = 2**18
_HEAD_START = 3  # of the densest row, whose delta reaches to the far edge of the data
_WIDEST_STEP = 2  # in cutoffs, on a way between peaks
_LEAST_PROMINENCE = 0.1  # lest the widest gap lie among bumps of next to none


class DecisionGraph(NamedTuple):
    """All by row, and in scaled distances."""

    rho: Array
    delta: Array
    denser: Array  # the nearest denser row; -1 for the densest
    order: Array  # the rows from the densest down


def default_cutoff(distances: Distances, random: np.random.RandomState, run: Run) -> float:
    """Return the 2% quantile of the scaled distances, or if it is zero, of those above zero."""
    n = distances.n
    if n <= _MOST_ROWS_FOR_ALL_PAIRS:
        sample = condensed_matrix(distances, run, "Give a cutoff.")
    else:
        draw = np.random.default_rng(random.randint(2**31)).integers
        firsts, seconds = draw(n, size=_SAMPLED_PAIRS), draw(n - 1, size=_SAMPLED_PAIRS)
        seconds += seconds >= firsts
        sample = _between(distances, firsts, seconds, run)
    if not sample.any():
        sample = _from_row(distances, 0, run)
    if not sample.any():  # all rows are equal, and any cutoff will do
        return math.ldexp(1.0, distances.exponent)
    zeros = np.count_nonzero(sample == 0)
    is_zero = zeros > math.ceil(_QUANTILE * (len(sample) - 1))
    return _low_quantile(sample[sample > 0] if is_zero else sample)


def _low_quantile(values: Array) -> float:
    """As np.quantile, whose selection of several places at once is many times slower."""
    place, beyond = divmod(_QUANTILE * (len(values) - 1), 1)
    below, above = np.split(np.partition(values, int(place)), [int(place) + 1])
    return float(below[-1] + beyond * (above.min() - below[-1]) if beyond else below[-1])


def decision_graph(
    distances: Distances, space: Space, cutoff: float, gaussian: bool
) -> DecisionGraph:
    if gaussian:
        rho = space.by_row(gaussian_sums(space, cutoff))
    else:
        firsts, run_of = space.runs_of_equals()
        counts = weight_within(space, space.cost_below(cutoff), queries=firsts)
        rho = space.by_row(counts[firsts][run_of] - 1)
    order = np.argsort(-rho, kind="stable")
    rank = np.empty(space.size)
    rank[order] = np.arange(space.size)
    space.set_marks(rank[space.row_of])
    sites, delta = nearest_sites(space, below=space.marks[: space.size])
    delta, denser = space.by_row(delta), space.by_row(space.row_of[sites])
    delta[order[0]], denser[order[0]] = _from_row(distances, order[0], space.run).max(), -1
    return DecisionGraph(rho, delta, denser, order)


def most_prominent(graph: DecisionGraph, count: int) -> Array:
    """Return the `count` rows of greatest rho x delta."""
    return graph.order[_leading(graph.rho[graph.order], graph.delta[graph.order], count)[0]]


def standing_out(graph: DecisionGraph, space: Space, cutoff: float) -> Array:
    """Return the rows above the widest gap in delta times prominence times a root of their number
    of followers.

    Unlike rho, that number tells the centre of a sparse cluster from an outlier, and is not
    high for the lesser peaks of a dense one. Prominence tells it from a bump on a plateau.
    """
    n, delta = len(graph.order), graph.delta[graph.order]
    followers = np.zeros(n, np.int64)
    _count_followers(graph.order, graph.denser, followers)
    delta[0] = min(delta[0], _reach_without_outliers(graph))
    # Far down the list, products fall away by great factors that say nothing about clusters.
    most = min(4 * math.isqrt(n), n // 3) + 1
    leading, products = _leading(np.cbrt(followers[graph.order]), delta, most)
    peaks = np.union1d(0, leading)
    products *= _prominence(graph, graph.order[peaks], space, cutoff)[peaks.searchsorted(leading)]
    ranking = np.argsort(-products, kind="stable")
    return graph.order[np.union1d(0, leading[ranking[: _count_above_gap(products[ranking])]])]


def _prominence(graph: DecisionGraph, peaks: Array, space: Space, cutoff: float) -> Array:
    """Return the share of its density that must be given up on the way from each of the
    descending `peaks` to an earlier one."""
    hill_of = np.full(space.size, -1)
    hill_of[peaks] = np.arange(len(peaks))
    _inherit(graph.order, graph.denser, hill_of)
    steps = np.column_stack(_border_pairs(space, hill_of, _WIDEST_STEP * cutoff))
    heights, saddles = graph.rho[steps].min(axis=1), np.zeros(len(peaks))
    descending = np.argsort(-heights)
    _find_saddles(hill_of[steps[descending]], heights[descending], np.arange(len(peaks)), saddles)
    kept = saddles / np.maximum(graph.rho[peaks], math.ulp(0.0))
    return np.maximum(1 - kept, _LEAST_PROMINENCE)


def _leading(weight: Array, delta: Array, count: int) -> tuple[Array, Array]:
    """Return the places of the greatest products, and those in proportion.

    Of equal products the greater delta comes first, and then the earlier place.
    """
    products = weight * (delta / (delta.max() or 1.0))
    places = np.flatnonzero(products >= np.partition(products, -count)[-count])
    places = places[np.lexsort((-delta[places], -products[places]))][:count]
    return places, products[places]


def _reach_without_outliers(graph: DecisionGraph) -> float:
    """Bound the densest row's distance to all that have neighbours, by their paths up to it."""
    top = graph.order[0]
    above, length = graph.denser.copy(), graph.delta.copy()
    above[top], length[top] = top, 0.0
    while (above != top).any():
        above, length = above[above], length + length[above]
    return float(length[graph.rho >= 1].max(initial=0.0)) or np.inf


def _count_above_gap(products: Array) -> int:
    with np.errstate(all="ignore"):
        ratios = np.nan_to_num(products[:-1] / products[1:], nan=0.0, posinf=np.inf)
    ratios[:1] /= _HEAD_START
    return 1 + int(ratios.argmax()) if len(ratios) else 1


def follow_to_centres(graph: DecisionGraph, centres: Array) -> tuple[Array, Array]:
    """Return the labels, numbered by first appearance, and the centres in that order."""
    labels = np.full(len(graph.rho), -1)
    if len(centres) == 0:
        return labels, centres
    labels[centres] = np.arange(len(centres))
    _inherit(graph.order, graph.denser, labels)
    first_row = np.full(len(centres), len(labels))
    np.minimum.at(first_row, labels, np.arange(len(labels)))
    appearance = first_row.argsort()
    return appearance.argsort()[labels], centres[appearance]


def halo_rows(space: Space, rho: Array, labels: Array, cutoff: float) -> Array:
    """Say which rows are no denser than their cluster's border: its rows that lie within the
    cutoff of another cluster."""
    border, _ = _border_pairs(space, labels, cutoff)
    border_density = np.full(labels.max() + 2, -np.inf)
    np.maximum.at(border_density, labels[border], rho[border])
    return rho <= border_density[labels]


def _border_pairs(space: Space, labels: Array, radius: float) -> tuple[Array, Array]:
    """Return the rows that lie within the radius of another cluster, and their nearest there."""
    space.set_marks(labels[space.row_of])
    own, limit = space.marks[: space.size], space.cost_below(radius)
    sites, _ = nearest_sites(space, limit=limit, other_than=own, break_ties=False)
    return space.row_of[sites >= 0], space.row_of[sites[sites >= 0]]


def _from_row(distances: Distances, row: int, run: Run) -> Array:
    return _between(distances, np.full(distances.n, row), np.arange(distances.n), run)


def _between(distances: Distances, firsts: Array, seconds: Array, run: Run) -> Array:
    pairs, found = distances.pairs, np.empty(len(firsts))
    parts = spans_by_work(len(found), 8 * distances.work_per_pair)
    run.map(_measure_pairs, [(pairs, firsts[a:b], seconds[a:b], found[a:b]) for a, b in parts])
    return found


@kernel
def _measure_pairs(pairs: Pairs, firsts: Array, seconds: Array, found: Array) -> None:
    for pair in range(len(found)):
        found[pair] = pairs.between(firsts[pair], seconds[pair])


@kernel
def _count_followers(order: Array, denser: Array, followers: Array) -> None:
    for place in range(len(order) - 1, 0, -1):
        followers[denser[order[place]]] += followers[order[place]] + 1


@kernel
def _find_saddles(hills: Array, heights: Array, highest: Array, saddles: Array) -> None:
    """Join pairs of hills from the highest step down, and note where each meets an earlier one."""
    for step, height in enumerate(heights):
        a, b = find_root(highest, hills[step, 0]), find_root(highest, hills[step, 1])
        if a != b:
            highest[max(a, b)], saddles[max(a, b)] = min(a, b), height


@kernel
def _inherit(order: Array, denser: Array, labels: Array) -> None:
    for row in order:
        if labels[row] < 0:
            labels[row] = labels[denser[row]]
