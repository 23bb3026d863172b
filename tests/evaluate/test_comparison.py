import json

import numpy as np
import pytest
from sklearn import metrics

import linkwood as lw
from linkwood.evaluate import entrants
from linkwood.evaluate.gallery import gallery, gallery_data


def test_every_algorithm_runs_by_default(blobs):
    X, truth = blobs([130] * 3, apart=15)
    table = lw.compare(X, truth=truth).table
    assert set(entrants.ESTIMATORS) < set(table.index)
    assert table["seconds"].gt(0).all()
    assert table["agreement"].drop("clique").min() > 0.7


def test_scores_are_those_of_the_labels(blobs):
    X, truth = blobs([60] * 3, apart=6)
    found = lw.compare(X, {"tight": lw.DBSCAN(0.6)}, truth=[f"kind {kind}" for kind in truth])
    labels, row = found.labels["tight"], found.table.loc["tight"]
    assert np.array_equal(labels, lw.DBSCAN(0.6).fit_predict(X))
    assert (row.clusters, row.noise) == (labels.max() + 1, np.mean(labels < 0))
    assert row.agreement == pytest.approx(metrics.adjusted_rand_score(truth, labels))
    assert row.silhouette == pytest.approx(lw.silhouette(X, labels))


def test_a_refusal_does_not_stop_the_rest(blobs):
    X, _ = blobs([30] * 4)
    found = lw.compare(lw.pdist(X), ["sting", "average"], metric="precomputed")
    assert (list(found.labels), found.k) == (["average"], 4)
    assert "not metric='precomputed'" in found.table.loc["sting", "message"]
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["table"][0]["seconds"] is None


def test_slow_algorithms_are_skipped_unless_named(blobs, monkeypatch):
    monkeypatch.setattr(entrants, "EVERY_ALGORITHM", ("ward", "diana"))
    monkeypatch.setitem(entrants._MOST_ROWS, "diana", (50, 50))
    X, _ = blobs([30] * 2)
    assert lw.compare(X).table["message"].str[:7].tolist() == ["", "skipped"]
    assert list(lw.compare(X, "diana").labels) == ["diana"]


def test_bad_requests_are_refused_at_once(blobs):
    X, _ = blobs([10] * 2)
    with pytest.raises(ValueError, match="Did you mean 'dbscan'"):
        lw.compare(X, ["ward", "dbsan"])
    with pytest.raises(TypeError, match="a name or an estimator"):
        lw.compare(X, [lw.KMeans])
    with pytest.raises(ValueError, match="there are 20 rows"):
        lw.compare(X, truth=[0, 1])


def test_the_gallery_tells_algorithms_apart():
    found = gallery(["kmeans", "dbscan"])
    assert list(found) == list(gallery_data(10))
    for title in "rings", "moons", "stretched blobs":
        kmeans, dbscan = found[title].table["agreement"]
        assert kmeans < 0.6 < 0.9 < dbscan
    assert found["uniform noise"].table["clusters"].tolist() == [3, 1]


def test_the_suggested_radius_is_the_automatic_one(blobs):
    X, _ = blobs([50] * 3)
    assert lw.suggest_eps(X, 7) == lw.DBSCAN("auto", min_samples=7).fit(X).eps_
