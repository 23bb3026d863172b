"""Python's values as JSON and arrays, and back. Only the types listed here are ever built."""

import datetime
import decimal
import math
import pathlib
import sys
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.kernel import Array
from .._validate import is_sparse
from ..tables.limits import checked_sparse

_PLAIN = {str, int, bool, type(None)}
_ARRAY_KINDS = "biufUMm"
# By tag: the type, and the ways to JSON and back. A subclass stands before its base.
_SCALARS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, str, float),
    "na": (type(pd.NA), lambda value: None, lambda saved: pd.NA),
    "nat": (type(pd.NaT), lambda value: None, lambda saved: pd.NaT),
    "timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
    "duration": (datetime.timedelta, lambda value: pd.Timedelta(value).value, pd.Timedelta),
    "period": (pd.Period, lambda p: [str(p), p.freqstr], lambda saved: pd.Period(*saved[:2])),
    "interval": (pd.Interval, lambda i: [i.left, i.right, i.closed], lambda s: pd.Interval(*s)),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "path": (pathlib.PurePath, str, pathlib.Path),
    "tuple": (tuple, list, tuple),
    "set": (frozenset, list, frozenset),
}
# Other columns of pandas' own types come back as objects.
_COLUMN_TYPES = ("str", "string", "boolean", "Int64", "Float64")


class UnsavableError(ValueError):
    pass


def encode(value: Any, arrays: dict[str, Array]) -> Any:
    """Return `value` as JSON holds it, and add its arrays to `arrays`."""
    if isinstance(value, pd.Series | pd.Index):
        value = value.to_numpy()
    elif isinstance(value, set):
        value = frozenset(value)
    elif isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Index([value])[0]
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list | range):
        if _PLAIN.issuperset(map(type, value)):
            return list(value)
        return [encode(each, arrays) for each in value]
    if isinstance(value, Mapping) and all(type(key) is str and key != "$" for key in value):
        return {key: encode(each, arrays) for key, each in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = value
        return {"$": "array", "value": name}
    tag, parts = _taken_apart(value)
    return {"$": tag, "value": encode(parts, arrays)}


def _taken_apart(value: Any) -> tuple[str, Any]:
    for tag, (kind, to_json, _) in _SCALARS.items():
        if isinstance(value, kind):
            return tag, to_json(value)
    if isinstance(value, Mapping):
        return "mapping", [list(item) for item in value.items()]
    if isinstance(value, np.ndarray) and value.dtype == object:
        return "objects", {"shape": list(value.shape), "cells": value.ravel().tolist()}
    if is_sparse(value):
        rows, is_matrix = value.tocsr(), sys.modules["scipy.sparse"].isspmatrix(value)
        parts = {"data": rows.data, "indices": rows.indices, "indptr": rows.indptr}
        return "sparse", parts | {"shape": list(rows.shape), "matrix": is_matrix}
    if isinstance(value, pd.DataFrame):
        columns = [_column_parts(column) for _, column in value.items()]
        return "table", {
            "names": list(value.columns),
            "index": list(value.index),
            "columns": columns,
        }
    raise UnsavableError(f"a value of type {type(value).__name__} cannot be saved: {value!r:.80}")


def _column_parts(column: pd.Series) -> dict[str, Any]:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        levels = {"categories": list(dtype.categories), "ordered": bool(dtype.ordered)}
        return levels | {"codes": column.cat.codes.to_numpy()}
    if isinstance(dtype, np.dtype):
        return {"cells": column.to_numpy()}
    return {"cells": column.to_numpy(object), "type": str(dtype)}


def decode(saved: Any, arrays: dict[str, Array]) -> Any:
    """Each array is taken out of `arrays`, so that a small file cannot make many copies of it."""
    if isinstance(saved, list):
        is_plain = {list, dict}.isdisjoint(map(type, saved))
        return saved if is_plain else [decode(each, arrays) for each in saved]
    if not isinstance(saved, dict):
        return saved
    if "$" not in saved:
        return {key: decode(each, arrays) for key, each in saved.items()}
    tag, parts = saved["$"], decode(saved["value"], arrays)
    if tag == "array":
        array = arrays.pop(parts)
        if array.dtype.kind not in _ARRAY_KINDS or not array.itemsize:
            raise ValueError(f"{parts} holds {array.dtype}")
        return array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
    return (_SCALARS[tag][2] if tag in _SCALARS else _BUILDERS[tag])(parts)


def _objects(parts: dict[str, Any]) -> Array:
    if 0 in parts["shape"] and max(parts["shape"]) > 2**20:
        raise ValueError(f"an empty array has the shape {parts['shape']}")
    return np.fromiter(parts["cells"], object, len(parts["cells"])).reshape(parts["shape"])


def _sparse(parts: dict[str, Any]) -> Any:
    from scipy import sparse

    form = sparse.csr_matrix if parts["matrix"] else sparse.csr_array
    rows, columns = parts["shape"]
    matrix = form((parts["data"], parts["indices"], parts["indptr"]), (rows, columns))
    return checked_sparse(matrix)


def _table(parts: dict[str, Any]) -> pd.DataFrame:
    columns = [_column(each) for each in parts["columns"]]
    if any(len(column) != len(parts["index"]) for column in columns):
        raise ValueError("the columns of a table differ in length")
    if not all(map(pd.api.types.is_hashable, parts["names"])):
        raise ValueError("a column of a table has no name")
    return (
        pd.DataFrame(dict(enumerate(columns)))
        .set_axis(parts["names"], axis=1)
        .set_axis(parts["index"])
    )


def _column(parts: dict[str, Any]) -> pd.Series:
    if "codes" in parts:
        levels = parts["categories"], parts["ordered"]
        return pd.Series(pd.Categorical.from_codes(parts["codes"], *levels))
    cells, named = parts["cells"], parts.get("type")
    return pd.Series(cells, dtype=named if named in _COLUMN_TYPES else cells.dtype)


_BUILDERS: dict[str, Callable[[Any], Any]] = {
    "mapping": dict,
    "objects": _objects,
    "sparse": _sparse,
    "table": _table,
}
