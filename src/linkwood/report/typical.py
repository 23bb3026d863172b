"""The typical rows of the first clusters, and of as many other cuts as are quick to do."""

from typing import Any

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .._validate import is_sparse
from ..evaluate.typical import MOST_COMPARED, most_central
from ..models.tree_cut import TreeCut
from ..tree.tree import Tree
from .grouping import Grouping

_ROWS_NAMED = 3
# Work is counted roughly, in passes over a cell.
_MOST_WORK = 200_000_000
_WORK_PER_CLUSTER = 40_000
_WORK_PER_CALLED_PAIR = 2000
_WITH_MEANS = (None, "euclidean", "sqeuclidean", "cosine", "correlation")


def typical_of(
    result: Any, data: Any, metric: Any, grouping: Grouping, weights: Array, run: Run
) -> tuple[dict[str, Array], list[str]]:
    """Return the page's content, and a sentence on any clusters that it leaves out."""
    at_first, in_cuts = grouping.first_clusters(), grouping.clusters_from_top()
    at_first = at_first[np.argsort(at_first[:, 0] - at_first[:, 1], kind="stable")]
    first_done, cuts_done = (_affordable(spans, data, metric) for spans in (at_first, in_cuts))
    first_done = min(max(first_done, 1), len(at_first))
    spans = np.unique(np.vstack([at_first[:first_done], in_cuts[:cuts_done]]), axis=0)
    members = {
        (first, end): rows[weights[rows] > 0]
        for first, end in spans[spans[:, 1] - spans[:, 0] > 1].tolist()
        if weights[rows := np.sort(grouping.order[first:end])].any()
    }
    options = _metric_options(result, metric)
    found = most_central(data, metric, options, [*members.values()], weights, _ROWS_NAMED, run)
    table = np.full((len(members), 2 + _ROWS_NAMED), -1, np.int32)
    for line, span, rows in zip(table, members, found):
        line[: 2 + len(rows)] = *span, *rows

    named = []
    if first_done < len(at_first) or cuts_done < len(in_cuts):
        which = f"the {first_done:,} largest" if first_done < len(at_first) else "the"
        named.append(f"Typical rows are named for {which} clusters that the page opens with")
        named += [f"for cuts into up to {(cuts_done + 1) // 2:,}"] * (cuts_done > 2)
    content = {"first": table[:, 0], "end": table[:, 1], "rows": table[:, 2:]}
    return content, [f"{', and '.join(named)}."] if named else []


def _affordable(spans: Array, data: Any, metric: Any) -> int:
    """Return how many of these clusters can be done within the limit of work."""
    sizes = (spans[:, 1] - spans[:, 0]).astype(np.float64)
    shape, pairs = np.shape(data), np.minimum(sizes, MOST_COMPARED) ** 2
    if callable(metric):
        work = pairs * _WORK_PER_CALLED_PAIR
    elif metric == "precomputed":
        work = pairs * 2
    elif is_sparse(data):
        work = pairs * (1 + data.nnz / shape[0] / 16) + shape[1]
    else:
        work = sizes * (shape[1] + 8) if metric in _WITH_MEANS else pairs * (1 + shape[1] / 16)
    work = np.where(sizes > 1, work + _WORK_PER_CLUSTER, 0)
    return int(np.searchsorted(work.cumsum(), _MOST_WORK, "right"))


def _metric_options(result: Any, metric: Any) -> dict[str, Any]:
    options, result = {}, result.tree_ if isinstance(result, TreeCut) else result
    if isinstance(result, Tree) and metric == result.metric:
        options = result.metric_options
    elif hasattr(result, "metric") and metric == result.metric:
        options = dict(getattr(result, "metric_params", None) or {})
        if metric == "minkowski" and getattr(result, "p", None) is not None:
            options["p"] = result.p
    return options | {"missing": "pairwise"}
