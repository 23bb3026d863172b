"""The commands that split rows around centres: `kmeans`, `kmedoids` and `clarans`."""

from typing import Literal

from .distributed import Distribution
from .options import SEED, Count, File, Geometry, Measure, Seed, Shared, Weights


def kmeans(
    file: File,
    /,
    *,
    k: Count = None,
    metric: Literal["euclidean", "cosine"] | None = None,
    init: Literal["k-means++", "random", "bounds"] | None = None,
    n_init: int = 10,
    max_iter: int | None = None,
    seed: Seed = SEED,
    weights: Weights = None,
    shared: Shared = Shared(),
    distribution: Distribution = Distribution(),
) -> None:
    """k-means: round clusters, each the rows nearest to its mean.

    Parameters
    ----------
    metric
        With cosine, only the rows' directions count.
    init
        How the first centres are drawn.
    n_init
        The number of starts, of which the best is kept.
    max_iter
        The most iterations for each start.
    """
    from .fitting import cluster

    own = {"init": init, "n_init": n_init, "max_iter": max_iter}
    cluster(
        "KMeans",
        file,
        shared,
        own,
        Geometry(metric),
        weights,
        k=k or "auto",
        seed=seed,
        distribution=distribution,
    )


def kmedoids(
    file: File,
    /,
    *,
    k: Count = None,
    method: Literal["fasterpam", "pam"] | None = None,
    seed: Seed = SEED,
    measure: Measure = Measure(),
    shared: Shared = Shared(),
) -> None:
    """k-medoids: a real row stands for each cluster, under any distance.

    Parameters
    ----------
    method
        pam is the classic and slower search, which gives the medoids of R.
    """
    from .fitting import cluster

    cluster("KMedoids", file, shared, {"method": method}, measure, k=k or "auto", seed=seed)


def clarans(
    file: File,
    /,
    *,
    k: Count = None,
    n_init: int | None = None,
    max_neighbors: int | None = None,
    seed: Seed = SEED,
    measure: Measure = Measure(),
    shared: Shared = Shared(),
) -> None:
    """CLARANS: medoids by random search, with as much effort as you allow.

    Parameters
    ----------
    n_init
        The number of searches, of which the best is kept.
    max_neighbors
        End a search when this many swaps in a row have not helped.
    """
    from .fitting import cluster

    own = {"n_init": n_init, "max_neighbors": max_neighbors}
    cluster("CLARANS", file, shared, own, measure, k=k or "auto", seed=seed)
