import multiprocessing
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core import event

from linkwood._runtime.run import Run, spans, spans_by_work
from linkwood._runtime.threads import usable_cores

TASKS = [(task,) for task in range(40)]


def threads_that_meet(count):
    """Return only if `count` tasks run at the same time."""
    barrier = threading.Barrier(count, timeout=20)
    return sorted(Run(count).map(barrier.wait, [()] * count))


@pytest.mark.parametrize("n_jobs", [1, 2, 7])
def test_results_keep_the_order_of_their_tasks(n_jobs):
    def square(task):
        time.sleep(task % 3 / 2000)
        return task * task

    assert Run(n_jobs).map(square, TASKS) == [task * task for task in range(40)]
    assert Run(n_jobs).map(square, []) == []


def test_tasks_run_on_as_many_threads_as_asked():
    assert threads_that_meet(3) == [0, 1, 2]
    assert set(Run(1).map(lambda _: threading.get_ident(), TASKS)) == {threading.get_ident()}


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_stops_the_work_and_leaves_none_running(error, in_caller):
    caller, barrier = threading.get_ident(), threading.Barrier(2, timeout=20)
    started, finished = [], []

    def work(task):
        started.append(task)
        if task < 2:
            barrier.wait()
        if (threading.get_ident() == caller) == in_caller:
            raise error("from a task")
        time.sleep(0.05)
        finished.append(task)

    with pytest.raises(error, match="from a task"):
        Run(2).map(work, TASKS)
    assert len(finished) == len(started) - 1 < len(TASKS) - 1


def test_an_interrupt_does_not_wait_for_a_helper_to_compile():
    caller, compiling, finished = threading.get_ident(), threading.Event(), []

    def work():
        if threading.get_ident() == caller:
            compiling.wait(20)
            raise KeyboardInterrupt
        compiling.set()
        for _ in range(2000):
            with event.trigger_event("numba:run_pass"):
                time.sleep(0.01)
        finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        Run(2).map(work, [()] * 2)
    assert not finished


def test_calls_may_nest_and_come_from_several_threads():
    def nested(offset):
        run = Run(3)
        return run.map(lambda task: sum(run.map(lambda inner: inner + offset, TASKS)), TASKS[:5])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(nested, range(4))) == [[780 + 40 * at] * 5 for at in range(4)]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_gets_threads_of_its_own():
    threads_that_meet(4)
    child = multiprocessing.get_context("fork").Process(target=threads_that_meet, args=(3,))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    child.join()
    assert child.exitcode == 0


def test_n_jobs():
    cores = usable_cores()
    counts = [Run(n_jobs).threads for n_jobs in (None, -1, -2, -1000, 5)]
    assert counts == [cores, cores, max(cores - 1, 1), 1, 5]
    for faulty in (0, 1.5, "2"):
        with pytest.raises(ValueError, match="n_jobs must be"):
            Run(faulty)


@given(st.integers(0, 500), st.integers(1, 40), st.floats(0, 1e9))
def test_spans_cover_each_item_once(count, size, work):
    for cut in (spans(count, size), spans_by_work(count, work, size)):
        assert [item for span in cut for item in range(*span)] == list(range(count))
        assert all(start % size == 0 and start < stop for start, stop in cut)
