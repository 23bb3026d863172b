"""Lloyd's iterations, wherever the rows are: label them, move each centre to its mean, repeat."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.kernel import Array


class Clustering(NamedTuple):
    """In the units of the points. Each label names the nearest of these centres."""

    centres: Array
    labels: Array  # none if the rows are on a cluster
    inertia: float
    iterations: int
    filled: int  # the clusters that have rows


class Settings(NamedTuple):
    max_iter: int = 300
    tol: float = 0.0  # of the columns' mean variance, for the sum of the centres' squared shifts
    spherical: bool = False
    dtype: Any = np.float64  # what the centres are rounded to in the end


class Outlier(NamedTuple):
    """A row far from its centre, with all its copies."""

    values: Array
    away: float
    cluster: int
    copies: int


class State(ABC):
    """The centres of one start, and what is known of their clusters."""

    values: Array

    @property
    @abstractmethod
    def sizes(self) -> Array: ...

    @property
    @abstractmethod
    def labels(self) -> Array: ...

    @abstractmethod
    def assign(self) -> None:
        """Give each row to its nearest centre, unless no centre has moved."""

    @abstractmethod
    def inertia(self) -> float: ...

    @abstractmethod
    def mean_variance(self) -> float: ...

    @abstractmethod
    def _outliers(self) -> Iterator[Outlier]:
        """Yield the distinct rows that are off their centres: the farthest, then lowest, first."""

    @abstractmethod
    def _hand_over(self, refills: dict[int, Outlier]) -> None:
        """Move the rows just yielded into other clusters."""

    @abstractmethod
    def _move_to_means(self, spherical: bool) -> Array:
        """Return the squares of the centres' shifts."""

    @abstractmethod
    def _note(self, shifts: Array) -> None:
        """Take note that the centres have moved so far."""

    @abstractmethod
    def _start_afresh(self) -> None:
        """Take note that centres have jumped."""

    def hurry(self, spherical: bool, resting: float, limit: int) -> tuple[int, bool]:
        """Run further iterations in one call, if that is possible: see `Scanning.iterate`."""
        return 0, False

    def recentre(self, spherical: bool) -> float:
        """Move the centres to the means, and return the sum of their squared shifts."""
        if refills := self._refills():
            self._hand_over(refills)
        shifts = self._move_to_means(spherical)
        if refills:
            self._start_afresh()
        else:
            self._note(shifts)
        return float(shifts.sum())

    def finish(self, spherical: bool, dtype: Any) -> None:
        """Round the centres, and give them their final rows."""
        if dtype != self.values.dtype:
            rounded = self.values.astype(dtype).astype(np.float64)
            self._note(np.square(rounded - self.values).sum(axis=1))
            self.values = rounded
        self.assign()
        # That may have emptied a cluster. A centre placed on a row keeps that row, so each round
        # of this fills a cluster for good.
        for _ in range(len(self.values)):
            if not (refills := self._refills()):
                break
            for cluster, outlier in refills.items():
                self.values[cluster] = outlier.values.astype(dtype)
            self._start_afresh()
            self.assign()

    def _refills(self) -> dict[int, Outlier]:
        """Choose for each empty cluster the row farthest from its centre, with all its copies.

        No cluster gives up its last row, so some stay empty only if distinct rows run out.
        """
        refills: dict[int, Outlier] = {}
        if np.count_nonzero(self.sizes) == len(self.values):
            return refills
        sizes, empty = self.sizes.copy(), np.flatnonzero(self.sizes == 0)
        for outlier in self._outliers():
            if outlier.copies < sizes[outlier.cluster]:
                sizes[outlier.cluster] -= outlier.copies
                refills[int(empty[len(refills)])] = outlier
            if len(refills) == len(empty):
                break
        return refills


class Iterations(ABC):
    """Runs on one table from any number of starts."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._resting: float | None = None if settings.tol else 0.0

    @abstractmethod
    def _state(self, start: Array) -> State: ...

    def from_start(
        self,
        start: Array,
        on_progress: Callable[[float], None] = lambda fraction: None,
        on_inertia: Callable[[int, float], None] | None = None,
    ) -> Clustering:
        """`on_inertia` is told each iteration's number and inertia, which takes time."""
        max_iter, tol, spherical, dtype = self._settings
        state, done, at_rest = self._state(start), 0, False
        while done < max_iter and not at_rest:
            on_progress(done / max_iter)
            state.assign()
            if on_inertia is not None:
                on_inertia(done, state.inertia())
            if self._resting is None:
                self._resting = tol * state.mean_variance()
            done, at_rest = done + 1, state.recentre(spherical) <= self._resting
            if on_inertia is None and not at_rest:
                more, at_rest = state.hurry(spherical, self._resting, max_iter - done)
                done += more
        state.finish(spherical, dtype)
        filled = int(np.count_nonzero(state.sizes))
        return Clustering(state.values, state.labels, state.inertia(), done, filled)
