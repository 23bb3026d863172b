"""Save a tree or a fitted model, and load it again."""

import os
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .._runtime.kernel import Array
from ..tables.limits import refusing
from ..tables.outputs import check_outputs, write_outputs
from .archive import read_archive, write_archive
from .records import record_of, restored
from .values import decode, encode


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a Tree, a Model, a fitted estimator or a Pipeline, whole or not at all.

    The file holds JSON and arrays, and no code. Later releases of linkwood will open it.
    """
    path = Path(path).expanduser()
    check_outputs([path])
    write_outputs({path: partial(write_model, model)})


def write_model(model: Any, file: BinaryIO) -> None:
    arrays: dict[str, Array] = {}
    write_archive(file, encode(record_of(model), arrays), arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Return what `save` or the command line's --save wrote. Nothing in the file is run."""
    problem = f"{os.fspath(path)!r} is damaged, or is no linkwood model"
    with Path(path).expanduser().open("rb") as file, refusing(problem), np.errstate(all="ignore"):
        return restored(decode(*read_archive(file)))
