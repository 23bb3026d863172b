"""Notice a column whose units let it decide the distances alone."""

from typing import Any

import numpy as np

from .._validate import as_numbers, is_sparse, names_of
from ..distance.metrics import canonical_metric

_SAMPLED_CELLS = 200_000
_LEAST_SHARE = 0.5
_LEAST_SHARE_OF_FEW = 0.8
# The power to which a metric raises each column's gap before it adds them up.
_POWERS = {"manhattan": 1} | dict.fromkeys(
    ("euclidean", "nan_euclidean", "sqeuclidean", "minkowski", "chebyshev"), 2
)


def dominant_column(data: Any, metric: Any = None) -> tuple[str, float] | None:
    """Return the column that carries most of the distance, and its share, if there is one.

    Most is more than half of the (squared) distance, and with up to three columns 80%.
    """
    power = _POWERS.get(canonical_metric(metric))
    if power is None or is_sparse(data) or np.ndim(data) != 2:
        return None
    names = names_of(data)
    values = as_numbers(data, names)
    n, columns = values.shape
    if n > (size := max(_SAMPLED_CELLS // columns, 1000)):
        values = values[np.random.default_rng(0).integers(n, size=size)]
    present = np.isfinite(values)
    largest = np.abs(values).max(where=present, initial=0.0)
    if columns < 2 or not largest:
        return None
    counts = np.maximum(present.sum(axis=0), 1)
    with np.errstate(under="ignore"):
        gaps = np.where(present, values / np.float64(largest), 0.0)
        gaps -= gaps.sum(axis=0) / counts
        parts = (np.abs(gaps) ** power).sum(axis=0, where=present) / counts
    top = int(parts.argmax())
    least = _LEAST_SHARE if columns > 3 else _LEAST_SHARE_OF_FEW
    if np.count_nonzero(parts) < 2 or parts[top] <= least * parts.sum():
        return None
    name = top if names.columns is None else names.columns[top]
    return str(name), float(parts[top] / parts.sum())
