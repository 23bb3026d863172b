"""METIS, kept in a process of its own.

While it runs it holds the GIL, so that Ctrl-C goes unanswered, and it takes over SIGTERM with a
handler that crashes the process. A server is started on first use and then kept for later fits.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pymetis

from ..._runtime.kernel import Array
from . import metis_server
from .graph import Graph

_TOTAL_WEIGHT = 2**29  # METIS takes whole numbers, which may have 32 bits


class Metis:
    """Calls METIS in this process, which must do where there is no interpreter to start."""

    def partition(self, graph: Graph, count: int, seed: int) -> Array:
        """Return each vertex's part."""
        index = np.dtype(pymetis.zero_copy_dtype())
        weights = (graph.weight * (_TOTAL_WEIGHT / graph.weight.sum())).astype(index) + 1
        fields = graph.start, graph.target, graph.size, weights
        arrays = [np.asarray(field, index).tobytes() for field in fields]
        return np.array(self._answer(count, seed, index.char, arrays), np.int64)

    def _answer(self, *request: Any) -> Any:
        return metis_server.partition(*request)


class _Server(Metis):
    def __init__(self) -> None:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", metis_server.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # a terminal's Ctrl-C is for its owner
        )

    def _answer(self, *request: Any) -> Any:
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (BrokenPipeError, EOFError):
            status = self.process.wait()
            raise RuntimeError(f"the process that runs METIS ended with status {status}") from None

    def stop(self) -> None:
        with contextlib.suppress(BrokenPipeError), self.process:
            self.process.kill()


_idle: defaultdict[int, list[_Server]] = defaultdict(list)  # by process: a fork starts its own


@contextlib.contextmanager
def lent_metis() -> Iterator[Metis]:
    if getattr(sys, "frozen", False) or not os.path.basename(
        sys.executable or ""
    ).lower().startswith("py"):
        yield Metis()
        return
    server = _idle_server() or _Server()
    try:
        yield server
    except BaseException:
        server.stop()  # it may be in the middle of an answer
        raise
    _idle[os.getpid()].append(server)


def _idle_server() -> _Server | None:
    with contextlib.suppress(IndexError):
        while (server := _idle[os.getpid()].pop()).process.poll() is not None:
            server.stop()
        return server
    return None


@atexit.register
def _stop_idle_servers() -> None:
    while server := _idle_server():
        server.stop()
