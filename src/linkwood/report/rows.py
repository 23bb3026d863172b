"""The names of the rows, among which may be some that were not clustered."""

from typing import Any

import numpy as np

from .._validate import names_of


def named_rows(n: int, names: Any, rows: Any, fallbacks: list[Any]) -> dict[str, Any]:
    """Without `names`, take those of the first of the `fallbacks` that has some."""
    if names is None:
        names = next((each for each in fallbacks if each is not None), range(n))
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


def check_same_rows(table: Any, n: int, known: Any, argument: str) -> None:
    """Refuse a table whose rows are not those of the result, which has the names `known`."""
    shape = np.shape(table)
    count = (1 + round((1 + 8 * shape[0]) ** 0.5)) // 2 if len(shape) == 1 else (*shape, 0)[0]
    if count != n:
        raise ValueError(f"{argument} has shape {shape}, but the result has {n:,} rows")
    own = names_of(table).rows
    if own is not None and known is not None:
        own, known = list(own), list(known)
        if own != known and set(own) == set(known):
            raise ValueError(f"{argument} has its rows in another order than the result")


def _as_name(name: Any) -> str:
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)
