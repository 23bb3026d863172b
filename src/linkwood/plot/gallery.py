"""Several algorithms' clusters, side by side."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._runtime.kernel import Array
from ..evaluate import comparison as comparing
from ..evaluate.gallery import gallery
from ..tables.wording import counted, duration
from .canvas import drawing, new_figure
from .dots import draw_dots
from .lettering import write
from .palette import NOISE, TRUNK
from .points import fit_aspect
from .projection import project

_PANEL, _GALLERY_PANEL = 2.7, 1.25


@drawing()
def compare(comparison: Any = None, *, figure: Figure | None = None, **options: Any) -> Figure:
    """Draw a scatter for each algorithm, and return the figure.

    `comparison` is the result of `linkwood.compare`, or data to call it on with the `options`. A
    dict of results by title gives each a row. With nothing, those are the six classic shapes.
    """
    if comparison is None:
        comparison = gallery(**options)
    elif not isinstance(comparison, comparing.Comparison | Mapping):
        comparison = comparing.compare(comparison, **options)
    elif options:
        raise TypeError(f"the algorithms have already run, so {', '.join(options)} cannot apply")
    if isinstance(comparison, Mapping):
        return _draw_rows(comparison, figure)

    projection, runs = project(comparison.data, comparison.metric), comparison.runs
    if comparison.truth is not None:
        classes = pd.factorize(np.asarray(comparison.truth, object))[0]
        runs = [comparing.Outcome("(the truth)", classes), *runs]
    down = round((len(runs) / 1.9) ** 0.5)
    across = math.ceil(len(runs) / down)
    figure = figure or new_figure(max(across * _PANEL, 6), down * _PANEL + 0.3)
    for place, run in enumerate(runs, start=1):
        ax = figure.add_subplot(down, across, place)
        _draw_panel(ax, projection.points, run, explain=True)
        write(ax.set_title("", fontsize="medium"), run.name)
        ax.set_xlabel(_findings(run), fontsize="small", color=TRUNK)
    caption = figure.supxlabel("", fontsize="small", color=TRUNK)
    write(caption, "across: {};  up: {}".format(*projection.axes))
    return figure


def _draw_rows(comparisons: Mapping[Any, Any], figure: Figure | None) -> Figure:
    """Draw a row for each data set and a column for each algorithm."""
    names = list(dict.fromkeys(run.name for each in comparisons.values() for run in each.runs))
    down, across = len(comparisons), len(names)
    width, height = across * _GALLERY_PANEL + 0.4, down * (_GALLERY_PANEL + 0.15) + 0.35
    if figure is None:
        # A layout engine would measure every panel, and take longer than the algorithms.
        figure = new_figure(width, height, layout="none")
        margins = 0.35 / width, 0.22 / height, 1 - 0.05 / width, 1 - 0.33 / height
        figure.subplots_adjust(*margins, wspace=0.05, hspace=0.18)
    grid = figure.add_gridspec(down, across)
    for row, (title, comparison) in enumerate(comparisons.items()):
        points = project(comparison.data, comparison.metric).points
        for run in comparison.runs:
            column = names.index(run.name)
            ax = figure.add_subplot(grid[row, column])
            _draw_panel(ax, points, run, explain=False)
            if run.labels is not None:
                ax.set_xlabel(duration(run.seconds), fontsize="x-small", color=TRUNK, labelpad=2)
            if row == 0:
                write(ax.set_title("", fontsize="medium"), run.name)
            if column == 0:
                write(ax.yaxis.label, title)
    return figure


def _draw_panel(ax: Axes, points: Array, run: Any, explain: bool) -> None:
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(color=NOISE, linewidth=0.6, visible=True)
    if run.labels is not None:
        draw_dots(ax, points, np.asarray(run.labels))
        for dots in ax.collections:
            dots.set_rasterized(True)  # so many panels would make a vector file huge
        fit_aspect(ax, points)
        return
    lines = textwrap.wrap(run.message, 36, max_lines=8, placeholder=" …") if explain else []
    for number, line in enumerate(lines or ["no result"]):
        shift = 0, 11 * ((len(lines or " ") - 1) / 2 - number)
        text = ax.annotate("", (0.5, 0.5), shift, "axes fraction", "offset points", color=TRUNK)
        write(text, line).set(ha="center", va="center", fontsize="x-small", in_layout=False)


def _findings(run: Any) -> str:
    if run.clusters is None:
        return ""
    counts = [counted(run.clusters, "cluster")]
    counts += [f"{run.noise:.0%} noise" if run.noise >= 0.01 else "<1% noise"] * (run.noise > 0)
    scores = {"silhouette": run.silhouette, "agreement": run.agreement}
    known = [f"{name} {score:z.2f}" for name, score in scores.items() if not math.isnan(score)]
    return ", ".join([*counts, duration(run.seconds)]) + "\n" + ", ".join(known)
