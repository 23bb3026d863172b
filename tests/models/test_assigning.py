import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from saved_models import NEW, ROWS, estimators, fitted, mixed
from scipy.spatial.distance import cdist

import linkwood as lw
from linkwood._runtime.run import Run
from linkwood.models.kinds.base import Landmarks
from linkwood.models.model import as_model
from linkwood.models.new_rows import select_new_rows
from linkwood.models.reach import far_rows
from linkwood.tables.read import load_table
from linkwood.tables.write import labelled

CENTRES = np.array([[0, 0], [20, 0], [10, 20]])


def groups(seed, n=900, spreads=(1, 1, 1)):
    which = np.arange(n) % 3
    noise = np.random.default_rng(seed).normal(size=(n, 2))
    return CENTRES[which] + noise * np.array(spreads)[which, None]


@pytest.mark.parametrize("name", estimators())
def test_few_ordinary_rows_are_far_and_outliers_are(name):
    model = lw.Model(estimators()[name]).fit(groups(0))
    assigned = model.assign(groups(1))
    assert assigned["far"].mean() < 0.02
    assert_array_equal(assigned["cluster"], model.predict(groups(1)))
    assert model.assign([[10, 7], [-12, -9], [1e9, 1e9]])["far"].all()


@pytest.mark.parametrize(
    "name", ["ward", "average", "birch", "cure", "kmeans", "kmedoids", "dbscan"]
)
def test_an_estimator_alone_estimates_its_reach(name):
    estimator = estimators()[name].fit(groups(0))
    assert lw.assign(estimator, groups(1))["far"].mean() < 0.02
    assert lw.assign(estimator, [[10, 7], [-12, -9]])["far"].all()


def test_each_cluster_has_a_reach_of_its_own():
    model = lw.Model(lw.KMeans(3, random_state=0)).fit(groups(0, spreads=(0.1, 2, 2)))
    assert model.assign([[-3, 0], [23, 0]])["far"].tolist() == [True, False]


def test_the_middle_of_a_ring_is_far():
    turn = np.random.default_rng(0).uniform(0, 2 * np.pi, 300)
    ring = np.column_stack([np.cos(turn), np.sin(turn)])
    model = lw.Model(lw.AgglomerativeClustering(1, linkage="single")).fit(ring)
    assert model.assign([[0, 0], [1, 0]])["far"].tolist() == [True, False]


def test_outliers_among_the_fitted_rows_do_not_hide_new_ones():
    rows = np.vstack([groups(0, 90), [[500, 0], [0, 900], [-700, 0]]])
    for estimator in lw.DBSCAN(1.5), lw.AgglomerativeClustering(6, linkage="single"):
        assert lw.Model(estimator).fit(rows).assign([[-30, -30], [560, 0]])["far"].all()


def test_far_means_beyond_the_reach_of_every_cluster():
    random = np.random.default_rng(0)
    points, rows = random.uniform(size=(60, 2)), random.uniform(size=(500, 2))
    labels, reach = random.integers(-1, 10, 60), random.uniform(0, 0.15, 10)
    within = (cdist(rows, points) <= reach[labels]) & (labels >= 0)
    assert_array_equal(far_rows(Landmarks(points, labels), reach, rows, Run()), ~within.any(axis=1))


def test_without_clusters_every_row_is_far():
    assert lw.Model(lw.DBSCAN(1e-6)).fit(ROWS).assign(NEW)["far"].all()


def test_small_clusters_that_a_cut_left_out_attract_nothing():
    rows = np.array([[50.0], [0], [1], [2], [10], [11], [12]])
    tree = lw.agglomerate(rows)
    cut = lw.TreeCut(tree, tree.cut(3, min_size=2), rows)
    assigned = lw.Model.from_fitted(cut, lw.Preparation().fit(rows), rows).assign([[1.2], [50]])
    assert assigned.to_numpy().tolist() == [[False, 0], [True, 1]]


def test_python_tables_are_matched_by_name():
    for model in fitted("model-kmeans"), fitted("kmeans"), fitted("pipeline"):
        assigned = lw.assign(model, NEW.assign(note="a")[["身高", "note", "x"]])
        assert_array_equal(assigned["cluster"], model.predict(NEW))
        assert assigned.index.equals(NEW.index)


@pytest.fixture
def assign_file(tmp_path):
    def assign(model, text, **options):
        (tmp_path / "new.csv").write_text(text, "utf-8")
        model = as_model(model)
        dataset = select_new_rows(model, load_table(tmp_path / "new.csv"), **options)
        found = model.assign(dataset.data)
        columns = labelled(dataset, found["cluster"].to_numpy(), found["far"])
        return {column.name: pa.array(column.cells).to_pylist() for column in columns}

    return assign


def test_a_file_keeps_its_other_columns(assign_file):
    text = "far,身高,id,X\nno,20,007,32\nyes,,008,20\nno,500,009,26\n"
    assert assign_file(fitted("ward"), text, missing="drop") == {
        "previous_far": ["no", "yes", "no"],
        "身高": ["20", "", "500"],
        "id": ["007", "008", "009"],
        "X": ["32", "20", "26"],
        "far": [False, None, True],
        "cluster": [1, None, 2],
    }


def test_the_fitted_rows_fill_empty_cells(assign_file):
    rows = pd.DataFrame({"a": [0.0, 1, 2, 100, 101], "b": 0.0})
    model = lw.Model(lw.AgglomerativeClustering(2), lw.Preparation(missing="mean")).fit(rows)
    assert assign_file(model, "a,b\n100,0\n,0\n101,0\n")["cluster"] == [1, 0, 1]
    assert assign_file(model, "a,b\n,0\n,1\n")["cluster"] == [0, 0]


def test_the_model_says_what_a_column_is(assign_file):
    text = "x,身高\n" + "".join(f"{x},20\n" for x in range(24, 29))  # like a running number
    assert assign_file(fitted("cut-single"), text)["cluster"] == [0, 0, 1, 1, 1]
    model = lw.Model(lw.KMedoids(4, metric="gower", random_state=0))
    model.fit(mixed(ROWS).drop(columns="since").assign(code=pd.Categorical([1, 2] * 30)))
    new = mixed(NEW).drop(columns="since").assign(code=pd.Categorical([1, 2] * 5))
    assert assign_file(model, new.to_csv())["cluster"] == model.predict(new).tolist()


def test_a_model_without_names_takes_columns_in_order(assign_file):
    model = lw.AgglomerativeClustering(3).fit(ROWS.to_numpy())
    assert assign_file(model, "name,p,q\na,32,20\nb,26,31\n")["cluster"] == [1, 2]
    with pytest.raises(ValueError, match="2 columns without names, but the new rows have 1: 'p'"):
        assign_file(model, "p\n1.5\n2.5\n")


def test_a_transposed_file(assign_file):
    text = "gene,s1,s2\n身高,20,31\nx,32,26\n"
    assert assign_file(fitted("ward"), text, transpose=True)["cluster"] == [1, 2]


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("ward", "x,y\n1,2\n", {}, "lack the model's column '身高'; they have 'x', 'y'"),
        ("ward", "x,身高\n1,2\n3,\n", {}, "row 3, column '身高'\nChoose missing="),
        ("ward", "x,身高\n1,tall\n3,short\n", {}, "row 2, column '身高' holds 'tall'"),
        ("ward", "x,身高\n1,2\n", {"missing": "mean"}, "no means"),
        ("ward", "x,身高\n1,2\n", {"missing": "pairwise"}, "not fitted with missing="),
        ("ward-distances", "x\n1\n", {}, "fitted to distances"),
    ],
)
def test_refusals(assign_file, name, text, options, message):
    with pytest.raises(ValueError, match=message):
        assign_file(fitted(name), text, **options)


def test_an_inertia_that_underflows_is_no_reach():
    rows = groups(0, 90) * 1e-200
    model = lw.Model(lw.KMeans(3, random_state=0)).fit(rows)
    assert not model.assign(rows)["far"].any()
    assert lw.assign(model.clusterer, rows)["far"].isna().all()


@pytest.mark.parametrize("names", [["a", "b"], [2001, 2002], [1, 0]])
def test_reordered_columns_keep_their_meaning(names, tmp_path):
    table = pd.DataFrame(groups(0, 60), columns=names)
    tree = lw.agglomerate(table)
    new = pd.DataFrame(groups(0, 60)[:, ::-1]) if names == [1, 0] else table[names[::-1]]
    for model in lw.TreeCut(tree, tree.cut(3), table), lw.Model(lw.KMedoids(3)).fit(table):
        lw.save(model, tmp_path / "model.lw")
        assert_array_equal(model.predict(new), model.labels_)
        assert_array_equal(lw.assign(lw.load(tmp_path / "model.lw"), new)["cluster"], model.labels_)


def test_a_side_without_names_goes_by_position():
    bare, named = pd.DataFrame(groups(0, 60)), pd.DataFrame(groups(0, 60), columns=["1", "2"])
    for old, new in (bare, named.add_prefix("x")), (named, bare):
        model = lw.Model(lw.KMedoids(3)).fit(old)
        assert_array_equal(model.predict(new), model.labels_)


def test_a_file_s_categories_are_those_that_look_alike(assign_file):
    table = pd.DataFrame({"区": ["华北", "华东\uff08沪\uff09", "South "] * 2, "x": 1.5})
    model = lw.Model(lw.AgglomerativeClustering(3, metric="gower", linkage="average")).fit(table)
    text = "区,x\n华东\uff08沪\uff09,1.5\nSouth,1.5\n华北,1.5\n华东(沪),1.5\n"
    assert assign_file(model, text)["cluster"] == model.labels_[[1, 2, 0, 1]].tolist()
