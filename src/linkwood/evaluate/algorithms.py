"""The algorithms by name. Estimators are imported on use, since they bring scikit-learn."""

import importlib
from collections.abc import Mapping
from typing import Any

from .._validate import unknown_name
from ..distance.metrics import canonical_metric
from ..hierarchy.agglomerative import agglomerate
from ..hierarchy.divisive import divide
from ..hierarchy.methods import METHODS
from ..tree.tree import Tree

DIVISIVE = ("diana", "bisecting-kmeans")
TREES = (*METHODS, "ward.D2", "mcquitty", *DIVISIVE)
ESTIMATORS = {
    "kmeans": "KMeans",
    "kmedoids": "KMedoids",
    "clarans": "CLARANS",
    "birch": "Birch",
    "cure": "CURE",
    "chameleon": "Chameleon",
    "peaks": "DensityPeaks",
    "dbscan": "DBSCAN",
    "optics": "OPTICS",
    "denclue": "DENCLUE",
    "sting": "STING",
    "clique": "CLIQUE",
    "wavecluster": "WaveCluster",
}
# One start often leaves two centres in one cluster, which says nothing about k or the method.
_KMEANS_STARTS = 10


def check_name(name: str) -> None:
    if name not in TREES and name not in ESTIMATORS:
        raise unknown_name("algorithm", name, (*TREES, *ESTIMATORS))


def build_tree(data: Any, method: str, metric: Any, seed: int, **keywords: Any) -> Tree:
    if method not in DIVISIVE:
        return agglomerate(data, method, metric, **keywords)
    if keywords.pop("sample_weight", None) is not None:
        raise ValueError(f"method {method!r} takes no sample_weight")
    return divide(data, method, metric, random_state=seed, **keywords)


def estimator_named(name: str, metric: Any, options: Mapping[str, Any], **wishes: Any) -> Any:
    """Return a new estimator with the metric, and those of the `wishes` that it has a use for."""
    estimator = getattr(importlib.import_module("linkwood"), ESTIMATORS[name])()
    known, own = estimator.get_params(), dict(options)
    needed = {"metric": canonical_metric(metric)} if canonical_metric(metric) != "euclidean" else {}
    if (missing := own.pop("missing", "error")) != "error":
        needed["missing"] = missing
    if "p" in own and "p" in known:
        needed["p"] = own.pop("p")
    if own:
        needed["metric_params"] = own
    if refused := needed.keys() - known.keys():
        setting = f"{min(refused)}={needed[min(refused)]!r}"
        raise ValueError(f"{name} takes complete rows under Euclidean distance, not {setting}")
    if name == "kmeans":
        wishes["n_init"] = _KMEANS_STARTS
    return estimator.set_params(**needed, **{key: wishes[key] for key in wishes.keys() & known})
