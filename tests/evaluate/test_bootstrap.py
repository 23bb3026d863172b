import io
import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from Bio import Phylo
from naive.evaluate import clusters, unbiased_p_value
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.cluster import hierarchy

import linkwood as lw
from linkwood.evaluate.bootstrap import unbiased_p_values


def table(n=9, columns=30):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, columns)) + 0.7 * rng.normal(size=(3, columns))[np.arange(n) % 3]


def test_support_is_the_share_of_all_possible_draws():
    X = table(8, 4)
    tree = lw.bootstrap(X, "average", n_boot=20_000, scales=[1])
    draws = itertools.product(range(4), repeat=4)
    trees = [clusters(hierarchy.average(X[:, draw])) for draw in draws]
    expected = [np.mean([rows in other for other in trees]) for rows in clusters(tree.linkage)]
    assert_allclose(tree.support, expected, atol=0.015)
    assert np.isnan(tree.au).all()


def test_the_fit_matches_weighted_least_squares():
    scales, trials = np.arange(5, 15) / 10, np.full(10, 1000)
    hits = np.random.default_rng(0).binomial(1000, np.linspace(0.6, 0.85, 10))
    found = unbiased_p_values(np.column_stack([hits, trials, 0 * hits]), trials, scales)
    assert_allclose(found, [unbiased_p_value(hits / 1000, scales, 1000), 1, 0])


def test_the_fit_recovers_distance_and_curvature():
    scales = np.arange(5, 15) / 10
    shares = stats.norm.sf(-1.2 * scales**0.5 + 0.4 * scales**-0.5)
    assert_allclose(unbiased_p_values(shares[:, None], np.ones(10), scales), stats.norm.sf(-1.6))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation"])
def test_summed_terms_give_the_trees_of_resampled_columns(metric):
    X = table()
    summed = lw.bootstrap(X, "average", metric, n_boot=20)
    resampled = lw.bootstrap(X, "average", metric, n_boot=20, max_memory=1000)
    assert 0 < summed.support.mean() < 1
    assert_array_equal([summed.support, summed.au], [resampled.support, resampled.au])


def test_seeded_on_any_number_of_threads():
    one, three = (lw.bootstrap(table(), n_boot=50, n_jobs=jobs) for jobs in (1, 3))
    assert_array_equal([one.support, one.au], [three.support, three.au])
    assert not np.array_equal(one.au, lw.bootstrap(table(), n_boot=50, random_state=1).au)
    assert_array_equal(one.linkage, lw.agglomerate(table()).linkage)


def test_sparse_weighted_and_mixed_tables():
    X, settings = table(), {"n_boot": 10, "scales": [1], "sample_weight": np.arange(1, 10)}
    dense = lw.bootstrap(X, **settings)
    assert_array_equal(lw.bootstrap(sparse.csr_array(X), **settings).support, dense.support)
    mixed = pd.DataFrame({"x": [0, 1, 9, 10], "kind": list("aabb"), "flag": [0, 0, 1, 1]})
    assert lw.bootstrap(mixed, "average", "gower", n_boot=10, asymmetric="flag").support.min() == 1


def test_draws_with_undefined_distances_are_left_out():
    X = [[1, 2, 3, 4], [2, 4, 6, 8.1], [4, 3, 2, 1], [9, 6, 4, 2]]
    assert lw.bootstrap(X, "average", "correlation", n_boot=200).support.tolist() == [1, 1, 1]


def test_both_values_go_wherever_the_tree_goes():
    X = table()
    tree = lw.bootstrap(X, n_boot=50)
    for other in pickle.loads(pickle.dumps(tree)), tree.reorder(X):
        assert clusters(other.linkage) == clusters(tree.linkage)
        assert_array_equal(other.merges()[["support", "au"]].T, [tree.support, tree.au])
    assert f"au {tree.au[0]:.2f}, support {tree.support[0]:.2f}" in tree.to_text()
    assert tree.root.au == 1
    read = Phylo.read(io.StringIO(tree.to_newick()), "newick")
    labels = {clade.name for clade in read.get_nonterminals()}
    assert labels == {f"{au:.6g}/{plain:.6g}" for au, plain in zip(tree.au, tree.support)}


def test_refusals():
    with pytest.raises(ValueError, match="resamples columns"):
        lw.bootstrap(lw.pdist(table()), metric="precomputed")
    with pytest.raises(ValueError, match="at least 2"):
        lw.bootstrap(table()[:, :1])
    with pytest.raises(ValueError, match="n_boot"):
        lw.bootstrap(table(), n_boot=0)
    with pytest.raises(ValueError, match="scales"):
        lw.bootstrap(table(), scales=[-1])
