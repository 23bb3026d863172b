"""The rows and columns of a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from .._runtime.kernel import Array
from .columns import Column, Kind
from .lookup import find
from .numbers import Numbers


@dataclass(frozen=True)
class Table:
    # How a user finds each row in the file. They name the rows that have no other name.
    row_numbers: Array
    columns: list[Column]
    names: Column | None = None
    # All the numbers, where the file has them in one block: an array, sparse or of distances.
    matrix: Any = None
    is_distances: bool = False
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def find(self, names: Sequence[str]) -> list[Column]:
        return [self.columns[at] for at in find([each.name for each in self.columns], names)]

    def describe_row(self, row: int) -> str:
        """Return a row's number, and its name if it has one."""
        name = "" if self.names is None else self.names.cell(row)
        return f"{self.row_numbers[row]} ({name!r})" if name else str(self.row_numbers[row])

    def numbers(self, column: Column) -> Array:
        """Return a column's values, or refuse its first cell that is not a number."""
        if column.numbers is None:
            raise ValueError(
                f"column {column.name!r} holds no numbers; text is clustered only under "
                "metric='gower'"
            )
        if not column.numbers.faulty.any():
            return column.numbers.values
        row, *others = np.flatnonzero(column.numbers.faulty).tolist()
        message = (
            f"row {self.describe_row(row)}, column {column.name!r} holds {column.cell(row)!r}, "
            + column.numbers.reason
        )
        if others:
            message += f" ({len(others):,} more in this column)"
        elif row == 0 and (column.name.isdigit() or self._first_row_is_words()):
            message += f". If that row names the columns, pass header={self.row_numbers[0]}"
        raise ValueError(message)

    def _first_row_is_words(self) -> bool:
        return all(column.numbers.faulty[0] for column in self.columns if column.numbers)


def matrix_table(
    matrix: Array,
    row_numbers: Array,
    row_names: Sequence[str] | None = None,
    column_names: Sequence[str] | None = None,
) -> Table:
    """Return the table of a block of numbers, without copying them."""
    no_faults = np.zeros(len(matrix), bool)  # the algorithms refuse infinities themselves
    columns = [
        Column(str(name), values, Kind.NUMBERS, Numbers(values, no_faults, plain=True))
        for name, values in zip(column_names or range(matrix.shape[1]), matrix.T)
    ]
    if row_names is None:
        return Table(row_numbers, columns, matrix=matrix)
    names = Column("name", pa.array(row_names, pa.string()), Kind.IDENTIFIER)
    return Table(row_numbers, [names, *columns], names, matrix)
