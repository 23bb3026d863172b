"""The container of a saved model: a ZIP file of one JSON document and its arrays."""

import json
import os
import zipfile
from typing import Any, BinaryIO

import numpy as np

from .._runtime.kernel import Array
from ..tables.limits import LimitError, check_unpacked, check_zip, read_array

FORMAT = 1
_DOCUMENT = "model.json"
_BYTES_PER_CHARACTER = 8  # roughly what JSON takes once it is parsed


def write_archive(file: BinaryIO, content: Any, arrays: dict[str, Array]) -> None:
    """The members are neither dated nor compressed, so equal models give equal bytes, quickly."""
    document = json.dumps({"format": FORMAT, "content": content}, allow_nan=False)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(file: BinaryIO) -> tuple[Any, dict[str, Array]]:
    size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        check_zip(archive, size)
        length = archive.getinfo(_DOCUMENT).file_size
        check_unpacked(length * _BYTES_PER_CHARACTER, size)
        with archive.open(_DOCUMENT) as member:
            document = json.loads(member.read(length))
        version = document["format"]
        if type(version) is not int or version < 1:
            raise ValueError(f"its format is {version!r}")
        if version > FORMAT:
            raise LimitError(
                f"the model was saved by a newer linkwood, in format {version}, and this one "
                f"reads up to format {FORMAT}: upgrade linkwood"
            )
        arrays = {}
        for entry in archive.infolist():
            if entry.filename.endswith(".npy"):
                with archive.open(entry) as member:
                    arrays[entry.filename] = read_array(member, entry.file_size)
                    if member.read(1):  # reaching the end is what checks the checksum
                        raise ValueError(f"{entry.filename} is longer than its array")
    return document["content"], arrays
