"""Choose what to cluster in a table, and deal with its empty cells."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.kernel import Array
from .._validate import is_sparse, unknown_name
from .averages import column_averages
from .columns import Column, Kind
from .grid import is_blank
from .table import Table, matrix_table
from .wording import counted, numbered_rows

MISSING = ("error", "drop", "mean", "median", "pairwise")
_MOST_NAMED = 3


@dataclass(frozen=True)
class Dataset:
    table: Table
    # For the algorithms: a DataFrame of the `features` in the `rows`, or the file's own matrix.
    data: Any
    rows: Array  # positions in the table
    features: list[Column]
    weight_column: Column | None = None

    @property
    def weights(self) -> Array | None:
        if self.weight_column is None:
            return None
        return self.table.numbers(self.weight_column)[self.rows]

    def names(self) -> pd.Index:
        return _index(self.table, self.rows)

    def name(self, position: int) -> str:
        table, row = self.table, self.rows[position]
        return (table.names and table.names.cell(row)) or str(table.row_numbers[row])

    def fates(self) -> list[tuple[str, str]]:
        """Say for each column what became of it."""
        fates: dict[Column | None, str] = {
            column: "clustered" if column.numbers else "clustered as categories"
            for column in self.features
        }
        fates |= {self.table.names: "row names", self.weight_column: "weights"}
        return [
            (column.name, fates.get(column) or f"{column.kind}, not clustered")
            for column in self.table.columns
        ]

    def with_text(self, exclude: Sequence[str]) -> pd.DataFrame:
        """Return the data with the columns that are only carried, in the file's order."""
        skipped = {*self.table.find(exclude), self.table.names}
        columns = [column for column in self.table.columns if column not in skipped]
        texts = {
            column.name: column.text().take(self.rows).to_pandas().array
            for column in columns
            if column.name not in self.data
        }
        return _joined(self.data, texts, columns)


def select(
    table: Table,
    *,
    id: str | None = None,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    weights: str | None = None,
    transpose: bool = False,
    missing: str = "error",
    mixed: bool = False,
    fills: Array | None = None,
) -> Dataset:
    """Choose the names, weights and features. If `mixed`, text is a feature and may be empty.

    `fills` are the means or medians of other rows, to be used instead of these rows' own.
    """
    if missing not in MISSING:
        raise unknown_name("choice for empty cells", missing, MISSING)
    if table.is_distances or is_sparse(table.matrix):
        if id or columns or exclude or weights or missing != "error":
            raise ValueError(
                "a sparse or distance matrix is taken whole, "
                "without id=, columns=, exclude=, weights= or missing="
            )
        return _whole_matrix(table, transpose)
    if mixed:  # codes such as 01234 are categories, although they read as numbers
        plain = [replace(c, numbers=None) if c.kind is Kind.TEXT else c for c in table.columns]
        table = replace(table, columns=plain)
    chosen, excluded = table.find(columns), table.find(exclude)
    weight_column = None if weights is None else _find(table, weights)
    names = _best_names(table, {*chosen, weight_column}) if id is None else _find(table, id)
    table = replace(table, names=names, notes=table.notes.copy())
    kinds = (Kind.NUMBERS, Kind.TEXT) if mixed and not transpose else (Kind.NUMBERS,)
    unwanted = {*excluded, names, weight_column}
    features = chosen or [column for column in table.columns if column.kind in kinds]
    features = [column for column in features if column not in unwanted]
    if not features:
        raise ValueError(_nothing_to_cluster(table))
    numeric = [column for column in features if column.numbers or not mixed]
    block = _block(table, numeric)
    if transpose:
        if weights is not None:
            raise ValueError("weights= names a column, so it cannot go with transpose=True")
        return select(_transposed(table, block, numeric), missing=missing, mixed=mixed)

    empty = np.isnan(block)
    texts = {column.name: _categories(column) for column in features if not column.numbers}
    rows = np.arange(len(table))
    if missing == "drop":
        needed = [text.isna() for text in texts.values()]
        needed += [np.isnan(table.numbers(weight_column))] if weight_column else []
        rows = _complete_rows(table, np.any([empty.any(axis=1), *needed], axis=0))
        block = block if len(rows) == len(block) else block[rows]
    elif empty.any():
        policy = "pairwise" if mixed and missing == "error" else missing
        rows = rows if policy == "error" else _rows_with_values(table, features, empty)
        if len(rows) < len(block):
            block, empty = block[rows], empty[rows]
        counts = table.numbers(weight_column)[rows] if weight_column else None
        block = _with_empty_cells(table, block, empty, numeric, policy, fills, counts)
    frame = pd.DataFrame(block, _index(table, rows), [each.name for each in numeric], copy=False)
    frame = _joined(frame, {name: text[rows] for name, text in texts.items()}, features)
    return Dataset(table, frame, rows, features, weight_column)


def _joined(numbers: pd.DataFrame, texts: dict[str, Any], order: list[Column]) -> pd.DataFrame:
    if not texts:
        return numbers
    frame = pd.concat([numbers, pd.DataFrame(texts, numbers.index)], axis=1)
    return frame[[column.name for column in order]]


def _whole_matrix(table: Table, transpose: bool) -> Dataset:
    if transpose and is_sparse(table.matrix):
        table = Table(np.arange(table.matrix.shape[1]), [], matrix=table.matrix.T.tocsr())
    data, rows = table.matrix, np.arange(len(table))
    if not is_sparse(data) and data.ndim == 2:
        data = pd.DataFrame(data, _index(table, rows), copy=False)
    return Dataset(table, data, rows, [each for each in table.columns if each is not table.names])


def _find(table: Table, name: str) -> Column:
    first, *others = table.find([name])
    if others:
        raise ValueError(f"one column is wanted here, not {name!r}")
    return first


def _best_names(table: Table, taken: set[Column | None]) -> Column | None:
    """Of the identifiers, the first that tells a reader more than a number would."""
    identifiers = [c for c in table.columns if c.kind is Kind.IDENTIFIER and c not in taken]
    return min(identifiers, key=lambda column: column.is_running_number, default=None)


def _nothing_to_cluster(table: Table) -> str:
    found = ", ".join(f"{column.name[:40]!r} ({column.kind})" for column in table.columns[:6])
    return (
        f"no column of numbers is left to cluster among {found}. Choose some with columns=, "
        "or cluster text with metric='gower'"
    )


def _block(table: Table, columns: list[Column]) -> Array:
    values = [table.numbers(column) for column in columns]
    if table.matrix is not None and columns == [c for c in table.columns if c.numbers]:
        return np.asarray(table.matrix)
    block = np.empty((len(table), len(columns)))
    for start in range(0, len(block) if values else 0, 2**14):  # strips that stay in the cache
        strip = slice(start, start + 2**14)
        block[strip] = np.array([column[strip] for column in values]).T
    return block


def _transposed(table: Table, block: Array, columns: list[Column]) -> Table:
    positions = {column: position for position, column in enumerate(table.columns, start=1)}
    turned = matrix_table(
        block.T,
        np.array([positions[column] for column in columns]),
        [column.name for column in columns],
        [str(name) for name in _index(table, np.arange(len(table)))],
    )
    used = {*columns, table.names}
    unused = [repr(column.name) for column in table.columns if column not in used]
    note = "Transposed: the file's columns are the rows"
    note += f", except {', '.join(unused)}." if unused else "."
    return replace(turned, encoding=table.encoding, notes=[*table.notes, note])


def category_key(text: str) -> str:
    """Spellings that look the same are one category."""
    return unicodedata.normalize("NFKC", text).strip()


def _categories(column: Column) -> pd.Categorical:
    """Each keeps a spelling that the file has, so that a model meets the same one in Python."""
    cells, spelling = pd.Categorical(column.text().to_pandas()), dict[str, str]()
    return pd.Categorical(
        cells.map(lambda text: spelling.setdefault(category_key(text), text), na_action="ignore")
    )


def _index(table: Table, rows: Array) -> pd.Index:
    if table.names is None:
        return pd.Index(table.row_numbers[rows])
    names = table.names.text().fill_null("").take(rows).to_pandas()
    return pd.Index(names).rename(table.names.name or None)


def _complete_rows(table: Table, incomplete: Array) -> Array:
    if incomplete.all():
        raise ValueError("every row has an empty cell, so missing='drop' leaves nothing")
    if incomplete.any():
        table.notes.append(f"Dropped {counted(incomplete.sum(), 'row')} with empty cells.")
    return np.flatnonzero(~incomplete)


def _rows_with_values(table: Table, features: list[Column], empty: Array) -> Array:
    """A row whose cells are all blank, such as a heading in the table, is none to be filled in."""
    columns = {*features, *(each for each in table.columns if each.kind is Kind.NUMBERS)}
    is_bare = np.asarray(empty.all(axis=1)) & (len(columns) > 1 and table.matrix is None)
    for column in columns:
        if is_bare.any():
            is_bare[is_bare] = is_blank(column.as_strings().filter(is_bare))
    if is_bare.all():
        raise ValueError("every cell to be clustered is empty")
    if is_bare.any():
        table.notes.append(f"Dropped {numbered_rows(table.row_numbers[is_bare])}, with no values.")
    return np.flatnonzero(~is_bare)


def _with_empty_cells(
    table: Table,
    block: Array,
    empty: Array,
    columns: list[Column],
    missing: str,
    fills: Array | None,
    weights: Array | None,
) -> Array:
    if not empty.any():
        return block
    count = counted(empty.sum(), "empty cell")
    if missing == "error":
        first = [divmod(cell, len(columns)) for cell in np.flatnonzero(empty)[:_MOST_NAMED]]
        places = [f"row {table.describe_row(i)}, column {columns[j].name!r}" for i, j in first]
        more = "; ..." if empty.sum() > _MOST_NAMED else ""
        raise ValueError(
            f"{count}: {'; '.join(places)}{more}\nChoose missing='drop|mean|median|pairwise'."
        )
    if missing == "pairwise":
        table.notes.append(f"{count}: each pair of rows is compared on what both have.")
        return block
    if fills is not None:
        table.notes.append(f"Filled {count} with the column's {missing} in the fitted rows.")
        return np.where(empty, fills, block)
    fills = column_averages(block, missing, weights)
    if np.isnan(fills).any():
        name = columns[np.isnan(fills).argmax()].name
        raise ValueError(f"column {name!r} is empty, so it has no {missing}")
    table.notes.append(f"Filled {count} with the column's {missing}.")
    return np.where(empty, fills, block)
