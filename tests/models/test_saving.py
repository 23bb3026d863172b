import datetime
import decimal
import json
import subprocess
import sys
import uuid
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from saved_models import FORMAT_1, FORMS, NEW, ROWS, answers, examples, fitted, mixed, small_tree
from scipy import sparse
from sklearn.cluster import KMeans

import linkwood as lw
from linkwood.models.kinds import KINDS

OLD_ANSWERS = [json.loads(line) for line in (FORMAT_1 / "answers.jsonl").read_text().splitlines()]


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(model):
        lw.save(model, tmp_path / "model.lw")
        return lw.load(tmp_path / "model.lw")

    return save_and_load


def assert_same(found, wanted):
    if isinstance(wanted, np.generic):
        wanted = wanted.item()
    assert type(found) is type(wanted)
    if isinstance(wanted, lw.Tree):
        assert_same(found.__getstate__(), wanted.__getstate__())
    elif isinstance(wanted, pd.DataFrame):
        pd.testing.assert_frame_equal(found, wanted)
    elif sparse.issparse(wanted):
        assert_same(found.toarray(), wanted.toarray())
    elif isinstance(wanted, np.ndarray):
        assert_array_equal(found, wanted, strict=True)
    elif isinstance(wanted, dict):
        assert_same(list(found.items()), list(wanted.items()))
    elif isinstance(wanted, list | tuple):
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair)
    elif hasattr(wanted, "fit") or isinstance(wanted, lw.TreeCut):
        assert_same(public(found), public(wanted))
    else:
        assert found is wanted or found == wanted or found != found


def public(model):
    return {name: value for name, value in sorted(vars(model).items()) if name[0] != "_"}


@pytest.mark.parametrize("name", examples())
def test_a_loaded_model_is_the_same(reloaded, name):
    model, form = fitted(name), examples()[name][1]
    loaded = reloaded(model)
    if name == "birch-leaves":
        model.n_clusters = None
    assert_same(loaded, model)
    assert answers(loaded, form) == answers(model, form)
    assert_array_equal(loaded.predict(FORMS[form](ROWS)), model.predict(FORMS[form](ROWS)))
    assert answers(reloaded(loaded), form) == answers(model, form)


@pytest.mark.parametrize("old", OLD_ANSWERS, ids=lambda old: old["name"])
def test_files_of_format_1_give_their_answers(old):
    model = lw.load(FORMAT_1 / f"{old['name']}.lw")
    assert {"name": old["name"]} | answers(model, old["form"]) == old


def test_a_tree_of_format_1_opens():
    assert_same(lw.load(FORMAT_1 / "tree.lw"), small_tree())


def test_every_estimator_has_a_file_of_format_1():
    classes = {name for name in lw.__all__ if hasattr(getattr(lw, name), "predict")} - {"Model"}
    models = [lw.load(path) for path in FORMAT_1.glob("*.lw")]
    assert classes == set(KINDS) <= {type(getattr(m, "clusterer", m)).__name__ for m in models}


@pytest.mark.parametrize(
    "name",
    [
        *(None, True, 2**70, float("nan"), -np.inf, "", "\ud800\n", b"\xff", ("a", (1, None))),
        *(
            datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.UTC),
            datetime.time(1, 2),
            pd.NA,
            pd.NaT,
        ),
        *(pd.Timestamp(1), pd.Timedelta(5), pd.Period("2020Q1"), pd.Interval(0, 1.5)),
        *(decimal.Decimal("1.10"), uuid.UUID(int=5), frozenset([1]), np.int8(3), {"$": 1}),
    ],
    ids=ascii,
)
def test_names_keep_their_type(reloaded, name):
    tree = lw.Tree([[0, 1, 1, 2]], ["a", name])
    assert_same(reloaded(tree), tree)


@pytest.mark.parametrize("n", [1, 1500])
def test_the_smallest_and_a_deep_tree(reloaded, n):
    tree = lw.agglomerate(np.arange(n)[:, None] ** 2.0, "single")
    assert_same(reloaded(tree), tree)


def test_birch_goes_on_learning(reloaded):
    birch = lw.Birch(3, threshold=0.5).fit(ROWS)
    loaded = reloaded(birch).partial_fit(NEW)
    birch.partial_fit(NEW)
    assert loaded.subcluster_sizes_.sum() == len(ROWS) + len(NEW)
    assert_same(loaded.subcluster_sizes_, birch.subcluster_sizes_)
    np.testing.assert_allclose(loaded.subcluster_radii_, birch.subcluster_radii_)


def test_sting_still_answers_queries(reloaded):
    sting = lw.STING().fit(ROWS, attributes=ROWS["x"])
    regions = sting.query(where={"x": (28, None)})
    assert regions
    assert_same(reloaded(sting).query(where={"x": (28, None)}), regions)


@pytest.mark.parametrize(
    ("name", "most"),
    [
        *(("ward", 0), ("cut-ward", 0), ("kmeans", 0), ("sting", 0), ("clique", 0)),
        *(("kmedoids", 3), ("kmedoids-gower", 5), ("dbscan", 59)),
    ],
)
def test_rows_that_are_not_needed_are_not_saved(tmp_path, name, most):
    lw.save(fitted(name), tmp_path / "model.lw")
    saved, inner = (tmp_path / "model.lw").read_bytes(), np.sort(ROWS["x"])[1:-1]
    assert sum(value.tobytes() in saved for value in inner) <= most


def test_gower_keeps_the_ranges_of_all_rows(reloaded):
    rows = mixed(
        pd.DataFrame(np.random.default_rng(0).uniform(15, 35, (300, 2)), None, ROWS.columns)
    )
    model = lw.KMedoids(5, metric="gower", random_state=0).fit(rows)
    assert_array_equal(reloaded(model).predict(rows), model.labels_)


def test_what_only_fitting_uses_is_left_out(reloaded, tmp_path):
    model = lw.OPTICS(memory=str(tmp_path), progress=lambda *_: None).fit(ROWS)
    assert reloaded(model).get_params() == lw.OPTICS().get_params()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lw.KMedoids(2, metric=lambda a, b: abs(a - b).sum()).fit(NEW), "is a function"),
        (lambda: lw.agglomerate(NEW, "single", lambda a, b: abs(a - b).sum()), "is a function"),
        (lambda: lw.Model(lw.KMeans()), "not fitted"),
        (lambda: lw.DBSCAN(), "not fitted"),
        (KMeans, "one of linkwood's"),
        (lambda: lw.Tree([[0, 1, 1, 2]], [object(), 1]), "type object cannot be saved"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, make, message):
    (tmp_path / "model.lw").write_text("old")
    with pytest.raises(ValueError, match=message):
        lw.save(make(), tmp_path / "model.lw")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_newer_file_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.lw", "w") as archive:
        archive.writestr("model.json", '{"format": 2}')
    with pytest.raises(ValueError, match=r"newer linkwood, in format 2.*upgrade"):
        lw.load(tmp_path / "model.lw")


def test_a_cut_tree_needs_no_scikit_learn(tmp_path):
    code = (
        f"import sys, linkwood as lw; model = lw.load({str(FORMAT_1 / 'cut-ward.lw')!r}); "
        "assert model.assign([[20, 20], [0, 0]])['far'].tolist() == [False, True]; "
        "lw.save(model, 'again.lw'); assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)


def test_a_metric_s_options_may_be_a_series_or_a_set(reloaded):
    table = ROWS.assign(flag=np.arange(len(ROWS)) % 2)
    weights = pd.Series([1.0, 2, 3], table.columns)
    for metric, options in ("minkowski", {"p": 3}), ("gower", {"asymmetric": {"flag"}}):
        model = lw.KMedoids(3, metric=metric, metric_params={"w": weights, **options}).fit(table)
        assert_array_equal(reloaded(model).predict(table), model.labels_)
