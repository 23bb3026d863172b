"""Time the cells that every word names, and rank those that fall short of the goal."""

import argparse
import importlib
import math
import pkgutil
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from ..harness import duration
from . import families
from .grid import Cell, Work
from .timing import GOAL, Timing, measure, processes

Results = dict[tuple[str, Cell], Timing]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("words", nargs="*", help="as in: ward 1k,10k x16 tails")
    parser.add_argument("--both-types", action="store_true", help="float32 and float64 in each")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    chosen = list(_chosen(options.words, options.both_types))
    processes.set_forkserver_preload(sorted({family for family, _, _ in chosen}))
    results: Results = {}
    for family, work, cells in chosen:
        work = replace(work, peers={}) if options.alone else work
        for shape, row in groupby(cells, lambda cell: cell.shape):
            print(f"{work.name}, {shape}:", end="", flush=True)
            for cell in row:
                timing = results[work.name, cell] = measure(family, work, cell, options.seed)
                print(f" | {cell.kind}{cell.dtype[-2:]} {_described(timing)}", end="", flush=True)
            print()
    _summarise({key: timing for key, timing in results.items() if key[1].rows != "100"})


def _chosen(words: list[str], both_types: bool) -> Iterator[tuple[str, Work, list[Cell]]]:
    """A word names a family, a work, or a side of a cell. Commas part alternatives."""
    wanted = [set(word.lower().split(",")) for word in words]
    modules = [module.name for module in pkgutil.iter_modules(families.__path__)]
    named = [name for name in modules if any(name in word for word in wanted)]
    for name in named or modules:
        family = f"{families.__name__}.{name}"
        for work in importlib.import_module(family).WORKS:
            cells = []
            for cell in work.cells(both_types):
                label = f"{name} {work.name} {cell.shape} {cell.kind} {cell.dtype}".lower().split()
                if all(word.intersection(label) for word in wanted):
                    cells.append(cell)
            if cells:
                yield family, work, cells


def _described(timing: Timing) -> str:
    ratio = f" ({timing.ratio:.2f}x)" if timing.ratio < GOAL else ""
    return duration(timing.seconds) + ratio


def _summarise(results: Results) -> None:
    compared = defaultdict(list)
    for (name, cell), timing in results.items():
        if not math.isnan(timing.ratio):
            compared[name].append((timing.ratio, cell))
    print(f"\n| Work, from 1,000 rows | Cells | Below {GOAL}x | Below 1x | Worst |")
    print("|---|--:|--:|--:|---|")
    for name, ratios in sorted(compared.items(), key=lambda item: min(item[1])):
        ratio, cell = min(ratios)
        counts = len(ratios), *(sum(each < bar for each, _ in ratios) for bar in (GOAL, 1))
        worst = f"{ratio:.2f}x {results[name, cell].peer}, {cell.kind} {cell.shape}"
        print(f"| {name} | {' | '.join(map(str, counts))} | {worst if ratio < GOAL else ''} |")


if __name__ == "__main__":
    main()
