"""What every picture shares: its figure, its frame, and one message about missing fonts."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from .._runtime.kernel import Array
from .._validate import Names, as_numbers
from ..evaluate.labels import grouping_of, label_array
from .fonts import advice
from .palette import NOISE, TRUNK, cluster_rgb, rgb_of

GUIDE: dict[str, Any] = {"color": TRUNK, "lw": 0.9, "ls": (0, (5, 4))}  # a cut or a threshold
MIXED = -2  # the label of a branch that holds several clusters


@dataclass
class Drawing:
    in_pyplot: bool
    missing_characters: set[str] = field(default_factory=set)


current: ContextVar[Drawing] = ContextVar("drawing")


@contextmanager
def drawing(in_pyplot: bool = True) -> Iterator[None]:
    """Enclose the making of one picture. Inside another, it is a part of that one."""
    if current.get(None):
        yield
        return
    token = current.set(state := Drawing(in_pyplot))
    try:
        yield
    finally:
        current.reset(token)
    if state.missing_characters:
        warnings.warn(advice(state.missing_characters), stacklevel=4)


def new_figure(width: float, height: float, layout: Any = "constrained") -> Figure:
    if current.get().in_pyplot:
        from matplotlib import pyplot

        return pyplot.figure(figsize=(width, height), layout=layout)
    return FigureCanvasAgg(Figure((width, height), layout=layout)).figure


def framed(ax: Axes | None, width: float = 8, height: float = 5.5) -> Axes:
    """Return `ax`, or the axes of a new figure, with a light frame."""
    ax = new_figure(width, height).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(TRUNK)
    ax.tick_params(color=TRUNK)
    for axis in ax.xaxis, ax.yaxis:
        if isinstance(formatter := axis.get_major_formatter(), ScalarFormatter):
            formatter.set_powerlimits((-5, 7))
    return ax


def size_in_points(ax: Axes) -> Array:
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def colours_of(labels: Array) -> Array:
    """Return a row of red, green and blue, from 0 to 1, for each label."""
    greys = rgb_of(TRUNK, NOISE)
    return (np.vstack([cluster_rgb(int(labels.max(initial=-1)) + 1), greys]) / 255)[labels]


def checked_labels(labels: Any, n: int, rows: Any = None) -> tuple[Array, list[Any] | None]:
    """Return a cluster's number for each of n rows, and the clusters' names if labels are text."""
    values = label_array(labels, n, Names(rows))
    if values.dtype.kind in "OUS":
        if any(isinstance(each, str) for each in values):
            return grouping_of(values, n, Names())[:2]
        values = as_numbers(values, Names())
    is_whole = values.dtype.kind in "biu" or (
        values.dtype.kind == "f" and (values == values.round()).all()
    )
    if not is_whole or values.min() < -1 or values.max() > max(n, 10**6):
        raise ValueError("labels must number the clusters from 0, with -1 for noise")
    return values.astype(np.int64), None


def fitted(model: Any, attribute: str, kind: str) -> Any:
    if not hasattr(model, attribute):
        raise TypeError(f"this picture needs a fitted {kind}, which has {attribute}")
    return getattr(model, attribute)
