"""Sums of Euclidean distances between wide rows, by matrix products."""

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import Run, spans

LEAST_COLUMNS = 96  # with fewer, tiles of differences are as fast
_BLOCK = 512
_LEAST_SURE = 1e-3  # of two rows' squared lengths: a smaller square has lost too many digits
_MOST_UNSURE = 4 * _BLOCK


def row_squares(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def sums_by_products(points: Array, members: Array, run: Run) -> Array | None:
    """Return `members` times the matrix of distances, or None if too many pairs lie so close,
    for their distance from the mean, that products cannot measure them."""
    centred = points - points.mean(axis=0)
    halves = row_squares(centred) / 2
    sums, blocks = np.zeros(members.shape), [slice(*span) for span in spans(len(points), _BLOCK)]
    for done, first in enumerate(blocks):
        for second in blocks[done:]:
            run.report("Summing distances", 1 - (1 - done / len(blocks)) ** 2)
            table = centred[first] @ centred[second].T
            np.subtract(halves[first, None], table, out=table)
            table += halves[second]  # half the squared distances
            doubt = 2 * _LEAST_SURE * max(halves[first].max(), halves[second].max())
            if table.min() < doubt:
                i, j = np.nonzero(table < doubt)
                if len(i) > _MOST_UNSURE:
                    return None
                gaps = points[first][i] - points[second][j]
                table[i, j] = row_squares(gaps) / 2
            np.sqrt(table, out=table)
            sums[:, second] += members[:, first] @ table
            if second != first:
                sums[:, first] += members[:, second] @ table.T
    return sums * np.sqrt(2)
