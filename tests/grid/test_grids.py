import numpy as np
import pandas as pd
import pytest
from estimator_contract import check_contract, same_partition
from naive.grid import dense_components, planted, shapes, subspace_coverage
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binned_statistic_dd
from sklearn.metrics import adjusted_rand_score

import linkwood as lw

full_grids = pytest.mark.parametrize("method", [lw.STING, lw.WaveCluster])
all_grids = pytest.mark.parametrize("method", [lw.STING, lw.WaveCluster, lw.CLIQUE])


def agreement(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


@all_grids
def test_contract(method):
    check_contract(method())


@full_grids
@pytest.mark.parametrize("kind", ["rings", "moons", "discs"])
@pytest.mark.parametrize("noise", [0, 0.25, 0.5])
def test_shapes_in_noise(method, kind, noise):
    rows, truth = shapes(kind, 6000, noise)
    model = method().fit(rows)
    assert agreement(truth, model.labels_) > 0.95
    assert_array_equal(model.predict(rows), model.labels_)


@full_grids
@pytest.mark.parametrize("name", ["t4_8k", "t7_10k"])
def test_chameleon_sets(method, name, public_data):
    table = pd.read_csv(public_data / "labelled" / f"chameleon_{name}.csv.gz")
    assert agreement(table.pop("label").to_numpy() - 1, method().fit_predict(table)) > 0.95


@all_grids
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows + 1e9,
        lambda rows: rows * [1e200, 1e-200],
        lambda rows: np.c_[rows, np.full(len(rows), 7.0)],
        lambda rows: np.r_[rows, [[1e12, 0]]],
    ],
)
def test_units_constants_and_outliers_change_nothing(method, change):
    rows, _ = shapes("discs", 3000, 0)
    labels = method().fit_predict(change(rows))[:3000]
    assert adjusted_rand_score(method().fit_predict(rows), labels) > 0.99


@full_grids
def test_rounded_values_make_no_stripes(method):
    rows, truth = shapes("discs", 20_000, 0.1)
    assert agreement(truth, method().fit_predict(np.round(rows * 5))) > 0.95


@all_grids
def test_refusals_name_the_cause(method):
    with pytest.raises(ValueError, match="row 1, column 0 is NaN"):
        method().fit([[0, 1], [np.nan, 2]])
    with pytest.raises(MemoryError, match=r"max_memory.*fewer"):
        method(max_memory="1MB").fit(np.random.default_rng(0).normal(size=(500, 200)))


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_given_settings_give_connected_dense_cells(columns):
    rows = np.random.default_rng(1).random((2 * 12**columns, columns))
    counts = np.histogramdd(rows, 12)[0]
    model = lw.STING(12, min_density=3).fit(rows)
    assert same_partition(model.cell_labels_.ravel(), dense_components(counts, 3).ravel())
    assert len(model.query()) == model.n_clusters_
    blocks = np.histogramdd(rows, 6)[0]
    model = lw.WaveCluster(12, wavelet="haar", level=1, min_density=2.5 * 2**columns).fit(rows)
    assert_allclose(model.density_, blocks)
    corners = model.cell_labels_[(slice(1, None, 2),) * columns]
    assert same_partition(corners.ravel(), dense_components(blocks, 2.5 * 2**columns).ravel())


@pytest.mark.parametrize("wavelet", ["haar", "db4", "bior2.2", "sym5", "coif2"])
@pytest.mark.parametrize("level", [1, 2])
def test_wavelets_do_not_shift_clusters(wavelet, level):
    rows, truth = shapes("discs", 20_000, 0.2)
    assert (
        agreement(truth, lw.WaveCluster(64, wavelet=wavelet, level=level).fit_predict(rows)) > 0.95
    )


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e9, 1), (0, 1e200), (0, 1e-200)])
def test_pyramid_holds_the_rows_statistics(offset, scale):
    rng = np.random.default_rng(2)
    rows, values = rng.random((150, 2)), rng.normal(size=150)
    model = lw.STING(8).fit(rows, attributes=offset + scale * values)
    for depth, level in enumerate(model.levels_):
        for name in ("mean", "std", "min", "max"):
            expected = binned_statistic_dd(rows, values, name, 2**depth).statistic
            found = (getattr(level, name)[..., 0] - offset * (name != "std")) / scale
            assert_allclose(found, expected, atol=1e-5)


def test_query_on_an_attribute():
    rows = np.random.default_rng(3).random((5000, 2))
    dear = (rows[:, 0] < 0.2) | (rows[:, 0] >= 0.7)
    price = pd.Series(rows[:, 1] + 100 * dear, name="price")
    model = lw.STING(10, min_density=5, bounds=(0, 1)).fit(rows, attributes=price)
    east, west = model.query(where={"price": (50, None)})
    assert_allclose([east.bounds, west.bounds], [[[0.7, 1], [0, 1]], [[0, 0.2], [0, 1]]])
    assert east.n_rows + west.n_rows == dear.sum()
    assert_allclose(west.std, price[rows[:, 0] < 0.2].std(ddof=0))
    assert model.query(1000) == []
    with pytest.raises(ValueError, match="no attribute 'age'"):
        model.query(where={"age": (0, 1)})


def test_dense_units_are_those_of_a_full_search():
    rows = np.random.default_rng(4).beta(2, 3, (600, 5))
    model = lw.CLIQUE(4, min_density=0.02, prune=False).fit(rows)
    assert model.subspaces_ == subspace_coverage(rows, 4, 0.02)
    for cluster in model.clusters_:
        values, ranges = rows[:, None, cluster.dimensions], cluster.ranges
        in_box = ((ranges[..., 0] <= values) & (values <= ranges[..., 1])).all(axis=2)
        assert_array_equal(np.flatnonzero(in_box.any(axis=1)), cluster.rows)
        assert in_box[in_box.sum(axis=1) == 1].any(axis=0).all()  # no box is redundant


@pytest.mark.parametrize("shares", [[0.9], [0.3, 0.2, 0.1], [0.18] * 5])
def test_clusters_planted_among_fifty_columns(shares):
    rows, truth, subspaces = planted(10_000, shares)
    model = lw.CLIQUE().fit(rows)
    assert {c.dimensions for c in model.clusters_[: model.n_clusters_]} == set(subspaces)
    assert adjusted_rand_score(truth, model.labels_) > 0.8
    assert_array_equal(model.predict(rows), model.labels_)


def test_clique_gives_bell_shaped_clusters_their_edges():
    truth = np.arange(3).repeat(300)
    rows = np.array([[0, 0], [9, 4], [3, 11]])[truth] + np.random.default_rng(0).normal(
        size=(900, 2)
    )
    model = lw.CLIQUE().fit(rows)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert_array_equal(model.predict(rows), model.labels_)


def test_pruning_drops_subspaces_of_low_coverage():
    rows = np.random.default_rng(5).random((4000, 6))
    rows[:2000, :3] *= 0.1
    rows[2000:2300, 3:] *= 0.1
    for prune, expected in ((False, [(0, 1, 2), (3, 4, 5)]), (True, [(0, 1, 2)])):
        model = lw.CLIQUE(10, min_density=0.07, prune=prune, bounds=(0, 1)).fit(rows)
        assert [c.dimensions for c in model.clusters_ if len(c.dimensions) == 3] == expected
    assert model.clusters_[0].description == "0 <= x0 < 0.1 and 0 <= x1 < 0.1 and 0 <= x2 < 0.1"


def test_independent_bell_shaped_columns_make_no_subspace():
    rows = np.random.default_rng(6).normal(size=(5000, 20))
    rows[:1000, :4] = 1.5 + 0.2 * rows[:1000, :4]
    model = lw.CLIQUE().fit(rows)
    assert [c.dimensions for c in model.clusters_[: model.n_clusters_]] == [(0, 1, 2, 3)]


@full_grids
@pytest.mark.parametrize("noise", [0.1, 0.35])
def test_chance_clumps_in_much_noise_are_no_clusters(method, noise):
    assert method().fit(shapes("discs", 200_000, noise)[0]).n_clusters_ == 3


def test_a_given_threshold_loses_no_planted_cluster_by_default():
    rows, _, subspaces = planted(10_000, [0.3, 0.2, 0.2], seed=1)
    model = lw.CLIQUE(10, min_density=0.015).fit(rows)
    assert set(subspaces) <= {cluster.dimensions for cluster in model.clusters_}


def test_clique_refuses_a_level_of_too_many_subspaces():
    rows = np.random.default_rng(0).random((40, 1415))
    with pytest.raises(ValueError, match="would search 1,000,405 subspaces"):
        lw.CLIQUE(2, min_density=0.1).fit(rows)


@pytest.mark.parametrize("kind", [lw.STING, lw.WaveCluster])
def test_a_default_grid_keeps_to_its_limit_in_many_columns(monkeypatch, kind):
    monkeypatch.setattr("linkwood.grid.dense._MOST_DEFAULT_CELLS", 600)
    X = np.random.default_rng(0).normal(size=(3000, 9))
    assert kind().fit(X).cell_labels_.size == 2**9  # and not 3**9
