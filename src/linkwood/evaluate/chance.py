"""Whether Ward's clusters of some rows are better than those of structureless rows like them."""

from collections.abc import Callable

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from ..distance.measure import measure
from ..distance.products import row_squares
from .cuts import ward_cuts
from .sampling import sample_of
from .scores import ess_of_cuts, silhouettes_of
from .tails import has_groups_under_skew, is_core_and_tail, is_one_tailed_cloud

STRONG_SILHOUETTE = 0.8

_FEW_DRAWS, _MANY_DRAWS = 10, 50
_ENOUGH_ROWS, _NARROW_COLUMNS = (400, 800), 6  # to show an excess that counts
_ROWS_PER_CLUSTER = 20
_LEAST_MEAN_SIZE = 6
_LEAST_SPREAD, _LEAST_SHARE = 0.3, 0.055
_LEAST_EXCESS = 0.03
_LEAST_DEVIATIONS = 3.0

_MOST_ROWS_TO_POOL = 300  # more rows show their clusters in single cuts, and any flaw of a model
_MOST_POOLED = 5
_LEAST_POOLED_EXCESS = 0.05
_LEAST_POOLED_DEVIATIONS = {"uniform": 2.5, "normal": 2.1}  # uniform rows split more by chance


def beats_chance(coordinates: Array, most: int, generator: np.random.Generator, run: Run) -> bool:
    """Say whether the cuts into at most `most` clusters beat those of uniform and normal rows."""
    enough = _ENOUGH_ROWS[coordinates.shape[1] > _NARROW_COLUMNS]
    rows = sample_of(np.arange(len(coordinates)), max(enough, _ROWS_PER_CLUSTER * most), generator)
    points, counts = (
        coordinates[rows] - coordinates[rows].mean(axis=0),
        np.arange(2, max(most, 2) + 1),
    )
    if not points.any():
        return False
    if has_groups_under_skew(coordinates):
        return True
    cuts = ward_cuts(points, run)(counts.tolist())
    is_open = np.array([not is_core_and_tail(points, codes) for codes in cuts])
    observed = _silhouettes(points, cuts, run)
    if (observed[is_open] >= STRONG_SILHOUETTE).any():
        return True
    chance = _Chance(points, generator, run)
    if is_one_tailed_cloud(points, chance.whitened, cuts):
        return False
    is_sound = is_open & (counts <= max(len(points) // _LEAST_MEAN_SIZE, 2))
    if chance.has_worse_silhouettes(counts[is_sound], observed[is_sound]):
        return True
    if len(points) > _MOST_ROWS_TO_POOL or not is_open[0]:
        return False
    pooled = np.flatnonzero(is_sound & (counts <= _MOST_POOLED))
    return chance.has_looser_clusters(counts[pooled].tolist(), [cuts[at] for at in pooled])


class _Chance:
    """Random tables with exactly the covariance of the centred `points`."""

    def __init__(self, points: Array, generator: np.random.Generator, run: Run) -> None:
        self._points, self._generator, self._run = points, generator, run
        axes, spreads, _ = np.linalg.svd(points, full_matrices=False)
        rank = np.count_nonzero(spreads[: len(points) - 1] > 1e-9 * spreads[0])
        self.whitened, self._spreads = axes[:, :rank], spreads[:rank]

    def has_worse_silhouettes(self, counts: Array, observed: Array) -> bool:
        """Say whether some one cut is clearly better than theirs."""
        is_open, n = np.ones(len(counts), bool), len(self._points)
        for draw in self._generator.uniform, self._generator.normal:
            found = np.full((_FEW_DRAWS, len(counts)), np.nan)
            for turn in range(_FEW_DRAWS):
                if not is_open.any():
                    return False
                table = self._white(draw) * self._spreads
                cuts = ward_cuts(table, self._run)(counts[is_open].tolist())
                found[turn, is_open] = _silhouettes(table, cuts, self._run)
                is_open &= observed > found[turn]
            # So few draws can understate their spread, which is seldom below this: from the draw
            # of the rows, and from where Ward happens to put its borders.
            level = np.abs(found.mean(axis=0))
            least_spread = np.maximum(_LEAST_SPREAD * np.sqrt(level / n), _LEAST_SHARE * level)
            spread = np.maximum(found.std(axis=0, ddof=1), least_spread)
            excess = observed - found.mean(axis=0)
            is_open &= excess > np.maximum(_LEAST_DEVIATIONS * spread, _LEAST_EXCESS)
        return bool(is_open.any())

    def has_looser_clusters(self, counts: list[int], cuts: list[Array]) -> bool:
        """Compare the mean log ESS of several cuts, which is steadier on few rows than any one.

        Y. Liu, D. N. Hayes, A. Nobel and J. S. Marron, Statistical significance of clustering for
        high-dimension, low-sample size data, JASA 103, 2008, do so for two clusters.
        """

        def looseness(table: Array, cuts: list[Array]) -> float:
            return float(np.log(np.maximum(ess_of_cuts(table, cuts), np.finfo(float).tiny)).mean())

        own = looseness(self._points, cuts)
        for kind in ["uniform"] * self._may_be_uniform() + ["normal"]:
            excess: list[float] = []
            for turn in range(_MANY_DRAWS):
                table = self._white(getattr(self._generator, kind)) * self._spreads
                excess.append(looseness(table, ward_cuts(table, self._run)(counts)) - own)
                if turn >= _FEW_DRAWS // 2 and np.mean(excess) < _LEAST_POOLED_EXCESS:
                    return False
            if np.mean(excess) < _LEAST_POOLED_DEVIATIONS[kind] * np.std(excess, ddof=1):
                return False
        return True

    def _may_be_uniform(self) -> bool:
        """Uniform rows end abruptly: their Mahalanobis distances from the mean vary little."""
        draws = [row_squares(self._white(self._generator.uniform)).var() for _ in range(20)]
        limit = np.mean(draws) + _LEAST_DEVIATIONS * np.std(draws)
        return bool(row_squares(self.whitened).var() <= limit + 1e-12)

    def _white(self, draw: Callable[..., Array]) -> Array:
        values = draw(size=self.whitened.shape)
        return np.linalg.qr(values - values.mean(axis=0)).Q


def _silhouettes(points: Array, cuts: list[Array], run: Run) -> Array:
    widths = silhouettes_of(measure(points, "euclidean", {}, run), cuts, np.ones(len(points)), run)
    return np.mean(widths, axis=1)
