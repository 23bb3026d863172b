"""Several algorithms on one table, side by side."""

import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba.core.event import install_timer

from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from ..distance.measure import Distances, measure
from ..tree.cut import whole_number
from .choice import choose_k, json_number
from .entrants import Entrant, Field, entrants_of
from .labels import grouping_of
from .sampling import generator_of, sample_of, take_distances
from .silhouette import row_silhouettes

if TYPE_CHECKING:
    import pandas as pd

_MOST_SCORED = 10_000
_MOST_SECONDS_TO_REPEAT = 1.0


class Outcome(NamedTuple):
    """What one algorithm found. Without `labels` it did not run, and `message` says why."""

    name: str
    labels: Array | None = None
    clusters: int | None = None
    noise: float = math.nan  # the share of rows in no cluster
    silhouette: float = math.nan  # of the other rows
    agreement: float = math.nan  # the adjusted Rand index against the truth
    seconds: float = math.nan
    settings: str = ""
    message: str = ""


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    runs: list[Outcome]
    data: Any
    metric: Any
    truth: Any
    k: int  # what the algorithms that need a count were given
    n_rows: int
    n_scored: int  # the rows that silhouettes were taken on

    @property
    def labels(self) -> dict[str, Array]:
        return {run.name: run.labels for run in self.runs if run.labels is not None}

    @property
    def note(self) -> str:
        sample = f"a random sample of {self.n_scored:,} of the {self.n_rows:,} rows"
        return f"Silhouettes are those of {sample}." if self.n_scored < self.n_rows else ""

    @cached_property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self.runs).drop(columns="labels").astype({"clusters": "Int64"})
        return table.set_index("name").rename_axis("algorithm")

    def to_dict(self) -> dict[str, Any]:
        """Return all but the labels as plain values for JSON."""
        table = [
            {"algorithm": run.name}
            | {field: json_number(value) for field, value in zip(run._fields[2:], run[2:])}
            for run in self.runs
        ]
        return {"k": self.k, "n_rows": self.n_rows, "n_scored": self.n_scored, "table": table}

    def __repr__(self) -> str:
        return f"{self.table.to_string(float_format='{:.3f}'.format)}\n{self.note}".rstrip()


def compare(
    X: Any,
    algorithms: Any = None,
    *,
    k: int | None = None,
    truth: Any = None,
    metric: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Comparison:
    """Run several algorithms on `X`, and score what each finds.

    Args:
        X: Rows, or with `metric="precomputed"` a square or condensed matrix of distances.
        algorithms: Names and estimators, or a mapping from titles to them. By default every
            algorithm that is quick enough for the size of `X`.
        k: The number of clusters, for the named algorithms that need one. By default that of
            `truth`, or else what `choose_k` recommends, and at least 2.
        truth: Known labels, to measure agreement with. Rows where they are missing are left out.
        metric: For the named algorithms and the silhouettes; `options` are its own.
    """
    generator = generator_of(random_state)
    seed = int(generator.integers(2**31))
    resources: dict[str, Any] = {"n_jobs": n_jobs, "max_memory": max_memory}
    with Run(n_jobs, max_memory, progress) as run:
        distances = measure(X, metric, options, run)
        known = None if truth is None else _Truth(truth, distances)
        if k is None and known is not None and known.count > 1:
            k = known.count
        elif k is None:
            chosen = choose_k(X, "ward", metric, random_state=seed, **resources, **options)
            k = chosen.best_split or min(2, distances.n)
        k = whole_number("k", k)
        entrants = entrants_of(algorithms, Field(X, distances, metric, options, k, seed, resources))
        rows = sample_of(np.arange(distances.n), _MOST_SCORED, generator)
        sample = take_distances(distances, rows, run)
        runs, silent = [], Run(n_jobs, max_memory)
        for done, entrant in enumerate(entrants):
            run.report("Comparing algorithms", done / len(entrants))
            outcome = _attempt(entrant, distances)
            if outcome.labels is not None:
                outcome = outcome._replace(
                    silhouette=_silhouette(sample, outcome.labels[rows], silent),
                    agreement=math.nan if known is None else known.agreement(outcome.labels),
                )
            runs.append(outcome)
    return Comparison(runs, X, metric, truth, k, distances.n, len(rows))


class _Truth:
    def __init__(self, truth: Any, distances: Distances) -> None:
        import pandas as pd

        codes, clusters, _ = grouping_of(truth, distances.n, distances.names)
        self._known = ~pd.isna(np.asarray(truth, object))
        self._codes, self.count = codes[self._known], len(clusters)

    def agreement(self, labels: Array) -> float:
        """Noise counts as one more cluster, on either side."""
        from sklearn.metrics import adjusted_rand_score

        if not len(self._codes):
            return math.nan
        return float(adjusted_rand_score(self._codes, labels[self._known]))


def _attempt(entrant: Entrant, distances: Distances) -> Outcome:
    if entrant.excuse:
        return Outcome(entrant.title, message=entrant.excuse)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            (labels, settings), seconds = _timed(entrant.fit)
        codes, clusters, _ = grouping_of(labels, distances.n, distances.names)
    except Exception as error:  # the estimator may be anyone's
        return Outcome(entrant.title, message=str(error) or type(error).__name__)
    message = " ".join(dict.fromkeys(str(warning.message) for warning in caught))
    noise = float(np.mean(codes < 0))
    return Outcome(
        entrant.title,
        codes,
        len(clusters),
        noise,
        seconds=seconds,
        settings=settings,
        message=message,
    )


def _timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """Return a call's result and its time, without that of compiling and loading kernels."""
    compiling: list[float] = []
    with install_timer("numba:compiler_lock", compiling.append):
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
    seconds -= sum(compiling)
    if compiling and seconds < _MOST_SECONDS_TO_REPEAT:  # where first calls' other costs matter
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
    return result, seconds


def _silhouette(distances: Distances, labels: Array, run: Run) -> float:
    codes, clusters, weights = grouping_of(labels, distances.n, distances.names)
    if len(clusters) < 2:
        return math.nan
    return float(np.nanmean(row_silhouettes(distances, codes, weights, run)))
