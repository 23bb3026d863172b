import numpy as np
import pytest


@pytest.fixture
def blobs():
    def make(sizes, columns=2, apart=12.0, seed=0):
        """Return unit normal clusters near the nodes of a grid, and their labels."""
        rng = np.random.default_rng(seed)
        labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        nodes = np.column_stack(np.divmod(labels, int(np.ceil(len(sizes) ** 0.5))))
        plane = np.linalg.qr(rng.normal(size=(columns, 2))).Q.T
        return apart * nodes @ plane + rng.normal(size=(len(labels), columns)), labels

    return make
