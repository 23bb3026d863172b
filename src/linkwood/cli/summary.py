"""The summary of a run: one set of facts, printed as text or as JSON."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console
from rich.text import Text

from ..tables.outputs import STANDARD_OUTPUT
from ..tables.wording import counted
from ..tree.text import printable
from .cluster_tables import centre_lines, distinction_lines, size_lines
from .layout import Facts, figures, fitted, listed, sentence, table_lines, wrapped
from .messages import flag_for
from .options import SEED

_WIDTH_IN_A_FILE = 80
_MOST_SCORES = 10
_SCORES = {
    "silhouette": "silhouette",
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
    "ess": "ESS",
    "gap": "gap",
}


def summary_stream(as_json: bool, outputs: Iterable[Path | None]) -> TextIO:
    """The summary gives way to a result that is written to standard output."""
    is_taken = not STANDARD_OUTPUT.isdisjoint(outputs)
    if is_taken and as_json:
        raise ValueError("--json and the output `-` cannot both have standard output")
    return sys.stderr if is_taken else sys.stdout


def print_summary(facts: Facts, stream: TextIO, as_json: bool) -> None:
    if as_json:
        print(json.dumps(facts, indent=2, allow_nan=False), file=stream)
        return
    console = Console(file=stream, soft_wrap=True)
    width = console.width if console.is_terminal else _WIDTH_IN_A_FILE
    block = "#" if console.options.ascii_only else "█"
    sections = [
        input_lines(facts, width),
        _choice_lines(facts.get("choice"), width),
        _heading(facts, width) + size_lines(facts, width, block),
        _far_lines(facts, width),
        centre_lines(facts, width),
        distinction_lines(facts, width),
        _tree_lines(facts, width),
    ]
    console.print(Text("\n\n").join(Text("\n").join(lines) for lines in sections if lines))


def input_lines(facts: Facts, width: int = _WIDTH_IN_A_FILE) -> list[Text]:
    name = "Standard input" if facts["file"] == "-" else printable(Path(facts["file"]).name)
    rows, columns = counted(facts["rows"], "row"), facts["columns_clustered"]
    size = f"{rows}, {counted(columns, 'column')} clustered" if columns else f"distances of {rows}"
    by_fate = defaultdict(list)
    for column, fate in facts["columns"].items():
        by_fate[fate].append(column or "(unnamed)")
    margin = max(map(len, by_fate), default=0) + 4
    lines = [Text.assemble((name, "bold"), f": {size}")]
    for fate, names in by_fate.items():
        # What is left out must not go unseen, so it has more room.
        room = (width - margin) * (2 if fate == "clustered" else 6)
        pieces = listed(names, room, len(names)).split(", ")
        for line in wrapped(pieces, width - margin, ", "):
            lines.append(
                Text.assemble((f"  {fate}".ljust(margin), "dim"), fitted(line, width - margin))
            )
            fate = ""
    notes = list(facts["notes"])
    if dominant := facts.get("dominant"):
        advice = "" if facts["scale"] else " To weigh the columns alike, add --scale standard."
        notes.append(
            f"{dominant['column']} carries {dominant['share']:.0%} of the distance.{advice}"
        )
    return lines + [line for note in notes for line in sentence(note, width, "yellow")]


def _choice_lines(choice: Facts | None, width: int) -> list[Text]:
    if choice is None:
        return []
    best, scores = choice["best"], choice["table"]
    if len(scores) > _MOST_SCORES:
        nearest = sorted(scores, key=lambda row: abs(row["k"] - best))[:_MOST_SCORES]
        scores = sorted(nearest, key=lambda row: row["k"])
    columns = [["k", *(str(row["k"]) for row in scores)]]
    for key, title in _SCORES.items():
        values = [row[key] for row in scores]
        if any(value is not None for value in values):
            columns.append([title, *figures(values)])
    columns.append(["", *("<-" * (row["k"] == best) for row in scores)])
    lines = [Text.assemble(("Recommended: ", "bold"), (f"-k {best}", "bold cyan"))]
    lines += sentence(choice["reason"], width)
    if choice["sampled"]:
        counts = f"{choice['n_scored']:,} of the {choice['n_rows']:,} rows"
        lines += sentence(f"The scores are those of a random sample: {counts}.", width)
    return lines + (table_lines(list(zip(*columns)), ">") if len(columns) > 2 else [])


def _heading(facts: Facts, width: int) -> list[Text]:
    if "model" in facts:
        return [Text.assemble(("Assigned", "bold"), f" by {printable(Path(facts['model']).name)}")]
    count, method, metric = facts["n_clusters"], facts["method"], facts["metric"]
    title = counted(count, "cluster") if count else "No clusters"
    distances = f", {'given' if metric == 'precomputed' else metric} distances" if metric else ""
    lines = [Text.assemble((title, "bold"), f" ({method}{distances})")]
    unsaid = {"k": count, "seed": SEED}
    settings = {key: value for key, value in facts["settings"].items() if value != unsaid.get(key)}
    for is_chosen, lead in (True, "Chosen from the data:"), (False, "Settings:"):
        flags = [
            _as_typed(keyword, value)
            for keyword, value in settings.items()
            if (keyword in facts["chosen"]) == is_chosen and value is not False
        ]
        if flags:
            lines += [Text(f"  {line}") for line in wrapped([lead, *flags], width - 2)]
    return lines + sentence(facts.get("advice") or "", width, "yellow")


def _as_typed(keyword: str, value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else printable(value)
    return flag_for(keyword) if value is True else f"{flag_for(keyword)} {text}"


def _far_lines(facts: Facts, width: int) -> list[Text]:
    if facts.get("far") is None:
        return []
    if not facts["far"]:
        return [Text("No row is far from every cluster.")]
    heading = Text(f"{counted(facts['far'], 'row')} far from every cluster", "bold yellow")
    return [heading, Text(f"  {listed(facts['far_rows'], width - 2, facts['far'])}")]


def _tree_lines(facts: Facts, width: int) -> list[Text]:
    if "tree" not in facts:
        return []
    is_whole = len(facts["tree"]) == 2 * facts["rows_clustered"] - 1
    heading = Text("The tree" if is_whole else "The top of the tree", "bold")
    return [heading, *(Text(fitted(f"  {line}", width)) for line in facts["tree"])]
