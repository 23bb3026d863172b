"""How kernels read distances, wherever they come from: one pair, or a tile of pairs."""

from typing import NamedTuple, Protocol

import numpy as np

from .._runtime.kernel import Array, kernel, struct, unsigned
from .._runtime.lanes import WIDTH, aligned_empty, load, maximum, prefetch, spread, store
from .formulas import Formula, fold

TILE_ROWS = 32
TILE_COLUMNS = 512
_ROWS_AHEAD = 8


class Pairs(Protocol):
    def between(self, i: int, j: int) -> float: ...

    def fill_tile(self, rows: Array, start: int, stop: int, upper: bool, tile: Array) -> None:
        """Set tile[r, j - start] to the distance from rows[r] to j, for j in range(start, stop).

        `start` is a multiple of WIDTH. With `upper`, only the cells with j > rows[r] are needed.
        """


def new_tile() -> Array:
    # The spare lanes keep the rows from falling into the same cache sets.
    return np.zeros((TILE_ROWS, TILE_COLUMNS + WIDTH))


@struct
class PointPairs(NamedTuple):
    formula: Formula
    points: Array
    panels: Array  # the points again, as [group, column, lane]

    def between(self, i: int, j: int) -> float:
        return self.formula.finish(fold(self.formula, self.points, i, j))

    def fill_tile(self, rows: Array, start: int, stop: int, upper: bool, tile: Array) -> None:
        formula, points, panels = self
        last = len(rows) - 1
        for offset in range(0, stop - start, WIDTH):
            group = (start + offset) // WIDTH
            # Four rows at once keep the arithmetic units busy and their sums in registers.
            for r0 in range(0, len(rows), 4):
                r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
                i0, i1, i2, i3 = rows[r0], rows[r1], rows[r2], rows[r3]
                s0 = s1 = s2 = s3 = formula.start(spread(0.0, load(panels, group, 0, 0)))
                for column in range(points.shape[1]):
                    others = load(panels, group, column, 0)
                    s0 = formula.add(s0, points[i0, column], others, column)
                    s1 = formula.add(s1, points[i1, column], others, column)
                    s2 = formula.add(s2, points[i2, column], others, column)
                    s3 = formula.add(s3, points[i3, column], others, column)
                store(formula.finish(s0), tile, r0, offset)
                store(formula.finish(s1), tile, r1, offset)
                store(formula.finish(s2), tile, r2, offset)
                store(formula.finish(s3), tile, r3, offset)


def point_pairs(formula: Formula, points: Array, others: Array | None = None) -> PointPairs:
    """With `others`, tiles reach from the points to those, and `between` does not apply."""
    others = points if others is None else others
    panels = aligned_empty((-(-len(others) // WIDTH), others.shape[1], WIDTH))
    _pack_panels(others, panels)
    return PointPairs(formula, points, panels)


@kernel
def _pack_panels(points: Array, panels: Array) -> None:
    for position in range(len(panels) * WIDTH):
        row = min(position, len(points) - 1)
        for column in range(points.shape[1]):
            panels[position // WIDTH, column, position % WIDTH] = points[row, column]


@struct
class MatrixPairs(NamedTuple):
    """The upper triangle of a condensed or square matrix, read where it lies."""

    values: Array  # for i < j, the pair is at row_start[i] + j
    row_start: Array
    scale: float

    def between(self, i: int, j: int) -> float:
        if i == j:
            return 0.0
        return maximum(self.values[self.row_start[min(i, j)] + max(i, j)] * self.scale, 0.0)

    def fill_tile(self, rows: Array, start: int, stop: int, upper: bool, tile: Array) -> None:
        if not upper:
            self.fill_lower(rows, start, stop, tile)
        for r in range(len(rows)):
            i = rows[r]
            first = min(max(start, i + 1), stop)
            source = self.values[self.row_start[i] + first : self.row_start[i] + stop]
            target = tile[r, first - start :]
            for offset in range(len(source)):
                target[offset] = maximum(source[offset] * self.scale, 0.0)

    def fill_lower(self, rows: Array, start: int, stop: int, tile: Array) -> None:
        """Go by columns of the tile, each of which lies in one row of the matrix."""
        values, row_start, scale = self
        last = 0
        for i in rows:
            last = max(last, i)
        for j in range(start, min(stop, last + 1)):
            here, ahead = row_start[j], row_start[min(j + _ROWS_AHEAD, last)]
            for r in range(len(rows)):
                i = rows[r]
                prefetch(values, ahead + i)
                value = values[unsigned(here + i)] if j < i else 0.0
                tile[r, unsigned(j - start)] = maximum(value * scale, 0.0)


def condensed_size(n: int) -> int:
    return n * (n - 1) // 2


def condensed_row_starts(n: int) -> Array:
    """In SciPy's condensed order, the pair i < j is at condensed_row_starts(n)[i] + j."""
    starts = np.empty(n, np.int64)
    _fill_row_starts(starts)
    return starts


@kernel
def _fill_row_starts(starts: Array) -> None:
    for i in range(len(starts)):
        starts[i] = i * (2 * len(starts) - i - 3) // 2 - 1
