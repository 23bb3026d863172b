"""Task graphs, and handing them to Dask.

Tasks change none of their inputs, and nothing is scattered. So Dask can compute again whatever a
lost worker held, with the same result.
"""

import functools
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from .._runtime.cluster import check_client
from .._runtime.run import Run

FAN = 16  # the most results that one task combines, or that one is split into
# Dask spills from 60% on, and counts a block once for each task that passes it through.
_KEPT_SHARE = 0.25
_PREFIX = "linkwood_"


class Node:
    """A key of a Dask graph, with the part of the graph that it adds to its inputs' parts."""

    def __init__(self, key: Any, layer: Mapping[Any, Any], inputs: Sequence["Node"] = ()) -> None:
        self.key, self.layer, self.inputs = key, layer, inputs


def task(work: Callable[..., Any], /, *inputs: Node, **settings: Any) -> Node:
    """Plan `work(*the inputs' results, **settings)`."""
    key = f"{_PREFIX}{work.__name__.strip('_')}-{uuid.uuid4().hex}"
    call = functools.partial(work, **settings)  # in which Dask does not look for keys
    return Node(key, {key: (call, *(node.key for node in inputs))}, inputs)


def constant(value: Any) -> Node:
    """Make a value part of the graph, once for all the tasks that read it."""
    return task(_given, value=value)


def _given(value: Any) -> Any:
    return value


def combined(nodes: Sequence[Node], combine: Callable[..., Any], **settings: Any) -> Node:
    """Plan to fold results with `combine(*results)`, in an order that timing cannot change."""
    while len(nodes) > 1:
        nodes = [task(combine, *group, **settings) for group in in_groups(nodes)]
    return nodes[0]


def in_groups(nodes: Sequence[Node]) -> list[Sequence[Node]]:
    return [nodes[start : start + FAN] for start in range(0, len(nodes), FAN)]


def graph_of(nodes: Sequence[Node]) -> dict[Any, Any]:
    layers, seen, waiting = {}, set(nodes), list(nodes)
    while waiting:
        node = waiting.pop()
        layers[id(node.layer)] = node.layer  # a collection's blocks share theirs
        waiting += [source for source in node.inputs if source not in seen]
        seen.update(node.inputs)
    return {key: value for layer in layers.values() for key, value in layer.items()}


def lazy_graph_of(nodes: Sequence[Node]) -> tuple[dict[Any, Any], list[Any]]:
    """Return a graph for the user to compute, and the nodes' keys in it.

    Dask will fuse its tasks. Under the keys that we computed unfused, they would confuse a
    scheduler that still knows those, which then never forgets them.
    """
    graph = graph_of(nodes)
    ours = {
        key: f"{key}-lazy"
        for key, value in graph.items()
        if str(key).startswith(_PREFIX) and isinstance(value, tuple)
    }
    for key, renamed in ours.items():
        call, *inputs = graph.pop(key)
        graph[renamed] = (call, *(ours.get(each, each) for each in inputs))
    return graph, [ours.get(node.key, node.key) for node in nodes]


def task_run() -> Run:
    """Return the resources of a task. A worker runs one on each of its threads."""
    return Run(n_jobs=1)


class Session:
    """One call's use of a client, or of Dask's current scheduler. It leaves nothing behind."""

    def __init__(self, client: Any, run: Run) -> None:
        from dask.base import get_scheduler
        from dask.threaded import get

        if client is not None:
            check_client(client)
        self.run, self._get = run, get_scheduler(scheduler=client) or get
        owner, distributed = getattr(self._get, "__self__", None), sys.modules.get("distributed")
        self._client = owner if distributed and isinstance(owner, distributed.Client) else None
        self._futures: list[Any] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._release()  # a traceback would keep them alive

    def compute(self, nodes: Sequence[Node]) -> list[Any]:
        return list(self._get(graph_of(nodes), [node.key for node in nodes]))

    def result(self, node: Node) -> Any:
        return self.compute([node])[0]

    def has_room(self, size: float) -> bool:
        """Say whether so many bytes may be kept in memory from pass to pass."""
        if self._client is None:
            return self.run.affords(int(size))
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        limits = [worker["memory_limit"] for worker in workers]
        if all(limits):
            return size <= _KEPT_SHARE * sum(limits)
        return self.run.affords(int(size / len(limits)))

    def keep(self, nodes: Sequence[Node]) -> list[Node]:
        """Compute results, and hold them in place of those that were held before."""
        if self._client is None:
            return [constant(value) for value in self.compute(nodes)]
        futures = self._client.get(graph_of(nodes), [node.key for node in nodes], sync=False)
        self._release()
        self._futures = futures
        return [Node(future.key, {future.key: future}) for future in futures]

    def _release(self) -> None:
        while self._futures:
            self._futures.pop().release()
