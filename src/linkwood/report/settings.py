"""The settings that the page states. They tell nothing of the machine that made it."""

import numbers
import os
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from ..models.tree_cut import TreeCut
from ..tree.tree import Tree

# These cannot change a result, and some hold a folder or an address.
_UNSTATED = {"client", "copy_x", "max_memory", "memory", "n_jobs", "progress", "verbose"}


def method_name(result: Any) -> str | None:
    result = result.tree_ if isinstance(result, TreeCut) else result
    if not isinstance(result, Tree):
        return type(result).__name__ if hasattr(result, "labels_") else None
    if result.method in (None, "diana", "bisecting-kmeans", "cure", "chameleon"):
        return result.method
    return f"{result.method.replace('ward', 'Ward')} linkage"


def stated_settings(result: Any, metric: Any, given: Mapping[str, Any]) -> dict[str, str]:
    """Return the caller's settings, then the result's own, as text."""
    result = result.tree_ if isinstance(result, TreeCut) else result
    metric = getattr(result, "metric", None) if metric is None else metric
    own: dict[str, Any] = {"metric": metric}
    if isinstance(result, Tree):
        metric = "euclidean" if metric is None and result.method else metric
        own = {"method": result.method, "metric": metric, **result.metric_options}
    elif hasattr(result, "get_params"):
        own = {"estimator": type(result).__name__, **own, **result.get_params(deep=False)}
        own |= _chosen_in_fit(result, own)
    settings = {**given, **{name: value for name, value in own.items() if name not in given}}
    return {
        str(name): _as_text(value)
        for name, value in settings.items()
        if value is not None and name not in _UNSTATED and _as_text(value)
    }


def without_folder(text: str | os.PathLike[str]) -> str:
    path = PureWindowsPath(text)  # which reads the paths of every system
    return path.name if path.root or isinstance(text, os.PathLike) else text


def _chosen_in_fit(estimator: Any, parameters: Mapping[str, Any]) -> dict[str, str]:
    """Return what was left to the estimator, such as `eps_` for `eps="auto"`."""
    left = [name for name, value in parameters.items() if isinstance(value, str | None)]
    chosen = {name: vars(estimator).get(f"{name}_") for name in left}
    return {
        name: f"{value:.6g} (from the data)"
        for name, value in chosen.items()
        if isinstance(value, numbers.Real)
    }


def _as_text(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return without_folder(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, numbers.Number) or value is None:
        return str(value)
    if isinstance(value, Mapping):
        return ", ".join(f"{name} = {_as_text(each)}" for name, each in value.items())
    if hasattr(value, "shape"):
        return f"an array of {' by '.join(map(str, value.shape))}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_as_text, value))
    return getattr(value, "__name__", type(value).__name__)  # a repr may hold anything
