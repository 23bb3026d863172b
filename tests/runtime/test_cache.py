"""Kernels on disk, across processes that import a temporary copy of the package."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import linkwood

CALLER = """
from ._runtime.kernel import kernel
from .called import answer

@kernel
def ask():
    return answer()
"""
CALLED = """
from ._runtime.kernel import inline

@inline
def answer():
    return {}
"""
ASK = "__import__('linkwood.caller').caller.ask()"
# Permissions would not bind an administrator.
READ_ONLY = """
import os, sys

def refuse_writing(event, arguments):
    opens = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if opens or event in ("os.mkdir", "os.utime", "os.rename"):
        raise OSError(30, "Read-only file system")

sys.addaudithook(refuse_writing)
"""
PROGRAM = """
import numba
from numba.core import event
before = numba.config.CACHE_DIR
with event.install_recorder("numba:compile") as compilations:
    import linkwood as lw
    result = {}
assert numba.config.CACHE_DIR == before
print(result, len(compilations.buffer) > 0)
"""


class Copy:
    def __init__(self, folder):
        self.folder, self.package, self.cache = folder, folder / "linkwood", folder / "cache"
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(linkwood.__file__).parent, self.package, ignore=ignore)
        (self.package / "caller.py").write_text(CALLER)
        self.answer(1)

    def answer(self, value):
        (self.package / "called.py").write_text(CALLED.format(value))

    def run(self, expression=ASK, prelude="", **environment):
        """Return a new process's result, and whether it compiled anything."""
        settings = {
            "PYTHONPATH": str(self.folder),
            "PYTHONDONTWRITEBYTECODE": "1",
            "NUMBA_CACHE_DIR": str(self.cache),
            "NUMBA_DISABLE_JIT": "0",
        }
        command = [sys.executable, "-W", "error", "-c", prelude + PROGRAM.format(expression)]
        environment = os.environ | settings | environment
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        result, compiled = done.stdout.split()
        return float(result), compiled == "True"


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_a_later_process_compiles_nothing(copy):
    call = "lw.pdist([[0, 0], [3, 4]])[0]"
    assert copy.run(call) == (5, True)
    assert copy.run(call) == (5, False)


def test_a_change_to_a_called_function_is_seen(copy):
    assert copy.run() == (1, True)
    assert copy.run() == (1, False)
    copy.answer(2)
    assert copy.run() == (2, True)


def test_a_change_under_a_running_process_neither_reads_nor_spoils_the_cache(copy):
    assert copy.run() == (1, True)
    edit = f"__import__('pathlib').Path({str(copy.package / 'called.py')!r}).write_text"
    assert copy.run(f"lw.pdist and {edit}({CALLED.format(2)!r}) and {ASK}") == (2, True)
    copy.answer(1)
    assert copy.run() == (1, False)


def test_two_first_runs_at_once_leave_a_sound_cache(copy):
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(copy.run) for _ in range(3)]
    assert [run.result()[0] for run in runs] == [1, 1, 1]
    assert [file.suffix for file in copy.cache.glob("*/*/*")] == [".kernel"]
    assert copy.run() == (1, False)


def test_the_install_and_the_home_may_be_read_only(copy):
    home = {"HOME": str(copy.cache), "XDG_CACHE_HOME": "", "NUMBA_CACHE_DIR": ""}
    copy.cache.mkdir()
    assert copy.run(prelude=READ_ONLY, **home) == (1, True)
    assert not list(copy.cache.iterdir())
    copy.run(**home)
    assert copy.run(prelude=READ_ONLY, **home) == (1, False)


def test_a_user_may_have_no_home(copy):
    prelude = f"import os, pwd; del os.environ['HOME']; os.chdir({str(copy.folder)!r})"
    prelude += "; pwd.getpwuid = {}.__getitem__"
    assert copy.run(prelude=prelude, HOME="", XDG_CACHE_HOME="", NUMBA_CACHE_DIR="") == (1, True)
    assert list(copy.folder.iterdir()) == [copy.package]


def test_ctrl_c_while_llvm_works_is_not_lost(copy):
    prelude = """
from numba.core.codegen import JITCodeLibrary

def interrupted(module, code):
    raise KeyboardInterrupt

def ask():
    try:
        return __import__('linkwood.caller').caller.ask()
    except KeyboardInterrupt:
        return -1

JITCodeLibrary._object_compiled_hook = interrupted
"""
    assert copy.run("ask()", prelude) == (-1, True)


def test_a_damaged_file_is_replaced(copy):
    copy.run()
    (file,) = copy.cache.rglob("*.kernel")
    file.write_bytes(file.read_bytes()[:100])
    assert copy.run() == (1, True)
    assert copy.run() == (1, False)


def test_kernels_run_where_no_cache_can_be_written(copy):
    copy.cache.write_text("a file, where the folder should be")
    assert copy.run() == (1, True)
    assert not list(copy.folder.rglob("*.kernel"))


def test_only_our_own_long_unused_folders_are_removed(copy):
    folders = [copy.cache / "linkwood" / name for name in ("kernels-old", "kernels-new", "other")]
    for folder, days in zip(folders, (30, 1, 30)):
        folder.mkdir(parents=True)
        os.utime(folder, (time.time() - days * 24 * 3600,) * 2)
    copy.run()
    assert [folder.exists() for folder in folders] == [False, True, True]
