import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn import metrics

import linkwood as lw
from linkwood.evaluate.gallery import gallery_data

STRUCTURELESS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "normal": lambda rng, shape: rng.normal(size=shape),
    "correlated": lambda rng, shape: rng.normal(size=shape).cumsum(axis=1),
    "heavy tails": lambda rng, shape: rng.standard_t(2, shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "ratings": lambda rng, shape: rng.integers(1, 8, shape),
}


@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_scores_match_scikit_learn(blobs, method):
    X, _ = blobs([150, 200, 100], 3, apart=5)
    tree = lw.agglomerate(X, method)
    table = lw.choose_k(X, tree).table
    for k in 2, 3, 9:
        labels = tree.cut(k)
        expected = [
            metrics.silhouette_score(X, labels),
            metrics.calinski_harabasz_score(X, labels),
            metrics.davies_bouldin_score(X, labels),
            sum(X[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(k)),
        ]
        assert_allclose(table.loc[k, "silhouette":"ess"], expected, rtol=1e-6)
    assert table.loc[1].isna().tolist() == [False, True, True, True, False, False, False]


def test_gap_matches_a_simulation(blobs):
    X, _ = blobs([40, 40, 40], 3)
    rng, centred = np.random.default_rng(1), X - X.mean(axis=0)
    widths = np.ptp(centred @ np.linalg.svd(centred, full_matrices=False).Vh.T, axis=0)

    def log_ess(rows):
        return np.log(np.cumsum(hierarchy.ward(rows)[:, 2] ** 2 / 2)[:-6:-1])

    references = np.array([log_ess(rng.random(X.shape) * widths) for _ in range(200)])
    table = lw.choose_k(X, k=5).table
    assert_allclose(table["gap"], references.mean(axis=0) - log_ess(X), atol=0.07)
    assert_allclose(table["gap_se"], references.std(axis=0), rtol=0.6)


@pytest.mark.parametrize("kind", STRUCTURELESS)
@pytest.mark.parametrize("shape", [(30, 2), (60, 200), (300, 1), (300, 3), (1000, 10)])
def test_structureless_data_is_one_cluster(kind, shape):
    assert lw.choose_k(STRUCTURELESS[kind](np.random.default_rng(0), shape)).best == 1


@pytest.mark.parametrize(
    ("sizes", "columns", "apart"),
    [
        ([3, 3], 2, 30),
        ([2] * 12, 2, 100),
        ([10] * 3, 2, 12),
        ([15] * 4, 400, 25),
        ([300, 300], 2, 4.5),
        ([100, 8], 2, 5),
        ([8] * 3, 2, 5),
        ([600, 20, 60], 5, 12),
        ([30] * 23, 10, 10),
    ],
)
def test_mixtures(blobs, sizes, columns, apart):
    choice = lw.choose_k(blobs(sizes, columns, apart)[0])
    assert choice.best == len(sizes)
    assert choice.table["k"].max() >= min(len(sizes) + 2, sum(sizes) // 2)


def test_near_clusters_are_not_lumped_beside_a_far_one():
    X = np.random.default_rng(0).normal(size=(300, 2))
    X[:, 0] += np.repeat([0, 8, 200], 100)
    choice = lw.choose_k(X)
    assert (choice.best, choice.table["silhouette"].idxmax()) == (3, 2)
    assert "k = 2 scores higher" in choice.reason


@pytest.mark.parametrize(
    ("name", "k"), [("sipu_s1", 15), ("sipu_a1", 20), ("sipu_unbalance", 8), ("uci_wine", 3)]
)
def test_public_data(public_data, name, k):
    X = pd.read_csv(public_data / "labelled" / f"{name}.csv.gz").iloc[:, :-1]
    assert lw.choose_k(X / X.std() if name == "uci_wine" else X).best == k


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize(
    "file", ["r/USArrests.csv", "r/airquality.csv", "labelled/uci_wine.csv.gz"]
)
def test_small_tables_of_overlapping_groups_are_split(public_data, file, scaled):
    X = lw.read_table(public_data / file, missing="drop")
    X = X.iloc[:, :13]  # without the wines' class
    assert lw.choose_k(X / X.std() if scaled else X).best > 1


@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_stretched_noise_is_seldom_split(kind):
    rng = np.random.default_rng(0)
    tables = (STRUCTURELESS[kind](rng, (50, 3)) * [8, 2, 1] for _ in range(30))
    choices = [lw.choose_k(X) for X in tables]
    assert sum(choice.best > 1 for choice in choices) <= 2
    assert all(choice.best_split > 1 for choice in choices)


def _correlated(rng, shape):
    return 0.8 * rng.normal(size=(shape[0], 1)) + 0.6 * rng.normal(size=shape)


TAILED = {
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "mixed exponential": lambda rng, shape: rng.exponential(size=shape).cumsum(axis=1),
    "gamma": lambda rng, shape: rng.gamma(3, size=shape),
    "counts": lambda rng, shape: rng.negative_binomial(2, 0.2, shape),
    "correlated lognormal": lambda rng, shape: np.exp(_correlated(rng, shape) / 2),
    "half zeros": lambda rng, shape: np.maximum(_correlated(rng, shape), 0),
    "Student": lambda rng, shape: _correlated(rng, shape) / rng.gamma(2, size=(shape[0], 1)) ** 0.5,
}


@pytest.mark.parametrize("kind", TAILED)
def test_skew_and_long_tails_are_no_clusters(kind):
    rng = np.random.default_rng(0)
    shapes = [(80, 2), (150, 5), (200, 3), (300, 10), (500, 2), (700, 6)] * 2
    assert sum(lw.choose_k(TAILED[kind](rng, shape)).best > 1 for shape in shapes) <= 1


@pytest.mark.parametrize("sizes", [[120, 80], [60, 60, 60]])
def test_groups_in_skewed_columns_are_found(blobs, sizes):
    assert lw.choose_k(np.exp(blobs(sizes, 6, 6)[0] / 5)).best == len(sizes)


@pytest.mark.parametrize("scaled", [False, True])
def test_tumours_are_of_two_kinds_in_any_units(public_data, scaled):
    X = pd.read_csv(public_data / "labelled" / "uci_wdbc.csv.gz").iloc[:, :-1]
    assert lw.choose_k(X / X.std() if scaled else X).best == 2


def test_cell_lines_have_clusters(public_data):
    X = pd.read_csv(public_data / "real" / "NCI60.csv.gz", index_col=0).iloc[:, :-1]
    assert 3 <= lw.choose_k(X).best <= 9


@pytest.mark.parametrize("shape", [(300, 8), (1000, 6), (3000, 16)])
def test_patterns_of_independent_answers_are_no_clusters(shape):
    assert lw.choose_k(np.random.default_rng(0).random(shape) < 0.2).best == 1


def test_kinds_of_respondent_are_found():
    rng = np.random.default_rng(0)
    kinds = np.arange(15) % 3 == rng.integers(3, size=(1000, 1))
    assert lw.choose_k(kinds ^ (rng.random(kinds.shape) < 0.05)).best == 3
    assert lw.choose_k(np.eye(12)[rng.integers(12, size=300)]).best == 12


def test_single_linkage_finds_rings():
    assert lw.choose_k(gallery_data(800)["rings"][0], "single").best == 2


@pytest.mark.parametrize("method", ["average", "kmeans", "kmedoids", lw.KMeans(n_init=5)])
def test_other_methods(blobs, method):
    choice = lw.choose_k(blobs([25] * 4)[0], method)
    assert choice.best == choice.table["gap"].idxmax() == 4
    assert lw.choose_k(np.random.default_rng(0).normal(size=(100, 3)), method).best == 1


@pytest.mark.parametrize("method", ["average", "kmedoids"])
@pytest.mark.parametrize("sample_size", [None, 100])
def test_distances_alone(blobs, method, sample_size):
    X, _ = blobs([50] * 3)
    choice = lw.choose_k(lw.pdist(X), method, "precomputed", sample_size=sample_size)
    assert choice.best == 3
    assert choice.table.loc[:, "calinski_harabasz":].isna().all(axis=None)
    assert json.loads(json.dumps(choice.to_dict(), allow_nan=False))["table"][1]["gap"] is None
    noise = lw.pdist(np.random.default_rng(0).random((150, 4)))
    assert lw.choose_k(noise, method, "precomputed", sample_size=sample_size).best == 1


def test_a_tree_brings_its_metric(blobs):
    X, labels = blobs([30] * 3)
    mixed = pd.DataFrame(X).assign(kind=np.array(list("abc"))[labels])
    assert lw.choose_k(mixed, tree=lw.agglomerate(mixed, "average", "gower")).best == 3


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_the_levels_of_a_rating_are_no_clusters(blobs, metric):
    table = pd.DataFrame(blobs([20] * 3, 3, 10)[0])
    table[3] = np.random.default_rng(0).integers(1, 5, len(table))
    assert lw.choose_k(table / table.std(), "average", metric).best == 3


def test_sparse_rows_score_as_dense_ones(blobs):
    X = np.maximum(blobs([30] * 3, 60, 25)[0], 0)
    dense, thin = lw.choose_k(X), lw.choose_k(sparse.csr_array(X))
    assert dense.best == thin.best == 3
    assert_allclose(thin.table.loc[:, :"ess"], dense.table.loc[:, :"ess"], rtol=1e-6)


def test_weights_count_as_repeated_rows(blobs):
    X, weights = blobs([30] * 3)[0], np.arange(90) % 3
    weighted = lw.choose_k(X, k=5, sample_weight=weights).table
    repeated = lw.choose_k(X.repeat(weights, axis=0), k=5).table
    assert_allclose(weighted.loc[:, :"ess"], repeated.loc[:, :"ess"])


def test_a_sample_is_declared_and_stands_for_all_rows(blobs):
    X, _ = blobs([500] * 4)
    whole, part = lw.choose_k(X, k=6), lw.choose_k(X, k=6, sample_size=400)
    assert (whole.sampled, part.sampled, part.best) == (False, True, 4)
    assert "sample of 400 of the 2,000 rows" in repr(part)
    assert_allclose(part.table.loc[:, :"ess"], whole.table.loc[:, :"ess"], rtol=0.15)
    assert part.table.equals(lw.choose_k(X, k=6, sample_size=400, n_jobs=1).table)


@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_extreme_numbers(blobs, factor, offset):
    assert lw.choose_k(blobs([20] * 3)[0] * factor + offset).best == 3


@pytest.mark.parametrize("method", ["ward", "kmeans"])
def test_degenerate_tables(method):
    for X in [[1.0]], [[1.0], [2.0]], [[1.0], [2.0], [3.0]], np.full((20, 2), 0.1):
        assert lw.choose_k(X, method).best == 1
    assert lw.choose_k(np.repeat([[0, 0], [0, 5], [7, 1]], 10, axis=0), method).best == 3


def test_given_counts(blobs):
    X, _ = blobs([20] * 3)
    choice = lw.choose_k(X, k=[5, 2, 3, 900])
    assert (choice.table["k"].tolist(), choice.best) == ([2, 3, 5], 3)
    with pytest.raises(ValueError, match="whole number"):
        lw.choose_k(X, k=0)
    with pytest.raises(ValueError, match="takes no number of clusters"):
        lw.choose_k(X, "dbscan")
    with pytest.raises(ValueError, match="Did you mean 'kmeans'"):
        lw.choose_k(X, "k-means")
    with pytest.raises(ValueError, match="the tree has 30 leaves"):
        lw.choose_k(X, lw.agglomerate(X[:30]))


def test_choosing_and_profiling_import_nothing_heavy():
    script = """
import sys, numpy as np, linkwood as lw
X = np.random.default_rng(0).random((50, 4))
tree = lw.agglomerate(X)
lw.choose_k(X, tree), lw.describe_clusters(X, tree.cut(2))
print([name for name in ("sklearn", "scipy.stats", "pandas") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
