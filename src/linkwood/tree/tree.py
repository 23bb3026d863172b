"""The result of hierarchical clustering."""

import pickle
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from .._validate import Names, as_numbers, read_only
from ..distance.measure import Distances, measure
from .check import checked_linkage
from .cophenetic import cophenetic_correlation
from .cut import Cut, apply_cut, ceilings_of, kept_for_count, kept_for_height, whole_number
from .layout import Layout, layout_of, path_lengths
from .leaf_order import optimal_linkage
from .newick import newick_text
from .node import Node
from .text import indented_text

if TYPE_CHECKING:
    import pandas as pd


class Tree:
    """A hierarchy of n rows, made from any of SciPy's linkage matrices.

    `names` label the leaves. `support` and `au` hold a value for each merge: from `bootstrap`, its
    plain proportion and its approximately unbiased p-value. `method`, `metric` and
    `metric_options` record how the tree was built. Heights may fall from one merge to the next,
    and are infinite where separate components join. A tree does not change once it is made.
    """

    def __init__(
        self,
        Z: Any,
        names: Iterable[Any] | None = None,
        *,
        method: str | None = None,
        support: Any = None,
        au: Any = None,
        metric: Any = None,
        metric_options: Mapping[str, Any] | None = None,
    ) -> None:
        self._linkage = checked_linkage(Z)
        self.names = None if names is None else _checked_names(names, self.n_leaves)
        self.support = _per_merge("support", support, self.n_leaves - 1)
        self.au = _per_merge("au", au, self.n_leaves - 1)
        self.method, self.metric, self.metric_options = method, metric, dict(metric_options or {})

    @property
    def linkage(self) -> Array:
        """SciPy's matrix, read-only: for each merge its two clusters, height and size."""
        return self._linkage

    @property
    def n_leaves(self) -> int:
        return len(self._linkage) + 1

    @property
    def order(self) -> Array:
        """The leaves, left to right."""
        return self._layout.order

    @property
    def root(self) -> Node:
        return Node(self, 2 * self.n_leaves - 2)

    def cut(self, k: int | None = None, *, height: float | None = None, min_size: int = 1) -> Array:
        """Return each row's cluster, numbered from 0 by first appearance.

        `k` gives exactly that many clusters. `height` gives the largest subtrees whose every merge
        is at or below it. Rows of clusters smaller than `min_size` are then labelled -1.
        """
        return self._cut(k, height, min_size).labels

    def subtrees(
        self, k: int | None = None, *, height: float | None = None, min_size: int = 1
    ) -> list[Node]:
        """Return the clusters of the same `cut` as nodes, in the order of their labels."""
        return [Node(self, top) for top in self._cut(k, height, min_size).tops.tolist()]

    def merges(self) -> "pd.DataFrame":
        """Return a table of the merges: at `step` 1, 2, ..., `left` and `right` become `cluster`.

        For Ward's method it has each step's rise in the error sum of squares, and their total.
        """
        import pandas as pd

        left, right, heights, sizes = self._linkage.T
        steps = np.arange(1, self.n_leaves)
        columns = {
            "step": steps,
            "left": left.astype(np.int64),
            "right": right.astype(np.int64),
            "cluster": steps + (self.n_leaves - 1),
            "height": heights,
            "size": sizes.astype(np.int64),
        }
        if self.method in ("ward", "ward.D2"):
            columns["ess_increase"], columns["ess_total"] = _sums_of_squares(heights)
        return pd.DataFrame(columns | self._supports)

    def to_text(self, max_clusters: int | None = None) -> str:
        """Return the tree as indented text, or only its top, down to `max_clusters` clusters."""
        shown = self.n_leaves
        if max_clusters is not None:
            shown = min(shown, whole_number("max_clusters", max_clusters))
        folded = kept_for_count(self._ceilings, shown)
        return indented_text(self._linkage, self._layout, self._leaf_names, self._supports, folded)

    def to_newick(self) -> str:
        """Return the tree in Newick format, with any `au`/`support` as the merges' labels."""
        return newick_text(self._linkage, self._layout, self.names, [*self._supports.values()])

    def reorder(
        self,
        data: Any,
        metric: Any = None,
        *,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
        **options: Any,
    ) -> "Tree":
        """Return the same tree, with the least sum of distances between neighbouring leaves.

        `data` is what the tree was built from. The metric and its options default to the tree's.
        """
        with Run(n_jobs, max_memory, progress) as run:
            linkage = optimal_linkage(self._linkage, self._measure(data, metric, options, run), run)
        return Tree(linkage, self.names, **self._keywords)

    def cophenetic_correlation(
        self,
        data: Any,
        metric: Any = None,
        *,
        n_jobs: int | None = None,
        max_memory: float | str | None = None,
        progress: Progress = False,
        **options: Any,
    ) -> float:
        """Return the Pearson correlation of the rows' distances with the heights where they meet.

        It is NaN if either are all equal. The arguments are those of `reorder`.
        """
        with Run(n_jobs, max_memory, progress) as run:
            distances = self._measure(data, metric, options, run)
            return cophenetic_correlation(self._linkage, self._layout, distances, run)

    def __repr__(self) -> str:
        method = "" if self.method is None else f", method={self.method!r}"
        return f"Tree(n_leaves={self.n_leaves}{method})"

    def __getstate__(self) -> dict[str, Any]:
        state = {"Z": self._linkage, "names": self.names, **self._keywords}
        if callable(self.metric):
            import cloudpickle  # which takes lambdas too

            state["metric"] = cloudpickle.dumps(self.metric)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        Tree.__init__(self, **state)
        if isinstance(self.metric, bytes):
            self.metric = pickle.loads(self.metric)

    def _cut(self, k: int | None, height: float | None, min_size: int) -> Cut:
        if (k is None) == (height is None):
            raise ValueError("a cut takes either k, the number of clusters, or height")
        min_size = whole_number("min_size", min_size)
        if k is None:
            return apply_cut(self._linkage, kept_for_height(self._ceilings, height), min_size)
        kept = kept_for_count(self._ceilings, k)
        components = 1 + np.count_nonzero(self._ceilings == np.inf)
        if k < components:
            warnings.warn(
                f"the tree has {components:,} separate components, so a cut into {k:,} joins "
                "some that are not connected",
                stacklevel=3,
            )
        return apply_cut(self._linkage, kept, min_size)

    def _measure(self, data: Any, metric: Any, options: dict[str, Any], run: Run) -> Distances:
        if metric is None or metric == self.metric:
            metric, options = self.metric, self.metric_options | options
        distances = measure(data, metric, options, run)
        if distances.n != self.n_leaves:
            raise ValueError(
                f"the data has {distances.n:,} rows, but the tree has {self.n_leaves:,} leaves"
            )
        if self.names is not None and distances.names.rows is not None:
            rows = list(distances.names.rows)
            if rows != self.names and set(rows) == set(self.names):
                raise ValueError("the data has its rows in another order than the tree's names")
        return distances

    @property
    def _keywords(self) -> dict[str, Any]:
        keywords = "method", "support", "au", "metric", "metric_options"
        return {keyword: getattr(self, keyword) for keyword in keywords}

    @property
    def _supports(self) -> dict[str, Array]:
        kinds = {"au": self.au, "support": self.support}
        return {kind: values for kind, values in kinds.items() if values is not None}

    @property
    def _leaf_names(self) -> Sequence[Any]:
        return range(self.n_leaves) if self.names is None else self.names

    @cached_property
    def _layout(self) -> Layout:
        return layout_of(self._linkage)

    @cached_property
    def _ceilings(self) -> Array:
        return ceilings_of(self._linkage)

    @cached_property
    def _path_lengths(self) -> Array:
        return path_lengths(self._linkage)


def _checked_names(names: Any, n: int) -> list[Any]:
    listed: list[Any] = names.tolist() if hasattr(names, "tolist") else list(names)
    if len(listed) != n:
        raise ValueError(f"there are {len(listed):,} names for {n:,} leaves")
    return listed


def _per_merge(name: str, given: Any, merges: int) -> Array | None:
    if given is None:
        return None
    values = np.array(as_numbers(given, Names()), np.float64)
    if values.shape != (merges,):
        raise ValueError(f"{name} has shape {values.shape}, but there are {merges:,} merges")
    return read_only(values)


def _sums_of_squares(ward_heights: Array) -> tuple[Array, Array]:
    try:
        with np.errstate(over="raise", under="ignore"):
            rises = ward_heights * (ward_heights / 2)
            totals = np.cumsum(rises)
    except FloatingPointError:
        raise ValueError(
            "the sums of squares are too large for float64: rescale the data"
        ) from None
    if ward_heights.any() and not rises.any():
        raise ValueError("the sums of squares are too small for float64: rescale the data")
    return rises, totals
