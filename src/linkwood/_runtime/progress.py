"""Progress on standard error, for work that lasts long enough to need it."""

import sys
import threading
import time
from typing import Any

from numba.core import event

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_LOG_LINES = 5.0
_COMPILING = "Compiling kernels (first run only)"


class Display(event.Listener):
    """Shows a bar on a terminal, and an occasional line in a log."""

    _logged_compiling = False  # once in a process, however many calls it makes

    def __init__(self) -> None:
        self._on_terminal = sys.stderr is not None and sys.stderr.isatty()
        wait = _QUIET_SECONDS if self._on_terminal else _SECONDS_BETWEEN_LOG_LINES
        self._quiet_until = time.monotonic() + wait
        self._lock = threading.Lock()
        self._bar: Any = None
        event.register("numba:compile", self)

    def __call__(self, stage: str, fraction: float) -> None:
        if time.monotonic() < self._quiet_until:
            return
        if self._on_terminal:
            self._draw(stage, fraction)
        else:
            print(f"{stage}: {fraction:.0%}", file=sys.stderr)
            self._quiet_until = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES

    def on_start(self, compilation: event.Event) -> None:
        if self._on_terminal:
            self._draw(_COMPILING, None)
        elif not Display._logged_compiling:
            Display._logged_compiling = True
            print(_COMPILING, file=sys.stderr)

    def on_end(self, compilation: event.Event) -> None:
        """Leave the notice up until the next report replaces it."""

    def close(self) -> None:
        event.unregister("numba:compile", self)
        if self._bar is not None:
            self._bar.stop()

    def _draw(self, stage: str, fraction: float | None) -> None:
        from rich.console import Console
        from rich.progress import Progress

        with self._lock:
            if self._bar is None:
                self._bar = Progress(console=Console(stderr=True), transient=True)
                self._bar.start()
            if [task.description for task in self._bar.tasks] != [stage]:
                for task in self._bar.task_ids:
                    self._bar.remove_task(task)
                self._bar.add_task(stage, total=None if fraction is None else 1)
            self._bar.update(self._bar.task_ids[0], completed=fraction)
