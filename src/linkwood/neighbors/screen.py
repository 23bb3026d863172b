"""Lower bounds on Euclidean costs in many dimensions, from products of 16-bit rows.

Half a squared distance is (|a|^2 + |b|^2) / 2 - a.b. Each centred row is rounded to integers, in
units that make its length about 2^15, so that a dot product is exact in 32 bits and takes half the
instructions of a float32 one. Rounding moves a row by at most r |a|, where r = sqrt(d) / 2^16, and
so a.b by at most about r (|a|^2 + |b|^2). The halved norms are lowered by more than that, which
makes every screened cost a lower bound.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array, as_index, inline, kernel, unsigned
from .._runtime.lanes import (
    HAS_WIDE_REGISTERS,
    WIDTH32,
    Lanes,
    add_pair_products,
    aligned_empty,
    load,
    spread,
    store,
    store_four,
    to_float32,
)
from .._runtime.run import Run, spans_by_work
from .sites import ScreenedSites

MOST_SITES = 2**24  # labels are compared as float32
TILE_HEIGHT = 8 if HAS_WIDE_REGISTERS else 4  # by WIDTH32 columns: sums that stay in registers
_LENGTH = 32760.0
_TERMS = 8
_HALF_NORM, _UNIT, SOFTNESS, OWN, LABEL, ALLOWANCE, REACH, CLOSED = range(_TERMS)
_ROUNDING = 2.0**-20  # covers the few float32 operations from a product to a cost
_UNDERFLOW = 2.0**-100
_LARGEST_EXPONENT = 40  # of a scaled coordinate: squares fit, and most of the range lies below


class Frame(NamedTuple):
    """Rows are moved and scaled before they are rounded."""

    centre: Array
    scale: float


class Screen(NamedTuple):
    rows: Array  # int32 [site, pair of columns], each holding two int16
    site_terms: Array  # float32 [site, term]
    site_at: Array  # -1 at an empty position
    position_of: Array
    panels: Array  # the rows by position, as [group, pair of columns, lane]
    terms: Array  # [term, position]; the reach is the scaled bound of a list being filled
    centre: Array
    scale: float
    cost_unit: float  # of a screened cost


def frame_of(points: Array) -> Frame:
    centre = np.median(points[:: max(len(points) // 101, 1)], axis=0)  # outliers do not move it
    radius = max(points.max() - centre.min(), centre.max() - points.min())
    return Frame(centre, math.ldexp(1.0, _LARGEST_EXPONENT - math.frexp(radius)[1]))


def work_per_pair(points: Array) -> int:
    """In sixty-fourths of a processor cycle, as measured."""
    return int(points.shape[1]) + 28


@inline
def blur_of(columns: int) -> float:
    """Return by what share of its length rounding may move a row."""
    return math.sqrt(columns) / 2 / _LENGTH


def new_screen(sites: ScreenedSites, run: Run, frame: Frame | None = None) -> Screen:
    """Return a screen, yet to be arranged. The sites must stay within their points' range."""
    points = sites.points
    centre, scale = frame or frame_of(points)
    groups, pairs = len(points) // WIDTH32 + 2, -(-points.shape[1] // 2)
    # One row more stands for every empty position.
    site_terms = np.full((len(points) + 1, _TERMS), -np.inf, np.float32)
    site_terms[-1, _HALF_NORM] = np.nan
    screen = Screen(
        np.zeros((len(points) + 1, pairs), np.int32),
        site_terms,
        np.empty(0, np.int64),
        np.empty(len(points) + 1, np.int64),
        aligned_empty((groups, pairs, WIDTH32), np.int32),
        aligned_empty((_TERMS, (groups | 1) * WIDTH32), np.float32),
        centre,
        scale,
        2 / scale / scale,
    )
    take_in(screen, sites, np.arange(len(points)), run)
    return screen


def take_in(screen: Screen, sites: ScreenedSites, changed: Array, run: Run) -> None:
    """Round these sites' rows. They have yet to be placed."""

    def round_some(start: int, stop: int) -> None:
        round_rows(screen, sites, changed[start:stop], np.zeros(2 * screen.rows.shape[1]))

    run.map(round_some, spans_by_work(len(changed), 16 * sites.points.shape[1]))


def arranged(screen: Screen, first: Array, others: Array, run: Run) -> Screen:
    """Return the screen, its arrays reused, with the `first` sites in groups of their own."""
    site_at = np.concatenate((padded(first), padded(others)))
    screen.position_of[site_at] = np.arange(len(site_at))
    screen = screen._replace(site_at=site_at)
    place(screen, np.arange(len(site_at)), run)
    return screen


def padded(sites: Array) -> Array:
    return np.append(sites, np.full(-len(sites) % WIDTH32, -1))


def place(screen: Screen, positions: Array, run: Run) -> None:
    """Bring these positions up to date with their sites' rows."""
    tasks = spans_by_work(len(positions), 8 * screen.rows.shape[1], WIDTH32)
    run.map(place_rows, [(screen, positions[start:stop]) for start, stop in tasks])


@kernel
def round_rows(screen: Screen, sites: ScreenedSites, changed: Array, values: Array) -> None:
    columns = sites.points.shape[1]
    shift = blur_of(columns)
    for site in changed:
        terms = screen.site_terms[site]
        if np.isnan(sites.marks[site, 0]):
            terms[_HALF_NORM] = np.nan
            continue
        norm = uncentred_norm = 0.0
        for column in range(columns):
            coordinate = sites.coordinate(site, column)
            values[column] = (coordinate - screen.centre[column]) * screen.scale
            norm += values[column] * values[column]
            uncentred_norm += coordinate * coordinate
        per_unit = _LENGTH / math.sqrt(norm + _UNDERFLOW)
        for pair in range(screen.rows.shape[1]):
            low = as_index(np.rint(values[2 * pair] * per_unit))
            high = as_index(np.rint(values[2 * pair + 1] * per_unit))
            screen.rows[site, pair] = high << 16 | low & 0xFFFF
        # A coordinate may itself be a rounded one, as that of a centroid is.
        blur = 2.0**-82 * uncentred_norm * screen.scale * screen.scale
        allowance = (
            (shift + shift * shift + 2 * _ROUNDING) * (norm + _UNDERFLOW) + blur + _UNDERFLOW
        )
        softness, own, label = sites.terms(site)
        terms[_HALF_NORM], terms[_UNIT] = norm / 2 - allowance, 1 / per_unit
        terms[SOFTNESS] = softness * (1 + _ROUNDING)
        terms[OWN] = own / screen.cost_unit * (1 - _ROUNDING)
        terms[LABEL], terms[ALLOWANCE] = label, allowance


@kernel
def place_rows(screen: Screen, positions: Array) -> None:
    for position in positions:
        row, terms = (
            screen.rows[screen.site_at[position]],
            screen.site_terms[screen.site_at[position]],
        )
        in_panel = screen.panels[position // WIDTH32, :, position % WIDTH32]
        for pair in range(len(row)):
            in_panel[pair] = row[pair]
        for term in range(_TERMS):
            screen.terms[term, position] = terms[term]


@inline
def reach_of(screen: Screen, bound: Any) -> Any:
    return bound / screen.cost_unit * (1 + _ROUNDING)


@inline
def multiply_tile(screen: Screen, positions: Array, r: int, group: int, tile: Array) -> None:
    """Fill `tile` with the products of the positions from r on with those of a group."""
    upper_rows, lower_rows = _four_rows(screen, positions, r), _four_rows(screen, positions, r + 4)
    zero = spread(0, load(screen.panels, 0, 0, 0))
    if r == len(positions) - 1:
        store(_multiply_row(screen, upper_rows[0], group, zero), tile, 0, 0)
        return
    upper = lower = zero, zero, zero, zero
    for pair in range(screen.rows.shape[1]):
        others = load(screen.panels, group, pair, 0)
        upper = _add_four(upper, others, upper_rows, pair)
        lower = _add_four(lower, others, lower_rows, pair)
    store_four(upper, tile, 0)
    if HAS_WIDE_REGISTERS:  # otherwise the compiler drops the lower rows
        store_four(lower, tile, 4)


@inline
def _multiply_row(screen: Screen, row: Array, group: int, zero: Lanes) -> Lanes:
    """Four sums take turns, since each must wait for its last product."""
    s0 = s1 = s2 = s3 = zero
    panels, in_fours = screen.panels, len(row) // 4 * 4
    for pair in range(0, in_fours, 4):
        s0 = add_pair_products(s0, load(panels, group, pair, 0), row[unsigned(pair)])
        s1 = add_pair_products(s1, load(panels, group, pair + 1, 0), row[unsigned(pair + 1)])
        s2 = add_pair_products(s2, load(panels, group, pair + 2, 0), row[unsigned(pair + 2)])
        s3 = add_pair_products(s3, load(panels, group, pair + 3, 0), row[unsigned(pair + 3)])
    for pair in range(in_fours, len(row)):
        s0 = add_pair_products(s0, load(panels, group, pair, 0), row[unsigned(pair)])
    return (s0 + s1) + (s2 + s3)


@inline
def _four_rows(screen: Screen, positions: Array, r: int) -> tuple[Array, ...]:
    rows, site_at, last = screen.rows, screen.site_at, len(positions) - 1
    return (
        rows[site_at[positions[min(r, last)]]],
        rows[site_at[positions[min(r + 1, last)]]],
        rows[site_at[positions[min(r + 2, last)]]],
        rows[site_at[positions[min(r + 3, last)]]],
    )


@inline
def _add_four(sums: Any, others: Lanes, rows: tuple[Array, ...], pair: int) -> tuple[Lanes, ...]:
    return (
        add_pair_products(sums[0], others, rows[0][pair]),
        add_pair_products(sums[1], others, rows[1][pair]),
        add_pair_products(sums[2], others, rows[2][pair]),
        add_pair_products(sums[3], others, rows[3][pair]),
    )


@inline
def half_squares(screen: Screen, tile: Array, offset: int, position: int, at: int) -> Lanes:
    """Bound half the scaled squared distances from `position` to those from `at` on."""
    terms = screen.terms
    units = load(terms, _UNIT, at) * terms[_UNIT, position]
    half_norms = load(terms, _HALF_NORM, at) + terms[_HALF_NORM, position]
    return half_norms - to_float32(load(tile, offset, 0)) * units
