"""Give new rows the nearest cluster, by the statistic of the method that made the clusters."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.lanes import WIDTH
from .._runtime.run import Run, spans_by_work
from .._structures.means import weighted_means
from .._validate import Names, as_numbers, is_sparse, names_of, read_only, refuse_cells
from ..distance.formulas import SquaredEuclidean
from ..distance.measure import Distances, PointDistances, measure, measure_across
from ..distance.metrics import canonical_metric
from ..distance.pairs import TILE_COLUMNS, TILE_ROWS, Pairs, new_tile
from ..distance.precomputed import checked_exponent, rounding_error
from ..distance.scale import extent_of
from ..distance.tabulate import CrossPairs
from ..neighbors.finder import RowFinder
from ..neighbors.shortlists import new_shortlists

_Scorer: TypeAlias = Callable[[Pairs, Array], Array]  # from rows to scores as [row, cluster]

_STAGE = "Assigning rows"
_FEW_ROWS = 256  # for more new rows than this, preparing the fitted ones pays
_LISTED = 8
_HALF_TOLERANCE = 1e-12  # weights such as 0.1 do not sum exactly
_LEAST, _GREATEST, _SUM, _SUM_OF_SQUARES = range(4)

# Any other method goes by the average distance.
_STATISTICS = {
    "single": "least",
    "complete": "greatest",
    "pairwise-median": "median",
    "centroid": "centre",
    "ward": "rise",
    "ward.D2": "rise",
    "ess": "rise",
}


class FittedClusters:
    """Keeps what it takes to place new rows: the clusters' centres if they do, else the rows."""

    def __init__(
        self,
        data: Any,
        labels: Array,
        weights: Array,
        method: str,
        metric: Any,
        options: Mapping[str, Any],
        run: Run,
    ) -> None:
        self._statistic = _STATISTICS.get(method, "average")
        self._metric, self._options = canonical_metric(metric), dict(options)
        self._labels, self._weights = labels.copy(), weights.copy()
        self._masses = np.bincount(labels, weights)
        self._spreads: Array | None = None  # the root of each cluster's error sum of squares
        self._rows = None
        by_squares = self._statistic in ("centre", "rise")
        if self._metric == "precomputed":
            if by_squares:  # now, so that the matrix need not be kept
                self._spreads = self._measure_spreads(data, run)
        elif by_squares and (centres := self._centres_of(data)) is not None:
            self._rows, self._labels, self._weights = centres, np.arange(len(centres)), self._masses
            self._spreads = np.zeros(len(centres))
        else:
            self._rows = data.copy() if is_sparse(data) else copy.deepcopy(data)

    def nearest(self, new_rows: Any, run: Run) -> Array:
        """Return each row's cluster. If the metric is precomputed, the rows hold their distances
        to the fitted rows."""
        if self._rows is None:
            distances = _given_distances(new_rows, run)
        else:
            distances, _ = measure_across(new_rows, self._rows, self._metric, self._options, run)
        first = len(self._labels)
        if isinstance(distances, PointDistances) and distances.n - first > _FEW_ROWS:
            if self._statistic == "least":
                return self._search_nearest_rows(distances, run)
            if self._statistic == "average" and isinstance(distances.formula, SquaredEuclidean):
                return self._least_mean_squares(distances, run)
        rows = np.arange(first, distances.n)
        return self._least(distances, rows, self._scorer(distances, run), run)

    def _least(self, distances: Distances, rows: Array, score: _Scorer, run: Run) -> Array:
        """Return the cluster with the least score for each of `rows`, and of equals the first."""
        pairs = distances.pairs

        def assign(start: int, stop: int) -> Array:
            scores = score(pairs, rows[start:stop])
            return np.where(self._masses > 0, scores, np.inf).argmin(axis=1)

        tasks = spans_by_work(len(rows), int(rows[0]) * distances.work_per_pair, TILE_ROWS)
        return np.concatenate(run.map(assign, tasks, _STAGE))

    def _search_nearest_rows(self, distances: Distances, run: Run) -> Array:
        first, finder = len(self._labels), RowFinder(distances, run)
        labels = np.full(distances.n, -1)  # new and weightless rows do not find each other
        labels[:first] = np.where(self._weights > 0, self._labels, -1)
        labels, sites = labels[finder.row_of], np.flatnonzero(finder.row_of >= first)
        finder.relabel(labels < 0)
        lists = new_shortlists(labels, _LISTED)
        finder.search(sites, lists, _STAGE)
        nearest = np.empty(len(sites), np.int64)
        nearest[finder.row_of[sites] - first] = labels[lists.item[sites, 0]]
        # Where a whole list ties, a row of an earlier cluster may tie too.
        tied = np.sort(finder.row_of[sites[lists.cost[sites, 0] == lists.cost[sites, -1]]])
        if len(tied):
            nearest[tied - first] = self._least(distances, tied, self._scorer(distances, run), run)
        return nearest

    def _least_mean_squares(self, distances: PointDistances, run: Run) -> Array:
        """A mean of squared distances, which cosine's are, needs only a centre and a variance."""
        rows, new_rows = np.split(distances.points, [len(self._labels)])
        centres = weighted_means(rows, self._weights, self._labels)
        offsets = centres[self._labels]
        offsets -= rows
        variances = np.bincount(self._labels, self._shares() * np.vecdot(offsets, offsets))
        points = np.vstack([centres, new_rows])
        to_centres = PointDistances(SquaredEuclidean(1.0), points, 0, Names())

        def score(pairs: Pairs, rows: Array) -> Array:
            return _table(pairs, rows, len(centres)) + variances

        return self._least(to_centres, np.arange(len(centres), len(points)), score, run)

    def _scorer(self, distances: Distances, run: Run) -> _Scorer:
        masses = np.where(self._masses > 0, self._masses, 1.0)
        match self._statistic:
            case "least":
                return lambda pairs, rows: self._fold(pairs, rows, _LEAST)
            case "greatest":
                return lambda pairs, rows: self._fold(pairs, rows, _GREATEST)
            case "average":
                return lambda pairs, rows: self._fold(pairs, rows, _SUM) / masses
            case "median":
                return self._medians
        if self._spreads is None:
            self._spreads = self._measure_spreads(self._rows, run)
        # A cluster's squared distances to a row, less its own sum of squares, are its weight times
        # the squared distance from its centre. Over its weight plus one, they are the rise.
        own = np.ldexp(self._spreads, distances.exponent) ** 2
        divisors = masses + (self._statistic == "rise")
        return lambda pairs, rows: (self._fold(pairs, rows, _SUM_OF_SQUARES) - own) / divisors

    def _centres_of(self, data: Any) -> Array | None:
        """Return the clusters' means, if distances to them say all about the clusters."""
        if self._metric != "euclidean" or is_sparse(data) or "w" in self._options:
            return None
        centres = weighted_means(as_numbers(data, Names()), self._weights, self._labels)
        return None if np.isnan(centres).any() else centres

    def _measure_spreads(self, data: Any, run: Run) -> Array:
        distances = measure(data, self._metric, self._options, run)
        n, pairs = distances.n, distances.pairs

        def within(start: int, stop: int) -> Array:
            squares = self._fold(pairs, np.arange(start, stop), _SUM_OF_SQUARES, upper=True)
            return squares[np.arange(stop - start), self._labels[start:stop]]

        tasks = spans_by_work(n, n * distances.work_per_pair, TILE_ROWS)
        squares = np.bincount(self._labels, self._weights * np.concatenate(run.map(within, tasks)))
        np.divide(squares, self._masses, out=squares, where=self._masses > 0)
        return distances.unscale(np.sqrt(squares))

    def _fold(self, pairs: Pairs, rows: Array, fold: int, upper: bool = False) -> Array:
        folded = np.full((len(rows), len(self._masses)), np.inf if fold == _LEAST else 0.0)
        _fold_by_label(pairs, rows, upper, fold, self._labels, self._weights, new_tile(), folded)
        return folded

    def _medians(self, pairs: Pairs, rows: Array) -> Array:
        medians, shares = np.zeros((len(rows), len(self._masses))), self._shares()
        for distances, out in zip(_table(pairs, rows, len(shares)), medians):
            to_half = np.full(len(out), 0.5)
            _fill_medians(distances, np.argsort(distances), self._labels, shares, to_half, out)
        return medians

    def _shares(self) -> Array:
        masses = self._masses[self._labels]
        return np.divide(self._weights, masses, out=np.zeros(len(masses)), where=masses > 0)


def _given_distances(table: Any, run: Run) -> Distances:
    names = names_of(table)
    values = np.array(as_numbers(table, names), np.float64, order="C")
    refuse_cells(values, ~np.isfinite(values), names, "distances must be finite")
    extent = extent_of(read_only(values), run)
    negative = values < -rounding_error(values, extent)
    refuse_cells(values, negative, names, "distances cannot be negative")
    np.maximum(values, 0.0, out=values)
    exponent = checked_exponent(extent)
    return Distances(CrossPairs(values, 2.0**exponent), sum(values.shape), exponent, Names())


def _table(pairs: Pairs, rows: Array, n: int) -> Array:
    table = np.zeros((len(rows), n))
    _fold_by_label(pairs, rows, False, _SUM, np.arange(n), np.ones(n), new_tile(), table)
    return table


@kernel
def _fold_by_label(
    pairs: Pairs,
    rows: Array,
    upper: bool,
    fold: int,
    labels: Array,
    weights: Array,
    tile: Array,
    out: Array,
) -> None:
    """Fold the distance from rows[r] to each j into out[r, labels[j]].

    With `upper`, the rows are consecutive and only j > rows[r] counts.
    """
    n = len(labels)
    for first in range(0, len(rows), TILE_ROWS):
        strip = rows[first : first + TILE_ROWS]
        for start in range(strip[0] // WIDTH * WIDTH if upper else 0, n, TILE_COLUMNS):
            stop = min(start + TILE_COLUMNS, n)
            pairs.fill_tile(strip, start, stop, upper, tile)
            for j in range(start, stop):
                weight, folded, distances = weights[j], out[first:, labels[j]], tile[:, j - start]
                count = min(len(strip), j - strip[0]) if upper else len(strip)
                for r in range(count if weight else 0):
                    if fold == _LEAST:
                        folded[r] = min(folded[r], distances[r])
                    elif fold == _GREATEST:
                        folded[r] = max(folded[r], distances[r])
                    else:
                        folded[r] += weight * distances[r] * (1.0 if fold == _SUM else distances[r])


@kernel
def _fill_medians(
    distances: Array, rising: Array, labels: Array, shares: Array, to_half: Array, medians: Array
) -> None:
    """`shares` are those of the rows in their cluster's weight; `to_half` starts at 1/2."""
    for j in rising:
        label = labels[j]
        if to_half[label] > _HALF_TOLERANCE:
            medians[label] = distances[j]
        elif to_half[label] >= -_HALF_TOLERANCE and shares[j]:  # the middle lies between two rows
            medians[label] = (medians[label] + distances[j]) / 2
        to_half[label] -= shares[j]
