"""Which clusters stand apart, with thinly filled space between them.

A cloud with one peak has no valley in any direction, whatever its shape or tails, so this needs
no model of what structureless data looks like.
"""

import math
from collections.abc import Sequence

import numpy as np

from .._runtime.kernel import Array
from .labels import members_of
from .scores import row_squares

_LEAST_ROWS = 3  # fewer have no density
_LEAST_EVIDENCE = 2.5  # a log-likelihood ratio, less the allowance for searching
_ROWS_PER_AXIS = 20  # with fewer, some direction parts any two sets of rows
_CORE_MARGIN = 0.15  # the share of a cluster on either side of its core
_NARROWEST_CORE = 1e-3  # of the valley, so that equal rows are not infinitely dense


def finest_apart(coordinates: Array, counts: Sequence[int], cuts: Sequence[Array]) -> int:
    """Return the count whose cut has the most clusters that stand apart from their nearest
    neighbour, less those that do not. It is 1 if no cut has more than one to spare."""
    known: dict[tuple[int, ...], bool] = {}
    centres: dict[tuple[int, ...], Array] = {}
    best, best_score = 1, 1
    for k, codes in zip(counts, cuts):
        groups = [rows for rows in members_of(codes) if len(rows) >= _LEAST_ROWS]
        if len(groups) <= best_score:
            continue
        keys = [(hash(rows.tobytes()), len(rows)) for rows in groups]
        for key, rows in zip(keys, groups):
            if key not in centres:
                centres[key] = coordinates[rows].mean(axis=0)
        score = len(groups)
        for a, b in enumerate(_nearest_others(np.array([centres[key] for key in keys]))):
            pair = min(keys[a], keys[b]) + max(keys[a], keys[b])
            if pair not in known:
                ends = _along_best_axis(coordinates[groups[a]], coordinates[groups[b]])
                known[pair] = valley_evidence(*ends) > _LEAST_EVIDENCE
            score -= 2 * (not known[pair])
            if score <= best_score:
                break
        else:
            best, best_score = k, score
    return best


def _nearest_others(centres: Array) -> list[int]:
    squares = row_squares(centres) - 2 * centres @ centres.T
    np.fill_diagonal(squares, np.inf)
    nearest: list[int] = squares.argmin(axis=1).tolist()
    return nearest


def _along_best_axis(first: Array, second: Array) -> tuple[Array, Array]:
    """Project on Fisher's discriminant, within as many principal axes as the rows can support."""
    both = np.concatenate([first, second])
    both -= both.mean(axis=0)
    variances, axes = np.linalg.eigh(both.T @ both)
    kept = slice(-max(len(both) // _ROWS_PER_AXIS, 1), None)
    difference = (second.mean(axis=0) - first.mean(axis=0)) @ axes[:, kept]
    floor = 1e-3 * variances[-1] + np.finfo(float).tiny
    along = both @ (axes[:, kept] @ (difference / (variances[kept] + floor)))
    return np.sort(along[: len(first)]), np.sort(along[len(first) :])


def valley_evidence(low: Array, high: Array) -> float:
    """Return the evidence that sorted values are sparser somewhere between the two groups than in
    the core of either. Density is compared as the number of spacings in a length."""
    values = np.sort(np.concatenate([low, high]))
    between = values[(values >= low[len(low) // 2]) & (values <= high[(len(high) - 1) // 2])]
    cores = []
    for group in low, high:
        margin = int(_CORE_MARGIN * len(group))
        start, stop = group[margin], group[-1 - margin]
        spacings = values.searchsorted(stop, "right") - values.searchsorted(start) - 1
        cores.append((int(spacings), float(stop - start)))
    evidence, spacings = -math.inf, 1
    while spacings < len(between):
        length = float((between[spacings:] - between[:-spacings]).max())
        if length > 0:
            ratio = min(_likelihood_ratio(spacings, length, *core) for core in cores)
            evidence = max(evidence, ratio - math.log((len(between) - 1) / spacings))
        spacings *= 2
    return evidence


def _likelihood_ratio(count: int, length: float, core_count: int, core_length: float) -> float:
    core_length = max(core_length, _NARROWEST_CORE * length)
    density, core_density = count / length, core_count / core_length
    if density >= core_density:
        return 0.0
    pooled = (count + core_count) / (length + core_length)
    return count * math.log(density / pooled) + core_count * math.log(core_density / pooled)
