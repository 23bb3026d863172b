"""The metrics by name: what each asks of the rows, and the formula that it then applies."""

import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import unknown_name
from . import formulas
from .directions import to_centred_directions, to_directions, to_rank_directions
from .formulas import Formula
from .scale import Extent
from .source import Source


class Metric(NamedTuple):
    # Given the number of columns, the rows' extent and the options.
    formula: Callable[..., Formula]
    # Scaling the rows by s scales the distances by s ** degree.
    degree: int = 0
    options: tuple[str, ...] = ()
    # Refuses cells that the metric has no meaning for.
    check: Callable[[Source], None] | None = None
    # Turns values into those that the formula takes.
    convert: Callable[[Array], Array] | None = None
    # One of the functions in `directions`, and what is wrong with a row that has none.
    direct: Callable[[Any, Run], Array] | None = None
    undirected: str = ""


def _check_histograms(source: Source) -> None:
    reason = "chi-square distance compares counts, which are >= 0"
    source.refuse_cells(lambda values: values < 0, reason)


def _check_places(source: Source) -> None:
    columns = source.data.values.shape[1]
    if columns != 2:
        raise ValueError(f"haversine needs 2 columns, latitude and longitude, not {columns}")
    limits = np.array([np.pi / 2, 2 * np.pi]) * (1 + 1e-6)
    reason = "haversine takes latitude, then longitude, in radians (see numpy.radians)"
    source.refuse_cells(lambda values: np.abs(values) > limits, reason)


def _places_on_sphere(rows: Array) -> Array:
    latitude, longitude = rows.T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _memberships(values: Array) -> Array:
    return np.abs(np.sign(values))  # NaN stays NaN


def _minkowski(columns: int, extent: Extent, p: float = 2) -> Formula:
    if not isinstance(p, numbers.Real) or not p > 0:
        raise ValueError(f"p must be a number above 0, not {p!r}")
    named = {1: formulas.Manhattan(), 2: formulas.Euclidean(), math.inf: formulas.Chebyshev()}
    if p in named:
        return named[p]
    largest_bits = math.frexp(extent.largest)[1] + 1
    if largest_bits + math.log2(columns) / p > 1000:
        raise ValueError(f"with p={p} the distances are too large for float64")
    # A gap is at least one unit in the last place of the finest value.
    fits = p * max(largest_bits, 53 - math.frexp(extent.finest)[1]) < 960
    return formulas.Minkowski(float(p)) if fits else formulas.WideMinkowski(float(p))


def _always(formula: Formula) -> Callable[..., Formula]:
    return lambda columns, extent: formula


def _angular(direct: Callable[[Any, Run], Array], undirected: str) -> Metric:
    return Metric(_always(formulas.SquaredEuclidean(0.5)), direct=direct, undirected=undirected)


_CONSTANT_ROW = "correlation is undefined for a row whose values are all equal"

METRICS = {
    "euclidean": Metric(_always(formulas.Euclidean()), degree=1),
    "nan_euclidean": Metric(_always(formulas.Euclidean()), degree=1),
    "sqeuclidean": Metric(_always(formulas.SquaredEuclidean(1.0)), degree=2),
    "manhattan": Metric(_always(formulas.Manhattan()), degree=1),
    "chebyshev": Metric(_always(formulas.Chebyshev()), degree=1),
    "minkowski": Metric(_minkowski, degree=1, options=("p",)),
    "canberra": Metric(_always(formulas.Canberra())),
    "cosine": _angular(to_directions, "cosine distance is undefined for a row of zeros"),
    "correlation": _angular(to_centred_directions, _CONSTANT_ROW),
    "spearman": _angular(to_rank_directions, _CONSTANT_ROW),
    "jaccard": Metric(_always(formulas.Jaccard()), convert=_memberships),
    "hamming": Metric(lambda columns, extent: formulas.Hamming(float(columns))),
    "chisquare": Metric(_always(formulas.ChiSquare()), degree=1, check=_check_histograms),
    "haversine": Metric(
        _always(formulas.GreatCircle()), check=_check_places, convert=_places_on_sphere
    ),
}

SCIPY_METRICS = (
    *("braycurtis", "dice", "jensenshannon", "mahalanobis", "rogerstanimoto"),
    *("russellrao", "seuclidean", "sokalsneath", "yule"),
)

# As SciPy, scikit-learn and R spell them.
# These take ranges or variances from every fitted row, or have nothing but the rows' places.
BY_WHOLE_COLUMNS = ("gower", "seuclidean", "mahalanobis", "precomputed")
_OTHER_NAMES = {
    "euclidean": ("l2", "euclid", "eu", "e"),
    "sqeuclidean": ("sqeuclid", "sqe"),
    "manhattan": ("cityblock", "l1", "cblock", "cb", "c"),
    "chebyshev": ("chebychev", "infinity", "maximum", "cheby", "cheb", "ch"),
    "minkowski": ("pnorm", "p", "mi", "m"),
    "cosine": ("cos",),
    "correlation": ("pearson", "co"),
    "jaccard": ("binary", "jacc", "ja", "j"),
    "hamming": ("matching", "hamm", "ha", "h"),
    "jensenshannon": ("js",),
    "mahalanobis": ("mahal", "mah"),
    "rogerstanimoto": ("sokalmichener",),
    "seuclidean": ("se", "s"),
}
_CHOICES = (*METRICS, *SCIPY_METRICS, "gower", "precomputed")
_CANONICAL = {other: name for name in _CHOICES for other in (name, *_OTHER_NAMES.get(name, ()))}


def canonical_metric(metric: Any) -> Any:
    """Return the one name that linkwood has for `metric`, or the callable that it is."""
    if metric is None:
        return "euclidean"
    if callable(metric):
        return metric
    if not isinstance(metric, str) or metric.lower() not in _CANONICAL:
        raise unknown_name("metric", metric, _CHOICES)
    return _CANONICAL[metric.lower()]


def check_options(name: str, options: Mapping[str, Any], accepted: tuple[str, ...] = ()) -> None:
    for option in options:
        if option not in accepted:
            raise TypeError(f"unexpected option {option!r} for metric {name!r}")
