"""Split CSV and its relatives into cells."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from .grid import Grid, grid_of
from .limits import check_area

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "cp949", "cp1252", "cp1250", "cp1251"),
)
# In order of precedence: a semicolon file may have a comma in every row, but rarely the reverse.
_DELIMITERS = "\t;,|"
_SPELLED = {"tab": "\t", r"\t": "\t", "space": " "}
_SAMPLE_LINES = 60
_SAMPLE_BYTES = 4000  # more numbers would drown a header, and GBK be taken for Big5


def split_text(raw: bytes, encoding: str | None, delimiter: str | None) -> Grid:
    text, encoding = _as_utf8(raw, encoding)
    # NumPy writes "# " before a header, and Excel obeys a first line such as "sep=;".
    text = text.removeprefix(codecs.BOM_UTF8).removeprefix(b"# ")
    if announced := re.match(rb"sep=([\t -~])(?=[\r\n])", text):
        delimiter, text = delimiter or announced[1].decode(), text[announced.end() :]
    lines = (line[0].decode() for line in re.finditer(rb"[^\r\n]+", text))
    sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    if not sample:
        raise ValueError("the file is empty")
    delimiter = _SPELLED.get(delimiter or "", delimiter) or _delimiter_of(sample)
    if len(delimiter) != 1 or not delimiter.isascii():
        raise ValueError(f"delimiter={delimiter!r} is not a single ASCII character")
    if delimiter == " ":
        text = text.replace(b"\t", b" ")
    columns = 1 + max(line.count(delimiter) for line in sample)
    check_area(1, columns, columns)
    grid = _split_rectangle(text, delimiter, sample[0])
    if grid is None:
        grid = grid_of(_split_rows(text.decode(), delimiter))
    return replace(grid, delimiter=delimiter, encoding=encoding)


def _as_utf8(raw: bytes, encoding: str | None) -> tuple[bytes, str]:
    if not encoding:
        # Only what is not plain ASCII can tell, and a table's first accent may come in any row.
        start = (np.frombuffer(raw, np.int8) <= 0).argmax() // 1024 * 1024 if raw else 0
        found = chardet.detect(raw[start:], max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
        encoding = "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])
    try:
        return raw.decode(encoding).encode(), encoding
    except UnicodeError:
        raise ValueError(
            f"the file is not {encoding} text; name its encoding, as in encoding='gbk'"
        ) from None
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None


def _delimiter_of(sample: list[str]) -> str:
    """Choose the mark that gives the most lines the same number of cells."""
    lines = [re.sub(r'"[^"]*"', "q", line).strip(" ") for line in sample]
    agreement = {}
    for mark in _DELIMITERS:
        counts = [line.count(mark) for line in lines if mark in line]
        if 2 * len(counts) >= len(lines) or (mark in lines[-1] and len(counts) > 1):
            agreement[mark] = max(Counter(counts).values())
    if _has_only_decimal_commas([line.split() for line in lines]):
        agreement.pop(",", None)
    return max(agreement, key=agreement.__getitem__, default=" ")


def _has_only_decimal_commas(rows: list[list[str]]) -> bool:
    """Say whether rows split at spaces explain every comma, as in "1,5 2,5"."""
    if len(rows[0]) != len(rows[-1]) or (len(rows[0]) == 1 and "," in rows[0][0]):
        return False
    return all(re.fullmatch(r"[^,]*|-?\d+,\d+", cell) for row in rows for cell in row)


def _split_rectangle(text: bytes, delimiter: str, first_line: str) -> Grid | None:
    """Split at Arrow's speed, if every line is a row and all have the same number of cells."""
    if delimiter == " " and (first_line != first_line.strip() or b"  " in text):
        return None
    names = [str(i) for i in range(len(_split_rows(first_line, delimiter)[0]))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            # Each block adds a chunk to every column, so wide rows need large blocks.
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**21, 2**13 * len(names))),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow lets an unclosed quote swallow the rows below it, and keeps quotes after a space.
    if b'"' in text:
        lines = text.count(b"\n") + (not text.endswith(b"\n"))
        if len(table) != lines or f'{delimiter} "'.encode() in text:
            return None
    return Grid(table.columns, np.arange(1, len(table) + 1))


def _split_rows(text: str, delimiter: str) -> list[list[str]]:
    lines = [line.strip(" \n") + "\n" for line in io.StringIO(text, newline=None)]
    reader = partial(csv.reader, lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader())
        if len(rows) < len(lines):  # cells span lines, or a stray quote has swallowed rows
            rows.clear()
            rows.extend(reader(strict=True))
    except csv.Error as error:
        raise ValueError(f"row {len(rows) + 1} has a quote that is not closed ({error})") from None
    return rows
