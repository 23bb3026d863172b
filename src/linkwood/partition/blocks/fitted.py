"""What fitted centres say of rows in blocks."""

from typing import Any

import numpy as np

from ..._distributed.blocks import Blocks, weights_for
from ..._distributed.tasks import Session, task
from ..means.fitted import FittedCentres, weighted_total


def distances_by_block(blocks: Blocks, centres: FittedCentres, dtype: Any) -> Any:
    nodes = blocks.each(centres.distances, dtype=dtype)
    return blocks.by_row(nodes, np.empty((0, len(centres.values)), dtype))


def inertia_by_block(
    blocks: Blocks, centres: FittedCentres, sample_weight: Any, session: Session
) -> float:
    inputs = [blocks.each(centres.costs)]
    if sample_weight is not None:
        inputs.append(
            [block.node for block in weights_for(blocks, sample_weight, session)[0].filled()]
        )
    return sum(session.compute([task(weighted_total, *nodes) for nodes in zip(*inputs)]), 0.0)
