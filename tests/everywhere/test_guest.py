"""Every algorithm as a guest in somebody else's process."""

import multiprocessing
import os
import signal
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from everywhere.algorithms import ALGORITHMS, GROUPS, groups
from numpy.testing import assert_equal

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def outcome_of(name, **options):
    return ALGORITHMS[name].run(groups(3300, 2)[0], GROUPS, 1.0, **options)


def run_program(text):
    done = subprocess.run([sys.executable, "-c", text], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.parametrize("name", ALGORITHMS)
def test_calls_from_several_threads_agree_with_a_lone_one(name):
    with ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(outcome_of, name, n_jobs=n_jobs) for n_jobs in (2, 3, 5)]
    assert_equal([call.result() for call in calls], [outcome_of(name, n_jobs=1)] * 3)


@needs_fork
def test_forked_workers_agree_with_their_parent():
    expected = [outcome_of(name) for name in ALGORITHMS]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pool = multiprocessing.get_context("fork").Pool(2)
    with pool:
        assert_equal(pool.map_async(outcome_of, ALGORITHMS).get(timeout=300), expected)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_call_changes_no_setting_of_the_process(name):
    def settings():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        draws = np.random.get_state()[1:3]  # noqa: NPY002
        return handlers, np.geterr(), dict(os.environ), sys.getrecursionlimit(), draws

    outcome_of(name)  # libraries may set themselves up
    before = settings()
    outcome_of(name)
    assert_equal(settings(), before)


@needs_fork
def test_a_child_can_compile_though_it_was_forked_during_a_compilation():
    assert run_program("""
import os, signal, threading, time, warnings
from numba.core.compiler_lock import global_compiler_lock
from linkwood import pdist

def compile_slowly():
    with global_compiler_lock:
        compiling.set()
        time.sleep(0.2)

warnings.simplefilter("ignore", DeprecationWarning)
compiling = threading.Event()
threading.Thread(target=compile_slowly).start()
compiling.wait()
if child := os.fork():
    os.waitpid(child, 0)
else:
    signal.alarm(120)
    print(pdist([[0, 0], [3, 4]])[0])
""") == ["5.0"]


def test_a_thread_may_outlive_the_main_one():
    assert run_program("""
import threading
import numpy as np
from linkwood import pdist

def measure():
    threading.main_thread().join()
    print(pdist(np.arange(3000.0)[:, None], n_jobs=2).max())

threading.Thread(target=measure).start()
""") == ["2999.0"]
