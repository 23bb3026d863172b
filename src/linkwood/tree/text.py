"""A tree as indented text."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from .._runtime.kernel import Array
from .layout import Layout

# Indenting a chain all the way would take space quadratic in its length.
_DEEPEST_INDENT = 32
_NAMES_IN_A_FOLD = 3
# Controls, format marks such as those that reverse text, line breaks and lone surrogates.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Zl", "Zp", "Cs"}


def indented_text(
    linkage: Array,
    layout: Layout,
    names: Sequence[Any],
    supports: Mapping[str, Array],
    folded: Array,
) -> str:
    """Write one line for each node, down to the leaves and the merges marked in `folded`."""
    n = len(names)
    lines = []
    waiting = [(2 * n - 2, 0, "", "")]
    while waiting:
        node, depth, lead, lead_below = waiting.pop()
        if node < n:
            lines.append(lead + printable(names[node]))
            continue
        row = node - n
        left, right, height, size = linkage[row].tolist()
        line = f"{lead}{size:,.0f} rows, height {height:.6g}"
        for kind, values in supports.items():
            line += f", {kind} {values[row]:.2f}"
        if folded[row]:
            shown = layout.order[layout.start[row] :][: min(int(size), _NAMES_IN_A_FOLD)]
            line += ": " + ", ".join(printable(names[leaf]) for leaf in shown)
            line += ", ..." if size > len(shown) else ""
        else:
            for child, branch, trunk in (right, "`- ", "   "), (left, "|- ", "|  "):
                if depth >= _DEEPEST_INDENT:
                    branch, trunk = f"[depth {depth + 1}] ", ""
                waiting.append((int(child), depth + 1, lead_below + branch, lead_below + trunk))
        lines.append(line)
    return "\n".join(lines)


def printable(name: Any) -> str:
    """Return a name as one line, with what a terminal would obey written as escapes."""
    text = str(name)
    if text.isprintable():
        return text
    return "".join(
        repr(char)[1:-1] if unicodedata.category(char) in _UNSAFE_CATEGORIES else char
        for char in text
    )
