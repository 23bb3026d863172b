import io
import sys
import threading
import time
from types import SimpleNamespace

import numba
import pytest

from linkwood._runtime import progress
from linkwood._runtime.progress import Display
from linkwood._runtime.run import Run


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def compile_something():
    numba.njit(lambda: 1)()


def test_a_function_hears_rising_fractions_on_the_calling_thread():
    heard = []

    def listen(stage, fraction):
        heard.append((stage, threading.get_ident(), fraction))

    with Run(3, progress=listen) as run:
        run.map(time.sleep, [(0.002,)] * 60, "Sleeping")
        run.map(time.sleep, [(0,)] * 60)
    assert {report[:2] for report in heard} == {("Sleeping", threading.get_ident())}
    assert heard == sorted(heard)
    assert 0 < heard[0][2] <= heard[-1][2] <= 1


def test_nothing_is_shown_by_default(clock, capsys):
    with Run() as run:
        clock.now = 100
        run.report("Merging", 0.5)
        compile_something()
    assert capsys.readouterr() == ("", "")


def test_a_log_gets_an_occasional_line_once_work_has_lasted(clock, capsys):
    with Run(progress=True) as run:
        for clock.now in range(13):
            run.report("Merging", clock.now / 20)
    assert capsys.readouterr() == ("", "Merging: 25%\nMerging: 50%\n")


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing compiles")
def test_compiling_is_announced_once_and_only_during_the_run(capsys, monkeypatch):
    monkeypatch.setattr(Display, "_logged_compiling", False)
    for _ in range(2):
        with Run(progress=True):
            compile_something()
            compile_something()
    assert capsys.readouterr().err.count("Compiling") == 1
    Display._logged_compiling = False
    with Run(progress=True):
        pass
    compile_something()
    assert not capsys.readouterr().err


def test_a_terminal_gets_a_bar_and_its_cursor_back_after_an_error(clock, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")

    def interrupted():
        with Run(progress=True) as run:
            run.report("Too early", 0.1)
            clock.now = 1
            run.report("Merging", 0.5)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    shown = terminal.getvalue()
    assert "Too early" not in shown
    assert "Merging" in shown
    assert "50%" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")
    assert sys.stderr is terminal
