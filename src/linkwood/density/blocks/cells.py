"""Cut space into cells that hold equally many rows, and find the rows near each other's cells."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._distributed.blocks import CELLS_PER_BLOCK, Blocks
from ..._distributed.exchange import Parcel, exchanged
from ..._distributed.tasks import Node, Session, task
from ..._runtime.kernel import Array
from .reach import Radius, float_rows

_LEAST_ROWS = 2**15  # in a cell, below which handing over its tasks takes longer than they do
_SAMPLED_PER_CELL, _LEAST_SAMPLED = 64, 8192
_WIDEST_HALO = 0.5  # of a cell's rows; beyond it a copy would spare little, so the cell itself goes


class Splits(NamedTuple):
    """A complete k-d tree, whose node i has the children 2i and 2i + 1.

    Rows of equal value are split by their numbers, so not even duplicates can overfill a cell.
    """

    column: Array
    value: Array
    number: Array

    def cell_of(self, places: Array, numbers: Array) -> Array:
        node, rows = np.ones(len(places), np.int32), np.arange(len(places))
        for _ in range(len(self.column).bit_length() - 1):
            own, value = places[rows, self.column[node]], self.value[node]
            node += node + ((own > value) | ((own == value) & (numbers >= self.number[node])))
        return node - len(self.column)


class Cell(NamedTuple):
    rows: Node  # a Parcel of their values and, if they have any, weights
    box: Array  # [low or high, column]
    sample: Array  # places


def into_cells(
    blocks: Blocks, weights: Blocks | None, radius: Radius, session: Session
) -> list[Cell]:
    """Plan the cells of checked rows. They are no larger than the blocks, unless those are tiny."""
    filled = blocks.filled()
    size = min(max(blocks.n / len(filled), _LEAST_ROWS), CELLS_PER_BLOCK // blocks.columns + 2)
    count = 2 ** math.ceil(math.log2(max(blocks.n / size, 1)))
    share = max(_SAMPLED_PER_CELL * count, _LEAST_SAMPLED) / blocks.n
    samples = [
        task(_sample, b.node, first_row=b.first_row, share=share, radius=radius) for b in filled
    ]
    places, numbers = map(np.concatenate, zip(*session.compute(samples)))
    splits, boxes, members = _split(places, numbers, count, radius.reach)
    inputs = zip(filled) if weights is None else zip(filled, weights.filled())
    parcels = [
        task(
            _pack, *(b.node for b in own), first_row=own[0].first_row, splits=splits, radius=radius
        )
        for own in inputs
    ]
    return [Cell(*cell) for cell in zip(exchanged(parcels, count), boxes, members)]


def neighbouring(ours: list[Cell], theirs: list[Cell], radius: Radius) -> Iterator[tuple[int, int]]:
    """Yield the pairs of cells whose rows may be neighbours."""
    boxes = np.array([cell.box for cell in theirs])
    for first, cell in enumerate(ours):
        for second in np.flatnonzero(_touch(boxes[:, 0], boxes[:, 1], cell.box, radius.reach)):
            yield first, int(second)


def halo(cell: Cell, other: Cell, radius: Radius) -> Node:
    """Plan a parcel with at least those of a cell's rows that the other cell can reach."""
    if _touch(cell.sample, cell.sample, other.box, radius.reach).mean() > _WIDEST_HALO:
        return cell.rows
    return task(_within_reach, cell.rows, box=other.box, radius=radius)


def _touch(lows: Array, highs: Array, box: Array, reach: float) -> Array:
    near = np.ones(len(lows), bool)
    with np.errstate(over="ignore"):
        for column in np.flatnonzero(box[0] > -np.inf):
            near &= box[0, column] - highs[:, column] <= reach
        for column in np.flatnonzero(box[1] < np.inf):
            near &= lows[:, column] - box[1, column] <= reach
    return near


def _within_reach(rows: Parcel, box: Array, radius: Radius) -> Parcel:
    if not len(rows.number):
        return rows
    places = radius.places(rows.contents[0])
    return rows.take(np.flatnonzero(_touch(places, places, box, radius.reach)))


def _split(
    places: Array, numbers: Array, count: int, reach: float
) -> tuple[Splits, list[Array], list[Array]]:
    """Halve a sample again and again. Return the splits, and each cell's box and places."""
    splits = Splits(np.zeros(count, np.int64), np.zeros(count), np.zeros(count, np.int64))
    everywhere = np.repeat([[-np.inf], [np.inf]], places.shape[1], axis=1)
    boxes, members = {1: everywhere}, {1: np.arange(len(places))}
    for node in range(1, count):
        rows, box = members.pop(node), boxes.pop(node)
        column = _best_column(places[rows], reach)
        rows, half = rows[np.lexsort((numbers[rows], places[rows, column]))], len(rows) // 2
        value = places[rows[half], column]
        splits.column[node], splits.value[node] = column, value
        splits.number[node] = numbers[rows[half]]
        for side, own in enumerate((rows[:half], rows[half:])):
            members[2 * node + side], boxes[2 * node + side] = own, box.copy()
            boxes[2 * node + side][1 - side, column] = value
    return splits, list(boxes.values()), [places[rows] for rows in members.values()]


def _best_column(places: Array, reach: float) -> int:
    """Return the column with the fewest rows in reach of its median; of those, the widest."""
    with np.errstate(over="ignore"):
        gaps = np.abs(places - np.partition(places, len(places) // 2, axis=0)[len(places) // 2])
    return int(np.lexsort((-gaps.max(axis=0), (gaps <= reach).sum(axis=0)))[0])


def _sample(block: Any, first_row: int, share: float, radius: Radius) -> tuple[Array, Array]:
    values = float_rows(block)
    rows = np.flatnonzero(np.random.default_rng(first_row).random(len(values)) < share)
    # A table without rows has no places.
    return radius.places(values[np.append(0, rows)])[1:], first_row + rows


def _pack(block: Any, *weights: Array, first_row: int, splits: Splits, radius: Radius) -> Parcel:
    values = float_rows(block)
    numbers = np.arange(first_row, first_row + len(values))
    return Parcel(splits.cell_of(radius.places(values), numbers), numbers, (values, *weights))
