"""The rows that k-means works on, checked and scaled as in memory, but left in their blocks."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._distributed.blocks import Blocks, split, surveyed, weights_for
from ..._distributed.tasks import Node, Session, combined, task, task_run
from ..._runtime.kernel import Array
from ..._validate import Names, is_sparse
from ...distance.scale import Extent, safe_exponent
from ..means.points import Points, Units, checked_matrix, matrix_extent, times_power_of_two


class Survey(NamedTuple):
    blocks: Blocks  # as the user gave them
    nodes: list[Node]  # the same, or copies that are held in memory
    extent: Extent
    dtype: Any
    size: int  # in bytes


def survey(X: Any, columns: int, spherical: bool, session: Session) -> Survey:
    """Check every row in one pass. Rows that are known to fit stay in memory for the next."""
    given, sizes = split(X)
    fits = sizes is not None and session.has_room(8 * sum(sizes) * columns)
    nodes = session.keep(given) if fits else given
    blocks, found = surveyed(nodes, columns, session, _check, spherical=spherical)
    extent = _joint_extent(*(extent for extent, _, _ in found))
    dtype = np.float32 if all(single for _, single, _ in found) else np.float64
    size = sum(size for _, _, size in found)
    return Survey(Blocks(given, blocks.sizes, columns), nodes, extent, dtype, size)


class BlockPoints(Units):
    """Rows of weight 0 are left out, and the others' weights are times 2^-unit."""

    def __init__(
        self, found: Survey, sample_weight: Any, spherical: bool, session: Session
    ) -> None:
        self.session, self.extent, self.unit = session, found.extent, 0
        self.columns, sizes = found.blocks.columns, found.blocks.sizes
        inputs: list[tuple[Node, ...]] = [(node,) for node in found.nodes]
        has_zeros = False
        if sample_weight is not None:
            weights, extremes = weights_for(found.blocks, sample_weight, session)
            inputs, self.unit = list(zip(found.nodes, weights.nodes)), math.frexp(extremes.max())[1]
            has_zeros = math.ldexp(extremes.min(), -self.unit) == 0
        options = {"spherical": spherical, "unit": self.unit}
        nodes = [task(_weighted, *nodes, **options) for nodes, size in zip(inputs, sizes) if size]
        sizes = [size for size in sizes if size]
        if has_zeros:
            left = session.compute([task(_remainder, node) for node in nodes])
            sizes = [size for size, _ in left]
            self.extent = _joint_extent(*(extent for _, extent in left))
        self.exponent = safe_exponent(self.extent)
        if self.exponent:
            nodes = [task(_scaled, node, exponent=self.exponent) for node in nodes]
        nodes = session.keep(nodes) if session.has_room(found.size) else nodes
        self._blocks = Blocks(nodes, sizes, self.columns)
        self.n = self._blocks.n

    def fold(self, work: Callable[..., Any], combine: Callable[..., Any], **settings: Any) -> Any:
        """Make one pass: combine `work(points, first_row, **settings)` over the blocks."""
        nodes = [
            task(_on_points, node, work=work, first_row=first_row, settings=settings)
            for node, first_row, _ in self._blocks.filled()
        ]
        return self.session.result(combined(nodes, combine))


def added(*parts: Any) -> Any:
    return sum(parts)


def checked_rows(block: Any, spherical: bool = False) -> Any:
    """Return a block that has passed the survey as the matrix that kernels take."""
    if type(block) is np.ndarray and block.dtype in (np.float32, np.float64) and not spherical:
        return np.require(block, None, ["C", "A"])
    return checked_matrix(block, spherical, task_run())[0]


def _check(block: Any, names: Names, spherical: bool) -> tuple[Extent, bool, int]:
    matrix, extent = checked_matrix(block, spherical, task_run(), names)
    dtypes = block.dtypes if hasattr(block, "columns") else [block.dtype]
    size = 12 * matrix.nnz if is_sparse(matrix) else matrix.nbytes
    return extent, all(dtype == np.float32 for dtype in dtypes), size


def _joint_extent(*extents: Extent) -> Extent:
    lowest, largest, finest = np.array([Extent(0.0, 0.0, math.inf), *extents]).T
    return Extent(lowest.min(), largest.max(), finest.min())


def _weighted(
    block: Any, weights: Array | None = None, *, spherical: bool, unit: int
) -> tuple[Any, Array | None]:
    matrix = checked_rows(block, spherical)
    if weights is None:
        return matrix, None
    with np.errstate(under="ignore"):
        weights = np.ldexp(weights, -unit)
    kept = np.flatnonzero(weights)
    return (matrix, weights) if len(kept) == len(weights) else (matrix[kept], weights[kept])


def _remainder(rows: tuple[Any, Array]) -> tuple[int, Extent]:
    return len(rows[1]), matrix_extent(rows[0], task_run())


def _scaled(rows: tuple[Any, Array | None], exponent: int) -> tuple[Any, Array | None]:
    return times_power_of_two(rows[0].astype(np.float64), exponent), rows[1]


def _on_points(
    rows: tuple[Any, Array | None], work: Callable[..., Any], first_row: int, settings: Any
) -> Any:
    # What comes back from the network or the disk may be unaligned or read-only.
    matrix = rows[0] if is_sparse(rows[0]) else np.require(rows[0], None, ["C", "A"])
    weights = None if rows[1] is None else np.require(rows[1], None, ["C", "A", "W"])
    return work(Points(matrix, 0, weights), first_row, **settings)
