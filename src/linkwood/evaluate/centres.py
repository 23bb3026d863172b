"""Each cluster's centre in each column, and how far that lies from the whole table's."""

from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._validate import Names, is_sparse, read_only
from ..distance.source import Source, Table, numeric_table
from .labels import Grouping
from .moments import Moments

_LEAST_SHARE_OF_LEVEL = 0.25


class Columns(NamedTuple):
    """A table, parted by the kinds of its columns."""

    titles: list[Any]
    numeric: Array  # the positions of the columns in `numbers`
    numbers: Any  # rows of floats with NaN for missing cells, or a CSR array
    others: dict[int, Any]  # by position, each a Series


def columns_of(table: Any, names: Names) -> Columns:
    if hasattr(table, "to_pandas") or hasattr(table, "to_frame"):
        table = table.to_pandas() if hasattr(table, "to_pandas") else table.to_frame()
    elif not hasattr(table, "iloc") and not is_sparse(table) and _holds_objects(table):
        import pandas as pd

        table = pd.DataFrame(table)
    titles, others = getattr(table, "columns", None), {}
    if hasattr(table, "iloc"):
        kinds = [dtype.kind for dtype in table.dtypes.tolist()]
        if "O" in kinds:
            table = table.infer_objects()
            kinds = [dtype.kind for dtype in table.dtypes.tolist()]
        is_numeric = np.array([kind in "biuf" for kind in kinds], bool)
        others = {at: table.iloc[:, at] for at in np.flatnonzero(~is_numeric).tolist()}
        numeric = np.flatnonzero(is_numeric)
        table = table.iloc[:, numeric] if others else table
        numbers = table.to_numpy(np.float64, na_value=np.nan)
    else:
        numbers = numeric_table(table, names).values
        numeric = np.arange(numbers.shape[1])
    if not is_sparse(numbers):
        numbers = read_only(np.ascontiguousarray(numbers, np.float64))
    count = len(numeric) + len(others)
    titles = list(
        next(found for found in (names.columns, titles, range(count)) if found is not None)
    )
    if len(titles) != count:
        raise ValueError(f"there are {len(titles):,} names for {count:,} columns")
    source = Source(Table(numbers, names._replace(columns=[titles[at] for at in numeric])))
    source.refuse_cells(np.isinf, "every value must be a finite number")
    return Columns(titles, numeric, numbers, others)


def _holds_objects(table: Any) -> bool:
    return np.ndim(table) == 2 and np.asarray(table).dtype.kind in "OUS"


class Means(NamedTuple):
    centre: Array  # [group, column]; NaN where a group has no value
    overall: Array
    effect: Array  # centre less overall, in the column's standard deviations


def means_of(moments: Moments) -> Means:
    unit, counts, means, squares = moments
    with np.errstate(divide="ignore", invalid="ignore", under="ignore"):
        origin = np.fmax.reduce(means, axis=0)  # leaves exactly zero in a constant column
        overall = origin + np.nansum(counts * (means - origin), axis=0) / counts.sum(axis=0)
        squares = np.nansum(squares + counts * (means - overall) ** 2, axis=0)
        effect = (means - overall) / np.sqrt(squares / counts.sum(axis=0))
    return Means(means * unit, overall * unit, np.nan_to_num(effect, posinf=0.0, neginf=0.0))


class Levels(NamedTuple):
    """For each group, what it has of a column that is not numeric."""

    commonest: list[Any]
    telling: list[Any]  # the level that it has most in excess
    share: Array  # of that level in the group
    overall: Array  # and in the table
    effect: Array  # their difference, in standard deviations of having that level


def levels_of(cells: Any, group_of: Array, count: int, grouping: Grouping) -> Levels:
    """`group_of` numbers each row's group from 0 to `count`, or is -1."""
    try:
        codes, distinct = cells.factorize()
    except TypeError:  # cells such as lists
        codes, distinct = cells.astype(str).factorize()
    present = (codes >= 0) & (group_of >= 0)
    cell_of = group_of[present] * len(distinct) + codes[present]
    found, cell_of = np.unique(cell_of, return_inverse=True)
    group, level = np.divmod(found, max(len(distinct), 1))
    weight = np.bincount(cell_of, grouping.weights[present])
    share = weight / np.bincount(group, weight)[group]
    overall = np.bincount(level, weight)[level] / weight.sum()
    tells = (share >= _LEAST_SHARE_OF_LEVEL) & (share > overall) & (np.bincount(cell_of) > 1)
    effect = np.zeros(len(found))
    effect[tells] = (share - overall)[tells] / np.sqrt((overall * (1 - overall))[tells] + 1e-12)

    def greatest(values: Array) -> Array:
        order, chosen = np.lexsort((-values, group))[::-1], np.full(count, -1)
        chosen[group[order]] = order  # the last to be written stays
        return chosen

    def labels(chosen: Array) -> list[Any]:
        return [None if at < 0 else distinct[level[at]] for at in chosen]

    telling = greatest(effect)
    figures = (np.append(values, 0.0)[telling] for values in (share, overall, effect))
    return Levels(labels(greatest(weight)), labels(telling), *figures)
