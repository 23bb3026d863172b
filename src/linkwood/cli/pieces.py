"""What workers do with one piece of a folder: read it, check it, prepare it, write it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._distributed.tasks import task_run
from .._runtime.kernel import Array
from .._validate import as_weights, names_of
from ..distance.measure import measure
from ..models.statistics import scaling
from ..tables.columns import Kind
from ..tables.dataset import Dataset, select
from ..tables.folder import Piece, write_piece
from .messages import file_terms


class Reading(NamedTuple):
    """Which columns are what. That is settled once, so that all pieces agree."""

    features: list[str]
    weights: str | None
    names: str | None
    drop: bool
    preparation: Any = None

    def dataset(self, piece: Piece, named: bool = False) -> Dataset | None:
        """Return None if every row is dropped. Only errors need the rows `named`."""
        needed = [*self.features, *filter(None, [self.weights])]
        names = self.names if named and self.names not in needed else None
        table = piece.table([*needed, *filter(None, [names])])
        by_name = {column.name: column for column in table.columns}
        columns = [replace(by_name[name], kind=Kind.NUMBERS) for name in needed]
        if names is not None:
            columns.append(replace(by_name[names], kind=Kind.IDENTIFIER))
        table = replace(table, columns=columns)
        if self.drop and np.isnan([table.numbers(c) for c in columns[: len(needed)]]).any(0).all():
            return None
        return select(table, weights=self.weights, missing="drop" if self.drop else "error")

    def prepared(self, dataset: Dataset) -> Any:
        return (
            dataset.data if self.preparation is None else self.preparation.transform(dataset.data)
        )


class Census(NamedTuple):
    size: int  # the rows that are clustered
    # Two weighted rows that give the same scale as all those of the piece, if any has weight.
    stand_ins: Array
    weights: Array


def take_census(piece: Piece, reading: Reading, scale: str | None) -> Census | ValueError:
    nobody = np.empty((0, len(reading.features))), np.empty(0)
    try:
        dataset = _checked(piece, reading, "euclidean", {})
    except ValueError as error:
        return error
    if dataset is None:
        return Census(0, *nobody)
    size, values = len(dataset.rows), dataset.data.to_numpy()
    weights = np.ones(size) if dataset.weights is None else dataset.weights
    if scale is None or not weights.any():
        return Census(size, *nobody)
    values, weights = values[weights > 0], weights[weights > 0]
    ends = values.min(axis=0), values.max(axis=0)
    if scale == "standard":
        centre, spread, is_flat = scaling(values, scale, weights)
        ends = centre - spread * ~is_flat, centre + spread * ~is_flat
    return Census(size, np.array(ends), np.full(2, weights.sum() / 2))


def fault_under(piece: Piece, reading: Reading, metric: str, options: Any) -> ValueError | None:
    try:
        _checked(piece, reading, metric, options)
    except ValueError as error:
        return error
    return None


def _checked(piece: Piece, reading: Reading, metric: str, options: Any) -> Dataset | None:
    def check(named: bool) -> Dataset | None:
        if (dataset := reading.dataset(piece, named)) is not None:
            with file_terms(dataset):
                measure(reading.prepared(dataset), metric, options, task_run())
                if (weights := dataset.weights) is not None and weights.any():
                    as_weights(weights, len(weights), names_of(dataset.data))
        return dataset

    try:
        return check(named=False)
    except ValueError:
        try:
            return check(named=True)
        except ValueError as error:
            message = str(error).replace("'drop|mean|median|pairwise'", "'drop'")
            place = f"in {str(piece.name)!r}, counting the rows of all files"
            raise ValueError(f"{place}: {message}") from None


def rows_of(piece: Piece, reading: Reading) -> Array:
    dataset = reading.dataset(piece)
    if dataset is None:
        return np.empty((0, len(reading.features)))
    return np.ascontiguousarray(reading.prepared(dataset), np.float64)


def weights_of(piece: Piece, reading: Reading) -> Any:
    dataset = (
        reading if reading.drop else reading._replace(features=reading.features[:1])
    ).dataset(piece)
    return np.empty(0) if dataset is None else dataset.weights


def sample_of(piece: Piece, reading: Reading, share: float) -> Array:
    """Return some prepared rows of those that have weight."""
    rows = rows_of(piece, reading)
    rows = rows if reading.weights is None else rows[weights_of(piece, reading) > 0]
    return rows[np.random.default_rng(piece.first_row).random(len(rows)) < share]


def deliver(
    labels: Array, piece: Piece, reading: Reading, path: Path | None
) -> tuple[Array, Array]:
    """Write the piece if there is a `path`. Return its labels, and how many rows have each."""
    if path is not None:
        rows = np.arange(len(labels))
        if 0 < len(labels) < piece.size and (dataset := reading.dataset(piece)) is not None:
            rows = dataset.rows
        write_piece(piece, rows, labels, path)
    return np.unique(labels, return_counts=True)
