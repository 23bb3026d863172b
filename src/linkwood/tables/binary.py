"""Tables in Parquet and NumPy files."""

import os
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .columns import Kind, named_apart, typed_column
from .distances import condensed_table
from .limits import check_array, check_unpacked, check_zip, checked_sparse, read_array, refusing
from .table import Table, matrix_table

NOT_PARQUET = "the file is not readable Parquet"


def parquet_table(path: Path) -> Table:
    contents = parquet_contents(path)
    if not len(contents):
        raise ValueError("the file has no rows of data")
    return arrow_table(contents)


def parquet_contents(
    path: Path, groups: Sequence[int] | None = None, columns: Sequence[str] | None = None
) -> pa.Table:
    """Read some row groups and columns; by default, all."""
    with path.open("rb") as file, refusing(NOT_PARQUET):
        return _parquet_contents(file, file.seek(0, os.SEEK_END), groups, columns)


def arrow_table(contents: pa.Table) -> Table:
    with refusing(NOT_PARQUET):
        index = list((contents.schema.pandas_metadata or {}).get("index_columns", []))
        columns = [typed_column(*each) for each in zip(contents.column_names, contents.columns)]
    names = [replace(each, kind=Kind.IDENTIFIER) for each in columns if each.name in index]
    others = [each for each in columns if each.name not in index]
    return Table(np.arange(1, len(contents) + 1), named_apart(names + others))


def _parquet_contents(
    file: BinaryIO, size: int, chosen: Sequence[int] | None, names: Sequence[str] | None
) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    plain = ParquetFile(file)
    chosen = range(plain.num_row_groups) if chosen is None else chosen
    groups = [plain.metadata.row_group(i) for i in chosen]
    # Not by column: PyArrow aborts the process when asked about a chunk that is damaged.
    cell_bytes = 8 * plain.metadata.num_columns
    unpacked = sum(max(each.total_byte_size, cell_bytes * each.num_rows, 0) for each in groups)
    check_unpacked(unpacked, size)
    # A long text is stored once however often it occurs, so it is measured before it is repeated.
    texts = [each.name for each in plain.schema_arrow if _is_text(each.type)]
    packed = ParquetFile(file, metadata=plain.metadata, read_dictionary=texts)
    contents = packed.read_row_groups(chosen, names)
    contents.validate(full=True)
    for column in contents.columns:
        if pa.types.is_dictionary(column.type) and _is_text(column.type.value_type):
            for chunk in column.chunks:
                unpacked += (
                    pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
                )
    check_unpacked(unpacked, size)
    schema = plain.schema_arrow
    if names is not None:
        schema = pa.schema(map(schema.field, contents.column_names), schema.metadata)
    typed = zip(contents.columns, schema.types)
    columns = [cells if cells.type == kind else cells.cast(kind) for cells, kind in typed]
    return pa.Table.from_arrays(columns, schema=schema)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def array_table(path: Path, distances: bool) -> Table:
    """Rows and columns count from 0 here, as they do for those who made the array."""
    wanted = "the file is not an array from numpy.save or a matrix from scipy.sparse.save_npz"
    with path.open("rb") as file, refusing(wanted):
        size = os.fstat(file.fileno()).st_size
        if path.suffix.lower() == ".npz":
            matrix = _sparse_matrix(file, size)
            return Table(np.arange(matrix.shape[0]), [], matrix=matrix, is_distances=distances)
        matrix = read_array(file, size)
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2) or not matrix.size:
        raise ValueError(f"the array is no table of numbers: {matrix.dtype}, shape {matrix.shape}")
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(np.float64)
    if distances and matrix.ndim == 1:
        return condensed_table(matrix)
    table = matrix_table(matrix.reshape(len(matrix), -1), np.arange(len(matrix)))
    return replace(table, is_distances=distances)


def _sparse_matrix(file: BinaryIO, size: int) -> Any:
    from scipy.sparse import load_npz

    with zipfile.ZipFile(file) as archive:
        check_zip(archive, size)
        for entry in archive.infolist():
            with archive.open(entry) as member:
                check_array(member, entry.file_size)
    file.seek(0)
    return checked_sparse(load_npz(file))
