"""Which clusters stand apart, with thinly filled space between them.

A cloud with one peak has no valley in any direction, whatever its shape or tails, so this needs
no model of what structureless data looks like.
"""

import math
from collections.abc import Sequence

import numpy as np

from .._runtime.kernel import Array
from ..distance.products import row_squares
from .labels import members_of

_LEAST_ROWS = 3  # fewer have no density
_MOST_STRAY = 0.2  # the share of rows in smaller clusters
_ROWS_PER_AXIS = 20  # with fewer, some direction parts any two sets of rows
_WITHIN_TUBE = 0.95  # the share of either cluster
_CORE_MARGINS = (0.04, 0.2)  # shares of a cluster that lie on either side of a core
_NARROWEST_CORE = 1e-3  # of the valley, so that equal rows are not infinitely dense
_EVIDENCE_AMONG_MANY = 2.3


def finest_apart(coordinates: Array, counts: Sequence[int], cuts: Sequence[Array]) -> int:
    """Return the count whose cut has the most clusters that stand apart from their nearest
    neighbour, less those that do not. It is 1 if in no cut nearly all do."""
    evidence: dict[tuple[int, int], float] = {}
    centres: dict[int, Array] = {}
    best, best_score, squares = 1, 1, row_squares(coordinates)
    for k, codes in zip(counts, cuts):
        groups = [rows for rows in members_of(codes) if len(rows) >= _LEAST_ROWS]
        if len(groups) <= best_score or sum(map(len, groups)) < (1 - _MOST_STRAY) * len(codes):
            continue
        keys = [hash(rows.tobytes()) for rows in groups]
        for key, rows in zip(keys, groups):
            if key not in centres:
                centres[key] = coordinates[rows].mean(axis=0)
        score, needed = len(groups), _evidence_needed(groups)
        for a, b in enumerate(_nearest_others(np.array([centres[key] for key in keys]))):
            pair = min(keys[a], keys[b]), max(keys[a], keys[b])
            if pair not in evidence:
                evidence[pair] = _evidence_between(coordinates, squares, groups[a], groups[b])
            score -= 2 * (evidence[pair] < needed)
            if score <= max(best_score, len(groups) / 2):
                break
        else:
            best, best_score = k, score
    return best


def _evidence_needed(groups: Sequence[Array]) -> float:
    """A lone valley must beat 99 in 100 of uniform tables. Several vouch for one another."""
    if len(groups) > 2:
        return _EVIDENCE_AMONG_MANY
    return min(0.8 * math.log(sum(map(len, groups))) - 0.5, 4.5)


def _nearest_others(centres: Array) -> list[int]:
    squares = row_squares(centres) - 2 * centres @ centres.T
    np.fill_diagonal(squares, np.inf)
    nearest: list[int] = squares.argmin(axis=1).tolist()
    return nearest


def _evidence_between(coordinates: Array, squares: Array, first: Array, second: Array) -> float:
    """Look along a tube through both clusters, at all the rows in it: two pieces of one cloud may
    touch by a narrow neck, but other pieces then fill the space around it."""
    origin = coordinates[first].mean(axis=0)
    step = coordinates[second].mean(axis=0) - origin
    direction = _discriminant(coordinates[np.concatenate([first, second])], step)
    if not step @ direction > 0:
        return -math.inf
    axes = np.array([direction / (step @ direction), step, origin])
    along, on_step, on_origin = axes @ coordinates.T - (axes @ origin)[:, None]
    aside = squares - 2 * on_origin - along * (2 * on_step - along * (step @ step))
    radii = [np.sort(aside[rows])[int(_WITHIN_TUBE * len(rows))] for rows in (first, second)]
    inside = aside <= min(radii)
    inside[first], inside[second] = aside[first] <= radii[0], aside[second] <= radii[1]
    low, high = (np.sort(along[rows[inside[rows]]]) for rows in (first, second))
    return _valley_evidence(low, high, np.sort(along[inside]))


def _discriminant(rows: Array, step: Array) -> Array:
    """Return Fisher's direction, within as many principal axes as the rows can support."""
    rows = rows - rows.mean(axis=0)
    kept, is_short = slice(-max(len(rows) // _ROWS_PER_AXIS, 1), None), len(rows) < len(step)
    variances, axes = np.linalg.eigh(rows @ rows.T if is_short else rows.T @ rows)
    variances, axes = variances[kept], axes[:, kept]
    floor = 1e-3 * variances[-1] or 1.0
    if is_short:  # the smaller matrix has the same variances
        axes = rows.T @ axes / np.sqrt(np.where(variances > 1e-9 * floor, variances, np.inf))
    return axes @ (step @ axes / (variances + floor))


def _valley_evidence(low: Array, high: Array, values: Array) -> float:
    """Return the evidence that `values` are sparser somewhere between two groups of them than in
    the core of either: a log-likelihood ratio, less an allowance for the search. All are sorted."""
    between = values[(values >= low[len(low) // 2]) & (values <= high[(len(high) - 1) // 2])]
    sides = [[_core(group, margin, values) for margin in _CORE_MARGINS] for group in (low, high)]
    evidence, spacings = -math.inf, 1
    while spacings < len(between):
        length = float((between[spacings:] - between[:-spacings]).max())
        if length > 0:
            ratio = min(
                max(_likelihood_ratio(spacings, length, *core) for core in cores) for cores in sides
            )
            evidence = max(evidence, ratio - math.log((len(between) - 1) / spacings))
        spacings *= 2
    return evidence


def _core(group: Array, margin: float, values: Array) -> tuple[int, float]:
    """Return the number of spacings in the middle of a group, and their length."""
    skipped = int(margin * len(group))
    start, stop = group[skipped], group[-1 - skipped]
    return int(values.searchsorted(stop, "right") - values.searchsorted(start)) - 1, stop - start


def _likelihood_ratio(count: int, length: float, core_count: int, core_length: float) -> float:
    core_length = max(core_length, _NARROWEST_CORE * length)
    density, core_density = count / length, core_count / core_length
    if density >= core_density:
        return 0.0
    pooled = (count + core_count) / (length + core_length)
    return count * math.log(density / pooled) + core_count * math.log(core_density / pooled)
