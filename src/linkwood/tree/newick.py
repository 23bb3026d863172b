"""A tree in Newick format."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .layout import Layout

# Readers turn a bare underscore into a space.
_NEEDS_QUOTES = re.compile(r"""[\s()\[\]{}'":;,_=]|^$""")
_BACKSLASH_BEFORE_QUOTE = re.compile(r"(?<!\\)(?:\\\\)*\\(?='|\Z)")


def newick_text(
    linkage: Array, layout: Layout, names: Sequence[Any] | None, supports: Sequence[Array]
) -> str:
    """Write every node after its children. A branch is as long as its ends differ in height."""
    n = len(layout.order)
    children = linkage[:, :2].astype(np.int64)
    heights = np.concatenate([np.zeros(n), linkage[:, 2]])
    branches = np.full(2 * n - 1, np.inf)
    with np.errstate(invalid="ignore"):
        branches[children] = linkage[:, 2:3] - heights[children]
    is_left = np.zeros(2 * n - 1, bool)
    is_left[children[:, 0]] = True

    # A leaf is followed by the merges that end at it, lowest first.
    position = np.empty(n, np.int64)
    position[layout.order] = np.arange(n)
    last_leaf = np.concatenate([position, layout.start + linkage[:, 3].astype(np.int64) - 1])
    nodes = np.argsort(last_leaf, kind="stable")
    is_leaf, branches = nodes < n, branches[nodes]
    is_finite = np.isfinite(branches)  # the format has no infinity

    parts = np.full((2 * n - 1, 5), "", object)
    opening, label, colon, length, comma = parts.T
    opening[is_leaf] = ["(" * count for count in np.bincount(layout.start, minlength=n).tolist()]
    leaves = layout.order.tolist()
    label[is_leaf] = [str(leaf) if names is None else _quoted(names[leaf]) for leaf in leaves]
    label[~is_leaf] = ")"
    if supports:
        rows = np.column_stack(supports)[nodes[~is_leaf] - n].tolist()
        label[~is_leaf] = [")" + _support_label(values) for values in rows]
    colon[is_finite], length[is_finite] = ":", list(map(repr, branches[is_finite].tolist()))
    comma[is_left[nodes]] = ","
    return "".join(parts.ravel().tolist()) + ";"


def _support_label(values: Sequence[float]) -> str:
    texts = [f"{value:.6g}" if math.isfinite(value) else "" for value in values]
    return "/".join(texts) if any(texts) else ""


def _quoted(name: Any) -> str:
    text = str(name)
    if not _NEEDS_QUOTES.search(text):
        return text
    # Biopython reads line by line, and lets a backslash swallow the quote that follows it.
    text = text.replace("\n", r"\n").replace("\r", r"\r")
    if "\\" in text:
        text = _BACKSLASH_BEFORE_QUOTE.sub(r"\g<0>\\", text)
    return "'" + text.replace("'", "''") + "'"
