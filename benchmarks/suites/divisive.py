"""Divisive trees, beside fastcluster as a yardstick, and DIANA beside R if installed."""

import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fastcluster
import numpy as np

import linkwood as lw

from ..data import embeddings, mixture
from ..harness import Case

_R_PROGRAM = """
size <- as.integer(commandArgs(TRUE))
points <- matrix(readBin("points", "double", prod(size)), size[1], byrow = TRUE)
writeBin(sort(cluster::diana(points)$height), "heights")
"""


def _heights_from_r(points: np.ndarray) -> np.ndarray:
    with TemporaryDirectory() as folder:
        points.tofile(Path(folder, "points"))
        Path(folder, "diana.R").write_text(_R_PROGRAM)
        subprocess.run(["Rscript", "diana.R", *map(str, points.shape)], cwd=folder, check=True)
        return np.fromfile(Path(folder, "heights"))


CASES = [
    Case(
        f"DIANA, {shape}",
        data,
        lw.divide,
        {"fastcluster average": lambda points: fastcluster.linkage(points, "average")},
        None,
        must_reach=0.2,
    )
    for shape, data in (
        ("5k x 10", partial(mixture, 5000, 10)),
        ("5k x 384", partial(embeddings, 5000, 384)),
    )
]

CASES += [
    Case(
        f"bisecting k-means, {shape}",
        data,
        partial(lw.divide, method="bisecting-kmeans", random_state=0),
        {"fastcluster ward": partial(fastcluster.linkage, method="ward")},
        None,
    )
    for shape, data in (
        ("5k x 384", partial(embeddings, 5000, 384)),
        # Most splits part one row from the rest, so the time is quadratic.
        ("heavy tails 1k x 256", lambda: np.random.default_rng(0).standard_cauchy((1000, 256))),
    )
]

if shutil.which("Rscript"):
    CASES.append(
        Case(
            "DIANA beside R, 5k x 10",
            partial(mixture, 5000, 10),
            lambda points: lw.divide(points).linkage[:, 2],
            {"R cluster::diana": _heights_from_r},
            np.allclose,
            must_reach=5,
        )
    )
