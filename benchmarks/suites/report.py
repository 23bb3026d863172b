"""The report's size, and the time that Chromium takes to recut it. There is no peer.

`python -m benchmarks report` times the writing. `python -m benchmarks.suites.report` prints the
sizes and the times in the browser, each from a change of k to the painted frame.
"""

import shutil
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import linkwood as lw

from ..data import mixture
from ..harness import Case

_MOST_MEGABYTES, _MOST_MILLISECONDS, _ROWS_WITH_TARGETS = 15, 100, 100_000
_COUNTS = [2, 3, 5, 8, 12, 20, 40, 100, 300, 1000, 5000, 20_000, 100_000]
_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
_RECUT = """async (k) => {
    await new Promise((resolve) => setTimeout(resolve, 50));
    const field = document.getElementById("k");
    const start = performance.now();
    field.value = k;
    field.dispatchEvent(new Event("input"));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
}"""


def _clustered(n: int, d: int, method: str) -> tuple[lw.Tree, np.ndarray]:
    """The tree is of two columns, to save time: the page's work depends only on its shape."""
    rows = mixture(n, d)
    names = [f"customer-{code:012x}" for code in np.random.default_rng(0).integers(2**48, size=n)]
    return lw.Tree(lw.linkage(rows[:, :2], method), names), rows


_INPUTS = {
    "Ward, 100k x 10": partial(_clustered, 100_000, 10, "ward"),
    "Ward, 100k x 384": partial(_clustered, 100_000, 384, "ward"),
    "single, 100k x 2": partial(_clustered, 100_000, 2, "single"),
    "Ward, 1M x 2": partial(_clustered, 1_000_000, 2, "ward"),
}

CASES = [
    Case(f"write a report, {name}", make, lambda made: lw.report_html(*made, k=8), {}, None)
    for name, make in _INPUTS.items()
]


def _row(name: str, page: Any, path: Path) -> str:
    tree, rows = _INPUTS[name]()
    lw.write_report(tree, path, rows, k=8)
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector("#loading", state="detached")
    opening = time.perf_counter() - start
    times = [page.evaluate(_RECUT, k) for k in _COUNTS * 2]
    megabytes, has_targets = path.stat().st_size / 1e6, len(rows) == _ROWS_WITH_TARGETS
    cells = [
        name,
        f"{megabytes:.1f} MB" + " **missed**" * (has_targets and megabytes > _MOST_MEGABYTES),
        f"{opening:.1f} s",
        f"{statistics.median(times):.0f} ms",
        f"{max(times):.0f} ms" + " **missed**" * (has_targets and max(times) > _MOST_MILLISECONDS),
    ]
    return f"| {' | '.join(cells)} |"


def main(words: list[str]) -> None:
    from playwright.sync_api import sync_playwright

    print("| Report | Size | Opens in | Median recut | Slowest recut |\n|---|--:|--:|--:|--:|")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        for name in _INPUTS:
            if all(word.lower() in name.lower() for word in words):
                with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                    print(_row(name, page, Path(folder, "report.html")), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
