"""Print how long each command takes the first time, when it has to compile its kernels."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

from .data import mixture

_MOST_SECONDS = 10
_SHAPES = (150, 4), (20_000, 16)
_COMMANDS = (
    *("tree", "tree -k 5", "tree --method average", "kmeans", "kmedoids", "clarans", "dbscan"),
    *("optics", "peaks", "denclue", "birch", "cure", "chameleon", "sting", "clique", "wavecluster"),
    *("assign model.lw", "heatmap", "compare", "tree --plot tree.png --report tree.html"),
)


def _run(command: str, table: Path, **options: Any) -> None:
    arguments = [sys.executable, "-m", "linkwood", *command.split(), table]
    subprocess.run(arguments, check=True, capture_output=True, **options)


def _first_run(command: str, table: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        if command.startswith("assign"):
            _run("tree -k 5 --save model.lw", table, cwd=folder)
        start = time.perf_counter()
        _run(command, table, cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": folder})
        seconds = time.perf_counter() - start
    return f"{seconds:.1f} s" + " **missed**" * (seconds > _MOST_SECONDS)


def main() -> None:
    print(f"| Command | {' | '.join(f'{n:,} x {d}' for n, d in _SHAPES)} |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        tables = [Path(folder, f"{n}.csv") for n, _ in _SHAPES]
        for table, shape in zip(tables, _SHAPES):
            pd.DataFrame(mixture(*shape, centres=5)).add_prefix("x").to_csv(table, index=False)
        for command in _COMMANDS:
            times = " | ".join(_first_run(command, table) for table in tables)
            print(f"| `{command}` | {times} |", flush=True)


if __name__ == "__main__":
    main()
