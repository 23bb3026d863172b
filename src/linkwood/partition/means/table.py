"""The whole table of distances from rows to centres."""

from typing import Any

import numpy as np

from ..._runtime.kernel import Array, kernel
from ..._runtime.lanes import WIDTH
from ..._runtime.run import Run, spans_by_work
from ..._validate import read_only
from ...distance.filling import fill_table
from ...distance.formulas import Euclidean, SquaredEuclidean
from ...distance.pairs import TILE_ROWS, point_pairs
from .points import Points
from .rows import Centres, CsrRows

# A difference of products that is a smaller share of them than this has lost too many bits.
_TRUSTED_SHARE = 2.0**-10


def distance_table(points: Points, centres: Centres, cosine: bool, dtype: Any, run: Run) -> Array:
    """Return Euclidean distances or, for unit vectors, cosine distances, in the user's units."""
    k = len(centres.values)
    purpose = f"A table of {points.n:,} x {k:,} distances"
    run.require(points.n * k * np.dtype(dtype).itemsize, purpose, "Pass fewer rows at a time.")
    table = np.empty((points.n, k), np.float64 if points.exponent else dtype)
    source = points.rows
    if isinstance(source, CsrRows):
        by_column = np.ascontiguousarray(centres.values.T)

        def fill(start: int, stop: int) -> None:
            block = points.matrix[start:stop] @ by_column
            _square_from_products(source, centres, start, block)
            table[start:stop] = block / 2 if cosine else np.sqrt(block, out=block)

    else:
        formula = SquaredEuclidean(0.5) if cosine else Euclidean()
        to_centres = point_pairs(formula, read_only(centres.values))

        def fill(start: int, stop: int) -> None:
            rows = read_only(np.asarray(points.matrix[start:stop], np.float64))
            fill_table(to_centres._replace(points=rows), 0, k, table[start:stop])

    work = (k + WIDTH) * (points.cells_per_row + 8) / 4
    run.map(fill, spans_by_work(points.n, work, TILE_ROWS), "Computing distances")
    return points.unscaled(table).astype(dtype, copy=False) if points.exponent else table


@kernel
def _square_from_products(rows: CsrRows, centres: Centres, first_row: int, block: Array) -> None:
    for position in range(len(block)):
        row, norm = first_row + position, 0.0
        for entry in range(rows.row_start[row], rows.row_start[row + 1]):
            norm += rows.entries[entry] * rows.entries[entry]
        for centre in range(block.shape[1]):
            norms = norm + centres.norms[centre, 0]
            squared = norms - 2.0 * block[position, centre]
            if squared < _TRUSTED_SHARE * norms:
                squared = rows.squared_distance(row, centres, centre)
            block[position, centre] = squared
