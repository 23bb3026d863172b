"""Merge adjacent parts by their relative interconnectivity and relative closeness."""

import math
import sys

import numpy as np

from ..._runtime.kernel import Array
from ..._runtime.run import Run
from ...tree.build import Merges, new_merges
from ..engines.graph import merge_adjacent
from ..engines.recomputed import Recomputed
from ..job import Merging
from .cuts import Cut, Cutter
from .graph import Graph, contracted, members_of

_LARGEST_LOG = math.log(sys.float_info.max) - 1


class DynamicModel(Recomputed):
    """Two clusters cost 1 / (RI * RC^alpha)."""

    def __init__(self, graph: Graph, part: Array, cutter: Cutter, alpha: float) -> None:
        self._cutter, self._alpha = cutter, alpha
        self._vertices = members_of(part)
        parts = contracted(graph, part)
        self.edges = np.column_stack([parts.sources(), parts.target])
        self._sizes = parts.size.tolist()
        self._between: list[dict[int, Cut]] = [{} for _ in self._sizes]
        for (a, b), *cut in zip(self.edges.tolist(), parts.weight.tolist(), parts.edges.tolist()):
            self._between[a][b] = self._between[b][a] = Cut(*cut)
        self._bisections: dict[int, Cut] = {}

    def cost(self, a: int, b: int) -> float:
        between, in_a, in_b = self._between[a][b], self._bisection(a), self._bisection(b)
        size_a, size_b = self._sizes[a], self._sizes[b]
        inner_closeness = size_a * in_a.weight / in_a.edges + size_b * in_b.weight / in_b.edges
        interconnectivity = between.weight / ((in_a.weight + in_b.weight) / 2)
        closeness = between.weight / between.edges / (inner_closeness / (size_a + size_b))
        log_similarity = math.log(interconnectivity) + self._alpha * math.log(closeness)
        return math.exp(min(-log_similarity, _LARGEST_LOG))

    def join(self, kept: int, gone: int, cost: float) -> None:
        between = self._between
        for other, cut in between[gone].items():
            del between[other][gone]
            if other != kept:
                weight, count = between[kept].get(other, (0.0, 0.0))
                joint = Cut(weight + cut.weight, count + cut.edges)
                between[kept][other] = between[other][kept] = joint
        self._vertices[kept] = np.concatenate([self._vertices[kept], self._vertices[gone]])
        self._vertices[gone] = np.empty(0, np.int64)
        self._sizes[kept] += self._sizes[gone]
        self._bisections.pop(kept, None)

    def _bisection(self, cluster: int) -> Cut:
        if cluster not in self._bisections:
            self._bisections[cluster] = self._cutter.bisection(self._vertices[cluster])
        return self._bisections[cluster]


def merge_parts(graph: Graph, part: Array, cutter: Cutter, alpha: float, run: Run) -> Merges:
    """Merge until no two clusters touch. The merges name the lowest part of each cluster."""
    model, n = DynamicModel(graph, part, cutter, alpha), int(part.max()) + 1
    job = Merging(np.arange(n), np.inf, new_merges(n), run)
    merge_adjacent(job, model, model.edges[model.edges[:, 0] < model.edges[:, 1]])
    return job.merges
