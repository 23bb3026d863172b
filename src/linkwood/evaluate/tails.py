"""Whether a good split of some rows comes from groups, or only from skew and long tails."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from .._runtime.kernel import Array
from ..distance.products import row_squares
from .sums import indicator

_LEAST_RELATIVE_SIZE = 0.3
_MOST_RELATIVE_SPREAD = 3.0
_LEAST_APART = 5  # rows, of a small cluster that is no tail
_MOST_SKEW = 0.4

_SKEWED = 0.5
_ROWS_PER_AXIS = 5
_MOST_TAIL_DEVIATIONS = 0.5
_FAR_DEVIATIONS = 4.5
_ROWS_PER_COLUMN = 20  # with fewer, some line sets any few rows far apart
_MOST_SPLIT = 5
_LEAST_FLATNESS = 0.7
_FLATNESS_BIAS, _FLATNESS_ERROR = 0.4, 4.0  # of few rows, along a line that was chosen to part them
_ALLOWANCE_FOR_MANY = 0.25  # lines

_MOST_TIED, _TIE = 0.1, 0.005  # a share of the rows, and a width in standard deviations
_LEAST_RANK_FLATNESS = 0.45
_RANK_ERROR = 12.0  # about 2.5 standard errors of a normal kurtosis, times the root of n


def is_core_and_tail(points: Array, codes: Array) -> bool:
    """Say whether the largest cluster is a dense core, and the others what a long tail leaves."""
    sizes, centres = np.bincount(codes), _centres(points, codes)
    offsets, in_core = points - centres[codes], codes == sizes.argmax()
    squares, others = row_squares(offsets), len(codes) - sizes.max()
    spread = squares[~in_core].sum() / max(others - len(sizes) + 1, 1)
    if spread > _MOST_RELATIVE_SPREAD * squares[in_core].sum() / max(sizes.max() - 1, 1):
        return True
    if others >= _LEAST_RELATIVE_SIZE * sizes.max() * (len(sizes) - 1):
        return False
    if len(sizes) > 2 or others < _LEAST_APART:
        return True
    # A core leans towards its tail, but not towards a small cluster beside it.
    along = offsets[in_core] @ (centres[sizes.argmin()] - centres[sizes.argmax()])
    return bool(_moments(along)[0] > _MOST_SKEW)


def is_one_tailed_cloud(points: Array, whitened: Array, cuts: Sequence[Array]) -> bool:
    """Say whether the rows have skew or long tails, which alone beat uniform and normal rows, and
    look like two groups along no line through two of their clusters.

    `whitened` are their orthonormal principal axes, and `cuts` those into 2, 3, ... clusters.
    """
    first, *later = (_along_pairs(points, codes) for codes in cuts[: _MOST_SPLIT - 1])
    if abs(_moments(first)[0][0]) < _SKEWED and not _has_long_tails(whitened):
        return False
    if _is_small_group_beside_core(first[:, 0], cuts[0], points.shape[1]):
        return False
    needed = max(_LEAST_FLATNESS, _FLATNESS_BIAS + _FLATNESS_ERROR / math.sqrt(len(points)))
    return _flatness(first)[0] < needed and all(
        _flatness(lines).max() < needed + _ALLOWANCE_FOR_MANY for lines in later
    )


def _along_pairs(points: Array, codes: Array) -> Array:
    centres = _centres(points, codes)
    first, second = np.triu_indices(len(centres), 1)
    return points @ (centres[first] - centres[second]).T


def _is_small_group_beside_core(along: Array, codes: Array, columns: int) -> bool:
    """Such a group is too light to flatten the line. Unlike a tail, it is no wider than a core."""
    small, core = sorted((along[codes == 0], along[codes == 1]), key=len)
    return bool(
        _LEAST_APART <= len(small) < _LEAST_RELATIVE_SIZE * len(core)
        and len(along) >= _ROWS_PER_COLUMN * columns
        and small.std(ddof=1) < core.std() < abs(small.mean() - core.mean()) / _FAR_DEVIATIONS
    )


def _has_long_tails(whitened: Array) -> bool:
    """K. V. Mardia, Measures of multivariate skewness and kurtosis, Biometrika 57, 1970."""
    n = len(whitened)
    axes = min(max(n // _ROWS_PER_AXIS, 1), whitened.shape[1])
    kurtosis, normal = n * np.sum(row_squares(whitened[:, :axes]) ** 2), axes * (axes + 2)
    excess = kurtosis - normal * (n - 1) / (n + 1)
    return bool(excess > _MOST_TAIL_DEVIATIONS * math.sqrt(8 * normal / n))


def has_groups_under_skew(points: Array) -> bool:
    """Say whether skewed columns rise and fall together as those of two groups do.

    Each column is made normal by its ranks, whatever its unit and skew. The first principal
    component of one cloud then stays near normal, and that of two groups is flatter.
    """
    n, columns = points.shape
    if not 1 < columns <= n // _ROWS_PER_AXIS or np.median(abs(_moments(points)[0])) < _SKEWED:
        return False
    order, tied = points.argsort(axis=0), max(int(_MOST_TIED * n), 1)
    ordered = np.take_along_axis(points, order, axis=0)
    # Rows that pile up at one value, such as zero, would be a group by their ranks alone.
    has_ranks = (ordered[tied:] - ordered[:-tied]).min(axis=0) > _TIE * points.std(axis=0)
    if np.count_nonzero(has_ranks) < 2:
        return False
    normal = np.array([*map(NormalDist().inv_cdf, ((np.arange(n) + 0.5) / n).tolist())])
    scores = np.empty((n, np.count_nonzero(has_ranks)))
    np.put_along_axis(scores, order[:, has_ranks], normal[:, None], axis=0)
    leading = scores @ np.linalg.eigh(scores.T @ scores).eigenvectors[:, -1]
    return bool(_flatness(leading) > max(_LEAST_RANK_FLATNESS, _RANK_ERROR / math.sqrt(n)))


def _flatness(values: Array) -> Array:
    """Return 3 + skewness² - kurtosis for each column.

    By Pearson's inequality it is at most 2, which two points of any weights reach. It is 0 for
    normal values, and below 0 for gamma, lognormal and Student's.
    """
    skewness, kurtosis = _moments(values)
    return 3 + skewness**2 - kurtosis


def _moments(values: Array) -> tuple[Array, Array]:
    """Return each column's skewness and kurtosis; those of normal values if it is constant."""
    centred = values - values.mean(axis=0)
    reach = np.abs(centred).max(axis=0)
    centred /= np.where(reach > 0, reach, 1.0)
    squares = centred * centred
    variance = np.where(reach > 0, squares.mean(axis=0), 1.0)
    kurtosis = np.where(reach > 0, (squares * squares).mean(axis=0) / variance**2, 3.0)
    return (squares * centred).mean(axis=0) / variance**1.5, kurtosis


def _centres(points: Array, codes: Array) -> Array:
    sizes = np.bincount(codes)
    return indicator(codes, 1 / sizes[codes], len(sizes)) @ points
