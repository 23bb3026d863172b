"""How many clusters: scores for each k, and a recommendation."""

import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Progress, Run
from ..distance.measure import measure
from ..tree.cut import whole_number
from ..tree.tree import Tree
from .algorithms import TREES, build_tree, check_name
from .cuts import Cuts, nested_cuts, ward_cuts
from .fits import Fits
from .gap import gap_statistic
from .recommend import Verdict, recommend
from .sampling import generator_of
from .scored import Scored, scored_rows
from .scores import calinski_harabasz, scatter_of

if TYPE_CHECKING:
    import pandas as pd

_TREE_OPTIONS = ("beta", "connectivity", "objective", "n_init")


@dataclass(frozen=True, repr=False, eq=False)
class Choice:
    """The recommended number of clusters, and the scores of each number. NaN is undefined."""

    best: int
    best_split: int | None  # the best number above 1, if one was scored
    reason: str
    scores: Mapping[str, Array]
    method: str
    n_rows: int
    n_scored: int

    @property
    def sampled(self) -> bool:
        return self.n_scored < self.n_rows

    @property
    def note(self) -> str:
        sample = f"Scored on a random sample of {self.n_scored:,} of the {self.n_rows:,} rows."
        return sample if self.sampled else ""

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row for each k, which is both a column and the index."""
        import pandas as pd

        return pd.DataFrame(self.scores, index=self.scores["k"])

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON, with None for scores that are not finite."""
        rows = zip(*(column.tolist() for column in self.scores.values()))
        table = [dict(zip(self.scores, map(json_number, row))) for row in rows]
        facts = "best", "best_split", "reason", "method", "n_rows", "n_scored", "sampled"
        return {fact: getattr(self, fact) for fact in facts} | {"table": table}

    def __repr__(self) -> str:
        heading = f"best = {self.best} ({self.method}). {self.reason} {self.note}".rstrip()
        return f"{heading}\n{self.table.to_string(index=False, float_format='{:.4g}'.format)}"


def json_number(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def choose_k(
    X: Any,
    method: Any = "ward",
    metric: Any = None,
    *,
    tree: Tree | None = None,
    k: int | Iterable[int] | None = None,
    sample_weight: Any = None,
    sample_size: int | None = 5000,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Choice:
    """Score each number of clusters, and recommend one: 1 if the data has no clusters.

    Args:
        X: Rows, or with `metric="precomputed"` a square or condensed matrix of distances.
        method: A linkage, diana, bisecting-kmeans, kmeans, kmedoids, clarans, birch, cure,
            chameleon or peaks; an estimator that has `n_clusters`; or a `Tree`.
        metric: Any metric of `pdist`, by default that of the tree or estimator. `options` are
            its own and the linkage's.
        tree: A tree of `X` to cut, in place of `method`.
        k: The numbers to score, or the greatest. By default the range follows the data.
        sample_weight: How many times each row counts.
        sample_size: Beyond so many rows, a sample that `random_state` draws is scored, and
            clustered too unless a tree is given. None scores all rows.
    """
    tree = method if isinstance(method, Tree) else tree
    generator = generator_of(random_state)
    seed = int(generator.integers(2**31))
    own = {name: options.pop(name) for name in _TREE_OPTIONS if name in options}
    with Run(n_jobs, max_memory, progress) as run:
        fits = None
        if tree is not None:
            if metric is None or metric == tree.metric:
                metric, options = tree.metric, tree.metric_options | options
            whole = tree._measure(X, metric, options, run)
        else:
            if isinstance(method, str):
                check_name(method)
            if method not in TREES:
                fits = Fits(method, metric, options, own, seed, run)
                metric, options = fits.metric, fits.options
            whole = measure(X, metric, options, run)
        scored = scored_rows(X, whole, metric, options, sample_weight, sample_size, generator, run)
        wanted = _wanted_counts(k, len(scored.rows))
        if fits is not None:
            weights = None if sample_weight is None else scored.weights
            cuts, name = fits.of_sample(X, scored, weights), fits.name
        elif tree is not None:
            cuts, name = nested_cuts(tree.linkage, scored.rows), tree.method or "tree"
        else:
            keywords = {"n_jobs": n_jobs, "max_memory": max_memory, "progress": progress}
            keywords |= options | own | {"sample_weight": sample_weight}
            tree = build_tree(X, method, metric, seed, **keywords)
            cuts, name = nested_cuts(tree.linkage, scored.rows), method
        verdict = recommend(scored, cuts, tree, wanted, generator, run)
        cluster = fits.of_points if fits else _tree_cutter(name, own.get("beta"), seed, run)
        scores = _scores(scored, verdict, cluster, generator, run)
    n_rows = whole.n if len(scored.rows) == sample_size else len(scored.rows)
    return Choice(
        verdict.best, verdict.best_split, verdict.reason, scores, name, n_rows, len(scored.rows)
    )


def _wanted_counts(k: Any, n: int) -> list[int] | None:
    if k is None:
        return None
    if isinstance(k, numbers.Number | str):
        k = range(1, min(whole_number("k", k), n) + 1)
    counts = sorted({whole_number("k", count) for count in k})
    if not counts or counts[0] > n:
        raise ValueError(f"k must hold a number of clusters from 1 to {n:,}")
    return [count for count in counts if count <= n]


def _tree_cutter(method: str, beta: Any, seed: int, run: Run) -> Callable[[Array], Cuts]:
    if method == "ward" or method not in TREES:
        return lambda points: ward_cuts(points, run)
    keywords = {"n_jobs": run.threads} | ({} if beta is None else {"beta": beta})
    return lambda points: nested_cuts(
        build_tree(points, method, "euclidean", seed, **keywords).linkage
    )


def _scores(
    scored: Scored,
    verdict: Verdict,
    cluster: Callable[[Array], Cuts],
    generator: np.random.Generator,
    run: Run,
) -> dict[str, Array]:
    counts, n = np.array(verdict.counts), len(scored.rows)
    scores = {"k": counts, "silhouette": verdict.silhouettes}
    names = "calinski_harabasz", "davies_bouldin", "ess", "gap", "gap_se"
    scores |= {name: np.full(len(counts), np.nan) for name in names}
    if scored.components is None:
        return scores
    weights = scored.weights / scored.weights.mean()
    cuts = [np.zeros(n, np.int64), *verdict.cuts]
    ess, separation = np.array([scatter_of(scored.points, codes, weights) for codes in cuts]).T
    total, ess, scores["davies_bouldin"] = ess[0], ess[1:], separation[1:]
    scores["calinski_harabasz"] = calinski_harabasz(ess, total, counts, scored.whole_weight)
    with np.errstate(over="ignore", under="ignore"):
        scores["ess"] = np.ldexp(ess * (scored.whole_weight / n), -2 * scored.exponent)
    if scored.components.size:
        unexplained = max(total - np.sum(weights @ scored.components**2), 0.0)
        scores["gap"], scores["gap_se"] = gap_statistic(
            scored.components, ess, unexplained, verdict.counts, cluster, generator, run
        )
    return scores
