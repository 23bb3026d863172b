"""The page's data as base64, which no HTML parser can mistake for markup. See assets/unpack.js."""

import base64
import gzip
import json
from collections.abc import Mapping
from typing import Any

from .._runtime.kernel import Array


def packed(content: Mapping[str, Any]) -> str:
    """Pack nested dictionaries of JSON's values and arrays. An array arrives flattened."""
    arrays = bytearray()

    def pointer(array: Array) -> dict[str, Any]:
        start = len(arrays)
        arrays.extend(array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes())
        return {"dtype": array.dtype.name, "from": start, "to": len(arrays)}

    text = json.dumps(content, default=pointer, allow_nan=False, separators=(",", ":")).encode()
    whole = len(text).to_bytes(4, "little") + text + arrays
    return base64.b64encode(gzip.compress(whole, compresslevel=3, mtime=0)).decode()
