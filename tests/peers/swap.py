"""A pytest plugin that runs another library's installed tests on linkwood."""

import importlib
import inspect

import pytest
from peers.differences import DIFFERENCES, REWORDED

import linkwood as lw

# Each class's own module holds the functions that wrap it, such as `dbscan` and `k_means`.
SKLEARN_MODULES = {
    "AgglomerativeClustering": "_agglomerative",
    "Birch": "_birch",
    "DBSCAN": "_dbscan",
    "KMeans": "_kmeans",
    "OPTICS": "_optics",
}


def swap_scipy():
    from scipy._lib._array_api import xp_capabilities_table
    from scipy.cluster import hierarchy

    xp_capabilities_table[lw.linkage] = xp_capabilities_table[hierarchy.linkage]
    home = inspect.getmodule(hierarchy.single)  # where `single`, `ward` and the like look it up
    home.linkage = hierarchy.linkage = lw.linkage


def swap_sklearn():
    for name, private in SKLEARN_MODULES.items():
        for module in ("sklearn.cluster", f"sklearn.cluster.{private}"):
            setattr(importlib.import_module(module), name, getattr(lw, name))


# One at a time, because scikit-learn's tests take SciPy's results for the right ones.
SWAPS = {"scipy": swap_scipy, "sklearn": swap_sklearn}


def pytest_addoption(parser):
    parser.addoption("--peer", choices=list(SWAPS), required=True)


def pytest_configure(config):
    SWAPS[config.getoption("peer")]()


def pytest_collection_modifyitems(items):
    for item in items:
        for pattern, reason in DIFFERENCES.items():
            name, _, parameter = pattern.partition(" ")
            if name == item.originalname and parameter in item.name.removeprefix(name):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


@pytest.fixture(autouse=True)
def _any_wording(request, monkeypatch):
    def without_match(expect):
        return lambda kind, match=None: expect(kind)

    if request.node.originalname in REWORDED:
        monkeypatch.setattr(pytest, "raises", without_match(pytest.raises))
        monkeypatch.setattr(pytest, "warns", without_match(pytest.warns))
