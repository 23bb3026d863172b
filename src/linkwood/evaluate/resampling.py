"""Trees of the same rows on columns drawn with replacement."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import is_sparse, names_of, without_carried
from ..distance.gower import mixed_table
from ..distance.measure import PointDistances, measure
from ..distance.metrics import canonical_metric
from ..distance.pairs import condensed_size
from ..distance.source import numeric_table
from ..hierarchy.agglomerative import linkage
from ..tree.tree import Tree
from .algorithms import DIVISIVE, build_tree

_SUMMED_METRICS = ("euclidean", "sqeuclidean", "manhattan", "cosine", "correlation")
_MOST_ROWS_FOR_TERMS = 1000  # beyond, engines that work from points do better than a matrix
_MOST_BYTES_OF_TERMS = 1000**3
_LEAST_VARIANCE = 1e-12  # of a row's mean square; anything less is a constant row's rounding


class Resampler:
    """Builds a tree like `tree` for each draw, which says how many times each column counts."""

    def __init__(
        self, data: Any, tree: Tree, keywords: Mapping[str, Any], seed: int, run: Run
    ) -> None:
        self._metric, self._method = canonical_metric(tree.metric), str(tree.method)
        data = without_carried(data, self._metric)
        read = mixed_table if self._metric == "gower" else numeric_table
        self._table = read(data, names_of(data)).values
        self._keywords, self._seed = {**keywords, "n_jobs": 1}, seed
        self.refusal: ValueError | None = None
        n, self.columns = self._table.shape
        self._terms = None
        if self._sums_over_columns(tree, run):
            distances = measure(self._table, self._metric, {}, run)
            assert isinstance(distances, PointDistances)
            self._terms = ColumnTerms(distances.points, self._metric)
        # In arithmetic operations, of which a call's overhead is worth many.
        self.work_per_tree = 10**6 + n * n * (100 + self.columns // (4 if self._terms else 1))

    def linkages(self, draws: Array) -> Iterator[Array | None]:
        """Yield None for a draw under which some distance is undefined."""
        if self._terms is None:
            yield from map(self._from_columns, draws)
            return
        for distances in self._terms.distances(draws):
            defined = not math.isnan(distances.sum())
            yield linkage(distances, self._method, **self._keywords) if defined else None

    def _sums_over_columns(self, tree: Tree, run: Run) -> bool:
        n, columns = self._table.shape
        size = 8 * condensed_size(n) * columns
        return (
            self._metric in _SUMMED_METRICS
            and self._method not in (*DIVISIVE, "midpoint")
            and not is_sparse(self._table)
            and not tree.metric_options
            and self._keywords.keys() <= {"n_jobs", "max_memory", "sample_weight", "beta"}
            and n <= _MOST_ROWS_FOR_TERMS
            and size <= _MOST_BYTES_OF_TERMS
            and run.affords(size)
        )

    def _from_columns(self, draw: Array) -> Array | None:
        chosen, keywords = np.arange(self.columns).repeat(draw), dict(self._keywords)
        for per_column in keywords.keys() & {"w", "V"}:
            if keywords[per_column] is not None:
                keywords[per_column] = np.asarray(keywords[per_column])[chosen]
        if hasattr(self._table, "iloc"):
            table = self._table.iloc[:, chosen].set_axis(range(len(chosen)), axis=1)
            if keywords.get("asymmetric") is not None:
                keywords["asymmetric"] = np.flatnonzero(self._asymmetric()[chosen]).tolist()
        else:
            table = (
                self._table[:, chosen] if is_sparse(self._table) else self._table.take(chosen, 1)
            )
        try:
            return build_tree(table, self._method, self._metric, self._seed, **keywords).linkage
        except ValueError as error:
            self.refusal = error
            return None

    def _asymmetric(self) -> Array:
        given, titles = self._keywords["asymmetric"], list(self._table.columns)
        given = [given] if np.isscalar(given) else given
        positions = [titles.index(column) if column in titles else column for column in given]
        return np.isin(np.arange(self.columns), positions)


class ColumnTerms:
    """What each column adds to each pair's distance, so that one product serves many draws."""

    def __init__(self, points: Array, metric: str) -> None:
        """Under cosine and correlation, `points` are the metric's unit vectors."""
        self._metric, n = metric, len(points)
        self._points = np.ldexp(points, -np.frexp(np.abs(points).max())[1])
        self._first, self._second = np.triu_indices(n, 1)
        self._terms, start = np.empty((condensed_size(n), points.shape[1])), 0
        for i, row in enumerate(self._points[:-1]):
            terms = self._terms[start : (start := start + n - i - 1)]
            np.subtract(self._points[i + 1 :], row, out=terms)
            (np.abs if metric == "manhattan" else np.square)(terms, out=terms)

    def distances(self, draws: Array) -> Array:
        """Return condensed distances for each draw, up to a factor; NaN where undefined."""
        counts = draws.astype(np.float64)
        sums = counts @ self._terms.T
        if self._metric not in ("cosine", "correlation"):
            return np.sqrt(sums, out=sums) if self._metric == "euclidean" else sums
        squares = counts @ np.square(self._points).T
        if self._metric == "correlation":
            means = counts @ self._points.T / np.sqrt(counts.sum(axis=1, keepdims=True))
            sums -= (means[:, self._first] - means[:, self._second]) ** 2
            centred = squares - means**2
            squares = np.where(centred > _LEAST_VARIANCE * squares, centred, 0.0)
        lengths = np.sqrt(np.where(squares > 0, squares, np.nan))
        a, b = lengths[:, self._first], lengths[:, self._second]
        # By the law of cosines, in a form that is exactly zero for equal rows.
        return np.ascontiguousarray(np.maximum((sums - (a - b) ** 2) / (2 * a * b), 0.0))
