"""Send rows to other blocks, in stages, so that the tasks do not grow as senders x receivers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._runtime.run import spans
from .tasks import FAN, Node, task


class Parcel(NamedTuple):
    address: Array  # the block that each row is to reach
    number: Array  # its place in the whole data
    contents: tuple[Array, ...]

    def take(self, rows: Array) -> "Parcel":
        contents = tuple(array.take(rows, axis=0) for array in self.contents)
        return Parcel(self.address[rows], self.number[rows], contents)


def exchanged(parcels: Sequence[Node], stop: int, start: int = 0) -> list[Node]:
    """Plan one parcel for each address from `start` to `stop`, with its rows in order."""
    count = stop - start
    if count == 1:
        return [task(_in_order, *parcels)]
    delivered = []
    for low, high in spans(count, -(-count // FAN)):
        low, high = start + low, start + high
        parts = [task(_addressed, parcel, start=low, stop=high) for parcel in parcels]
        if 1 < (width := high - low) < len(parts):
            # Neighbouring blocks of sorted data go the same way, and would make one large parcel.
            parts = [task(_joined, *parts[first::width]) for first in range(width)]
        delivered += exchanged(parts, high, low)
    return delivered


def _addressed(parcel: Parcel, start: int, stop: int) -> Parcel:
    return parcel.take(np.flatnonzero((parcel.address >= start) & (parcel.address < stop)))


def _joined(*parcels: Any) -> Parcel:
    addresses, numbers, contents = zip(*parcels)
    joint = tuple(np.concatenate(arrays) for arrays in zip(*contents))
    return Parcel(np.concatenate(addresses), np.concatenate(numbers), joint)


def _in_order(*parcels: Parcel) -> Parcel:
    joint = _joined(*parcels)
    if (joint.number[1:] > joint.number[:-1]).all():
        return joint
    return joint.take(joint.number.argsort(kind="stable"))
