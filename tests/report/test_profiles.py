import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

import linkwood as lw
from linkwood.evaluate.profiles import describe_clusters

RNG = np.random.default_rng(2)
ROWS = RNG.normal(size=(90, 4)) + RNG.normal(0, 2, (5, 4))[RNG.integers(5, size=90)]
TREE = lw.Tree(linkage(ROWS, "ward"))
FRAME = pd.DataFrame(ROWS, [f"r{i}" for i in range(90)], list("abcd"))


def assert_agrees(reader, table, labels, **options):
    expected = describe_clusters(table, labels, **options)
    lines = reader.clusters()
    assert len(lines) == min(len(expected), 12)
    for (label, size, *centres, distinctive, typical), cluster in zip(lines, expected):
        assert label == str(cluster["cluster"]).replace("-1", "noise")
        assert size[0] == f"{cluster['size']:,}"
        assert distinctive == [each["text"] for each in cluster["distinctive"]]
        assert typical == [str(name) for name in cluster["typical"]]
        assert len(centres) == (table.shape[1] if table.shape[1] <= 6 else 0)
        for shown, centre in zip(centres, cluster["centre"].values()):
            if isinstance(centre, float):
                number = float(shown.replace(",", "").replace("−", "-"))
                assert number == pytest.approx(centre, rel=5e-3, abs=0)
            else:
                assert shown == (centre or "–")


TABLES = {
    "units": FRAME * [1, 1e4, 1e200, 1e-200],
    "constant": FRAME.assign(e=0.1),
    "gaps": FRAME.mask(RNG.random(ROWS.shape) < 0.3).assign(e=np.nan),
    "text": FRAME.assign(
        e=np.where(ROWS[:, 0] > 0, "北", "南"), f=RNG.choice(["x", "y", "z", None], 90)
    ),
    "wide": pd.DataFrame(ROWS @ RNG.normal(size=(4, 500)), FRAME.index),
}


@pytest.mark.parametrize("name", TABLES)
def test_profiles_agree_with_the_librarys_at_any_cut(read, name):
    table = TABLES[name]
    reader = read(TREE, FRAME, original=table, k=3)
    for k, min_size in (3, 1), (1, 1), (11, 1), (12, 8):
        reader.page.fill("#k", str(k))
        reader.page.fill("#min-size", str(min_size))
        assert_agrees(reader, table, TREE.cut(k, min_size=min_size), data=FRAME)


def test_a_large_offset_does_not_hide_the_differences(read):
    reader = read(TREE, ROWS + 1e9, k=3)
    shown = [float(line[2].replace(",", "")) for line in reader.clusters()]
    means = FRAME["a"].groupby(TREE.cut(3)).mean()
    assert np.array(shown) - 1e9 == pytest.approx(means.to_numpy(), abs=0.06)


def test_weights_count_in_the_centres(read):
    weights = RNG.uniform(0.1, 3, 90)
    reader = read(TREE, FRAME, k=4, sample_weight=weights)
    assert_agrees(reader, FRAME, TREE.cut(4), sample_weight=weights)


def test_typical_rows_go_by_the_results_metric(read):
    tree = lw.Tree(TREE.linkage, metric="minkowski", metric_options={"p": 1})
    assert_agrees(read(tree, FRAME, k=4), FRAME, tree.cut(4), metric="cityblock")


def test_text_that_was_only_carried_is_profiled(read):
    table = TABLES["text"]
    assert_agrees(read(TREE.cut(3), table), table, TREE.cut(3))


def test_of_very_many_sparse_columns_the_telling_ones_are_kept(read):
    rows = sparse.random_array((90, 30_000), density=0.002, rng=RNG)
    rows = sparse.hstack([rows, np.maximum(ROWS, 0)], "csr")
    reader = read(TREE, ROWS, original=rows, k=4)
    assert_agrees(reader, rows, TREE.cut(4), data=ROWS)
    assert "9,375 of the 30,004 columns" in reader.text("#settings")
    reader.page.fill("#k", "65")
    assert reader.text("#clusters-note") == "This file has profiles for up to 64 clusters."
    assert reader.labels() == TREE.cut(65).tolist()


@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_distances_have_typical_rows_and_a_scatter_but_no_columns(read, form):
    distances = form(pdist(ROWS))
    reader = read(TREE, distances, metric="precomputed", k=3)
    expected = describe_clusters(None, TREE.cut(3), data=distances, metric="precomputed")
    typical = [[str(row) for row in cluster["typical"]] for cluster in expected]
    assert [line[2:] for line in reader.clusters()] == [[rows] for rows in typical]
    assert "principal coordinate 1" in reader.text("#scatter-axes")
    assert not reader.texts("#columns")


def test_the_selected_cluster_shows_every_column(read):
    reader = read(TREE, FRAME, k=3)
    reader.page.click('#clusters [data-key="1"]')
    effects = (FRAME[TREE.cut(3) == 1].mean() - FRAME.mean()) / FRAME.std(ddof=0)
    effects = effects.sort_values(key=abs, ascending=False)
    assert reader.texts("#columns tbody th") == effects.index.tolist()
    shown = [float(text.replace("−", "-")) for text in reader.texts("#columns td:last-child")]
    assert shown == effects.round(1).tolist()
