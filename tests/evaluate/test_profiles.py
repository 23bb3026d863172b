import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

import linkwood as lw

LABELS = [0, 0, 0, 1, 1, 1, -1]


@pytest.fixture
def people():
    return pd.DataFrame(
        {
            "age": [20, 22, 27, 60, 63, 70, 40],
            "size": [1.0, np.nan, 3.0, 2.0, 2.0, 2.0, np.nan],
            "城市": ["北京", "北京", None, "上海", "上海", "北京", "广州"],
            "same": 0.1,
        },
        index=list("abcdefg"),
    )


def test_a_table_with_text_gaps_and_noise(people):
    found = lw.profile(people, LABELS)
    assert found.index.tolist() == [0, 1, -1]
    assert found["size"].tolist() == [3, 3, 1]
    assert_allclose(found["age"], [23, 193 / 3, 40])
    assert_allclose(found["size (centre)"], [2, 2, np.nan])
    assert found["城市"].tolist() == ["北京", "上海", "广州"]
    assert found.loc[0, "distinctive"] == ["low age", "城市 = 北京"]
    assert found["typical"].tolist() == [["b", "a", "c"], ["e", "d", "f"], []]


def test_details_are_plain_values(people):
    people["day"] = pd.to_datetime(["2020-01-01"] * 3 + ["2021-01-01"] * 4)
    clusters = lw.describe_clusters(people, LABELS, n_columns=9, n_typical=1)
    assert json.loads(json.dumps(clusters, allow_nan=False)) == clusters
    (age,) = (found for found in clusters[0]["distinctive"] if found["column"] == "age")
    assert age["effect"] == pytest.approx((23 - people.age.mean()) / people.age.std(ddof=0))
    assert (clusters[1]["typical"], clusters[1]["typical_rows"]) == (["e"], [4])


def test_text_alone_and_text_labels(people):
    found = lw.profile(people[["城市"]].fillna("北京"), list("yyyxxxx"))
    assert found["城市"].to_dict() == {"x": "上海", "y": "北京"}
    assert found.loc["x", "typical"][:2] == ["d", "e"]


def test_weights_count_as_repeated_rows(people):
    weights = [1, 5, 0, 2, 1, 3, 1]
    weighted = lw.profile(people, LABELS, sample_weight=weights)
    repeated = lw.profile(people.iloc[np.repeat(range(7), weights)], np.repeat(LABELS, weights))
    pd.testing.assert_frame_equal(weighted.iloc[:, 1:-1], repeated.iloc[:, 1:-1])


@pytest.mark.parametrize("offset", [0, 1e9])
def test_sparse_rows_give_what_dense_ones_do(blobs, offset):
    X, labels = blobs([30, 20, 10], 8)
    X[X < 0] = 0
    X[:, 0] += offset
    pd.testing.assert_frame_equal(lw.profile(sparse.csr_matrix(X), labels), lw.profile(X, labels))


@pytest.mark.parametrize("size", [20, 450])
def test_typical_rows_follow_the_given_data_and_metric(blobs, size):
    X, labels = blobs([size, size], 3)
    scaled = X * [100, 1, 0.01]
    rows = np.flatnonzero(labels == 1)
    matrix = cdist(scaled, scaled, "cityblock")
    expected = rows[matrix[np.ix_(rows, rows)].sum(axis=0).argsort()[:3]].tolist()
    assert lw.profile(X, labels, data=scaled, metric="manhattan").loc[1, "typical"] == expected
    assert lw.profile(matrix, labels, metric="precomputed").loc[1, "typical"] == expected


@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_extreme_numbers(blobs, factor, offset):
    X, labels = blobs([20, 20, 20], 3)
    found, expected = lw.profile(X * factor + offset, labels), lw.profile(X, labels)
    assert found[["distinctive", "typical"]].equals(expected[["distinctive", "typical"]])


def test_one_cluster_or_none(people):
    assert lw.profile(people, [0] * 7)["distinctive"].tolist() == [[]]
    assert lw.profile(people, [-1] * 7)["size"].to_dict() == {-1: 7}


def test_an_infinite_cell_is_named(people):
    people.loc["c", "size"] = np.inf
    with pytest.raises(ValueError, match=r"row 2 \('c'\), column 1 \('size'\) is inf"):
        lw.profile(people, LABELS)


def test_typical_rows_of_a_long_table():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(30_000, 2)), rng.integers(-1, 2, 30_000)
    labels[[1, 2, 4, 5]] = 2  # too few to show in a sample
    for cluster, found in lw.profile(X, labels)["typical"].drop(-1).items():
        rows = np.flatnonzero(labels == cluster)
        gaps = np.linalg.norm(X[rows] - X[rows].mean(axis=0), axis=1)
        assert found == rows[gaps.argsort()[:3]].tolist()
