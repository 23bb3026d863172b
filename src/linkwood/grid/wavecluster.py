"""WaveCluster (Sheikholeslami, Chatterjee and Zhang 1998)."""

import math
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pywt
from sklearn.utils._param_validation import Interval

from .._runtime.kernel import Array
from .._runtime.run import Progress, Run, spans_by_work
from .._validate import unknown_name
from .cells import count_rows, locate
from .dense import DenseCellClusterer, varying_shape
from .layout import survey, table_of, window_side

_BINS_PER_WINDOW = 3.2  # what the default wavelet averages over at level 1


class Approximation(NamedTuple):
    density: Array  # rows per transformed cell
    lookup: list[Array]  # along each axis, the transformed cell of each original one
    window: float  # the transformed cells that one value is, in effect, an average of


def approximate(counts: Array, wavelet: Any, level: int, run: Run) -> Approximation:
    """Keep the low-pass band of `level` discrete wavelet transforms."""
    taps = np.array(wavelet.dec_lo) / sum(wavelet.dec_lo)
    # Coefficient i is centred on cell 2i + 1 - delay.
    delay = round(float(taps @ np.arange(len(taps))), 6)
    density, lookup = counts.astype(np.float64), []
    for axis, bins in enumerate(counts.shape):
        position = np.arange(bins, dtype=np.float64)
        for _ in range(level if bins > 1 else 0):
            position = (position - 1 + delay) / 2
            first, last = (math.floor(end + 0.5) for end in position[[0, -1]])
            band = _low_band(density, wavelet, axis, run)
            last = min(last, band.shape[axis] - 1, first + (density.shape[axis] - 1) // 2 + 1)
            density = band.take(np.arange(max(first, 0), last + 1), axis)
            position -= max(first, 0)
        lookup.append(np.floor(position + 0.5).astype(np.int64).clip(0, density.shape[axis] - 1))
    side = max(1.0, 0.5 / (taps @ taps)) if level else 1.0
    # Rounding in the filters must not drop a whole count below an equal threshold.
    return Approximation(density.round(9), lookup, side**counts.ndim)


def _low_band(density: Array, wavelet: Any, axis: int, run: Run) -> Array:
    """Transform along `axis` in slabs, so that threads share the work and Ctrl-C is answered."""

    def transform(slab: Array) -> Array:
        return pywt.dwt(slab, wavelet, "symmetric", axis)[0] * (2 / sum(wavelet.dec_lo))

    if density.ndim == 1:
        return transform(density)
    across = int(axis == 0)
    count = density.shape[across]
    stops = [stop for _, stop in spans_by_work(count, 4 * wavelet.dec_len * density.size / count)]
    slabs = np.split(density, stops[:-1], across)
    return np.concatenate(run.map(transform, [(slab,) for slab in slabs]), across)


class WaveCluster(DenseCellClusterer):
    """Count the rows on a grid, smooth the counts by wavelets, and connect the dense cells.

    Parameters
    ----------
    bins : int, one int for each column, or None
        Intervals along each column, before the transform. None chooses them from the data.
    wavelet : str or pywt.Wavelet
        A discrete wavelet of PyWavelets. The default's low-pass filter is (1, 3, 3, 1) / 8.
    level : int or None
        How many times the transform halves the resolution. None is 1, or more for fine `bins`.
    min_density : float or None
        The least rows in a dense transformed cell. None chooses it from the data, and then also
        drops chance groups of cells and gives each cluster its thinner border.
    bounds : (low, high), such a pair for each column, or None
        The grid's box. None covers all rows but far outliers.
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    labels_, n_clusters_
        Clusters are numbered by their first rows, and noise is -1.
    edges_, cell_labels_
        The edges of each column's intervals, and the label of each cell.
    density_, level_, min_density_
        The transformed counts, and the settings that were used.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **DenseCellClusterer._parameter_constraints,
        "wavelet": [str, pywt.Wavelet],
        "level": [Interval(Integral, 0, 30, closed="both"), None],
    }

    def __init__(
        self,
        bins: Any = None,
        *,
        wavelet: Any = "rbio3.1",
        level: int | None = None,
        min_density: float | None = None,
        bounds: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.bins = bins
        self.wavelet = wavelet
        self.level = level
        self.min_density = min_density
        self.bounds = bounds
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        rows, names = table_of(self._fit_input(X))
        wavelet = _as_wavelet(self.wavelet)
        with self._run() as run:
            found = survey(rows, names, self.bounds, run)
            suggested = 2 * math.ceil(_BINS_PER_WINDOW / 2 / window_side(found))
            grid = self._lay_grid(found, suggested, run)
            suited = 1 + round(math.log2(max(grid.bins.max() / suggested, 1)))
            self.level_ = suited if self.level is None else self.level
            keys = locate(grid, rows, run)
            counts = count_rows(grid, keys).reshape(varying_shape(grid))
            self.density_, lookup, window = approximate(counts, wavelet, self.level_, run)
            groups = self._dense_groups(self.density_, window, run)
        self._label_rows(keys, groups[np.ix_(*lookup)])
        return self


def _as_wavelet(wavelet: Any) -> Any:
    if not isinstance(wavelet, str):
        return wavelet
    if wavelet.lower() not in pywt.wavelist(kind="discrete"):
        raise unknown_name("wavelet", wavelet, pywt.wavelist(kind="discrete"))
    return pywt.Wavelet(wavelet)
