"""Save a tree or a fitted model, and load it again."""

import os
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from .._runtime.kernel import Array
from ..tables.limits import TooLargeError
from ..tables.outputs import check_outputs, write_outputs
from .archive import NewerFormatError, read_archive, write_archive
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
    with Path(path).expanduser().open("rb") as file:
        try:
            return restored(decode(*read_archive(file)))
        except (NewerFormatError, TooLargeError):
            raise
        except Exception as error:  # each library that reads a part has errors of its own
            reason = f"{error} is absent or unknown" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{os.fspath(path)!r} is damaged, or is no linkwood model ({reason!s:.200})"
            ) from error
