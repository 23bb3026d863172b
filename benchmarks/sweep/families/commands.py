"""Commands as whole processes, beside the shortest scripts that also read and write CSV."""

import functools
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...suites.command import SCRIPT
from ..grid import Cell, Work

_WARM_UP_ROWS = 100  # of the table on which a peer starts
_HEAT_MAP = """
import sys
import pandas as pd
import seaborn
seaborn.clustermap(pd.read_csv(sys.argv[1]), method="ward").savefig(sys.argv[2], dpi=150)
"""
_folder = functools.cache(tempfile.TemporaryDirectory)


class _Command(Work):
    def cells(self, both_types: bool) -> Iterator[Cell]:
        """Each cell costs seconds, and most of a command's time does not depend on the kind."""
        return (Cell(rows, 16, "sorted", "float64") for rows in ("1k", "10k"))


def _run(*arguments: str | Path) -> None:
    # The timer that stops a slow peer must stop its process too.
    timer = partial(signal.setitimer, signal.ITIMER_REAL, signal.getitimer(signal.ITIMER_REAL)[0])
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, preexec_fn=timer)


def _work(title: str, words: str, script: str, ending: str = ".csv") -> Work:
    def command(path: Path) -> None:
        _run("-m", "linkwood", *words.split(), path, "-o", path.with_name(f"ours{ending}"))

    def peer(path: Path) -> None:
        _run("-c", script, path, path.with_name(f"theirs{ending}"))

    def saved(table: np.ndarray) -> Path:
        path = Path(_folder().name, f"{len(table)}.csv")
        pd.DataFrame(table.round(4)).add_prefix("x").to_csv(path, index=False)
        if len(table) > _WARM_UP_ROWS:
            command(path)  # the sweep cannot see another process compile
        return path

    return _Command(f"command {title}", command, {"script": peer}, saved)


def _by_scipy(title: str, flags: str, rows: str = "X", method: str = "'ward'") -> Work:
    imports = "from scipy.cluster.hierarchy import fcluster, linkage"
    labels = f"fcluster(linkage({rows}, {method}), 4, 'maxclust')"
    return _work(title, f"tree -k 4 {flags}", SCRIPT.format(imports=imports, labels=labels))


def _by_scikit_learn(words: str, estimator: str) -> Work:
    labels = f"cluster.{estimator}.fit_predict(X)"
    script = SCRIPT.format(imports="from sklearn import cluster", labels=labels)
    return _work(words.split()[0], words, script)


WORKS = [
    _by_scipy("tree", ""),
    _by_scipy("scaled", "--scale standard", rows="(X - X.mean()) / X.std(ddof=0)"),
    _by_scipy("cosine", "--method average --metric cosine", method="'average', 'cosine'"),
    _by_scikit_learn("kmeans -k 8", "KMeans(8, n_init=10)"),
    _by_scikit_learn("birch -k 8 --threshold 4", "Birch(n_clusters=8, threshold=4)"),
    _by_scikit_learn("dbscan --eps 4 --min-samples 10", "DBSCAN(4, min_samples=10)"),
    _by_scikit_learn("optics --min-samples 10", "OPTICS(min_samples=10)"),
    _work("heatmap", "heatmap", _HEAT_MAP, ".png"),
]
