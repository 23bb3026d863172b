"""Rows, and ways to hand them to Dask."""

import contextlib
import os
import signal
import time

import dask.array as da
import numpy as np
from distributed import WorkerPlugin

UNEVEN = (0, 1, 700, 0, 1500, 3, 796, 0)


def blobs(n, columns, groups, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(0, groups, n)
    centres = random.normal(size=(groups, columns)) * 8
    return centres[truth] + random.normal(size=(n, columns)), truth


def in_blocks(rows, sizes):
    return da.from_array(rows, (sizes, -1))


def with_unknown_sizes(rows, sizes):
    unknown = ((np.nan,) * len(sizes), (rows.shape[1],))
    return in_blocks(rows, sizes).map_blocks(np.copy, chunks=unknown)


def four_groups(size, columns, block_id=None):
    """Return a block, cheaply, whose row i lies in the unit cube at 10 (i mod 4)."""
    noise = np.random.default_rng(block_id[0]).random((1024, columns))
    return np.tile(noise + np.arange(1024)[:, None] % 4 * 10, (size // 1024, 1))


def read_when_open(block, folder):
    (folder / "waiting").touch()
    while not (folder / "open").exists():
        time.sleep(0.01)
    return block


class KillOnce(WorkerPlugin):
    """Kills the first worker to have finished so many tasks of one kind."""

    def __init__(self, prefix, count, marker):
        self.prefix, self.count, self.marker = prefix, count, marker

    def transition(self, key, start, finish, **details):
        if (start, finish) == ("executing", "memory") and str(key).startswith(self.prefix):
            self.count -= 1
            if self.count == 0:
                with contextlib.suppress(FileExistsError):
                    self.marker.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)
