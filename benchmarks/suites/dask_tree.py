"""Ward's tree on two local workers of one thread each.

Run as a module, this prints what a projection to larger clusters needs: bytes and shares of time.
"""

import functools
import time
from typing import Any
from unittest import mock

import numpy as np

import linkwood as lw
from linkwood.neighbors.shards import Shards

from ..cluster import two_workers
from ..data import embeddings
from ..harness import Case


def _with_client(n: int, d: int) -> tuple[np.ndarray, Any]:
    return embeddings(n, d), two_workers()


CASES = [
    Case(
        "ward on Dask, embeddings 100k x 128",
        functools.partial(_with_client, 100_000, 128),
        lambda data: lw.linkage(data[0], "ward", client=data[1]),
        {"linkwood on two threads": lambda data: lw.linkage(data[0], "ward", n_jobs=2)},
        np.array_equal,
        must_reach=0.77,
    )
]


def _megabytes_moved(client: Any) -> np.ndarray:
    """Return all that crossed the loopback interface, and what of it the workers sent."""
    import psutil

    sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    counters = psutil.net_io_counters(pernic=True)
    loopback = next(counters[name] for name in counters if name.startswith("lo"))
    return np.array([loopback.bytes_sent, sum(sent.values())]) / 1e6


def _print_shares(n: int, d: int) -> None:
    rows, client = _with_client(n, d)
    lw.linkage(rows[:5000], "ward", client=client)
    waits, search = [], Shards.screen_queries

    def timed(*arguments: Any) -> None:
        start = time.perf_counter()
        search(*arguments)
        waits.append(time.perf_counter() - start)

    before, start = _megabytes_moved(client), time.perf_counter()
    with mock.patch.object(Shards, "screen_queries", timed):
        lw.linkage(rows, "ward", client=client)
    seconds, (moved, from_workers) = time.perf_counter() - start, _megabytes_moved(client) - before
    print(f"{n:,} x {d}: {seconds:.1f} s, of which {sum(waits):.1f} s in {len(waits)} searches")
    print(f"on the workers. {moved:,.0f} MB moved, of which {from_workers:,.0f} MB from workers.")


if __name__ == "__main__":
    _print_shares(100_000, 384)
