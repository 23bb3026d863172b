import numpy as np
import pytest
from numpy.testing import assert_array_equal

import linkwood as lw
from linkwood.evaluate.chain import ward_by_chains
from linkwood.evaluate.cuts import nested_cuts


@pytest.mark.parametrize("shape", [(2, 1), (17, 3), (300, 2), (900, 48)])
def test_chains_give_the_cuts_of_the_engines(shape):
    X = np.random.default_rng(0).standard_t(3, shape)
    counts, tree = sorted({1, 2, shape[0] // 2, shape[0]}), lw.agglomerate(X)
    for k, codes in zip(counts, nested_cuts(lw.Tree(ward_by_chains(X)).linkage)(counts)):
        assert len(set(zip(codes, tree.cut(k)))) == len(set(codes)) == k


def test_equal_rows_merge_first():
    X = np.random.default_rng(0).integers(3, size=(200, 2)) * 1.0
    heights = lw.Tree(ward_by_chains(X)).linkage[:, 2]
    assert_array_equal(np.sort(heights) > 0, np.arange(199) >= 200 - 9)
