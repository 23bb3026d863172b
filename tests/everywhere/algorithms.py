"""Every algorithm behind one call, and tables whose right clusters are known."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

import linkwood as lw

GROUPS = 3
STEP = 2.0**-20  # values are multiples of it below 16, so float32 and an offset of 1e9 hold them
METHODS = (
    *("single", "complete", "average", "weighted", "ward", "ward.D", "ess", "centroid", "median"),
    *("pairwise-median", "flexible"),
)


class Outcome(NamedTuple):
    labels: np.ndarray | None = None
    predicted: np.ndarray | None = None  # for the fitted rows
    lengths: np.ndarray | None = None  # heights or distances


class Algorithm(NamedTuple):
    # Given the data, the number of clusters and the data's unit of length.
    run: Callable[..., Outcome]
    power: int = 1  # of the unit, in the lengths
    takes_count: bool = True
    sheds_outliers: bool = False  # they join the nearest cluster
    grid: bool = False


def _tree(build, method, data, k, unit, **options):
    tree = build(data, method, **options)
    return Outcome(tree.cut(k), lengths=tree.linkage[:, 2])


def _estimator(make, data, k, unit, **options):
    model = make(k, unit).set_params(**options).fit(data)
    return Outcome(model.labels_, model.predict(data))


def _counted(name, sheds_outliers=False, **settings):
    def make(k, unit):
        model = getattr(lw, name)(n_clusters=k, **settings)
        return model.set_params(random_state=0) if hasattr(model, "random_state") else model

    return Algorithm(partial(_estimator, make), sheds_outliers=sheds_outliers)


def _uncounted(make, grid=False):
    return Algorithm(partial(_estimator, lambda k, unit: make(unit)), takes_count=False, grid=grid)


def _pdist(data, k, unit, **options):
    return Outcome(lengths=lw.pdist(data, **options))


def _cdist(data, k, unit, **options):
    return Outcome(lengths=lw.cdist(data, data[:200], **options).ravel())


ALGORITHMS = {
    **{
        method: Algorithm(partial(_tree, lw.agglomerate, method), 2 if method == "ess" else 1)
        for method in METHODS
    },
    "midpoint": Algorithm(partial(_tree, lw.agglomerate, "midpoint", metric="minkowski", p=3)),
    "diana": Algorithm(partial(_tree, lw.divide, "diana")),
    "bisecting-kmeans": Algorithm(partial(_tree, lw.divide, "bisecting-kmeans", random_state=0)),
    "pdist": Algorithm(_pdist),
    "cdist": Algorithm(_cdist),
    **{
        name: _counted(name)
        for name in (
            *("AgglomerativeClustering", "DivisiveClustering", "Birch"),
            *("KMeans", "KMedoids", "CLARANS"),
        )
    },
    "DensityPeaks": _counted("DensityPeaks", sheds_outliers=True),
    "CURE": _counted("CURE", sheds_outliers=True),
    "Chameleon": _counted("Chameleon", sheds_outliers=True),
    "DBSCAN": _uncounted(lambda unit: lw.DBSCAN(2 * unit)),
    "OPTICS": _uncounted(lambda unit: lw.OPTICS(min_cluster_size=0.25, xi=0.5)),
    "DENCLUE": _uncounted(lambda unit: lw.DENCLUE(unit)),
    "STING": _uncounted(lambda unit: lw.STING(), grid=True),
    "WaveCluster": _uncounted(lambda unit: lw.WaveCluster(), grid=True),
    "CLIQUE": _uncounted(lambda unit: lw.CLIQUE(), grid=True),
}


@cache
def groups(rows, columns):
    """Return rows in groups about 1 wide and 10 apart, and each row's group."""
    rng = np.random.default_rng(0)
    group = np.arange(rows) % GROUPS
    corners = np.zeros((GROUPS, columns))
    corners[:, :2] = [[0, 0], [10, 3], [3, 12]]
    values = corners[group] + rng.random((rows, columns)) / np.sqrt(columns)
    values = np.round(values / STEP) * STEP
    values.setflags(write=False)
    return values, group
