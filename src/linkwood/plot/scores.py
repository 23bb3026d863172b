"""The scores by which the number of clusters is chosen."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..evaluate import choice as choosing
from .canvas import GUIDE, drawing, framed, new_figure
from .palette import TRUNK, cluster_colours

_TITLES = {
    "silhouette": "Silhouette\nhigher is better",
    "calinski_harabasz": "Calinski-Harabasz\nhigher is better",
    "davies_bouldin": "Davies-Bouldin\nlower is better",
    "gap": "Gap statistic\nlook where it stops rising",
    "ess": "Error sum of squares\nlook for an elbow",
}


@drawing()
def choose_k(
    choice: Any, *, figure: Figure | None = None, ax: Axes | None = None, **options: Any
) -> Any:
    """Draw each score against k, with the recommended k marked, and return the figure.

    `choice` is the result of `linkwood.choose_k`, or data to call it on with the `options`. Given
    `ax`, only the silhouette is drawn, and `ax` is returned.
    """
    if not isinstance(choice, choosing.Choice):
        choice = choosing.choose_k(choice, **options)
    elif options:
        raise TypeError(f"the scores are already computed, so {', '.join(options)} cannot apply")
    if ax is not None:
        return _draw_score(ax, choice, "silhouette")
    shown = [name for name in _TITLES if np.isfinite(choice.scores[name]).any()] or ["silhouette"]
    across = len(shown) if len(shown) <= 3 else (len(shown) + 1) // 2
    down = -(-len(shown) // across)
    figure = figure or new_figure(max(3.7 * across, 6), 0.6 + 2.8 * down)
    grid = figure.add_gridspec(down, 2 * across)
    for place, name in enumerate(shown):
        row, column = divmod(place, across)
        start = 2 * column + (row * (across * down - len(shown)))  # centres a short last row
        _draw_score(figure.add_subplot(grid[row, start : start + 2]), choice, name)
    figure.suptitle(f"Recommended: k = {choice.best}")
    caption = textwrap.fill(
        f"{choice.reason} {choice.note}", int(12 * figure.bbox.width / figure.dpi)
    )
    figure.supxlabel(caption, fontsize="small", color=TRUNK)
    return figure


def _draw_score(ax: Axes, choice: choosing.Choice, name: str) -> Axes:
    counts, values, (line, mark) = choice.scores["k"], choice.scores[name], cluster_colours(2)
    framed(ax).axvline(choice.best, **GUIDE)
    ax.plot(counts, values, "o-", color=line, markersize=4 if len(counts) <= 30 else 2)
    if name == "gap":
        error = choice.scores["gap_se"]
        ax.fill_between(counts, values - error, values + error, color=line, alpha=0.18, linewidth=0)
    is_best = counts == choice.best
    ax.plot(counts[is_best], values[is_best], "o", color=mark, markersize=9, mec="white")
    ax.set(xlabel="k", xlim=(counts.min() - 0.5, counts.max() + 0.5))
    ax.set_title(_TITLES[name], fontsize="medium", loc="left")
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
    return ax
