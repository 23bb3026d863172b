"""The picture that best shows a result."""

from typing import Any

from matplotlib.axes import Axes

from .._runtime.kernel import Array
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
    k: int | None,
    height: float | None,
) -> Axes:
    if isinstance(result, Tree):
        ax = dendrogram(result, k, height=height, labels=labels)
    elif hasattr(result, "rho_") or hasattr(result, "reachability_"):
        beside, ax = new_figure(13, 5.2).subplots(1, 2)
        (decision_graph if hasattr(result, "rho_") else reachability)(result, ax=beside)
        scatter(data, result, metric=metric, ax=ax)
    else:
        ax = scatter(data, labels if result is None else result, metric=metric)
    return ax
