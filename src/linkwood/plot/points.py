"""The scatter plot."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Annotation

from .._runtime.kernel import Array
from .._validate import Names, as_numbers, names_of
from .canvas import checked_labels, colours_of, drawing, fitted, framed
from .dots import MOST_MARKERS, corners_of, dot_area, draw_dots
from .lettering import Uncrowded, badges, largest, lettered, title_axes
from .lettering import legend as add_legend
from .marks import marks_of
from .palette import NOISE, TRUNK
from .projection import Projection, measurable, project

_MOST_LISTED, _MOST_NUMBERED, _MOST_NAMED = 20, 50, 60
_MOST_STRETCH = 4
_BADGE_SHARE, _FEW_ROWS = 0.035, 300
_ROWS_TO_PLACE_BADGES = 5000
_CENTRE: dict[str, Any] = {"marker": "X", "mfc": "#16181d", "mec": "white", "mew": 0.6, "ls": ""}
_CENTRAL_ROW: dict[str, Any] = {
    "marker": "o",
    "mfc": "none",
    "mec": "#16181d",
    "mew": 1.6,
    "ls": "",
}


@drawing()
def scatter(
    data: Any,
    labels: Any = None,
    *,
    centers: Any = None,
    metric: Any = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows in a plane, coloured by cluster, and return the axes.

    Args:
        data: The rows. More than two columns are shown by their first two principal components.
        labels: Each row's cluster, by number or name, or a fitted estimator, which also gives its
            centres, its border rows and its metric.
        centers: Rows to mark as centres.
        metric: "precomputed" if `data` holds distances, or "gower" if it has mixed columns.
        legend: Whether to list the clusters and their sizes beside the axes.
        ax: Where to draw. By default: a new figure.
    """
    model = labels if hasattr(labels, "fit") else None
    if model is not None:
        labels, metric = fitted(model, "labels_", "estimator"), metric or vars(model).get("metric")
    data, metric = measurable(data, metric)
    projection, names = project(data, metric), names_of(data).rows
    points, is_clustered = projection.points, labels is not None
    labels, titles = checked_labels(
        labels if is_clustered else [0] * len(points), len(points), names
    )
    _, centres, are_rows = marks_of(model, projection)
    marker = _CENTRAL_ROW if are_rows else _CENTRE  # a ring leaves the row in sight
    if centers is not None:
        centres, marker = _placed(centers, projection, data), _CENTRE
    border_name, is_border = _border(model)

    corners = corners_of(points)
    shape = _true_shape(corners) or 1.3
    ax = framed(ax, 2 + np.clip(5 * shape, 5, 8), 0.6 + np.clip(8 / shape, 3, 5))
    draw_dots(ax, points, labels, is_border)
    fit_aspect(ax, corners)
    title_axes(ax, *projection.axes)
    if len(centres):
        size = np.clip(50 / len(centres) ** 0.5, 5, 10)
        ax.plot(*centres.T, markersize=size, zorder=5, **marker)
    name_texts, numbers, n_clusters = _write_names(ax, points, names), [], labels.max() + 1
    is_numbered_enough = titles or (name_texts and legend and n_clusters <= _MOST_LISTED)
    if is_clustered and n_clusters <= _MOST_NUMBERED and not is_numbered_enough:
        clusters, places, spreads = _badge_places(points, labels, corners)
        would_hide = (spreads < _BADGE_SHARE) | (len(centres) > 0) | (len(points) < _FEW_ROWS)
        numbers = badges(ax, clusters, places, 13 * would_hide, on_white=True)
    Uncrowded(ax, numbers, name_texts, gap=1.5 + dot_area(ax, len(points)) ** 0.5 / 2)
    if legend and is_clustered:
        keys = [(Line2D([], [], markersize=9, **marker), "centre")] if len(centres) else []
        if is_border is not None and is_border.any():
            face = NOISE if len(points) > MOST_MARKERS else "none"
            keys += [(_dot(TRUNK), "core"), (_dot(TRUNK, face), border_name)]
        _cluster_legend(ax, labels, titles, keys)
    return ax


def fit_aspect(ax: Axes, points: Array) -> None:
    """Keep distances true, unless that would flatten the picture."""
    if _true_shape(points):
        is_shared = any(ax in each for each in (ax.get_shared_x_axes(), ax.get_shared_y_axes()))
        ax.set_aspect("equal", "box" if is_shared else "datalim")


def _true_shape(points: Array) -> float | None:
    width, height = (np.ptp(column) for column in points.T)
    is_compact = 1e-20 < max(width, height) < _MOST_STRETCH * min(width, height)
    return width / height if is_compact else None


def _write_names(ax: Axes, points: Array, names: Any) -> list[Annotation]:
    if names is None or len(names) > _MOST_NAMED or not isinstance(names[0], str):
        return []
    ax.margins(0.08)
    texts, style = lettered(names)
    style |= {"textcoords": "offset points", "fontsize": "x-small"}
    return [ax.annotate(text, point, (0, 0), **style) for text, point in zip(texts, points)]


def _cluster_legend(
    ax: Axes, labels: Array, titles: list[Any] | None, keys: list[tuple[Line2D, str]]
) -> None:
    """List the clusters with their sizes if they are few, then the noise and the other `keys`."""
    noise, *sizes = np.bincount(labels + 1).tolist()
    clusters = np.flatnonzero(sizes)
    listed = clusters if len(clusters) <= _MOST_LISTED else clusters[:0]
    entries = [
        (_dot(colour), f"{titles[label] if titles else label}  ({sizes[label]:,})")
        for label, colour in zip(listed, colours_of(listed))
    ]
    entries += [(_dot(NOISE), f"noise  ({noise:,})")] if noise else []
    title = "cluster (rows)" if len(listed) else f"{len(clusters):,} clusters"
    if entries := entries + keys:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
        add_legend(ax, entries, title, handletextpad=0.2, **place)


def _dot(colour: Any, face: Any = None) -> Line2D:
    return Line2D([], [], marker="o", ls="", color=colour, mfc=colour if face is None else face)


def _border(model: Any) -> tuple[str, Array | None]:
    if hasattr(model, "halo_"):
        return "halo", np.asarray(model.halo_) & (model.labels_ >= 0)
    return "border", np.asarray(model.roles_) == "border" if hasattr(model, "roles_") else None


def _placed(centers: Any, projection: Projection, data: Any) -> Array:
    if projection.place is None:
        raise ValueError("centers can be drawn only among rows of two or more numbers")
    rows, columns = np.atleast_2d(as_numbers(centers, Names())), np.shape(data)[1]
    if rows.shape[1:] != (columns,):
        raise ValueError(f"centers must have the data's {columns} columns, not shape {rows.shape}")
    return projection.place(rows)


def _badge_places(points: Array, labels: Array, corners: Array) -> tuple[Array, Array, Array]:
    """Return clusters, their rows nearest to their means, and their radii as shares of the view.

    The mean itself may lie outside its cluster, as a ring's does.
    """
    sizes = np.bincount(labels + 1)
    clusters, ends = largest(sizes[1:]), sizes.cumsum()
    rows = np.argsort(labels.astype(np.int16), kind="stable")  # they are few, and so sort by radix
    scale, places, spreads = np.array([np.ptp(column) or 1 for column in corners.T]), [], []
    for first, last in zip(ends[clusters], ends[clusters + 1]):
        members = points[rows[first : last : 1 + (last - first) // _ROWS_TO_PLACE_BADGES]]
        radii = np.hypot(*((members - members.mean(axis=0)) / scale).T)
        places.append(members[radii.argmin()])
        spreads.append(radii.mean())
    return clusters, np.array(places), np.array(spreads)
