"""Structureless tables in the shape of the data, and how its clusters compare with theirs."""

from collections.abc import Callable, Sequence

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from ..distance.measure import measure
from ..hierarchy.agglomerative import linkage
from .cuts import Cuts, nested_cuts
from .scores import row_squares, silhouettes_of
from .sums import indicator

_REFERENCES = 10
_ROWS_IF_COSTLY = 600
_LEAST_MEAN_SIZE = 6
_LEAST_RELATIVE_SIZE = 0.3
_MOST_RELATIVE_SPREAD = 3.0
STRONG_SILHOUETTE = 0.8
_LEAST_SPREAD = 0.3
_LEAST_EXCESS = 0.03
_LEAST_DEVIATIONS = 3.0


def gap_statistic(
    coordinates: Array,
    ess: Array,
    unexplained: float,
    counts: Sequence[int],
    cluster: Callable[[Array], Cuts],
    is_costly: bool,
    generator: np.random.Generator,
    run: Run,
) -> tuple[Array, Array]:
    """Return the gap and its standard error, against uniform rows in the principal axes' box.

    `unexplained` is the sum of squares beyond the `coordinates`, which is taken as pure noise.
    If `cluster` is costly, the references have fewer rows and their sums are scaled up.
    R. Tibshirani, G. Walther and T. Hastie, Estimating the number of clusters in a data set via
    the gap statistic, Journal of the Royal Statistical Society B 63, 2001.
    """
    n, widths = len(coordinates), np.ptp(coordinates, axis=0)
    noise = unexplained * (n - np.array(counts)) / (n - 1)
    size = min(n, max(_ROWS_IF_COSTLY, 10 * counts[-1])) if is_costly else n
    growth = np.maximum(n - np.array(counts), 1) / np.maximum(size - np.array(counts), 1)
    sums = np.empty((_REFERENCES, len(counts)))
    for draw in range(_REFERENCES):
        run.report("Clustering random tables", draw / _REFERENCES)
        points = generator.uniform(-0.5, 0.5, (size, len(widths))) * widths
        sums[draw] = growth * ess_of_cuts(points, cluster(points)(counts)) + noise
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(np.where(np.array(counts) < n, sums, np.nan))
        return logs.mean(axis=0) - np.log(ess), logs.std(axis=0) * np.sqrt(1 + 1 / _REFERENCES)


def ess_of_cuts(points: Array, cuts: Sequence[Array]) -> Array:
    """Return each cut's error sum of squares, to within rounding of the centred points' own."""
    between = [
        row_squares(indicator(codes, 1.0, codes.max() + 1) @ points) @ (1 / np.bincount(codes))
        for codes in cuts
    ]
    return np.maximum(row_squares(points).sum() - np.array(between), 0.0)


def beats_chance(coordinates: Array, most: int, generator: np.random.Generator, run: Run) -> bool:
    """Say whether some cut of Ward's tree, into at most `most` clusters, has a clearly better
    silhouette than that of uniform rows and of normal rows with the data's covariance."""
    points, counts = coordinates - coordinates.mean(axis=0), np.arange(2, max(most, 2) + 1)
    cuts, observed = _ward_silhouettes(points, counts, run)
    is_open = np.array([not _is_core_and_tail(points, codes) for codes in cuts])
    if (observed[is_open] >= STRONG_SILHOUETTE).any():
        return True
    is_open &= counts <= max(len(points) // _LEAST_MEAN_SIZE, 2)
    spreads = np.linalg.svd(points, compute_uv=False)[: len(points) - 1]
    for draw in generator.uniform, generator.normal:
        chance = np.full((_REFERENCES, len(counts)), np.nan)
        for turn in range(_REFERENCES):
            if not is_open.any():
                return False
            values = draw(size=(len(points), len(spreads)))
            reference = np.linalg.qr(values - values.mean(axis=0)).Q * spreads
            chance[turn, is_open] = _ward_silhouettes(reference, counts[is_open], run)[1]
            is_open &= observed > chance[turn]
        # So few draws can understate their spread, which is seldom below this.
        least_spread = _LEAST_SPREAD * np.sqrt(np.abs(chance.mean(axis=0)) / len(points))
        spread = np.maximum(chance.std(axis=0, ddof=1), least_spread)
        excess = observed - chance.mean(axis=0)
        is_open &= excess > np.maximum(_LEAST_DEVIATIONS * spread, _LEAST_EXCESS)
    return bool(is_open.any())


def _is_core_and_tail(points: Array, codes: Array) -> bool:
    """Say whether the largest cluster is a dense core, and the others what a long tail leaves."""
    sizes = np.bincount(codes)
    centres = indicator(codes, 1 / sizes[codes], len(sizes)) @ points
    squares, in_core = row_squares(points - centres[codes]), codes == sizes.argmax()
    others = len(codes) - sizes.max()
    spread = squares[~in_core].sum() / max(others - len(sizes) + 1, 1)
    core_spread = squares[in_core].sum() / max(sizes.max() - 1, 1)
    is_small = others < _LEAST_RELATIVE_SIZE * sizes.max() * (len(sizes) - 1)
    return bool(is_small or spread > _MOST_RELATIVE_SPREAD * core_spread)


def _ward_silhouettes(points: Array, counts: Array, run: Run) -> tuple[list[Array], Array]:
    cuts = ward_cuts(points, run)(counts.tolist())
    widths = silhouettes_of(measure(points, "euclidean", {}, run), cuts, np.ones(len(points)), run)
    return cuts, np.mean(widths, axis=1)


def ward_cuts(points: Array, run: Run) -> Cuts:
    return nested_cuts(linkage(points, "ward", "euclidean", n_jobs=run.threads))
