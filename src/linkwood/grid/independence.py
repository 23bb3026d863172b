"""The rows that a unit would hold if one of its dimensions had nothing to do with the others."""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, inline, kernel
from .cells import place_of
from .units import Batch

_MIX, _LOW_BITS = 0x4F1BBCDD, 2**31 - 1


class Margins(NamedTuple):
    """One subspace's sums, as they are made."""

    face_keys: Array  # a hash table; -1 marks a free slot
    face_rows: Array
    is_outside: Array  # whether a face is not dense
    slot_of: Array  # by unit
    interval_of: Array
    column: Array  # rows by interval
    rest: Array  # the same, outside the dense faces


def expected_counts(batch: Batch, is_asked: Array, axis: int, dense_faces: Batch, n: int) -> Array:
    """Each unit has an interval along `axis`, and a key in the face of the other dimensions.

    Return a count for the units that are asked about. `n` counts the rows off the grid too.
    """
    most, expected = int(np.diff(batch.starts).max()), np.empty(len(is_asked))
    faces, by_unit = np.empty((3, 2 << most.bit_length()), int), np.empty((2, most), int)
    margins = Margins(*faces, *by_unit, *np.empty((2, batch.shapes.max())))
    bins, strides = batch.shapes[:, axis] - 1, batch.shapes[:, axis + 1 :].prod(axis=1)
    _expect(batch, is_asked, bins, strides, dense_faces, n, margins, expected)
    return expected[is_asked]


@kernel
def _expect(
    batch: Batch,
    is_asked: Array,
    bins: Array,
    strides: Array,
    dense_faces: Batch,
    n: int,
    margins: Margins,
    expected: Array,
) -> None:
    for subspace in range(len(bins)):
        start, stop = batch.starts[subspace], batch.starts[subspace + 1]
        dense = dense_faces.keys[dense_faces.starts[subspace] : dense_faces.starts[subspace + 1]]
        keys, counts = batch.keys[start:stop], batch.counts[start:stop]
        column, even = margins.column[: bins[subspace]], 1 / bins[subspace]
        on_grid, outside = _add_up(keys, counts, len(column), strides[subspace], dense, margins)
        is_background = not _has_gap(column, on_grid / (len(column) + 1), n * even / 4)
        for unit in range(len(keys)):
            if is_asked[start + unit]:
                interval = margins.interval_of[unit]
                # A large cluster makes its own peak in the column, so ask the rows outside it too.
                by_rest = (np.sqrt(margins.rest[interval]) + 1) ** 2 / max(outside, 1)
                share = max(min(column[interval] / n, by_rest), even) if is_background else even
                expected[start + unit] = margins.face_rows[margins.slot_of[unit]] * share


@inline
def _add_up(
    keys: Array, counts: Array, bins: int, stride: int, dense: Array, margins: Margins
) -> tuple[int, int]:
    """Fill the margins. Return the number of all rows, and of those outside the dense faces."""
    face_keys, face_rows, is_outside, slot_of, interval_of, column, rest = margins
    for slot in range(len(face_keys)):
        face_keys[slot] = -1
    for interval in range(bins):
        column[interval] = rest[interval] = 0.0
    on_grid = outside = 0
    for unit, count in enumerate(counts):
        outer = keys[unit] // stride
        interval = outer % (bins + 1)
        face = outer // (bins + 1) * stride + keys[unit] - outer * stride
        slot = (face & _LOW_BITS ^ face >> 31) * _MIX >> 20 & len(face_keys) - 1
        while face_keys[slot] >= 0 and face_keys[slot] != face:
            slot = slot + 1 & len(face_keys) - 1
        if face_keys[slot] < 0:
            place = place_of(dense, face, 0)
            is_outside[slot] = place == len(dense) or dense[place] != face
            face_keys[slot], face_rows[slot] = face, 0
        slot_of[unit], interval_of[unit] = slot, interval
        face_rows[slot] += count
        column[interval] += count
        rest[interval] += count * is_outside[slot]
        on_grid, outside = on_grid + count, outside + count * is_outside[slot]
    return on_grid, outside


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
