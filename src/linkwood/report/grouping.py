"""A result as the page keeps it: the rows in an order in which every cluster is consecutive."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from ..tree.cut import ceilings_of
from ..tree.layout import layout_of, node_sizes
from ..tree.tree import Tree
from .limits import MOST_ROWS, check_rows
from .subject import cut_tree

_MOST_SUGGESTED = 10


class Branches(NamedTuple):
    """A tree's merges, in the order in which cuts keep them. See assets/tree.js."""

    first: Array  # where the merge's leaves begin in the order
    middle: Array  # where those of its second side begin
    end: Array


class Grouping(NamedTuple):
    order: Array
    labels: Array  # at first, if there is a tree
    content: dict[str, Any]  # for the page
    branches: Branches | None = None
    support_key: str | None = None
    names: list[Any] | None = None  # of a tree's leaves

    @property
    def n_groups(self) -> int:
        """The number of groups at first. In a tree, those that are too small count too."""
        if self.branches is None:
            return len(np.unique(self.labels))
        return int(self.content["tree"]["k"])

    def first_clusters(self) -> Array:
        """Return where each cluster that the page opens with begins and ends in the order."""
        starts = self.block_starts(self.n_groups)
        spans = np.column_stack([starts, np.r_[starts[1:], len(self.order)]])
        return spans[self.labels[self.order[starts]] >= 0]

    def clusters_from_top(self) -> Array:
        """Return the same of a tree's root, and of the two that each further cut makes."""
        if self.branches is None:
            return np.empty((0, 2), np.int64)
        first, middle, end = self.branches
        sides = np.column_stack([first, middle, middle, end])[::-1].reshape(-1, 2)
        return np.vstack([[0, len(self.order)], sides])

    def block_starts(self, most: int) -> Array:
        """Return where the groups of the finest cut into `most`, or else of the first, begin."""
        if self.branches is None:
            return np.flatnonzero(np.diff(self.labels[self.order], prepend=-2))
        return np.sort(np.r_[0, self.branches.middle[::-1][: max(most, self.n_groups) - 1]])


def grouping_of(result: Any, k: int | None, height: float | None, min_size: int) -> Grouping:
    if isinstance(result, Tree):
        return _of_tree(result, k, height, min_size)
    if k is not None or height is not None or min_size != 1:
        raise ValueError("k, height and min_size cut a Tree: other results have their own labels")
    if hasattr(result, "fit") and not hasattr(result, "labels_"):
        raise ValueError(f"this {type(result).__name__} has no labels: fit it first")
    if tree := cut_tree(result):
        return _of_tree(tree, result.n_clusters_, None, 1)
    return _of_labels(np.asarray(getattr(result, "labels_", result)))


def _of_labels(labels: Array) -> Grouping:
    is_list = labels.ndim == 1 and len(labels) > 0 and labels.dtype.kind in "iu"
    if not (is_list and labels.min() >= -1 and labels.max() < MOST_ROWS):
        raise ValueError(
            "a report takes a Tree, a fitted estimator, or a label for each row: "
            f"a whole number from -1 (noise) to {MOST_ROWS - 1:,}"
        )
    check_rows(len(labels))
    labels = labels.astype(np.int32)
    return Grouping(np.argsort(labels, kind="stable"), labels, {"labels": labels})


def _of_tree(tree: Tree, k: int | None, height: float | None, min_size: int) -> Grouping:
    check_rows(tree.n_leaves)
    ceilings = ceilings_of(tree.linkage)
    kept = np.argsort(ceilings, kind="stable")
    merges, ceilings = tree.linkage[kept], ceilings[kept]
    if k is None and height is None:
        k = _count_at_widest_gap(ceilings)
    labels = tree.cut(k, height=height, min_size=min_size)
    if height is not None:
        height = min(float(height), np.finfo(np.float64).max)
        k = 1 + int(np.count_nonzero(ceilings > height))
    first = layout_of(tree.linkage).start[kept]
    middle = first + node_sizes(tree.linkage)[merges[:, 0].astype(np.int64)]
    support, key = tree.support, "Small numbers give each branch's support."
    if tree.au is not None:
        support, key = tree.au, "Small numbers give each branch's approximately unbiased p-value."
    content = {
        "gaps": (middle - 1).astype(np.int32),
        "heights": merges[:, 2],
        "ceilings": None if np.array_equal(ceilings, merges[:, 2]) else ceilings,
        "support": None if support is None else support[kept],
        "k": int(k or 1),
        "height": None if height is None or height < 0 else height,
        "minSize": int(min_size),
    }
    branches = Branches(first, middle, first + merges[:, 3].astype(np.int64))
    support_key = None if support is None else key
    return Grouping(tree.order, labels, {"tree": content}, branches, support_key, tree.names)


def _count_at_widest_gap(ceilings: Array) -> int:
    """Return the separate components, or else the count that holds over most of the heights."""
    if len(ceilings) < 2 or ceilings[-1] == np.inf:
        return 1 + int(np.count_nonzero(ceilings == np.inf))
    return 2 + int(np.argmax(-np.diff(ceilings[::-1][:_MOST_SUGGESTED])))
