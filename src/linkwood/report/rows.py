"""The names of the rows, among which may be some that were not clustered."""

from typing import Any

import numpy as np

from .._validate import names_of


def named_rows(n: int, names: Any, rows: Any) -> dict[str, Any]:
    texts = [_as_name(name) for name in (names.tolist() if hasattr(names, "tolist") else names)]
    if rows is None:
        if len(texts) != n:
            raise ValueError(f"there are {len(texts):,} names for {n:,} rows")
    else:
        rows = np.asarray(rows)
        is_valid = rows.shape == (n,) and rows.dtype.kind in "iu" and len(np.unique(rows)) == n
        if not (is_valid and rows.min() >= 0 and rows.max() < len(texts)):
            raise ValueError(f"rows must be {n:,} different positions among {len(texts):,} names")
        rows = rows.astype(np.int32)
    header = getattr(names, "name", None)
    header = {None: "row", "cluster": "previous_cluster"}.get(header, str(header))
    return {"names": texts, "nameHeader": header, "rows": rows}


def checked_names(n: int, leaf_names: list[Any] | None, data: Any, original: Any) -> Any:
    """Refuse tables whose rows are not the result's, and return the names that these have."""
    names: Any = leaf_names
    for argument, table in ("data", data), ("original", original):
        if table is None:
            continue
        shape = np.shape(table)
        is_condensed = argument == "data" and shape == (n * (n - 1) // 2,)
        if not is_condensed and (len(shape) != 2 or shape[0] != n):
            raise ValueError(f"{argument} has shape {shape}, but the result has {n:,} rows")
        index = names_of(table).rows
        if index is None:
            continue
        if names is None or list(index) == list(names):
            names = index  # which may have a title
        elif set(index) == set(names):
            raise ValueError(f"{argument} has its rows in another order than the result")
    return range(n) if names is None else names


def _as_name(name: Any) -> str:
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)
