"""What every clustering command does before and after its algorithm."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.kernel import Array
from ..evaluate.choice import choose_k
from ..tables.outputs import check_ending, write_outputs
from ..tables.write import check_size, labelled
from ..tree.tree import Tree
from .facts import cluster_facts, input_facts
from .messages import say
from .options import Measure, Shared, given
from .source import Files, Input, Paths, say_written
from .summary import print_summary, summary_stream


class Job(Input):
    """Reads and prepares, lets a command run its algorithm, and delivers the results."""

    def __init__(
        self,
        file: Path,
        shared: Shared,
        measure: Measure | None = None,
        weights: str | None = None,
        *,
        tables: Paths = (),
        others: Paths = (),
    ) -> None:
        """`tables` and `others` are where the command's own results will go."""
        output = self._output = shared.output
        tables, others = [output.output, *tables], [output.report, output.save, *others]
        self._stream = summary_stream(output.json, [*tables, *others])
        check_ending(output.report, ".html", ".htm")
        check_ending(output.save, ".lw")
        super().__init__(
            file, shared, measure, weights, tables=tables, pictures=[output.plot], others=others
        )
        if output.output:
            table = self.dataset.table
            check_size(output.output, len(table), len(table.columns) + 1)
        if output.report:
            from ..report.limits import check_rows

            check_rows(len(self))
        if output.save and self.preparation is None:
            self.prepare()
        if output.save and self.metric == "precomputed":
            say("Warning: a model of distances has no columns, so `linkwood assign` cannot use it.")
        self._choice: dict[str, Any] | None = None

    def check_count(self, k: int | str | None) -> None:
        if isinstance(k, int) and k > len(self):
            raise ValueError(f"-k {k} asks for more clusters than the {len(self):,} rows can make")

    def choose_count(self, method: Any, seed: int) -> int:
        """Score the counts of clusters for a tree or an estimator, and return the best."""
        choice = self.call(choose_k, method, random_state=seed)
        self._choice = choice.to_dict()
        return int(choice.best)

    def deliver(
        self, result: Any, labels: Array, findings: Mapping[str, Any], files: Files | None = None
    ) -> None:
        """Write what was asked for and the command's own `files`, and print the summary.

        `result` is a fitted estimator or a tree. `findings` has the `method`, its `settings` by
        the library's keywords, the keywords `chosen` from the data, and any facts of its own.
        """
        output, files = self._output, dict(files or {})
        summary = input_facts(self, findings["method"])
        summary.update(findings, choice=self._choice)
        if self._choice and self._choice["best"] == 1 and (split := self._choice["best_split"]):
            summary["advice"] = f"All rows are in one cluster. To split them, add -k {split}."
        if "p" in self.metric_options:
            power = self.metric_options["p"]
            summary["settings"] |= {"p": power if math.isfinite(power) else str(power)}
        with self.file_terms():
            summary |= cluster_facts(self, labels, summary.pop("details", ()), output.json)
            if output.output:
                columns = labelled(self.dataset, labels)
                files[output.output] = self.table_writer(output.output, columns)
            if output.plot:
                files[output.plot] = self._picture(output.plot, result, labels, summary)
            if output.report:
                page = self._report(result, summary).encode()
                files[output.report] = lambda file: file.write(page)
            if output.save:
                files[output.save] = self._model(result, labels)
        write_outputs(files)
        print_summary(summary, self._stream, output.json)
        say_written(files)

    def _picture(self, path: Path, result: Any, labels: Array, summary: Mapping[str, Any]) -> Any:
        from ..plot.files import picture_writer

        height = summary["settings"].get("height")
        return picture_writer(path, result, self.data, labels, metric=self.metric, height=height)

    def _report(self, result: Any, summary: Mapping[str, Any]) -> str:
        from ..report.page import report_html

        dataset, settings = self.dataset, summary["settings"]
        cut = {}
        if isinstance(result, Tree):
            cut = given(**{name: settings.get(name) for name in ("k", "height", "min_size")})
        stated = asdict(self.source.preparation) | {"missing": self.source.choice.missing}
        stated["weights"] = dataset.weight_column and dataset.weight_column.name
        stated = {name: value for name, value in stated.items() if value not in ((), "error")}
        stated |= {name: value for name, value in settings.items() if name not in cut}
        for name in summary["chosen"]:
            stated[name] = f"{settings[name]:g} (from the data)"
        return report_html(
            result,
            self.data,
            **cut,
            original=None if self.data is dataset.data else dataset.data,
            metric=self.metric,
            names=replace(dataset, rows=np.arange(len(dataset.table))).names(),
            rows=dataset.rows,
            title="Clusters" if str(self.file) == "-" else self.file.name,
            sample_weight=dataset.weights,
            settings=stated,
            notes=summary["notes"],
            **self.resources,
        )

    def _model(self, result: Any, labels: Array) -> Any:
        from ..models.files import write_model
        from ..models.model import Model
        from ..models.tree_cut import TreeCut

        weights = self.dataset.weights
        if isinstance(result, Tree):
            result = TreeCut(result, labels, self.data, weights, self.resources.get("n_jobs"))
        else:  # these are of this run, and not for whoever loads the model
            result.set_params(n_jobs=None, max_memory=None, progress=False)
        return partial(write_model, Model.from_fitted(result, self.preparation, self.data, weights))
