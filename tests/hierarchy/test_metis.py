"""METIS's own process."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import linkwood as lw
from linkwood.hierarchy.chameleon import metis

ROWS = np.random.default_rng(0).normal(size=(2000, 2))


def labels():
    return lw.Chameleon(4, random_state=0).fit_predict(ROWS)


def test_a_program_without_an_interpreter_gets_the_same_result(monkeypatch):
    expected = labels()
    monkeypatch.setattr(sys, "executable", "/nowhere/server")
    assert_array_equal(labels(), expected)


def test_the_server_is_kept_and_is_replaced_once_it_has_died():
    expected = labels()
    with metis.lent_metis() as first:
        pass
    with metis.lent_metis() as again:
        assert again is first
    first.process.kill()
    first.process.wait()
    assert_array_equal(labels(), expected)


def test_an_interrupt_ends_the_server():
    with pytest.raises(KeyboardInterrupt), metis.lent_metis() as server:
        raise KeyboardInterrupt
    assert server.process.returncode is not None


def test_a_server_that_dies_in_a_fit_is_an_error():
    with metis.lent_metis() as server:
        pass
    with pytest.raises(RuntimeError, match="runs METIS ended"):
        lw.Chameleon(4, progress=lambda *_: server.process.kill()).fit(ROWS)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX signals")
def test_sigterm_reaches_the_programs_own_handler():
    expected, received = labels(), []
    sender = f"import os, time\nwhile True: os.kill({os.getpid()}, 15); time.sleep(0.002)"
    before = signal.signal(signal.SIGTERM, lambda *_: received.append(1))
    with subprocess.Popen([sys.executable, "-c", sender]) as process:
        try:
            while len(received) < 100:
                assert_array_equal(labels(), expected)
        finally:
            process.kill()
    signal.signal(signal.SIGTERM, before)
