"""Cut the graph with METIS: into many parts, and a cluster in two."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..._runtime.kernel import Array, kernel
from .graph import Graph
from .metis import Metis

_VERTICES_PER_PART = 4  # with fewer, METIS may run out of vertices


class Cut(NamedTuple):
    weight: float
    edges: float


class Cutter:
    def __init__(self, graph: Graph, metis: Metis, seed: int) -> None:
        self._graph, self._metis, self._seed = graph, metis, seed
        self._position = np.full(len(graph.size), -1)
        self._inner = Graph(*map(np.empty_like, graph))

    def parts(self, wanted: int) -> Array:
        """Return each vertex's part. Parts are connected, so there may be more than `wanted`."""
        graph, n = self._graph, len(self._graph.size)
        if n < _VERTICES_PER_PART * wanted or not len(graph.target):
            return np.arange(n)
        return self._connected(self._metis.partition(graph, wanted, self._seed))

    def _connected(self, part: Array) -> Array:
        """Chameleon 2's flood fill: METIS may put pieces that do not touch into one part."""
        graph, n, source = self._graph, len(part), self._graph.sources()
        inside = part[source] == part[graph.target]
        edges = coo_array((graph.edges[inside], (source[inside], graph.target[inside])), (n, n))
        return connected_components(edges, directed=False)[1].astype(np.int64)

    def bisection(self, vertices: Array) -> Cut:
        """Return the edges that a bisection of some connected vertices cuts.

        One vertex, which has none, counts as if its strongest edge were inside it.
        """
        graph = self._graph
        if len(vertices) == 1:
            edges = slice(*graph.start[vertices[0] : vertices[0] + 2])
            strongest = edges.start + graph.weight[edges].argmax()
            return Cut(graph.weight[strongest], graph.edges[strongest])
        n, arcs = len(vertices), _extract(graph, vertices, self._position, self._inner)
        inner = Graph(*(field[:stop] for field, stop in zip(self._inner, (n + 1, *[arcs] * 3, n))))
        side = self._metis.partition(inner, 2, self._seed)
        if not 0 < np.count_nonzero(side) < n:  # one vertex holds most of the rows
            side = (np.arange(n) == inner.size.argmax()).astype(np.int64)
        return Cut(*_measure_cut(inner, side))


@kernel
def _extract(graph: Graph, vertices: Array, position: Array, inner: Graph) -> int:
    """Copy the graph among some vertices, and count its arcs. `position` is -1 before and after."""
    for place, vertex in enumerate(vertices):
        position[vertex] = place
    arcs = inner.start[0] = 0
    for place, vertex in enumerate(vertices):
        for arc in range(graph.start[vertex], graph.start[vertex + 1]):
            if position[graph.target[arc]] >= 0:
                inner.target[arcs] = position[graph.target[arc]]
                inner.weight[arcs], inner.edges[arcs] = graph.weight[arc], graph.edges[arc]
                arcs += 1
        inner.start[place + 1], inner.size[place] = arcs, graph.size[vertex]
    for vertex in vertices:
        position[vertex] = -1
    return arcs


@kernel
def _measure_cut(graph: Graph, side: Array) -> tuple[float, float]:
    weight = count = 0.0
    for vertex in range(len(side)):
        for arc in range(graph.start[vertex], graph.start[vertex + 1]):
            if side[vertex] < side[graph.target[arc]]:
                weight, count = weight + graph.weight[arc], count + graph.edges[arc]
    return weight, count
