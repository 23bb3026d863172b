"""Sums of squares between wide rows from their dot products, which halves the arithmetic.

With a and b taken from a common centre, |a - b|² = |a|² + |b|² - 2 a.b. Over d columns, rounding
adds at most (d + 4) 2^-52 (|a|² + |b|²) to that. A pair whose result is below some share of
|a|² + |b|² is measured again from its differences, so the relative error of any pair is at most
(d + 4) 2^-52 over that share. The last bits are not those of `pdist` and the engines.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, inline, struct
from .._runtime.lanes import (
    HAS_WIDE_REGISTERS,
    WIDTH,
    Lanes,
    bits,
    load,
    lowest_bit,
    multiply_add,
    spread,
    store,
    total,
)
from .._validate import read_only
from .distances import PointDistances
from .formulas import SUMS_OF_SQUARES, Formula
from .pairs import point_pairs

LEAST_COLUMNS = 32
_SAMPLED = 31
# How many groups of lanes meet four rows at once. Narrower registers hold the sums of only one.
_GROUPS = 2 if HAS_WIDE_REGISTERS else 1
_MOST_UNSURE = 0.15 if _GROUPS == 2 else 0.05  # of the pairs; then differences are quicker


@struct
class ProductPairs(NamedTuple):
    """The distances from `points` to `others`."""

    formula: Formula
    least_share: float
    centre: Array
    points: Array
    centred: Array
    squares: Array
    others: Array
    panels: Array  # the others, centred, as [group, column, lane]
    other_squares: Array

    def between(self, i: int, j: int) -> float:
        a, b, whole = self.points[i], self.others[j], len(self.centre) // (2 * WIDTH) * 2 * WIDTH
        even = odd = spread(0.0, load(a, 0))
        for column in range(0, whole, 2 * WIDTH):
            gaps = load(a, column) - load(b, column)
            more = load(a, column + WIDTH) - load(b, column + WIDTH)
            even, odd = multiply_add(gaps, gaps, even), multiply_add(more, more, odd)
        state = total(even + odd)
        for column in range(whole, len(a)):
            state += (a[column] - b[column]) * (a[column] - b[column])
        return self.formula.finish(state)

    def fill_tile(self, rows: Array, start: int, stop: int, upper: bool, tile: Array) -> None:
        _fill_products(self.centred, rows, self.panels, start, stop, tile)
        for r in range(len(rows)):
            for left in range(start, stop, WIDTH):
                lengths = self.squares[rows[r]] + load(self.other_squares, left)
                state = lengths - 2.0 * load(tile, r, left - start)
                store(self.formula.finish(abs(state)), tile, r, left - start)
                unsure = bits(state < self.least_share * lengths)
                while unsure:
                    j = left + lowest_bit(unsure)
                    if j < stop:
                        tile[r, j - start] = self.between(rows[r], j)
                    unsure &= unsure - 1


@inline
def _fill_products(
    points: Array, rows: Array, panels: Array, start: int, stop: int, tile: Array
) -> None:
    last, zero = len(rows) - 1, spread(0.0, load(tile, 0, 0))
    for offset in range(0, stop - start, _GROUPS * WIDTH):
        group = (start + offset) // WIDTH
        next_group = min(group + 1, len(panels) - 1)
        for r0 in range(0, len(rows), 4):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            i0, i1, i2, i3 = rows[r0], rows[r1], rows[r2], rows[r3]
            s0 = s1 = s2 = s3 = (zero, zero)
            for column in range(points.shape[1]):
                others = load(panels, group, column, 0), load(panels, next_group, column, 0)
                s0 = _add_products(s0, points[i0, column], others)
                s1 = _add_products(s1, points[i1, column], others)
                s2 = _add_products(s2, points[i2, column], others)
                s3 = _add_products(s3, points[i3, column], others)
            _store_sums(s0, tile, r0, offset)
            _store_sums(s1, tile, r1, offset)
            _store_sums(s2, tile, r2, offset)
            _store_sums(s3, tile, r3, offset)


@inline
def _add_products(sums: Lanes, value: float, others: Lanes) -> tuple[Lanes, Lanes]:
    return multiply_add(value, others[0], sums[0]), multiply_add(value, others[1], sums[1])


@inline
def _store_sums(sums: Lanes, tile: Array, row: int, offset: int) -> None:
    store(sums[0], tile, row, offset)
    if _GROUPS == 2:  # or else the compiler drops these sums
        store(sums[1], tile, row, offset + WIDTH)


def row_squares(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def has_products(distances: PointDistances) -> bool:
    is_wide = distances.points.shape[1] >= LEAST_COLUMNS
    return is_wide and isinstance(distances.formula, SUMS_OF_SQUARES)


def spaced_sample(rows: Array) -> Array:
    return rows[:: len(rows) // _SAMPLED + 1]


def product_pairs(others: PointDistances, sample: Array, least_share: float) -> ProductPairs | None:
    """Return the pairs among `others`, or None if too many of those with rows like `sample` would
    have to be measured again."""
    points, own = others.points, spaced_sample(others.points[1:])
    # Cells of the table itself: whole numbers stay whole, and so their ties stay exact.
    centre = np.sort(own, axis=0)[len(own) // 2]
    own, sample = own - centre, sample - centre
    lengths = row_squares(own)[:, None] + row_squares(sample)
    products = np.einsum("ik,jk->ij", own, sample)
    if np.mean(lengths - 2 * products < least_share * lengths) > _MOST_UNSURE:
        return None
    centred = points - centre
    squares = np.append(row_squares(centred), np.zeros(WIDTH))
    panels = point_pairs(others.formula, read_only(centred)).panels
    return ProductPairs(
        others.formula, least_share, centre, points, centred, squares, points, panels, squares
    )


def with_points(pairs: ProductPairs, points: Array) -> ProductPairs:
    centred = points - pairs.centre
    return pairs._replace(points=points, centred=centred, squares=row_squares(centred))
