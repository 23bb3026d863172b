"""A table as blocks of whole rows, which only the tasks that work on them ever see."""

import itertools
import math
import uuid
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._runtime.cluster import is_dask
from .._runtime.kernel import Array
from .._runtime.run import spans
from .._validate import Names, as_numbers, as_weights, is_sparse, names_of
from .tasks import Node, Session, constant, lazy_graph_of, task, task_run

CELLS_PER_BLOCK = 2**22  # where the size is ours to choose


class Block(NamedTuple):
    node: Node
    first_row: int
    size: int


class Blocks:
    def __init__(self, nodes: Sequence[Node], sizes: Sequence[int], columns: int) -> None:
        self.nodes, self.sizes, self.columns = list(nodes), list(sizes), columns
        self.edges = [0, *itertools.accumulate(sizes)]
        self.n = self.edges[-1]

    def filled(self) -> list[Block]:
        return [Block(*block) for block in zip(self.nodes, self.edges, self.sizes) if block[2]]

    def regrouped(self, sizes: Sequence[int]) -> "Blocks":
        """Return the same rows, which must be arrays, in blocks of other sizes."""
        if list(sizes) == self.sizes:
            return self
        filled, nodes = self.filled(), []
        firsts = [block.first_row for block in filled]
        for start, stop in itertools.pairwise([0, *itertools.accumulate(sizes)]):
            low, high = np.searchsorted(firsts, [start + 1, max(stop, start + 1)])
            parts = [
                task(_rows_between, node, start=max(start - first, 0), stop=stop - first)
                for node, first, _ in filled[low - 1 : high]
            ]
            nodes.append(parts[0] if len(parts) == 1 else task(_stacked, *parts))
        return Blocks(nodes, sizes, self.columns)

    def each(self, work: Callable[..., Any], *inputs: Node, **settings: Any) -> list[Node]:
        """Plan `work(block, names, run, *inputs, **settings)` for each block that has rows."""
        return [
            task(_named, node, *inputs, work=work, first_row=first_row, settings=settings)
            for node, first_row, _ in self.filled()
        ]

    def by_row(self, nodes: Sequence[Node], like: Array) -> Any:
        """Return a Dask array with these blocks' sizes, from a result for each that has rows."""
        results = iter(nodes)
        every = [next(results) if size else constant(like) for size in self.sizes]
        return as_dask_array(every, self.sizes, like)


def as_dask_array(nodes: Sequence[Node], sizes: Sequence[float], like: Array) -> Any:
    """`like` is an empty block."""
    from dask.array import Array as DaskArray

    name, others = f"linkwood-{uuid.uuid4().hex}", like.shape[1:]
    graph, keys = lazy_graph_of(nodes)
    graph |= {(name, at, *(0,) * len(others)): key for at, key in enumerate(keys)}
    chunks = (tuple(sizes), *((count,) for count in others))
    return DaskArray(graph, name, chunks, meta=like)


def split(data: Any) -> tuple[list[Node], list[int] | None]:
    """Return the blocks of a table or a column, and their sizes if those are known."""
    if not is_dask(data):
        edges = spans(data.shape[0], CELLS_PER_BLOCK // math.prod(data.shape[1:]) + 1)
        rows = data.tocsr() if is_sparse(data) else getattr(data, "iloc", data)
        return [constant(rows[start:stop]) for start, stop in edges], [b - a for a, b in edges]
    sizes = None
    if hasattr(data, "chunks") and not hasattr(data, "divisions"):
        data = data.rechunk({1: -1}) if data.numblocks[1:] > (1,) else data
        sizes = None if math.isnan(data.shape[0]) else list(data.chunks[0])
        parts = list(data.to_delayed().ravel())
    else:
        parts = data.to_delayed()
    graph = dict(parts[0].__dask_graph__())
    if any(part.key not in graph for part in parts):  # optimising drops keys that are futures
        graph.update(data.__dask_graph__())
    return [Node(part.key, graph) for part in parts], sizes


def measured(data: Any, columns: int, session: Session) -> Blocks:
    """Return the blocks, which takes a pass over them if their sizes are not known."""
    nodes, sizes = split(data)
    return Blocks(nodes, sizes or session.compute([task(_size, node) for node in nodes]), columns)


def surveyed(
    nodes: Sequence[Node],
    columns: int,
    session: Session,
    check: Callable[..., Any],
    **settings: Any,
) -> tuple[Blocks, list[Any]]:
    """Count the rows, and return what `check(block, names)` says of each block that has some.

    Of the errors that it raises, that of the earliest block is raised here.
    """
    options = {"check": check, "settings": settings}
    found = session.compute([task(_survey, node, first_row=0, **options) for node in nodes])
    blocks = Blocks(nodes, [size for size, _ in found], columns)
    for node, first_row, (_, result) in zip(nodes, blocks.edges, found):
        if isinstance(result, Exception):  # only now is it known where the block begins
            again = session.result(task(_survey, node, first_row=first_row, **options))[1]
            raise again if isinstance(again, Exception) else result
    return blocks, [result for size, result in found if size]


def weights_for(
    blocks: Blocks, sample_weight: Any, session: Session, signed: bool = False
) -> tuple[Blocks, Array]:
    """Return checked weights in the same blocks as the rows, and each filled block's extremes."""
    if not is_dask(sample_weight):
        sample_weight = as_numbers(sample_weight, Names())
    mismatch = "sample_weight has shape {}, but there are {} rows"
    if sample_weight.ndim > 1:
        raise ValueError(mismatch.format(sample_weight.shape, blocks.n))
    if sample_weight.ndim == 0:
        nodes = [task(np.full, shape=n, fill_value=float(sample_weight)) for n in blocks.sizes]
        given = Blocks(nodes, blocks.sizes, 1)
    elif (given := measured(sample_weight, 1, session)).n != blocks.n:
        raise ValueError(mismatch.format((given.n,), blocks.n))
    numbers = Blocks([task(_as_floats, node) for node in given.nodes], given.sizes, 1)
    nodes = numbers.regrouped(blocks.sizes).nodes
    weights, extremes = surveyed(nodes, 1, session, _check_weights, signed=signed)
    as_weights(np.abs(extremes).max(), 1, Names())  # refuses weights that are all zero
    return weights, np.array(extremes)


def block_names(block: Any, first_row: int) -> Names:
    rows, columns = names_of(block)[:2]
    counts_rows = type(rows).__name__ == "RangeIndex"  # which starts anew in each partition
    return Names(None if counts_rows else rows, columns, first_row=first_row)


def _named(
    block: Any, *inputs: Any, work: Callable[..., Any], first_row: int, settings: dict[str, Any]
) -> Any:
    return work(block, block_names(block, first_row), task_run(), *inputs, **settings)


def _survey(
    block: Any, check: Callable[..., Any], first_row: int, settings: dict[str, Any]
) -> tuple[int, Any]:
    size = _size(block)
    try:
        return size, check(block, block_names(block, first_row), **settings) if size else None
    except (TypeError, ValueError) as error:
        return size, error


def _check_weights(weights: Array, names: Names, signed: bool) -> tuple[float, float]:
    if weights.any():
        as_weights(np.abs(weights) if signed else weights, len(weights), names)
    return weights.min(), weights.max()


def _as_floats(weights: Any) -> Array:
    return np.asarray(as_numbers(weights, Names()), np.float64)


def _size(block: Any) -> int:
    return int(block.shape[0])


def _rows_between(block: Any, start: int, stop: int) -> Any:
    return block[start:stop]


def _stacked(*parts: Any) -> Any:
    if any(map(is_sparse, parts)):
        from scipy import sparse

        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    return np.concatenate(parts)
