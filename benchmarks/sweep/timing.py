"""Time one cell. A peer is stopped once it is clearly the slower, which keeps a sweep short."""

import contextlib
import importlib
import math
import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from numba.core import event

from .grid import Cell, Work

GOAL = 2
_PATIENCE = 2.5  # times our time; more than the goal, as a first call may be a slow one
_SECONDS_TO_START = 0.02
_SECONDS_FOR_REPEATS = 0.05
_SHORT_CALL = 0.3  # always repeated
_MOST_REPEATS = 20

# A process that has used OpenMP cannot be forked, and a new one would have to import everything.
processes = multiprocessing.get_context("forkserver")


class Timing(NamedTuple):
    seconds: float
    peer: str | None
    ratio: float  # the fastest peer's time over ours; infinite if all were stopped


def measure(family: str, work: Work, cell: Cell, seed: int) -> Timing:
    argument = work.prepare(cell.table(seed))
    seconds = _best(partial(_without_compiling, work.ours, argument))
    limit = _PATIENCE * seconds + _SECONDS_TO_START
    small = work.prepare(cell._replace(rows="100").table(seed)) if work.peers else None
    times = {}
    for peer in work.peers:
        receiver, sender = processes.Pipe(duplex=False)
        order = family, work.name, peer, small, argument, limit, sender
        process = processes.Process(target=_time_peer, args=order)
        process.start()
        process.join()
        if process.exitcode not in (0, -signal.SIGALRM):
            raise RuntimeError(f"{peer} failed on {cell}")
        times[peer] = math.inf
        while receiver.poll():
            times[peer] = min(times[peer], receiver.recv())
    fastest = min(times, key=times.__getitem__, default=None)
    return Timing(seconds, fastest, times.get(fastest, math.nan) / seconds)


def _best(timed_call: Callable[[], float]) -> float:
    times = [timed_call()]
    while len(times) < _MOST_REPEATS and sum(times) < (
        _SECONDS_FOR_REPEATS if len(times) > 1 else _SHORT_CALL
    ):
        times.append(timed_call())
    return min(times)


def _seconds(call: Callable[[Any], Any], argument: Any) -> float:
    start = time.perf_counter()
    result = call(argument)
    seconds = time.perf_counter() - start
    del result  # freed outside the timing
    return seconds


def _without_compiling(call: Callable[[Any], Any], argument: Any) -> float:
    with event.install_recorder("numba:compiler_lock") as compiling:
        seconds = _seconds(call, argument)
    return _seconds(call, argument) if compiling.buffer else seconds


def _time_peer(
    family: str, name: str, peer: str, small: Any, argument: Any, limit: float, sender: Connection
) -> None:
    (work,) = (each for each in importlib.import_module(family).WORKS if each.name == name)
    call = work.peers[peer]
    warnings.simplefilter("ignore")
    call(small)  # starts its threads, and imports what it needs

    def timed_call() -> float:
        signal.setitimer(signal.ITIMER_REAL, limit)  # its signal ends the process, even inside C
        seconds = _seconds(call, argument)
        signal.setitimer(signal.ITIMER_REAL, 0)
        sender.send(seconds)
        return seconds

    with contextlib.suppress(MemoryError):  # then it counts as stopped
        _best(timed_call)
