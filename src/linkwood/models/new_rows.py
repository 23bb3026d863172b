"""Find a model's columns in a file of new rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from .._validate import is_sparse
from ..tables.columns import Column, Kind
from ..tables.dataset import Dataset, category_key, select
from ..tables.lookup import match
from ..tables.numbers import read_numbers
from ..tables.table import Table
from ..tables.wording import listed
from .kinds.base import bare_rows
from .model import Model


def select_new_rows(
    model: Model,
    table: Table,
    *,
    id: str | None = None,
    missing: str | None = None,
    transpose: bool = False,
) -> Dataset:
    """Return the rows for `Model.assign`. The model says what each column is, not the file."""
    preparation, marks = model.preparation, model.landmarks()
    if marks is None:
        raise ValueError("the model was fitted to distances, so it has no columns to match")
    if is_sparse(table.matrix):
        return select(table, transpose=transpose)
    missing, mixed = model.policy_for(missing), marks.metric == "gower"
    if transpose:
        table, id = select(table, id=id, transpose=True, missing="pairwise").table, None
        table = replace(table, notes=[note for note in table.notes if "empty cell" not in note])
    features = _features(model, table, id)
    typed = {old: _retyped(old, numeric) for old, numeric in zip(features, preparation.is_numeric_)}
    table = replace(table, columns=[typed.get(column, column) for column in table.columns])
    fills = preparation.means_ if missing == "mean" else preparation.medians_
    names = [column.name for column in features]
    dataset = select(table, id=id, columns=names, missing=missing, mixed=mixed, fills=fills)
    if model.reach_ is None:
        dataset.table.notes.append("The model does not know how far its clusters reach.")
    if mixed:
        _spell_as_fitted(dataset.data, bare_rows(marks.points, "gower"), preparation.is_numeric_)
    return dataset


def _features(model: Model, table: Table, id: str | None) -> list[Column]:
    names, count = model.preparation.columns_, len(model.preparation.is_numeric_)
    if names is not None and names != list(range(count)):
        return [table.columns[at] for at in match([each.name for each in table.columns], names)]
    features = select(table, id=id, missing="pairwise", mixed=model.metric == "gower").features
    if len(features) != count:
        raise ValueError(
            f"the model was fitted to {count:,} columns without names, but the new rows have "
            f"{len(features):,}: {listed([column.name for column in features])}"
        )
    return features


def _retyped(column: Column, is_numeric: bool) -> Column:
    if not is_numeric:
        return replace(column, kind=Kind.TEXT, numbers=None)
    numbers = column.numbers or read_numbers(column.text(), None)
    return replace(column, kind=Kind.NUMBERS, numbers=numbers)


def _spell_as_fitted(rows: pd.DataFrame, fitted: pd.DataFrame, is_numeric: Any) -> None:
    for at in (~is_numeric).nonzero()[0]:
        cells = rows.iloc[:, at]
        levels = _levels_for(cells.dropna().unique(), fitted.iloc[:, at])
        rows.isetitem(at, cells.astype(object).map(levels.get, na_action="ignore"))


def _levels_for(texts: Iterable[str], known: pd.Series) -> dict[str, Any]:
    """A file has only text for what were booleans or numbered categories in Python."""
    levels = known.cat.categories if known.dtype == "category" else known.dropna().unique()
    words = {each for each in levels if isinstance(each, str)}
    alike = {category_key(each): each for each in sorted(words)}
    others = {str(each).casefold(): each for each in levels if not isinstance(each, str)}
    if known.dtype.kind == "b":
        others = {"true": True, "false": False, "1": True, "0": False}

    def level(text: str) -> Any:
        key = category_key(text)
        return text if text in words else alike.get(key, others.get(key.casefold(), text))

    return {text: level(text) for text in texts}
