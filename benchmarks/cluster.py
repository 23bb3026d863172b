"""The cluster of the cases on Dask."""

from multiprocessing import util
from typing import Any

from linkwood._runtime.cluster import local_cluster


def two_workers() -> Any:
    """Return a client of two local workers of one thread each, which end with this process."""
    from distributed import Client

    client = Client(local_cluster(2, 1))
    util.Finalize(None, client.shutdown, exitpriority=20)  # a pool's process runs no `atexit`
    return client
