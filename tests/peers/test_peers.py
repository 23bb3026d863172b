"""SciPy's and scikit-learn's own tests, as they are installed, with linkwood's names swapped in."""

import subprocess
import sys
from pathlib import Path

import pytest

MODULES = {
    "scipy": ["hierarchy"],
    "sklearn": ["hierarchical", "k_means", "dbscan", "optics", "birch"],
}


@pytest.mark.parametrize("peer", MODULES)
def test_a_peers_tests_pass_but_for_the_listed_differences(peer, tmp_path):
    modules = [f"{peer}.cluster.tests.test_{module}" for module in MODULES[peer]]
    settings = ["-c", Path(__file__).with_name("peers.ini"), "-p", f"{peer}.conftest"]
    command = [sys.executable, "-m", "pytest", *settings, "--peer", peer, *modules]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
