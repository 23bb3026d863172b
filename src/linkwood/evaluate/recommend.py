"""From the clusterings of some rows to the number of clusters that they support."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from ..tree.tree import Tree
from .chance import STRONG_SILHOUETTE, beats_chance
from .cuts import Cuts, ward_cuts
from .scored import Scored
from .scores import calinski_harabasz, ess_of_cuts, silhouettes_of
from .valleys import finest_apart

_USUAL_REACH = 10
_FIRST_SURVEY = 24
_ROWS_PER_SURVEYED_CLUSTER = 25
_MOST_CLUSTERS = 500
_CLEAR_PEAK = 1.1  # of Calinski-Harabasz, over its value at half as many clusters again
_CLEAR_JUMP = 2.0  # from one k to the next, in that score or in single linkage's height
_LEAST_SHARE = 0.02
_PARSIMONY = 0.07  # twice the clusters must raise the silhouette by a twentieth
_LEAST_MEAN_SIZE = 5  # smaller clusters have good silhouettes by chance, though not strong ones


class Verdict(NamedTuple):
    best: int
    best_split: int | None
    reason: str
    counts: list[int]
    cuts: list[Array]
    silhouettes: Array


def recommend(
    scored: Scored,
    cuts: Cuts,
    tree: Tree | None,
    wanted: Sequence[int] | None,
    generator: np.random.Generator,
    run: Run,
) -> Verdict:
    """Take the best silhouette among the cuts that are at least as fine as the valleys show.

    Silhouettes alone lump together clusters that lie near one another, and never say 1.
    """
    coordinates, n = scored.coordinates, len(scored.rows)
    most = min(max(n // 2, min(n - 1, 2), 1), _MOST_CLUSTERS)
    varies = n > 2 and bool(coordinates.any())
    apart = peak = 1
    if varies:  # without a tree of the method's own, Ward's shows cheaply how far to look
        apart, peak = _survey(coordinates, cuts if tree else ward_cuts(coordinates, run), most)
    isolated = _isolated_count(tree, cuts, most) if tree and tree.method == "single" else 1
    reach = min(most, max(_USUAL_REACH, _beyond(max(apart, peak, isolated))))
    has_clusters = varies and (
        max(apart, isolated) > 1 or beats_chance(coordinates, reach, generator, run)
    )
    while True:
        counts = list(wanted or range(1, reach + 1))
        labels = cuts(counts)
        widths = silhouettes_of(scored.distances, labels, scored.weights, run)
        means = np.average(widths, axis=1, weights=scored.weights)
        if not has_clusters and counts[0] == 1:
            reason = "No split is clearer than in random data of the same shape."
            split = _best(counts, widths, scored, 2) if varies and len(counts) > 1 else None
            reason += f" To split it anyway, k = {split} does best." if split else ""
            return Verdict(1, split, reason, counts, labels, means)
        if isolated > 1 and isolated in counts:
            reason = f"Wide gaps part {isolated} clusters."
            return Verdict(isolated, isolated, reason, counts, labels, means)
        if varies and (wanted or not tree):
            apart = finest_apart(coordinates, counts, labels)
        best = _best(counts, widths, scored, apart)
        if wanted or best < reach - 1 or reach == most:
            reason = _reason(best, counts, means, has_clusters)
            return Verdict(best, best if best > 1 else None, reason, counts, labels, means)
        reach = min(most, 2 * reach)


def _best(counts: list[int], widths: list[Array], scored: Scored, least: int) -> int:
    # Setting a misfit row on its own lifts its silhouette to 0, which must earn nothing.
    merits = np.average(np.maximum(widths, 0.0), axis=1, weights=scored.weights)
    merits = np.nan_to_num(merits * np.power(counts, -_PARSIMONY), nan=-1.0)
    many = max(len(scored.rows) // _LEAST_MEAN_SIZE, least, 2)
    is_sound = (np.array(counts) <= many) | (np.mean(widths, axis=1) >= STRONG_SILHOUETTE)
    return counts[np.lexsort((-merits, ~is_sound, np.array(counts) < least))[0]]


def _reason(best: int, counts: list[int], means: Array, has_clusters: bool) -> str:
    highest, own = counts[np.nan_to_num(means, nan=-1.0).argmax()], means[counts.index(best)]
    if own != own:
        return "No cut with more than one cluster was scored."
    if not has_clusters:
        return f"k = {best} has the best silhouette ({own:.2f}), but no better than random data's."
    if best == highest:
        return f"k = {best} has the best silhouette ({own:.2f})."
    if best < highest:
        return f"k = {best} has a silhouette of {own:.2f}, and more clusters add little."
    return (
        f"k = {best} has the best silhouette ({own:.2f}) of the cuts that keep distinct clusters "
        f"apart; k = {highest} scores higher by joining some."
    )


def _beyond(k: int) -> int:
    return k + max(3, k // 4)


def _survey(coordinates: Array, cuts: Cuts, most: int) -> tuple[int, int]:
    """Return the finest count that valleys support, and that of a clear Calinski-Harabasz peak."""
    n = len(coordinates)
    reach = min(most, max(_FIRST_SURVEY, n // _ROWS_PER_SURVEYED_CLUSTER))
    while True:
        counts = np.arange(1, reach + 1)
        labels = cuts(counts.tolist())
        ess = ess_of_cuts(coordinates, labels)
        ratios = np.nan_to_num(calinski_harabasz(ess, ess[0], counts, n), posinf=0.0)
        apart, peak = finest_apart(coordinates, counts.tolist(), labels), int(ratios.argmax()) + 1
        if _beyond(apart) <= reach or reach == most:
            is_clear = ratios[peak - 1] > _CLEAR_PEAK * ratios[min(3 * peak // 2, reach - 1)]
            is_sharp = ratios[peak - 1] > _CLEAR_JUMP * ratios[peak - 2]
            return apart, peak if is_clear or is_sharp else 1
        reach = min(most, 2 * reach)


def _isolated_count(tree: Tree, cuts: Cuts, most: int) -> int:
    """Return the count under the greatest jump in height, if that is clear and parts more than
    stray rows. Single linkage finds shapes, such as rings, that no score here can judge."""
    heights = np.sort(tree.linkage[:, 2])[::-1][: min(most, _FIRST_SURVEY)]
    with np.errstate(divide="ignore", invalid="ignore"):
        jumps = np.nan_to_num(heights[:-1] / heights[1:], posinf=0.0)
    counts = (np.flatnonzero(jumps >= _CLEAR_JUMP) + 2).tolist()
    best, most_found = 1, 1
    for k, codes in zip(counts, cuts(counts) if counts else []):
        found = int(np.count_nonzero(np.bincount(codes) >= max(5, _LEAST_SHARE * len(codes))))
        if found > most_found:
            best, most_found = k, found
    return best
