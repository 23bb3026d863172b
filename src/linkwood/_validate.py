"""Turn what users pass into arrays that kernels accept, or say what is wrong with it."""

import difflib
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._runtime.kernel import Array

_MOST_NAMED = 5
_TEXT_ADVICE = ". Leave text columns out with .select_dtypes('number'), or use metric='gower'"
_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


class Names(NamedTuple):
    """The row and column names of a table, where it has them."""

    rows: Sequence[Any] | None = None
    columns: Sequence[Any] | None = None
    table: str | None = None  # what to call the table, where there are several
    first_row: int = 0  # of a block, in the whole data

    def row(self, position: int) -> str:
        return self.list_rows([position])

    def column(self, position: int) -> str:
        return f"column {_with_name(position, self.columns)}"

    def cell(self, row: int, column: int) -> str:
        return f"{self.row(row)}, {self.column(column)}"

    def list_rows(self, positions: Sequence[int] | Array) -> str:
        shown = [_with_name(row, self.rows, self.first_row) for row in positions[:_MOST_NAMED]]
        if len(positions) > _MOST_NAMED:
            shown.append(f"{len(positions) - _MOST_NAMED:,} more")
        owner = "" if self.table is None else f" of {self.table}"
        if len(shown) == 1:
            return f"row {shown[0]}{owner}"
        return f"rows {', '.join(shown[:-1])} and {shown[-1]}{owner}"


def _with_name(position: int, names: Sequence[Any] | None, first: int = 0) -> str:
    number = str(first + position)
    name = number if names is None else str(names[position])
    return name if name == number else f"{number} ({name!r})"


def names_of(data: Any) -> Names:
    if isinstance(data, np.ndarray):
        return Names()
    index = getattr(data, "index", None)  # on a list it is a method
    in_arrow = hasattr(type(data), "column_names")  # whose `columns` are the values
    columns = getattr(data, "column_names" if in_arrow else "columns", None)
    return Names(None if callable(index) else index, columns)


def without_carried(data: Any, metric: Any) -> Any:
    """Leave out the text that `read_table` only carries, as the command line does.

    Other text is refused later, since it may be a column of numbers with a faulty cell.
    """
    fates = data.attrs.get("columns") if hasattr(type(data), "select_dtypes") else None
    if not isinstance(fates, dict) or str(metric).lower() == "gower":
        return data
    texts = (name for name, dtype in data.dtypes.items() if dtype.kind == "O")
    carried = [name for name in texts if str(fates.get(name)).endswith("not clustered")]
    return data.drop(columns=carried) if 0 < len(carried) < data.shape[1] else data


def is_sparse(data: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # slow to import, and loaded if it is in use
    return sparse is not None and bool(sparse.issparse(data))


def as_numbers(data: Any, names: Names) -> Array:
    """Return `data` as a float array of any shape, copied only if it must be."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    elif not isinstance(data, np.ndarray):
        if _needs_casting(data):
            return data.to_numpy(np.float64, na_value=np.nan)
        if _has_polars_times(data):  # Polars would hand them over as counts of days or less
            data = data.rows()
    try:
        values = np.asarray(data)
    except ValueError as error:
        raise ValueError("the rows do not all have the same length") from error
    if values.dtype in _FLOATS:
        return values
    if values.dtype.kind in "biuf":
        return values.astype(np.float64)
    if values.dtype.kind in "OUS":
        # NumPy turns every number of a list that holds some text into text.
        return _objects_as_numbers(np.asarray(data, dtype=object), names)
    raise ValueError(f"the data must be real numbers, not {values.dtype}")


def _needs_casting(data: Any) -> bool:
    """Say whether this is a DataFrame of numbers that NumPy would take as objects, cell by cell."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(data, pandas.DataFrame):
        return False
    dtypes = set(data.dtypes)
    return not dtypes.issubset(_FLOATS) and all(dtype.kind in "biuf" for dtype in dtypes)


def _has_polars_times(data: Any) -> bool:
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(data, polars.DataFrame):
        return False
    return any(dtype.is_temporal() for dtype in data.dtypes)


def _objects_as_numbers(cells: Array, names: Names) -> Array:
    if cells.ndim not in (1, 2):
        found = type(cells.item()).__name__ if cells.ndim == 0 else f"of shape {cells.shape}"
        raise ValueError(f"the data must be a table of numbers, not {found}")
    absent = getattr(sys.modules.get("pandas"), "NA", None)
    values = np.empty(cells.shape)
    for position, cell in np.ndenumerate(cells):
        try:
            if isinstance(cell, str | bytes):
                raise TypeError
            values[position] = np.nan if cell is None or cell is absent else float(cell)
        except (TypeError, ValueError, OverflowError):
            place = names.cell(*position) if cells.ndim == 2 else f"entry {position[0]}"
            message = f"{place} holds {cell!r}, which is not a number"
            if names.columns is not None and cells.ndim == 2:
                is_text = all(isinstance(each, str) for each in cells[:3, position[1]])
                message += _TEXT_ADVICE * is_text
            raise ValueError(message) from None
    return values


def as_rows(values: Array) -> Array:
    """Return a table as read-only, C-ordered float64, the one form that kernels are built for."""
    check_table_shape(values.shape)
    return read_only(np.ascontiguousarray(values, np.float64))


def check_table_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 and 0 in shape:
        raise ValueError("the data is empty: it has {} rows and {} columns".format(*shape))
    if shape == (0,):
        raise ValueError("the data is empty")
    if len(shape) != 2:
        hint = "; for one variable pass data.reshape(-1, 1)" if len(shape) == 1 else ""
        raise ValueError(f"the data must be a table of rows, not of shape {shape}{hint}")


def read_only(values: Array) -> Array:
    view = values.view()
    view.setflags(write=False)
    return view


def refuse_cells(values: Array, faulty: Array, names: Names, reason: str) -> None:
    """Raise an error that names the first cell marked in `faulty`, if there is one."""
    if faulty.any():
        row, column = divmod(int(faulty.argmax()), values.shape[1])
        raise cell_error(values[row, column], row, column, names, reason)


def cell_error(value: float, row: int, column: int, names: Names, reason: str) -> ValueError:
    return ValueError(
        f"{names.cell(row, column)} is {'NaN' if value != value else value}: {reason}"
    )


def as_weights(sample_weight: Any, n: int, names: Names) -> Array:
    """Return one finite, non-negative weight for each row, not all zero."""
    weights = np.array(as_numbers(sample_weight, Names()), np.float64)
    if weights.ndim == 0:
        weights = np.full(n, weights)
    if weights.shape != (n,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n} rows")
    faulty = np.flatnonzero(~((weights >= 0) & (weights < np.inf)))
    if len(faulty):
        raise ValueError(
            f"sample_weight must be finite and not negative, but {names.row(faulty[0])} has "
            f"{weights[faulty[0]]}"
        )
    if not weights.any():
        raise ValueError("sample_weight is all zero: at least one weight must be non-zero")
    return weights


def unknown_name(kind: str, name: object, choices: Iterable[str]) -> ValueError:
    """Return the error for a `name` that is not among `choices`."""
    choices = sorted(choices)
    close = difflib.get_close_matches(str(name).lower(), choices, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return ValueError(f"unknown {kind} {name!r}.{guess} Choose from: {', '.join(choices)}")
