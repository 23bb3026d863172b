import numpy as np
import pandas as pd
import pytest
from naive.evaluate import silhouettes
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score

import linkwood as lw


def table(n, clusters=5, columns=4):
    rng = np.random.default_rng(n)
    labels = rng.integers(-1, clusters, n)
    return rng.normal(size=(n, columns)) + labels[:, None] % 3, labels


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize(("n", "clusters"), [(30, 12), (613, 3), (450, 150)])
@pytest.mark.parametrize("max_memory", [None, 10_000])
def test_rows_match_the_definition(metric, n, clusters, max_memory):
    X, labels = table(n, clusters)
    expected = silhouettes(squareform(lw.pdist(X, metric)), labels)
    found = lw.silhouette_samples(X, labels, metric, max_memory=max_memory)
    assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("n", [40, 555])
@pytest.mark.parametrize("max_memory", [None, 10_000])
def test_matrices_sparse_rows_and_mixed_tables(n, max_memory):
    X, labels = table(n)
    X[X < 0] = 0
    mixed = pd.DataFrame(X).assign(kind=np.where(X[:, 0] > 1, "a", "b"))
    condensed = lw.pdist(X)
    for data, metric, distances in [
        (condensed, "precomputed", condensed),
        (squareform(condensed), "precomputed", condensed),
        (sparse.csr_array(X), None, condensed),
        (mixed, "gower", lw.pdist(mixed, "gower")),
    ]:
        found = lw.silhouette_samples(data, labels, metric, max_memory=max_memory)
        assert_allclose(found, silhouettes(squareform(distances), labels), atol=1e-12)


@pytest.mark.parametrize("apart", [1, 1e7])
def test_wide_rows_with_repeats_and_tight_clusters(apart):
    X, labels = table(700, columns=100)
    X += apart * labels[:, None] // 2
    X[10:20] = X[:10]
    expected = silhouettes(squareform(lw.pdist(X)), labels)
    assert_allclose(lw.silhouette_samples(X, labels), expected, atol=1e-10)


def test_many_blocks_match_scikit_learn_on_any_number_of_threads():
    X, labels = table(5000)
    one, three = (lw.silhouette_samples(X, labels + 1, n_jobs=jobs) for jobs in (1, 3))
    assert_array_equal(one, three)
    assert one.mean() == pytest.approx(silhouette_score(X, labels), abs=1e-9)


@pytest.mark.parametrize("metric", [None, "cosine"])
@pytest.mark.parametrize("n", [20, 600])
def test_weights_count_as_repeated_rows(metric, n):
    X, labels = table(n)
    weights = np.arange(n) % 4
    repeated = lw.silhouette(X.repeat(weights, axis=0), labels.repeat(weights), metric)
    assert lw.silhouette(X, labels, metric, sample_weight=weights) == pytest.approx(repeated)


def test_labels_of_any_type():
    X, labels = table(60, 3)
    words = [["a", "b", "c", None][label] for label in labels]
    expected = lw.silhouette(X[labels >= 0], labels[labels >= 0])
    floats = np.where(labels < 0, np.nan, labels / 2)
    for given in labels, words, pd.Categorical(words), pd.Series(words), floats:
        assert lw.silhouette(X, given) == pytest.approx(expected)


@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_extreme_numbers(factor, offset):
    X, labels = table(500)
    expected = lw.silhouette(X, labels)
    assert lw.silhouette(X * factor + offset, labels) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("metric", [None, "cosine"])
def test_equal_rows_score_zero(metric):
    assert lw.silhouette(np.full((500, 3), 0.1), np.arange(500) % 3, metric) == 0


def test_a_sample_is_seeded_and_near():
    X, labels = table(1500)
    sampled = lw.silhouette(lw.pdist(X), labels, "precomputed", sample_size=500)
    assert sampled == pytest.approx(lw.silhouette(X, labels, sample_size=500))
    assert 0 < abs(sampled - lw.silhouette(X, labels)) < 0.03


def test_refusals():
    X = pd.DataFrame(np.arange(8.0).reshape(4, 2), index=list("abcd"))
    with pytest.raises(ValueError, match="2 or more clusters besides noise, not 1"):
        lw.silhouette(X, [0, 0, -1, -1])
    with pytest.raises(ValueError, match="there are 4 rows"):
        lw.silhouette(X, [0, 1])
    with pytest.raises(ValueError, match="another order"):
        lw.silhouette(X, pd.Series([0, 0, 1, 1], index=list("dacb")))
