"""Find the rows that speak about a table: units below its header, and notes below its last row."""

import re
from itertools import takewhile

import numpy as np

from .._runtime.kernel import Array
from .columns import Column
from .wording import numbered_rows

_COLUMNS_READ = 100
_MOST_UNIT_ROWS, _MOST_FOOTNOTES = 3, 30
_UNITS = re.compile(r"(?i)-+|units?|einheit(en)?|unités?|(计量)?[单單]位|[(\[\uff08].*[)\]\uff09]")
_REMARK = re.compile(r"(?i)[*#†※©]|(notes?|sources?)\b|[注註]\W|备注|说明|[^:\uff1a]+(: |\uff1a)")


def remark_rows(columns: list[Column], row_numbers: Array, notes: list[str]) -> Array:
    """Mark them. A row that has a number is data, and so is one that has only a plain name."""
    columns, n = columns[:_COLUMNS_READ], len(row_numbers)
    numbers = [each.numbers.values for each in columns if each.numbers]
    remarks = np.zeros(n, bool)
    if not numbers or len(columns) < 2:
        return remarks

    def has_no_number(row: int) -> bool:
        return all(np.isnan(values[row]) for values in numbers)

    def texts(row: int) -> list[str]:
        return [cell for each in columns if (cell := each.cell(row))] or [""]

    def gives_units(row: int) -> bool:
        first = texts(row)[0]
        if _UNITS.fullmatch(first) or _REMARK.match(first):
            return True
        if names := [each.cell(row) for each in columns if not each.numbers]:
            return not any(names)
        return sum(bool(each.numbers and each.numbers.faulty[row]) for each in columns) > 1

    def begins_footnotes(row: int) -> bool:
        stands_apart = row_numbers[row] > row_numbers[row - 1] + 1 and len(texts(row)) == 1
        return stands_apart or bool(_REMARK.match(texts(row)[0]))

    top = takewhile(has_no_number, range(min(_MOST_UNIT_ROWS, n)))
    units = list(takewhile(gives_units, top))
    bottom = list(takewhile(has_no_number, range(n - 1, max(n - 1 - _MOST_FOOTNOTES, 0), -1)))
    footnotes = list(range(min(filter(begins_footnotes, bottom), default=n), n))
    for rows, what in (units, "units or remarks"), (footnotes, "footnotes"):
        if rows:
            remarks[rows] = True
            notes.append(f"Left out the {what} in {numbered_rows(row_numbers[rows])}.")
    return remarks
