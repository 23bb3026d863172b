import matplotlib
import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def _without_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")
