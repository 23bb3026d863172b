"""Print a Markdown table of the cases whose suite and name hold every word given."""

import importlib
import multiprocessing
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor

from . import suites
from .harness import Case, Result, duration, measure


def main(words: list[str]) -> int:
    print("| Work | linkwood | Peer | Its time | Ratio | Target | Peak memory | Same result |")
    print("|---|--:|---|--:|--:|--:|--:|---|")
    all_agree = True
    for suite in pkgutil.iter_modules(suites.__path__):
        module = f"{suites.__name__}.{suite.name}"
        for position, case in enumerate(importlib.import_module(module).CASES):
            if all(word.lower() in f"{suite.name} {case.name}".lower() for word in words):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    result = process.submit(measure, module, position).result()
                print(_row(case, result), flush=True)
                all_agree &= result.agrees is not False
    return 0 if all_agree else 1


def _row(case: Case, result: Result) -> str:
    ratio = target = ""
    if result.peer_seconds is not None:
        times = result.peer_seconds / result.seconds
        ratio = (
            f"{times:,.0f}x" if times >= 20 else f"{times:.1f}x" if times >= 1 else f"{times:.2f}x"
        )
        if case.must_reach is not None:
            target = f"{case.must_reach:.2g}x" + (" **missed**" if times < case.must_reach else "")
    memory = f"{result.peak_bytes / 1e9:.2f} GB"
    if case.most_bytes is not None:
        missed = " **missed**" if result.peak_bytes > case.most_bytes else ""
        memory += f" (limit {case.most_bytes / 1e9:g}){missed}"
    same = {True: "yes", False: "**no**", None: ""}[result.agrees]
    peer = [result.peer or "", duration(result.peer_seconds)]
    cells = [case.name, duration(result.seconds), *peer, ratio, target, memory, same]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
