"""Counts and lists, as notes and errors put them."""

from typing import Any

from .._runtime.kernel import Array

MOST_NAMES = 15
_MOST_ROWS = 5


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def listed(names: Any) -> str:
    return _with_rest([repr(str(name)[:40]) for name in names[:MOST_NAMES]], len(names))


def numbered_rows(numbers: Array) -> str:
    shown = _with_rest([str(number) for number in numbers[:_MOST_ROWS]], len(numbers))
    return f"row{'s' * (len(numbers) > 1)} {shown}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{max(1000 * seconds, 1):.0f} ms"


def column_title(name: Any) -> str:
    """A bare number would not be taken for a column."""
    return name if isinstance(name, str) and not name.isdecimal() else f"column {name}"


def _with_rest(shown: list[str], total: int) -> str:
    return ", ".join(shown) + (f" and {total - len(shown):,} more" if total > len(shown) else "")
