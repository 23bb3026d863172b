"""The `linkwood` command. Modules that `--help` needs import NumPy and the rest only when run."""

import difflib
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter, UnusedCliTokensError

from .assign import assign
from .compare import compare
from .density import dbscan, denclue, optics, peaks
from .distributed import FLAGS
from .grid import clique, sting, wavecluster
from .heatmap import heatmap
from .hierarchies import birch, chameleon, cure
from .messages import explain, say
from .options import CLUSTERING
from .partition import clarans, kmeans, kmedoids
from .process import take_over
from .tree import tree

_FAILED, _MISUSED, _INTERRUPTED, _PIPE_CLOSED = 1, 2, 130, 141

app = App(
    name="linkwood",
    help="Fast, exact cluster analysis, from a spreadsheet to clusters that you can explain.",
    group_parameters=CLUSTERING,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
)
_COMMANDS: dict[str, list[Any]] = {
    "Hierarchies": [tree, birch, cure, chameleon],
    "Centres": [kmeans, kmedoids, clarans],
    "Density": [dbscan, optics, peaks, denclue],
    "Grids": [sting, wavecluster, clique],
    "Tools": [assign, heatmap, compare],
}
for _title, _commands in _COMMANDS.items():
    _family = Group.create_ordered(_title)
    for _place, _command in enumerate(_commands):
        app.command(_command, group=_family, sort_key=_place)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if arguments is None:
        take_over()
    command, *options = (sys.argv[1:] if arguments is None else arguments) or [""]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            app(arguments)
        sys.stdout.flush()
    except CycloptsError as error:
        say(f"Error: {_misuse(error, command, options)}")
        return _MISUSED
    except KeyboardInterrupt:
        say("Interrupted.")
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except Exception as error:
        if os.environ.get("LINKWOOD_TRACEBACK"):
            raise
        say(f"Error: {explain(error, _flags(command))}")
        return _FAILED
    return 0


def _flags(command: str) -> set[str]:
    if command not in _names():
        return set()
    options = app[command].assemble_argument_collection()
    return {name for option in options for name in option.names}


def _names() -> list[str]:
    return [command.__name__ for commands in _COMMANDS.values() for command in commands]


def _misuse(error: CycloptsError, command: str, options: Sequence[str]) -> str:
    """Say so if a flag is another command's, or unknown and taken for the file."""
    known = _flags(command)
    flags = [word.split("=")[0] for word in options if re.match(r"--[a-z]|-[a-z]$", word)]
    stranger = next((flag for flag in flags if flag not in known), None)
    if stranger is None and isinstance(error, UnusedCliTokensError):
        words = " ".join(error.unused_tokens or ())
        return f"unexpected {words!r}. Give one file, and put commas between the names of columns."
    if stranger is None or not known:
        return str(error)
    if owners := [name for name in _names() if stranger in _flags(name)]:
        if stranger in FLAGS:
            return f"{command} cannot be distributed. {stranger} is for {', '.join(owners)}."
        return f"{stranger} means nothing to {command}.\nIt is for {', '.join(owners)}."
    guesses = difflib.get_close_matches(stranger, known, n=1)
    return f"unknown option {stranger}." + "".join(f" Did you mean {each}?" for each in guesses)
