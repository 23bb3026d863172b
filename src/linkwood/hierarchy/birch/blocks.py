"""BIRCH on Dask: summarise stretches of rows side by side, then merge the summaries."""

import copy
from typing import Any

from ..._distributed.blocks import CELLS_PER_BLOCK, Blocks
from ..._distributed.tasks import Node, combined, task, task_run
from ..._runtime.run import spans
from ...partition.blocks.points import checked_rows
from ...partition.means.points import checked_matrix
from .summary import Summary


def summary_of(blocks: Blocks, branching: int, threshold: float, most_leaves: int | None) -> Node:
    """Plan the summary of checked rows.

    A summary depends on which rows come together, so the stretches have a length of their own,
    whatever the blocks are.
    """
    filled = blocks.filled()
    matrices = [task(checked_rows, block.node) for block in filled]
    rows = Blocks(matrices, [block.size for block in filled], blocks.columns)
    stretches = spans(blocks.n, CELLS_PER_BLOCK // blocks.columns + 1)
    nodes = rows.regrouped([stop - start for start, stop in stretches]).nodes
    options = {"branching": branching, "threshold": threshold, "most_leaves": most_leaves}
    summaries = [task(_summarise, node, **options) for node in nodes]
    return combined(summaries, merged, most_leaves=most_leaves)


def merged(first: Summary, *others: Summary, most_leaves: int | None) -> Summary:
    summary = copy.deepcopy(first)
    for other in others:
        summary.absorb(other, most_leaves, task_run())
    return summary


def _summarise(rows: Any, branching: int, threshold: float, most_leaves: int | None) -> Summary:
    summary, run = Summary(rows.shape[1], branching), task_run()
    summary.threshold = threshold
    summary.add(*checked_matrix(rows, False, run), most_leaves, run)
    return summary
