"""The dendrogram."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from .._runtime.kernel import Array
from .._validate import unknown_name
from ..tree.cut import ceilings_of, whole_number
from ..tree.tree import Tree
from .branches import Branches, as_tree
from .canvas import GUIDE, MIXED, checked_labels, drawing, framed, size_in_points
from .folding import Folded, fold_cut, fold_top
from .lettering import SMALLEST_PITCH, Uncrowded, badges, name_ticks, write
from .palette import TRUNK

_ORIENTATIONS = ("top", "left", "bottom", "right")
_MOST_LEAVES, _WEDGES, _MOST_UPRIGHT = 150, 40, 64
_LONGEST_UPRIGHT_NAME = 16
_INCHES_PER_TIP, _LONGEST_SIDE = 0.165, 40


@drawing()
def dendrogram(
    tree: Any,
    k: int | None = None,
    *,
    height: float | None = None,
    min_size: int = 1,
    labels: Any = None,
    orientation: str | None = None,
    max_leaves: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree, coloured by a cut, and return the axes.

    Args:
        tree: A Tree, a linkage matrix, or a fitted estimator whose `tree_` has a leaf for each row.
        k, height, min_size: The cut, as in `Tree.cut`.
        labels: Each leaf's cluster, to colour by in place of the cut's. Text names the leaves
            instead, as in SciPy.
        orientation: Where the root is: top, left, bottom or right. By default it suits the names.
        max_leaves: A larger tree is folded to so many leaves and wedges. By default: as many as
            can be named.
        ax: Where to draw. By default: a new figure of a size that suits the tree.
    """
    if orientation not in (None, *_ORIENTATIONS):
        raise unknown_name("orientation", orientation, _ORIENTATIONS)
    is_cut = k is not None or height is not None or min_size != 1
    model, tree = tree, as_tree(getattr(tree, "tree_", tree))
    cut = tree.cut(k, height=height, min_size=min_size) if is_cut else None
    if not is_cut and hasattr(model, "tree_") and len(model.labels_) == tree.n_leaves:
        cut = model.labels_
    names = tree.names
    if labels is not None:
        given, (labels, titles) = labels, checked_labels(labels, tree.n_leaves, names)
        if titles is not None:
            names, labels = list(given), None
    follows_tree = labels is None and min_size == 1 and (is_cut or cut is None)
    if labels is None:
        labels = np.full(tree.n_leaves, MIXED) if cut is None else cut

    tips = _tips_wanted(tree.n_leaves, labels, max_leaves)
    orientation = orientation or _best_orientation(names if tips == tree.n_leaves else None, tips)
    is_upright = orientation in ("top", "bottom")
    if ax is not None and max_leaves is None:
        room = int(size_in_points(ax)[0 if is_upright else 1] / SMALLEST_PITCH)
        tips = min(tips, max(room, 2))
    has_pure_tips = tips == tree.n_leaves or (follows_tree and labels.max() < tips)
    folded = (fold_cut if has_pure_tips else fold_top)(tree, labels, tips)
    length = min(1.2 + tips * _INCHES_PER_TIP, _LONGEST_SIDE)
    ax = framed(ax, *((max(length * 1.1, 7), 5.2) if is_upright else (8, max(length, 3.5))))

    branches = Branches(ax, folded, np.arange(tips), is_upright)
    branches.draw_lines(float(np.clip(120 / tips, 0.5, 1.5)))
    sizes = np.diff(folded.edges)
    branches.draw_wedges(0.15 + 0.3 * np.sqrt(sizes / sizes.max()), 0.9)
    level = _cut_level(tree, k, height, branches)
    top = max(branches.top, level or 0)
    unit = (top - branches.floor) * 10 / size_in_points(ax)[1 if is_upright else 0]  # ten points
    bottom, texts = branches.floor - 0.1 * unit, list[Text]()
    if labels.max() > MIXED:
        bottom = branches.floor - 2.2 * unit
        clusters, places = branches.draw_band(bottom + 0.7 * unit, bottom + 1.5 * unit)
        texts += badges(ax, clusters[:_MOST_LEAVES], places)
    if level is not None:
        (ax.axhline if is_upright else ax.axvline)(level, **GUIDE)
    Uncrowded(ax, texts + _write_support(ax, tree, folded, branches, orientation))

    tip_axis, height_axis = _orient(ax, orientation, tips, (bottom, top + 1.4 * unit))
    name_ticks(tip_axis, _tip_names(names or range(tree.n_leaves), folded))
    _mark_heights(height_axis, tree, branches, top)
    return ax


def _tips_wanted(n: int, labels: Array, max_leaves: int | None) -> int:
    if max_leaves is not None:
        return min(n, whole_number("max_leaves", max_leaves))
    if n <= _MOST_LEAVES:
        return n
    clusters = int(labels.max()) + 1
    return min(max(_WEDGES, clusters + 10), _MOST_LEAVES) if clusters <= _MOST_LEAVES else _WEDGES


def _best_orientation(leaf_names: Sequence[Any] | None, tips: int) -> str:
    names = [str(name) for name in leaf_names or ()]
    # Wide characters are hard to read when turned.
    is_awkward = any(cell_len(name) > min(len(name), _LONGEST_UPRIGHT_NAME) for name in names)
    return "left" if is_awkward or (names and tips > _MOST_UPRIGHT) else "top"


def _cut_level(tree: Tree, k: int | None, height: float | None, drawn: Branches) -> float | None:
    """Return the height of the cut line, unless the cut lies far outside the tree."""
    if height is not None:
        return height if drawn.floor <= height <= 1.5 * drawn.top else None
    if k is None or k == 1:
        return None
    highest = np.r_[drawn.floor, np.sort(ceilings_of(tree.linkage), kind="stable")[-k:]][-k:]
    return float((np.minimum(highest[:2], drawn.top) / 2).sum())


def _orient(ax: Axes, root: str, tips: int, heights: tuple[float, float]) -> tuple[Axis, Axis]:
    """Set the limits and the frame. Return the axis of the tips, and that of the heights."""
    heights = heights if root in ("top", "right") else heights[::-1]
    ax.spines[:].set_visible(False)
    ax.grid(False)
    if root in ("top", "bottom"):
        ax.set(xlim=(-0.75, tips - 0.25), ylim=heights)
        ax.xaxis.set_ticks_position("bottom" if root == "top" else "top")
        return ax.xaxis, ax.yaxis
    ax.set(xlim=heights, ylim=(tips - 0.25, -0.75))
    ax.yaxis.set_ticks_position("right" if root == "left" else "left")
    return ax.yaxis, ax.xaxis


def _tip_names(names: Sequence[Any], folded: Folded) -> list[Any]:
    sizes = np.diff(folded.edges).tolist()
    is_like_a_count = max(sizes) > 1 and isinstance(names[0], int)
    leaf_name = "row {}" if is_like_a_count else "{}"
    return [
        leaf_name.format(names[leaf]) if size == 1 else f"{size:,} rows"
        for leaf, size in zip(folded.leaves.tolist(), sizes)
    ]


def _mark_heights(axis: Axis, tree: Tree, drawn: Branches, top: float) -> None:
    spine = axis.axes.spines["left" if axis is axis.axes.yaxis else "bottom"]
    has_infinity = drawn.top > drawn.finite_top
    top = drawn.finite_top if has_infinity else top
    spine.set_visible(True)
    spine.set_bounds(drawn.floor, top)
    count = int(np.clip(axis.get_tick_space(), 2, 7))
    ticks = np.asarray(MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(drawn.floor, top))
    ticks = ticks[(ticks >= drawn.floor) & (ticks <= top * (1 + 1e-9))]
    if has_infinity:
        axis.set_ticks([*ticks, drawn.top], [*(f"{tick:g}" for tick in ticks), "∞"])
    else:
        axis.set_ticks(ticks)
    write(axis.label, "height" if tree.method is None else f"height ({tree.method})")


def _write_support(ax: Axes, tree: Tree, folded: Folded, drawn: Branches, root: str) -> list[Text]:
    """Write each merge's support beside its stem, the highest merges first."""
    named = {"AU": tree.au, "support" if tree.au is None else "BP": tree.support}
    kinds = {name: values for name, values in named.items() if values is not None}
    if not kinds:
        return []
    values = np.column_stack(list(kinds.values()))
    is_share = not (values > 1).any()
    values = np.round(100 * values[folded.merges]) if is_share else values[folded.merges]
    caption = f"at merges: {' / '.join(kinds)}{', in %' * is_share}"
    ax.set_title(caption, loc="right", fontsize="small", color=TRUNK)
    shift = -2 if root == "left" else 2, -2 if root == "bottom" else 1
    places = drawn.at(drawn.places, drawn.heights)[folded.n_tips :]
    # The root holds every row in any tree, so its support says nothing.
    return [
        ax.annotate(
            "/".join("-" if np.isnan(each) else f"{each:.3g}" for each in row),
            tuple(place),
            shift,
            textcoords="offset points",
            ha="right" if root == "left" else "left",
            va="top" if root == "bottom" else "bottom",
            fontsize="x-small",
        )
        for row, place in list(zip(values, places))[-2::-1][:_MOST_LEAVES]
        if not np.isnan(row).all()
    ]
