"""The scores of several clusterings of the same rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import is_sparse
from ..distance.measure import Distances
from ..distance.products import row_squares
from .silhouette import widths_from_sums
from .sums import distance_sums, indicator


def silhouettes_of(
    distances: Distances, cuts: Sequence[Array], weights: Array, run: Run
) -> list[Array]:
    """Return the rows' silhouettes under each cut; NaN where it leaves one cluster.

    Going from fine to coarse, a cut that only joins clusters needs no new pass over the distances.
    """
    widths, finer, sums = [], None, np.empty(0)
    for codes in reversed(cuts):
        if not codes.any():
            widths.append(np.full(len(codes), np.nan))
            continue
        if finer is not None and (parent := _parents(finer, codes)) is not None:
            sums = _joined(sums, parent)
        else:
            sums = distance_sums(distances, codes, weights, run)
        widths.append(widths_from_sums(sums, codes, weights, np.bincount(codes, weights)))
        finer = codes
    return widths[::-1]


def _parents(finer: Array, coarser: Array) -> Array | None:
    parent = np.zeros(finer.max() + 1, np.int64)
    parent[finer] = coarser
    return parent if np.array_equal(parent[finer], coarser) else None


def _joined(sums: Array, parent: Array) -> Array:
    """Add up the rows that have the same parent, which are few."""
    rows, member = np.arange(len(parent)), np.empty(parent.max() + 1, np.int64)
    member[parent] = rows
    joined = sums[member]
    for row in np.flatnonzero(member[parent] != rows).tolist():
        joined[parent[row]] += sums[row]
    return joined


class Scatter(NamedTuple):
    """How the rows lie around their clusters' means."""

    ess: float
    davies_bouldin: float


def scatter_of(points: Any, codes: Array, weights: Array) -> Scatter:
    """D. L. Davies and D. W. Bouldin, A cluster separation measure, IEEE PAMI 1, 1979."""
    sizes = np.bincount(codes, weights)
    centres = indicator(codes, weights / sizes[codes], len(sizes)) @ points
    if is_sparse(points):
        products = (points @ centres.T)[np.arange(len(codes)), codes]
        squares = points.power(2).sum(axis=1) - 2 * products + row_squares(centres)[codes]
        squares = np.maximum(squares, 0.0)
    else:
        squares = row_squares(points - centres[codes])
    radii = np.bincount(codes, weights * np.sqrt(squares)) / sizes
    apart = np.sqrt([row_squares(centres - centre) for centre in centres])
    ratios = (radii + radii[:, None]) / np.where(apart > 0, apart, np.inf)
    return Scatter(weights @ squares, ratios.max(axis=1).mean() if len(sizes) > 1 else np.nan)


def ess_of_cuts(points: Array, cuts: Sequence[Array]) -> Array:
    """Return each cut's error sum of squares, to within rounding of the centred points' own."""
    finer: Array | None = None
    between, sums = [], points
    for codes in reversed(cuts):
        parent = None if finer is None else _parents(finer, codes)
        sums = _sums_by(codes, points) if parent is None else _joined(sums, parent)
        between.append(row_squares(sums) @ (1 / np.bincount(codes)))
        finer = codes
    return np.maximum(row_squares(points).sum() - np.array(between[::-1]), 0.0)


def _sums_by(codes: Array, rows: Array) -> Array:
    columns = rows.shape[1]
    cell_of = codes[:, None] * columns + np.arange(columns)
    return np.bincount(cell_of.ravel(), rows.ravel()).reshape(-1, columns)


def calinski_harabasz(ess: Array, total_ess: float, counts: Array, n: float) -> Array:
    """T. Calinski and J. Harabasz, A dendrite method for cluster analysis, 1974."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = (total_ess - ess) / (counts - 1) / (ess / (n - counts))
    return np.where((counts > 1) & (counts < n), ratios, np.nan)
