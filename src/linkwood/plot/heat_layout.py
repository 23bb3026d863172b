"""The panels of a heat map, placed in inches around what their names and legends measure."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import getp
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .._runtime.kernel import Array
from ..tree.tree import Tree
from .annotations import Bar
from .branches import Branches
from .canvas import new_figure
from .folding import fold_evenly
from .lettering import NameLocator, extent, legend, lettered, name_ticks, write

MISSING = "#8a8f98"

_MARGIN, _GAP, _BAR, _TREE, _COUNT = 0.15, 0.04, 0.2, 1.1, 0.3
_SCALE_WIDTH, _SCALE_HEIGHT = 1.4, 0.68
_MOST_NAMED, _MOST_NAMED_ON_ZOOM = 150, 2000
_MOST_TIPS = 200


class Side(NamedTuple):
    """The rows, or the columns."""

    noun: str
    tree: Tree | None
    order: Array
    names: Any
    labels: Array  # for each leaf of the tree
    bars: list[Bar]

    @property
    def depth(self) -> float:
        """The room that the tree and the bars take."""
        return (self.tree is not None) * (_TREE + _GAP) + len(self.bars) * (_BAR + _GAP)

    def length(self, widest_cell: float) -> float:
        n = len(self.order)
        return max(n * float(np.clip(6 / n, 0.135, widest_cell)), 2) if n <= _MOST_NAMED else 6.5


class _Key(NamedTuple):
    artist: Legend | Axes
    width: float
    height: float


def lay_out(
    cells: Bar, rows: Side, columns: Side, figsize: tuple[float, float] | None
) -> tuple[Figure, Axes]:
    figure = new_figure(8, 8, layout="none")
    ax = figure.add_axes((0, 0, 1, 1), label="cells")
    _show(ax, cells.colours, len(rows.order), len(columns.order), cells.key)
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    row_names, column_names = _name(ax.yaxis, rows), _name(ax.xaxis, columns)
    row_panels, row_titles = _draw_side(ax, rows, is_upright=False)
    column_panels, column_titles = _draw_side(ax, columns, is_upright=True)
    keys = [_key(figure, cells, cells.colours)]
    if np.isnan(cells.colours).any():
        keys.append(_key(figure, Bar("", cells.colours, [(MISSING, "missing")])))
    keys += [_key(figure, bar) for bar in (*rows.bars, *columns.bars)]

    left, top = _MARGIN + rows.depth, _MARGIN + columns.depth
    width, height = (columns.length(0.95), rows.length(0.4)) if figsize is None else figsize
    right = bottom = 0.0
    for _ in range(1 if figsize is None else 3):  # names take less room as the cells shrink
        right = max(right, column_titles, _names_depth(row_names, height, rows))
        bottom = max(bottom, row_titles, _names_depth(column_names, width, columns))
        full_height = top + height + bottom + _MARGIN if figsize is None else figsize[1]
        places, keys_width, keys_height = _flow(keys, full_height - top - _MARGIN)
        beside = left + right + keys_width + 2 * _MARGIN
        if figsize is not None:
            width, height = figsize[0] - beside, figsize[1] - top - bottom - _MARGIN
            if min(width, height) < 0.5:
                _discard(figure)
                raise ValueError(f"figsize={figsize} leaves no room beside the names and legends")
    size = figsize or (beside + width, max(full_height, top + keys_height + _MARGIN))
    figure.set_size_inches(size)

    def box(x: float, y: float, across: float, down: float) -> tuple[float, float, float, float]:
        return x / size[0], 1 - (y + down) / size[1], across / size[0], down / size[1]

    ax.set_position(box(left, top, width, height))
    for panel, start, depth in row_panels:
        panel.set_position(box(start, top, depth, height))
    for panel, start, depth in column_panels:
        panel.set_position(box(left, start, width, depth))
    for (artist, _, _), (x, y) in zip(keys, places):
        x, y = x + left + width + right + _MARGIN, y + min(top, size[1] - keys_height)
        if isinstance(artist, Legend):
            artist.set_bbox_to_anchor(box(x, y, 0, 0), figure.transFigure)
        else:
            artist.set_position(box(x + 0.06, y + 0.24, _SCALE_WIDTH, 0.13))
    for axis, side, names, length in (
        (ax.yaxis, rows, row_names, height),
        (ax.xaxis, columns, column_names, width),
    ):
        if names is None or not names.depth(72 * length / len(side.order)):
            axis.set_label_text(f"{len(side.order):,} {side.noun}s")
    return figure, ax


def _discard(figure: Figure) -> None:
    if figure.canvas.manager is not None:
        from matplotlib import pyplot

        pyplot.close(figure)


def _show(ax: Axes, image: Array, down: int, across: int, scale: Any = None) -> None:
    ax.imshow(
        image,
        cmap=scale and scale.cmap,
        norm=scale and scale.norm,
        aspect="auto",
        origin="upper",
        interpolation="nearest",
        extent=(-0.5, across - 0.5, down - 0.5, -0.5),
    )
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.grid(False)


def _name(axis: Axis, side: Side) -> NameLocator | None:
    if len(side.order) > _MOST_NAMED_ON_ZOOM:
        return None
    names = side.order if side.names is None else [side.names[at] for at in side.order.tolist()]
    return name_ticks(axis, names, most_skipped=1)


def _names_depth(names: NameLocator | None, length: float, side: Side) -> float:
    depth = 0 if names is None else names.depth(72 * length / len(side.order)) / 72
    return max(depth + 0.06, _COUNT)


def _draw_side(
    cells: Axes, side: Side, is_upright: bool
) -> tuple[list[tuple[Axes, float, float]], float]:
    """Return each panel with its start and depth, and the room that the bars' titles take."""
    figure, n = cells.figure, len(side.order)
    panels, start, titles = [], _MARGIN, 0.0
    if side.tree is not None:
        ax = figure.add_axes((0, 0, 1, 1), label=f"{side.noun} tree")
        _draw_tree(ax, side.tree, side.labels, is_upright)
        panels.append((ax, start, _TREE))
        start += _TREE + _GAP
    sampled = side.order[:: max(n // _MOST_NAMED_ON_ZOOM, 1)]
    for bar in side.bars:
        ax = figure.add_axes((0, 0, 1, 1), label=f"{side.noun} bar")
        if is_upright:
            _show(ax, bar.colours[None, sampled], 1, n)
            ax.yaxis.tick_right()
        else:
            _show(ax, bar.colours[sampled, None], n, 1)
        title = name_ticks(ax.yaxis if is_upright else ax.xaxis, [bar.title])
        titles = max(titles, title.depth(72 * _BAR) / 72 + 0.06)
        panels.append((ax, start, _BAR))
        start += _BAR + _GAP

    limits = "xlim" if is_upright else "ylim"

    def follow_zoom(_cells: Axes) -> None:
        for panel, _, _ in panels:
            panel.set(**{limits: getp(cells, limits)})

    cells.callbacks.connect(f"{limits}_changed", follow_zoom)
    follow_zoom(cells)
    return panels, titles


def _draw_tree(ax: Axes, tree: Tree, labels: Array, is_upright: bool) -> None:
    folded = fold_evenly(tree, labels, _MOST_TIPS)
    branches = Branches(ax, folded, (folded.edges[:-1] + folded.edges[1:] - 1) / 2, is_upright)
    width = float(np.clip(100 / folded.n_tips, 0.65, 1.2))
    branches.draw_lines(width)
    branches.draw_wedges((np.diff(folded.edges) - 1) / 2, width / 2)
    heights = branches.floor, 1.02 * branches.top
    ax.set(**{"ylim": heights} if is_upright else {"xlim": heights[::-1]})
    ax.set_axis_off()


def _key(figure: Figure, bar: Bar, values: Array | None = None) -> _Key:
    """Draw a legend or a colour scale, which has arrows where `values` go beyond it."""
    if not isinstance(bar.key, ScalarMappable):
        entries = [(Patch(facecolor=colour, linewidth=0), name) for colour, name in bar.key]
        compact = {"handlelength": 1, "handleheight": 1, "labelspacing": 0.3, "borderaxespad": 0}
        made = legend(figure, entries, bar.title, loc="upper left", **compact)
        width, height = np.array(made.get_window_extent().size) / figure.dpi
        return _Key(made, width, height + 0.08)
    ax, norm = figure.add_axes((0, 0, 1, 1), label="scale"), bar.key.norm
    beyond = 0 if values is None else (values < norm.vmin).any() + 2 * (values > norm.vmax).any()
    ends: Any = ("neither", "min", "max", "both")[beyond]
    scale = figure.colorbar(
        bar.key, ax, orientation="horizontal", extend=ends, ticks=MaxNLocator(3)
    )
    scale.outline.set_visible(False)
    ax.tick_params(labelsize="small", length=2)
    ax.xaxis.get_offset_text().set_fontsize("small")
    title = write(ax.set_title("", loc="left", fontsize="small", pad=4), bar.title)
    width = extent(figure, *lettered([title.get_text()]))[0] * float(title.get_fontsize()) / 72
    return _Key(ax, max(_SCALE_WIDTH + 0.25, width + 0.1), _SCALE_HEIGHT)


def _flow(keys: list[_Key], room: float) -> tuple[list[tuple[float, float]], float, float]:
    """Stack the keys in as many columns as they need. Return their corners and whole size."""
    places = []
    x = y = width = height = 0.0
    for key in keys:
        if y > 2 * _SCALE_HEIGHT and y + key.height > room:
            x, y = width, 0.0
        places.append((x, y))
        y += key.height
        width, height = max(width, x + key.width), max(height, y)
    return places, width, height
