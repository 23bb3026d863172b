"""The cells of one sheet of a workbook."""

import datetime
import os
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase, digits
from typing import IO, Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .._validate import unknown_name
from .grid import Grid, grid_of
from .limits import check_area, check_unpacked, check_zip, refusing

_UNREADABLE = "the file is not a readable workbook"
_FILLED_CELL = re.compile(rb'c r="([A-Z]+\d+)"[^>/]*+>')
_SHARED_TEXT = re.compile(rb' t="s"[^>]*+><v>(\d+)')
_BYTES_AT_ONCE = 2**22


def read_sheet(path: Path, sheet: str | int | None, notes: list[str]) -> Grid:
    """Read the sheet of that name or position from 1, or else the first that holds a table."""
    with path.open("rb") as file:
        with refusing(_UNREADABLE):
            _check_package(file)
            book = CalamineWorkbook.from_filelike(file)
        with book:
            names = _candidates(book, sheet)
            sheets = ((name, _rows_of(book, name)) for name in names)
            with_numbers = (each for each in sheets if len(names) == 1 or _has_numbers(each[1]))
            name, rows = next(with_numbers, None) or (names[0], _rows_of(book, names[0]))
            if len(book.sheet_names) > 1:
                notes.append(f"Read sheet {name!r} of {', '.join(map(repr, book.sheet_names))}.")
    typed = {j for row in rows for j, cell in enumerate(row) if type(cell) is float and cell % 1}
    grid = grid_of([[_text(cell) for cell in row] for row in rows])
    is_ascii = all(pc.all(pc.string_is_ascii(cells)).as_py() for cells in grid.columns)
    # The encoding in which Excel would save the sheet as text, and needs it to open that.
    return replace(grid, typed=frozenset(typed), encoding=None if is_ascii else "utf-8-sig")


def _check_package(file: BinaryIO) -> None:
    """Measure first: calamine lays out a sheet whole, and copies a shared text for each use."""
    size = file.seek(0, os.SEEK_END)
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            check_zip(archive, size)
            names = archive.namelist()
            shared = b"".join(archive.read(name) for name in names if "sharedStrings.xml" in name)
            lengths = [len(text) for text in shared.split(b"<si>")[1:]]
            for name in names:
                if re.search(r"worksheets/[^/]+\.xml$", name):
                    with archive.open(name) as member:
                        _check_sheet(member, lengths, size)
    file.seek(0)


def _check_sheet(xml: IO[bytes], text_lengths: list[int], size: int) -> None:
    height = width = filled = text = 0
    while part := xml.read(_BYTES_AT_ONCE):
        # The cell that is cut in two is one too few to matter.
        cells = pa.array(_FILLED_CELL.findall(part), pa.string())
        rows = pc.ascii_ltrim(cells, ascii_uppercase).cast(pa.int64())
        columns = pc.ascii_rtrim(cells, digits).unique().to_pylist()
        height = max(height, pc.max(rows).as_py() or 0)
        width = max([width, *map(_column_number, columns)])
        filled += len(cells)
        text += sum(text_lengths[int(index)] for index in _SHARED_TEXT.findall(part))
    check_area(height, width, filled)
    check_unpacked(text, size)


def _column_number(letters: str) -> int:
    return sum((ord(each) - ord("@")) * 26**place for place, each in enumerate(letters[::-1]))


def _candidates(book: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    if not book.sheet_names:
        raise ValueError("the workbook has no sheet")
    if sheet is None:
        shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        names = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown]
        return names or book.sheet_names
    by_position = {str(i): name for i, name in enumerate(book.sheet_names, start=1)}
    name = sheet if sheet in book.sheet_names else by_position.get(str(sheet))
    if name is None:
        raise unknown_name("sheet", sheet, book.sheet_names)
    return [str(name)]


def _rows_of(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    with refusing(_UNREADABLE):
        return book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )


def _has_numbers(rows: list[list[Any]]) -> bool:
    return sum(any(type(cell) in (int, float) for cell in row) for row in rows) > 1


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    return str(cell)
