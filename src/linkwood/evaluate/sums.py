"""For each cluster and row, the weighted sum of the row's distances to the cluster's members."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, kernel
from .._runtime.lanes import WIDTH, load, multiply_add, spread, total
from .._runtime.run import Run, spans, spans_by_work
from ..distance.formulas import SquaredEuclidean
from ..distance.measure import Distances, PointDistances
from ..distance.pairs import TILE_COLUMNS, TILE_ROWS, Pairs, new_tile, point_pairs
from ..distance.pairwise import condensed_matrix
from ..distance.products import has_products, product_pairs, row_squares, spaced_sample

# Up to here a tree has compiled the matrix of distances, and NumPy can do the rest.
MOST_ROWS_FOR_MATRIX = 400
_STAGE = "Summing distances"
_MOST_BYTES = 128 * 1000**2  # of sums; more are slower to reach than to compute twice
_BYTES_PER_PART = 4 * 1000**2
_WORK_PER_BLOCK = 10_000_000
_LEAST_BLOCKS = 8
_LEAST_SHARE = 1 / 1024  # so that products lose at most three digits


class Members(NamedTuple):
    codes: Array
    weights: Array
    run_end: Array  # for each row, the first later row with another code


def _members(codes: Array, weights: Array) -> Members:
    ends = np.append(np.flatnonzero(codes[1:] != codes[:-1]) + 1, len(codes))
    return Members(codes, weights, ends.repeat(np.diff(ends, prepend=0)))


def distance_sums(distances: Distances, codes: Array, weights: Array, run: Run) -> Array:
    """Return the sums as [cluster, row]. Each pair is measured once; sorted codes are fastest."""
    n, k = distances.n, int(codes.max()) + 1
    if n <= MOST_ROWS_FOR_MATRIX:
        return indicator(codes, weights, k) @ square_matrix(distances, run)
    sums, members = np.zeros((k, n)), _members(codes, weights)
    pairs = _quickest_pairs(distances)
    side = min(math.isqrt(_WORK_PER_BLOCK // distances.work_per_pair), n // _LEAST_BLOCKS)
    unit = TILE_COLUMNS if side > TILE_COLUMNS else TILE_ROWS
    blocks = spans(n, max(side // unit, 1) * unit)

    def add_block(first: int, second: int) -> None:
        rows = np.arange(*blocks[first])
        _add_tiles(pairs, members, rows, *blocks[second], True, new_tile(), sums)

    # Within a round no two tasks share a block, so the order of additions is fixed.
    for turn in range(len(blocks)):
        run.report(_STAGE, turn / len(blocks))
        partners = ((block, (turn - block) % len(blocks)) for block in range(len(blocks)))
        run.map(add_block, [(first, second) for first, second in partners if first <= second])
    return sums


def _quickest_pairs(distances: Distances) -> Pairs:
    if isinstance(distances, PointDistances) and has_products(distances):
        sample = spaced_sample(distances.points)
        return product_pairs(distances, sample, _LEAST_SHARE) or distances.pairs
    return distances.pairs


def sums_in_parts(
    distances: Distances, codes: Array, weights: Array, run: Run
) -> Iterator[tuple[slice, Array]]:
    """Yield some rows and their sums at a time, in bounded memory however many the clusters."""
    n, k = distances.n, int(codes.max()) + 1
    if n > MOST_ROWS_FOR_MATRIX and _has_squares(distances):
        assert isinstance(distances, PointDistances)
        yield from _parts_from_centres(distances, codes, weights, run)
    elif 8 * n * k <= _MOST_BYTES and run.affords(8 * n * k):
        sums = distance_sums(distances, codes, weights, run)
        for span in spans(n, _BYTES_PER_PART // (8 * k) + 1):
            yield slice(*span), sums[:, slice(*span)]
    else:
        members = _members(codes, weights)
        yield from _parts(_quickest_pairs(distances), members, np.arange(n), distances, run)


def distances_from(distances: Distances, rows: Array, run: Run) -> Array:
    """Return the table of distances from `rows` to all rows."""
    if distances.n <= MOST_ROWS_FOR_MATRIX:
        return square_matrix(distances, run)[rows]
    codes = np.zeros(distances.n, np.int64)
    codes[rows] = np.arange(len(rows))
    members = _members(codes, np.ones(distances.n))
    return np.hstack([part for _, part in _parts(distances.pairs, members, rows, distances, run)])


def square_matrix(distances: Distances, run: Run) -> Array:
    upper = np.zeros((distances.n, distances.n))
    upper[~np.tri(distances.n, dtype=bool)] = condensed_matrix(distances, run, "Raise max_memory.")
    return upper + upper.T


def indicator(codes: Array, weights: Array | float, k: int) -> Array:
    """Return [cluster, row], with each row's weight under its cluster."""
    table = np.zeros((k, len(codes)))
    table[codes, np.arange(len(codes))] = weights
    return table


def _has_squares(distances: Distances) -> bool:
    return isinstance(distances, PointDistances) and isinstance(distances.formula, SquaredEuclidean)


def _parts_from_centres(
    distances: PointDistances, codes: Array, weights: Array, run: Run
) -> Iterator[tuple[slice, Array]]:
    """Squared distances to a cluster sum to those to its centre plus its own sum of squares.

    The codes must be sorted.
    """
    assert isinstance(distances.formula, SquaredEuclidean)
    points, sizes = distances.points, np.bincount(codes, weights)
    centres, spreads = np.empty((len(sizes), points.shape[1])), np.empty((len(sizes), 1))
    edges = np.searchsorted(codes, np.arange(len(sizes) + 1))
    for code, members in enumerate(map(slice, edges, edges[1:])):
        offsets = points[members] - points[members.start]  # exactly zero for equal rows
        mean = weights[members] @ offsets / sizes[code]
        offsets -= mean
        centres[code] = points[members.start] + mean
        spreads[code] = weights[members] @ row_squares(offsets)
    centres.setflags(write=False)
    pairs, own = point_pairs(distances.formula, centres, points), np.arange(len(sizes))
    for rows, sums in _parts(pairs, _members(own, sizes), own, distances, run):
        yield rows, sums + spreads * distances.formula.factor


def _parts(
    pairs: Pairs, members: Members, rows: Array, distances: Distances, run: Run
) -> Iterator[tuple[slice, Array]]:
    k = int(members.codes.max()) + 1
    tasks = spans_by_work(distances.n, len(rows) * distances.work_per_pair / 4, 8 * WIDTH)
    width = min(tasks[0][1], max(_BYTES_PER_PART // (8 * k) // WIDTH, 1) * WIDTH)

    def part(start: int, stop: int) -> tuple[slice, Array]:
        sums = np.zeros((k, stop - start))
        _add_tiles(pairs, members, rows, start, stop, False, new_tile(), sums)
        return slice(start, stop), sums

    tasks = spans(distances.n, width)
    for start, stop in spans(len(tasks), 4 * run.threads):
        run.report(_STAGE, start / len(tasks))
        yield from run.map(part, tasks[start:stop])


@kernel
def _add_tiles(
    pairs: Pairs,
    members: Members,
    rows: Array,
    start: int,
    stop: int,
    both_ways: bool,
    tile: Array,
    sums: Array,
) -> None:
    """Add the distances from `rows` to range(start, stop) to the sums of the latter.

    With `both_ways`, `rows` are consecutive and each pair i < j counts for both, in sums that
    have a column for every row. Otherwise their columns begin at `start`.
    """
    codes, weights, run_end = members
    for first in range(0, len(rows), TILE_ROWS):
        strip = rows[first : first + TILE_ROWS]
        for left in range(max(start, strip[0]) if both_ways else start, stop, TILE_COLUMNS):
            right = min(left + TILE_COLUMNS, stop)
            pairs.fill_tile(strip, left, right, both_ways, tile)
            for r in range(len(strip)):
                source, weight = tile[r, : right - left], weights[strip[r]]
                for offset in range(min(strip[r] + 1, right) - left if both_ways else 0):
                    source[offset] = 0.0
                target = sums[codes[strip[r]], left if both_ways else left - start :]
                for offset in range(len(source)):
                    target[offset] += weight * source[offset]
            j = left
            while both_ways and j < right:
                target = sums[codes[j], strip[0] :]
                length = (min(run_end[j], right) - j) // WIDTH * WIDTH
                if length:
                    for r in range(len(strip)):
                        lanes = spread(0.0, load(weights, j))
                        for at in range(j, j + length, WIDTH):
                            lanes = multiply_add(load(tile, r, at - left), load(weights, at), lanes)
                        target[r] += total(lanes)
                else:
                    column, weight = tile[:, j - left], weights[j]
                    for r in range(len(strip)):
                        target[r] += weight * column[r]
                j += max(length, 1)
