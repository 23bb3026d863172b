"""The program that `metis` talks to. It starts quickly, for it imports no NumPy and no linkwood."""

import os
import pickle
from typing import Any

import pymetis

# In thousandths. As in the paper, a half may hold up to three quarters, so cuts can follow gaps.
_IMBALANCE, _IMBALANCE_OF_EACH_LEVEL = 500, 100
_SMALL_PART = 20  # rows


def partition(count: int, seed: int, type_code: Any, arrays: list[bytes]) -> Any:
    start, target, sizes, weights = (memoryview(array).cast(type_code) for array in arrays)
    # Cutting into all parts at once takes thrice as long, and repays it only if they are large.
    by_halves = count == 2 or sum(sizes) < _SMALL_PART * count
    imbalance = _IMBALANCE_OF_EACH_LEVEL if by_halves and count > 2 else _IMBALANCE
    return pymetis.part_graph(
        count,
        pymetis.CSRAdjacency(start, target),
        vweights=sizes,
        eweights=weights,
        recursive=by_halves,
        options=pymetis.Options(seed=seed, ufactor=imbalance),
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
