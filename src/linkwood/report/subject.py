"""What a report is about: the clusterer itself, its metric, and the rows that it saw."""

from typing import Any, NamedTuple

from ..models.model import Model, earlier_steps, through_steps
from ..models.tree_cut import TreeCut


class Subject(NamedTuple):
    result: Any
    data: Any
    original: Any
    steps: dict[str, Any]  # how `original` became `data`


def unwrapped(result: Any, data: Any, original: Any) -> Subject:
    """Take the rows through the preparation of a Model and the steps of a Pipeline."""
    steps, raw = {}, data
    if isinstance(result, Model):
        preparation, result = result.preparation, result.clusterer
        steps = {name: getattr(preparation, name) for name in ("log", "scale", "pca", "missing")}
        data = None if data is None else preparation.transform(data)
    if hasattr(result, "steps"):
        steps["steps"] = earlier_steps(result)
        result, data = result[-1], None if data is None else through_steps(result, data)
    is_prepared = data is not raw and getattr(result, "metric", None) != "precomputed"
    return Subject(result, data, raw if original is None and is_prepared else original, steps)


def cut_tree(result: Any) -> Any:
    """Return the tree of all the rows whose cut gave a clusterer's labels, if there is one."""
    is_plain_cut = isinstance(result, TreeCut) and result.labels_.min() >= 0
    if not (is_plain_cut or getattr(result, "children_", None) is not None):
        return None
    tree = getattr(result, "tree_", None)
    return tree if tree and (tree.cut(result.n_clusters_) == result.labels_).all() else None


def metric_of(result: Any, given: Any) -> Any:
    metric = getattr(result, "metric", None) if given is None else given
    if metric is None and hasattr(result, "fit"):
        return "euclidean"
    return metric.lower() if isinstance(metric, str) else metric
