import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import linkwood as lw
from linkwood._runtime.remote import LostDataError, Workers
from linkwood.hierarchy.agglomerative import clusters_below
from linkwood.neighbors import shards


def rows(n=2600, columns=70, seed=0):
    rng = np.random.default_rng(seed)
    return (
        rng.normal(size=(n, columns)) + 3 * rng.normal(size=(6, columns))[rng.integers(6, size=n)]
    )


@pytest.fixture
def submitted(monkeypatch):
    """Sends all but the smallest searches to the workers, and lists the tasks' names."""
    monkeypatch.setattr(shards, "MOST_WORK_ON_DRIVER", 2e7)
    names, submit = [], Workers.submit

    def listing(workers, work, *arguments):
        names.append(work.__name__)
        return submit(workers, work, *arguments)

    monkeypatch.setattr(Workers, "submit", listing)
    return names


def at_report(count, action):
    """Return a progress function that acts when it is called for the `count`-th time."""
    calls = iter(range(1, 10**6))
    return lambda stage, fraction: action() if next(calls) == count else None


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ("ward", None),
        ("single", None),
        ("single", "cosine"),
        ("average", "cosine"),
        ("average", "correlation"),
        ("average", "sqeuclidean"),
    ],
)
def test_the_tree_is_the_local_one(client, submitted, assert_nothing_left, method, metric):
    tree = lw.agglomerate(rows(), method, metric, client=client)
    assert_array_equal(tree.linkage, lw.agglomerate(rows(), method, metric).linkage)
    assert "_renewed" in submitted
    assert_nothing_left()


@pytest.mark.parametrize("method", ["ward", "single"])
@pytest.mark.parametrize(
    "X",
    [
        (rows() > 1).astype(float),
        rows()[np.arange(2600) % 2550],
        rows() + 1e7 * (np.arange(2600) % 3)[:, None],
        1e200 * rows(),
    ],
    ids=["ties", "repeats", "too far apart for the screen", "huge"],
)
def test_hard_rows_give_the_local_tree(client, submitted, X, method):
    assert_array_equal(lw.linkage(X, method, client=client), lw.linkage(X, method))
    assert submitted


def test_narrow_weighted_rows_give_the_local_tree(client, submitted):
    X, weights = rows(3500, 3), 1 + np.arange(3500) % 4
    tree = lw.agglomerate(X, sample_weight=weights, client=client)
    assert_array_equal(tree.linkage, lw.agglomerate(X, sample_weight=weights).linkage)
    assert submitted


def test_an_early_stop_gives_the_local_clusters(client, submitted):
    labels = clusters_below(rows(), 13.0, client=client)
    assert_array_equal(labels, lw.agglomerate(rows()).cut(height=13.0))


def test_shards_are_joined_as_clusters_merge(client, submitted, monkeypatch):
    monkeypatch.setattr(shards, "_MOST_WORK_IN_TASK", 6e6)
    monkeypatch.setattr(shards, "MOST_WORK_ON_DRIVER", 4e6)
    assert_array_equal(lw.linkage(rows(), "ward", client=client), lw.linkage(rows(), "ward"))


def test_only_changed_clusters_are_sent_again(client, submitted, monkeypatch):
    sent, send = [], Workers.send

    def counting(workers, blocks):
        blocks = list(blocks)
        sent.append(sum(len(block.number) for block in blocks))
        return send(workers, blocks)

    monkeypatch.setattr(Workers, "send", counting)
    lw.agglomerate(rows(), client=client)
    assert sent[0] == 2600
    assert 0 < sum(sent[1:]) < 2600  # each merge changes one cluster


def test_a_dask_array_may_have_uneven_and_empty_blocks(client, assert_nothing_left):
    X = da.from_array(rows(), chunks=((1, 0, 2300, 299, 0), (70,)))
    assert_array_equal(lw.agglomerate(X, client=client).linkage, lw.linkage(rows(), "ward"))
    assert_nothing_left()


@pytest.mark.parametrize("n", [1, 2, 5])
def test_few_rows_keep_their_names(client, n):
    frame = pd.DataFrame(rows(n), list("abcde"[:n]))
    assert lw.agglomerate(frame, client=client).to_newick() == lw.agglomerate(frame).to_newick()


@pytest.mark.parametrize("report", [2, 11], ids=["in the first search", "between searches"])
def test_a_killed_worker_changes_nothing(
    client, submitted, kill_worker, assert_nothing_left, report
):
    tree = lw.agglomerate(rows(), client=client, progress=at_report(report, kill_worker))
    assert_array_equal(tree.linkage, lw.linkage(rows(), "ward"))
    assert_nothing_left()


def test_endless_losses_end_in_an_error(client, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("connection closed")

    monkeypatch.setattr(client, "scatter", refuse)
    with pytest.raises(LostDataError, match="connection closed"):
        lw.agglomerate(rows(), client=client)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_nothing_is_left_after_an_interruption(client, submitted, assert_nothing_left, error):
    def interrupt():
        raise error

    with pytest.raises(error) as still_held:
        lw.agglomerate(rows(), client=client, progress=at_report(3, interrupt))
    assert_nothing_left()
    assert still_held.traceback


def test_an_error_on_a_worker_reaches_the_caller(client, assert_nothing_left):
    with pytest.raises(ZeroDivisionError), Workers(client) as workers:
        list(workers.results(divmod, range(20), lambda task: (1, task - 7)))
    assert_nothing_left()


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (None, {"method": "complete"}, "'complete' cannot be distributed; these can: ward"),
        (None, {"method": "average"}, "with metric 'euclidean', only with cosine"),
        (None, {"connectivity": np.eye(2)}, "connectivity= cannot be distributed"),
        (sparse.eye(3, 4), {}, "sparse data cannot be distributed"),
        ([[0, np.nan], [1, 2]], {"missing": "pairwise"}, "missing cells cannot be distributed"),
    ],
)
def test_what_cannot_be_distributed_says_so(client, X, options, message):
    with pytest.raises(ValueError, match=message):
        lw.agglomerate(X, client=client, **options)


def test_an_address_is_not_a_client():
    with pytest.raises(TypeError, match=r"must be a dask\.distributed\.Client"):
        lw.agglomerate(rows(), client="tcp://127.0.0.1:8786")
