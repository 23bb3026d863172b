"""What each kind of clusterer needs to place new rows, under names that outlast its internals.

These modules alone touch the estimators' private attributes.
"""

from .base import Kind
from .densities import Denclue, NearestRow
from .grids import Clique, DenseCells, Sting
from .hierarchies import Birch, Cure, Linked
from .partitions import Means, Medoids

# A file can name these classes of linkwood, and no others.
KINDS: dict[str, Kind] = {
    "TreeCut": Linked(),
    "AgglomerativeClustering": Linked(),
    "DivisiveClustering": Linked(),
    "Chameleon": Linked(),
    "Birch": Birch(),
    "CURE": Cure(),
    "KMeans": Means(),
    "KMedoids": Medoids(),
    "CLARANS": Medoids(),
    "DBSCAN": NearestRow(),
    "OPTICS": NearestRow(),
    "DensityPeaks": NearestRow(),
    "DENCLUE": Denclue(),
    "STING": Sting(),
    "WaveCluster": DenseCells(),
    "CLIQUE": Clique(),
}


def kind_of(clusterer: object) -> Kind:
    for base in type(clusterer).__mro__:
        if base.__module__.startswith("linkwood.") and base.__name__ in KINDS:
            return KINDS[base.__name__]
    raise ValueError(f"a model needs one of linkwood's estimators, not {type(clusterer).__name__}")
