"""Write tiles of distances into a matrix, on all threads."""

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.lanes import WIDTH
from .._runtime.run import Run, spans_by_work
from .pairs import TILE_COLUMNS, TILE_ROWS, Pairs, new_tile

STAGE = "Computing distances"
Block = tuple[int, int, int, int]  # top, bottom, left, right


def blocks_of(rows: int, columns: int, work_per_pair: int) -> list[Block]:
    strips = spans_by_work(rows, max(columns, 4 * WIDTH) * work_per_pair, TILE_ROWS)
    # One strip of a large matrix could keep Ctrl-C waiting.
    bands = spans_by_work(columns, TILE_ROWS * work_per_pair / 4, 8 * WIDTH)
    return [(*strip, *band) for strip in strips for band in bands]


def fill_matrix(
    pairs: Pairs,
    work_per_pair: int,
    rows: Array,
    columns: int,
    upper: bool,
    row_start: Array,
    out: Array,
    run: Run,
) -> None:
    """Set out[row_start[i] + j] for each of `rows`; with `upper`, only where j > i."""

    def fill(top: int, bottom: int, left: int, right: int) -> None:
        _copy_tiles(pairs, rows[top:bottom], left, right, upper, row_start, new_tile(), out)

    blocks = blocks_of(len(rows), columns, work_per_pair)
    run.map(fill, [block for block in blocks if not upper or block[0] < block[3]], STAGE)


def fill_table(pairs: Pairs, left: int, right: int, table: Array) -> None:
    """Set table[i, j], which is C-ordered, for each of its rows and some columns j."""
    rows = np.arange(len(table))
    row_start = rows * table.shape[1]
    _copy_tiles(pairs, rows, left, right, False, row_start, new_tile(), table.ravel())


@kernel
def _copy_tiles(
    pairs: Pairs,
    rows: Array,
    left: int,
    right: int,
    upper: bool,
    row_start: Array,
    tile: Array,
    out: Array,
) -> None:
    for first in range(0, len(rows), TILE_ROWS):
        strip = rows[first : first + TILE_ROWS]
        diagonal = strip[0] // WIDTH * WIDTH if upper else 0
        for start in range(max(left, diagonal), right, TILE_COLUMNS):
            stop = min(start + TILE_COLUMNS, right)
            pairs.fill_tile(strip, start, stop, upper, tile)
            for r in range(len(strip)):
                begin = min(max(start, strip[r] + 1), stop) if upper else start
                source = tile[r, begin - start : stop - start]
                target = out[row_start[strip[r]] + begin :]
                for offset in range(len(source)):
                    target[offset] = source[offset]
