import os
import sys

import dask.array as da
import numpy as np
import psutil
import pytest

from linkwood._runtime.cluster import check_client, is_dask, require_dask, worker_threads


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r"linkwood\[dask\]"):
        require_dask()


def test_collections_are_recognised():
    assert is_dask(da.zeros((3, 2)))
    assert not is_dask(np.zeros((3, 2)))


def test_an_address_is_no_client(client):
    check_client(client)
    with pytest.raises(TypeError, match="not str"):
        check_client(client.scheduler.address)


def test_threads_are_those_of_the_worker(client, assert_nothing_left):
    assert client.submit(worker_threads).result() == 1
    assert_nothing_left()


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
