"""The picture that best shows a result."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._runtime.kernel import Array
from ..tree.cut import ceilings_of
from ..tree.layout import layout_of
from ..tree.tree import Tree
from .canvas import new_figure
from .density import decision_graph, reachability
from .points import scatter
from .trees import dendrogram


def overview(
    result: Any,
    data: Any,
    labels: Array | None,
    metric: Any,
    height: float | None,
) -> Axes:
    if isinstance(result, Tree):
        k = None if labels is None or height is not None else _count(result, labels)
        ax = dendrogram(result, k, height=height, labels=labels)
    elif hasattr(result, "rho_") or hasattr(result, "reachability_"):
        beside, ax = new_figure(13, 5.2).subplots(1, 2)
        (decision_graph if hasattr(result, "rho_") else reachability)(result, ax=beside)
        scatter(data, result, metric=metric, ax=ax)
    else:
        ax = scatter(data, labels if result is None else result, metric=metric)
    return ax


def _count(tree: Tree, labels: Array) -> int:
    """Return the greatest k whose cut leaves the clusters whole. Small ones may be labelled -1."""
    order, starts = layout_of(tree.linkage)
    ordered, kept = labels[order], np.argsort(ceilings_of(tree.linkage), kind="stable")
    first, last = ordered[starts], ordered[starts + tree.linkage[:, 3].astype(np.int64) - 1]
    is_inside = ((first == last) & (first >= 0))[kept]
    return tree.n_leaves - 1 - int(np.flatnonzero(is_inside).max(initial=-1))
