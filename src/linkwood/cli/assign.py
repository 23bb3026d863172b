"""`linkwood assign`: a saved model labels new rows."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from .messages import file_terms
from .options import COLUMNS, Answer, File, Format, Identifier, Missing, Resources, Transpose


def assign(
    model: Annotated[Path, Parameter(help="A file that another command wrote with --save.")],
    file: File,
    /,
    *,
    id: Identifier = None,
    missing: Annotated[
        Missing | None,
        Parameter(
            help="What to do about empty cells. By default: as the model's own run did.",
            group=COLUMNS,
        ),
    ] = None,
    transpose: Transpose = False,
    answer: Answer = Answer(),
    format: Format = Format(),
    resources: Resources = Resources(),
) -> None:
    """Give new rows the clusters of a saved model, and flag those far from every cluster."""
    from ..models.files import load
    from ..models.model import as_model
    from ..models.new_rows import select_new_rows
    from ..tables.outputs import write_outputs
    from ..tables.read import load_table
    from ..tables.write import check_size, labelled
    from .facts import far_facts, size_facts, table_facts
    from .source import check_destinations, say_written, table_writer
    from .summary import print_summary, summary_stream

    stream = summary_stream(answer.json, [answer.output])
    check_destinations([model, file], [answer.output])
    fitted = as_model(load(model))
    table = load_table(file, False, **asdict(format))
    dataset = select_new_rows(fitted, table, id=id, missing=missing, transpose=transpose)
    if answer.output:
        check_size(answer.output, len(dataset.table), len(dataset.table.columns) + 2)
    with file_terms(dataset):
        result = fitted.assign(dataset.data, missing=missing, **asdict(resources))
    labels, files = result["cluster"].to_numpy(), {}
    if answer.output:
        columns = labelled(dataset, labels, far=result["far"])
        files[answer.output] = table_writer(answer.output, columns, dataset)
    write_outputs(files)
    facts = table_facts(file, dataset) | {"model": str(model)} | size_facts(labels)
    print_summary(facts | far_facts(dataset, result["far"]), stream, answer.json)
    say_written(files)
