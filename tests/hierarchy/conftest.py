import numpy as np
import pytest

from linkwood.distance import stored
from linkwood.hierarchy import choice
from linkwood.neighbors import finder


@pytest.fixture(scope="session")
def on_engine():
    """Call a function with the size limits so moved that small inputs reach the large engines."""

    def call(engine, function, *arguments, **options):
        with pytest.MonkeyPatch.context() as patch:
            if engine != "prim":
                patch.setattr(choice, "MOST_ROWS_FOR_PRIM", 0)
            if engine != "matrix":
                patch.setattr(choice, "MOST_ROWS_BEFORE_SEARCH", 0)
                patch.setattr(choice, "MOST_ROWS_BEFORE_SHORTLISTS", 0)
                patch.setattr(choice, "MOST_ROWS_BEFORE_ROUNDS", np.inf if "queue" in engine else 0)
            if "screen" in engine:
                patch.setattr(finder, "_NEVER_TREE_COLUMNS", 0)
            if engine == "stored":
                patch.setattr(stored, "_WORK_TO_STORE", 0)
            if engine in ("no matrix", "queue", "queue on screen"):
                options["max_memory"] = 16
            return function(*arguments, **options)

    return call
