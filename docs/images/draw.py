"""Draw the manual's pictures, from generated data and scikit-learn's wine data."""

import contextlib
import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import pyplot
from PIL import Image
from sklearn.datasets import load_wine, make_blobs, make_moons

import linkwood as lw
from linkwood.evaluate.entrants import EVERY_ALGORITHM

_HIERARCHIES = (*EVERY_ALGORITHM[:6], "birch", "cure", "chameleon")


def _wine() -> tuple[pd.DataFrame, pd.Series]:
    wine = load_wine(as_frame=True)
    table = wine.data.rename(columns={"od280/od315_of_diluted_wines": "OD280 / OD315"})
    table.columns = table.columns.str.replace("_", " ")
    return (table - table.mean()) / table.std(), wine.target.map(dict(enumerate("ABC")))


def _shapes() -> pd.DataFrame:
    moons, _ = make_moons(900, noise=0.07, random_state=0)
    blob, _ = make_blobs(300, centers=[(2.7, 0.9)], cluster_std=0.16, random_state=0)
    noise = np.random.default_rng(0).uniform((-1.4, -0.9), (3.3, 1.5), (90, 2))
    return pd.DataFrame(np.vstack([moons, blob, noise]), columns=["x", "y"])


def _blobs() -> np.ndarray:
    return make_blobs(1500, centers=[(0, 0), (6, 1), (2, 7), (9, 8), (13, 2)], random_state=0)[0]


def dendrogram() -> Any:
    return lw.plot.dendrogram(lw.agglomerate(_wine()[0]), 3)


def heatmap() -> Any:
    table, cultivar = _wine()
    return lw.plot.heatmap(table, k=3, row_annotations={"cultivar": cultivar}, figsize=(9.5, 6.5))


def genes() -> Any:
    """Run the worked job's own code for its sample data."""
    page = Path(__file__).parents[1].joinpath("gene-heat-map.md").read_text("utf-8")
    job: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec(page.split("```python")[1].split("```")[0], job)
    return lw.plot.heatmap(
        job["genes"],
        "average",
        "correlation",
        k=3,
        column_annotations=job["samples"],
        display_scale="rows",
        figsize=(8, 6.5),
    )


def scatter() -> Any:
    return lw.plot.scatter(_shapes(), lw.DBSCAN(0.11, min_samples=10).fit(_shapes()))


def density() -> Any:
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    lw.plot.decision_graph(lw.DensityPeaks(5).fit(_blobs()), ax=left)
    optics = lw.OPTICS(min_samples=20, cluster_method="dbscan", eps=0.8).fit(_blobs())
    lw.plot.reachability(optics, ax=right)
    return figure


def choose_k() -> Any:
    return lw.plot.choose_k(_blobs())


def gallery_trees() -> Any:
    return lw.plot.compare(algorithms=_HIERARCHIES)


def gallery_others() -> Any:
    return lw.plot.compare(
        algorithms=[name for name in EVERY_ALGORITHM if name not in _HIERARCHIES]
    )


def _save(draw: Callable[[], Any]) -> None:
    draw().figure.savefig(drawn := io.BytesIO(), dpi=110)
    pyplot.close("all")
    # With a palette of 256 colours the files are much smaller.
    image = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    image.save(Path(__file__).with_name(f"{draw.__name__.replace('_', '-')}.png"), optimize=True)


if __name__ == "__main__":
    pyplot.switch_backend("agg")
    pictures = dendrogram, heatmap, genes, scatter, density, choose_k, gallery_trees, gallery_others
    for picture in pictures:
        _save(picture)
