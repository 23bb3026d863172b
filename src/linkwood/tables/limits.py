"""How far a file may unpack, so that a small one cannot fill the memory."""

import gzip
import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.memory import format_size

ALWAYS_ALLOWED = 256 * 1000**2
_GREATEST_RATIO = 200
LONGEST_SPARSE_SIDE = 20_000_000
_MOST_COLUMNS = 1_000_000
_CELLS_ALWAYS_ALLOWED = 5_000_000
_CELLS_PER_FILLED = 20
# The other methods unpack a whole block at once, whatever size the file declares.
_ZIP_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
_NPY_HEADERS = {
    (1, 0): np.lib.format.read_array_header_1_0,
    (2, 0): np.lib.format.read_array_header_2_0,
}


class LimitError(ValueError):
    """The file may be sound, but it is beyond what this release reads."""


@contextmanager
def refusing(problem: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one error."""
    try:
        yield
    except (LimitError, MemoryError):
        raise
    except Exception as error:
        is_bare_key = isinstance(error, KeyError) and " " not in str(error)
        reason = f"{error} is absent or unknown" if is_bare_key else error
        raise ValueError(f"{problem} ({reason!s:.200})") from error


def check_area(rows: int, columns: int, filled: int) -> None:
    """A few far cells must not make a vast table of empty ones."""
    if columns > _MOST_COLUMNS:
        raise LimitError(f"{columns:,} columns are past the limit of {_MOST_COLUMNS:,}")
    if rows * columns > max(_CELLS_ALWAYS_ALLOWED, _CELLS_PER_FILLED * filled):
        raise LimitError(
            f"the cells spread over {rows:,} rows and {columns:,} columns, which is past the limit "
            "for a table that is nearly empty: is there a stray cell or a very long row?"
        )


def gunzipped(raw: bytes) -> bytes:
    packed, unpacked = io.BytesIO(raw), io.BytesIO()
    with refusing("the gzip file is damaged"), gzip.GzipFile(fileobj=packed) as file:
        while unpacked.write(file.read(2**22)):
            check_unpacked(unpacked.tell(), packed.tell())
    return unpacked.getvalue()


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_ALLOWED, _GREATEST_RATIO * packed):
        raise LimitError(
            f"the file unpacks to more than {format_size(ALWAYS_ALLOWED)} and more than "
            f"{_GREATEST_RATIO} times its size, which is the limit for a compressed file"
        )


def check_zip(archive: zipfile.ZipFile, size: int) -> None:
    """`zipfile` reads no more of a member than is declared for it."""
    check_unpacked(sum(member.file_size for member in archive.infolist()), size)
    if any(member.compress_type not in _ZIP_METHODS for member in archive.infolist()):
        raise ValueError("it is compressed by another method than deflate")


def check_array(file: IO[bytes], size: int) -> None:
    """Refuse a .npy file of `size` bytes whose header asks for more memory than it can fill."""
    version = np.lib.format.read_magic(file)
    if version not in _NPY_HEADERS:
        raise ValueError(f"it has an array of format {version}")
    shape, _, dtype = _NPY_HEADERS[version](file)
    cells = math.prod(max(side, 1) for side in shape)
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > size - file.tell():
        raise ValueError(f"an array of shape {shape} is cut short")
    check_unpacked(cells, size)  # an empty array can have any length
    file.seek(0)


def read_array(file: IO[bytes], size: int) -> Array:
    check_array(file, size)
    return np.lib.format.read_array(file, allow_pickle=False)


def checked_sparse(matrix: Any) -> Any:
    """Return a matrix as rows, once SciPy's own compiled loops can trust its indices."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(f"it is no table of numbers: {matrix.dtype}, shape {matrix.shape}")
    if max(matrix.shape) > max(LONGEST_SPARSE_SIDE, matrix.data.size):
        raise LimitError(
            f"a sparse matrix of shape {matrix.shape} is past the limit of "
            f"{LONGEST_SPARSE_SIDE:,} rows or columns"
        )
    if hasattr(matrix, "indptr"):
        matrix.check_format()
        if np.any(np.diff(matrix.indptr) < 0):  # which SciPy skips if there are no values
            raise ValueError("the rows of its sparse matrix are out of order")
    return matrix.tocsr()
