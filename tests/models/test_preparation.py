import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import linkwood as lw
from linkwood.models.dominance import dominant_column

SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}
X = np.random.default_rng(0).lognormal(size=(60, 4)) * [1, 10, 1000, 0.01]
TABLE = pd.DataFrame(X, [f"r{i}" for i in range(60)], list("abcd"))


@pytest.mark.parametrize("scale", SCALERS)
def test_new_rows_are_scaled_as_scikit_learn_scales_them(scale):
    prepared = lw.Preparation(scale=scale).fit(TABLE[:40]).transform(TABLE[40:])
    assert_allclose(prepared, SCALERS[scale]().fit(X[:40]).transform(X[40:]), atol=1e-12)
    assert prepared.index.equals(TABLE.index[40:])


@pytest.mark.parametrize("scale", SCALERS)
@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_units_do_not_matter(scale, factor, offset):
    prepare = lw.Preparation(scale=scale, pca=2).fit_transform
    assert_allclose(prepare(X * factor + offset), prepare(X), atol=1e-4 if offset else 1e-10)


@pytest.mark.parametrize("scale", SCALERS)
def test_a_weight_counts_as_copies(scale):
    weights = np.arange(60) % 4
    weighted = lw.Preparation(scale=scale, pca=2).fit(X, sample_weight=weights)
    repeated = lw.Preparation(scale=scale, pca=2).fit(X.repeat(weights, axis=0))
    assert_allclose(weighted.transform(X), repeated.transform(X), atol=1e-9)


@pytest.mark.parametrize("scale", SCALERS)
def test_a_constant_column_becomes_zero_and_is_named(scale):
    preparation = lw.Preparation(scale=scale)
    assert_array_equal(preparation.fit_transform(TABLE.assign(e=0.1))["e"], 0)
    assert "0 for 'e'" in preparation.notes_[0]


def test_logarithms():
    table = pd.DataFrame({"a": [1.0, 10], "b": [0.0, 9], "c": [-1.0, 2]})
    preparation = lw.Preparation(log="A,b")
    assert_allclose(preparation.fit_transform(table), [[0, 0, -1], [np.log(10), np.log(10), 2]])
    assert_allclose(
        lw.Preparation(log="all").fit_transform(table[["a", "b"]])["a"], np.log([2, 11])
    )
    assert table["a"].tolist() == [1, 10]
    with pytest.raises(ValueError, match=r"row 0, column 0 \('a'\) is 0.0: the fitted rows had no"):
        preparation.transform(table.assign(a=0.0))
    with pytest.raises(ValueError, match=r"row 0, column 2 \('c'\) is -1.0: a negative"):
        lw.Preparation(log=["c"]).fit(table)


@pytest.mark.parametrize(("missing", "fill"), [("mean", 4), ("median", 2), ("pairwise", np.nan)])
def test_empty_cells_are_filled_from_the_fitted_rows(missing, fill):
    preparation = lw.Preparation(missing=missing, scale="minmax").fit([[1], [2], [np.nan], [9]])
    assert_allclose(preparation.transform([[np.nan], [17]]), [[(fill - 1) / 8], [2]])


@pytest.mark.parametrize("shape", [(200, 5), (20, 50), (60, 55)])
def test_components_are_exact_and_repeat(monkeypatch, shape):
    monkeypatch.setattr("linkwood.models.statistics._SMALL_SIDE", 50)
    rows = np.random.default_rng(1).normal(size=shape)
    first, second = (lw.Preparation(pca=3).fit_transform(rows) for _ in range(2))
    assert_array_equal(first, second)
    assert_allclose(first, PCA(3, svd_solver="full").fit_transform(rows), atol=1e-8)


@pytest.mark.parametrize("options", [{"scale": "standard"}, {"scale": "minmax"}, {"pca": 2}])
def test_sparse_rows_get_the_distances_of_dense_ones(options):
    counts = np.random.default_rng(2).poisson(0.5, (30, 6))
    matrix = sparse.csr_array(counts)
    prepared = lw.Preparation(log="all", **options).fit_transform(matrix)
    assert sparse.issparse(prepared) == ("scale" in options)
    expected = lw.Preparation(log="all", **options).fit_transform(counts)
    assert_allclose(lw.pdist(prepared), pdist(expected), atol=1e-9)
    assert_array_equal(matrix.toarray(), counts)


@pytest.mark.parametrize("weights", [None, np.arange(60) % 3])
def test_an_offset_does_not_drown_a_sparse_columns_spread(weights):
    rows = np.column_stack([X[:, 0] + 1.7e9, X[:, 1] * (X[:, 1] > 10)])
    matrix = sparse.csr_array(rows)
    prepared = lw.Preparation(scale="standard").fit_transform(matrix, sample_weight=weights)
    spreads = np.repeat(rows, 1 if weights is None else weights, axis=0).std(axis=0)
    assert_allclose(prepared.toarray(), rows / spreads)
    assert_array_equal(matrix.toarray(), rows)


def test_gower_keeps_its_text():
    table = pd.DataFrame({"town": ["x", None, "y"], "n": [1, 10, 100], "ok": [True, False, True]})
    prepared = lw.Preparation(log="n").fit_transform(table, metric="gower")
    pd.testing.assert_frame_equal(prepared, table.assign(n=np.log([1, 10, 100])))
    for options in {"log": "town"}, {"pca": 1}:
        with pytest.raises(ValueError, match="text in 'town'"):
            lw.Preparation(**options).fit(table, metric="gower")


def test_columns_are_matched_by_name():
    preparation = lw.Preparation(scale="standard").fit(TABLE)
    shuffled = TABLE[list("dbca")].assign(note="x").rename(columns={"b": " B"})
    pd.testing.assert_frame_equal(preparation.transform(shuffled), preparation.transform(TABLE))
    with pytest.raises(ValueError, match="lack the model's columns 'a', 'd'"):
        preparation.transform(TABLE[["b", "c"]])
    with pytest.raises(ValueError, match="same name"):
        preparation.transform(TABLE[list("abcda")])
    with pytest.raises(ValueError, match="lack the model's column 'A'"):
        lw.Preparation().fit(TABLE.assign(A=1)).transform(TABLE)


@pytest.mark.parametrize(
    ("options", "rows", "metric", "message"),
    [
        ({"scale": "standard"}, pdist(X), "precomputed", "distances are taken as they are"),
        ({"scale": "zscore"}, X, None, "unknown scale"),
        ({"pca": 0}, X, None, "at least 1"),
        ({"pca": 5}, X, None, "at most 4 components"),
        ({"pca": 1}, np.ones((3, 2)), None, "all rows are equal"),
        ({"pca": 1}, [[1, 2], [3, np.nan]], None, "row 1, column 1 is NaN"),
        ({"scale": "robust"}, [[1, 2], [np.inf, 1]], None, "row 1, column 0 is inf"),
        ({"scale": "robust"}, sparse.csr_array(X), None, "no quartiles"),
        ({"scale": "minmax"}, TABLE.assign(b=np.nan), None, "no values to scale in 'b'"),
        ({"log": "e"}, TABLE, None, "unknown column 'e'"),
    ],
)
def test_refusals(options, rows, metric, message):
    with pytest.raises(ValueError, match=message):
        lw.Preparation(**options).fit(rows, metric=metric)


def test_only_components_import_scikit_learn():
    code = (
        "import sys, linkwood as lw; "
        "lw.Preparation(log='all', scale='standard', missing='mean').fit([[1], [2]]); "
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_dominant_column_is_named():
    name, share = dominant_column(TABLE * 1e200)
    assert (name, share) == ("c", pytest.approx(X[:, 2].var() / X.var(axis=0).sum()))
    assert dominant_column(TABLE / TABLE.std()) is None
    assert dominant_column(TABLE, "correlation") is None
    assert dominant_column(TABLE[["c"]]) is None


@pytest.mark.parametrize("missing", ["mean", "median"])
def test_a_weight_counts_as_copies_in_filling(missing):
    rows, weights = np.where(np.eye(60, 4), np.nan, X), np.arange(60) % 4
    weighted = lw.Preparation(missing=missing).fit(rows, sample_weight=weights)
    repeated = lw.Preparation(missing=missing).fit(rows.repeat(weights, axis=0))
    assert_allclose(weighted.transform(rows), repeated.transform(rows))


@pytest.mark.parametrize("scale", SCALERS)
def test_a_constant_column_stays_so_when_it_is_filled(scale):
    rows = [[0.1], [0.1], [0.1], [np.nan]]
    assert_array_equal(lw.Preparation(scale=scale, missing="mean").fit_transform(rows), 0)
