"""The resources of one call: its threads, its memory budget and where it reports progress."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

from .memory import available_memory, format_size, parse_size
from .progress import Display
from .threads import run_tasks, usable_cores

Progress: TypeAlias = bool | Callable[[str, float], None]

_DEFAULT_BUDGET = 2 * 1000**3
# Asking the system takes longer than clustering a small table.
_SURELY_AVAILABLE = 64 * 1000**2
# In arithmetic operations: well above the cost of handing a task over, well below a second.
_WORK_PER_TASK = 4_000_000


class Run:
    """Made by a public function from its `n_jobs`, `max_memory` and `progress`, in a `with`."""

    def __init__(
        self,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
    ) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
            raise ValueError(f"n_jobs must be a non-zero whole number or None, not {n_jobs!r}")
        self._n_jobs = -1 if n_jobs is None else int(n_jobs)
        self._max_memory = None if max_memory is None else parse_size(max_memory)
        self._progress = progress
        self._listener = progress if callable(progress) else None

    def __enter__(self) -> Self:
        if self._progress and self._listener is None:
            self._listener = Display()
        return self

    def __exit__(self, *error: object) -> None:
        if isinstance(self._listener, Display):
            self._listener.close()

    @property
    def threads(self) -> int:
        """Negative `n_jobs` count back from the usable cores, as in scikit-learn."""
        return self._n_jobs if self._n_jobs > 0 else max(1, usable_cores() + 1 + self._n_jobs)

    def map(
        self, work: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], stage: str | None = None
    ) -> list[Any]:
        """Return `work(*task)` for each task, in order, reporting progress as `stage`."""
        if len(tasks) == 1:
            return [work(*tasks[0])]

        def on_started(started: int) -> None:
            if stage is not None:
                self.report(stage, started / len(tasks))

        return run_tasks(work, tasks, self.threads, on_started)

    def report(self, stage: str, fraction: float) -> None:
        if self._listener is not None:
            self._listener(stage, fraction)

    def affords(self, size: int) -> bool:
        """Say whether a method that could do without `size` bytes may take them."""
        if self._max_memory is None:  # leave room for the rest of the work, and for others
            return size <= _DEFAULT_BUDGET and _is_available(size, share=0.5)
        return size <= self._max_memory and _is_available(size)

    def require(self, size: int, purpose: str, advice: str) -> None:
        """Refuse, before they are allocated, bytes that a method cannot do without."""
        if self._max_memory is not None and size > self._max_memory:
            limit = f"max_memory is {format_size(self._max_memory)}"
        elif not _is_available(size):
            limit = f"{format_size(available_memory())} is available"
        else:
            return
        raise MemoryError(f"{purpose} needs {format_size(size)}, but {limit}. {advice}")


def _is_available(size: int, share: float = 1.0) -> bool:
    return size <= _SURELY_AVAILABLE or size <= share * available_memory()


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut range(count) into (start, stop) of `size` items.

    The edges do not depend on the number of threads, so neither do results.
    """
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def spans_by_work(count: int, work_per_item: float, multiple_of: int = 1) -> list[tuple[int, int]]:
    """Cut range(count) into tasks of about a millisecond, given the operations for each item."""
    groups = int(_WORK_PER_TASK / max(work_per_item, 1)) // multiple_of
    return spans(count, max(groups, 1) * multiple_of)
