import dask
import dask.array as da
import numpy as np
import pytest
from dask_data import UNEVEN, blobs, in_blocks, with_unknown_sizes
from numpy.testing import assert_array_equal

import linkwood as lw
from linkwood._distributed import exchange
from linkwood.density.blocks import cells

RANDOM = np.random.default_rng(0)
UNIFORM = RANDOM.random((3000, 2))
# Whole numbers put rows on the cells' borders and at the radius exactly, in many copies.
LATTICE = RANDOM.integers(0, 60, (3000, 2)).astype(float)
SKEWED = np.vstack([np.zeros((1500, 2)), UNIFORM[:1000] * 1e-4, RANDOM.standard_cauchy((500, 2))])
WIDE = blobs(3000, 24, 5)[0]


@pytest.fixture(autouse=True)
def small_cells(monkeypatch):
    monkeypatch.setattr(cells, "_LEAST_ROWS", 2)
    monkeypatch.setattr(exchange, "FAN", 3)  # so that rows travel in several stages


def assert_as_in_memory(rows, lazy, sample_weight=None, client=None, **options):
    local = lw.DBSCAN(**options).fit(rows, sample_weight=sample_weight)
    assert local.n_clusters_ > 1
    assert set(local.roles_) == {"core", "border", "noise"}
    found = lw.DBSCAN(client=client, **options).fit(lazy, sample_weight=sample_weight)
    assert found.n_clusters_ == local.n_clusters_
    names = ["labels_", "roles_", "core_sample_indices_", "components_"]
    assert all(isinstance(getattr(found, name), da.Array) for name in names)
    arrays = [getattr(found, name) for name in names]
    for name, values in zip(names, dask.compute(*arrays, scheduler=client, optimize_graph=False)):
        assert_array_equal(values, getattr(local, name))
    return found, local


@pytest.mark.parametrize("form", [in_blocks, with_unknown_sizes])
def test_the_labels_are_the_local_ones(client, assert_nothing_left, form):
    found, _ = assert_as_in_memory(UNIFORM, form(UNIFORM, UNEVEN), client=client, eps=0.022)
    assert found.labels_.chunks == (UNEVEN,)
    assert_nothing_left()


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (LATTICE, {"eps": 1, "min_samples": 6}),
        (LATTICE + 1e9, {"eps": 1, "min_samples": 6}),
        (LATTICE * 2.0**700, {"eps": 2.0**700, "min_samples": 6}),
        (LATTICE * 2.0**-700, {"eps": 2.0**-700, "min_samples": 6}),
        (UNIFORM[UNIFORM[:, 0].argsort()], {"eps": 0.022}),
        (RANDOM.permutation(SKEWED), {"eps": 0.3}),
        (WIDE, {"eps": 4.8, "min_samples": 8}),
        (LATTICE, {"eps": 2, "min_samples": 13, "metric": "manhattan"}),
        (UNIFORM, {"eps": 0.0005, "metric": "sqeuclidean"}),
        (UNIFORM, {"eps": 0.022, "metric": "haversine"}),
        (WIDE[:, :3], {"eps": 0.0002, "metric": "cosine"}),
        (WIDE[:, :4], {"eps": 0.0003, "metric": "correlation"}),
    ],
)
def test_hard_data_and_other_metrics(rows, options):
    assert_as_in_memory(rows, da.from_array(rows, (200, -1)), **options)


@pytest.mark.parametrize("least", [0, -2])
def test_weights_count_across_cells(least):
    weights = np.random.default_rng(1).integers(least, 4, 3000)
    assert_as_in_memory(
        UNIFORM, da.from_array(UNIFORM, (200, 2)), weights, eps=0.03, min_samples=11
    )


def test_no_cell_outgrows_the_blocks_however_skewed():
    model = lw.DBSCAN(0.3).fit(da.from_array(SKEWED, (200, 2)))
    with model._session() as session:
        parcels = session.compute([cell.rows for cell in model._cells._cells])
    assert max(len(parcel.number) for parcel in parcels) <= 200


def test_all_noise_and_one_row():
    assert_array_equal(lw.DBSCAN(1e-9).fit_predict(in_blocks(UNIFORM, UNEVEN)).compute(), -1)
    assert lw.DBSCAN(min_samples=1).fit_predict(da.ones((1, 3))).compute().tolist() == [0]


def test_new_rows_get_the_local_labels():
    found, local = assert_as_in_memory(LATTICE, in_blocks(LATTICE, UNEVEN), eps=1, min_samples=6)
    new = np.random.default_rng(2).integers(-4, 124, (3000, 2)) / 2
    expected = local.predict(new)
    assert_array_equal(found.predict(new), expected)
    assert_array_equal(found.predict(with_unknown_sizes(new, UNEVEN)).compute(), expected)
    assert_array_equal(local.predict(in_blocks(new, UNEVEN)).compute(), expected)
    assert_array_equal(found.fit(LATTICE[:999]).predict(new), local.fit(LATTICE[:999]).predict(new))


def test_rows_in_memory_go_to_the_client_and_come_back(client, assert_nothing_left):
    labels = lw.DBSCAN(0.022, client=client).fit_predict(UNIFORM)
    assert isinstance(labels, np.ndarray)
    assert_array_equal(labels, lw.DBSCAN(0.022).fit_predict(UNIFORM))
    assert_nothing_left()


@pytest.mark.parametrize(
    "options",
    [
        {"eps": "auto"},
        {"metric": "jaccard"},
        {"missing": "pairwise"},
        {"metric_params": {"w": [1, 2]}},
    ],
    ids=str,
)
def test_what_cannot_partition_space_is_refused(options):
    with pytest.raises(ValueError, match="cannot be distributed"):
        lw.DBSCAN(**options).fit(da.ones((9, 2)))
