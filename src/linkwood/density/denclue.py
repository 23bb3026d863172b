"""DENCLUE 2.0 (Hinneburg and Gabriel 2007): clusters are hills of a Gaussian density."""

import math
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval

from .._estimator import Clusterer
from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from .._validate import Names, as_numbers, names_of, refuse_cells
from ..distance.formulas import Euclidean
from ..distance.measure import Distances, PointDistances, measure, measure_across
from ..distance.scale import unscale
from ..neighbors.finder import leaf_order
from ..neighbors.layout import Layout
from ..neighbors.space import PointSpace
from ..neighbors.visitors import kth_distances, nearest_sites
from .climbing import Landscape, last_leaders
from .passes import Hills, join_hills
from .spaces import FittedRows

_SHARE_OF_NEIGHBOUR_DISTANCE = 0.6
_MOST_PROBES = 2000
_SAME_TOP = 0.25  # in bandwidths: climbs that end this near each other have reached one top
_SHARE_OF_GAP = 0.15  # where the rows come in large groups of equals, which should stay apart
_PASS_SHARE = 0.8
_WIDEST_RANGE = 2.0**500  # of a scaled bandwidth, whose square must fit


class DENCLUE(Clusterer):
    """Let each row climb a Gaussian density to its attractor, and join the attractors that a
    dense path links. The rows must be dense and complete, and distances are Euclidean.

    `predict` lets new rows climb the fitted density.

    Parameters
    ----------
    bandwidth : float or None
        The kernel's standard deviation. By default 0.6 times the root-mean-square distance to
        the sqrt(n)-th neighbour.
    min_density : float or None
        Attractors below this probability density are noise, and a path that stays at or above it
        joins two. By default a path must keep 0.8 of the lower peak's density instead, and
        attractors are noise below the density that ln(n) / 2 equal rows would have alone.
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Clusters are numbered in the order of their first rows. Noise is -1.
    density_ : array of shape (n_samples,)
    attractors_ : array of shape (attractors, n_features), from the densest down
    attractor_densities_, attractor_labels_ : arrays of shape (attractors,)
    bandwidth_ : float
    n_clusters_ : int
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "bandwidth": [Interval(Real, 0, None, closed="neither"), None],
        "min_density": [Interval(Real, 0, None, closed="neither"), None],
    }

    def __init__(
        self,
        bandwidth: float | None = None,
        *,
        min_density: float | None = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.bandwidth = bandwidth
        self.min_density = min_density
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._fit_input(X)
        rows = _complete_rows(X)
        with self._run() as run:
            distances = measure(rows, "euclidean", {}, run)
            space = _euclidean_space(distances, _tree_order(distances, distances.n, run), run)
            self.bandwidth_ = float(self.bandwidth or default_bandwidth(space))
            landscape = _landscape(space, self.bandwidth_)
            hills, ends, hill_of_end = _find_hills(landscape)
            # The logarithm of the height that stands for a probability density of 1.
            unit = math.log(space.size) + X.shape[1] * (
                math.log(self.bandwidth_) + math.log(2 * math.pi) / 2
            )
            if self.min_density is None:
                cluster_of = join_hills(landscape, hills, math.log(space.size) / 2, _PASS_SHARE)
            else:
                floor = max(float(_times_exp(self.min_density, unit)), math.ulp(0.0))
                cluster_of = join_hills(landscape, hills, floor, 0.0)
        hill_of = space.by_row(hills.hill_of)
        self.attractor_labels_ = _by_first_appearance(cluster_of, hill_of)
        self.labels_ = self.attractor_labels_[hill_of]
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.density_ = _times_exp(space.by_row(hills.heights), -unit)
        self.attractor_densities_ = _times_exp(hills.peaks, -unit)
        self.attractors_ = np.ldexp(hills.tops, -space.exponent)
        self._rows, self._order = rows.copy(), space.row_of
        ends, labels = np.ldexp(ends, -space.exponent), self.attractor_labels_[hill_of_end]
        self._ends = FittedRows(ends, "euclidean", {}, labels, radii=self.bandwidth_)
        return self

    def predict(self, X: Any) -> Array:
        """Return the cluster of the attractor that each row climbs to. Rows that lie more than
        six bandwidths from every fitted row are noise."""
        rows = _complete_rows(self._new_input(X))
        with self._run() as run:
            distances, first = measure_across(rows, self._rows, "euclidean", {}, run)
            if not hasattr(self, "_order"):  # a saved model does not hold it
                self._order = _tree_order(distances, first, run)
            space = _euclidean_space(distances, self._order, run)
            climbs = _landscape(space, self.bandwidth_).climb(space.points[first:], sharing=False)
            return self._ends.assign(np.ldexp(climbs.ends, -space.exponent), run)


def default_bandwidth(space: PointSpace) -> float:
    n = space.size
    probes = np.arange(0, n, n // _MOST_PROBES + 1)
    k, share = math.isqrt(n) + 1, _SHARE_OF_NEIGHBOUR_DISTANCE  # a row is its own first neighbour
    while not (distances := kth_distances(space, min(k, n), probes)).any():
        if k >= n:  # all rows are equal, and any bandwidth will do
            return 1.0
        k, share = 2 * k, _SHARE_OF_GAP
    # Left as they are, a few far rows would set the mean square by themselves.
    cap = np.quantile(distances[distances > 0], 0.99, method="lower")
    typical = cap * math.sqrt(np.mean(np.square(np.minimum(distances, cap) / cap)))
    return float(unscale(np.array([share * typical]), space.exponent)[0])


def _complete_rows(X: Any) -> Array:
    names = names_of(X)
    rows = as_numbers(X, names)
    refuse_cells(rows, ~np.isfinite(rows), names, "DENCLUE needs a finite number in every cell")
    return rows


def _tree_order(distances: Distances, size: int, run: Run) -> Array:
    assert isinstance(distances, PointDistances)
    return leaf_order(distances.points[:size], np.arange(size), run)


def _euclidean_space(distances: Distances, order: Array, run: Run) -> PointSpace:
    assert isinstance(distances, PointDistances)
    if not isinstance(distances.formula, Euclidean):
        raise ValueError("the values range too widely for float64 to hold their squared distances")
    # The climbs walk the tree in any case, and take far longer than the other searches.
    return PointSpace(distances, len(order), Layout(order, is_screened=False), run)


def _landscape(space: PointSpace, bandwidth: float) -> Landscape:
    if not 1 / _WIDEST_RANGE < space.scaled(bandwidth) < _WIDEST_RANGE:
        raise ValueError(f"bandwidth={bandwidth} is out of all proportion to the data")
    return Landscape(space, space.scaled(bandwidth))


def _find_hills(landscape: Landscape) -> tuple[Hills, Array, Array]:
    """Return the hills, where the climbs ended, and the hill of each end."""
    space = landscape.space
    firsts, run_of = space.runs_of_equals()
    climbs = landscape.climb(space.points[firsts], sharing=True)
    descending = np.argsort(-climbs.peaks, kind="stable")
    ends = PointDistances(space.formula, climbs.ends[descending], space.exponent, Names())
    among_ends = _euclidean_space(ends, _tree_order(ends, ends.n, space.run), space.run)
    ranks, limit = among_ends.row_of, among_ends.cost_through(_SAME_TOP * landscape.bandwidth)
    among_ends.set_marks(ranks)
    higher, _ = nearest_sites(among_ends, limit=limit, below=ranks, break_ties=False)
    is_top, hill_by_rank = last_leaders(
        among_ends.by_row(np.where(higher < 0, ranks, ranks[higher]))
    )
    tops, hill_of_end = descending[is_top], np.empty(ends.n, np.int64)
    hill_of_end[descending] = hill_by_rank
    hill_of, heights = hill_of_end[climbs.end_of[run_of]], climbs.heights[run_of]
    hills = Hills(climbs.ends[tops], climbs.peaks[tops], hill_of, heights)
    return hills, climbs.ends, hill_of_end


def _by_first_appearance(cluster_of: Array, hill_of: Array) -> Array:
    """Return each hill's label."""
    of_rows = cluster_of[hill_of]
    clusters, first_rows = np.unique(of_rows[of_rows >= 0], return_index=True)
    labels = np.full(len(cluster_of) + 1, -1)
    labels[clusters[first_rows.argsort()]] = np.arange(len(clusters))
    return labels[cluster_of]


def _times_exp(values: Array | float, logarithm: float) -> Array:
    with np.errstate(over="ignore", under="ignore"):
        return np.exp(np.log(values) + logarithm)
