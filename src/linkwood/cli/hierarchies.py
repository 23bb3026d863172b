"""The commands that build a tree over summaries of the rows: `birch`, `cure` and `chameleon`."""

from .distributed import Distribution
from .options import SEED, Count, File, Measure, Seed, Shared, Switch


def birch(
    file: File,
    /,
    *,
    k: Count = None,
    threshold: float | None = None,
    max_leaves: int | None = None,
    branching_factor: int | None = None,
    seed: Seed = SEED,
    shared: Shared = Shared(),
    distribution: Distribution = Distribution(),
) -> None:
    """BIRCH: compact clusters in very long tables, from one pass that summarises the rows.

    Parameters
    ----------
    threshold
        The greatest radius of a summary.
    max_leaves
        The most summaries to keep. The threshold grows to meet it.
    branching_factor
        The most entries in a node of the tree of summaries.
    """
    from .fitting import cluster

    own = {"threshold": threshold, "max_leaves": max_leaves, "branching_factor": branching_factor}
    cluster("Birch", file, shared, own, k=k or "auto", seed=seed, distribution=distribution)


def cure(
    file: File,
    /,
    *,
    k: Count = None,
    n_representatives: int | None = None,
    shrink: float | None = None,
    sample_size: int | None = None,
    n_partitions: int | None = None,
    keep_outliers: Switch = False,
    seed: Seed = SEED,
    shared: Shared = Shared(),
) -> None:
    """CURE: stretched clusters, or ones of unequal size, among outliers.

    Parameters
    ----------
    n_representatives
        The rows that stand for each cluster. More follow a shape more closely.
    shrink
        How far they move towards their cluster's mean, from 0 to 1.
    sample_size
        The rows that are merged. The others join the nearest representative.
    n_partitions
        The parts of the sample that are first merged on their own.
    keep_outliers
        Let even lone rows be clusters.
    """
    from .fitting import cluster

    own = {"n_representatives": n_representatives, "shrink": shrink}
    own |= {"sample_size": sample_size, "n_partitions": n_partitions}
    fixed = {"remove_outliers": not keep_outliers}
    cluster("CURE", file, shared, own, k=k or "auto", seed=seed, fixed=fixed)


def chameleon(
    file: File,
    /,
    *,
    k: Count = None,
    n_neighbors: int | None = None,
    alpha: float | None = None,
    n_parts: int | None = None,
    min_cluster_size: int | None = None,
    seed: Seed = SEED,
    measure: Measure = Measure(),
    shared: Shared = Shared(),
) -> None:
    """CHAMELEON: clusters of any shape and density, from a graph of nearest neighbours.

    Parameters
    ----------
    n_neighbors
        The neighbours that each row is joined to. Thin curves need few.
    alpha
        How much the closeness of two clusters counts, beside the number of their links.
    n_parts
        The parts that the graph is cut into before merging.
    min_cluster_size
        Smaller groups do not count as clusters.
    """
    from .fitting import cluster

    own = {"n_neighbors": n_neighbors, "alpha": alpha}
    own |= {"n_parts": n_parts, "min_cluster_size": min_cluster_size}
    cluster("Chameleon", file, shared, own, measure, k=k or "auto", seed=seed)
