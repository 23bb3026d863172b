"""The cells of a file as text, before anything is known of what they mean."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._runtime.kernel import Array
from .limits import check_area

# A column of an Arrow table.
Cells: TypeAlias = Any

_ROWS_WORTH_THREADS = 20_000


@dataclass(frozen=True)
class Grid:
    """Columns of text. A cell is null where its row ended early, and "" where it is blank."""

    columns: list[Cells]
    # As a spreadsheet shows them: from 1, counting the header and empty rows.
    row_numbers: Array
    delimiter: str | None = None
    encoding: str | None = None
    # Columns in which a workbook holds numbers as such, so that their point is a decimal point.
    typed: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.row_numbers)

    def rows(self, start: int, stop: int, width: int | None = None) -> list[list[Any]]:
        """Return some rows as lists, without the spaces around each cell."""
        columns = [cells[start:stop].to_pylist() for cells in self.columns[:width]]
        return [[cell and cell.strip() for cell in row] for row in zip(*columns)]

    def below(self, start: int) -> Self:
        columns = [cells[start:] for cells in self.columns]
        return replace(self, columns=columns, row_numbers=self.row_numbers[start:])

    def without(self, rows: Array) -> Self:
        """Leave out the rows that a mask marks."""
        if not rows.any():
            return self
        kept = pa.array(~rows)
        columns = [cells.filter(kept) for cells in self.columns]
        return replace(self, columns=columns, row_numbers=self.row_numbers[~rows])

    def without_empty_rows(self) -> Self:
        empty = np.ones(len(self), bool)
        for cells in self.columns:
            if empty.any():
                empty[empty] = is_blank(cells if empty.all() else cells.filter(empty))
        return self.without(empty)

    def without_margin(self) -> Self:
        """Leave out the empty columns to the left of the table."""
        used = (j for j, cells in enumerate(self.columns) if not is_blank(cells[:1000]).all())
        margin = next(used, 0)
        if not all(is_blank(cells).all() for cells in self.columns[:margin]):
            return self
        typed = frozenset(j - margin for j in self.typed)
        return replace(self, columns=self.columns[margin:], typed=typed)


def grid_of(rows: Sequence[Sequence[str]]) -> Grid:
    """Return the grid of rows that may differ in length."""
    lengths = [len(row) for row in rows]
    check_area(len(rows), max(lengths, default=0), sum(lengths))
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip_longest(*rows)]
    return Grid(columns, np.arange(1, len(rows) + 1))


def is_blank(cells: Cells) -> Array:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(cells), "").fill_null(True), bool)


def contains(cells: Cells, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(cells, pattern).fill_null(False), bool)


def matches(cells: Cells, pattern: str) -> Array:
    """Mark the cells that a regular expression matches whole."""
    return contains(cells, f"^(?:{pattern})$")


def map_columns(work: Callable[[Any], Any], items: Iterable[Any], rows: int) -> list[Any]:
    """Return `work(item)` for each, on threads if the columns are long. Arrow frees the GIL."""
    if rows < _ROWS_WORTH_THREADS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))
