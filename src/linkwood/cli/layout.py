"""Text measured in a terminal's cells, of which a Chinese character takes two."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from ..tree.text import printable

Facts: TypeAlias = Mapping[str, Any]

_NARROWEST = 8


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Return a table's lines, indented. `sides` has < or > for each column; the last repeats."""
    widths = column_widths(rows)
    sides = sides.ljust(len(widths), sides[-1])

    def padded(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return f"  {cell}{gap}" if side == "<" else f"  {gap}{cell}"

    return ["".join(map(padded, row, widths, sides)).rstrip() for row in rows]


def table_lines(rows: Sequence[Sequence[str]], sides: str) -> list[Text]:
    heading, *body = aligned(rows, sides)
    return [Text(heading, "dim"), *map(Text, body)]


def sentence(text: str, width: int, style: str = "") -> list[Text]:
    return [Text(f"  {line}", style) for line in wrapped(printable(text).split(), width - 2)]


def column_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows)]


def listed(names: Sequence[str], width: int, total: int | None = None) -> str:
    """Join as many names as fit. With a `total`, count the rest."""
    shown = [printable(name) for name in names[: max(width // 3, 1)]]
    while True:
        rest = f" and {total - len(shown):,} more" if total and total > len(shown) else ""
        if len(shown) <= 1 or cell_len(", ".join(shown) + rest) <= width:
            return fitted(", ".join(shown), width - len(rest)) + rest
        shown.pop()


def fitted(text: str, width: int) -> str:
    width = max(width, _NARROWEST)
    return text if cell_len(text) <= width else set_cell_size(text, width - 3).rstrip(" ,.") + "..."


def wrapped(pieces: Sequence[str], width: int, separator: str = " ") -> list[str]:
    """Fill lines with whole pieces."""
    lines = list(pieces[:1])
    for piece in pieces[1:]:
        if cell_len(lines[-1] + separator + piece + separator.rstrip()) <= width:
            lines[-1] += separator + piece
        else:
            lines[-1] += separator.rstrip()
            lines.append(piece)
    return lines


def figures(values: Sequence[float | None], digits: int = 3) -> list[str]:
    """Write numbers of one kind with the same decimals: enough to tell the extremes apart."""
    known = [value for value in values if value is not None]
    largest = max(map(abs, known), default=0) or 1
    spread = max(known, default=0) - min(known, default=0)
    size = math.floor(math.log10(largest))
    if 1e-12 * largest < spread < math.inf:
        digits = max(digits, size - math.floor(math.log10(spread)) + 2)
    style = f"z,.{max(digits - 1 - size, 0)}f" if -4 <= size < 12 else f".{digits}g"
    return ["-" if value is None else format(value, style) for value in values]


def share(part: float, whole: float) -> str:
    return "<1%" if 0 < 100 * part < whole else f"{part / whole:.0%}"
