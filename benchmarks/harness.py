"""How one case is measured."""

import importlib
import resource
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

_SECONDS_FOR_REPEATS = 1.5
_LONG_CALL = 6.0  # a shorter one is always repeated, since the first may have had to import
_MOST_REPEATS = 200


@dataclass(frozen=True)
class Case:
    name: str
    data: Callable[[], Any]
    ours: Callable[[Any], Any]
    # The fastest of these is the one compared with.
    peers: Mapping[str, Callable[[Any], Any]]
    # Says whether our result and a peer's agree; None where the peer is only a yardstick.
    same: Callable[[Any, Any], bool] | None
    must_reach: float | None = None  # the peer's time over ours
    most_bytes: float | None = None


@dataclass(frozen=True)
class Result:
    seconds: float
    peak_bytes: int
    peer: str | None
    peer_seconds: float | None
    agrees: bool | None


def measure(suite: str, position: int) -> Result:
    """Run in a process of its own, so that the peak memory is this case's."""
    case = importlib.import_module(suite).CASES[position]
    data = case.data()
    case.ours(data)  # compiles or loads the kernels
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes *= 1 if sys.platform == "darwin" else 1024
    seconds, ours = _best_time(case.ours, data)
    peers = {name: _best_time(call, data) for name, call in case.peers.items()}
    if not peers:
        return Result(seconds, peak_bytes, None, None, None)
    fastest = min(peers, key=lambda name: peers[name][0])
    peer_seconds, theirs = peers[fastest]
    agrees = None if case.same is None else bool(case.same(ours, theirs))
    return Result(seconds, peak_bytes, fastest, peer_seconds, agrees)


def _best_time(call: Callable[[Any], Any], data: Any) -> tuple[float, Any]:
    times: list[float] = []
    while len(times) < _MOST_REPEATS and sum(times) < (
        _SECONDS_FOR_REPEATS if len(times) > 1 else _LONG_CALL
    ):
        result = None  # frees the last one outside the timing
        start = time.perf_counter()
        result = call(data)
        times.append(time.perf_counter() - start)
    return min(times), result


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"
