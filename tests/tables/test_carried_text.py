import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import linkwood as lw

LABELS = np.arange(30) % 3
CALLS = {
    "agglomerate": lambda X: lw.agglomerate(X).linkage,
    "midpoint": lambda X: lw.linkage(X, "midpoint"),
    "divide": lambda X: lw.divide(X, "bisecting-kmeans", random_state=0).linkage,
    "bootstrap": lambda X: lw.bootstrap(X, n_boot=5, random_state=0).support,
    "cdist": lambda X: lw.cdist(X, X),
    "silhouette": lambda X: lw.silhouette(X, LABELS),
    "choose_k": lambda X: lw.choose_k(X, "kmeans", random_state=0).table,
    "compare": lambda X: lw.compare(X, ["ward", "kmeans"], k=3, random_state=0).runs[1].labels,
    "estimator": lambda X: lw.assign(lw.KMeans(3, random_state=0).fit(X), X),
    "model": lambda X: lw.Model(lw.KMedoids(3), lw.Preparation(scale="robust")).fit(X).predict(X),
    "cut": lambda X: lw.TreeCut(lw.agglomerate(X), LABELS, X).predict(X),
}


@pytest.fixture
def table(saved):
    rows = np.random.default_rng(0).normal(size=(30, 3)) + 9 * LABELS[:, None]
    frame = pd.DataFrame(rows, columns=list("xyz")).assign(region=["N", "S"] * 15)
    return lw.read_table(saved(frame.to_csv(index=False)))


@pytest.mark.parametrize("name", CALLS)
def test_a_table_that_was_read_is_clustered_on_its_numbers(table, name):
    assert_array_equal(CALLS[name](table), CALLS[name](table[list("xyz")]))


def test_gower_takes_the_text_and_other_text_is_refused(table):
    assert (lw.pdist(table, "gower") != lw.pdist(table[list("xyz")], "gower")).any()
    with pytest.raises(ValueError, match=r"'x'.*not a number"):
        lw.agglomerate(table.astype({"x": str}))
