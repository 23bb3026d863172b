"""The command line, as a whole process and in its reading and writing."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from linkwood.tables.dataset import select
from linkwood.tables.outputs import write_outputs
from linkwood.tables.read import load_table
from linkwood.tables.write import labelled, writer_for

from ..data import mixture
from ..harness import Case

# It takes the paths of the table and of the result.
SCRIPT = """
import sys
import pandas as pd
{imports}
table = pd.read_csv(sys.argv[1])
X = table.select_dtypes("number")
table["cluster"] = {labels}
table.to_csv(sys.argv[2], index=False)
"""
_WARD = SCRIPT.format(
    imports="from scipy.cluster.hierarchy import fcluster, linkage",
    labels="pd.factorize(fcluster(linkage(X, 'ward'), 4, 'maxclust'))[0]",
)


class Files:
    """A CSV file, and a place for the result, in a folder that lasts as long as this does."""

    def __init__(self, n: int, d: int, with_text: bool) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.source, self.result = (Path(self._folder.name, name) for name in ("in.csv", "out.csv"))
        columns = {f"x{j}": values for j, values in enumerate(mixture(n, d).T)}
        if with_text:
            regions = np.random.default_rng(0).choice(["North", "South East", "West"], n)
            columns = {name: values.round(2) for name, values in columns.items()}
            columns = {"name": [f"C{i:07}" for i in range(n)], "region": regions, **columns}
        pyarrow.csv.write_csv(pa.table(columns), self.source)

    def clusters_after(self, *arguments: str | Path) -> list[int]:
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return [int(line.split(",")[-1]) for line in self.result.read_text().splitlines()[1:]]


def _command(files: Files) -> list[int]:
    return files.clusters_after("-m", "linkwood", "tree", files.source, "-k4", "-o", files.result)


def _default_command(files: Files) -> list[int]:
    return files.clusters_after("-m", "linkwood", "tree", files.source, "-o", files.result)


def _script(files: Files) -> list[int]:
    return files.clusters_after("-c", _WARD, files.source, files.result)


def _read_and_write(files: Files) -> int:
    dataset = select(load_table(files.source))
    columns = labelled(dataset, dataset.rows % 4)
    write_outputs({files.result: partial(writer_for(files.result), columns)})
    return len(dataset.rows)


def _read_and_write_with_pyarrow(files: Files) -> int:
    table = pyarrow.csv.read_csv(files.source)
    labels = pa.array(np.arange(len(table)) % 4)
    pyarrow.csv.write_csv(table.append_column("cluster", labels), files.result)
    return len(table)


CASES = [
    Case(
        "linkwood tree with -k auto, whole process, 50 x 10 CSV",
        partial(Files, 50, 10, with_text=True),
        _default_command,
        {"pandas and SciPy script, given k": _script},
        None,
        must_reach=0.5,
    ),
    *(
        Case(
            f"linkwood tree, whole process, {n:,} x 10 CSV",
            partial(Files, n, 10, with_text=True),
            _command,
            {"pandas and SciPy script": _script},
            list.__eq__,
            must_reach,
        )
        for n, must_reach in ((50, 0.5), (20_000, None))
    ),
    *(
        Case(
            f"read and write a 1M x 10 CSV{' with names and text' * with_text}",
            partial(Files, 1_000_000, 10, with_text),
            _read_and_write,
            {"pyarrow": _read_and_write_with_pyarrow},
            None,
            must_reach=0.67,
        )
        for with_text in (False, True)
    ),
]
