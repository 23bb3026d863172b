"""Where compiled kernels are kept between processes.

Numba checks a cached kernel against its own file only, so a change to a function that it calls
would go unseen. Each state of the package's sources therefore gets a directory of its own.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

_SECONDS_KEPT_UNUSED = 14 * 24 * 3600


class KernelCache(NullCache):
    """One file for each compiled form of a kernel, named after its types and the processor.

    Numba's own cache numbers its files, so two processes that compile at once can leave one form's
    code under the other's entry. It also imports the whole compiler before it loads anything.
    """

    def __init__(self, directory: Path, function: Callable[..., Any]) -> None:
        self._directory, self._name = directory, f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        if not _sources().are_imported():
            return None
        try:
            parts = pickle.loads(self._path(signature, target_context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *parts)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses of this process
            return
        if not _sources().are_imported():
            return
        try:
            parts = result._reduce()
        except RuntimeError as error:
            # A signal that comes while LLVM works is handled in the callback that stores its code.
            # ctypes swallows the exception, and all that shows is that the code is missing.
            raise KeyboardInterrupt from error
        path = self._path(signature, result.codegen)
        unfinished = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # a full or read-only disk only costs the next run time
            unfinished.write_bytes(serialize.dumps(parts))
            unfinished.replace(path)

    def _path(self, signature: Any, codegen: Any) -> Path:
        form = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode()).hexdigest()[:24]
        return self._directory / f"{self._name}-{form}.kernel"


class _Sources:
    """The package's files as they were when the first kernel was defined."""

    def __init__(self) -> None:
        package = Path(__file__).parents[1]
        settings = sys.version, numba.__version__, numba.config.BOUNDSCHECK
        self.digest = hashlib.sha256(repr(settings).encode())
        self._hashes = {path: _hash_of(path) for path in sorted(map(str, package.rglob("*.py")))}
        self.digest.update(b"".join(self._hashes.values()))
        self._prefix = f"{package.name}."
        self._checked: dict[str, Any] = {}

    def are_imported(self) -> bool:
        """A module that was imported or reloaded after an upgrade or an edit is not among them."""
        for name in [name for name in list(sys.modules) if name.startswith(self._prefix)]:
            spec = getattr(sys.modules.get(name), "__spec__", None)
            if spec is not None and spec.has_location and self._checked.get(name) is not spec:
                if self._hashes.get(spec.origin) != _hash_of(spec.origin):
                    return False
                self._checked[name] = spec
        return True


_sources = functools.cache(_Sources)


def _hash_of(path: Any) -> bytes:
    try:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).digest()
    except OSError:
        return b""


@functools.cache
def cache_directory() -> Path | None:
    """Return the directory for these sources' kernels. It may be read-only, as in an image."""
    chosen = numba.config.CACHE_DIR
    try:
        root = Path(chosen, "linkwood") if chosen else platformdirs.user_cache_path("linkwood")
    except RuntimeError:
        return None
    if root.parts[0] == "~":  # either way, the user has no home
        return None
    directory = root.absolute() / f"kernels-{_sources().digest.hexdigest()[:16]}"
    with contextlib.suppress(OSError):
        if not directory.exists():
            directory.mkdir(parents=True, exist_ok=True)
            _remove_unused(root)
        os.utime(directory)
    return directory


def _remove_unused(root: Path) -> None:
    for directory in root.glob("kernels-*"):
        if time.time() - directory.stat().st_mtime > _SECONDS_KEPT_UNUSED:
            shutil.rmtree(directory, ignore_errors=True)
