"""Bad rows, lost workers, Ctrl-C and scarce memory, for every estimator that runs on Dask."""

import os
import signal
import subprocess
import sys
import threading
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask_data import (
    UNEVEN,
    KillOnce,
    blobs,
    four_groups,
    in_blocks,
    read_when_open,
    with_unknown_sizes,
)
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import linkwood as lw
from linkwood.density.blocks import cells
from linkwood.hierarchy.birch import blocks

X, _ = blobs(3000, 2, 6)
MODELS = {
    "kmeans": lw.KMeans(9, random_state=0),
    "birch": lw.Birch(6, max_leaves=99),
    "dbscan": lw.DBSCAN(0.3),
}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


@pytest.mark.parametrize("form", [in_blocks, with_unknown_sizes])
def test_an_error_names_the_first_bad_row_of_the_whole_data(
    client, assert_nothing_left, model, form
):
    rows = X.copy()
    rows[2203, 1], rows[2900, 0] = np.nan, np.inf
    with pytest.raises(ValueError, match="row 2203, column 1 is NaN") as caught:
        model.set_params(client=client).fit(form(rows, UNEVEN))
    assert_nothing_left()
    assert caught.traceback  # which holds every frame of the call


@pytest.mark.parametrize("fitted_on", [np.asarray, da.from_array])
def test_an_error_in_new_rows_names_the_row_too(model, fitted_on):
    rows = X.copy()
    rows[2203, 1] = np.nan
    with pytest.raises(ValueError, match=r"row 2203\b.*column 1 is NaN"):
        model.fit(fitted_on(X)).predict(with_unknown_sizes(rows, UNEVEN)).compute()


def test_errors_use_a_frames_names(model):
    frame = pd.DataFrame(X, [f"r{row:04}" for row in range(len(X))], ["a", "b"])
    frame.loc["r2203", "b"] = np.nan
    with pytest.raises(ValueError, match=r"row 2203 \('r2203'\), column 1 \('b'\) is NaN"):
        model.fit(dd.from_pandas(frame, 4))
    with pytest.raises(ValueError, match="holds 'text', which is not a number"):
        model.fit(dd.from_pandas(frame.assign(c="text"), 4))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (da.ones(9), "two dimensions"),
        (da.ones((0, 2)), "empty"),
        (da.ones((9, 0)), "empty"),
        (with_unknown_sizes(X[:0], (0, 0)), "empty"),
    ],
)
def test_what_is_no_table_is_refused(model, data, message):
    with pytest.raises(ValueError, match=message):
        model.fit(data)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.where(np.arange(3000) == 2500, np.nan, 1), "row 2500 has nan"),
        (da.zeros(3000, chunks=999), "all zero"),
        (da.ones(2999), r"shape \(2999,\), but there are 3000 rows"),
        (np.ones((3000, 2)), r"shape \(3000, 2\)"),
    ],
)
@pytest.mark.parametrize("name", ["kmeans", "dbscan"])
def test_bad_weights_are_refused(name, weights, message):
    with pytest.raises(ValueError, match=message):
        clone(MODELS[name]).fit(in_blocks(X, UNEVEN), sample_weight=weights)


@pytest.mark.parametrize("other", [lw.AgglomerativeClustering, lw.KMedoids, lw.OPTICS, lw.STING])
def test_other_estimators_refuse_before_reading_a_row(other):
    unreadable = da.ones((9, 2)).map_blocks(lambda block: 1 / 0, meta=np.empty((0, 0)))
    with pytest.raises(TypeError, match=f"{other.__name__} cannot be distributed"):
        other().fit(unreadable)


def test_a_model_refuses_to_gather_too():
    with pytest.raises(TypeError, match="cannot be distributed"):
        lw.Model(lw.KMeans(2)).fit(da.ones((9, 2)))


@pytest.mark.parametrize("name", ["kmeans", "birch"])
def test_a_saved_estimator_leaves_its_client_and_labels_behind(client, tmp_path, name):
    model = clone(MODELS[name]).set_params(client=client).fit(in_blocks(X, UNEVEN))
    lw.save(model, tmp_path / "model.lw")
    assert_array_equal(lw.load(tmp_path / "model.lw").predict(X), model.labels_.compute())


def test_ordinary_use_does_not_import_dask():
    program = (
        "import sys, numpy, linkwood as lw; X = numpy.arange(40.0).reshape(20, 2)\n"
        "for model in lw.KMeans(2), lw.Birch(2), lw.DBSCAN(5): model.fit(X).predict(X)\n"
        "print([name for name in ('dask', 'distributed') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_lazy_labels_share_no_key_with_the_tasks_of_the_fit(model):
    keys = set()

    def listing(graph, wanted, **options):
        keys.update(key for key in graph if str(key).startswith("linkwood"))
        return dask.get(graph, wanted)

    with dask.config.set(scheduler=listing):
        labels = model.fit_predict(in_blocks(X, UNEVEN))
    assert keys
    assert keys.isdisjoint(labels.dask)


def test_the_default_client_is_used_and_persisted_blocks_survive(
    client, assert_nothing_left, model
):
    expected = clone(model).fit_predict(in_blocks(X, UNEVEN)).compute()
    with Client(client.scheduler.address) as default:
        held = (in_blocks(X, UNEVEN) + 0).persist()
        assert_array_equal(model.fit_predict(held).compute(), expected)
        assert_array_equal(held.compute(), X)
        frame = dd.from_dask_array(held).persist()
        assert_array_equal(model.fit_predict(frame).compute(), expected)
        assert default.futures
    assert_nothing_left()


@pytest.mark.parametrize(
    ("name", "step"), [("kmeans", "on_points"), ("birch", "summarise"), ("dbscan", "find_pieces")]
)
def test_a_worker_killed_in_mid_run_changes_nothing(
    client, assert_nothing_left, monkeypatch, tmp_path, name, step
):
    monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 500)
    monkeypatch.setattr(cells, "_LEAST_ROWS", 2)
    rows, model = da.from_array(X, (500, 2)), clone(MODELS[name])
    expected = model.fit_predict(rows).compute()
    after = 20 if name == "kmeans" else 2
    client.register_plugin(KillOnce(f"linkwood_{step}", after, tmp_path / "killed"), name="killer")
    try:
        labels = model.set_params(client=client).fit_predict(rows).compute(scheduler=client)
    finally:
        client.wait_for_workers(2, timeout=60)
        client.unregister_worker_plugin("killer")
    assert (tmp_path / "killed").exists()
    assert_array_equal(labels, expected)
    assert_nothing_left()


def test_ctrl_c_in_a_pass_leaves_nothing(client, assert_nothing_left, tmp_path, model):
    rows = da.from_array(X, (500, 2)).map_blocks(read_when_open, tmp_path, meta=X[:0])

    def interrupt():
        deadline = time.monotonic() + 60
        while not (tmp_path / "waiting").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            model.set_params(client=client).fit(rows)
    finally:
        (tmp_path / "open").touch()
    assert_nothing_left()
    assert caught.traceback


def test_ctrl_c_between_passes_leaves_nothing(client, assert_nothing_left):
    def interrupt(stage, fraction):
        if stage == "k-means" and fraction > 0:
            assert any(client.has_what().values())
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        lw.KMeans(9, init=X[:9], client=client, progress=interrupt).fit(in_blocks(X, UNEVEN))
    assert_nothing_left()
    assert caught.traceback


def test_data_of_three_times_the_workers_memory(start_cluster):
    limit, columns, size = 400e6, 128, 2**14
    count = int(3 * 2 * limit / (8 * columns * size)) + 1
    chunks = ((size,) * count, (columns,))
    rows = da.map_blocks(four_groups, size, columns, chunks=chunks, meta=np.empty((0, 0)))
    truth = da.arange(len(rows), chunks=size) % 4
    models = [lw.KMeans(4, random_state=0), lw.Birch(4, threshold=5)]
    for model in models:  # compiling would take more memory than clustering does
        clone(model).fit_predict(rows.blocks[:2]).compute()
    with start_cluster(memory_limit=limit) as cluster, Client(cluster) as client:
        processes = client.run(os.getpid)
        assert rows.nbytes >= 3 * len(processes) * limit
        for model in models:
            labels, groups = model.fit_predict(rows), model.cluster_centers_[:, 0] // 10
            assert_allclose(
                np.sort(model.cluster_centers_[:, 0]), [0.5, 10.5, 20.5, 30.5], atol=0.01
            )
            assert (labels.map_blocks(groups.take, dtype=float) == truth).all().compute()
        assert client.run(os.getpid) == processes  # no nanny had to kill one
