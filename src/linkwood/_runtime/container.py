"""The limits that Linux control groups, versions 1 and 2, put on this process.

psutil reports the host's memory. joblib knows the CPU quota, but only that of the topmost group,
and importing it takes longer than most calls.
"""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIPS = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")

_QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
# The limit, the bytes in use, and the prefix of the statistics that include inner groups.
_MEMORY_FILES = (
    (["memory.max", "memory.current"], ""),
    (["memory.limit_in_bytes", "memory.usage_in_bytes"], "total_"),
)


def cpu_quota() -> float:
    """Return how many cores' time the process may use, which is infinite without a limit."""
    least = math.inf
    for group in _groups("cpu"):
        for files in _QUOTA_FILES:
            with contextlib.suppress(OSError, ValueError):  # the other version's files, or "max"
                quota, period = map(int, _words(group, files))
                least = min(least, quota / period) if quota > 0 else least
    return least


def memory_left() -> float:
    """Return the bytes that the process may still take, which are infinite without a limit."""
    least = math.inf
    for group in _groups("memory"):
        for files, prefix in _MEMORY_FILES:
            with contextlib.suppress(OSError, ValueError):
                limit, used = map(int, _words(group, files))
                least = min(least, max(limit - used + _cached_bytes(group, prefix), 0))
    return least


def _cached_bytes(group: Path, prefix: str) -> int:
    """Cached files count as used, but give way."""
    try:
        words = _words(group, ["memory.stat"])
    except OSError:
        return 0
    statistics = dict(zip(words[::2], words[1::2]))
    return sum(int(statistics.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))


def _groups(controller: str) -> Iterator[Path]:
    """Yield the process's own group and all around it. A container sees only some of them."""
    with contextlib.suppress(OSError):
        for line in _MEMBERSHIPS.read_text(errors="surrogateescape").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount, own = _MOUNT / (controllers and controller), Path(path.lstrip("/"))
                yield from (mount / group for group in (own, *own.parents))


def _words(group: Path, files: list[str]) -> list[str]:
    return [word for file in files for word in (group / file).read_text().split()]
