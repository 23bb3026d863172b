"""A Dask cluster's workers, as one call of ours uses them."""

import itertools
import queue
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import Any, Self, TypeAlias

from .cluster import check_client, is_dask

Future: TypeAlias = Any

_TASKS_AHEAD = 3  # for each thread: enough to hide the way there and back


class LostDataError(RuntimeError):
    """A worker has gone, and with it data that Dask cannot compute again."""


class Workers:
    """Used in a `with`, at whose end all that was put on the cluster is released."""

    def __init__(self, client: Any) -> None:
        check_client(client)
        while not (threads := sum(client.nthreads().values())):
            client.submit(int, pure=False).result()  # waits, and has an adaptive cluster grow
        self._client, self.threads = client, threads
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        # Futures are made and released on a thread that Ctrl-C does not reach, so none is missed.
        self._courier = ThreadPoolExecutor(1, "linkwood-courier")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self._courier.submit(_release, self._futures)
        self._courier.shutdown(wait=error_type is None)

    def fetch(self, data: Any) -> Any:
        """Return the data, computed and brought here if it is a Dask collection."""
        return data.compute(scheduler=self._client) if is_dask(data) else data

    def send(self, values: Iterable[Any]) -> list[Future]:
        """Spread the values over the workers."""
        try:
            # One at a time: if a scatter of several fails, Dask loses track of those that arrived.
            return [
                self._tracked(lambda each: self._client.scatter([each], hash=False)[0], value)
                for value in values
            ]
        except OSError as error:
            raise LostDataError(f"could not send data to the workers: {error}") from error

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future:
        return self._tracked(partial(self._client.submit, work, pure=False), *arguments)

    def results(
        self, work: Callable[..., Any], tasks: Iterable[Any], arguments_of: Callable[[Any], Any]
    ) -> Iterator[tuple[Any, Any]]:
        """Yield each task with `work(*arguments_of(task))`, in the order in which they finish.

        Only a few tasks are out at a time, so their arguments can depend on earlier results.
        """
        finished: queue.SimpleQueue[Future] = queue.SimpleQueue()
        out: dict[Future, Any] = {}
        tasks = iter(tasks)
        while True:
            for task in itertools.islice(tasks, _TASKS_AHEAD * self.threads - len(out)):
                out[future := self.submit(work, *arguments_of(task))] = task
                future.add_done_callback(finished.put)
            if not out:
                return
            batch = [finished.get() for _ in range(max(finished.qsize(), 1))]
            try:
                results = self._client.gather(batch)
            except CancelledError as error:  # as Dask does to what depends on lost data
                raise LostDataError("a worker was lost") from error
            self._courier.submit(_release, batch)
            yield from zip(map(out.pop, batch), results)

    def _tracked(self, make_future: Callable[..., Future], *arguments: Any) -> Future:
        def make() -> Future:
            self._futures.add(future := make_future(*arguments))
            return future

        return self._courier.submit(make).result()


def _release(futures: Iterable[Future]) -> None:
    for future in list(futures):
        future.release()
