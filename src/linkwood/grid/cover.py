"""CLIQUE's minimal description of a cluster: greedy growth of boxes, then removal."""

from typing import NamedTuple

import numpy as np

from .._runtime.kernel import Array, as_index, kernel
from .cells import place_of

_MISSING = -1


class Cover(NamedTuple):
    keys: Array  # of the units, ascending
    shape: Array
    depth: Array  # how many boxes cover each unit
    cell: Array  # room for one cell's intervals


def minimal_cover(keys: Array, units: Array, shape: tuple[int, ...]) -> Array:
    """Return (boxes, dimensions, 2) of first and last intervals, whose union is `units`.

    Their `keys` ascend, and leave the last interval of `shape` empty. No box can grow, and none
    can be left out.
    """
    cover = Cover(keys, np.array(shape), np.zeros(len(keys), int), np.empty(len(shape), int))
    boxes, is_grown = units[:, :, None].repeat(2, axis=2), np.empty(len(keys), bool)
    _grow_boxes(cover, boxes, is_grown)
    boxes = boxes[is_grown]
    sizes = (boxes[:, :, 1] - boxes[:, :, 0] + 1).prod(axis=1)
    boxes, is_needed = boxes[sizes.argsort(kind="stable")], np.empty(len(boxes), bool)
    _drop_boxes(cover, boxes, is_needed)
    return boxes[is_needed][::-1]


@kernel
def _grow_boxes(cover: Cover, boxes: Array, is_grown: Array) -> None:
    """Grow the box of each unit that no earlier box covers, a slab at a time."""
    for unit in range(len(boxes)):
        box, is_grown[unit] = boxes[unit], cover.depth[unit] == 0
        if not is_grown[unit]:
            continue
        for axis in range(len(box)):
            first = last = box[axis, 0]
            for step in (-1, 1):
                edge = first if step < 0 else last
                while edge + step >= 0:
                    box[axis, 0] = box[axis, 1] = edge + step
                    if _deepen(cover, box, as_index(0)) == _MISSING:
                        break
                    edge += step
                first, last = min(first, edge), max(last, edge)
            box[axis, 0], box[axis, 1] = first, last
        _deepen(cover, box, as_index(1))


@kernel
def _drop_boxes(cover: Cover, boxes: Array, is_needed: Array) -> None:
    for place in range(len(boxes)):
        is_needed[place] = _deepen(cover, boxes[place], as_index(-1)) == 1
        if is_needed[place]:
            _deepen(cover, boxes[place], as_index(1))


@kernel
def _deepen(cover: Cover, box: Array, change: int) -> int:
    """Change the depth of a box's cells, and return the least before; or stop at a _MISSING one."""
    keys, shape, depth, cell = cover
    for axis in range(len(box)):
        cell[axis] = box[axis, 0]
    least, place = len(keys), 0
    while True:
        key = 0
        for axis in range(len(box)):
            key = key * shape[axis] + cell[axis]
        place = place_of(keys, key, place)
        if place == len(keys) or keys[place] != key:
            return _MISSING
        least = min(least, depth[place])
        depth[place] += change
        axis = len(box) - 1
        while axis >= 0 and cell[axis] == box[axis, 1]:
            cell[axis] = box[axis, 0]
            axis -= 1
        if axis < 0:
            return least
        cell[axis] += 1
