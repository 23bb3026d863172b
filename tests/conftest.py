import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and without deadlines: an example may have to wait for a kernel to compile.
settings.register_profile(
    "linkwood",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("linkwood")

# A shell starts its background jobs deaf to Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("LINKWOOD_DATA")
    if not folder:
        pytest.skip("set LINKWOOD_DATA to the folder of public data sets")
    return Path(folder)
