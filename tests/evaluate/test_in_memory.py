"""The functions that need their rows in memory do not gather a Dask collection."""

import numpy as np
import pytest

import linkwood as lw

da = pytest.importorskip("dask.array")
ROWS, LABELS = np.arange(18.0).reshape(9, 2), np.arange(9) % 2
CALLS = {
    "pdist": lw.pdist,
    "gower": lambda X: lw.pdist(X, "gower"),
    "cdist from": lambda X: lw.cdist(X, ROWS),
    "cdist to": lambda X: lw.cdist(ROWS, X),
    "silhouette": lambda X: lw.silhouette(X, LABELS),
    "profile": lambda X: lw.profile(X, LABELS),
    "profile by data": lambda X: lw.profile(ROWS, LABELS, data=X),
    "choose_k": lw.choose_k,
    "bootstrap": lw.bootstrap,
    "compare": lw.compare,
    "suggest_eps": lambda X: lw.suggest_eps(X, 3),
    "agglomerate": lw.agglomerate,
    "linkage": lw.linkage,
    "divide": lw.divide,
    "reorder": lambda X: lw.agglomerate(ROWS).reorder(X),
}


@pytest.mark.parametrize("call", CALLS)
def test_a_collection_is_refused_before_a_row_is_read(call):
    unreadable = da.ones((9, 2)).map_blocks(lambda block: 1 / 0, meta=np.empty((0, 0)))
    with pytest.raises(TypeError, match=r"Dask collection: pass X\.compute"):
        CALLS[call](unreadable)
