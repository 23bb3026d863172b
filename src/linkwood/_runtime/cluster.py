"""What all work on Dask shares. Importing this does not import Dask."""

import importlib
import logging
import sys
from typing import Any


def require_dask() -> Any:
    """Return the module `distributed`, or say how to get it."""
    try:
        return importlib.import_module("distributed")
    except ImportError as error:
        raise ImportError(
            "work on a cluster needs Dask: install it with pip install 'linkwood[dask]'"
        ) from error


def is_dask(data: Any) -> bool:
    """Say whether this is a Dask collection, such as an array or a DataFrame."""
    dask = sys.modules.get("dask")  # loaded if it is in use
    return dask is not None and bool(dask.is_dask_collection(data))


def check_client(client: Any) -> None:
    if not isinstance(client, require_dask().Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {type(client).__name__}")


def worker_threads() -> int:
    """Return the threads of the worker that runs this task, or 1 outside a worker.

    A task that has its worker to itself may use them all. Tasks that run side by side take one.
    """
    try:
        return int(require_dask().get_worker().state.nthreads)
    except ValueError:
        return 1


def local_cluster(workers: int, threads: int, **options: Any) -> Any:
    """Start worker processes that listen on loopback only, without a dashboard."""
    # Even without one the scheduler serves HTTP, by default on a fixed port.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return require_dask().LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=scheduler,
        silence_logs=logging.CRITICAL,
        **options,
    )
