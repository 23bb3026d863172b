"""The rows to be measured: one table, or the data followed by queries, each with its names."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._runtime.cluster import is_dask
from .._runtime.kernel import Array
from .._validate import Names, as_numbers, cell_error, check_table_shape, is_sparse, refuse_cells


class Table(NamedTuple):
    values: Any  # an array of floats or booleans, a CSR array of our own, or for Gower a DataFrame
    names: Names


class Source(NamedTuple):
    data: Table
    queries: Table | None = None
    # Whether ranges, variances and the like come from both tables, or from the data alone.
    pooled: bool = False

    @property
    def tables(self) -> Sequence[Table]:
        return (self.data,) if self.queries is None else (self.data, self.queries)

    @property
    def names(self) -> Names:
        return self.data.names if self.queries is None else Names()

    @property
    def first_query(self) -> int:
        return self.data.values.shape[0]

    @property
    def fitted(self) -> slice:
        """The rows that a metric may take statistics from."""
        return slice(None if self.pooled else self.first_query)

    @property
    def sparse(self) -> bool:
        first, last = self.data, self.queries or self.data
        return not (isinstance(first.values, np.ndarray) and isinstance(last.values, np.ndarray))

    def dense_rows(self, copy: bool) -> Array:
        """Return all rows as C-ordered float64. Without `copy`, they may be the user's own."""
        if self.queries is None:
            return np.array(self.data.values, np.float64, order="C", copy=copy or None)
        first, second = self.data.values, self.queries.values
        return np.concatenate(
            (first, second), out=np.empty((len(first) + len(second), first.shape[1]))
        )

    def sparse_rows(self) -> Any:
        """Return all rows as a CSR array that may be changed."""
        from scipy import sparse

        parts = [sparse.csr_array(table.values, dtype=np.float64) for table in self.tables]
        return parts[0] if self.queries is None else sparse.vstack(parts, format="csr")

    def refuse_cells(self, is_faulty: Callable[[Array], Array], reason: str) -> None:
        """Raise an error that names the first faulty cell, if there is one. Zeros are sound."""
        for values, names in self.tables:
            if not is_sparse(values):
                refuse_cells(values, is_faulty(values), names, reason)
            elif (faulty := is_faulty(values.data)).any():
                entry = faulty.argmax()
                row = np.searchsorted(values.indptr, entry, side="right") - 1
                raise cell_error(values.data[entry], int(row), values.indices[entry], names, reason)

    def refuse_rows(self, faulty: Array, reason: str) -> None:
        if faulty.any():
            for (_, names), part in zip(self.tables, np.split(faulty, [self.first_query])):
                if part.any():
                    raise ValueError(f"{reason}: {names.list_rows(np.flatnonzero(part))}")

    def refuse_pair(self, i: int, j: int, reason: str) -> NoReturn:
        i, j = sorted((i, j))
        names = self.data.names
        if self.queries is None:
            pair = names.list_rows([i, j])
        else:
            pair = f"{self.queries.names.row(j - self.first_query)} and {names.row(i)}"
        raise ValueError(f"the distance between {pair} is undefined: {reason}")


def refuse_dask(data: Any) -> None:
    """NumPy would gather it without a word, however large it is."""
    if type(data) is not np.ndarray and is_dask(data):
        raise TypeError(
            "this call needs its rows in memory, not in a Dask collection: pass X.compute() if "
            "they fit, or else a sample. KMeans, Birch and DBSCAN take Dask collections, and so "
            "does agglomerate with client="
        )


def numeric_table(data: Any, names: Names) -> Table:
    values = _canonical_csr(data) if is_sparse(data) else as_numbers(data, names)
    check_table_shape(values.shape)
    return Table(values, names)


def _canonical_csr(data: Any) -> Any:
    """Return a copy in which each row's entries are non-zero and in column order."""
    from scipy import sparse

    if data.dtype.kind not in "biuf":
        raise ValueError(f"the data must be real numbers, not {data.dtype}")
    rows = sparse.csr_array(data, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows.astype(np.float64, copy=False)


def check_same_columns(data: Table, queries: Table) -> None:
    widths = queries.values.shape[1], data.values.shape[1]
    if widths[0] != widths[1]:
        raise ValueError("the tables have {} and {} columns; they must agree".format(*widths))
    if data.names.columns is not None and queries.names.columns is not None:
        first, second = list(queries.names.columns), list(data.names.columns)
        if first != second and set(first) == set(second):
            raise ValueError("the tables have the same columns in a different order")
