"""Find the table in a grid, below its title and header."""

import re
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .grid import Grid, is_blank, matches
from .numbers import kinds_of

_SAMPLE_ROWS = 60
_SAMPLE_COLUMNS = 100
_YEARS = 1900, 2100
_CORNERS = ("id", "name", "sample", "gene")


def split_header(grid: Grid, header: int | None, notes: list[str]) -> tuple[list[str] | None, Grid]:
    """Return the column names, if there are any, and the rows below them.

    `header` is the number of their row, 0 if there is none, and None if that is to be found.
    """
    if header is None:
        start, is_header = _find_start(grid, notes)
    elif header and header not in grid.row_numbers:
        raise ValueError(f"header={header} names a row that is empty or not in the file")
    else:
        start, is_header = int(np.searchsorted(grid.row_numbers, header)), header > 0
    if start:
        notes.append(f"Skipped the title above row {grid.row_numbers[start]}.")
    body = grid.below(start + is_header)
    if not len(body):
        raise ValueError("the file has a header but no rows of data")
    if not is_header:
        return None, body
    return _aligned(grid.rows(start, start + 1)[0], body), body


def _find_start(grid: Grid, notes: list[str]) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that is a header."""
    rows = grid.rows(0, _SAMPLE_ROWS, _SAMPLE_COLUMNS)
    numbers, words = kinds_of(rows)
    filled = np.array([[bool(cell) for cell in row] for row in rows])
    lower = slice(len(rows) // 2, None)
    used = filled[lower].any(axis=0)
    numeric = numbers[lower].any(axis=0) & (numbers[lower].sum(0) >= words[lower].sum(0))
    breadth = filled[:, used].sum(axis=1)
    is_broad = 2 * breadth > used.sum()
    if not numeric.any():
        return int(is_broad.argmax()), True

    counts, word_counts = numbers[:, numeric].sum(axis=1), words[:, numeric].sum(axis=1)
    mostly_numbers = (counts > 0) & (counts >= word_counts)
    first_data = int(np.argmax(mostly_numbers & is_broad))
    # The details of an export, such as "Rows, 120", look like data, but narrower than the header.
    captions = [
        row
        for row in np.flatnonzero(word_counts > counts)
        if row < first_data or breadth[row] > breadth[:row].max(initial=0)
    ]
    # A header may leave its corner blank, and a title split at spaces may reach too far.
    fullness, overhang = breadth + ~filled[:, 0], filled[:, ~used].sum(axis=1)
    fullest = max(captions, key=lambda row: (fullness[row], -overhang[row]), default=None)
    if fullest is not None and 2 * fullness[fullest] > used.sum():
        return int(fullest), True
    if _numbers_are_names(rows[first_data:], numbers[first_data:], numeric):
        notes.append(f"Took the numbers in row {grid.row_numbers[first_data]} as column names.")
        return first_data, True
    if fullest is not None and (breadth[fullest] > 1 or (used.sum() == 2 and not numeric[0])):
        return int(fullest), True
    return int(np.argmax((counts > 0) | is_broad)), False


def _numbers_are_names(rows: list[list[Any]], numbers: Array, numeric: Array) -> bool:
    """Say whether a first row of numbers names the columns: years, wavelengths or 0, 1, 2."""
    if len(rows) < 2:
        return False
    corner, side = rows[0][0] or "", [row[0] for row in rows[1:]]
    is_index = all(side) and (not numeric[0] or side == [str(i) for i in range(len(side))])
    if corner.lower() in _CORNERS or (not corner and is_index):
        return True
    columns = np.flatnonzero(numeric & numbers[0])
    values = np.array([[_plain(row[j]) for j in columns] for row in rows])
    top, below, steps = values[0], values[1:], np.diff(values[0])
    if not len(top) or not (np.all(steps > 0) or np.all(steps < 0)):
        return False
    is_even = len(steps) > 0 and np.allclose(steps, steps[0])
    if len(top) >= 8 and is_even:
        return not np.allclose(np.diff(below[0], 2), 0)
    above_fractions = not np.any(top % 1) and np.mean(below % 1 != 0) > 0.8
    if _are_years(top).all():
        return bool(_are_years(below).mean() < 0.5 if len(top) > 1 else np.all(below < 1000))
    return bool(above_fractions and ((is_even and top[0] == 0) or len(top) >= 5))


def _plain(cell: str | None) -> float:
    return float(cell) if cell and re.fullmatch(r"-?\d+(\.\d+)?", cell) else np.nan


def _are_years(values: Array) -> Array:
    return (values % 1 == 0) & (_YEARS[0] <= values) & (values <= _YEARS[1])


def _aligned(header: list[Any], body: Grid) -> list[str]:
    """Return one name for each column, or refuse a row that reaches beyond the header."""
    beyond = [
        j for j, name in enumerate(header) if name is None and not is_blank(body.columns[j]).all()
    ]
    if beyond:
        longer = ~is_blank(body.columns[beyond[0]])
        if len(beyond) == 1 and longer.mean() > 0.5 and _has_row_names(body, beyond[0]):
            return _aligned(["", *header[:-1]], body)
        raise ValueError(
            f"row {body.row_numbers[longer.argmax()]} has more cells than the header's "
            f"{header.index(None)}: is there a {body.delimiter!r} inside a value?"
        )
    return [name or "" for name in header]


def _has_row_names(body: Grid, last: int) -> bool:
    """R writes no name above its row names. But a comma in a number also lengthens a row."""
    names, pair = body.columns[0], body.columns[last - 1 : last + 1]
    may_be_split = body.delimiter == "," and all(matches(part, r"-?\d+").all() for part in pair)
    are_unique = len(names.unique()) == len(names)
    return are_unique and not may_be_split and not matches(names, r"-?\d*[.,]\d+").any()
