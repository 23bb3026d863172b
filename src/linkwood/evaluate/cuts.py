"""The clusterings that are compared, one for each k, as labels of the scored rows."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run
from ..hierarchy.agglomerative import incidental_ward
from ..tree.cut import apply_cut, ceilings_of

# Given counts of clusters that ascend, it returns labels for each.
Cuts: TypeAlias = Callable[[Sequence[int]], list[Array]]


def nested_cuts(linkage: Array, rows: Array | slice = slice(None)) -> Cuts:
    """Cut a tree as `Tree.cut` does, with one pass over its leaves for all the counts."""
    n = len(linkage) + 1
    merges = np.argsort(ceilings_of(linkage), kind="stable")

    def cuts(counts: Sequence[int]) -> list[Array]:
        undone, kept = merges[n - counts[-1] :], np.ones(n - 1, bool)
        kept[undone] = False
        finest, tops = apply_cut(linkage, kept)
        finest, found = finest[rows], {len(tops): tops}
        for merge in undone.tolist():
            joined = (tops == linkage[merge, 0]) | (tops == linkage[merge, 1])
            found[counts[-1] - len(found)] = tops = np.where(joined, n + merge, tops)
        present = np.bincount(finest, minlength=len(tops)) > 0
        finest = (present.cumsum() - 1)[finest]
        return [np.unique(found[k][present], return_inverse=True)[1][finest] for k in counts]

    return cuts


def ward_cuts(points: Array, run: Run) -> Cuts:
    silent = Run(run.threads)
    return nested_cuts(incidental_ward(points, None, silent, rows_on_matrix=5000).linkage)
