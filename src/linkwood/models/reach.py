"""How far each cluster reaches from its landmarks, and which new rows lie beyond every reach."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import Names, as_numbers, is_sparse
from ..distance.measure import measure_across
from ..distance.scale import unscale
from ..evaluate.sampling import sample_of, take_rows
from ..neighbors.space import space_of
from ..neighbors.visitors import nearest_sites
from .kinds.base import Landmarks, bare_rows

_SAMPLED_ROWS = 10_000
_ENOUGH_ROWS = 100  # for a cluster to have a 99th percentile of its own
_FEW_ROWS = 30  # which lie much nearer to their own landmarks than new rows will
_STRAY = 4  # times the 90th percentile: what lies beyond was an outlier itself
_TYPICAL_DISTANCES = 4


def measured_reach(marks: Landmarks, rows: Any, weights: Array | None, run: Run) -> Array:
    """Return each cluster's reach, from the distances of the fitted rows to their landmarks."""
    count = int(marks.labels.max(initial=-1)) + 1
    if not count:
        return np.empty(0)
    rows = bare_rows(rows, marks.metric)
    chosen = np.arange(rows.shape[0]) if weights is None else np.flatnonzero(weights)
    chosen = sample_of(chosen, _SAMPLED_ROWS, np.random.default_rng(0))
    search = _Search(marks, take_rows(rows, chosen), run)
    search.mark(np.arange(len(marks.labels)))
    everyone = np.arange(len(chosen))
    nearest, distances = search.nearest(everyone)
    if marks.are_rows:  # a new row will not find itself among them
        nearest, distances = search.nearest(
            everyone, other_than=np.where(distances, np.nan, nearest)
        )
    clusters, distances = marks.labels[nearest[nearest >= 0]], distances[nearest >= 0]
    pooled = _fence(distances) if len(distances) else 0.0
    reach = np.full(count, pooled)
    order = clusters.argsort(kind="stable")
    for cluster, own in enumerate(np.split(distances[order], np.bincount(clusters).cumsum())):
        if len(own):
            reach[cluster] = _fence(own) if len(own) >= _ENOUGH_ROWS else max(_fence(own), pooled)
    # Within a grid's cells the distances tell nothing of how the rows thin out around them.
    if len(distances) < _FEW_ROWS or marks.units is not None:
        return np.maximum(reach, _TYPICAL_DISTANCES * (marks.typical_distance or 0))
    return reach


def estimated_reach(marks: Landmarks, run: Run) -> Array | None:
    """Return the reach from what a clusterer holds, where its fitted rows are not at hand."""
    if marks.typical_distance is None:
        return measured_reach(marks, marks.points, None, run) if marks.are_rows else None
    return np.full(marks.labels.max(initial=-1) + 1, _TYPICAL_DISTANCES * marks.typical_distance)


def far_rows(marks: Landmarks, reach: Array, rows: Any, run: Run) -> Array:
    """Mark the rows that are farther from every landmark than its cluster reaches."""
    far = np.ones(rows.shape[0], bool)
    if not len(reach):
        return far
    search, reaches = _Search(marks, rows, run), reach[marks.labels]
    search.mark(-reaches)
    # The nearest landmark may fall short where a farther one does not, if its reach is longer.
    open_rows, needed = np.arange(len(far)), np.full(len(far), -np.inf)
    while len(open_rows):
        nearest, distances = search.nearest(open_rows, below=-needed)
        within = (nearest >= 0) & (distances <= reaches[nearest])
        far[open_rows[within]] = False
        goes_on = (nearest >= 0) & ~within & (distances <= reach.max())
        open_rows, needed = open_rows[goes_on], np.nextafter(distances[goes_on], -np.inf)
    return far


def _fence(distances: Array) -> float:
    """As far beyond the 99th percentile as that is beyond the median, and at least half again."""
    median, high = np.quantile(distances, [0.5, 0.99])
    most = np.quantile(distances, 0.9, method="lower")
    high = min(high, _STRAY * most) if most else high
    return float(high + max(high - median, high / 2))


class _Search:
    """Finds the nearest landmark of each of some rows, among those with a suitable mark."""

    def __init__(self, marks: Landmarks, rows: Any, run: Run) -> None:
        if marks.units is not None:
            rows = as_numbers(rows.toarray() if is_sparse(rows) else rows, Names()) / marks.units
        distances, self._size = measure_across(rows, marks.points, marks.metric, marks.options, run)
        self._space, self._counts = space_of(distances, run, self._size), marks.labels >= 0

    def mark(self, values: Array) -> None:
        marks = np.where(self._counts, values, np.inf)
        self._space.set_marks(marks[self._space.row_of[: self._size]])

    def nearest(self, rows: Array, **conditions: Array) -> tuple[Array, Array]:
        """Return each row's landmark, or -1, and its distance."""
        space, queries, limits = self._space, rows + self._size, dict[str, Any]()
        for name, values in conditions.items():
            limits[name] = np.zeros(len(space.row_of))
            limits[name][queries] = values
        sites, distances = nearest_sites(space, queries, break_ties=False, **limits)
        found = np.where(sites[queries] >= 0, space.row_of[sites[queries]], -1)
        return found, unscale(np.where(found >= 0, distances[queries], 0.0), space.exponent)
