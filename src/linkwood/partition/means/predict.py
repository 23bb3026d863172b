"""Each row's nearest centre, in one pass and without bounds to keep."""

from typing import NamedTuple

import numpy as np

from ..._runtime.kernel import Array, as_index, kernel
from ..._runtime.lanes import aligned_empty, bits, load, lowest_bit, minimum, spread, store, where
from ..._runtime.run import Run, spans_by_work
from ...distance.scale import safe_exponent
from .points import Points, matrix_extent
from .rows import Centres, Rows
from .screen import (
    ALL_LANES,
    BATCH,
    Prober,
    Probes,
    Screen,
    aligned,
    panel_height,
    square_at_least,
    square_at_most,
    two_least,
)

_UNMEASURABLE = -1
_MARKS = 24  # the bits of a float32


class Scratch(NamedTuple):
    batch: Array
    panels: Array
    tile: Array  # with a spare row
    least: Array


def nearest_labels(points: Points, centres: Centres, run: Run) -> Array:
    """The lowest centre wins a tie."""
    screen, k = points.screen, len(centres.values)
    prober, labels = Prober(screen, np.arange(k)), np.empty(points.n, np.int32)
    probes = prober.fill(centres.values, run)
    _hide_copies(centres.values, probes)

    def label(start: int, stop: int) -> None:
        scratch = new_scratch(screen, prober.slots)
        label_rows(screen, probes, points.rows, centres, scratch, False, labels, start, stop)

    work = (k + 16) * (points.cells_per_row + 4) / (2 if points.sparse else 8)
    run.map(label, spans_by_work(points.n, work, BATCH), "Finding the nearest centres")
    return labels


def labels_if_ordinary(rows: Array, centres: Array, run: Run) -> Array | None:
    """Label dense rows without a pass to check them, or return None if they need one after all."""
    if safe_exponent(matrix_extent(centres, run)):
        return None
    points = Points(np.require(rows, None, ["C", "A"]))
    labels = nearest_labels(points, points.centres(centres, run), run)
    return None if labels.min() == _UNMEASURABLE else labels


def _hide_copies(centres: Array, probes: Probes) -> None:
    """A centre that repeats an earlier one gets no row, yet would make close calls of them all."""
    if len(set(probes.norms[: len(centres)].tolist())) < len(centres):
        first: dict[bytes, int] = {}
        for slot, centre in enumerate(centres):
            if first.setdefault(centre.tobytes(), slot) != slot:
                probes.norms[slot] = np.inf


def new_scratch(screen: Screen, slots: int, batches: int = 1) -> Scratch:
    panels, tile = (
        aligned_empty((batches, panel_height(screen), BATCH), np.float32),
        aligned(slots + 1, BATCH),
    )
    return Scratch(np.empty(BATCH, np.uint64), panels, tile, np.empty(BATCH))


@kernel
def label_rows(
    screen: Screen,
    probes: Probes,
    rows: Rows,
    centres: Centres,
    scratch: Scratch,
    packed: bool,
    labels: Array,
    start: int,
    stop: int,
) -> None:
    """If the scratch has a panel for each batch, they may be `packed` from an earlier call."""
    k, (batch, panels, tile, least) = len(centres.values), scratch
    spare = tile[len(tile) - 1]
    for number in range((stop - start + BATCH - 1) // BATCH):
        first, panel = start + number * BATCH, panels[min(number, len(panels) - 1)]
        own = labels[first : min(first + BATCH, stop)]
        if not packed:
            for lane in range(BATCH):
                batch[lane] = min(first + lane, stop - 1)
                rows.prefetch(min(first + lane + 2 * BATCH, stop - 1))
            screen.pack(batch, panel)
        screen.score(batch, panel, probes, 0, k, tile)
        norm = load(panel, 0, 0)
        best, slot, second = two_least(tile, 0, k)
        reach = square_at_most(best, norm, screen.slack)
        store(slot, spare, 0)
        for lane in range(len(own)):
            own[lane] = spare[lane]
        present = ALL_LANES >> (BATCH - len(own))
        close = present & ~bits(square_at_least(second, norm, screen.slack) > reach)
        if not close:
            continue
        for lane in range(len(own)):
            if close >> lane & 1:
                own[lane], least[lane] = _UNMEASURABLE, np.inf
        for chunk in range(0, k, _MARKS):
            # Each row gets a mask of the centres within its reach, as a float32 whole number.
            marks, bit = spread(0.0, norm), spread(1.0, norm)
            for centre in range(chunk, min(chunk + _MARKS, k)):
                beyond = square_at_least(load(tile, centre, 0), norm, screen.slack) > reach
                marks, bit = marks + where(beyond, 0.0, bit), bit + bit
            store(marks, spare, 0)
            lanes = close & bits(marks > 0.0)
            while lanes:
                lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
                mask, nearest, lowest = int(spare[lane]), as_index(own[lane]), least[lane]
                while mask:
                    centre, mask = chunk + lowest_bit(mask), mask & (mask - 1)
                    squared = rows.squared_distance(first + lane, centres, centre)
                    nearest, lowest = (
                        centre if squared < lowest else nearest,
                        minimum(squared, lowest),
                    )
                own[lane], least[lane] = nearest, lowest
