"""CLIQUE's search: dense units, grown one dimension at a time, with MDL pruning."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import chdtri, pdtrik, xlogy

from .._runtime.kernel import Array, kernel, unsigned
from .._runtime.run import Run, spans_by_work
from .cells import Grid, connect, row_spans
from .independence import expected_counts

Subspace: TypeAlias = tuple[int, ...]

# Beyond this many candidate subspaces, prune="auto" prunes. A fixed threshold lets many chance
# subspaces through, but is quick to test; under the default test so many mean redundant columns.
_MOST_JOINS, _MOST_TESTED_JOINS = 50_000, 1000
_MOST_SUBSPACES = 1_000_000  # at one level, which then takes minutes
_LEAST_LIFT = 1.3
_ADVICE = "Raise min_density, set max_dimensions or prune=True, or use fewer columns."


class Units(NamedTuple):
    """Cells of one subspace, in the order of their keys."""

    keys: Array
    counts: Array


def intervals_of(grid: Grid, rows: Array, run: Run) -> Array:
    """Return (columns, rows) of intervals. A value off the grid gets one past the last."""
    intervals = np.empty(rows.shape[::-1], np.min_scalar_type(grid.bins.max()))
    run.map(_find_intervals, [(grid, rows, intervals, *span) for span in row_spans(rows)])
    return intervals


@kernel
def _find_intervals(grid: Grid, rows: Array, intervals: Array, start: int, stop: int) -> None:
    for row in range(start, stop):
        for column in range(rows.shape[1]):
            interval = grid.interval(column, rows[row, column])
            intervals[column, row] = grid.bins[column] if interval < 0 else interval


@kernel
def _append_digits(keys: Array, digits: Array, base: int) -> None:
    for row in range(len(keys)):
        keys[row] = keys[row] * base + digits[row]


@kernel
def _count_units(intervals: Array, columns: Array, shape: Array, keys: Array, table: Array) -> None:
    """Count the rows of each unit, making as many keys at a time as `keys` holds."""
    for start in range(0, intervals.shape[1], len(keys)):
        size = min(len(keys), intervals.shape[1] - start)
        for row in range(size):
            keys[row] = 0
        for axis in range(len(columns)):
            _append_digits(keys[:size], intervals[columns[axis], start : start + size], shape[axis])
        for row in range(size):
            table[unsigned(keys[row])] += 1


class Table:
    """Rows as intervals. A subspace's keys leave room for the values off the grid."""

    def __init__(self, intervals: Array, bins: Array) -> None:
        self.intervals, self.bins, self._bases = intervals, bins, (bins + 1).tolist()

    @functools.cached_property
    def _leaves_grid(self) -> list[bool]:
        return list(self.intervals.max(axis=1) == self.bins)

    def shape(self, subspace: Subspace) -> tuple[int, ...]:
        return tuple([self._bases[column] for column in subspace])

    def keys(self, subspace: Subspace) -> Array:
        keys = np.zeros(self.intervals.shape[1], np.int64)
        for column, base in zip(subspace, self.shape(subspace)):
            _append_digits(keys, self.intervals[column], base)
        return keys

    def occupied(self, subspace: Subspace) -> Units:
        shape = self.shape(subspace)
        if math.prod(shape) > 8 * self.intervals.shape[1]:
            keys, counts = np.unique(self.keys(subspace), return_counts=True)
        else:
            table, room = np.zeros(math.prod(shape), np.int64), np.empty(2048, np.int64)
            _count_units(self.intervals, np.array(subspace), np.array(shape), room, table)
            keys = np.flatnonzero(table)
            counts = table[keys]
        if not any(self._leaves_grid[column] for column in subspace):
            return Units(keys, counts)
        on_grid = (self.bins[list(subspace)] > np.array(np.unravel_index(keys, shape)).T).all(1)
        return Units(keys[on_grid], counts[on_grid])


def faces(subspace: Subspace) -> list[Subspace]:
    return [subspace[:axis] + subspace[axis + 1 :] for axis in range(len(subspace))]


def project(keys: Array, shape: tuple[int, ...], axis: int) -> tuple[Array, Array]:
    """Split keys into their keys without `axis`, and their intervals along it."""
    stride = math.prod(shape[axis + 1 :])
    outer, inner = np.divmod(keys, stride)
    return outer // shape[axis] * stride + inner, outer % shape[axis]


def mdl_cut(coverages: Array) -> int:
    """Return how many of the descending coverages to keep, for the shortest code of them all."""

    def bits(part: Array) -> float:
        mean = math.ceil(part.mean()) if len(part) else 1
        return math.log2(mean) + np.log2(np.maximum(abs(part - mean), 1)).sum()

    # Equal coverages stay together, so that the order of the columns plays no part.
    cuts = [len(coverages), *(np.flatnonzero(np.diff(coverages))[::-1] + 1).tolist()]
    return min(cuts, key=lambda kept: bits(coverages[:kept]) + bits(coverages[kept:]))


class Search:
    """Finds the dense units of every subspace all of whose faces have some."""

    def __init__(self, table: Table, min_density: float | None, run: Run) -> None:
        self.table, self.min_density, self.run = table, min_density, run
        self.n = table.intervals.shape[1]
        self.dense: dict[Subspace, Units] = {}
        self.risk = 0.2 / len(table.bins) ** 2  # more columns give chance more tries

    def grow(self, prune: bool | str, max_dimensions: int | None) -> dict[Subspace, Units]:
        candidates: list[Subspace] = [(int(c),) for c in np.flatnonzero(self.table.bins > 1)]
        if not candidates:  # one unit holds every row on the grid, and any column shows it
            whole = self.table.occupied((0,))
            return {(0,): whole} if len(whole.keys) else {}
        most_joins = _MOST_TESTED_JOINS if self.min_density is None else _MOST_JOINS
        while candidates:
            level = self._dense_among(candidates)
            if len(candidates[0]) > 1 and level:
                if prune is True:
                    level = _pruned(level)
                while prune == "auto" and _joins(level) > most_joins:
                    level, before = _pruned(level), level
                    if len(level) == len(before):
                        break
            self.dense |= level
            if len(candidates[0]) == max_dimensions:
                break
            self._require_room(level)
            candidates = [s for s in _joined(level) if math.prod(self.table.shape(s)) < 2**63]
        return self.dense

    def _require_room(self, level: dict[Subspace, Units]) -> None:
        """Refuse the next level, supposing that its subspaces hold as many units as this one's."""
        units = sum(len(found.keys) for found in level.values()) // max(len(level), 1)
        held = sum(500 + 16 * len(found.keys) for found in self.dense.values())
        size = self.table.intervals.nbytes + held + _joins(level) * (500 + 16 * units)
        self.run.require(size, f"a search of {_joins(level):,} more subspaces", _ADVICE)
        if _joins(level) > _MOST_SUBSPACES:
            raise ValueError(
                f"CLIQUE would search {_joins(level):,} subspaces at one level, and its limit is "
                f"{_MOST_SUBSPACES:,}. {_ADVICE}"
            )

    def _dense_among(self, candidates: list[Subspace]) -> dict[Subspace, Units]:
        def search(start: int, stop: int) -> list[Units]:
            return [self._dense_units(subspace) for subspace in candidates[start:stop]]

        tasks = spans_by_work(len(candidates), self.n * len(candidates[0]) + 100_000)
        found = itertools.chain(*self.run.map(search, tasks, f"{len(candidates[0])}-d subspaces"))
        return {subspace: units for subspace, units in zip(candidates, found) if len(units.keys)}

    def _dense_units(self, subspace: Subspace) -> Units:
        units = self.table.occupied(subspace)
        if self.min_density is None:
            is_dense = self._stand_out(subspace, units)
        else:
            is_dense = units.counts / self.n > self.min_density
        return Units(units.keys[is_dense], units.counts[is_dense])

    def _stand_out(self, subspace: Subspace, units: Units) -> Array:
        """The default test: more rows than chance gives, gathered along every dimension."""
        shape = self.table.shape(subspace)
        cells = math.prod(bins - 1 for bins in shape)
        usual = self.n / cells
        if len(subspace) == 1:  # the mean would hide the flanks of a large cluster
            counts = np.bincount(units.keys, units.counts, cells)
            usual = min(usual, max(1.25 * np.quantile(counts, 0.25), 1))
        chance = _most_by_chance(usual, cells)
        is_dense = units.counts > max(chance, 1, units.counts.max(initial=0) / 50)
        if len(subspace) == 1 or not is_dense.any():
            return is_dense
        expected = np.empty((len(shape), len(units.keys)))
        for axis, face in enumerate(faces(subspace)):
            split, bins = project(units.keys, shape, axis), shape[axis] - 1
            dense_faces = self.dense[face].keys
            expected[axis] = expected_counts(units.counts, *split, bins, dense_faces, self.n)
        is_dense &= np.log(units.counts / expected).sum(axis=0) > len(shape) * math.log(_LEAST_LIFT)
        if not is_dense.any():
            return is_dense
        counts, expected = units.counts[is_dense], _LEAST_LIFT * expected[:, is_dense]
        deviance = 2 * (xlogy(counts, counts / expected) - counts + expected) * (counts > expected)
        groups = connect(units.keys[is_dense], shape)
        evidence = np.min([np.bincount(groups, along) for along in deviance], axis=0)
        is_dense[is_dense] = (evidence > chdtri(np.bincount(groups) / 2, self.risk))[groups]
        return is_dense


@functools.lru_cache(64)
def _most_by_chance(usual: float, cells: int) -> float:
    return float(pdtrik(1 - max(0.05 / cells, 1e-12), usual))


def _pruned(level: dict[Subspace, Units]) -> dict[Subspace, Units]:
    coverage = {subspace: int(units.counts.sum()) for subspace, units in level.items()}
    ordered = np.sort(list(coverage.values()))[::-1]
    least = ordered[mdl_cut(ordered) - 1]
    return {subspace: units for subspace, units in level.items() if coverage[subspace] >= least}


def _by_prefix(level: dict[Subspace, Units]) -> dict[Subspace, list[int]]:
    endings = defaultdict(list)
    for subspace in level:
        endings[subspace[:-1]].append(subspace[-1])
    return endings


def _joins(level: dict[Subspace, Units]) -> int:
    return sum(math.comb(len(endings), 2) for endings in _by_prefix(level).values())


def _joined(level: dict[Subspace, Units]) -> Iterator[Subspace]:
    for prefix, endings in _by_prefix(level).items():
        for pair in itertools.combinations(endings, 2):
            if all(face in level for face in faces(prefix + pair)):
                yield prefix + pair
