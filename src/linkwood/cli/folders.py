"""The course of a command on a folder of Parquet files."""

import itertools
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._distributed.blocks import as_dask_array, split
from .._distributed.tasks import Session, task
from .._runtime.kernel import Array
from .._runtime.run import Run
from ..density.blocks.reach import checked_radius
from ..distance.metrics import canonical_metric
from ..models.files import write_model
from ..models.model import Model
from ..models.preparation import Preparation
from ..tables.dataset import select
from ..tables.folder import Folder, check_destination, drafted, write_piece
from ..tables.outputs import check_ending, check_outputs, write_outputs
from ..tables.table import Table
from ..tables.wording import counted
from . import pieces
from .distributed import Distribution
from .facts import dominant_facts, size_facts, table_facts
from .job import Job
from .messages import flag_for
from .options import Measure, Shared, given
from .source import Files, metric_options, say_written
from .summary import print_summary

_SAMPLED_ROWS = 10_000


class GatheredJob(Job):
    """For a method whose driver holds all the rows, so that every flag works as on a file."""

    def __init__(self, file: Path, shared: Shared, *arguments: Any, **destinations: Any) -> None:
        self._destination = shared.output.output
        flags = {"transpose": shared.choice.transpose}
        _refuse(shared, flags, "does not work on a folder of Parquet files")
        if self._destination:
            check_destination(self._destination, file)
        shared = replace(shared, output=replace(shared.output, output=None))
        self._folder = Folder(file)
        others = itertools.chain(vars(shared.output).values(), *destinations.values())
        _check_beside(
            [path for path in others if isinstance(path, Path)], self._folder, self._destination
        )
        super().__init__(file, shared, *arguments, **destinations)

    def _load(self) -> Table:
        return self._folder.table()

    def deliver(
        self, result: Any, labels: Array, findings: Mapping[str, Any], files: Files | None = None
    ) -> None:
        rows = self.dataset.rows
        with drafted(self._destination, self._folder.pieces) as paths:
            for piece, path in zip(self._folder.pieces, filter(None, paths)):
                own = slice(*np.searchsorted(rows, [piece.first_row, piece.first_row + piece.size]))
                write_piece(piece, rows[own] - piece.first_row, labels[own], path)
            super().deliver(result, labels, findings, files)
        say_written(filter(None, [self._destination]))


class SpreadJob:
    """For an estimator that leaves the rows on the workers. The driver reads only the first few."""

    def __init__(
        self, model: Any, file: Path, shared: Shared, measure: Measure | None, weights: str | None
    ) -> None:
        self._model, self._shared, output = model, shared, shared.output
        measure = measure or Measure()
        _refuse_what_needs_all_rows(model, shared, measure)
        self._metric = canonical_metric(measure.name) if measure.name else None
        self._options = metric_options(self._metric, measure, shared)
        model.set_params(**given(metric=self._metric, metric_params=self._options or None))
        if hasattr(model, "eps"):
            checked_radius(self._metric or "euclidean", {"missing": "error"}, model.eps)
        check_ending(output.save, ".lw")
        if output.output:
            check_destination(output.output, file)
        self._folder = Folder(file)
        _check_beside([*filter(None, [output.save])], self._folder, output.output)
        choice = asdict(replace(shared.choice, missing="pairwise"))  # empty cells are met later
        head = self._folder.head()
        dataset = select(head, **choice, weights=weights)
        self._facts: dict[str, Any] = table_facts(file, dataset) | {
            "rows": self._folder.rows,
            "notes": head.notes,
        }
        self._reading = pieces.Reading(
            [column.name for column in dataset.features],
            dataset.weight_column.name if dataset.weight_column else None,
            dataset.table.names.name if dataset.table.names else None,
            shared.choice.missing == "drop",
        )

    def run(self, distribution: Distribution, describe: Callable[[int], dict[str, Any]]) -> None:
        """`describe(clusters)` gives the findings, once the model is fitted."""
        output, threads = self._shared.output, self._shared.resources.n_jobs
        if distribution.scheduler is not None and threads is not None:
            raise ValueError(
                "--jobs does not go with --scheduler: its workers have their own threads"
            )
        Run(threads)  # refuses bad values
        with drafted(output.output, self._folder.pieces) as paths:
            with distribution.client(threads) as client, Session(client, Run()) as session:
                labels = self._fit(self._survey(session), client)
                found = session.compute(
                    [
                        task(pieces.deliver, node, piece=piece, reading=self._reading, path=path)
                        for node, piece, path in zip(split(labels)[0], self._folder.pieces, paths)
                    ]
                )
                sample = self._sample(session)
            files = {output.save: self._saver(sample)} if output.save else {}
            write_outputs(files)
        names, counts = map(np.concatenate, zip(*found))
        sizes = size_facts(names, counts)
        facts = self._facts | describe(sizes["n_clusters"]) | sizes
        facts |= {
            "scale": self._shared.preparation.scale,
            "dominant": dominant_facts(sample, self._metric) if len(sample) else None,
            "metric": self._metric or "euclidean",
        }
        print_summary(facts, sys.stdout, output.json)
        say_written(filter(None, [output.output, *files]))

    def _each(self, work: Any, **settings: Any) -> list[Any]:
        return [task(work, piece=p, reading=self._reading, **settings) for p in self._folder.pieces]

    def _survey(self, session: Session) -> list[int]:
        """Check every row, and learn the scale. Return how many rows of each piece are kept."""
        scale, features = self._shared.preparation.scale, self._reading.features
        found = _without_errors(session.compute(self._each(pieces.take_census, scale=scale)))
        sizes, stand_ins, weights = zip(*found)
        self._facts["rows_clustered"] = kept = sum(sizes)
        if not kept:
            raise ValueError("every row has an empty cell, so missing='drop' leaves nothing")
        if dropped := self._folder.rows - kept:
            self._facts["notes"].append(f"Dropped {counted(dropped, 'row')} with empty cells.")
        if (k := getattr(self._model, "n_clusters", 1)) > kept:
            raise ValueError(f"-k {k} asks for more clusters than the {kept:,} rows can make")
        self._preparation = Preparation(scale=scale, missing=self._shared.choice.missing)
        if scale is None:
            self._preparation.set_columns(features, np.ones(len(features), bool))
        elif not any(map(len, weights)):
            raise ValueError("sample_weight is all zero: at least one weight must be non-zero")
        else:
            frame = pd.DataFrame(np.vstack(stand_ins), columns=features)
            self._preparation.fit(frame, sample_weight=np.concatenate(weights))
            self._preparation.means_ = self._preparation.medians_ = None  # not the rows' own
            self._reading = self._reading._replace(preparation=self._preparation)
            self._facts["notes"] += self._preparation.notes_
        if self._metric not in (None, "euclidean"):
            checks = self._each(pieces.fault_under, metric=self._metric, options=self._options)
            _without_errors(session.compute(checks))
        return list(sizes)

    def _fit(self, sizes: list[int], client: Any) -> Any:
        like, weights = np.empty((0, len(self._reading.features))), None
        if self._reading.weights is not None:
            weights = as_dask_array(self._each(pieces.weights_of), sizes, np.empty(0))
        rows = as_dask_array(self._each(pieces.rows_of), sizes, like)
        self._model.set_params(client=client, progress=True)
        return self._model.fit(rows, **given(sample_weight=weights)).labels_

    def _sample(self, session: Session) -> pd.DataFrame:
        share = _SAMPLED_ROWS / self._facts["rows_clustered"]
        rows = np.vstack(session.compute(self._each(pieces.sample_of, share=share)))
        return pd.DataFrame(rows, columns=self._reading.features)

    def _saver(self, sample: pd.DataFrame) -> Any:
        self._model.set_params(client=None, progress=False)
        self._model.feature_names_in_ = np.array(self._reading.features, object)
        return partial(write_model, Model.from_fitted(self._model, self._preparation, sample))


def _refuse_what_needs_all_rows(model: Any, shared: Shared, measure: Measure) -> None:
    choice, steps, output = shared.choice, shared.preparation, shared.output
    flags = {
        "distances": measure.distances,
        "transpose": choice.transpose,
        f"missing {choice.missing}": choice.missing not in ("error", "drop"),
        "log": steps.log,
        "scale robust": steps.scale == "robust",
        "pca": steps.pca,
        "plot": output.plot,
        "report": output.report,
        "save": output.save and hasattr(model, "eps"),  # DBSCAN's model is its rows
        "max_memory": shared.resources.max_memory,
    }
    _refuse(shared, flags, f"does not work with {type(model).__name__} on a cluster")


def _refuse(shared: Shared, flags: Mapping[str, Any], reason: str) -> None:
    """Refuse the first of these flags that is set, or of those that describe text files."""
    if named := [*filter(flags.get, flags), *given(**asdict(shared.format))]:
        raise ValueError(f"{flag_for(named[0])} {reason}")


def _check_beside(files: list[Path], folder: Folder, destination: Path | None) -> None:
    for file in files:
        if destination and file.resolve().is_relative_to(destination.resolve()):
            raise ValueError(f"cannot write {str(file)!r}: -o is for Parquet files only")
    check_outputs(files, *{piece.path for piece in folder.pieces})


def _without_errors(results: list[Any]) -> list[Any]:
    """Raise the error of the earliest piece, whichever worker was quickest."""
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results
