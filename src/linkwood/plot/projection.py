"""Rows as points of a plane, which are the same in every picture and in the report."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._validate import as_numbers, as_rows, check_table_shape, is_sparse, names_of, refuse_cells
from ..evaluate.coordinates import landmark_scaling
from ..tables.wording import column_title

_MOST_COLUMNS_SOLVED_WHOLE = 400
_MOST_LANDMARKS = 500
_MOST_CATEGORIES = 30
# The metrics that ignore a row's length, and whether they ignore its mean too.
_ANGULAR = {"cosine": False, "correlation": True, "pearson": True, "spearman": True}


class Projection(NamedTuple):
    points: Array  # n x 2
    axes: tuple[str, str]  # their titles
    # Puts other rows of the same columns, such as centres, in the plane, where that can be done.
    place: Callable[[Array], Array] | None = None


def project(data: Any, metric: Any = None) -> Projection:
    """Return two columns as they are, and the first two principal components of more.

    A single column is set against the rows' positions, and distances (`metric="precomputed"`) are
    placed by classical scaling. Under cosine or a correlation, rows are first scaled to unit
    length. A missing cell counts as its column's mean. Text counts only under Gower.
    """
    data, kind = measurable(data, metric.lower() if isinstance(metric, str) else None)
    is_angular = kind in _ANGULAR
    if kind == "precomputed":
        return _classical_scaling(data)
    if kind == "gower":
        return _principal_components(_filled(_unit_columns(data)))._replace(place=None)
    if is_sparse(data):
        check_table_shape(data.shape)
        if data.shape[1] > 2:
            rows = data.tocsr().astype(np.float64)
            return _by_direction(rows, centre=False) if is_angular else _principal_components(rows)
        data = data.toarray()
    names = names_of(data)
    rows = as_rows(as_numbers(data, names))
    if not np.isfinite(rows).all():
        refuse_cells(rows, np.isinf(rows), names, "it has no place in a picture")
        rows = _filled(rows)
    if rows.shape[1] > 2 and is_angular:
        return _by_direction(rows, centre=_ANGULAR[str(kind)])
    if rows.shape[1] > 2:
        return _principal_components(rows)
    columns = range(rows.shape[1]) if names.columns is None else names.columns
    titles = [column_title(name) for name in columns]
    if len(titles) == 1:
        return Projection(np.column_stack([rows, np.arange(len(rows))]), (titles[0], "row"))
    return Projection(rows, (titles[0], titles[1]), np.asarray)


def measurable(data: Any, metric: Any) -> tuple[Any, Any]:
    """Leave out the text that a data frame only carries, or go by it if there is nothing else."""
    if not hasattr(data, "select_dtypes") or metric in ("gower", "precomputed"):
        return data, metric
    numbers = data.infer_objects().select_dtypes(["number", "bool"], exclude="timedelta")
    return (numbers, metric) if numbers.shape[1] else (data, "gower")


def _filled(rows: Array) -> Array:
    missing = np.isnan(rows)
    means = np.nansum(rows / np.maximum((~missing).sum(axis=0), 1), axis=0)
    return np.where(missing, means, rows)


def _unit_columns(data: Any) -> Array:
    """Return mixed columns as numbers that differ by at most 1, as Gower's distance has them."""
    import pandas as pd

    columns = [np.zeros(len(data))] * 2
    for _, column in pd.DataFrame(data).infer_objects().items():
        if column.dtype.kind in "biuf":
            values = column.astype(np.float64)
            columns.append((values - values.min()) / ((values.max() - values.min()) or 1))
        else:
            codes = pd.factorize(column)[0]
            commonest = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
            columns += [(codes == code) * 0.5**0.5 for code in commonest[:_MOST_CATEGORIES]]
    return np.column_stack(columns)


def _by_direction(rows: Any, centre: bool) -> Projection:
    def unit_rows(rows: Any) -> Any:
        rows = rows / (abs(rows).max() or 1)
        if is_sparse(rows):
            lengths = np.sqrt(np.asarray(rows.multiply(rows).sum(axis=1))).reshape(-1, 1)
            return rows.multiply(1 / np.where(lengths > 0, lengths, 1)).tocsr()
        rows = rows - rows.mean(axis=1, keepdims=True) if centre else rows
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return rows / np.where(lengths > 0, lengths, 1)

    points, axes, place = _principal_components(unit_rows(rows))
    return Projection(points, axes, place and (lambda others: place(unit_rows(others))))


def _principal_components(rows: Any) -> Projection:
    """Take dense or sparse rows. Sparse ones are never centred, which would fill them."""
    n, d = rows.shape
    mean = np.asarray(rows.mean(axis=0)).ravel()
    centred = rows.copy() if is_sparse(rows) else rows - mean
    unit = max(centred.max(), -centred.min()) or 1.0  # keeps the squares in range
    centred /= unit
    offset = mean / unit if is_sparse(rows) else np.zeros(d)
    cells = centred.data if is_sparse(rows) else centred.ravel()
    total = cells @ cells - n * (offset @ offset)
    if total <= 1e-12 * (cells @ cells):
        spreads, directions, total = np.zeros(2), np.zeros((d, 2)), 1.0
    elif d <= _MOST_COLUMNS_SOLVED_WHOLE:
        scatter = np.asarray(centred.T @ centred - n * np.outer(offset, offset))
        spreads, directions = _top_two(*np.linalg.eigh(scatter))
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        def scatter_times(vector: Array) -> Array:
            return centred.T @ (centred @ vector) - n * offset * (offset @ vector)

        start = np.random.default_rng(0).normal(size=d)
        operator = LinearOperator((d, d), scatter_times, dtype=np.float64)
        # Clear components are exact long before this. Telling near-equal ones apart would take
        # hundreds of passes, and show no more.
        spreads, directions = _top_two(*eigsh(operator, 2, v0=start, tol=1e-2))
    first, second = np.maximum(spreads, 0) / total
    return Projection(
        (centred @ directions - offset @ directions) * unit,
        (f"PC 1 ({first:.0%} of variance)", f"PC 2 ({second:.0%} of variance)"),
        lambda others: (others - mean) @ directions,
    )


def _top_two(values: Array, vectors: Array) -> tuple[Array, Array]:
    top = np.argsort(values)[[-1, -2]]
    return values[top], vectors[:, top] * _signs(vectors[:, top])


def _signs(axes: Array) -> Array:
    """Return the factors that turn two axes the same way on every machine."""
    return np.sign(axes[abs(axes).argmax(axis=0), [0, 1]])


def _classical_scaling(data: Any) -> Projection:
    """Scale evenly spread landmarks, and place every row by them."""
    if is_sparse(data):
        raise ValueError("a sparse matrix of distances does not say where to draw its rows")
    distances = as_numbers(data, names_of(data))
    is_condensed = distances.ndim == 1
    n = round((1 + (1 + 8 * len(distances)) ** 0.5) / 2) if is_condensed else len(distances)
    if distances.shape not in ((n, n), (n * (n - 1) // 2,)):
        raise ValueError(f"distances must be square or condensed, not of shape {distances.shape}")
    axes = "principal coordinate 1", "principal coordinate 2"
    if n < 2:
        return Projection(np.zeros((n, 2)), axes)
    landmarks = np.linspace(0, n - 1, min(n, _MOST_LANDMARKS)).round().astype(np.int64)
    if is_condensed:
        rows = np.arange(n)[:, None]
        low, high = np.minimum(rows, landmarks), np.maximum(rows, landmarks)
        reach = np.where(low == high, 0, distances[low * (2 * n - low - 3) // 2 + high - 1])
    else:
        reach = distances[:, landmarks]
    unit = reach.max(where=np.isfinite(reach), initial=0) or 1.0
    placed = landmark_scaling(np.fmin(reach / unit, 1, dtype=np.float64).T, landmarks, 2)
    placed = np.pad(placed, [(0, 0), (0, 2 - placed.shape[1])])
    return Projection(placed * _signs(placed[landmarks]) * unit, axes)
