"""Pictures as files, for the command line."""

from pathlib import Path

_FORMATS = (".png", ".svg", ".pdf")


def check_picture(path: Path) -> None:
    """Refuse, before the work, a name that says no format."""
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"cannot draw {str(path)!r}: a picture's name ends in .png, .svg or .pdf")
