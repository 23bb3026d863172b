"""A pool of threads for kernels, which release the GIL."""

import contextlib
import functools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from .container import cpu_quota

_MOST_THREADS = 1024
_pool: ThreadPoolExecutor
_quota = functools.cache(cpu_quota)  # reading it takes longer than clustering a small table


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="linkwood")


_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)  # a child inherits no threads
    # Nor must it inherit the compiler while another thread holds it, which would be for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, _quota()))


class _StopCompiling(event.Listener):
    """Ctrl-C reaches only the main thread, which would wait seconds for a helper to compile."""

    def __init__(self, threads: set[int]) -> None:
        self._threads = threads

    def on_start(self, compiler_pass: event.Event) -> None:
        if threading.get_ident() in self._threads:
            raise KeyboardInterrupt

    def on_end(self, compiler_pass: event.Event) -> None:
        """The next pass is soon enough."""


def run_tasks(
    work: Callable[..., Any],
    tasks: Sequence[tuple[Any, ...]],
    threads: int,
    on_started: Callable[[int], None],
) -> list[Any]:
    """Return `work(*task)` for each task, in order.

    The calling thread works too, and between its tasks tells `on_started` how many have begun.
    After an error or Ctrl-C no further task starts, and none is running when this returns.
    """
    results: list[Any] = [None] * len(tasks)
    waiting = deque(range(len(tasks)))

    def work_through(after_each: Callable[[int], None]) -> None:
        try:
            while True:
                try:
                    position = waiting.popleft()
                except IndexError:
                    return
                results[position] = work(*tasks[position])
                after_each(position + 1)
        finally:
            waiting.clear()

    def help_out(at_work: threading.Lock) -> None:
        with at_work:
            helping.add(threading.get_ident())
            try:
                work_through(lambda _: None)
            except BaseException as error:
                errors.append(error)
            helping.remove(threading.get_ident())

    def wait_for_helpers() -> None:
        waiting.clear()
        for at_work in helpers:
            with at_work:  # one that starts later finds nothing to do
                pass

    errors: list[BaseException] = []
    helping: set[int] = set()
    helpers = [threading.Lock() for _ in range(min(threads, len(tasks)) - 1)]
    try:
        # No thread starts once the main one has ended, or at a limit. Fewer will do.
        with contextlib.suppress(RuntimeError):
            for at_work in helpers:
                _pool.submit(help_out, at_work)
        work_through(on_started)
        wait_for_helpers()
    except BaseException:
        with event.install_listener("numba:run_pass", _StopCompiling(helping)):
            wait_for_helpers()
        raise
    if errors:
        raise errors.pop(0)
    return results
