import numpy as np
import pytest
from estimator_contract import same_partition
from naive import partition as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.spatial.distance import pdist, squareform

import linkwood as lw
from linkwood.partition import bisecting


def divide(data, metric=None, **options):
    return lw.divide(data, "bisecting-kmeans", metric, random_state=0, **options)


@pytest.fixture(params=["one kernel", "split by split", "Lloyd"])
def either_engine(request, monkeypatch):
    if request.param != "one kernel":
        monkeypatch.setattr(bisecting, "_MOST_CELLS_IN_SUBTREE", 40)
    if request.param == "Lloyd":
        monkeypatch.setattr(bisecting, "_MOST_CELLS_IN_ONE_CALL", 40)


def column(values):
    return np.array(values, float)[:, None]


def splits_of(linkage):
    members = [[row] for row in range(len(linkage) + 1)]
    for left, right, height, size in linkage:
        parts = members[int(left)], members[int(right)]
        members.append(parts[0] + parts[1])
        assert len(members[-1]) == size
        yield *parts, height


@pytest.mark.usefixtures("either_engine")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_every_split_is_a_fixed_point_of_two_means(metric, form):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 5)) * (rng.random((200, 5)) < [0.5, 1, 0.5, 0.5, 0.1])
    linkage = divide(form(rows), metric).linkage
    assert is_valid_linkage(linkage)
    assert is_monotonic(linkage)
    rows = naive.unit(rows) if metric == "cosine" else rows
    for left, right, height in splits_of(linkage):
        cluster = rows[left + right]
        squares = np.square(cluster - cluster.mean(axis=0)).sum()
        assert_allclose(
            height, squares if metric == "cosine" else np.sqrt(2 * squares), 1e-9, 1e-15
        )
        away = naive.squared_distances(cluster, [rows[left].mean(0), rows[right].mean(0)])
        own = away[np.arange(len(cluster)), [0] * len(left) + [1] * len(right)]
        assert_allclose(own, away.min(axis=1), atol=1e-12)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1.7e9, 1), (0, 1e200), (0, 1e-200)])
def test_the_cluster_with_the_most_squares_splits_first(offset, scale):
    tree = divide(offset + scale * column([0, 1, 100, 110]))
    assert_allclose(tree.linkage[:, 2] / scale, [1, 10, np.sqrt(2 * 10970.75)])
    assert_array_equal(tree.cut(k=3), [0, 0, 1, 2])


@pytest.mark.usefixtures("either_engine")
def test_equal_rows_part_at_height_zero():
    tree = divide(column([0.1] * 700 + [0.7] * 500))
    assert_array_equal(tree.linkage[:-1, 2], 0)
    assert_array_equal(tree.cut(height=0), [0] * 700 + [1] * 500)


def test_one_and_two_rows():
    assert divide([[3.0]]).linkage.shape == (0, 4)
    assert_array_equal(divide([[0, 0], [3, 4]]).linkage, [[0, 1, 5, 2]])


def test_large_float32_tables_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(bisecting, "_MOST_CELLS_IN_ONE_CALL", 250_000)  # all three engines
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=20_000)
    rows = (rng.normal(size=(20_000, 16)) + 30 * np.eye(16)[truth]).astype(np.float32)
    one, many = (divide(rows, n_jobs=n_jobs, n_init=1) for n_jobs in (1, 3))
    assert_array_equal(one.linkage, many.linkage)
    assert same_partition(one.cut(k=4), truth)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.eye(3), {"metric": "manhattan"}, "'euclidean' or 'cosine', not 'manhattan'"),
        (np.eye(3), {"n_init": 0}, "n_init must be"),
        (squareform(pdist(column([0, 1, 5]))), {}, "looks like a distance matrix"),
        ([[0, 1], [np.nan, 2]], {}, "row 1, column 0 is NaN"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(ValueError, match=message):
        divide(data, **options)
