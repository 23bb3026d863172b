"""SciPy's and scikit-learn's own tests, as they are installed, with linkwood's names swapped in."""

import subprocess
import sys
from pathlib import Path

import pytest
from scipy.cluster import hierarchy

# SciPy 1.18 makes `hierarchy` a package, with tests of its own.
MODULES = {
    "scipy": [f"{hierarchy.__package__}.tests.test_hierarchy"],
    "sklearn": [
        f"sklearn.cluster.tests.test_{name}"
        for name in ("hierarchical", "k_means", "dbscan", "optics", "birch")
    ],
}


@pytest.mark.parametrize("peer", MODULES)
def test_a_peers_tests_pass_but_for_the_listed_differences(peer, tmp_path):
    settings = ["-c", Path(__file__).with_name("peers.ini"), "-p", f"{peer}.conftest"]
    command = [sys.executable, "-m", "pytest", *settings, "--peer", peer, *MODULES[peer]]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
