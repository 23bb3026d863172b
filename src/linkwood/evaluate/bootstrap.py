"""How firmly the columns support each branch of a tree.

H. Shimodaira, An approximately unbiased test of phylogenetic tree selection, Systematic Biology
51, 2002; R. Suzuki and H. Shimodaira, Pvclust, Bioinformatics 22, 2006.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.run import Progress, Run, spans
from ..distance.metrics import canonical_metric
from ..tree.cut import whole_number
from ..tree.layout import layout_of
from ..tree.tree import Tree
from .algorithms import build_tree
from .resampling import Resampler
from .sampling import generator_of

_SCALES = np.arange(5, 15) / 10
_WORK_PER_TASK = 2_000_000_000
_MOST_CELLS_PER_TASK = 4_000_000
_MOST_COLUMNS_FOR_REPEATS = 12
_LEAST_SCALES = 3  # at which a branch is neither all but sure nor all but absent
_ALL_BUT = 0.001


def bootstrap(
    X: Any,
    method: str = "ward",
    metric: Any = None,
    *,
    n_boot: int = 1000,
    scales: Iterable[float] | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    max_memory: float | str | None = None,
    progress: Progress = False,
    **options: Any,
) -> Tree:
    """Return the tree of the rows of `X`, with each merge's support under resampled columns.

    The tree's `support` is the share of resampled trees that hold the same cluster, and its `au`
    is the approximately unbiased p-value.

    Args:
        method: A linkage, diana or bisecting-kmeans.
        metric: Any metric that works from columns. `options` are those of `agglomerate`.
        n_boot: The number of trees at each scale.
        scales: The numbers of columns to draw, as multiples of the table's; by default 0.5 to
            1.4. With fewer than three distinct numbers `au` is NaN.
    """
    n_boot = whole_number("n_boot", n_boot)
    if (name := canonical_metric(metric)) in ("precomputed", "haversine"):
        raise ValueError(f"the bootstrap resamples columns, which metric {name!r} does not allow")
    seed = int(generator_of(random_state).integers(2**31))
    keywords = {key: value for key, value in options.items() if value is not None}
    if keywords.get("missing") == "error":
        del keywords["missing"]
    keywords["max_memory"] = max_memory
    tree = build_tree(X, method, metric, seed, n_jobs=n_jobs, **keywords)
    with Run(n_jobs, max_memory, progress) as run:
        resampler = Resampler(X, tree, keywords, seed, run)
        sizes = _sizes(scales, resampler.columns)
        hits, trials = _count_branches(tree, resampler, sizes, n_boot, seed, run)
    plain = sizes.searchsorted(resampler.columns)
    if not trials[plain]:
        cause = resampler.refusal or "some row has no direction"
        raise ValueError(f"no resampled table has all its distances defined: {cause}")
    used = trials > 0
    return Tree(
        tree.linkage,
        tree.names,
        method=tree.method,
        support=hits[plain] / trials[plain],
        au=unbiased_p_values(hits[used], trials[used], sizes[used] / resampler.columns),
        metric=tree.metric,
        metric_options=tree.metric_options,
    )


def _sizes(scales: Iterable[float] | None, columns: int) -> Array:
    if columns < 2:
        raise ValueError("the bootstrap resamples columns, so it needs at least 2, and better many")
    factors = _SCALES if scales is None else np.array(list(scales), np.float64)
    if not np.all((factors > 0) & (factors < np.inf)):
        raise ValueError(f"scales must be finite numbers above 0, not {factors.tolist()}")
    sizes = np.floor(factors * columns + 1e-9).astype(np.int64)
    return np.union1d(sizes[sizes > 0], [columns])


def _count_branches(
    tree: Tree, resampler: Resampler, sizes: Array, n_boot: int, seed: int, run: Run
) -> tuple[Array, Array]:
    """Return how many trees have each branch, as [size, merge], and how many trees there are."""
    branches, columns = _Branches(tree), resampler.columns

    def count(scale: int, start: int, stop: int) -> tuple[Array, int]:
        generator = np.random.default_rng([seed, sizes[scale], start])
        drawn = generator.integers(columns, size=(stop - start, sizes[scale]))
        draws = np.array([np.bincount(chosen, minlength=columns) for chosen in drawn])
        repeats = np.ones(len(draws), np.int64)
        if columns <= _MOST_COLUMNS_FOR_REPEATS:
            draws, repeats = np.unique(draws, axis=0, return_counts=True)
        hits, trials = np.zeros(tree.n_leaves - 1, np.int64), 0
        for times, linkage in zip(repeats.tolist(), resampler.linkages(draws)):
            if linkage is not None:
                branches.count(linkage, times, hits)
                trials += times
        return hits, trials

    cells = max(columns, tree.n_leaves**2 // 2)
    batch = max(min(_WORK_PER_TASK // resampler.work_per_tree, _MOST_CELLS_PER_TASK // cells), 1)
    hits, trials = np.zeros((len(sizes), tree.n_leaves - 1), np.int64), np.zeros(len(sizes))
    tasks = [(scale, *span) for scale in range(len(sizes)) for span in spans(n_boot, batch)]
    for start, stop in spans(len(tasks), 8 * run.threads):  # so that few counts wait to be added
        run.report("Resampling", start / len(tasks))
        for (scale, _, _), found in zip(tasks[start:stop], run.map(count, tasks[start:stop])):
            hits[scale] += found[0]
            trials[scale] += found[1]
    return hits, trials


class _Branches:
    """A tree's clusters as spans of its leaf order, which another tree's are looked up in.

    W. H. E. Day, Optimal algorithms for comparing trees with labeled leaves, 1985.
    """

    def __init__(self, tree: Tree) -> None:
        n, (order, first) = tree.n_leaves, layout_of(tree.linkage)
        last, merges = first + tree.linkage[:, 3].astype(np.int64) - 1, np.arange(n - 1)
        self._spans = np.column_stack([np.append(order.argsort(), end) for end in (first, last)])
        # No two left children end at one leaf, and no two other nodes begin at one.
        is_left = np.isin(merges + n, tree.linkage[:, 0])
        self._merge_at = np.zeros((n, 2), np.int64)
        self._merge_at[first[~is_left], 0] = merges[~is_left]
        self._merge_at[last[is_left], 1] = merges[is_left]

    def count(self, linkage: Array, times: int, hits: Array) -> None:
        _count_shared(linkage, self._spans, self._merge_at, self._spans.copy(), times, hits)


@kernel
def _count_shared(
    linkage: Array, own: Array, merge_at: Array, spans: Array, times: int, hits: Array
) -> None:
    n = len(linkage) + 1
    for row in range(n - 1):
        left, right = int(linkage[row, 0]), int(linkage[row, 1])
        first, last = min(spans[left, 0], spans[right, 0]), max(spans[left, 1], spans[right, 1])
        spans[n + row, 0], spans[n + row, 1] = first, last
        if last - first + 1 == linkage[row, 3]:
            for merge in merge_at[first, 0], merge_at[last, 1]:
                if own[n + merge, 0] == first and own[n + merge, 1] == last:
                    hits[merge] += times
                    break


def unbiased_p_values(hits: Array, trials: Array, scales: Array) -> Array:
    """Fit z = v sqrt(r) + c / sqrt(r) to each branch's normal quantiles at the scales r, by
    weighted least squares, and return the upper tail beyond v - c."""
    from scipy.special import ndtr, ndtri

    if len(scales) < _LEAST_SCALES:
        return np.full(hits.shape[1], np.nan)
    shares = hits.T / trials
    usable = (shares > _ALL_BUT) & (shares < 1 - _ALL_BUT)
    fitted = usable.sum(axis=1) >= _LEAST_SCALES
    values = (shares.mean(axis=1) >= 0.5).astype(np.float64)
    shares = np.where(usable, shares, 0.5)[fitted]
    z = -ndtri(shares)
    weights = usable[fitted] * trials * np.exp(-z * z) / (shares * (1 - shares))
    design = np.column_stack([np.sqrt(scales), 1 / np.sqrt(scales)])
    normal = np.einsum("ms,si,sj->mij", weights, design, design)
    distance, curvature = np.linalg.solve(normal, ((weights * z) @ design)[..., None])[..., 0].T
    values[fitted] = ndtr(curvature - distance)
    return values
