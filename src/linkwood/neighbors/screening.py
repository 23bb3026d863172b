"""Euclidean search in many dimensions: the screen lists candidates, and float64 decides."""

import numpy as np

from .._runtime.kernel import Array, as_index, inline, kernel, unsigned
from .._runtime.lanes import WIDTH32, aligned_empty, bits, lane, load, lowest_bit, maximum, minimum
from .._runtime.run import Run, spans, spans_by_work
from .schedule import block_rounds
from .screen import (
    ALLOWANCE,
    CLOSED,
    LABEL,
    MOST_SITES,
    OWN,
    REACH,
    SOFTNESS,
    TILE_HEIGHT,
    Frame,
    Screen,
    arranged,
    half_squares,
    multiply_tile,
    new_screen,
    padded,
    reach_of,
)
from .shortlists import Shortlists
from .sites import ScreenedSites

_STRIP = 192
_TOLERANCE = 2.0**-7  # a bound that may be further than this below its cost is not worth listing
# While lists of bounds are filled, each entry's last bits hold its item. They then sort as plain
# numbers, without a branch.
_ITEM_BITS = MOST_SITES - 1
PACKING_ERROR = 2.0**-26  # as a share of the cost
LEAST_LIMIT = 2.0**-1000  # above a packed cost of zero


def screen_queries(
    screen: Screen,
    sites: ScreenedSites,
    queries: Array,
    lists: Shortlists,
    exactly: bool,
    run: Run,
    stage: str | None,
) -> None:
    """Fill the queries' lists with lower bounds on the costs, or else `exactly`.

    Where the queries have the first groups to themselves, each pair of them is met once.
    """
    limits, positions = _open_lists(screen, queries, lists), screen.position_of[queries]
    leading, done = padded(queries), 0

    def scan(start: int, stop: int, first: int, last: int, mutual: bool) -> None:
        scan_range(
            screen, sites, positions[start:stop], first, last, mutual, exactly, lists, new_tile()
        )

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
    if not exactly:
        _unpack(lists, queries, limits)


def screen_across(
    sites: ScreenedSites,
    frame: Frame,
    first_other: int,
    queries: Array,
    lists: Shortlists,
    exactly: bool,
) -> None:
    """On one thread, screen the sites before `first_other` against the others, or else each other.

    The `queries`, which fill their lists, are those before `first_other` or all.
    """
    run, everyone = Run(n_jobs=1), np.arange(len(sites.points))
    screen = new_screen(sites, run, frame)
    screen = arranged(screen, everyone[:first_other], everyone[first_other:], run)
    limits, positions = _open_lists(screen, queries, lists), everyone[:first_other]
    first = int(screen.position_of[first_other]) if first_other < len(everyone) else 0
    last, mutual = len(screen.site_at), len(queries) == len(everyone)
    scan_range(screen, sites, positions, first, last, mutual, exactly, lists, new_tile())
    if not exactly:
        _unpack(lists, queries, limits)


def confirm(sites: ScreenedSites, queries: Array, lists: Shortlists, exact: int, run: Run) -> Array:
    """Give the first `exact` entries their true costs. Mark the lists whose first is in doubt."""
    in_doubt = np.empty(len(queries), bool)
    parts = spans_by_work(len(queries), 8 * sites.points.shape[1] * (exact + 1))
    run.map(_confirm, [(sites, queries[a:b], lists, exact, in_doubt[a:b]) for a, b in parts])
    return in_doubt


def new_tile() -> Array:
    return aligned_empty((TILE_HEIGHT, WIDTH32), np.int32)


def _open_lists(screen: Screen, queries: Array, lists: Shortlists) -> Array:
    """Empty the queries' lists, and return their limits."""
    limits = lists.bound[queries] = np.maximum(lists.bound[queries], LEAST_LIMIT)
    lists.cost[queries], lists.item[queries] = limits[:, None], -1
    with np.errstate(over="ignore"):
        screen.terms[REACH, screen.position_of[queries]] = reach_of(screen, limits)
    return limits


@kernel
def scan_range(
    screen: Screen,
    sites: ScreenedSites,
    positions: Array,
    first: int,
    last: int,
    mutual: bool,
    exactly: bool,
    lists: Shortlists,
    tile: Array,
) -> None:
    """Screen `positions` against those from `first` to `last`.

    If `mutual`, a pair goes to both lists, and only pairs in ascending order count.
    """
    terms, column_reach = screen.terms, REACH if mutual else CLOSED
    for start in range(0, len(positions), _STRIP):
        strip = positions[start : start + _STRIP]
        begin = max(first, strip[0]) if mutual else first
        for group in range(begin // WIDTH32, -(-last // WIDTH32)):
            at = group * WIDTH32
            for r in range(0, len(strip), TILE_HEIGHT):
                multiply_tile(screen, strip, r, group, tile)
                for offset in range(min(TILE_HEIGHT, len(strip) - r)):
                    a = strip[unsigned(r + offset)]
                    halves = half_squares(screen, tile, offset, unsigned(a), at)
                    softness = load(terms, SOFTNESS, at) + terms[SOFTNESS, unsigned(a)]
                    own = load(terms, OWN, at) + terms[OWN, unsigned(a)]
                    reach = maximum(load(terms, column_reach, at), terms[REACH, unsigned(a)])
                    near = bits(halves < (reach - own) * softness)
                    if not near:
                        continue
                    near &= bits(load(terms, LABEL, at) != terms[LABEL, a])
                    near &= -1 << min(max(a + 1 - at, 0), WIDTH32) if mutual else -1
                    costs = maximum(halves, 0.0) / softness + own
                    errors = (load(terms, ALLOWANCE, at) + terms[ALLOWANCE, a]) / softness
                    loose = -1 if exactly else ~bits(errors < costs * _TOLERANCE)
                    while near:
                        place = lowest_bit(near)
                        near &= near - 1
                        if loose >> place & 1:
                            site, other = screen.site_at[a], screen.site_at[at + place]
                            wanted = max(lists.bound[site], lists.bound[other] if mutual else 0.0)
                            cost = sites.rough_cost(site, other, wanted if exactly else -1.0)
                        else:
                            cost = lane(costs, place) * screen.cost_unit
                        _offer(screen, a, at + place, cost, mutual, exactly, lists)


@inline
def _offer(
    screen: Screen, a: int, b: int, cost: float, mutual: bool, exactly: bool, lists: Shortlists
) -> None:
    """List a pair of positions."""
    for _ in range(1 + mutual):
        site, other = screen.site_at[unsigned(a)], screen.site_at[unsigned(b)]
        key = cost if exactly else _with_last_bits(cost * (1 - PACKING_ERROR), other)
        if key <= lists.bound[unsigned(site)]:
            if exactly:
                lists.offer(site, cost, other)
            else:
                lists.bound[unsigned(site)] = _sort_in(lists.cost[unsigned(site)], key)
            screen.terms[REACH, unsigned(a)] = reach_of(screen, lists.bound[unsigned(site)])
        a, b = b, a


@inline
def _sort_in(keys: Array, key: float) -> float:
    """Put a key among ascending ones, dropping the greatest. Return the last."""
    before = last = 0.0
    for place in range(len(keys)):
        before, last = keys[place], minimum(keys[place], maximum(before, key))
        keys[place] = last
    return last


@inline
def _with_last_bits(cost: float, item: int) -> float:
    return np.int64(np.float64(cost).view(np.int64) & ~_ITEM_BITS | item).view(np.float64)


@kernel
def _unpack(lists: Shortlists, queries: Array, limits: Array) -> None:
    for query, site in enumerate(queries):
        for place in range(lists.cost.shape[1]):
            key = lists.cost[site, place]
            if key < limits[query]:
                lists.item[site, place] = np.float64(key).view(np.int64) & _ITEM_BITS
                lists.cost[site, place] = _with_last_bits(key, 0)
        lists.bound[site] = lists.cost[site, -1]


@kernel
def _confirm(
    sites: ScreenedSites, queries: Array, lists: Shortlists, exact: int, doubts: Array
) -> None:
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
