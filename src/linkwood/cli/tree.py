"""`linkwood tree`: hierarchical clustering."""

import math
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from .distributed import Distribution
from .messages import NEEDS_COMPLETE_ROWS
from .options import (
    AT_LEAST_ONE,
    SEED,
    Count,
    Destination,
    File,
    Measure,
    Seed,
    Shared,
    Weights,
    given,
)

if TYPE_CHECKING:
    from ..tables.columns import Column
    from ..tree.tree import Tree
    from .job import Job

# Up to here the whole tree costs too little to stop early and go without its picture.
_ROWS_WORTH_STOPPING = 1000
_ROWS_SHOWN_WHOLE = 25
_BRANCHES_SHOWN = 6, 20

_Several = Annotated[int | None, Parameter(validator=AT_LEAST_ONE)]


def tree(
    file: File,
    /,
    *,
    k: Count = None,
    height: Annotated[
        float | None, Parameter(validator=validators.Number(gte=0, lt=math.inf))
    ] = None,
    min_size: _Several = None,
    method: str = "ward",
    beta: float | None = None,
    bootstrap: _Several = None,
    seed: Seed = SEED,
    measure: Measure = Measure(),
    weights: Weights = None,
    shared: Shared = Shared(),
    distribution: Distribution = Distribution(),
    merges: Destination = None,
    newick: Destination = None,
) -> None:
    """Build the exact tree of the rows, and cut it into clusters. Start here.

    Parameters
    ----------
    height
        Cut at this height instead: no merge within a cluster is higher.
    min_size
        Give the rows of smaller clusters the label -1.
    method
        The linkage: ward, single, complete, average, weighted, centroid, median, pairwise-median,
        midpoint, ess, flexible, ward.D, ward.D2 or mcquitty; or, from the top down, diana or
        bisecting-kmeans.
    beta
        The parameter of flexible linkage.
    bootstrap
        Find each branch's support, from this many resamplings of the columns at each scale.
    merges
        Write the table of merges.
    newick
        Write the tree in Newick format.
    """
    if k is not None and height is not None:
        raise ValueError("give either -k or --height, not both")
    _check_method(method, beta, weights, measure, shared)
    if bootstrap:
        _check_bootstrap(method, measure, shared)
    if is_distributed := distribution.is_wanted(file):
        _check_distributable(method, beta, bootstrap, measure)
        distribution.check_scheduler()

    from ..evaluate.algorithms import DIVISIVE
    from ..hierarchy.agglomerative import clusters_below
    from .job import Job

    kind: type[Job] = Job
    if file.is_dir():
        from .folders import GatheredJob

        kind = GatheredJob
    job = kind(file, shared, measure, weights, tables=[merges], others=[newick])
    job.check_count(k)
    settings = given(height=height, min_size=min_size, beta=beta, bootstrap=bootstrap)
    findings: dict[str, Any] = {"method": method, "settings": settings, "chosen": []}
    output = shared.output
    needs_tree = is_distributed or any(
        [merges, newick, bootstrap, output.plot, output.report, output.save]
    )
    can_stop = height is not None and not needs_tree and method not in DIVISIVE
    if can_stop and len(job) > _ROWS_WORTH_STOPPING:
        labels = job.call(clusters_below, height, method, min_size=min_size, beta=beta)
        job.deliver(None, labels, findings)
        return

    result = _build(job, method, beta, bootstrap, seed, distribution)
    if height is None:
        findings["chosen"] = [] if isinstance(k, int) else ["k"]
        settings["k"] = k if isinstance(k, int) else job.choose_count(result, seed)
    if findings["chosen"] or bootstrap or method == "bisecting-kmeans":
        settings["seed"] = seed
    cut = given(k=settings.get("k"), height=height, min_size=min_size)
    labels = result.cut(**cut)
    if bootstrap:
        nodes = result.subtrees(**cut)
        findings["details"] = [_support(node.support, node.au) for node in nodes]
    fewest, most = _BRANCHES_SHOWN
    count = int(labels.max()) + 1
    branches = len(job) if len(job) <= _ROWS_SHOWN_WHOLE else min(max(count, fewest), most)
    findings["tree"] = result.to_text(max_clusters=branches).splitlines()

    files: dict[Any, Any] = {}
    if merges:
        files[merges] = job.table_writer(merges, _merge_columns(result, job))
    if newick:
        files[newick] = lambda file: file.write(f"{result.to_newick()}\n".encode())
    job.deliver(result, labels, findings, files)


def _check_method(
    method: str, beta: float | None, weights: str | None, measure: Measure, shared: Shared
) -> None:
    from .._validate import unknown_name
    from ..evaluate.algorithms import DIVISIVE, TREES
    from ..hierarchy.methods import method_named

    if method not in TREES:
        raise unknown_name("method", method, TREES)
    if method not in DIVISIVE:
        method_named(method, beta)
    elif weights or beta is not None:
        raise ValueError(f"--method {method} takes neither --weights nor --beta")
    elif method == "bisecting-kmeans" and shared.choice.missing == "pairwise":
        raise ValueError(NEEDS_COMPLETE_ROWS)


def _check_bootstrap(method: str, measure: Measure, shared: Shared) -> None:
    from ..evaluate.algorithms import DIVISIVE

    if method in DIVISIVE:
        raise ValueError(f"--bootstrap is for the linkages, and not for --method {method}")
    if measure.name == "precomputed" or shared.preparation.pca:
        flag = "--pca" if shared.preparation.pca else "--distances"
        raise ValueError(f"--bootstrap resamples the table's columns, so it cannot go with {flag}")


def _check_distributable(
    method: str, beta: float | None, bootstrap: int | None, measure: Measure
) -> None:
    from ..evaluate.algorithms import DIVISIVE
    from ..hierarchy.distributable import check_method
    from ..hierarchy.methods import method_named

    if bootstrap:
        raise ValueError("--bootstrap cannot be distributed")
    if method in DIVISIVE:
        raise ValueError(f"method {method!r} cannot be distributed")
    check_method(method_named(method, beta), measure.name, {})


def _build(
    job: "Job",
    method: str,
    beta: float | None,
    bootstrap: int | None,
    seed: int,
    distribution: Distribution,
) -> "Tree":
    import linkwood

    from ..evaluate.algorithms import DIVISIVE

    if bootstrap:
        return job.call(linkwood.bootstrap, method, n_boot=bootstrap, random_state=seed, beta=beta)
    if method in DIVISIVE:
        return job.call(linkwood.divide, method, random_state=seed)
    with distribution.client(job.resources.get("n_jobs")) as client:
        return job.call(linkwood.agglomerate, method, beta=beta, client=client)


def _support(*values: float | None) -> dict[str, float | None]:
    """A single row is no branch, and has none."""
    known = (None if value is None or math.isnan(value) else float(value) for value in values)
    return dict(zip(("support", "au"), known))


def _merge_columns(result: "Tree", job: "Job") -> list["Column"]:
    """Return the merges, with the names of the sides that are single rows."""
    from ..tables.write import columns_of

    merges, names = result.merges(), job.dataset.names().to_series().reset_index(drop=True)
    for side in "left", "right":
        merges[f"{side}_name"] = names.astype("string").reindex(merges[side]).array
    return columns_of(merges)
