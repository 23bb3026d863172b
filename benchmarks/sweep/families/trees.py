"""Using a tree. Our times include making the Tree, which checks the matrix as SciPy's calls do."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import linkwood as lw

from ..grid import Work

_CLUSTERS = 8
_MOST_WIDE_ROWS = 10_000


class Clustered(NamedTuple):
    Z: np.ndarray
    rows: np.ndarray


def _clustered(method: str, table: np.ndarray) -> Clustered:
    """Ward's trees are bushy, and those of single linkage are chains."""
    return Clustered(lw.linkage(table, method), table)


def _cut_at_median(given: Clustered) -> np.ndarray:
    return lw.Tree(given.Z).cut(height=given.Z[len(given.Z) // 2, 2])


def _merges_by_pandas(given: Clustered) -> pd.DataFrame:
    hierarchy.is_valid_linkage(given.Z, throw=True)
    table = pd.DataFrame(given.Z, columns=["left", "right", "height", "size"])
    return table.astype({"left": int, "right": int, "size": int})


def _newick_by_scipy(given: Clustered) -> str:
    """SciPy has no writer: this is the usual walk over its nodes, without the recursion."""
    parts, waiting = [], [(hierarchy.to_tree(given.Z), "")]
    while waiting:
        node, suffix = waiting.pop()
        if node is None or node.is_leaf():
            parts.append(f"{')' if node is None else node.id}{suffix}")
            continue
        parts.append("(")
        waiting.append((None, suffix))
        waiting.append((node.right, f":{node.dist - node.right.dist}"))
        waiting.append((node.left, f":{node.dist - node.left.dist},"))
    return "".join(parts) + ";"


def _work(
    name: str, ours: Callable[..., Any], theirs: Callable[..., Any], most_rows: int, method: str
) -> Work:
    def allows(n: int, d: int) -> bool:
        return n <= most_rows and d == (16 if n <= _MOST_WIDE_ROWS else 2)

    return Work(f"{name} {method}", ours, {"SciPy": theirs}, partial(_clustered, method), allows)


_OPERATIONS = [
    (
        "cut",
        lambda given: lw.Tree(given.Z).cut(_CLUSTERS),
        lambda given: hierarchy.fcluster(given.Z, _CLUSTERS, "maxclust"),
        1_000_000,
    ),
    (
        "height",
        _cut_at_median,
        lambda given: hierarchy.fcluster(given.Z, given.Z[len(given.Z) // 2, 2], "distance"),
        10_000,
    ),
    (
        "order",
        lambda given: lw.Tree(given.Z).order,
        lambda given: hierarchy.leaves_list(given.Z),
        1_000_000,
    ),
    ("merges", lambda given: lw.Tree(given.Z).merges(), _merges_by_pandas, 10_000),
    ("newick", lambda given: lw.Tree(given.Z).to_newick(), _newick_by_scipy, 10_000),
    (
        "reorder",
        lambda given: lw.Tree(given.Z).reorder(given.rows),
        lambda given: hierarchy.optimal_leaf_ordering(*given),
        1000,
    ),
    (
        "cophenetic",
        lambda given: lw.Tree(given.Z).cophenetic_correlation(given.rows),
        lambda given: hierarchy.cophenet(given.Z, pdist(given.rows)),
        10_000,
    ),
]

WORKS = [_work(*operation, method) for operation in _OPERATIONS for method in ("ward", "single")]
