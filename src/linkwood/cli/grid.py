"""The commands that cluster the cells of a grid: `sting`, `wavecluster` and `clique`."""

from typing import Annotated

from cyclopts import Parameter

from .options import File, Shared

_ADVICE = "A grid needs many rows and few columns: try --pca 2, or set --bins and --min-density."
_Bins = Annotated[int | None, Parameter(help="The intervals that each column is cut into.")]
_RowsPerCell = Annotated[
    float | None, Parameter(help="The rows per cell from which a region belongs to a cluster.")
]


def sting(
    file: File,
    /,
    *,
    bins: _Bins = None,
    min_density: _RowsPerCell = None,
    radius: int | None = None,
    shared: Shared = Shared(),
) -> None:
    """STING: dense regions of any shape, in two or three columns.

    Parameters
    ----------
    radius
        Average the density over the cells within this many steps.
    """
    from .fitting import cluster
    from .suggestions import grid_settings

    own = {"bins": bins, "min_density": min_density, "radius": radius}
    cluster("STING", file, shared, own, suggest=grid_settings, advice=_ADVICE)


def wavecluster(
    file: File,
    /,
    *,
    bins: _Bins = None,
    min_density: _RowsPerCell = None,
    wavelet: str | None = None,
    level: int | None = None,
    shared: Shared = Shared(),
) -> None:
    """WaveCluster: dense regions at a chosen resolution, in two or three columns.

    Parameters
    ----------
    wavelet
        Any discrete wavelet of PyWavelets, such as haar or db2.
    level
        How many times the resolution is halved.
    """
    from .fitting import cluster
    from .suggestions import grid_settings

    own = {"bins": bins, "min_density": min_density, "wavelet": wavelet, "level": level}
    cluster("WaveCluster", file, shared, own, suggest=grid_settings, advice=_ADVICE)


def clique(
    file: File,
    /,
    *,
    bins: _Bins = None,
    min_density: float | None = None,
    max_dimensions: int | None = None,
    shared: Shared = Shared(),
) -> None:
    """CLIQUE: clusters that exist in only a few of many columns, described by ranges.

    Parameters
    ----------
    min_density
        A cell is dense if it holds more than this share of the rows.
    max_dimensions
        The most columns that a cluster may span.
    """
    from .fitting import cluster
    from .suggestions import clique_settings

    own = {"bins": bins, "min_density": min_density, "max_dimensions": max_dimensions}
    advice = "Try fewer --bins, or a low --min-density."
    cluster("CLIQUE", file, shared, own, suggest=clique_settings, advice=advice)
