"""CLIQUE's search: dense units, grown one dimension at a time, with MDL pruning."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run, spans_by_work
from .significance import peaks_of_columns, standing_out
from .units import Subspace, Table, Units, batch_of, faces

# Beyond this many candidate subspaces, prune="auto" prunes. A fixed threshold lets many chance
# subspaces through, but is quick to test; under the default test so many mean redundant columns.
_MOST_JOINS, _MOST_TESTED_JOINS = 50_000, 1000
_MOST_SUBSPACES = 1_000_000  # at one level, which then takes minutes
_WORK_FOR_A_SUBSPACE = 4000
_ADVICE = "Raise min_density, set max_dimensions or prune=True, or use fewer columns."


def mdl_cut(coverages: Array) -> int:
    """Return how many of the descending coverages to keep, for the shortest code of them all."""
    # Equal coverages stay together, so that the order of the columns plays no part.
    values, repeats = (each[::-1] for each in np.unique(coverages, return_counts=True))
    logarithms = np.log2(np.arange(values[0] + 1).clip(min=1))

    def bits(part: slice) -> float:
        mean = math.ceil(values[part] @ repeats[part] / max(repeats[part].sum(), 1))
        return logarithms[mean] + (logarithms[abs(values[part] - mean)] * repeats[part]).sum()

    cuts = range(len(values), 0, -1)
    return int(repeats[: min(cuts, key=lambda at: bits(np.s_[:at]) + bits(np.s_[at:]))].sum())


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
            whole = self.table.units((0,))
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
            return self._dense_units(candidates[start:stop])

        tasks = spans_by_work(len(candidates), self.n * len(candidates[0]) + _WORK_FOR_A_SUBSPACE)
        found = itertools.chain(*self.run.map(search, tasks, f"{len(candidates[0])}-d subspaces"))
        return {subspace: units for subspace, units in zip(candidates, found) if len(units.keys)}

    def _dense_units(self, subspaces: list[Subspace]) -> list[Units]:
        batch = self.table.occupied(subspaces)
        if self.min_density is not None:
            return batch.only(batch.counts / self.n > self.min_density).parts()
        if len(subspaces[0]) == 1:
            return peaks_of_columns(batch, self.n).parts()
        dense_faces = [
            batch_of(np.delete(batch.shapes, axis, 1), [self.dense[face] for face in along])
            for axis, along in enumerate(zip(*map(faces, subspaces)))
        ]
        return standing_out(batch, dense_faces, self.n, self.risk).parts()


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
