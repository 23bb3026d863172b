"""From a path to a table."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from .._validate import is_sparse
from .binary import array_table, parquet_table
from .columns import Column, Kind, named_apart, text_column
from .dataset import select
from .delimited import split_text
from .distances import distance_table
from .grid import Grid, map_columns
from .layout import split_header
from .limits import gunzipped
from .numbers import decimal_mark
from .remarks import remark_rows
from .table import Table
from .totals import total_rows

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(
    path: str | os.PathLike[str],
    *,
    id: str | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    missing: str = "error",
    transpose: bool = False,
    distances: bool = False,
    sheet: str | int | None = None,
    header: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Any:
    """Read a file as people save it, and return a DataFrame with the row names as its index.

    The file is delimited text (gzipped or not; "-" is standard input), a workbook, Parquet or
    .npy. A sparse .npz gives a sparse matrix, and `distances=True` a full matrix with names.

    Numbers become floats and all else stays text, identifiers in their own spelling. A cell that
    spoils a column of numbers is an error. So is an empty one, unless `missing` is "drop", "mean",
    "median" or "pairwise", which leaves NaN. `attrs["columns"]` says what became of each column,
    and `attrs["notes"]` which rows were skipped.

    The keywords from `sheet` on overrule what is otherwise detected; `header` is the number from
    1 of the row of column names, or 0 if there is none.
    """
    table = load_table(path, distances, sheet, header, delimiter, decimal, encoding)
    dataset = select(
        table, id=id, columns=columns, exclude=exclude, missing=missing, transpose=transpose
    )
    frame, table = dataset.data, dataset.table
    if is_sparse(frame) or frame.ndim == 1:
        return frame
    if table.names is None:
        frame.index = dataset.rows
    if distances:
        frame.columns = frame.index
    elif not columns and not transpose:
        frame = dataset.with_text(exclude)
    frame.attrs = {"columns": dict(dataset.fates()), "notes": table.notes}
    return frame


def load_table(
    path: str | os.PathLike[str],
    distances: bool = False,
    sheet: str | int | None = None,
    header: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    path = Path(path).expanduser()
    suffix, notes = path.suffix.lower(), list[str]()
    if sheet is not None and suffix not in _WORKBOOKS:
        raise ValueError("sheet= is for workbooks, and this file is not one")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal= is '.' or ',', not {decimal!r}")
    if suffix in (".npy", ".npz"):
        return array_table(path, distances)
    if suffix in (".parquet", ".pq"):
        table = parquet_table(path)
        if not distances:
            return table
        grid = _as_grid(table)
    elif suffix in _WORKBOOKS:
        from .workbook import read_sheet

        grid = read_sheet(path, sheet, notes)
    else:
        grid = split_text(_bytes_of(path), encoding, delimiter)
        if encoding is None and not str(grid.encoding).lower().startswith("utf"):
            notes.append(f"Read as {grid.encoding} text.")
    grid = grid.without_empty_rows().without_margin()
    if not len(grid):
        raise ValueError("the file is empty")
    if distances:
        table = distance_table(grid, decimal or decimal_mark(grid), decimal is not None)
        return replace(table, notes=notes)
    return _grid_table(grid, header, decimal, notes)


def _bytes_of(path: Path) -> bytes:
    raw = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    return gunzipped(raw) if raw.startswith(b"\x1f\x8b") else raw


def _grid_table(grid: Grid, header: int | None, decimal: str | None, notes: list[str]) -> Table:
    names, body = split_header(grid, header, notes)
    mark = decimal or decimal_mark(body)
    if names is None:
        notes.append("Found no header, so the columns are numbered from 1.")
        names = [str(j + 1) for j in range(len(body.columns))]

    def column(j: int) -> Column:
        own_mark = "." if j in grid.typed else mark
        return text_column(names[j], body.columns[j], own_mark, decimal is not None)

    columns = map_columns(column, range(len(names)), len(body))
    for find_rows in remark_rows, total_rows:
        if (rows := find_rows(columns, body.row_numbers, notes)).any():
            body = body.without(rows)  # they may have hidden what kind a column is
            columns = map_columns(column, range(len(names)), len(body))
    if not columns[0].name and columns[0].kind is not Kind.EMPTY:
        columns[0] = replace(columns[0], kind=Kind.IDENTIFIER)
    if len(columns) == 1 and columns[0].is_running_number:
        columns[0] = replace(columns[0], kind=Kind.NUMBERS)
    columns = [each for each in columns if each.name or each.kind is not Kind.EMPTY]
    return Table(body.row_numbers, named_apart(columns), encoding=grid.encoding, notes=notes)


def _as_grid(table: Table) -> Grid:
    columns = [pa.chunked_array([[each.name], *each.text().chunks]) for each in table.columns]
    return Grid(columns, np.arange(len(table) + 1), delimiter=",")
