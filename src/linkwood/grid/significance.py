"""CLIQUE's default test: more rows than chance gives, gathered along every dimension."""

import math

import numpy as np
from scipy.special import chdtri, pdtrik, xlogy

from .._runtime.kernel import Array
from .cells import connect_each
from .independence import expected_counts
from .units import Batch

_LEAST_LIFT = 1.3


def peaks_of_columns(batch: Batch, n: int) -> Batch:
    """Return the dense units of single columns."""
    usual = n / (batch.shapes[:, 0] - 1)
    for column, units in enumerate(batch.parts()):  # the mean would hide a large cluster's flanks
        counts = np.bincount(units.keys, units.counts, batch.shapes[column, 0] - 1)
        usual[column] = min(usual[column], max(1.25 * np.quantile(counts, 0.25), 1))
    return batch.only(_is_full(batch, usual))


def standing_out(batch: Batch, dense_faces: list[Batch], n: int, risk: float) -> Batch:
    """Return the dense units, given for each axis those of the subspaces without it."""
    is_full = _is_full(batch, n / (batch.shapes - 1).prod(axis=1))
    expected = np.array(
        [expected_counts(batch, is_full, *along, n) for along in enumerate(dense_faces)]
    )
    batch = batch.only(is_full)
    is_lifted = np.log(batch.counts / expected).sum(axis=0) > len(expected) * math.log(_LEAST_LIFT)
    batch, expected = batch.only(is_lifted), _LEAST_LIFT * expected[:, is_lifted]
    counts, groups = batch.counts, connect_each(batch.keys, batch.starts, batch.shapes)
    deviance = 2 * (xlogy(counts, counts / expected) - counts + expected) * (counts > expected)
    evidence = np.min([np.bincount(groups, along) for along in deviance], axis=0)
    sizes, size_of = np.unique(np.bincount(groups), return_inverse=True)
    return batch.only((evidence > chdtri(sizes / 2, risk)[size_of])[groups])


def _is_full(batch: Batch, usual: Array) -> Array:
    """Mark the units that hold more than chance gives, where so many rows are usual in each."""
    risks = np.maximum(0.05 / (batch.shapes - 1).prod(axis=1), 1e-12)
    # The quantile is slow to find, and most subspaces ask for the same one.
    cases, case_of = np.unique(usual + 1j * risks, return_inverse=True)
    least = np.maximum(pdtrik(1 - cases.imag, cases.real), 1)[case_of]
    fullest = np.maximum.reduceat(np.append(batch.counts, 0), batch.starts[:-1])
    return batch.counts > batch.by_unit(np.maximum(least, fullest / 50))
