"""Pictures as files, for the command line. Matplotlib is imported only to draw one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from .._runtime.kernel import Array

# Without a date, the same picture is the same file.
_METADATA = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_DPI = 150


def check_picture(path: Path) -> None:
    """Refuse, before the work, a name that says no format."""
    if path.suffix.lower() not in _METADATA:
        raise ValueError(f"cannot draw {str(path)!r}: a picture's name ends in .png, .svg or .pdf")


def figure_writer(path: Path, draw: Callable[[], Any]) -> Callable[[BinaryIO], None]:
    """Return what writes the figure of `draw()` in the format of `path`, without using pyplot."""

    def write(file: BinaryIO) -> None:
        from .canvas import drawing

        with drawing(in_pyplot=False):
            figure = draw().figure
        suffix = path.suffix.lower()
        figure.savefig(file, format=suffix[1:], dpi=_DPI, metadata=_METADATA[suffix])

    return write


def picture_writer(
    path: Path,
    result: Any,
    data: Any,
    labels: Array | None,
    *,
    metric: Any = None,
    height: float | None = None,
) -> Callable[[BinaryIO], None]:
    """Return what writes the picture that suits a Tree, a fitted estimator or (None) labels."""

    def draw() -> Any:
        from .overview import overview

        return overview(result, data, labels, metric, height)

    return figure_writer(path, draw)
