"""The part of the summary that explains the clusters: sizes, centres and what sets them apart."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from ..tables.wording import column_title, counted
from ..tree.text import printable
from .layout import (
    Facts,
    aligned,
    column_widths,
    figures,
    fitted,
    listed,
    sentence,
    share,
    table_lines,
    wrapped,
)

_MOST_CLUSTERS, _OF_MANY_CLUSTERS = 20, 10
_MOST_COLUMNS = 15
_LONGEST_NAME = 24
_BAR = 8
_NEARLY_ALL = 0.9  # such a share of the rows cannot differ much from all of them


def largest_clusters(sizes: Sequence[int]) -> list[int]:
    """Return the labels of the clusters that the text has room for."""
    count = len(sizes) if len(sizes) <= _MOST_CLUSTERS else _OF_MANY_CLUSTERS
    return sorted(heapq.nlargest(count, range(len(sizes)), key=sizes.__getitem__))


def size_lines(facts: Facts, width: int, block: str) -> list[Text]:
    sizes = [*facts["sizes"], facts["noise"]]  # so that label -1 finds its own
    labels = largest_clusters(facts["sizes"])
    unshown = sorted(facts["sizes"], reverse=True)[len(labels) :]
    labels += [-1] * (facts["noise"] > 0)
    described = {cluster["cluster"]: cluster for cluster in facts.get("clusters", ())}
    clusters = [described.get(label, {}) for label in labels]
    total, largest = sum(sizes), max(sizes)
    columns = [
        ["cluster", *map(str, labels)],
        ["rows", *(f"{sizes[label]:,}" for label in labels)],
        ["share", *(share(sizes[label], total) for label in labels)],
        ["", *(block * -(-_BAR * sizes[label] // largest) for label in labels)],
    ]
    for key, title in ("au", "AU"), ("support", "BP"), ("medoid", "medoid"), ("peak", "peak"):
        if any(key in cluster for cluster in clusters):
            columns.append([title, *(_cell(cluster.get(key)) for cluster in clusters)])
    sides = ">>><" + ">" * (len(columns) - 4) + "<"
    if any(cluster.get("typical") for cluster in clusters):
        room = width - sum(column_widths(list(zip(*columns)))) - 2 * len(columns) - 2
        typical = [listed(cluster.get("typical", ()), room) for cluster in clusters]
        columns.append(["typical rows" if facts["named"] else "typical rows, by number", *typical])
    lines = table_lines(list(zip(*columns)), sides)
    for line in lines:
        line.highlight_regex(rf"(?<=%  ){block}+", "cyan")
    if unshown:
        more = counted(len(unshown), "more cluster")
        lines.append(Text(f"  and {more} of at most {counted(max(unshown), 'row')}"))
    if facts["noise"]:
        lines.append(Text("  The rows marked -1 are in no cluster.", "dim"))
    if any("au" in cluster for cluster in clusters):
        legend = "AU: approximately unbiased p-value. BP: share of resamplings with the cluster."
        lines += sentence(legend, width, "dim")
    return lines


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return "-" if value is None else _short(value)


def _short(name: Any) -> str:
    return fitted(printable(name), _LONGEST_NAME)


def _proper(facts: Facts) -> list[Facts]:
    return [cluster for cluster in facts.get("clusters", ()) if cluster["cluster"] >= 0]


def centre_lines(facts: Facts, width: int) -> list[Text]:
    """Lay the centres out whichever way shows more columns, the most telling ones first."""
    clusters = _proper(facts)
    names = list(clusters[0].get("centre", ())) if clusters else []
    if not names:
        return []
    strength: Counter[Any] = Counter()
    for cluster in clusters:
        for mark in cluster["distinctive"]:
            strength[mark["column"]] += abs(mark["effect"]) * cluster["share"]
    candidates = names if len(names) <= _MOST_COLUMNS else list(strength) or names
    ranked = sorted(candidates, key=lambda name: -strength[name])[:_MOST_COLUMNS]
    cells = {name: [_short(column_title(name)), *_centres(clusters, name)] for name in ranked}
    labels = [str(cluster["cluster"]) for cluster in clusters]

    def arranged(count: int, across: bool) -> Sequence[Sequence[str]]:
        columns = [cells[name] for name in candidates if name in ranked[:count]]
        table = [["cluster", *labels], *columns]
        return list(zip(*table)) if across else table

    attempts = [(len(ranked), True), (len(ranked), False)]
    attempts += [(count, True) for count in range(len(ranked) - 1, 0, -1)]
    for count, across in attempts:
        table, sides = arranged(count, across), ">" if across else "<>"
        if max(map(cell_len, aligned(table, sides))) <= width:
            break
    part = "" if count == len(names) else f" ({count} of {len(names):,} columns; --json has all)"
    return [
        Text.assemble(("Centres", "bold"), f", in the file's units{part}"),
        *table_lines(table, sides),
    ]


def _centres(clusters: Sequence[Facts], name: Any) -> list[str]:
    values = [cluster["centre"][name] for cluster in clusters]
    if any(isinstance(value, str) for value in values):
        return [_cell(value) for value in values]
    return figures(values)


def distinction_lines(facts: Facts, width: int) -> list[Text]:
    clusters, lines = _proper(facts), []
    has_ranges = any("description" in cluster for cluster in clusters)
    if not has_ranges and all(cluster["share"] > _NEARLY_ALL for cluster in clusters):
        return []
    margin = len(str(clusters[-1]["cluster"])) + 4
    for cluster in clusters:
        if has_ranges:
            pieces = fitted(printable(cluster["description"]), 2 * width).split(" and ")
        else:
            pieces = [_distinction(mark) for mark in cluster["distinctive"]]
        lead = f"{cluster['cluster']}  "
        for line in wrapped(pieces, width - margin, " and " if has_ranges else ", "):
            lines.append(Text(fitted(lead.rjust(margin) + line, width)))
            lead = ""
    against = "" if has_ranges else " (its centre vs all rows)"
    return [Text.assemble(("What sets each apart", "bold"), against), *lines] if lines else []


def _distinction(mark: Facts) -> str:
    text = fitted(printable(mark["text"]), 2 * _LONGEST_NAME)
    if "share" in mark:
        return f"{text} ({mark['share']:.0%} vs {mark['overall']:.0%})"
    return "{} ({} vs {})".format(text, *figures([mark["value"], mark["overall"]]))
