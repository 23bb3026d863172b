"""Euclidean search in many dimensions: 16-bit products screen, and float64 decides.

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
    WIDTH32,
    Lanes,
    add_pair_products,
    aligned_empty,
    bits,
    lane,
    load,
    lowest_bit,
    maximum,
    spread,
    store,
    to_float32,
)
from .._runtime.run import Run, spans, spans_by_work
from .schedule import block_rounds
from .shortlists import Shortlists
from .sites import Sites

MOST_SITES = 2**24  # labels are compared as float32
TILE_HEIGHT = 4  # by WIDTH32 columns: a tile of sums that stays in AVX2's registers
_STRIP = 48 * TILE_HEIGHT
_LENGTH = 32760.0
_TERMS = 8
_HALF_NORM, _UNIT, _SOFTNESS, _OWN, _LABEL, _ALLOWANCE, _REACH, _CLOSED = range(_TERMS)
_ROUNDING = 2.0**-20  # covers the few float32 operations from a product to a cost
_UNDERFLOW = 2.0**-100
_LARGEST_EXPONENT = 40  # of a scaled coordinate: squares fit, and most of the range lies below
TOLERANCE = 2.0**-7  # a bound that may be further than this below its cost is not worth listing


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


def new_screen(sites: Sites, run: Run, frame: Frame | None = None) -> Screen:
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


def take_in(screen: Screen, sites: Sites, changed: Array, run: Run) -> None:
    """Round these sites' rows. They have yet to be placed."""

    def round_some(start: int, stop: int) -> None:
        _round_rows(screen, sites, changed[start:stop], np.zeros(2 * screen.rows.shape[1]))

    run.map(round_some, spans_by_work(len(changed), 16 * sites.points.shape[1]))


def arranged(screen: Screen, first: Array, others: Array, run: Run) -> Screen:
    """Return the screen, its arrays reused, with the `first` sites in groups of their own."""
    site_at = np.concatenate((_padded(first), _padded(others)))
    screen.position_of[site_at] = np.arange(len(site_at))
    screen = screen._replace(site_at=site_at)
    place(screen, np.arange(len(site_at)), run)
    return screen


def _padded(sites: Array) -> Array:
    return np.append(sites, np.full(-len(sites) % WIDTH32, -1))


def place(screen: Screen, positions: Array, run: Run) -> None:
    """Bring these positions up to date with their sites' rows."""
    tasks = spans_by_work(len(positions), 8 * screen.rows.shape[1], WIDTH32)
    run.map(_place_rows, [(screen, positions[start:stop]) for start, stop in tasks])


def screen_queries(
    screen: Screen,
    sites: Sites,
    queries: Array,
    lists: Shortlists,
    tolerance: float,
    run: Run,
    stage: str | None,
) -> None:
    """Fill the queries' lists with costs that are too low by at most the share `tolerance`.

    Where the queries have the first groups to themselves, each pair of them is met once.
    """
    positions, leading, done = _open_lists(screen, queries, lists), _padded(queries), 0

    def scan(start: int, stop: int, first: int, last: int, mutual: bool) -> None:
        _scan(screen, sites, positions[start:stop], first, last, mutual, tolerance, lists, _tile())

    if np.array_equal(screen.site_at[: len(leading)], leading):
        rounds = list(block_rounds(len(queries), (screen.rows.shape[1] + 16) / 4, WIDTH32))
        for finished, tasks in enumerate(rounds, start=1):
            run.map(scan, [(*task, True) for task in tasks])
            if stage is not None:
                run.report(stage, finished / len(rounds))
        done = len(leading)
    if done < len(screen.site_at):
        strips = spans(
            len(queries), min(_STRIP, TILE_HEIGHT * -(-len(queries) // (8 * TILE_HEIGHT)))
        )
        run.map(scan, [(*strip, done, len(screen.site_at), False) for strip in strips], stage)


def screen_across(
    sites: Sites, frame: Frame, first_other: int, queries: int, lists: Shortlists, tolerance: float
) -> None:
    """On one thread, screen the sites before `first_other` against the others, or else each other.

    The first so many `queries` fill their lists: those before `first_other`, or all.
    """
    run, everyone = Run(n_jobs=1), np.arange(len(sites.points))
    screen = new_screen(sites, run, frame)
    screen = arranged(screen, everyone[:first_other], everyone[first_other:], run)
    positions = _open_lists(screen, everyone[:queries], lists)[:first_other]
    first = screen.position_of[first_other] if first_other < len(everyone) else 0
    last, mutual = len(screen.site_at), queries == len(everyone)
    _scan(screen, sites, positions, int(first), last, mutual, tolerance, lists, _tile())


def confirm(sites: Sites, queries: Array, lists: Shortlists, exact: int, run: Run) -> Array:
    """Give the first `exact` entries their true costs. Mark the lists whose first is in doubt."""
    in_doubt = np.empty(len(queries), bool)
    parts = spans_by_work(len(queries), 8 * sites.points.shape[1] * (exact + 1))
    run.map(_confirm, [(sites, queries[a:b], lists, exact, in_doubt[a:b]) for a, b in parts])
    return in_doubt


def _open_lists(screen: Screen, queries: Array, lists: Shortlists) -> Array:
    """Empty the queries' lists, and return their positions."""
    positions = screen.position_of[queries]
    lists.cost[queries], lists.item[queries] = lists.bound[queries, None], -1
    with np.errstate(over="ignore"):
        screen.terms[_REACH, positions] = reach_of(screen, lists.bound[queries])
    return positions


def _tile() -> Array:
    return aligned_empty((TILE_HEIGHT, WIDTH32), np.int32)


@kernel
def _round_rows(screen: Screen, sites: Sites, changed: Array, values: Array) -> None:
    columns = sites.points.shape[1]
    shift = math.sqrt(columns) / 2 / _LENGTH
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
        terms[_SOFTNESS] = softness * (1 + _ROUNDING)
        terms[_OWN] = own / screen.cost_unit * (1 - _ROUNDING)
        terms[_LABEL], terms[_ALLOWANCE] = label, allowance


@kernel
def _place_rows(screen: Screen, positions: Array) -> None:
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
    rows, site_at, last = screen.rows, screen.site_at, len(positions) - 1
    r0, r1 = rows[site_at[positions[r]]], rows[site_at[positions[min(r + 1, last)]]]
    r2 = rows[site_at[positions[min(r + 2, last)]]]
    r3 = rows[site_at[positions[min(r + 3, last)]]]
    s0 = s1 = s2 = s3 = spread(0, load(screen.panels, 0, 0, 0))
    for pair in range(rows.shape[1]):
        others = load(screen.panels, group, pair, 0)
        s0 = add_pair_products(s0, others, r0[pair])
        s1 = add_pair_products(s1, others, r1[pair])
        s2 = add_pair_products(s2, others, r2[pair])
        s3 = add_pair_products(s3, others, r3[pair])
    for offset, products in enumerate((s0, s1, s2, s3)):
        store(products, tile, offset, 0)


@inline
def half_squares(screen: Screen, tile: Array, offset: int, position: int, at: int) -> Lanes:
    """Bound half the scaled squared distances from `position` to those from `at` on."""
    terms = screen.terms
    units = load(terms, _UNIT, at) * terms[_UNIT, position]
    half_norms = load(terms, _HALF_NORM, at) + terms[_HALF_NORM, position]
    return half_norms - to_float32(load(tile, offset, 0)) * units


@kernel
def _scan(
    screen: Screen,
    sites: Sites,
    positions: Array,
    first: int,
    last: int,
    mutual: bool,
    tolerance: float,
    lists: Shortlists,
    tile: Array,
) -> None:
    """Screen `positions` against those from `first` to `last`.

    If `mutual`, a pair goes to both lists, and only pairs in ascending order count.
    """
    terms, column_reach = screen.terms, _REACH if mutual else _CLOSED
    for start in range(0, len(positions), _STRIP):
        strip = positions[start : start + _STRIP]
        begin = max(first, strip[0]) if mutual else first
        for group in range(begin // WIDTH32, -(-last // WIDTH32)):
            at = group * WIDTH32
            for r in range(0, len(strip), TILE_HEIGHT):
                multiply_tile(screen, strip, r, group, tile)
                for offset in range(min(TILE_HEIGHT, len(strip) - r)):
                    a = unsigned(strip[r + offset])
                    halves = half_squares(screen, tile, offset, a, at)
                    softness = load(terms, _SOFTNESS, at) + terms[_SOFTNESS, a]
                    own = load(terms, _OWN, at) + terms[_OWN, a]
                    reach = maximum(load(terms, column_reach, at), terms[_REACH, a])
                    near = bits(halves < (reach - own) * softness)
                    if near:
                        near &= bits(load(terms, _LABEL, at) != terms[_LABEL, a])
                        costs = maximum(halves, 0.0) / softness + own
                        errors = (load(terms, _ALLOWANCE, at) + terms[_ALLOWANCE, a]) / softness
                        loose = ~bits(errors < costs * tolerance)
                        while near:
                            place = lowest_bit(near)
                            near &= near - 1
                            if not mutual or at + place > strip[r + offset]:
                                cost = np.nan if loose >> place & 1 else lane(costs, place)
                                _offer(
                                    screen,
                                    sites,
                                    strip[r + offset],
                                    at + place,
                                    cost,
                                    mutual,
                                    lists,
                                )


@inline
def _offer(
    screen: Screen, sites: Sites, a: int, b: int, screened: float, mutual: bool, lists: Shortlists
) -> None:
    """List a pair of positions at its screened cost, or if that is NaN at its true one."""
    cost = screened * screen.cost_unit
    if np.isnan(screened):
        cost = sites.cost(screen.site_at[a], screen.site_at[b])
    for _ in range(1 + mutual):
        site = screen.site_at[a]
        if cost <= lists.bound[site]:
            lists.offer(site, cost, screen.site_at[b])
            screen.terms[_REACH, a] = reach_of(screen, lists.bound[site])
        a, b = b, a


@kernel
def _confirm(sites: Sites, queries: Array, lists: Shortlists, exact: int, doubts: Array) -> None:
    for query, site in enumerate(queries):
        full = lists.item[site, -1] >= 0
        for place in range(lists.cost.shape[1]):
            other = as_index(lists.item[site, place])
            if other < 0 or (
                place >= exact and lists.cost[site, place] > lists.cost[site, exact - 1]
            ):
                break
            lists.insert(site, place, sites.cost(site, other), other)
        doubts[query] = full and not lists.cost[site, 0] < lists.bound[site]
