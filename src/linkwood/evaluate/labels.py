"""Users' labels of any type, as numbers that index arrays."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._runtime.kernel import Array
from .._validate import Names, as_weights, names_of
from ..tree.tree import Tree


class Grouping(NamedTuple):
    codes: Array  # for each row, from 0; -1 for noise and for rows without weight
    clusters: list[Any]  # for each code, the user's label
    weights: Array


def grouping_of(labels: Any, n: int, names: Names, sample_weight: Any = None) -> Grouping:
    """Number the clusters in the order of their labels. -1 and missing labels are noise."""
    values = label_array(labels, n, names)
    weights = np.ones(n) if sample_weight is None else as_weights(sample_weight, n, names)
    codes, clusters = _factorized(values)
    if sample_weight is not None:
        codes = np.where(weights > 0, codes, -1)
    kept = np.bincount(codes + 1, minlength=len(clusters) + 1)[1:] > 0
    kept &= np.array([cluster != -1 and cluster == cluster for cluster in clusters], bool)
    if not kept.all():
        codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[codes]
    return Grouping(codes, [cluster for cluster, keep in zip(clusters, kept) if keep], weights)


def label_array(labels: Any, n: int, names: Names) -> Array:
    """Return the labels, or a fitted estimator's, if they are those of n rows with these names."""
    if isinstance(labels, Tree):
        raise TypeError("a Tree has no labels until it is cut: pass tree.cut(k)")
    if hasattr(labels, "fit") and not hasattr(labels, "labels_"):
        raise TypeError(f"this {type(labels).__name__} has no labels_: pass a fitted estimator")
    labels = getattr(labels, "labels_", labels)
    is_text = isinstance(labels, list | tuple) and any(isinstance(cell, str) for cell in labels)
    values = np.asarray(labels, object if is_text else None)
    if values.shape != (n,):
        raise ValueError(f"the labels have shape {values.shape}, but there are {n:,} rows")
    _check_same_order(names_of(labels), names)
    return values


def _factorized(values: Array) -> tuple[Array, list[Any]]:
    if values.dtype.kind == "i" and values.min() >= -1 and (last := values.max()) < len(values):
        return values.astype(np.int64), list(range(int(last) + 1))
    if values.dtype.kind != "O":
        distinct, codes = np.unique(values, return_inverse=True)
        return codes, distinct.tolist()
    import pandas as pd

    codes, distinct = pd.factorize(values, sort=True)
    return codes, distinct.tolist()


def _check_same_order(of_labels: Names, of_rows: Names) -> None:
    first, second = of_labels.rows, of_rows.rows
    if first is None or second is None or np.array_equal(first, second):
        return
    if not np.array_equal(first, np.arange(len(first))) and set(first) == set(second):
        raise ValueError("the labels are indexed by the table's rows, but in another order")


def members_of(codes: Array) -> list[Array]:
    """Return the rows of each code from 0 up, in order. A code may have none."""
    sizes = np.bincount(codes + 1)
    narrow = codes.astype(np.int16) if len(sizes) < 2**15 else codes  # which sorts by radix
    order = narrow.argsort(kind="stable")
    return [order[start:stop] for start, stop in pairwise(sizes.cumsum().tolist())]
