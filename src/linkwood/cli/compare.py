"""`linkwood compare`: several algorithms side by side."""

import json as json_format
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from .options import (
    COLUMNS,
    OUTPUT,
    SEED,
    ColumnNames,
    Count,
    Destination,
    Measure,
    Seed,
    Source,
    Switch,
    given,
)

if TYPE_CHECKING:
    from ..evaluate.comparison import Comparison, Outcome


def compare(
    file: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    k: Count = None,
    algorithms: ColumnNames = (),
    seed: Seed = SEED,
    measure: Measure = Measure(),
    truth: Annotated[str | None, Parameter(group=COLUMNS)] = None,
    source: Source = Source(),
    output: Annotated[Destination, Parameter(alias="-o")] = None,
    json: Annotated[Switch, Parameter(group=OUTPUT)] = False,
    plot: Destination = None,
) -> None:
    """Run many algorithms on a table and score them, or draw the gallery of classic shapes.

    Parameters
    ----------
    file
        A table, as for the other commands. Without one, the gallery is drawn.
    algorithms
        Commands and linkages, given as ward,kmeans,dbscan. By default: all that are quick enough.
    truth
        The column of known classes, to measure agreement with. It is not clustered.
    output
        Write the table of results, as .csv, .tsv, .xlsx or .parquet; `-` is CSV on standard output.
    json
        Print the results as JSON.
    plot
        Draw a scatter for each algorithm, as .png, .svg or .pdf. By default the gallery goes to a
        new gallery.png.
    """
    import linkwood

    from ..evaluate.algorithms import check_name
    from ..plot.files import figure_writer
    from ..tables.write import columns_of
    from .aside import described, set_aside, unused_name, without
    from .source import Input
    from .summary import summary_stream

    names = [name.strip() for each in algorithms for name in each.split(",")] or None
    for name in names or ():
        check_name(name)
    stream = summary_stream(json, [output])
    if file is None:
        reading = source.choice, source.preparation, source.format, measure
        if k or truth or output or any(each != type(each)() for each in reading):
            raise ValueError("without a FILE, only --algorithms, --seed, --plot and --json apply")
        _gallery(names, seed, source, plot or unused_name("gallery.png"), json)
        return

    aside = [] if truth is None else [truth]
    source = without(source, measure, aside, "--truth")
    table = Input(file, source, measure, tables=[output], pictures=[plot])
    classes = [each.to_numpy() for each in set_aside(table.dataset, aside).values()]
    if len(classes) > 1:
        raise ValueError("--truth takes one column")
    known = classes[0] if classes else None
    count = k if isinstance(k, int) else None
    result = table.call(linkwood.compare, names, k=count, truth=known, random_state=seed)

    files = {}
    if output:
        files[output] = table.table_writer(output, columns_of(result.table.reset_index()))
    if plot:
        files[plot] = figure_writer(plot, lambda: linkwood.plot.compare(result))
    facts, lines = described(table)
    lines += ["", *_result_lines(result, has_truth=known is not None)]
    text = json_format.dumps(facts | result.to_dict(), indent=2) if json else "\n".join(lines)
    print(text, file=stream)
    table.write(files)


def _gallery(names: list[str] | None, seed: int, source: Source, plot: Path, as_json: bool) -> None:
    import linkwood

    from ..evaluate.gallery import gallery
    from ..plot.files import check_picture, figure_writer
    from ..tables.outputs import check_outputs, write_outputs
    from .source import say_written

    check_picture(plot)
    check_outputs([plot])
    resources = given(**vars(source.resources))
    results = gallery(names, random_state=seed, progress=True, **resources)
    write_outputs({plot: figure_writer(plot, lambda: linkwood.plot.compare(results))})
    if as_json:
        print(json_format.dumps({name: each.to_dict() for name, each in results.items()}, indent=2))
    else:
        print("\n".join(_gallery_lines(results)))
    say_written([plot])


def _result_lines(result: "Comparison", has_truth: bool) -> list[str]:
    from ..tables.wording import duration
    from .layout import aligned, share

    scores = ["silhouette", "agreement"] if has_truth else ["silhouette"]
    rows = [["algorithm", "clusters", "noise", *scores, "time"]] + [
        [
            run.name,
            f"{run.clusters:,}",
            share(run.noise, 1) if run.noise else "",
            *(_score(getattr(run, score)) for score in scores),
            duration(run.seconds),
        ]
        for run in result.runs
        if run.labels is not None
    ]
    heading = f"{len(rows) - 1} of {len(result.runs)} ran; those that need a count got {result.k:,}"
    remarks = [*filter(None, [result.note]), *_messages(result.runs)]
    return [heading, *aligned(rows, "<>"), *([""] if remarks else []), *remarks]


def _gallery_lines(results: Mapping[str, "Comparison"]) -> list[str]:
    from .layout import aligned

    results = {title: each for title, each in results.items() if each.truth.any()}  # not the noise
    runs = zip(*(result.runs for result in results.values()))
    rows = [[each[0].name, *(_score(run.agreement) for run in each)] for each in runs]
    table = aligned([["algorithm", *(title.split()[0] for title in results)], *rows], "<>")
    every_run = [run for result in results.values() for run in result.runs]
    return ["Agreement with the true clusters (adjusted Rand index)", *table, *_messages(every_run)]


def _messages(runs: Sequence["Outcome"]) -> list[str]:
    """Say each refusal or warning once, after the algorithms that gave it."""
    from ..tree.text import printable

    by_message: dict[str, dict[str, Any]] = {}
    for run in runs:
        if run.message:
            by_message.setdefault(run.message.removeprefix(f"{run.name} "), {})[run.name] = None
    return [f"{', '.join(names)}: {printable(message)}" for message, names in by_message.items()]


def _score(value: float) -> str:
    return "-" if value != value else f"{value:z.2f}"
