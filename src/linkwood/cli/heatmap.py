"""`linkwood heatmap`: the table's cells, in the order of their trees."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from .options import (
    AT_LEAST_ONE,
    OUTPUT,
    ColumnNames,
    Destination,
    File,
    Measure,
    Source,
    Switch,
    Weights,
)

if TYPE_CHECKING:
    import pandas as pd

_PICTURE = Parameter(group=Group("Picture", sort_key=OUTPUT.sort_key))


def heatmap(
    file: File,
    /,
    *,
    k: Annotated[int | None, Parameter("-k", validator=AT_LEAST_ONE)] = None,
    method: str = "ward",
    beta: float | None = None,
    keep_row_order: Switch = False,
    keep_column_order: Switch = False,
    measure: Measure = Measure(),
    weights: Weights = None,
    source: Source = Source(),
    plot: Annotated[Destination, Parameter(alias="-o")] = None,
    annotate: Annotated[ColumnNames, _PICTURE] = (),
    row_annotations: Annotated[Path | None, _PICTURE] = None,
    column_annotations: Annotated[Path | None, _PICTURE] = None,
    display_scale: Annotated[Literal["rows", "columns"] | None, _PICTURE] = None,
    cmap: Annotated[str | None, _PICTURE] = None,
    limits: Annotated[tuple[float, float] | None, _PICTURE] = None,
) -> None:
    """Draw the cells as colours, between the trees of the rows and of the columns.

    Parameters
    ----------
    k
        Colour the rows' tree by a cut into this many clusters.
    method
        The linkage of both trees, as in `linkwood tree`.
    beta
        The parameter of flexible linkage.
    keep_row_order
        Leave the rows as they are, without a tree.
    keep_column_order
        Leave the columns as they are, without a tree.
    plot
        The picture, as .png, .svg or .pdf. By default: a new heatmap.png.
    annotate
        Show these columns, given as a,b,c, as bars beside the rows, and do not cluster them.
    row_annotations
        A table whose first column names rows. Its other columns become bars.
    column_annotations
        The same for the columns.
    display_scale
        Show each row's or column's z-scores. Unlike --scale, this leaves the trees as they are.
    cmap
        The name of one of Matplotlib's colour maps.
    limits
        The two values at the ends of the colour scale.
    """
    if k is not None and keep_row_order:
        raise ValueError("-k cuts the rows' tree, so it cannot go with --keep-row-order")

    import linkwood

    from ..plot.files import figure_writer
    from .aside import described, set_aside, unused_name, without
    from .source import Input, check_destinations

    plot = plot or unused_name("heatmap.png")
    check_destinations(filter(None, [row_annotations, column_annotations]), [], [plot])
    for_rows, for_columns = _read(row_annotations), _read(column_annotations)
    source = without(source, measure, annotate, "--annotate")
    table = Input(file, source, measure, weights, pictures=[plot])
    for_rows |= {name: each.array for name, each in set_aside(table.dataset, annotate).items()}

    def draw() -> Any:
        return table.call(
            linkwood.plot.heatmap,
            method,
            k=k,
            beta=beta,
            row_tree=not keep_row_order,
            column_tree=not keep_column_order,
            row_annotations=for_rows or None,
            column_annotations=for_columns or None,
            display_scale=display_scale,
            cmap=cmap,
            limits=limits,
        )

    print("\n".join(described(table)[1]))
    table.write({plot: figure_writer(plot, draw)})


def _read(path: Path | None) -> dict[str, "pd.Series"]:
    """Return each column but the first, whose cells are the index."""
    from ..tables.read import load_table
    from .aside import values_of

    if path is None:
        return {}
    names, *columns = load_table(path).columns
    if not columns:
        raise ValueError(f"{str(path)!r} needs a column of names, and annotations beside it")
    return {each.name: values_of(each).set_axis(names.text().to_pylist()) for each in columns}
