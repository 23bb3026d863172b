"""Users' text in a picture: never read as markup, in a font that has it, and never overlapping."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FuncFormatter, Locator, NullLocator
from matplotlib.transforms import Bbox
from rich.cells import cell_len, set_cell_size

from .._runtime.kernel import Array
from ..tree.text import printable
from .canvas import colours_of, current, size_in_points
from .fonts import families_for

SMALLEST_PITCH = 7.0  # in points: names any closer could not be read
_LONGEST_NAME, _LONGEST_TITLE = 44, 90
_MOST_BADGES = 150
_FINEST_ROUNDING_DPI = 100  # above it, names keep one size, and so the room measured for them
_BOX = "□"
_SIDES = (
    ((0, 1), "center", "bottom"),
    ((0, -1), "center", "top"),
    ((1, 0), "left", "center"),
    ((-1, 0), "right", "center"),
)


def lettered(names: Iterable[Any], room: int = _LONGEST_NAME) -> tuple[list[str], dict[str, Any]]:
    """Return the names as they are drawn, and the properties of Text that draw them so."""
    texts = [_shortened(printable(name), room) for name in names]
    families, missing = families_for(set("".join(texts)))
    if missing:
        current.get().missing_characters |= missing
        texts = [text.translate(dict.fromkeys(map(ord, missing), _BOX)) for text in texts]
        families = [*families, "DejaVu Sans"]
    return texts, {"fontfamily": families, "parse_math": False, "usetex": False}


def write(text: Text, content: Any) -> Text:
    (shown,), style = lettered([content], _LONGEST_TITLE)
    text.set(text=shown, **style)
    return text


def title_axes(ax: Axes, x: str, y: str) -> None:
    write(ax.xaxis.label, x)
    write(ax.yaxis.label, y)


def legend(
    parent: Any, entries: Sequence[tuple[Any, Any]], title: Any = "", **options: Any
) -> Legend:
    """Give axes or a figure a legend of (handle, name) entries."""
    handles, names = zip(*entries)
    # The names go in afterwards, since Matplotlib may drop those that begin with an underscore.
    options |= {"fontsize": "small", "title_fontsize": "small", "alignment": "left"}
    made = parent.legend(handles, ["?"] * len(names), frameon=False, **options)
    texts, style = lettered(names)
    for text, name in zip(made.get_texts(), texts):
        text.set(text=name, **style)
    made.set_title("?" if title != "" else "")
    write(made.get_title(), title)
    return made


def extent(figure: Any, texts: Sequence[str], style: dict[str, Any]) -> tuple[float, float]:
    """Return the greatest width and height of the texts, in units of their font size."""
    size = 20
    probe = Text(fontsize=size, figure=figure, **style)

    def measured(text: str) -> Array:
        probe.set_text(text)
        return probe.get_window_extent().size * 72 / figure.dpi / size

    width = max(measured(text)[0] for text in sorted(texts, key=cell_len)[-12:])
    return width, measured("".join(sorted(set("lp".join(["", *texts])))))[1]


def tick_size() -> float:
    return 0.9 * FontProperties(size=rcParams["ytick.labelsize"]).get_size_in_points()


def name_ticks(axis: Axis, names: Iterable[Any], most_skipped: float = math.inf) -> "NameLocator":
    """Put the names at 0, 1, ... along an axis."""
    texts, style = lettered(names)
    locator = NameLocator(axis, texts, style, most_skipped)
    axis.set_major_locator(locator)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(locator.name_at))
    axis.set_tick_params(length=0, pad=3)
    return locator


class NameLocator(Locator):
    """Turns, shrinks and at last thins out names, to fit the axis as it is when it is drawn."""

    def __init__(
        self, axis: Axis, texts: list[str], style: dict[str, Any], most_skipped: float
    ) -> None:
        self._axis, self._style, self._most_skipped = axis, style, most_skipped
        self._is_across = axis is axis.axes.xaxis
        self._texts, self._size = texts, tick_size()
        self._width, self._height = extent(axis.figure, texts, style)

    def name_at(self, place: float, _: object = None) -> str:
        return self._texts[round(place)] if 0 <= round(place) < len(self._texts) else ""

    def depth(self, pitch: float) -> float:
        """Return the room, in points, that the names take beside an axis with this pitch."""
        step, size, is_turned = self._fit(pitch, _FINEST_ROUNDING_DPI)
        is_flat = self._is_across and not is_turned
        return 0.0 if step == 0 else size * (self._height if is_flat else 1.08 * self._width)

    def __call__(self) -> Sequence[float]:
        low, high = sorted(self._axis.get_view_interval())
        length = size_in_points(self._axis.axes)[0 if self._is_across else 1]
        step, size, is_turned = self._fit(max(length, 1) / (high - low), self._axis.figure.dpi)
        first, last = max(math.ceil(low), 0), min(math.floor(high), len(self._texts) - 1)
        places = list(range(first, last + 1, step)) if step else []
        for tick in self._axis.get_major_ticks(len(places)):
            for label in tick.label1, tick.label2:
                # Setting is slow, and this is called many times for each drawing.
                state = label.get_fontsize(), label.get_rotation(), label.get_parse_math()
                if state != (size, 90 * is_turned, False):
                    label.set(fontsize=size, rotation=90 * is_turned, **self._style)
        return places

    def _fit(self, pitch: float, dpi: float) -> tuple[int, float, bool]:
        """Return the step between names (0 for none), their size, and whether they are turned."""
        if self._is_across and (1.1 * self._width + 0.6) * self._size <= pitch:
            return 1, self._size, False
        step = math.ceil(SMALLEST_PITCH / pitch)
        rounding = (
            1.5 * 72 / np.clip(dpi, 50, _FINEST_ROUNDING_DPI)
        )  # glyphs are fitted to whole pixels
        size = min(self._size, math.floor(4 * (step * pitch - rounding) / self._height) / 4)
        return (0 if step - 1 > self._most_skipped else step), size, self._is_across


class Uncrowded(Artist):
    """Hides, whenever the axes are drawn, each text that would cover an earlier one.

    Before one of the `names` is hidden, it tries each side of its point, `gap` points away. It
    covers no other name's point either.
    """

    def __init__(
        self, ax: Axes, texts: Sequence[Text], names: Sequence[Annotation] = (), gap: float = 0
    ) -> None:
        super().__init__()
        self._ax, self._texts, self._names, self._gap = ax, texts, names, gap
        self.set(zorder=0, in_layout=False)
        for text in *texts, *names:
            text.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        taken = np.empty((0, 4))

        def place(text: Text, within: Bbox | None = None) -> bool:
            nonlocal taken
            text.set_visible(True)
            margin = renderer.points_to_pixels(2 if text.get_bbox_patch() else 0.5)
            box = text.get_window_extent(renderer).padded(margin)
            is_free = not ((taken[:, :2] < box.max) & (taken[:, 2:] > box.min)).all(axis=1).any()
            is_free &= within is None or within.count_contains([box.min, box.max]) == 2
            text.set_visible(is_free)
            if is_free:
                taken = np.vstack([taken, box.extents])
            return is_free

        for text in self._texts:
            place(text)
        radius = renderer.points_to_pixels(self._gap / 2)
        for name in self._names:
            point = self._ax.transData.transform(name.xy)
            taken = np.vstack([taken, [*point - radius, *point + radius]])
        for name in self._names:
            for (x, y), across, up in _SIDES:
                name.set(position=(x * self._gap, y * self._gap), ha=across, va=up)
                if place(name, self._ax.bbox):
                    break


def largest(sizes: Array) -> Array:
    """Return the clusters that get a badge, the largest first."""
    order = np.argsort(-sizes, kind="stable")[:_MOST_BADGES]
    return order[sizes[order] > 0]


def badges(
    ax: Axes, labels: Array, places: Array, lift: Any = 0, on_white: bool = False
) -> list[Annotation]:
    """Write clusters' numbers on or within their colours, `lift` points above their places."""
    lifts = np.broadcast_to(lift, len(labels))
    return [
        ax.annotate(
            str(label),
            tuple(place),
            (0, up),
            textcoords="offset points",
            ha="center",
            va="center_baseline",
            fontsize="small",
            fontweight="bold",
            color="black" if on_white or colour @ (0.3, 0.59, 0.11) > 0.62 else "white",
            bbox={
                "boxstyle": "round,pad=0.22",
                "facecolor": "white" if on_white else colour,
                "edgecolor": colour if on_white else "white",
            },
            zorder=6,
        )
        for label, place, colour, up in zip(labels, places, colours_of(labels), lifts)
    ]


def _shortened(text: str, room: int) -> str:
    """Cut out the middle, since similar names tend to differ at one end."""
    if cell_len(text) <= room:
        return text
    end = set_cell_size(text[::-1], room // 3)[::-1]
    return f"{set_cell_size(text, room - room // 3 - 1).rstrip()}…{end.lstrip()}"
