"""Put the library's errors in the command line's terms: flags, and places in the user's file."""

import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..tables.dataset import Dataset

NEEDS_COMPLETE_ROWS = "this method needs complete rows: choose --missing drop, mean or median"

# Every other flag is spelled like the library's keyword.
_RENAMED = {
    "k": "-k",
    "n_clusters": "-k",
    "n_jobs": "--jobs",
    "n_boot": "--bootstrap",
    "random_state": "--seed",
    "sample_weight": "--weights",
}
_BY_SCIKIT_LEARN = re.compile(r"The '(\w+)' parameter of \w+ must be (.*)\. Got (.*) instead\.")
_RANGE = re.compile(r"(an int|a float) (in the range .*?[\])])")
# Quoted text is the user's own, and is matched only to be passed over.
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_KEYWORD = re.compile(
    rf"{_QUOTED}|\b(?P<keyword>\w+)(?:=(?P<value>{_QUOTED}|[\w.+-]*\w)?|(?= must | is an option))"
    r"|\b(?P<bare>\w+_\w+)\b|\boption '(?P<option>\w+)'"
)
_POSITION = rf"(\d+)(?![\d,]* more)(?: \({_QUOTED}\))?"
_PLACE = re.compile(
    rf"{_QUOTED}|\b(?P<axis>row|column)s? {_POSITION}(?:(?:, | and ){_POSITION})*"
    rf"|\bpair \((?P<i>\d+), (?P<j>\d+)\)(?:, {_QUOTED} and {_QUOTED},)?"
)


def say(message: str) -> None:
    """Write to standard error, with whatever a terminal would obey spelled out."""
    print(re.sub(r"[^\n -~]", lambda char: repr(char[0])[1:-1], message), file=sys.stderr)


def flag_for(keyword: str) -> str:
    return _RENAMED.get(keyword) or "--" + keyword.replace("_", "-")


def explain(error: Exception, flags: Collection[str]) -> str:
    """Word an error for a command that has these `flags`."""
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if not isinstance(error, ValueError | TypeError | MemoryError | ImportError):
        return f"unexpected {error!r}. Set LINKWOOD_TRACEBACK=1 to see where."
    message = str(error).replace(" or None, not ", ", not ") or "out of memory"
    if refusal := _BY_SCIKIT_LEARN.fullmatch(message):
        allowed = refusal[2]
        if numbers := _RANGE.search(allowed):  # the other choices are for Python
            allowed = f"a {'whole ' * (numbers[1] == 'an int')}number {numbers[2]}"
        message = f"{refusal[1]} must be {allowed}, not {refusal[3]}"
    return _KEYWORD.sub(partial(_as_flag, flags), message)


def _as_flag(flags: Collection[str], match: re.Match[str]) -> str:
    flag = flag_for(match["keyword"] or match["bare"] or match["option"] or "")
    value = match["value"] or ""
    if flag not in flags:
        return match[0]
    if value.strip("'\"") == "precomputed":
        return "--distances"
    if re.fullmatch(r"""['"]\w[\w|.-]*['"]""", value):
        value = value[1:-1]
    return flag if value in ("", "True") else f"{flag} {value}"


@contextmanager
def file_terms(dataset: "Dataset", columns: bool = True) -> Iterator[None]:
    """Make errors name the file's rows, and its `columns` if the data still has those."""
    try:
        yield
    except ValueError as error:
        raise ValueError(_with_file_places(str(error), dataset, columns)) from error


def _with_file_places(message: str, dataset: "Dataset", columns: bool) -> str:
    def row(position: str) -> str:
        return dataset.table.describe_row(dataset.rows[int(position)])

    def column(position: str) -> str:
        return repr(dataset.features[int(position)].name) if dataset.features else position

    def in_file(match: re.Match[str]) -> str:
        if match["i"]:
            return f"the pair of rows {row(match['i'])} and {row(match['j'])}"
        if not match["axis"] or (match["axis"] == "column" and not columns):
            return match[0]
        describe: Callable[[str], str] = row if match["axis"] == "row" else column
        return re.sub(rf"\b{_POSITION}", lambda place: describe(place[1]), match[0])

    return _PLACE.sub(in_file, message)
