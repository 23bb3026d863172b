"""The algorithms of a comparison, with settings that suit the table."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from ..distance.formulas import BOUNDED_BY_BOXES
from ..distance.measure import Distances, PointDistances
from .algorithms import DIVISIVE, ESTIMATORS, TREES, build_tree, check_name, estimator_named

EVERY_ALGORITHM = ("ward", "average", "complete", "single", *DIVISIVE, *ESTIMATORS)

# For those that may compare all pairs: the most rows that take seconds, on a few columns where a
# k-d tree can spare most pairs, and on ten columns where it cannot.
_MOST_ROWS = {
    "ward": (math.inf, 200_000),
    "average": (300_000, 60_000),
    "complete": (300_000, 60_000),
    "single": (math.inf, 200_000),
    "diana": (20_000, 20_000),
    "kmedoids": (30_000, 30_000),
    "clarans": (30_000, 30_000),
    "chameleon": (500_000, 100_000),
    "peaks": (300_000, 50_000),
    "dbscan": (math.inf, 200_000),
    "optics": (200_000, 50_000),
    "denclue": (200_000, 20_000),
}
_FEW_COLUMNS = 4
_WORK_OF_TEN_COLUMNS = 14
_SHOWN_SETTINGS = ("n_clusters", "eps", "min_samples", "min_cluster_size", "bandwidth", "cutoff")


class Field(NamedTuple):
    """What all the algorithms are given."""

    data: Any
    distances: Distances
    metric: Any
    options: Mapping[str, Any]
    k: int
    seed: int
    resources: Mapping[str, Any]


class Entrant(NamedTuple):
    title: str
    fit: Callable[[], tuple[Any, str]]  # gives labels, and the settings in words
    excuse: str = ""  # why it is not to run


def entrants_of(algorithms: Any, field: Field) -> list[Entrant]:
    if algorithms is None:
        return [
            Entrant(name, partial(_fit_named, name, field), _excuse(name, field.distances))
            for name in EVERY_ALGORITHM
        ]
    if not isinstance(algorithms, Mapping):
        is_one = isinstance(algorithms, str) or hasattr(algorithms, "fit")
        algorithms = _titled([algorithms] if is_one else algorithms)
    if not algorithms:
        raise ValueError("there are no algorithms to compare")
    for algorithm in algorithms.values():
        if isinstance(algorithm, str):
            check_name(algorithm)
        elif isinstance(algorithm, type) or not hasattr(algorithm, "fit_predict"):
            raise TypeError(f"an algorithm is a name or an estimator, not {algorithm!r}")
    return [
        Entrant(title, partial(_fit_named if isinstance(one, str) else _fit_own, one, field))
        for title, one in algorithms.items()
    ]


def _titled(algorithms: Any) -> dict[str, Any]:
    titled: dict[str, Any] = {}
    for position, algorithm in enumerate(algorithms, 1):
        title = algorithm if isinstance(algorithm, str) else type(algorithm).__name__
        titled[f"{title} ({position})" if title in titled else title] = algorithm
    return titled


def _excuse(name: str, distances: Distances) -> str:
    with_tree, without = _MOST_ROWS.get(name, (math.inf, math.inf))
    has_tree = (
        isinstance(distances, PointDistances)
        and isinstance(distances.formula, BOUNDED_BY_BOXES)
        and distances.points.shape[1] <= _FEW_COLUMNS
    )
    work = max(distances.work_per_pair / _WORK_OF_TEN_COLUMNS, 1.0)
    if distances.n <= (with_tree if has_tree else without / math.sqrt(work)):
        return ""
    return f"skipped as slow on {distances.n:,} such rows; name it to run it anyway"


def _fit_named(name: str, field: Field) -> tuple[Any, str]:
    data, distances, metric, options, k, seed, resources = field
    if name in TREES:
        tree = build_tree(data, name, metric, seed, **options, **resources)
        return tree.cut(k), f"n_clusters={k}"
    wishes = {"n_clusters": k, "random_state": seed, **resources}
    # More rows hold larger chance clumps, so a dense neighbourhood must have more.
    neighbours = min(max(round(1.5 * math.log(distances.n)), 3), distances.n)
    if name == "dbscan":
        wishes |= {"eps": "auto", "min_samples": neighbours}
    elif name == "optics":
        least = min(max(distances.n // (5 * k), neighbours), distances.n)
        wishes |= {"min_samples": neighbours, "min_cluster_size": least}
    estimator = estimator_named(name, metric, options, **wishes)
    return estimator.fit_predict(data), _settings(estimator)


def _fit_own(estimator: Any, field: Field) -> tuple[Any, str]:
    from sklearn.base import clone

    estimator = clone(estimator, safe=False)
    if getattr(estimator, "random_state", 0) is None:
        estimator.random_state = field.seed
    return estimator.fit_predict(field.data), _settings(estimator)


def _settings(estimator: Any) -> str:
    """Give the values that were set, or else that the data led to."""
    settings = []
    for name in filter(vars(estimator).__contains__, _SHOWN_SETTINGS):
        value = getattr(estimator, name)
        if value is None or isinstance(value, str):
            value = getattr(estimator, f"{name}_", None)
        if isinstance(value, int | float):
            settings.append(f"{name}={value:{'.3g' if isinstance(value, float) else ''}}")
    return ", ".join(settings)
