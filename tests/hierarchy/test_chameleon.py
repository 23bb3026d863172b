from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from estimator_contract import check_contract, same_partition
from naive import chameleon as naive
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import linkwood as lw
from linkwood._runtime.run import Run
from linkwood.distance.measure import measure
from linkwood.hierarchy.chameleon.cuts import Cut, Cutter
from linkwood.hierarchy.chameleon.graph import bundle_rows, neighbour_graph
from linkwood.hierarchy.chameleon.merging import merge_parts
from linkwood.hierarchy.chameleon.metis import Metis
from linkwood.neighbors.finder import RowFinder
from linkwood.neighbors.k_nearest import nearest_neighbours

POINTS, TRUTH = naive.scene("letters", 2500, seed=0)


def agreement(truth, labels):
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


def neighbours_of(points, k):
    """Return them, and the matrix of distances in their numbering."""
    distances = measure(points, "euclidean", {}, Run())
    finder = RowFinder(distances, Run())
    ordered = points[finder.row_of]
    return nearest_neighbours(distances, finder, k, Run()), cdist(ordered, ordered)


def graph_of(points, k):
    neighbours, distances = neighbours_of(points, k)
    return neighbour_graph(neighbours, np.arange(len(points))), naive.edge_weights(distances, k)


def test_estimator_checks():
    check_contract(lw.Chameleon())


@pytest.mark.parametrize("columns", [2, 80])
@pytest.mark.parametrize("tied", [False, True])
def test_neighbours_are_exact(columns, tied):
    points = np.random.default_rng(0).normal(size=(600, columns))
    neighbours, distances = neighbours_of(points.round() if tied else points, 9)
    assert_allclose(neighbours.distance, np.sort(distances)[:, 1:10])
    assert_allclose(np.take_along_axis(distances, neighbours.site, axis=1), neighbours.distance)


@pytest.mark.parametrize("bundled", [1, 4])
def test_the_graph_holds_every_edge_between_kept_rows_once(bundled):
    neighbours, distances = neighbours_of(POINTS[::8], 8)
    kept = np.arange(len(distances)) % 7 > 0
    vertex = bundle_rows(neighbours, kept, bundled)
    graph, weights = neighbour_graph(neighbours, vertex), naive.edge_weights(distances, 8)
    member = (vertex == np.arange(len(graph.size))[:, None]).astype(float)
    assert_array_equal(member.sum(axis=0), kept)
    assert graph.size.max() == bundled
    for values, by_row in ((graph.weight, weights), (graph.edges, weights > 0)):
        expected = member @ by_row @ member.T
        np.fill_diagonal(expected, 0)
        assert_allclose(csr_array((values, graph.target, graph.start)).toarray(), expected)


def test_parts_are_connected_and_small():
    graph, weights = graph_of(POINTS[::2], 4)
    part = Cutter(graph, Metis(), 0).parts(25)
    assert np.bincount(part).max() <= 1.6 * len(part) / 25
    assert connected_components(weights * (part == part[:, None]))[0] == part.max() + 1


def test_a_bisection_finds_the_waist():
    ramp = np.random.default_rng(0).random(20) + np.arange(20)
    graph, weights = graph_of(np.concatenate([ramp, ramp + 22.5])[:, None], 4)
    _, distances = neighbours_of(np.concatenate([ramp, ramp + 22.5])[:, None], 4)
    end = distances.max(axis=1).argmax()
    near, far = np.split(distances[end].argsort(), 2)
    across = weights[np.ix_(near, far)]
    assert across.any()
    assert_allclose(
        Cutter(graph, Metis(), 0).bisection(np.arange(40)), (across.sum(), (across > 0).sum())
    )


@pytest.mark.parametrize("alpha", [0.0, 2.0])
def test_merges_are_those_of_the_definition(alpha):
    graph, weights = graph_of(POINTS[::6], 8)
    part = Cutter(graph, Metis(), 0).parts(14)

    class ByParity:
        """A cut that, unlike METIS's, does not depend on the order of the vertices."""

        def bisection(self, rows):
            across = weights[np.ix_(*([row for row in rows if row % 2 == side] for side in (0, 1)))]
            return Cut(across.sum() + 1, (across > 0).sum() + 1)

    merges = merge_parts(graph, part, ByParity(), alpha, Run())
    clusters = [np.flatnonzero(part == number).tolist() for number in range(part.max() + 1)]
    expected = naive.merge_heights(weights, clusters, alpha, ByParity().bisection)
    assert len(expected) >= 10
    assert_allclose(merges.height[: merges.made[0]], expected)


@pytest.mark.parametrize("name", naive.SCENES)
@pytest.mark.parametrize("n", [5000, 30_000])
def test_shapes_under_noise(name, n):
    points, truth = naive.scene(name, n, seed=1)
    models = (lw.Chameleon(truth.max() + 1, random_state=seed) for seed in range(3))
    assert np.median([agreement(truth, model.fit_predict(points)) for model in models]) > 0.95


def test_outliers_and_new_rows_go_to_the_nearest_clustered_row():
    model = lw.Chameleon(5, random_state=0).fit(POINTS)
    clustered = np.delete(np.arange(len(POINTS)), model.outlier_indices_)
    assert np.isin(np.flatnonzero(TRUTH < 0), model.outlier_indices_).mean() > 0.4
    for rows, labels in ((POINTS, model.labels_), (POINTS + 1, model.predict(POINTS + 1))):
        nearest = cdist(rows, POINTS[clustered]).argmin(axis=1)
        assert_array_equal(labels, model.labels_[clustered][nearest])
    parts = model.part_labels_[clustered]
    cuts = (model.tree_.cut(height=height)[parts] for height in model.tree_.linkage[:, 2])
    assert any(same_partition(cut, model.labels_[clustered]) for cut in cuts)


def test_separate_components_join_by_distance():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.random((150, 2)) + np.array([left, 0]) for left in (0, 50, 5, 20)])
    for count, expected in ((4, [0, 1, 2, 3]), (3, [0, 1, 0, 2]), (2, [0, 1, 0, 0])):
        labels = lw.Chameleon(count, random_state=0).fit_predict(points)
        assert_array_equal(labels, np.repeat(expected, 150))


def test_repeated_rows_do_not_break_the_graph():
    labels = lw.Chameleon(5, random_state=0).fit_predict(POINTS.repeat(30, axis=0))
    assert_array_equal(labels, lw.Chameleon(5, random_state=0).fit_predict(POINTS).repeat(30))
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(1\)"):
        assert not lw.Chameleon().fit_predict(np.ones((9, 2))).any()


def test_small_inputs_give_the_count_asked_for_in_silence(capfd):
    rng = np.random.default_rng(0)
    for _ in range(150):
        n = int(np.exp(rng.uniform(0.7, 6)))
        count, k = int(np.exp(rng.uniform(0, np.log(n + 1)))), rng.choice([None, 1, 2, 500])
        points = rng.normal(size=(n, 2)) ** 3
        labels = lw.Chameleon(count, n_neighbors=k, random_state=0).fit_predict(points)
        assert_array_equal(np.unique(labels), np.arange(count))
    assert capfd.readouterr() == ("", "")


def test_few_rows_kept_still_give_the_count():
    points = np.random.default_rng(0).normal(size=(3000, 100))  # only hubs pass this factor
    model = lw.Chameleon(40, n_parts=40, outlier_factor=1, random_state=0).fit(points)
    assert np.count_nonzero(model.part_labels_ >= 0) < 250
    assert model.labels_.max() == 39


def test_other_metrics():
    table = cdist(POINTS, POINTS, "cityblock")
    model = lw.Chameleon(5, metric="precomputed", random_state=0).fit(table)
    assert agreement(TRUTH, model.labels_) > 0.95
    assert_array_equal(model.predict(table[:50]), model.labels_[:50])


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_any_units(scale, offset):
    labels = lw.Chameleon(5, random_state=0).fit_predict(POINTS * scale + offset)
    assert agreement(TRUTH, labels) > 0.95


def test_threads_change_nothing():
    def heights(n_jobs):
        return lw.Chameleon(5, random_state=0, n_jobs=n_jobs).fit(POINTS).tree_.linkage

    with ThreadPoolExecutor(3) as pool:
        for linkage in pool.map(heights, [1, 2, 4]):
            assert_array_equal(linkage, heights(1))


def test_refusals():
    with pytest.raises(ValueError, match="n_parts=3 is less than n_clusters=5"):
        lw.Chameleon(5, n_parts=3).fit(POINTS)
    with pytest.raises(MemoryError, match="fewer neighbours"):
        lw.Chameleon(max_memory="100kB").fit(POINTS)


@pytest.mark.parametrize(
    "name",
    ["chameleon_t4_8k", "chameleon_t7_10k", "sipu_unbalance", "sipu_aggregation", "fcps_chainlink"],
)
def test_public_sets(public_data, name):
    table = np.loadtxt(public_data / f"labelled/{name}.csv.gz", delimiter=",", skiprows=1)
    points, truth = table[:, :-1], table[:, -1].astype(int) - 1
    models = (lw.Chameleon(truth.max() + 1, random_state=seed) for seed in range(5))
    assert np.median([agreement(truth, model.fit_predict(points)) for model in models]) > 0.95
