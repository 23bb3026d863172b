"""Each thing that can be saved as a record of plain values and arrays, and back."""

import importlib
import inspect
import re
from typing import Any

import numpy as np
import pandas as pd

import linkwood

from .._runtime.cluster import is_dask
from ..distance.metrics import canonical_metric
from ..tables.limits import LONGEST_SPARSE_SIDE
from ..tree.tree import Tree
from .kinds import KINDS, kind_of
from .kinds.base import Kind
from .model import Model
from .preparation import Preparation
from .shapes import Shapes, require
from .tree_cut import TreeCut
from .values import UnsavableError, encode

# The steps that a Pipeline may have, by their modules. Their public attributes are all they need.
_STEPS = {
    "StandardScaler": "sklearn.preprocessing",
    "MinMaxScaler": "sklearn.preprocessing",
    "MaxAbsScaler": "sklearn.preprocessing",
    "RobustScaler": "sklearn.preprocessing",
    "Normalizer": "sklearn.preprocessing",
    "PCA": "sklearn.decomposition",
}
_FITTED_NAME = re.compile(r"[a-z][a-z0-9_]*_")
# They belong to the machine, and a cache folder that a file names would be read with pickle.
_NEVER_SAVED = ("memory", "client")
_NO_FUNCTIONS = (
    "a metric that is a function cannot be saved, because a file never holds code: "
    "use a named metric, or metric='precomputed'"
)


def record_of(thing: Any) -> dict[str, Any]:
    name = type(thing).__name__
    if isinstance(thing, Tree):
        return _tree_record(thing)
    is_listed = name in (*KINDS, *_STEPS, "Model", "Preparation", "Pipeline")
    if not is_listed or type(thing) is not _class_of(name):
        raise UnsavableError(
            f"a {name} cannot be saved: a file holds a Tree, a Model, one of linkwood's "
            f"estimators, or a Pipeline of {', '.join(_STEPS)} and such an estimator"
        )
    if isinstance(thing, Model):
        parts = {
            "preparation": record_of(thing.preparation),
            "clusterer": record_of(thing.clusterer),
        }
        return {"kind": name, **parts, "reach": thing.reach_}
    if name == "Pipeline":
        steps = [[title, _step_record(step)] for title, step in thing.steps]
        kind_of(thing[-1])
        return {"kind": name, "steps": steps}
    if callable(getattr(thing, "metric", None)):
        raise UnsavableError(_NO_FUNCTIONS)
    attributes = {key: value for key, value in vars(thing).items() if _FITTED_NAME.fullmatch(key)}
    if not attributes:
        raise UnsavableError(f"the {name} is not fitted yet: call fit first")
    if is_dask(attributes.get("labels_")):
        if name == "DBSCAN":
            raise UnsavableError("a DBSCAN that was fitted on Dask cannot be saved")
        del attributes["labels_"]
    if attributes.get("tree_") is not None:
        attributes["tree_"] = _tree_record(attributes["tree_"])
    state = KINDS[name].state(thing) if name in KINDS else {}
    attributes |= {key: state.pop(key) for key in attributes.keys() & state.keys()}
    return {
        "kind": name,
        "parameters": _parameters(thing),
        "attributes": attributes,
        "state": state,
    }


def restored(record: dict[str, Any]) -> Any:
    name = record["kind"]
    if name == "Tree":
        return _restored_tree(record)
    if name == "Model":
        return _restored_model(record)
    if name == "Pipeline":
        steps = [(str(title), _restored_step(step)) for title, step in record["steps"]]
        kind_of(steps[-1][1])
        return _class_of(name)(steps)
    parameters, attributes = dict(record["parameters"]), dict(record["attributes"])
    require(parameters.keys().isdisjoint(_NEVER_SAVED), "it names a cache or a client")
    require(all(map(_FITTED_NAME.fullmatch, attributes)), "an attribute has a private name")
    thing: Any
    if name == "TreeCut":
        thing = object.__new__(TreeCut)
        thing.n_jobs = None
    else:
        thing = _class_of(name)(**parameters)
    if hasattr(thing, "_parameter_constraints"):
        thing._validate_params()
    if attributes.get("tree_") is not None:
        attributes["tree_"] = _restored_tree(attributes["tree_"])
    vars(thing).update(attributes)
    if name == "Preparation":
        _check_preparation(thing)
    elif name in KINDS:
        _restore_clusterer(thing, KINDS[name], attributes | record["state"])
    else:  # scikit-learn checks its own arrays as it uses them
        columns, names = _columns_of(thing)
        row = np.ones((1, columns))
        thing.transform(row if names is None else pd.DataFrame(row, columns=names))
    return thing


def _restore_clusterer(clusterer: Any, kind: Kind, fields: dict[str, Any]) -> None:
    kind.restore(clusterer, Shapes(fields, columns=_columns_of(clusterer)[0]))
    if "metric" in fields:
        require(canonical_metric(clusterer.metric) == fields["metric"], "it has two metrics")
    kind.landmarks(clusterer)  # what this cannot read is better refused now than at first use


def _columns_of(estimator: Any) -> tuple[int, Any]:
    count, names = estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)
    require(type(count) is int and 0 < count <= LONGEST_SPARSE_SIDE, "it has no columns")
    require(names is None or list(map(type, names)) == [str] * count, "its columns' names are lost")
    return count, names


def _class_of(name: str) -> Any:
    if name in ("Model", "Preparation", *KINDS):
        return getattr(linkwood, name)
    modules = _STEPS | {"Pipeline": "sklearn.pipeline"}
    require(name in modules, f"it holds an unknown kind of model, {name!r:.60}")
    return getattr(importlib.import_module(modules[name]), name)


def _parameters(thing: Any) -> dict[str, Any]:
    """Functions, generators and other estimators matter only in fitting, and are left out."""
    parameters: dict[str, Any] = {}
    for name in () if isinstance(thing, TreeCut) else inspect.signature(type(thing)).parameters:
        try:
            if name not in _NEVER_SAVED:
                encode(value := getattr(thing, name), {})
                parameters[name] = value
        except UnsavableError:
            if name == "n_clusters":  # BIRCH's own clusterer, for which no count can stand
                parameters[name] = None
    return parameters


def _tree_record(tree: Tree) -> dict[str, Any]:
    if callable(tree.metric):
        raise UnsavableError(_NO_FUNCTIONS)
    fields = "linkage", "names", "method", "support", "au", "metric", "metric_options"
    return {"kind": "Tree"} | {field: getattr(tree, field) for field in fields}


def _restored_tree(record: dict[str, Any]) -> Tree:
    fields = {field: value for field, value in record.items() if field not in ("kind", "linkage")}
    require(
        all(isinstance(fields[key], str | None) for key in ("method", "metric")),
        "a name is no text",
    )
    return Tree(record["linkage"], **fields)


def _step_record(step: Any) -> dict[str, Any] | None:
    if step in (None, "passthrough"):
        return None
    output = getattr(step, "_sklearn_output_config", {}).get("transform")
    return record_of(step) | {"output": output}


def _restored_step(record: dict[str, Any] | None) -> Any:
    if record is None:
        return "passthrough"
    step = restored(record)
    require(record["output"] in (None, "default", "pandas", "polars"), "a step has no such output")
    return step.set_output(transform=record["output"]) if record["output"] else step


def _restored_model(record: dict[str, Any]) -> Model:
    preparation = restored(record["preparation"])
    require(isinstance(preparation, Preparation), "it has no preparation")
    model = Model(restored(record["clusterer"]), preparation)
    model.reach_, marks = record["reach"], model.landmarks()
    if model.reach_ is not None and marks is not None:
        Shapes(record).floats("reach", int(marks.labels.max(initial=-1)) + 1, least=0)
    return model


def _check_preparation(preparation: Preparation) -> None:
    require(
        vars(preparation).keys() == vars(Preparation().set_columns(None, None)).keys(),
        "its preparation is not whole",
    )
    if preparation.is_numeric_ is None:
        return
    saved = Shapes(vars(preparation))
    numeric = int(np.count_nonzero(saved.booleans("is_numeric_", "columns")))
    names = preparation.columns_
    require(
        names is None or (type(names) is list and len(names) == saved["columns"]), "names are lost"
    )
    require(all(map(pd.api.types.is_hashable, names or ())), "a column has no name")
    if preparation.means_ is not None:
        saved.floats("means_", numeric, finite=False)
        saved.floats("medians_", numeric, finite=False)
    if preparation.log:
        saved.floats("log_offsets_", numeric, least=0, finite=False)
    if preparation.scale:
        saved.floats("center_", numeric)
        saved.floats("spread_", numeric, least=np.finfo(float).smallest_subnormal)
    if preparation.pca:
        saved.floats("pca_mean_", numeric)
        saved.floats("components_", preparation.pca, numeric)
