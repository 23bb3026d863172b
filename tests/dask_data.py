"""Rows, and ways to hand them to Dask."""

import dask.array as da
import numpy as np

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
