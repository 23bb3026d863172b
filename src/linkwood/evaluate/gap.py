"""The gap statistic: how much tighter the clusters are than those of uniform rows."""

from collections.abc import Callable, Sequence

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from .cuts import Cuts
from .scores import ess_of_cuts

_REFERENCES = 10
_ROWS, _ROWS_PER_CLUSTER = 400, 10  # which a linkage's plainest engine takes


def gap_statistic(
    coordinates: Array,
    ess: Array,
    unexplained: float,
    counts: Sequence[int],
    cluster: Callable[[Array], Cuts],
    generator: np.random.Generator,
    run: Run,
) -> tuple[Array, Array]:
    """Return the gap and its standard error, against uniform rows in the principal axes' box.

    `unexplained` is the sum of squares beyond the `coordinates`, which is taken as pure noise.
    The references of a long table have fewer rows, and their sums are scaled up.
    R. Tibshirani, G. Walther and T. Hastie, Estimating the number of clusters in a data set via
    the gap statistic, Journal of the Royal Statistical Society B 63, 2001.
    """
    n, widths = len(coordinates), np.ptp(coordinates, axis=0)
    noise = unexplained * (n - np.array(counts)) / (n - 1)
    size = min(n, max(_ROWS, _ROWS_PER_CLUSTER * counts[-1]))
    growth = np.maximum(n - np.array(counts), 1) / np.maximum(size - np.array(counts), 1)
    sums = np.empty((_REFERENCES, len(counts)))
    for draw in range(_REFERENCES):
        run.report("Clustering random tables", draw / _REFERENCES)
        points = generator.uniform(-0.5, 0.5, (size, len(widths))) * widths
        sums[draw] = growth * ess_of_cuts(points, cluster(points)(counts)) + noise
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(np.where(np.array(counts) < n, sums, np.nan))
        return logs.mean(axis=0) - np.log(ess), logs.std(axis=0) * np.sqrt(1 + 1 / _REFERENCES)
