"""One cluster of separate processes for all these tests. They leave it as they found it."""

import gc
import os
import signal
import time

import dask
import pytest
from distributed import Client

from linkwood._runtime import cluster

_PATIENCE = 60  # seconds, which only a failing test uses up


def local_cluster(n_workers=2, threads_per_worker=1, memory_limit=0, **options):
    return cluster.local_cluster(
        n_workers, threads_per_worker, memory_limit=memory_limit, **options
    )


@pytest.fixture(scope="session")
def start_cluster():
    """For a test that needs other settings: `with start_cluster(memory_limit=...) as cluster`."""
    return local_cluster


@pytest.fixture(scope="session")
def shared_client():
    with (
        # This long after a kill, Dask dismisses the nanny if it is restarting after another.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        local_cluster() as started,
        # Not the default scheduler, so that other tests' Dask collections stay off it.
        Client(started, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(shared_client):
    """A client of two workers with one thread each."""
    shared_client.wait_for_workers(2, timeout=_PATIENCE)
    return shared_client


@pytest.fixture
def assert_nothing_left(client):
    """Call it to wait until the scheduler knows no task and no worker holds a result."""

    def leftovers():
        tasks = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))
        held = client.run(lambda dask_worker: list(dask_worker.data))
        return tasks + [key for keys in held.values() for key in keys]

    def check():
        deadline = time.monotonic() + _PATIENCE
        while leftovers() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert leftovers() == []

    gc.collect()  # drops the futures of earlier tests
    return check


@pytest.fixture
def kill_worker(client):
    """Call it to kill the process of the worker that holds the most. Its nanny starts another."""

    def kill():
        held = client.run(lambda dask_worker: (len(dask_worker.data), os.getpid()))
        os.kill(max(held.values())[1], signal.SIGKILL)

    return kill
