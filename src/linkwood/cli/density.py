"""The commands that find dense regions: `dbscan`, `optics`, `peaks` and `denclue`."""

from typing import Annotated, Any, Literal

from cyclopts import Parameter

from .distributed import Distribution
from .options import SEED, Count, File, Measure, Seed, Shared, Switch, Weights

_Neighbours = Annotated[
    int | None, Parameter(help="The rows, itself included, that make a row's surroundings dense.")
]


def dbscan(
    file: File,
    /,
    *,
    eps: float | Literal["auto"] = "auto",
    min_samples: _Neighbours = None,
    measure: Measure = Measure(),
    weights: Weights = None,
    shared: Shared = Shared(),
    distribution: Distribution = Distribution(),
) -> None:
    """DBSCAN: clusters of any shape and similar density, among noise.

    Parameters
    ----------
    eps
        The radius of a row's surroundings.
    """
    if weights and eps == "auto":
        raise ValueError("a radius cannot be chosen for weighted rows: give --eps with --weights")
    from .fitting import cluster
    from .suggestions import dbscan_settings

    own = {"eps": eps, "min_samples": min_samples}
    suggest = dbscan_settings if eps == "auto" else None
    advice = "A smaller --eps splits clusters, and a larger one leaves less noise."
    cluster(
        "DBSCAN",
        file,
        shared,
        own,
        measure,
        weights,
        suggest=suggest,
        advice=advice,
        distribution=distribution,
    )


def optics(
    file: File,
    /,
    *,
    min_samples: _Neighbours = None,
    xi: float | None = None,
    min_cluster_size: int | None = None,
    eps: float | None = None,
    max_eps: float | None = None,
    measure: Measure = Measure(),
    shared: Shared = Shared(),
) -> None:
    """OPTICS: clusters of unequal density, as the valleys of a reachability plot.

    Parameters
    ----------
    xi
        How steep a valley's walls must be, from 0 to 1.
    min_cluster_size
        The fewest rows in a valley.
    eps
        Instead of seeking valleys, cut the plot at this level, as DBSCAN would.
    max_eps
        Rows farther apart are not neighbours. This saves time on long tables.
    """
    if eps is not None and (xi is not None or min_cluster_size is not None):
        raise ValueError("--eps cuts at one level, so it takes neither --xi nor --min-cluster-size")
    from .fitting import cluster
    from .suggestions import optics_settings

    valleys = {"xi": xi, "min_cluster_size": min_cluster_size}
    own = {"min_samples": min_samples, "max_eps": max_eps}
    own |= valleys if eps is None else {"eps": eps}
    fixed = {} if eps is None else {"cluster_method": "dbscan"}
    suggest = optics_settings if eps is None and min_samples is None else None
    advice = "--plot shows the valleys; a smaller --min-samples or --xi finds more of them."
    cluster("OPTICS", file, shared, own, measure, fixed=fixed, suggest=suggest, advice=advice)


def peaks(
    file: File,
    /,
    *,
    k: Count = None,
    min_rho: float | None = None,
    min_delta: float | None = None,
    cutoff: float | None = None,
    kernel: Literal["gaussian", "cutoff"] | None = None,
    halo: Switch = False,
    seed: Seed = SEED,
    measure: Measure = Measure(),
    shared: Shared = Shared(),
) -> None:
    """Density peaks: a cluster around each row that is dense and far from any denser one.

    Parameters
    ----------
    min_rho
        Instead of -k, take as centres the rows at least this dense.
    min_delta
        Instead of -k, take as centres the rows at least this far from any denser row.
    cutoff
        The distance over which density is measured.
    kernel
        Whether neighbours fade with distance, or count in full up to the cutoff.
    halo
        Give each cluster's fringe the label -1.
    """
    if k is not None and (min_rho is not None or min_delta is not None):
        raise ValueError("give either -k or the thresholds --min-rho and --min-delta, not both")
    from .fitting import cluster

    own: dict[str, Any] = {"cutoff": cutoff, "kernel": kernel, "halo": halo}
    own |= {"min_rho": min_rho, "min_delta": min_delta}
    # Without a count it reads one off its own decision graph.
    count = None if k == "auto" else k
    advice = "--plot draws the decision graph, on which centres stand out."
    cluster("DensityPeaks", file, shared, own, measure, k=count, seed=seed, advice=advice)


def denclue(
    file: File,
    /,
    *,
    bandwidth: float | None = None,
    min_density: float | None = None,
    shared: Shared = Shared(),
) -> None:
    """DENCLUE: the hills of a smooth density, in few columns.

    Parameters
    ----------
    bandwidth
        How far the density is smoothed.
    min_density
        Lower hills are noise, and hills joined above this probability density are one cluster.
    """
    from .fitting import cluster

    own = {"bandwidth": bandwidth, "min_density": min_density}
    advice = "A smaller --bandwidth finds more hills. With many columns, try --pca 2."
    cluster("DENCLUE", file, shared, own, advice=advice)
