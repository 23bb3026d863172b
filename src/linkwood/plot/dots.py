"""Coloured dots, at a cost in time and file size that stays low for millions of them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from .._runtime.kernel import Array
from .canvas import colours_of, size_in_points

MOST_MARKERS = 20_000
_MOST_VECTORS = 3000
_FINEST_DPI = 200
_PALE = 0.5


def dot_area(ax: Axes, n: int) -> float:
    """Return an area, in square points, at which n dots neither vanish nor merge."""
    return float(np.clip(np.prod(size_in_points(ax)) / 100 / n**0.62, 1.2, 36))


def corners_of(points: Array) -> Array:
    """Return the least and the greatest x and y. NumPy is slow to reduce both columns at once."""
    return np.array([(column.min(), column.max()) for column in points.T]).T


def draw_dots(ax: Axes, points: Array, labels: Array, is_border: Array | None = None) -> None:
    """Draw noise beneath the clusters, and border rows hollow or, in a crowd, pale."""
    is_border = np.zeros(len(points), bool) if is_border is None else is_border & (labels >= 0)
    if len(points) > MOST_MARKERS:
        channels = colours_of(np.arange(-1, labels.max() + 1)).T.take(labels + 1, axis=1)
        channels[:, is_border] = 1 - _PALE * (1 - channels[:, is_border])
        ax.add_image(_Crowd(ax, points, channels))
        ax.update_datalim(corners_of(points))
        ax.autoscale_view()
        return
    colours, area = colours_of(labels), dot_area(ax, len(points))
    # In the file's order, the last cluster would hide those that it overlaps.
    shuffled = np.random.default_rng(0).permutation(len(points))
    is_noise = labels == -1
    for chosen, size in (is_noise, 0.6), (~is_noise & ~is_border, 1.0), (is_border, 0.8):
        rows = shuffled[chosen[shuffled]]
        if len(rows):
            is_hollow = chosen is is_border
            ax.scatter(
                points[rows, 0],
                points[rows, 1],
                s=size * area,
                facecolors="none" if is_hollow else colours[rows],
                edgecolors=list(colours[rows]) if is_hollow else "none",
                linewidths=0.18 * area**0.5 if is_hollow else 0,
                rasterized=len(points) > _MOST_VECTORS,
            )


class _Crowd(AxesImage):
    """The mean colour of the dots on each pixel, found anew for each view and resolution."""

    def __init__(self, ax: Axes, points: Array, channels: Array) -> None:
        super().__init__(ax, origin="lower", interpolation="nearest")
        self._points, self._channels = points, channels
        self._view: object = None
        self.set_data(np.zeros((1, 1, 4)))

    def get_extent(self) -> tuple[float, float, float, float]:
        return *self.axes.get_xlim(), *self.axes.get_ylim()

    def get_window_extent(self, renderer: Any = None) -> Any:
        return self.axes.bbox

    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        dpi = min(self.figure.dpi * magnification, _FINEST_DPI)
        width, height = np.maximum(size_in_points(self.axes) * dpi / 72, 1).round().astype(int)
        if self._view != (view := (self.get_extent(), width, height)):
            self._view = view
            self.set_data(self._pixels(width, height))
        return super().make_image(renderer, magnification, unsampled)

    def _pixels(self, width: int, height: int) -> Array:
        x, y = (self.axes.transScale + self.axes.transLimits).transform(self._points).T
        # A rim of one pixel takes all that lies outside the view.
        cells = np.clip(y * height + 1, 0, height + 1).astype(np.int64) * (width + 2)
        cells += np.clip(x * width + 1, 0, width + 1).astype(np.int64)
        sums = np.empty((4, height + 2, width + 2), np.float32)
        for plane, weights in zip(sums, (*self._channels, None)):
            plane[:] = np.bincount(cells, weights, plane.size).reshape(plane.shape)
        sums = sums[:, 1:-1, 1:-1]
        # A dot covers two pixels by two, so that a lone one can be seen.
        sums[:, 1:] = sums[:, 1:] + sums[:, :-1]
        sums[:, :, 1:] = sums[:, :, 1:] + sums[:, :, :-1]
        counts = sums[3].copy()
        sums[:3] /= np.maximum(counts, 1)
        crowded = np.quantile(counts[counts > 0], 0.9) if counts.any() else 1
        sums[3] = (counts > 0) * np.minimum(0.45 + 0.55 * np.log1p(counts) / np.log1p(crowded), 1)
        return (np.moveaxis(sums, 0, -1) * 255 + 0.5).astype(np.uint8)
