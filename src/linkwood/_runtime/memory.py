"""Sizes in bytes: reading them, writing them, and what the machine has left."""

import math
import numbers
import re

from .container import memory_left

_UNITS = {"": 1, "b": 1}
for _power, _prefix in enumerate("kmgt", start=1):
    _UNITS |= {_prefix: 1000**_power, f"{_prefix}b": 1000**_power, f"{_prefix}ib": 1024**_power}


def parse_size(size: float | str) -> int:
    """Return the bytes in a number or in text such as "2GB" or "512 MiB"."""
    amount = math.nan
    if isinstance(size, str):
        match = re.fullmatch(r"\s*(\d+\.?\d*(?:e\d+)?)\s*([a-z]*)\s*", size.lower())
        if match and match[2] in _UNITS:
            amount = float(match[1]) * _UNITS[match[2]]
    elif isinstance(size, numbers.Real):
        amount = float(size)
    if not 1 <= amount < math.inf:
        raise ValueError(
            f"max_memory must be a positive number of bytes or text such as '2GB', not {size!r}"
        )
    return int(amount)


def format_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def available_memory() -> int:
    import psutil

    return int(min(psutil.virtual_memory().available, memory_left()))
