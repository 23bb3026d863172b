"""One cluster of a tree, for walking it from Python."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._runtime.kernel import Array

if TYPE_CHECKING:
    from .tree import Tree


@dataclass(frozen=True, slots=True, repr=False)
class Node:
    """A leaf or a merge. It is a view into its tree, and holds no other nodes."""

    tree: "Tree"
    id: int  # a leaf's row, or the number of leaves plus a merge's row in the linkage matrix

    @property
    def is_leaf(self) -> bool:
        return self._row < 0

    @property
    def left(self) -> "Node | None":
        return self._child(0)

    @property
    def right(self) -> "Node | None":
        return self._child(1)

    @property
    def height(self) -> float:
        return 0.0 if self.is_leaf else self.tree.linkage.item(self._row, 2)

    @property
    def size(self) -> int:
        return 1 if self.is_leaf else int(self.tree.linkage.item(self._row, 3))

    @property
    def leaves(self) -> Array:
        """The rows below this node, left to right."""
        if self.is_leaf:
            return np.array([self.id])
        order, start = self.tree._layout
        return order[start[self._row] :][: self.size]

    @property
    def name(self) -> Any:
        """A leaf's name, which is its row if the tree has no names. A merge has none."""
        if not self.is_leaf:
            return None
        return self.id if self.tree.names is None else self.tree.names[self.id]

    @property
    def support(self) -> float | None:
        if self.is_leaf or self.tree.support is None:
            return None
        return self.tree.support.item(self._row)

    @property
    def au(self) -> float | None:
        if self.is_leaf or self.tree.au is None:
            return None
        return self.tree.au.item(self._row)

    @property
    def path_length(self) -> float:
        """The greatest sum of merge heights on a path from here down to a leaf."""
        return self.tree._path_lengths.item(self.id)

    def __repr__(self) -> str:
        if self.is_leaf:
            return f"Node(id={self.id}, name={self.name!r})"
        return f"Node(id={self.id}, height={self.height:.6g}, size={self.size})"

    @property
    def _row(self) -> int:
        return self.id - self.tree.n_leaves

    def _child(self, side: int) -> "Node | None":
        if self.is_leaf:
            return None
        return Node(self.tree, int(self.tree.linkage.item(self._row, side)))
