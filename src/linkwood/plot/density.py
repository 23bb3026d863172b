"""The pictures by which density peaks and OPTICS are read and tuned."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from .._runtime.kernel import Array
from .canvas import GUIDE, colours_of, drawing, fitted, framed
from .dots import draw_dots
from .lettering import Uncrowded, badges, largest, title_axes
from .palette import TRUNK

_MOST_BARS = 2000


@drawing()
def decision_graph(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each row of a fitted DensityPeaks by its density and its distance to a denser row.

    The centres, which stand out at the top right, carry their clusters' numbers.
    """
    points = np.column_stack([fitted(model, "rho_", "DensityPeaks"), model.delta_])
    ax = framed(ax, 7, 5)
    draw_dots(ax, points, model.labels_)
    clusters = largest(np.bincount(model.labels_ + 1, minlength=model.n_clusters_ + 1)[1:] + 1)
    centres = points[model.center_indices_[clusters]]
    ax.scatter(
        centres[:, 0], centres[:, 1], s=60, c=colours_of(clusters), edgecolors="white", zorder=4
    )
    Uncrowded(ax, [], badges(ax, clusters, centres), gap=8)
    for line, threshold in (ax.axvline, model.min_rho), (ax.axhline, model.min_delta):
        if threshold is not None:
            line(threshold, **GUIDE)
    ax.margins(0.06, 0.1)
    title_axes(ax, "density (rho)", "distance to a denser row (delta)")
    return ax


@drawing()
def reachability(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the reachability of a fitted OPTICS in the order of its visits. Valleys are clusters.

    A row that no earlier one reaches has a dotted line to the top.
    """
    order = fitted(model, "ordering_", "OPTICS")
    reach, labels, n = model.reachability_[order], model.labels_[order], len(order)
    eps = model.eps if model.cluster_method == "dbscan" and model.eps != np.inf else None
    is_reached = np.isfinite(reach)
    reach = np.where(is_reached, reach, 0)
    top = 1.08 * max(reach.max(), eps or 0) or 1.0

    ax = framed(ax, 9, 4.2)
    # Where rows share a bar it has the greatest of their heights, so that no ridge is lost.
    starts = np.unique(np.arange(_MOST_BARS) * n // _MOST_BARS)
    edges = np.r_[starts, n]
    _draw_bars(ax, edges, np.maximum.reduceat(reach, starts), labels[(starts + edges[1:]) // 2])
    unreached = np.logical_or.reduceat(~is_reached, starts)
    middles = (starts + edges[1:]) / 2
    ax.vlines(middles[unreached], 0, top, colors=TRUNK, linewidths=0.6, linestyles=":", zorder=0.5)
    if eps is not None:
        ax.axhline(eps, **GUIDE)
    sizes = np.bincount(labels + 1)[1:]
    clusters = largest(sizes)
    centres = np.bincount(labels + 1, np.arange(n) + 0.5)[1:][clusters] / sizes[clusters]
    Uncrowded(ax, badges(ax, clusters, np.c_[centres, np.zeros(len(centres))], -9))
    ax.set(xlim=(-0.01 * n, 1.01 * n), ylim=(0, top))
    ax.xaxis.set(
        major_locator=MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True),
        major_formatter=StrMethodFormatter("{x:,.0f}"),
    )
    ax.spines["bottom"].set_position(("outward", 19))
    title_axes(ax, "rows, in the order visited", "reachability distance")
    return ax


def _draw_bars(ax: Axes, edges: Array, heights: Array, labels: Array) -> None:
    """Draw each run of one cluster's bars as one outline, which leaves no seams."""
    firsts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    outlines = [
        np.c_[edges[first : last + 1].repeat(2), np.r_[0, heights[first:last].repeat(2), 0]]
        for first, last in zip(firsts, [*firsts[1:], len(labels)])
    ]
    colours = colours_of(labels[firsts])
    ax.add_collection(
        PolyCollection(outlines, facecolors=colours, edgecolors=colours, linewidths=0.5)
    )
