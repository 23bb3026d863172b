"""Files that are written whole or not at all, and never over an input."""

import io
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

STANDARD_OUTPUT = {Path("-"), Path("/dev/stdout")}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def check_outputs(outputs: Iterable[Path], *sources: Path) -> None:
    """Refuse, before the work, what could not be written after it."""
    inputs = [os.fstat(0) if str(source) == "-" else source.stat() for source in sources]
    seen = set()
    for path in outputs:
        target = Path(os.path.realpath(path))
        if target in seen:
            raise ValueError(f"two outputs go to {str(path)!r}")
        seen.add(target)
        if _is_stream(path):
            continue
        if target.is_dir():
            raise ValueError(f"cannot write {str(path)!r}: it is a folder")
        if target.exists() and any(os.path.samestat(target.stat(), each) for each in inputs):
            raise ValueError(f"cannot write {str(path)!r}: it is the input")
        if not target.parent.is_dir():
            raise ValueError(f"cannot write {str(path)!r}: there is no folder {str(path.parent)!r}")
        try:
            tempfile.TemporaryFile(dir=target.parent).close()
            if target.exists():
                target.open("ab").close()
        except OSError as error:
            raise ValueError(f"cannot write {str(path)!r}: {error.strerror}") from None


def check_ending(path: Path | None, *endings: str) -> None:
    if path is not None and path.suffix.lower() not in endings:
        raise ValueError(f"cannot write {str(path)!r}: end it in {endings[0]}")


def write_outputs(outputs: Mapping[Path, Callable[[BinaryIO], object]]) -> None:
    """Write each file beside its place, and move them there once all are complete."""
    drafts = {}
    with ExitStack() as cleanup:
        for path, write in outputs.items():
            if not _is_stream(path):
                target = Path(os.path.realpath(path))
                drafts[target] = draft = target.with_name(f".linkwood-{secrets.token_hex(6)}")
                cleanup.callback(draft.unlink, missing_ok=True)
                with draft.open("xb") as file:
                    if target.exists():
                        shutil.copymode(target, draft)
                    write(file)
        for target, draft in drafts.items():
            draft.replace(target)
    for path, write in outputs.items():
        if path in STANDARD_OUTPUT and sys.stdout.isatty():
            write(shown := io.BytesIO())
            text = shown.getvalue().decode()
            sys.stdout.write(_CONTROLS.sub(lambda char: repr(char[0])[1:-1], text))
        elif path in STANDARD_OUTPUT:
            write(sys.stdout.buffer)
            sys.stdout.buffer.flush()
        elif _is_stream(path):
            with path.open("wb") as file:
                write(file)


def _is_stream(path: Path) -> bool:
    return path in STANDARD_OUTPUT or path.is_fifo() or path.is_char_device()
