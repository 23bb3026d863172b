"""From a file to the rows that are clustered, for every command."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from .._runtime.run import Run
from .._validate import names_of
from ..distance.metrics import canonical_metric
from ..distance.precomputed import looks_like_distances
from ..distance.source import numeric_table
from ..plot.files import check_picture
from ..tables.columns import Column
from ..tables.dataset import Dataset, select
from ..tables.outputs import STANDARD_OUTPUT, check_outputs, write_outputs
from ..tables.read import load_table
from ..tables.table import Table
from ..tables.write import writer_for
from .messages import NEEDS_COMPLETE_ROWS, file_terms, say
from .options import Geometry, Measure, Source, given

Files: TypeAlias = Mapping[Path, Callable[[BinaryIO], object]]
Paths: TypeAlias = Iterable[Path | None]


class Input:
    """Checks where the results go, then reads the file and prepares its rows.

    `tables`, `pictures` and `others` are the destinations. Without a `measure`, the command's
    method takes complete rows under Euclidean distance and nothing else.
    """

    def __init__(
        self,
        file: Path,
        source: Source,
        measure: Measure | None = None,
        weights: str | None = None,
        *,
        tables: Paths = (),
        pictures: Paths = (),
        others: Paths = (),
    ) -> None:
        self.file, self.source = file, source
        measure = measure or Geometry()
        self._needs_points = isinstance(measure, Geometry)
        self.metric = canonical_metric(measure.name) if measure.name else None
        self.metric_options = metric_options(self.metric, measure, source)
        self.resources = given(**asdict(source.resources))
        Run(**self.resources)  # refuses bad values
        check_destinations([file], tables, pictures, others)

        table, choice = self._load(), asdict(source.choice)
        try:
            self.dataset = select(table, **choice, weights=weights, mixed=self.metric == "gower")
        except ValueError as error:
            if self._needs_points:  # offer no choice that would be refused
                raise ValueError(str(error).replace("median|pairwise", "median")) from error
            raise
        self.preparation: Any = None
        self.data = self.dataset.data
        with self.file_terms():
            if self.metric is None:
                self._refuse_distances()
            if any(asdict(source.preparation).values()):
                self.prepare()

    def __len__(self) -> int:
        return len(self.dataset.rows)

    def _load(self) -> Table:
        return load_table(self.file, self.metric == "precomputed", **asdict(self.source.format))

    def prepare(self, **changes: Any) -> None:
        """Apply the preparation that was asked for, with these changes."""
        from ..models.preparation import Preparation

        self.source = replace(self.source, preparation=replace(self.source.preparation, **changes))
        steps = asdict(self.source.preparation)
        self._check_logged(steps["log"])
        self.preparation = Preparation(**steps, missing=self.source.choice.missing)
        self.data = self.preparation.fit_transform(
            self.dataset.data, sample_weight=self.dataset.weights, metric=self.metric
        )

    def file_terms(self) -> AbstractContextManager[None]:
        is_projected = self.data is not self.dataset.data and self.source.preparation.pca
        return file_terms(self.dataset, columns=not is_projected)

    def call(self, function: Callable[..., Any], *arguments: Any, **own: Any) -> Any:
        """Run a function of the library on the prepared rows, with the shared options."""
        options = given(metric=self.metric, sample_weight=self.dataset.weights, **own)
        with self.file_terms():
            return function(
                self.data,
                *arguments,
                **options | self.metric_options | self.resources,
                progress=True,
            )

    def table_writer(self, path: Path, columns: list[Column]) -> Callable[[BinaryIO], None]:
        return table_writer(path, columns, self.dataset)

    def write(self, files: Files) -> None:
        write_outputs(files)
        say_written(files)

    def _check_logged(self, wanted: Sequence[str]) -> None:
        clustered = {column.name for column in self.dataset.features}
        unclustered = {column.name for column in self.dataset.table.columns} - clustered - {"all"}
        names = [name for each in wanted if each not in clustered for name in each.split(",")]
        if stray := unclustered.intersection(names):
            raise ValueError(f"--log names {min(stray)!r}, which is not clustered")

    def _refuse_distances(self) -> None:
        rows, columns = self.data.shape
        if rows != columns:
            return
        if looks_like_distances(numeric_table(self.data, names_of(self.data)).values, Run()):
            advice = (
                "Pass --distances if it is one, or --metric euclidean if its rows are points"
                if not self._needs_points
                else "This method needs points; tree, kmedoids and dbscan take --distances"
            )
            raise ValueError(
                "the file looks like a distance matrix (square, symmetric, zero diagonal). "
                + advice
            )


def metric_options(metric: str | None, measure: Measure, source: Source) -> dict[str, Any]:
    p, is_pairwise = measure.p, source.choice.missing == "pairwise"
    if p is not None and metric != "minkowski":
        raise ValueError("--p is the power of --metric minkowski, and goes only with it")
    if is_pairwise and isinstance(measure, Geometry):
        raise ValueError(NEEDS_COMPLETE_ROWS)
    return given(p=p, missing="pairwise" if is_pairwise else None)


def check_destinations(
    inputs: Iterable[Path], tables: Paths, pictures: Paths = (), others: Paths = ()
) -> None:
    destinations = list(filter(None, tables))
    for path in destinations:
        writer_for(path)
    for path in filter(None, pictures):
        check_picture(path)
        destinations.append(path)
    check_outputs([*destinations, *filter(None, others)], *inputs)


def table_writer(path: Path, columns: list[Column], dataset: Dataset) -> Callable[[BinaryIO], None]:
    # Those whose text came in a workbook or another encoding will open the result in Excel.
    bom = path not in STANDARD_OUTPUT and dataset.table.encoding not in (None, "utf-8")
    return partial(writer_for(path, bom), columns)


def say_written(paths: Iterable[Path]) -> None:
    if written := [str(path) for path in paths if path not in STANDARD_OUTPUT]:
        say(f"Wrote {', '.join(written)}")
