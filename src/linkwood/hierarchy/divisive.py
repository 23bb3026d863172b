"""Top-down hierarchical clustering."""

from typing import Any

from .._runtime.run import Progress, Run
from .._validate import names_of, unknown_name, without_carried
from ..distance.measure import measure
from ..partition.bisecting import bisecting_linkage
from ..tree.tree import Tree
from .diana import diana_linkage

_METHODS = ("diana", "bisecting-kmeans")


def divide(
    data: Any,
    method: str = "diana",
    metric: Any = None,
    *,
    missing: str = "error",
    random_state: Any = None,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Tree:
    """Split the rows of `data` in two, and each part again, down to single rows.

    With "diana" a split's height is the diameter of the cluster, and `data`, `metric`, `missing`
    and the metric's `options` are those of `agglomerate`. "bisecting-kmeans" takes complete rows
    under Euclidean or cosine distance, and splits by the best of `n_init` runs of 2-means, which
    `random_state` seeds.
    """
    if method not in _METHODS:
        raise unknown_name("method", method, _METHODS)
    data = without_carried(data, metric)
    with Run(n_jobs, max_memory, progress) as run:
        if method == "diana":
            options |= {} if missing == "error" else {"missing": missing}
            distances = measure(data, metric, options, run)
            linkage, names = diana_linkage(distances, run), distances.names
        else:
            _check_for_bisecting(missing, options)
            linkage = bisecting_linkage(data, metric, run, random_state=random_state, **options)
            names, options = names_of(data), {}
    return Tree(linkage, names.rows, method=method, metric=metric, metric_options=options)


def _check_for_bisecting(missing: str, options: dict[str, Any]) -> None:
    if missing != "error":
        raise ValueError(
            f"bisecting k-means takes means of complete rows, so it has no missing={missing!r}; "
            "fill the gaps, or use method='diana'"
        )
    if unknown := options.keys() - {"n_init"}:
        raise TypeError(f"unexpected option {min(unknown)!r} for method 'bisecting-kmeans'")
