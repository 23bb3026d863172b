"""Pictures, from the data or the tree to the bytes of a PNG file."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import seaborn
from matplotlib import pyplot
from scipy.cluster import hierarchy

import linkwood as lw

from ..data import mixture, public_data
from ..harness import Case

matplotlib.use("agg")


def _as_png(draw: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def draw_and_save(data: Any) -> Any:
        drawn = draw(data)
        drawn.figure.savefig(io.BytesIO(), format="png", dpi=100)
        pyplot.close("all")
        return drawn

    return draw_and_save


def _linkage(n: int) -> np.ndarray:
    return lw.linkage(mixture(n, 2), "ward")


def _scipy_dendrogram(Z: np.ndarray) -> Any:
    ax = pyplot.figure(figsize=(8, 5), layout="constrained").add_subplot()
    hierarchy.dendrogram(Z, 40, "lastp", color_threshold=Z[-7, 2], ax=ax)
    return ax


def _labelled(n: int) -> tuple[np.ndarray, np.ndarray]:
    points = mixture(n, 2)
    return points, lw.KMeans(10, random_state=0).fit_predict(points)


def _matplotlib_scatter(data: tuple[np.ndarray, np.ndarray]) -> Any:
    """A line of markers for each cluster, which is much faster than `scatter`."""
    points, labels = data
    ax = pyplot.figure(figsize=(8, 5), layout="constrained").add_subplot()
    for label in range(labels.max() + 1):
        ax.plot(*points[labels == label].T, ".", markersize=1, label=str(label))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _nci60() -> pd.DataFrame:
    return pd.read_csv(public_data() / "real/NCI60.csv.gz", index_col=0).drop(columns="labs")


def _same_heights(ours: Any, theirs: Any) -> bool:
    pairs = (ours.row_tree, theirs.dendrogram_row), (ours.column_tree, theirs.dendrogram_col)
    return all(np.allclose(one.linkage[:, 2], other.linkage[:, 2]) for one, other in pairs)


def _heat_map(name: str, data: Callable[[], Any], must_reach: float | None = None) -> Case:
    ours = _as_png(partial(lw.plot.heatmap, method="average"))
    peers = {"seaborn clustermap": _as_png(seaborn.clustermap)}
    return Case(f"heat map, {name}", data, ours, peers, _same_heights, must_reach)


CASES = [
    Case(
        "dendrogram, 1M leaves",
        partial(_linkage, 1_000_000),
        _as_png(partial(lw.plot.dendrogram, k=8)),
        {"SciPy, truncated": _as_png(_scipy_dendrogram)},
        None,
    ),
    Case(
        "scatter, 1M points",
        partial(_labelled, 1_000_000),
        _as_png(lambda data: lw.plot.scatter(*data)),
        {"Matplotlib markers": _as_png(_matplotlib_scatter)},
        None,
    ),
    _heat_map("50 x 10", partial(mixture, 50, 10)),
    _heat_map("5k x 50", partial(mixture, 5000, 50)),
    Case("heat map, 100k x 10", partial(mixture, 100_000, 10), _as_png(lw.plot.heatmap), {}, None),
]

if public_data():
    CASES.append(_heat_map("NCI60", _nci60, must_reach=3))
