"""Decide what each column is: numbers, an identifier or text."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .grid import Cells, is_blank, matches
from .numbers import Numbers, kinds_of, plain_numbers, read_numbers

_SAMPLE_CELLS = 500
# Fewer consecutive numbers than this may well be measurements.
_SHORTEST_RUN = 5
# A spreadsheet counts days from 1900, and shows the count where a date has lost its format.
_DAYS = 10_000, 60_000
_DATE_NAME = re.compile(r"(?i)(^|[\s_.-])(date|datum)$|日期$")
# Under these names only the values tell dates from measurements.
_EVENT_NAME = re.compile(
    r"(?i:date[\s_.-].*|.*ed[\s_.-](at|on)|joined|created|updated|hired|born|dob|birth(day|date))"
    r"|.*[a-z]Date|生日|(注册|创建|入职|下单|加入)时间"
)
_CODE_NAME = re.compile(
    r"(?i)(.*[\s_.-])?((tele)?phone|tel|zip|post(al)?[\s_.-]?code)([\s_.-]?(code|number|no\.?))?"
    r"|.*([电電][话話]|[邮郵][编編]|身份[证證]|[号號][码碼]|(手[机機]|[证證账帐帳卡单單考])[号號])"
)
_LEAST_CODE = 1000  # under such a name, smaller numbers are counts or answers
_GOODS_NAME = re.compile(r"(?i).*(phone|[电電][话話])")  # which may head sales, or minutes
_LEAST_PHONE_NUMBER = 1_000_000
_FEWEST_DATES = 3
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\s_.-])?id|id[\s_.-].*|row[\s_.]?names?|unnamed: 0|__index_level_\d+__|#|no\.)"
    r"|.*[a-z]I[Dd]|.*[^\x00-\x7f](?i:id)|.*(编号|序号|学号|工号|代码|编码|編號)"
)


class Kind(StrEnum):
    NUMBERS = "numbers"
    TEXT = "text"
    IDENTIFIER = "identifier"
    EMPTY = "empty"
    EARLIER_RESULT = "earlier result"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Cells  # as the file has them; a NumPy array if it was one
    kind: Kind
    numbers: Numbers | None = None  # if at least half of the cells that have a value are numbers

    @property
    def is_clean_numbers(self) -> bool:
        numbers = self.numbers if self.kind in (Kind.NUMBERS, Kind.EARLIER_RESULT) else None
        return numbers is not None and not numbers.faulty.any()

    @property
    def is_running_number(self) -> bool:
        """Numbers such as 000001 say more than their position."""
        if self.numbers is None or re.fullmatch(r"0\d+", self.cell(0)):
            return False
        return bool(np.all(np.diff(self.numbers.values) == 1))

    def named(self, name: str) -> "Column":
        return replace(self, name=name)

    def cell(self, row: int) -> str:
        cell = self.cells[row] if isinstance(self.cells, np.ndarray) else self.cells[row].as_py()
        return "" if cell is None else str(cell).strip()

    def as_strings(self) -> Cells:
        cells = pa.array(self.cells) if isinstance(self.cells, np.ndarray) else self.cells
        try:
            return cells.cast(pa.string())
        except pa.ArrowException:  # lists, records and bytes
            texts = [cell if cell is None else str(cell) for cell in cells.to_pylist()]
            return pa.chunked_array([texts], pa.string())

    def text(self) -> Cells:
        """Return the cells without the spaces around them, and null where they are blank."""
        cells = pc.utf8_trim_whitespace(self.as_strings())
        return pc.if_else(pc.equal(cells, ""), None, cells)


def text_column(name: str, cells: Cells, decimal: str | None, forced: bool) -> Column:
    """Return the column of a file that has no types."""
    numbers = read_numbers(cells, decimal, forced) if _may_be_numbers(cells) else None
    if numbers is not None and not numbers.plain:
        readable = np.isfinite(numbers.values)
        if readable.sum() < max((numbers.faulty & ~readable).sum(), 1):
            numbers = None
    return _classified(name, cells, numbers)


def typed_column(name: str, cells: Cells) -> Column:
    numbers, kind = None, cells.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        numbers = plain_numbers(np.asarray(cells.cast(pa.float64(), safe=False)))
    return _classified(name, cells, numbers)


def named_apart(columns: list[Column]) -> list[Column]:
    seen: Counter[str] = Counter()
    for j, column in enumerate(columns):
        seen[column.name] += 1
        if seen[column.name] > 1:
            columns[j] = column.named(f"{column.name} ({seen[column.name]})".strip())
    return columns


def _may_be_numbers(cells: Cells) -> bool:
    """Spare long columns of words the search for numbers."""
    if len(cells) <= 10 * _SAMPLE_CELLS:
        return True
    rows = np.random.default_rng(0).integers(len(cells), size=_SAMPLE_CELLS)
    numbers, words = kinds_of([[cells[row].as_py() for row in rows.tolist()]])
    return bool(words.sum() < 3 * numbers.sum() + 30)


def _classified(name: str, cells: Cells, numbers: Numbers | None) -> Column:
    if re.fullmatch(r"(previous_)*cluster", name):
        kind = Kind.EARLIER_RESULT
    elif numbers is None:
        kind = _kind_of_text(name, Column(name, cells, Kind.TEXT).text())
    else:
        kind = _kind_of_numbers(name, cells, numbers)
    return Column(name, cells, kind, numbers)


def _kind_of_text(name: str, text: Cells) -> Kind:
    if text.null_count == len(text):
        return Kind.EMPTY
    if _IDENTIFIER_NAME.fullmatch(name):
        return Kind.IDENTIFIER
    is_unique = not text.null_count and all(
        len(part.unique()) == len(part) for part in (text[:_SAMPLE_CELLS], text)
    )
    return Kind.IDENTIFIER if is_unique else Kind.TEXT


def _kind_of_numbers(name: str, cells: Cells, numbers: Numbers) -> Kind:
    values, first = numbers.values, float(numbers.values[0])
    if np.isnan(first) and np.isnan(values).all() and not numbers.faulty.any():
        return Kind.EMPTY
    if _IDENTIFIER_NAME.fullmatch(name) and (name.lower() == "id" or not _has_fractions(values)):
        return Kind.IDENTIFIER
    if _EVENT_NAME.fullmatch(name) and not np.any((values < _DAYS[0]) | (values > _DAYS[1])):
        return Kind.TEXT
    is_label = _is_named_as_code(name, values) or _are_dates(values)
    if not (first.is_integer() or is_label):
        return Kind.NUMBERS
    if _DATE_NAME.search(name) and first >= _DAYS[0]:
        return Kind.TEXT
    runs = len(values) >= _SHORTEST_RUN and values[-1] == first + len(values) - 1
    if runs and np.all(np.diff(values) == 1):
        return Kind.IDENTIFIER
    if pa.types.is_string(cells.type) and _are_codes(cells):
        return _kind_of_text(name, cells)
    return Kind.TEXT if is_label else Kind.NUMBERS


def _is_named_as_code(name: str, values: np.ndarray) -> bool:
    if not _CODE_NAME.fullmatch(name) or _has_fractions(values):
        return False
    if _GOODS_NAME.fullmatch(name):
        return bool(np.sum(values >= _LEAST_PHONE_NUMBER) > np.sum(values < _LEAST_PHONE_NUMBER))
    return bool(np.any(values >= _LEAST_CODE))


def _are_dates(values: np.ndarray) -> bool:
    """Say whether all are like 20240131, as few measurements are by chance."""
    if values[0] < 1900_00_00 or values[0] > 2100_00_00:
        return False
    distinct = np.unique(values[~np.isnan(values)])
    parts = distinct // 10_000, distinct // 100 % 100, distinct % 100
    ranges = range(1900, 2100), range(1, 13), range(1, 32)
    return len(distinct) >= _FEWEST_DATES and all(
        np.isin(*each).all() for each in zip(parts, ranges)
    )


def _has_fractions(values: np.ndarray) -> bool:
    return bool(np.any(values[np.isfinite(values)] % 1))


def _are_codes(cells: Cells) -> bool:
    """Digits of one length are codes if some begin with a zero, or if float64 would round them."""
    lengths = pc.min_max(pc.binary_length(cells)).as_py()
    if lengths["max"] < 2 or lengths["min"] not in (0, lengths["max"]):
        return False
    if not np.all(matches(cells, rf"\d{{{lengths['max']}}}") | is_blank(cells)):
        return False
    return lengths["max"] > 15 or bool(matches(cells, r"0\d+").any())
