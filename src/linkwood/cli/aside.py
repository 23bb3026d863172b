"""What `heatmap` and `compare` share: columns kept out of the clustering, and their own output."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..tables.columns import Column, Kind
from ..tables.dataset import Dataset
from .facts import input_facts
from .options import Measure, Source
from .source import Input
from .summary import input_lines


def without(source: Source, measure: Measure, names: Sequence[str], flag: str) -> Source:
    if names and (source.choice.transpose or measure.name == "precomputed"):
        other = "--transpose" if source.choice.transpose else "--distances"
        raise ValueError(f"{flag} names a column of the file, so it cannot go with {other}")
    return replace(source, choice=replace(source.choice, exclude=(*source.choice.exclude, *names)))


def set_aside(dataset: Dataset, names: Sequence[str]) -> dict[str, pd.Series]:
    """Return the named columns in the clustered rows."""
    columns = dataset.table.find(names)
    return {column.name: values_of(column).iloc[dataset.rows] for column in columns}


def described(table: Input) -> tuple[dict[str, Any], list[str]]:
    """Say what was read and what became of each column, as facts and as lines."""
    facts = input_facts(table, method="")
    return facts, [line.plain for line in input_lines(facts)]


def unused_name(name: str) -> Path:
    """Return where a picture goes by default, which must not replace a file."""
    if Path(name).exists():
        raise ValueError(f"{name!r} is there already: say where the picture goes with --plot FILE")
    return Path(name)


def values_of(column: Column) -> pd.Series:
    if column.kind is Kind.NUMBERS and column.numbers and not column.numbers.faulty.any():
        return pd.Series(column.numbers.values)
    return column.text().to_pandas()
