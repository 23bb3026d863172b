"""Structureless tables in the shape of the data, and how its clusters compare with theirs."""

from collections.abc import Callable, Sequence

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from ..distance.measure import measure
from ..hierarchy.agglomerative import linkage
from .cuts import Cuts, nested_cuts
from .sampling import sample_of
from .scores import row_squares, silhouettes_of
from .sums import MOST_ROWS_FOR_MATRIX, indicator

_REFERENCES = 10
_ROWS_PER_CLUSTER = 25
_LEAST_MEAN_SIZE = 6
_LEAST_RELATIVE_SIZE = 0.3
_MOST_RELATIVE_SPREAD = 3.0
_STRONG_SILHOUETTE = 0.75
_LEAST_EXCESS = 0.03
_LEAST_DEVIATIONS = 3.0


def gap_statistic(
    coordinates: Array,
    ess: Array,
    unexplained: float,
    counts: Sequence[int],
    cluster: Callable[[Array], Cuts],
    generator: np.random.Generator,
    run: Run,
) -> tuple[Array, Array]:
    """Return the gap and its standard error, against uniform rows in the principal axes' box.

    `unexplained` is the sum of squares beyond the `coordinates`, which is taken as pure noise.
    R. Tibshirani, G. Walther and T. Hastie, Estimating the number of clusters in a data set via
    the gap statistic, Journal of the Royal Statistical Society B 63, 2001.
    """
    n, widths = len(coordinates), np.ptp(coordinates, axis=0)
    noise = unexplained * (n - np.array(counts)) / (n - 1)
    sums = np.empty((_REFERENCES, len(counts)))
    for draw in range(_REFERENCES):
        run.report("Clustering random tables", draw / _REFERENCES)
        points = generator.uniform(-0.5, 0.5, coordinates.shape) * widths
        sums[draw] = ess_of_cuts(points, cluster(points)(counts)) + noise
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
    """Say whether some cut of Ward's tree, into at most `most` clusters, is clearly tighter than
    the same cut of uniform rows and of normal rows that have the data's covariance."""
    size = max(MOST_ROWS_FOR_MATRIX, _ROWS_PER_CLUSTER * most)
    points = coordinates[sample_of(np.arange(len(coordinates)), size, generator)]
    points = points - points.mean(axis=0)
    counts = range(2, max(min(most, len(points) // _LEAST_MEAN_SIZE), 2) + 1)
    observed = _tightness(points, counts, run)
    k, tightness = counts[observed.argmax()], observed.max()
    if _is_core_and_tail(points, ward_cuts(points, run)([k])[0]):
        return False
    if tightness >= _STRONG_SILHOUETTE:
        return True
    spreads = np.linalg.svd(points, compute_uv=False)[: len(points) - 1]
    for draw in generator.uniform, generator.normal:
        chance = np.empty(_REFERENCES)
        for turn in range(_REFERENCES):
            values = draw(size=(len(points), len(spreads)))
            reference = np.linalg.qr(values - values.mean(axis=0)).Q * spreads
            chance[turn] = _tightness(reference, [k], run)[0]
            if chance[turn] >= tightness:
                return False
        if tightness - chance.mean() < max(_LEAST_EXCESS, _LEAST_DEVIATIONS * chance.std(ddof=1)):
            return False
    return True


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


def _tightness(points: Array, counts: Sequence[int], run: Run) -> Array:
    """Return the silhouette of each cut's middling cluster, which a tight core among stray rows
    does not raise."""
    cuts = ward_cuts(points, run)(counts)
    widths = silhouettes_of(measure(points, "euclidean", {}, run), cuts, np.ones(len(points)), run)
    tightness = np.empty(len(cuts))
    for at, (codes, rows) in enumerate(zip(cuts, widths)):
        sizes = np.bincount(codes)
        means = np.bincount(codes, rows) / sizes
        tightness[at] = np.sort(means)[(len(sizes) - 1) // 2]
    return tightness


def ward_cuts(points: Array, run: Run) -> Cuts:
    return nested_cuts(linkage(points, "ward", "euclidean", n_jobs=run.threads))
