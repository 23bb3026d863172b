"""Which requests a cluster can help with: those whose searches the screen can do."""

from collections.abc import Mapping
from typing import Any

from .._validate import is_sparse
from ..distance.measure import Distances, PointDistances
from ..distance.metrics import canonical_metric
from ..neighbors.screen import MOST_SITES
from .methods import Method

_SQUARED = ("cosine", "correlation", "spearman", "sqeuclidean")
_METRICS_OF = {
    "ward": ("euclidean",),
    "ess": ("euclidean",),
    "single": ("euclidean", *_SQUARED, "haversine"),
    "average": _SQUARED,
    "weighted": _SQUARED,
    "ward.D": _SQUARED,
}


def check_method(method: Method, metric: Any, options: Mapping[str, Any]) -> None:
    """Refuse before any data is read. `options` are the request's others; None is not set."""
    if method.name not in _METRICS_OF:
        raise ValueError(
            f"method {method.name!r} cannot be distributed; these can: {', '.join(_METRICS_OF)}"
        )
    if (name := canonical_metric(metric)) not in _METRICS_OF[method.name]:
        raise ValueError(
            f"method {method.name!r} cannot be distributed with metric {name!r}, only with "
            + ", ".join(_METRICS_OF[method.name])
        )
    for option in "connectivity", "objective", "w":
        if options.get(option) is not None:
            raise ValueError(f"a tree with {option}= cannot be distributed")


def check_data(data: Any, distances: Distances) -> None:
    if not isinstance(distances, PointDistances):
        kind = "sparse data" if is_sparse(data) else "data with missing cells"
        raise ValueError(f"a tree of {kind} cannot be distributed")
    if distances.n > MOST_SITES:
        raise ValueError(
            f"a distributed tree takes at most {MOST_SITES:,} rows, not {distances.n:,}; "
            "Birch summarises more"
        )
