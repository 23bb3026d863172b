"""CLIQUE (Agrawal, Gehrke, Gunopulos and Raghavan 1998)."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from .._estimator import Clusterer
from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from .borders import with_borders
from .cells import connect, members
from .cover import minimal_cover
from .layout import refuse_non_finite, survey, table_of
from .subspaces import Search
from .units import Subspace, Table, Units, faces, intervals_of, places_in, project


class SubspaceCluster(NamedTuple):
    dimensions: Subspace  # positions of columns
    rows: Array
    units: Array  # (units, dimensions): the intervals of each unit
    ranges: Array  # (boxes, dimensions, 2): low and high; the cluster is the boxes' union
    description: str


class CLIQUE(Clusterer):
    """Find clusters that exist in only some of the columns, and describe each by ranges.

    Parameters
    ----------
    bins : int, one int for each column, or None
        Intervals along each column. None is 10, or fewer for under 200 rows.
    min_density : float or None
        A unit is dense if it holds more than this share of the rows. None asks instead, in each
        subspace, for more rows than chance gives, gathered along every one of its dimensions,
        and then gives each cluster its thinner border.
    prune : bool or "auto"
        Whether to drop subspaces that cover few rows, by minimum description length. That saves
        time but can lose small clusters, so "auto" does it only when the search grows wide.
    max_dimensions : int or None
    bounds : (low, high), such a pair for each column, or None
        The grid's box. None covers all values but far outliers.
    n_jobs, max_memory, progress
        As everywhere in linkwood.

    Attributes
    ----------
    clusters_ : list of SubspaceCluster
        Those that are no projection of another. They may overlap.
    labels_, n_clusters_
        Clusters take the rows that are still free, those with most dimensions and then most rows
        first. One that finds half of its rows taken gets no label, nor does one of a single
        dimension beside larger ones. Label i is `clusters_[i]`; the unlabelled come last.
    subspaces_ : dict
        The rows that dense units cover, for each subspace that was kept.
    edges_ : the edges of each column's intervals
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "bins": [Interval(Integral, 1, None, closed="left"), "array-like", None],
        "min_density": [Interval(Real, 0, 1, closed="left"), None],
        "prune": [bool, StrOptions({"auto"})],
        "max_dimensions": [Interval(Integral, 1, None, closed="left"), None],
        "bounds": ["array-like", None],
    }

    def __init__(
        self,
        bins: Any = None,
        *,
        min_density: float | None = None,
        prune: bool | str = "auto",
        max_dimensions: int | None = None,
        bounds: Any = None,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        self.bins = bins
        self.min_density = min_density
        self.prune = prune
        self.max_dimensions = max_dimensions
        self.bounds = bounds
        self.n_jobs = n_jobs
        self.max_memory = max_memory
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        rows, names = table_of(self._fit_input(X))
        with self._run() as run:
            found = survey(rows, names, self.bounds, run)
            suited = min(10, max(2, round((len(rows) / 2) ** 0.5)))
            grid = found.grid_near(suited) if self.bins is None else found.grid(self.bins)
            size = rows.size + 8 * sum(grid.shape)
            run.require(size, "the grid", "Use fewer bins, rows or columns.")
            self._grid, self.edges_ = grid, grid.edges
            table = Table(intervals_of(grid, rows, run), grid.bins)
            dense = Search(table, self.min_density, run).grow(self.prune, self.max_dimensions)
            columns = names.columns
            if columns is None:
                columns = [f"x{column}" for column in range(rows.shape[1])]
            clusters = list(self._maximal_clusters(table, dense, list(columns), run))
        self.subspaces_ = {subspace: int(units.counts.sum()) for subspace, units in dense.items()}
        self._label_rows(clusters, len(rows))
        return self

    def predict(self, X: Any) -> Array:
        """Return the first labelled cluster whose units hold each row, or -1."""
        rows, names = table_of(self._new_input(X))
        refuse_non_finite(rows, names)
        with self._run() as run:
            table = Table(intervals_of(self._grid, rows, run), self._grid.bins)
        labels = np.full(len(rows), -1)
        for label, cluster in enumerate(self.clusters_[: self.n_clusters_]):
            keys = np.ravel_multi_index(tuple(cluster.units.T), table.shape(cluster.dimensions))
            labels[np.isin(table.keys(cluster.dimensions), keys) & (labels < 0)] = label
        return labels

    def _maximal_clusters(
        self, table: Table, dense: dict[Subspace, Units], names: list[Any], run: Run
    ) -> Iterator[SubspaceCluster]:
        shadows = defaultdict(list)
        for subspace, units in dense.items():
            for axis, face in enumerate(faces(subspace)):
                shadows[face].append(project(units.keys, table.shape(subspace), axis))
        held = 0

        @functools.cache
        def condition(column: int, first: int, stop: int) -> str:
            return _condition(names[column], self.edges_[column], first, stop)

        for subspace, units in dense.items():
            shape = table.shape(subspace)
            shaded = places_in(units.keys, np.concatenate([units.keys[:0], *shadows[subspace]]))
            groups = connect(units.keys, shape)
            is_maximal = np.bincount(groups[shaded[shaded >= 0]], minlength=groups.max() + 1) == 0
            is_kept = is_maximal[groups]
            held += 8 * int(units.counts[is_kept].sum())
            run.require(held, "listing the clusters' rows", "Raise min_density.")
            if not is_kept.any():
                continue
            all_keys, owners = units.keys[is_kept], (is_maximal.cumsum() - 1)[groups[is_kept]]
            if self.min_density is None:
                all_keys, owners = with_borders(table, subspace, all_keys, owners)
            for own, rows in zip(members(owners), table.rows_by_owner(subspace, all_keys, owners)):
                keys, rows = all_keys[own], rows.copy()  # a view would keep all the rows alive
                cells = np.column_stack(np.unravel_index(keys, shape))
                boxes = minimal_cover(keys, cells, shape) + np.array([0, 1])
                ends = [self.edges_[column][boxes[:, i]] for i, column in enumerate(subspace)]
                ranges = np.stack(ends, axis=1)
                texts = [
                    " and ".join(map(condition, subspace, *box))
                    for box in boxes.swapaxes(1, 2).tolist()
                ]
                text = texts[0] if len(texts) == 1 else " or ".join(f"({box})" for box in texts)
                yield SubspaceCluster(subspace, rows, cells, ranges, text)

    def _label_rows(self, clusters: list[SubspaceCluster], n: int) -> None:
        clusters.sort(key=lambda cluster: (-len(cluster.dimensions), -len(cluster.rows)))
        self.labels_ = np.full(n, -1)
        labelled: list[SubspaceCluster] = []
        others = []
        for cluster in clusters:
            free = cluster.rows[self.labels_[cluster.rows] < 0]
            is_mere_peak = len(cluster.dimensions) == 1 < len(clusters[0].dimensions)
            if is_mere_peak or 2 * len(free) <= len(cluster.rows):
                others.append(cluster)
            else:
                self.labels_[free] = len(labelled)
                labelled.append(cluster)
        self.clusters_, self.n_clusters_ = labelled + others, len(labelled)


def _condition(name: Any, edges: Array, first: int, stop: int) -> str:
    # Enough digits to tell the edges apart, however far they are from zero.
    digits = 4 + int(np.log10(max(abs(edges).max() / (edges[1] - edges[0] or np.inf), 1)))
    below = "<=" if edges[stop] == edges[-1] else "<"
    return f"{edges[first]:.{digits}g} <= {name} {below} {edges[stop]:.{digits}g}"
