"""pdist and cdist."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import distance
from sklearn.metrics import pairwise

import linkwood as lw

from ..data import embeddings, mixture, noise
from ..harness import Case

_SAMPLED = 100_000


def documents(n: int, words: int, length: int = 130, topics: int = 100) -> sparse.csr_array:
    """TF-IDF of texts whose words follow Zipf's law, a third of them by their topic's ranking."""
    rng = np.random.default_rng(0)
    row = np.repeat(np.arange(n), 5 + rng.lognormal(np.log(length), 0.5, n).astype(int))
    frequency = 1 / (np.arange(words) + 2.7)
    word = rng.choice(words, len(row), p=frequency / frequency.sum())
    topic_start = rng.integers(words, size=topics)[rng.integers(topics, size=n)]
    word = np.where(rng.random(len(row)) < 1 / 3, (word + topic_start[row]) % words, word)
    place = row.astype(np.int32), rng.permutation(words)[word].astype(np.int32)
    counts = sparse.csr_array((np.ones(len(row)), place), shape=(n, words))
    counts.data *= 1 + np.log(n / np.bincount(counts.indices)[counts.indices])
    return counts


def _with_gaps(n: int, d: int) -> np.ndarray:
    return np.where(np.random.default_rng(1).random((n, d)) < 0.05, np.nan, mixture(n, d))


def _same(ours: np.ndarray, theirs: Any) -> bool:
    theirs = np.asarray(theirs)
    if theirs.ndim > ours.ndim:
        theirs = distance.squareform(theirs, checks=False)
    step = ours.size // _SAMPLED | 1
    # scikit-learn works in float32 on float32 rows, and its Euclidean distances cancel.
    return np.allclose(ours.flat[::step], theirs.flat[::step], rtol=1e-5, atol=1e-5)


def _against_scipy(
    metric: str, n: int, d: int, make: Callable[..., Any] = mixture, must: float = 2, **options: Any
) -> Case:
    return Case(
        f"pdist {metric}, {n:,} x {d}",
        partial(make, n, d),
        partial(lw.pdist, metric=metric, **options),
        {"SciPy": partial(distance.pdist, metric=metric, **options)},
        _same,
        must,
    )


def _against(name: str, data: Callable[[], Any], metric: str, **peers: Any) -> Case:
    ours = partial(lw.pdist, metric=metric, missing="pairwise")
    peers = {peer.replace("_", "-"): call for peer, call in peers.items()}
    return Case(f"pdist {name}", data, ours, peers, _same, 2)


def _across(metric: str, m: int, n: int, d: int, make: Callable[..., Any] = mixture) -> Case:
    return Case(
        f"cdist {metric}, {m:,} and {n:,} x {d}",
        lambda: np.split(make(m + n, d), [m]),
        lambda tables: lw.cdist(*tables, metric),
        {
            "SciPy": lambda tables: distance.cdist(*tables, metric),
            "scikit-learn": lambda tables: pairwise.pairwise_distances(*tables, metric),
        },
        _same,
    )


CASES = [
    _against_scipy("euclidean", 10_000, 128, must=5),
    _against_scipy("cityblock", 10_000, 128, must=5),
    _against_scipy("euclidean", 10_000, 4),
    _against_scipy("chebyshev", 4_000, 128),
    _against_scipy("minkowski", 2_000, 64, p=3),
    _against_scipy("canberra", 4_000, 64),
    _against_scipy("correlation", 4_000, 128),
    _against_scipy("jaccard", 4_000, 256, lambda n, d: mixture(n, d) > 2),
    _against_scipy("braycurtis", 3_000, 64, lambda n, d: np.abs(mixture(n, d))),
    _against_scipy("dice", 3_000, 64, lambda n, d: noise(n, d) > 0),
    _against_scipy("seuclidean", 3_000, 64),
    _against_scipy("mahalanobis", 2_000, 16),
    _against_scipy("jensenshannon", 1_000, 16, lambda n, d: np.abs(mixture(n, d)), must=1),
    _against(
        "haversine, 4,000 places",
        lambda: np.radians(mixture(4_000, 2)),
        "haversine",
        scikit_learn=pairwise.haversine_distances,
    ),
    _against(
        "chisquare, 4,000 x 64",
        lambda: np.abs(mixture(4_000, 64)),
        "chisquare",
        scikit_learn=lambda rows: pairwise.additive_chi2_kernel(rows) / -2,
    ),
    _against(
        "euclidean with missing cells, 5,000 x 32",
        partial(_with_gaps, 5_000, 32),
        "euclidean",
        scikit_learn=pairwise.nan_euclidean_distances,
    ),
    _against(
        "correlation with missing cells, 2,000 x 64",
        partial(_with_gaps, 2_000, 64),
        "correlation",
        pandas=lambda rows: 1 - pd.DataFrame(rows.T).corr(),
    ),
    _against(
        "spearman with missing cells, 500 x 64",
        partial(_with_gaps, 500, 64),
        "spearman",
        pandas=lambda rows: 1 - pd.DataFrame(rows.T).corr("spearman"),
    ),
    _against(
        "cosine, sparse 10,000 x 50,000",
        partial(documents, 10_000, 50_000),
        "cosine",
        scikit_learn=pairwise.cosine_distances,
    ),
    _against(
        "manhattan, sparse 2,000 x 50,000",
        partial(documents, 2_000, 50_000),
        "manhattan",
        scikit_learn=pairwise.manhattan_distances,
    ),
    _across("euclidean", 4_000, 4_000, 8),
    _across("euclidean", 4_000, 4_000, 128),
    _across("cosine", 3_000, 3_000, 384, embeddings),
    _across("euclidean", 500_000, 10, 8),
    _across("euclidean", 1, 500_000, 32),
    _across("cosine", 1, 100_000, 32),
]
