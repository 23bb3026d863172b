"""The rows that a unit would hold if one of its dimensions had nothing to do with the others."""

import numpy as np

from .._runtime.kernel import Array, inline, kernel


def expected_counts(
    counts: Array, faces: Array, intervals: Array, bins: int, dense_faces: Array, n: int
) -> Array:
    """Each unit has an interval along that dimension, and a key in the face of the others.

    `dense_faces` holds ascending keys, and `n` counts the rows off the grid too.
    """
    expected, (column, rest) = np.empty(len(counts)), np.zeros((2, bins))
    _expect(counts, faces, intervals, faces.argsort(), dense_faces, n, column, rest, expected)
    return expected


@kernel
def _expect(
    counts: Array,
    faces: Array,
    intervals: Array,
    by_face: Array,
    dense_faces: Array,
    n: int,
    column: Array,
    rest: Array,
    expected: Array,
) -> None:
    start = dense = on_grid = outside = 0
    while start < len(by_face):
        face, stop, in_face = faces[by_face[start]], start, 0
        while stop < len(by_face) and faces[by_face[stop]] == face:
            in_face, stop = in_face + counts[by_face[stop]], stop + 1
        while dense < len(dense_faces) and dense_faces[dense] < face:
            dense += 1
        is_outside = dense == len(dense_faces) or dense_faces[dense] != face
        for place in range(start, stop):
            unit = by_face[place]
            expected[unit] = in_face
            column[intervals[unit]] += counts[unit]
            rest[intervals[unit]] += counts[unit] * is_outside
        start, on_grid, outside = stop, on_grid + in_face, outside + in_face * is_outside
    even = 1 / len(column)
    is_background = not _has_gap(column, on_grid / (len(column) + 1), n * even / 4)
    for unit, interval in enumerate(intervals):
        # A large cluster makes its own peak in the column, so ask the rows outside it too.
        share = min(column[interval] / n, (np.sqrt(rest[interval]) + 1) ** 2 / max(outside, 1))
        expected[unit] *= max(share, even) if is_background else even


@inline
def _has_gap(column: Array, high: float, low: float) -> bool:
    """Say whether a count below `low` lies among those that reach `high`."""
    has_risen = has_fallen = False
    for count in column:
        has_risen |= count >= high
        has_fallen |= has_risen and count < low
        if has_fallen and count >= high:
            return True
    return False
