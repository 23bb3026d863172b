"""The course of every command whose algorithm is an estimator."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.utils import get_tags

import linkwood

from .._validate import is_sparse
from .distributed import Distribution
from .job import Job
from .options import Measure, Shared, given


def cluster(
    name: str,
    file: Path,
    shared: Shared,
    own: Mapping[str, Any],
    measure: Measure | None = None,
    weights: str | None = None,
    *,
    k: int | str | None = None,
    seed: int | None = None,
    fixed: Mapping[str, Any] | None = None,
    suggest: Callable[[Job, Any, Mapping[str, Any]], Mapping[str, Any]] | None = None,
    advice: str | None = None,
    distribution: Distribution | None = None,
) -> None:
    """Fit the estimator of this `name` to a file, and deliver.

    `own` holds the command's flags by the estimator's keywords, None where they were not given;
    `suggest` may fill those from the data. `fixed` holds parameters that are no flags.
    `advice` is shown if fewer than two clusters are found.
    """
    model = getattr(linkwood, name)(**given(**own), **fixed or {})
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    model._validate_params()

    def describe(count: Any, suggested: Mapping[str, Any], found: int) -> dict[str, Any]:
        settings = given(k=count) | {keyword: _value_used(model, keyword) for keyword in own}
        settings = given(**settings, seed=seed)
        left_open = [keyword for keyword in own if getattr(model, keyword) in (None, "auto")]
        chosen = (
            ["k"] * (k == "auto") + [*suggested] + [each for each in left_open if each in settings]
        )
        findings: dict[str, Any] = {"method": name, "settings": settings, "chosen": chosen}
        if found < 2 and count is None:
            findings["advice"] = advice
        return findings

    if distribution is not None and distribution.is_wanted(file):
        if k == "auto":
            raise ValueError("the number of clusters is not chosen on a cluster: give -k")
        if str(file) == "-":
            raise ValueError("workers cannot read standard input: give Parquet files")
        from .folders import SpreadJob

        spread = SpreadJob(model.set_params(**given(n_clusters=k)), file, shared, measure, weights)
        return spread.run(distribution, partial(describe, k, {}))

    job = Job(file, shared, measure, weights)
    job.check_count(k)
    if is_sparse(job.data) and not get_tags(model).input_tags.sparse:
        raise ValueError(f"{name} takes no sparse matrix: add --pca N, or use tree or kmeans")
    model.set_params(**_distance_parameters(job, model), **job.resources)
    with job.file_terms():
        suggested = suggest(job, model, own) if suggest else {}
    suggested = {keyword: value for keyword, value in suggested.items() if own[keyword] is None}
    count = job.choose_count(model, seed or 0) if k == "auto" else k
    model.set_params(**given(n_clusters=count), **suggested, progress=True)
    with job.file_terms():
        model.fit(job.data, **given(sample_weight=job.dataset.weights))

    findings = describe(count, suggested, model.labels_.max() + 1)
    job.deliver(model, model.labels_, findings | {"details": _details(model, job)})


def _distance_parameters(job: Job, model: Any) -> dict[str, Any]:
    options = dict(job.metric_options)
    missing = options.pop("missing", None) if hasattr(model, "missing") else None
    return given(metric=job.metric, missing=missing, metric_params=options or None)


def _value_used(model: Any, keyword: str) -> Any:
    """Return a parameter as the fit settled it, or None if it has no single finite value."""
    value = getattr(model, keyword)
    if value in (None, "auto"):
        value = getattr(model, f"{keyword}_", None)
    if keyword == "bins" and value is None:
        value = max(len(edges) - 1 for edges in model.edges_)
    if value == math.inf:
        return None
    return value.item() if hasattr(value, "item") else value


def _details(model: Any, job: Job) -> list[dict[str, Any]]:
    """Return for each cluster what only this method knows of it."""
    for attribute, key in ("medoid_indices_", "medoid"), ("center_indices_", "peak"):
        if hasattr(model, attribute):
            return [{key: job.dataset.name(row)} for row in getattr(model, attribute)]
    subspaces = getattr(model, "clusters_", ())
    return [{"description": cluster.description} for cluster in subspaces]
