"""A Dask cluster's workers, as one call of ours uses them."""

import itertools
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, Self, TypeAlias

from .cluster import check_client, is_dask, require_dask

Future: TypeAlias = Any

_TASKS_AHEAD = 3  # for each thread: enough to hide the way there and back


class LostDataError(RuntimeError):
    """A worker has gone, and with it data that Dask cannot compute again."""


class Workers:
    """Used in a `with`, at whose end all that was put on the cluster is released."""

    def __init__(self, client: Any) -> None:
        check_client(client)
        self._client, self.threads = client, sum(client.nthreads().values())
        if not self.threads:
            raise ValueError("the cluster has no workers: see client.wait_for_workers")
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        # Ctrl-C does not stop an upload, so the release must queue behind it.
        self._courier = ThreadPoolExecutor(1, "linkwood-courier")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self._courier.submit(lambda: [future.release() for future in list(self._futures)])
        self._courier.shutdown(wait=error_type is None)

    def fetch(self, data: Any) -> Any:
        """Return the data, computed and brought here if it is a Dask collection."""
        return data.compute(scheduler=self._client) if is_dask(data) else data

    def send(self, values: Iterable[Any]) -> list[Future]:
        """Spread the values over the workers, holding only a few of them here at a time."""
        futures, values = [], iter(values)
        while batch := list(itertools.islice(values, min(self.threads, 16))):
            futures += self._courier.submit(self._scatter, batch).result()
        return futures

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future:
        future = self._client.submit(work, *arguments, pure=False)
        self._futures.add(future)
        return future

    def results(
        self, work: Callable[..., Any], tasks: Iterable[Any], arguments_of: Callable[[Any], Any]
    ) -> Iterator[tuple[Any, Any]]:
        """Yield each task with `work(*arguments_of(task))`, in the order in which they finish.

        Only a few tasks are out at a time, so their arguments can depend on earlier results.
        """
        finished = require_dask().as_completed(
            loop=self._client.loop, with_results=True, raise_errors=False
        )
        out, tasks = {}, iter(tasks)

        def start(count: int) -> None:
            for task in itertools.islice(tasks, count):
                out[future := self.submit(work, *arguments_of(task))] = task
                finished.add(future)

        start(_TASKS_AHEAD * self.threads)
        for future, result in finished:
            if isinstance(result, CancelledError):  # as Dask does to what depends on lost data
                raise LostDataError("a worker was lost") from result
            if future.status == "error":
                future.result()
            yield out.pop(future), result
            start(1)

    def _scatter(self, values: list[Any]) -> list[Future]:
        try:
            futures: list[Future] = self._client.scatter(values, hash=False)
        except OSError as error:
            raise LostDataError(f"could not send data to the workers: {error}") from error
        self._futures.update(futures)
        return futures
