"""The program that `metis` talks to. It starts quickly, for it imports no NumPy and no linkwood."""

import os
import pickle
from typing import Any

import pymetis

# In thousandths. As in the paper, a half may hold up to three quarters, so cuts can follow gaps.
_IMBALANCE = 500


def partition(count: int, seed: int, type_code: Any, arrays: list[bytes]) -> Any:
    start, target, sizes, weights = (memoryview(array).cast(type_code) for array in arrays)
    return pymetis.part_graph(
        count,
        pymetis.CSRAdjacency(start, target),
        vweights=sizes,
        eweights=weights,
        recursive=count == 2,
        options=pymetis.Options(seed=seed, ufactor=_IMBALANCE),
    ).vertex_part


def serve() -> None:
    """Answer requests until the input ends."""
    with open(0, "rb") as requests, open(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # METIS prints its complaints
        while requests.peek():
            pickle.dump(partition(*pickle.load(requests)), answers)
            answers.flush()


if __name__ == "__main__":
    serve()
