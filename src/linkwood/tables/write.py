"""Write columns as CSV, a workbook or Parquet."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .columns import Column, Kind
from .dataset import Dataset
from .grid import Cells, contains, map_columns, matches

Writer: TypeAlias = Callable[[list[Column], BinaryIO], None]

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 2**20, 2**14, 2**15 - 1
_CELLS_PER_BATCH = 500_000
_BATCHES_AT_ONCE = 8
# East Asian spreadsheets take the full-width signs too. See report/assets/download.js.
_FORMULA = "(?s)^[\t\r]|^[\\s\\pZ]*[-+=@\uff0d\uff0b\uff1d\uff20]."


def labelled(dataset: Dataset, labels: np.ndarray, far: Any = None) -> list[Column]:
    """Return the table's columns, `far` if given, and `cluster`: empty for dropped rows."""
    table = dataset.table
    places = np.full(len(table), -1)
    places[dataset.rows] = np.arange(len(dataset.rows))
    results = {} if far is None else {"far": pa.array(far, pa.bool_())}
    results["cluster"] = pa.array(labels, pa.int64())
    columns = table.columns or [Column("row", pa.array(table.row_numbers), Kind.IDENTIFIER)]
    for name, cells in results.items():
        taken, earlier = {column.name for column in columns}, f"previous_{name}"
        while earlier in taken:
            earlier = f"previous_{earlier}"
        columns = [each.named(earlier) if each.name == name else each for each in columns]
        columns.append(Column(name, cells.take(pa.array(places, mask=places < 0)), Kind.NUMBERS))
    return columns


def columns_of(frame: pd.DataFrame) -> list[Column]:
    return [Column(name, pa.array(values), Kind.TEXT) for name, values in frame.items()]


def writer_for(path: Path, bom: bool = False) -> Writer:
    """Choose the format by the file's ending. Excel reads CSV as UTF-8 only after a `bom`."""
    suffix = path.suffix.lower()
    if suffix == ".gz" and Path(path.stem).suffix.lower() not in (".xlsx", ".parquet"):
        return partial(_write_gzip, writer_for(Path(path.stem), bom))
    writers: dict[str, Writer] = {
        ".csv": partial(_write_text, ",", bom),
        ".tsv": partial(_write_text, "\t", bom),
        ".txt": partial(_write_text, "\t", bom),
        ".xlsx": _write_workbook,
        ".parquet": _write_parquet,
    }
    if (suffix or ".csv") not in writers:
        raise ValueError(f"cannot write {str(path)!r}: end it in {', '.join(writers)} or .csv.gz")
    return writers[suffix or ".csv"]


def check_size(path: Path, rows: int, columns: int) -> None:
    if path.suffix.lower() == ".xlsx" and (rows >= _SHEET_ROWS or columns > _SHEET_COLUMNS):
        raise ValueError(
            f"{rows:,} rows of {columns:,} columns do not fit a sheet, which holds "
            f"{_SHEET_ROWS - 1:,} of {_SHEET_COLUMNS:,}: write .csv or .parquet"
        )


def _typed(column: Column) -> Cells:
    """Return numbers as numbers, except in identifiers, which keep their spelling."""
    cells, numbers = column.cells, column.numbers
    if isinstance(cells, np.ndarray):
        return pa.array(cells, from_pandas=True)
    if not (column.is_clean_numbers and pa.types.is_string(cells.type)) or numbers is None:
        return cells
    values = pa.array(numbers.values, from_pandas=True)
    finite = numbers.values[~np.isnan(numbers.values)]
    whole = not np.any(finite % 1) and np.all(np.abs(finite) < 2**53)
    return values.cast(pa.int64()) if whole else values


def _write_text(delimiter: str, bom: bool, columns: list[Column], file: BinaryIO) -> None:
    fields = [_fields(column, delimiter) for column in columns]
    names = _escaped(pa.array([column.name for column in columns]), delimiter)
    file.write(("\ufeff" * bom + delimiter.join(names.to_pylist()) + "\n").encode())

    rows = len(fields[0])
    batch = max(_CELLS_PER_BATCH // len(fields), 100)

    def lines(start: int) -> list[Any]:
        cells = [each[start : start + batch].cast(pa.string()).fill_null("") for each in fields]
        cells[-1] = pc.binary_join_element_wise(cells[-1], "", "\n")
        joined = pc.binary_join_element_wise(*cells, delimiter)
        return [_text_of(chunk) for chunk in getattr(joined, "chunks", [joined]) if len(chunk)]

    starts = range(0, rows, batch)
    for first in range(0, len(starts), _BATCHES_AT_ONCE):
        for buffers in map_columns(lines, starts[first : first + _BATCHES_AT_ONCE], rows):
            file.writelines(buffers)


def _text_of(strings: pa.StringArray) -> Any:
    """Return the bytes of all the strings, which Arrow keeps end to end."""
    _, offsets, data = strings.buffers()
    edges = np.frombuffer(offsets, np.int32)[strings.offset :]
    return data[int(edges[0]) : int(edges[len(strings)])]


def _fields(column: Column, delimiter: str) -> Cells:
    if column.numbers and column.numbers.plain and not isinstance(column.cells, np.ndarray):
        return column.cells
    cells = _typed(column)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells
    return _escaped(column.as_strings(), delimiter)


def _escaped(text: Cells, delimiter: str) -> Cells:
    """Put an apostrophe before what a spreadsheet would run, and quote what CSV must."""
    formulas = contains(text, _FORMULA)
    if formulas.any():
        formulas &= ~matches(text, r"[-+][\d.,]+%?")
        text = pc.if_else(formulas, pc.binary_join_element_wise("'", text, ""), text)
    # Semicolons and tabs too, because a spreadsheet may be set to split cells there.
    awkward = contains(text, rf'["\r\n\t;{delimiter}]')
    if awkward.any():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(awkward, quoted, text)
    return text


def _write_gzip(write: Writer, columns: list[Column], file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
        write(columns, packed)  # type: ignore[arg-type]


def _write_parquet(columns: list[Column], file: BinaryIO) -> None:
    import pyarrow.parquet

    table = pa.table([_typed(each) for each in columns], [each.name for each in columns])
    pyarrow.parquet.write_table(table, file)


def _write_workbook(columns: list[Column], file: BinaryIO) -> None:
    import xlsxwriter

    values = [_sheet_cells(column) for column in columns]
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for i, row in enumerate(zip(*values)):
            for j, cell in enumerate(row):
                if isinstance(cell, str):
                    if len(cell) > _SHEET_CHARACTERS:
                        raise ValueError(f"column {columns[j].name!r} has text too long for .xlsx")
                    sheet.write_string(i, j, cell)
                elif isinstance(cell, bool):
                    sheet.write_boolean(i, j, cell)
                elif cell is not None:
                    sheet.write_number(i, j, cell)


def _sheet_cells(column: Column) -> list[Any]:
    """Return the name, then text and those numbers that a sheet holds exactly."""
    cells = _typed(column)
    if pa.types.is_boolean(cells.type):
        return [column.name, *cells.to_pylist()]
    if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        return [column.name or None, *(cell or None for cell in column.as_strings().to_pylist())]
    limit = 1e15 if pa.types.is_integer(cells.type) else np.inf
    numbers = (None if cell != cell else cell for cell in cells.to_pylist())
    return [column.name, *(str(x) if x and abs(x) >= limit else x for x in numbers)]
