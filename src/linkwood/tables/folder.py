"""A folder of Parquet files as one table, in pieces that are read and written apart."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .._runtime.kernel import Array
from .binary import NOT_PARQUET, arrow_table, parquet_contents
from .columns import Kind
from .dataset import Dataset
from .limits import refusing
from .outputs import STANDARD_OUTPUT
from .table import Table
from .wording import counted
from .write import labelled, writer_for

_SUFFIXES = (".parquet", ".pq", ".parq")
_CELLS_PER_PIECE = 2**22  # unless a single row group has more
_HEAD_ROWS = 50_000


class Piece(NamedTuple):
    """Consecutive row groups of one file."""

    path: Path
    name: Path  # within the folder
    groups: list[int]
    first_row: int
    size: int

    def contents(self, columns: Sequence[str] | None = None) -> pa.Table:
        with _naming(self.name):
            return parquet_contents(self.path, self.groups, columns)

    def table(self, columns: Sequence[str] | None = None) -> Table:
        """Its rows have their numbers in the whole folder."""
        table = arrow_table(self.contents(columns))
        return replace(table, row_numbers=table.row_numbers + self.first_row)


class Folder:
    """Reads only the files' footers. A single file will do, too."""

    def __init__(self, path: Path) -> None:
        self.pieces: list[Piece] = []
        self.notes: list[str] = []
        self.rows, self._columns = 0, list[str]()
        for name, file in self._files(path):
            self._add(file, name)
        if not self.pieces:
            raise ValueError(f"{str(path)!r} has no Parquet file with rows of data")

    def table(self) -> Table:
        return self._joined([piece.contents() for piece in self.pieces])

    def head(self) -> Table:
        """Return the first rows, from which to tell what each column is."""
        wanted, parts = min(_HEAD_ROWS, _CELLS_PER_PIECE // len(self._columns) + 5), []
        for piece in self.pieces:
            parts.append(piece.contents()[:wanted])
            if not (wanted := wanted - len(parts[-1])):
                break
        table = self._joined(parts)
        columns = [
            replace(column, kind=Kind.NUMBERS)
            if column.kind is Kind.EMPTY and column.numbers and self._has_values(column.name)
            else column
            for column in table.columns
        ]
        return replace(table, columns=columns)

    def _has_values(self, name: str) -> bool:
        columns = (piece.contents([name])[0] for piece in self.pieces)
        return any(not np.all(cells.is_null(nan_is_null=True)) for cells in columns)

    def _joined(self, parts: list[pa.Table]) -> Table:
        try:
            contents = pa.concat_tables(parts, promote_options="permissive")
        except pa.ArrowException as error:
            raise ValueError(f"the files' columns differ in type ({error})") from None
        return replace(arrow_table(contents), notes=self.notes.copy())

    def _files(self, path: Path) -> list[tuple[Path, Path]]:
        """Return the files in natural order, without those that Spark and Dask hide."""
        if not path.is_dir():
            path.stat()  # says so if it is not there
            if path.suffix.lower() not in _SUFFIXES:
                raise ValueError(f"a cluster reads a folder of Parquet files, not {str(path)!r}")
            return [(Path(path.name), path.resolve())]
        names = []
        for parent, folders, files in os.walk(path, onerror=_raise, followlinks=True):
            folders[:] = [name for name in folders if name[0] not in "._"]
            names += [Path(parent, name).relative_to(path) for name in files if name[0] not in "._"]
        if others := sorted(name for name in names if name.suffix.lower() not in _SUFFIXES):
            self.notes.append(
                f"Skipped {counted(len(others), 'file')} not named .parquet, such as {others[0]}."
            )
        return [
            (name, (path / name).resolve()) for name in sorted({*names} - {*others}, key=_natural)
        ]

    def _add(self, path: Path, name: Path) -> None:
        with _naming(name), path.open("rb") as file, refusing(NOT_PARQUET):
            parquet = pq.ParquetFile(file)
            columns, footer = parquet.schema_arrow.names, parquet.metadata
        if not footer.num_rows:
            return
        if len(set(columns)) < len(columns):
            raise ValueError(f"{str(name)!r} has two columns of the same name")
        self._columns = self._columns or columns
        if different := sorted({*columns} ^ {*self._columns}):
            raise ValueError(
                f"only one of {str(self.pieces[0].name)!r} and {str(name)!r} has a column "
                f"{different[0]!r}: all files must have the same columns"
            )
        groups, size = [], 0
        for group in range(footer.num_row_groups):
            groups.append(group)
            size += footer.row_group(group).num_rows
            if size * len(columns) >= _CELLS_PER_PIECE or (
                size and group + 1 == footer.num_row_groups
            ):
                self.pieces.append(Piece(path, name, groups, self.rows, size))
                self.rows, groups, size = self.rows + size, [], 0


def check_destination(path: Path, source: Path) -> None:
    """Refuse, before the work, a folder that could not be made or whose files would be lost."""
    target, reason = path.resolve(), None
    if path in STANDARD_OUTPUT or path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".gz"):
        reason = "the result of a folder or a cluster is a folder of Parquet files"
    elif target.is_relative_to(source.resolve()):
        reason = "it is the input, or lies in it"
    elif target.exists() and (not target.is_dir() or any(target.iterdir())):
        reason = "it exists, and is not an empty folder"
    elif not target.parent.is_dir():
        reason = f"there is no folder {str(path.parent)!r}"
    elif not os.access(target.parent, os.W_OK):
        reason = "permission denied"
    if reason:
        raise ValueError(f"cannot write {str(path)!r}: {reason}")


@contextmanager
def drafted(path: Path | None, pieces: Sequence[Piece]) -> Iterator[Sequence[Path | None]]:
    """Yield where to write each piece. The folder gets its name only if all goes well."""
    if path is None:
        yield [None] * len(pieces)
        return
    target = path.resolve()
    draft, digits = target.with_name(f".linkwood-{secrets.token_hex(6)}"), len(str(len(pieces)))
    # Subfolders such as year=2024 stand for columns, so they are kept.
    files = [draft / p.name.parent / f"part-{at:0{digits}}.parquet" for at, p in enumerate(pieces)]
    draft.mkdir()
    try:
        if target.exists():
            shutil.copymode(target, draft)
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
        yield files
        draft.replace(target)
    except BaseException:
        # Under another name, tasks that are still running can add nothing to it.
        shutil.rmtree(draft.rename(draft.with_name(f"{draft.name}-failed")), ignore_errors=True)
        raise


def write_piece(piece: Piece, rows: Array, labels: Array, path: Path) -> None:
    """Write a piece with a last column `cluster`, which is empty outside its `rows`."""
    columns = labelled(Dataset(piece.table(), None, rows, []), labels)
    with path.open("wb") as file:
        writer_for(path)(columns, file)


@contextmanager
def _naming(name: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in {str(name)!r}: {error}") from None


def _natural(name: Path) -> tuple[list[Any], str]:
    parts = re.split(r"(\d+)", name.as_posix())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name.as_posix()


def _raise(error: OSError) -> None:
    raise error
