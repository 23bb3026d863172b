import numpy as np
import pytest

from linkwood._runtime.run import Run
from linkwood.distance.formulas import Euclidean
from linkwood.neighbors.finder import leaf_order
from linkwood.neighbors.layout import lay_out


@pytest.mark.parametrize(
    ("radius", "is_screened"), [(None, True), (0.1, False), (0.7, True), (3.0, False)]
)
def test_the_tree_is_taken_where_the_radius_lets_it_pass_over_most_rows(radius, is_screened):
    X = np.random.default_rng(0).random((8000, 16))
    assert lay_out(Euclidean(), X, radius, Run()).is_screened == is_screened


def test_equal_rows_share_few_leaves():
    X = (np.random.default_rng(0).random((8000, 10)) < 0.1) * 1.0
    codes = X[leaf_order(X, np.arange(len(X)), Run())] @ 2 ** np.arange(10)
    leaves = codes.reshape(-1, 32)
    visits = sum(len(set(leaf)) for leaf in leaves)
    assert visits < 2 * (len(set(codes)) + len(leaves))
