"""The picture that best shows a result."""

from typing import Any

from matplotlib.axes import Axes

from .._runtime.kernel import Array
from ..tree.tree import Tree
from .canvas import new_figure
from .density import decision_graph, reachability
from .lettering import write
from .points import scatter
from .trees import dendrogram


def overview(
    result: Any,
    data: Any,
    labels: Array | None,
    metric: Any,
    height: float | None,
    title: str | None,
) -> Axes:
    if isinstance(result, Tree):
        ax = dendrogram(result, _count(result, labels, height), height=height, labels=labels)
    elif hasattr(result, "rho_") or hasattr(result, "reachability_"):
        beside, ax = new_figure(13, 5.2).subplots(1, 2)
        (decision_graph if hasattr(result, "rho_") else reachability)(result, ax=beside)
        scatter(data, result, metric=metric, ax=ax)
    else:
        ax = scatter(data, labels if result is None else result, metric=metric)
    if title:
        write(ax.figure.suptitle(""), title)
    return ax


def _count(tree: Tree, labels: Array | None, height: float | None) -> int | None:
    """Return the k that gave the labels, unless clusters set aside as too small hide it."""
    if labels is None or height is not None or labels.min() < 0:
        return None
    return int(labels.max()) + 1
