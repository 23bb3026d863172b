"""CLIQUE's units, the cells of a subspace, and the rows in them."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from .._runtime.kernel import Array, kernel, unsigned
from .._runtime.run import Run
from .cells import Grid, members, row_spans

Subspace: TypeAlias = tuple[int, ...]

_KEYS_AT_ONCE = 2048
_MOST_CELLS_FOR_A_ROW = 8  # in a larger subspace, sorting the rows' keys is the quicker


class Units(NamedTuple):
    """Cells of one subspace, in the order of their keys."""

    keys: Array
    counts: Array


class Batch(NamedTuple):
    """The units of several subspaces of equal dimension, one subspace after another."""

    shapes: Array  # [subspace, axis]
    starts: Array  # of each subspace's units; then the end
    keys: Array
    counts: Array

    def by_unit(self, values: Array) -> Array:
        """Repeat each subspace's value for its units."""
        return values.repeat(np.diff(self.starts))

    def only(self, is_kept: Array) -> "Batch":
        kept = np.flatnonzero(is_kept)
        return Batch(
            self.shapes, kept.searchsorted(self.starts), self.keys[kept], self.counts[kept]
        )

    def parts(self) -> list[Units]:
        starts = self.starts.tolist()
        return [Units(self.keys[a:b], self.counts[a:b]) for a, b in itertools.pairwise(starts)]


def batch_of(shapes: Array, parts: Sequence[Units]) -> Batch:
    starts = np.cumsum([0, *(len(units.keys) for units in parts)])
    keys, counts = [units.keys for units in parts], [units.counts for units in parts]
    return Batch(shapes, starts, np.concatenate(keys), np.concatenate(counts))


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
def _count_units(
    intervals: Array, subspaces: Array, row_keys: Array, table: Array, batch: Batch
) -> None:
    """Fill the batch, making as many keys at a time as `row_keys` holds. `table` stays zero."""
    found = 0
    for subspace in range(len(subspaces)):
        size = 1
        for start in range(0, intervals.shape[1], len(row_keys)):
            keys, size = row_keys[: intervals.shape[1] - start], 1
            for row in range(len(keys)):
                keys[row] = 0
            for axis in range(subspaces.shape[1]):
                base = batch.shapes[subspace, axis]
                _append_digits(keys, intervals[subspaces[subspace, axis], start:], base)
                size *= base
            for row in range(len(keys)):
                table[unsigned(keys[row])] += 1
        for key in range(size):
            if table[key]:
                batch.keys[found], batch.counts[found], table[key] = key, table[key], 0
                found += 1
        batch.starts[subspace + 1] = found


class Table:
    """Rows as intervals. A subspace's keys leave room for the values off the grid."""

    def __init__(self, intervals: Array, bins: Array) -> None:
        self.intervals, self.bins, self._bases = intervals, bins, (bins + 1).tolist()

    @functools.cached_property
    def _leaves_grid(self) -> Array:
        return self.intervals.max(axis=1) == self.bins

    def shape(self, subspace: Subspace) -> tuple[int, ...]:
        return tuple([self._bases[column] for column in subspace])

    def keys(self, subspace: Subspace) -> Array:
        keys = np.zeros(self.intervals.shape[1], np.int64)
        for column, base in zip(subspace, self.shape(subspace)):
            _append_digits(keys, self.intervals[column], base)
        return keys

    def rows_by_owner(self, subspace: Subspace, keys: Array, owners: Array) -> list[Array]:
        """Return the rows in the units of each owner, given the units' keys in ascending order."""
        row_keys, size = self.keys(subspace), math.prod(self.shape(subspace))
        # Narrow numbers sort in linear time. Zero stands for no owner.
        numbers = np.append(owners + 1, 0).astype(np.min_scalar_type(owners.max() + 1))
        if size < len(row_keys):
            return members(numbers[places_in(keys, np.arange(size))].take(row_keys))[1:]
        return members(numbers[places_in(keys, row_keys)])[1:]

    def occupied(self, subspaces: Sequence[Subspace]) -> Batch:
        """Return the units on the grid that hold any rows."""
        columns, n = np.array(subspaces), self.intervals.shape[1]
        shapes = self.bins[columns] + 1
        sizes = shapes.prod(axis=1)
        if sizes.max() > _MOST_CELLS_FOR_A_ROW * n:
            counted = (np.unique(self.keys(each), return_counts=True) for each in subspaces)
            batch = batch_of(shapes, [Units(*pair) for pair in counted])
        else:
            keys, counts = np.empty((2, np.minimum(sizes, n).sum()), int)
            batch = Batch(shapes, np.zeros(len(shapes) + 1, int), keys, counts)
            room = np.empty(_KEYS_AT_ONCE, int), np.zeros(sizes.max(), int)
            _count_units(self.intervals, columns, *room, batch)
            batch = batch._replace(keys=keys[: batch.starts[-1]], counts=counts[: batch.starts[-1]])
        if not self._leaves_grid[columns].any():
            return batch
        keys, on_grid = batch.keys, np.ones(len(batch.keys), bool)
        for bases in map(batch.by_unit, shapes.T[::-1]):
            keys, intervals = np.divmod(keys, bases)
            on_grid &= intervals < bases - 1
        return batch.only(on_grid)

    def units(self, subspace: Subspace) -> Units:
        return self.occupied([subspace]).parts()[0]


def faces(subspace: Subspace) -> list[Subspace]:
    return [subspace[:axis] + subspace[axis + 1 :] for axis in range(len(subspace))]


def project(keys: Array, shape: tuple[int, ...], axis: int) -> Array:
    """Return the keys without `axis`."""
    stride = math.prod(shape[axis + 1 :])
    outer, inner = np.divmod(keys, stride)
    return outer // shape[axis] * stride + inner


def places_in(ascending: Array, keys: Array) -> Array:
    """Return the place of each key among the `ascending` ones, or -1."""
    places = ascending.searchsorted(keys)
    return np.where(np.append(ascending, -1)[places] == keys, places, -1)
