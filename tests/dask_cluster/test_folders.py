"""The commands on a folder of Parquet files."""

import itertools
import json
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import linkwood as lw
from linkwood.cli import distributed, main
from linkwood.tables import folder

EDGES = [0, 0, 2, 100, 150, 200, 250, 300, 350, 400, 450, 500, 600]  # part.10 sorts before part.2


@pytest.fixture
def table():
    truth = np.arange(600) % 3
    points = np.array([[10, 0], [30, 3], [20, 18]])[truth] + np.random.default_rng(0).normal(
        size=(600, 2)
    )
    columns = {"name": [f"r{row}" for row in range(600)], "serial": np.arange(600) + 7}
    measures = {"x": points[:, 0], "y": points[:, 1] * 100}
    return pd.DataFrame(columns | measures | {"kind": np.array(list("abc"))[truth]})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, client, table):
    """Save `table` as the folder `in` and as one file, and run a command; @ is the scheduler."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folder, "_CELLS_PER_PIECE", 300)

    def run_command(command):
        if not (tmp_path / "in").exists():
            (tmp_path / "in").mkdir()
            (tmp_path / "in/_SUCCESS").touch()
            table.to_parquet("in.parquet")
            for part, (start, stop) in enumerate(itertools.pairwise(EDGES)):
                table[start:stop].to_parquet(f"in/part.{part}.parquet", row_group_size=30)
        status = main(command.replace("@", f"--scheduler {client.scheduler.address}").split())
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run_command


def succeeded(result):
    assert result.status == 0, result.err
    return result.out


def files_in(path):
    return sorted(each.name for each in path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "kmeans -k 3 --n-init 2 --scale standard",
        "birch -k 3 --scale minmax",
        "dbscan --eps 0.1 --scale standard --id serial",
        "dbscan --eps 0.02 --columns x",
        "dbscan --eps 0.0001 --metric cosine --exclude kind",
        "tree -k 3 --scale robust",
    ],
)
def test_a_folder_gives_what_one_file_does(run, table, assert_nothing_left, command):
    name, flags = command.split(maxsplit=1)
    local = json.loads(succeeded(run(f"{name} in.parquet {flags} -o local.parquet --json")))
    facts = json.loads(succeeded(run(f"{name} in {flags} -o out --json @")))
    found, expected = pd.read_parquet("out"), pd.read_parquet("local.parquet")
    assert list(found) == [*table, "cluster"]
    pd.testing.assert_frame_equal(found[list(table)], table)
    if name == "kmeans":  # whose numbering comes from its seeding
        assert adjusted_rand_score(found["cluster"], expected["cluster"]) == 1
    else:
        assert_array_equal(found["cluster"], expected["cluster"])
    assert facts["sizes"] == np.bincount(found["cluster"] + 1)[1:].tolist()
    for key in "rows", "rows_clustered", "columns", "notes", "settings", "noise", "metric":
        assert facts[key] == local[key]
    assert_nothing_left()


def test_local_workers(run):
    result = run("kmeans in -k 3 --n-init 1 --workers 2 -o out")
    assert "600 rows, 2 columns clustered" in succeeded(result)
    assert "Wrote out" in result.err
    assert pd.read_parquet("out")["cluster"].nunique() == 3


@pytest.mark.parametrize("name", ["kmeans --n-init 1", "birch"])
def test_a_saved_model_assigns_the_same_clusters(run, table, name):
    succeeded(run(f"{name} in -k 3 --scale standard --save m.lw -o out @"))
    succeeded(run("assign m.lw in.parquet -o again.parquet"))
    assert_array_equal(
        pd.read_parquet("again.parquet")["cluster"], pd.read_parquet("out")["cluster"]
    )
    assert_allclose(lw.load("m.lw").preparation.spread_, table[["x", "y"]].std(ddof=0))


@pytest.mark.parametrize("command", ["dbscan --eps 0.1 --weights w", "tree -k 3"])
def test_dropped_rows_and_weights(run, table, command):
    table["w"] = np.arange(600) % 3
    table.loc[[0, 1, 330], "x"] = np.nan  # which drops all of one file
    flags = f"{command} --missing drop --scale standard"
    succeeded(run(f"{flags} in.parquet -o local.parquet"))
    assert "Dropped 3 rows" in succeeded(run(f"{flags} in -o out @"))
    pd.testing.assert_frame_equal(pd.read_parquet("out"), pd.read_parquet("local.parquet"))


def test_a_column_that_begins_empty_is_not_left_out(run, table):
    table["late"] = np.where(np.arange(600) < 590, np.nan, 1)
    assert "column 'late'" in run("birch in -k 3 @").err


@pytest.mark.parametrize(
    ("value", "flags", "message"),
    [
        (np.nan, "", "row 421 ('r420'), column 'x'"),
        (np.inf, "", "row 421 ('r420'), column 'x'"),
        (0, "--metric cosine", "zeros: row 421 ('r420')"),
    ],
)
def test_an_error_names_the_row_and_writes_nothing(
    run, table, tmp_path, assert_nothing_left, value, flags, message
):
    table.loc[[420, 590], ["x", "y"]] = value
    result = run(f"kmeans in -k 3 -o out {flags} @")
    assert result.status == 1
    assert message in result.err
    assert "part.9.parquet" in result.err
    assert files_in(tmp_path) == ["in", "in.parquet"]
    assert_nothing_left()


def test_ctrl_c_after_the_writing_leaves_no_folder(run, tmp_path, monkeypatch, assert_nothing_left):
    def interrupt(*_):
        assert list(tmp_path.glob(".linkwood-*/*.parquet"))
        raise KeyboardInterrupt

    monkeypatch.setattr("linkwood.cli.folders.SpreadJob._sample", interrupt)
    assert run("birch in -k 3 -o out @").status == 130
    assert files_in(tmp_path) == ["in", "in.parquet"]
    assert_nothing_left()


def test_ctrl_c_while_workers_start_is_ours_alone_and_waits():
    child, outcomes = "import os, signal; os.kill(os.getpid(), signal.SIGINT)", []

    def start():
        with distributed._ctrl_c_held_back():
            signal.raise_signal(signal.SIGINT)
            outcomes.append(subprocess.run([sys.executable, "-c", child]).returncode)

    with pytest.raises(KeyboardInterrupt):
        start()
    assert outcomes == [0]


def test_subfolders_are_kept(run, table, tmp_path):
    table.to_parquet("parts", partition_cols=["kind"])
    succeeded(run("birch parts -k 3 --exclude serial -o out @"))
    found = pd.read_parquet("out")
    pd.testing.assert_frame_equal(found.drop(columns="cluster"), pd.read_parquet("parts"))


def test_files_that_do_not_belong_are_named(run, table, tmp_path):
    run("kmeans in")
    table.drop(columns="y").to_parquet("in/z.parquet")
    assert "'z.parquet' has a column 'y'" in run("birch in -k 3 @").err
    (tmp_path / "in/z.parquet").write_text("x,y")
    assert "z.parquet': the file is not readable Parquet" in run("birch in -k 3 @").err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("optics in @", "optics cannot be distributed"),
        ("tree in --method complete @", "'complete' cannot be distributed"),
        ("tree in --method diana @", "'diana' cannot be distributed"),
        ("tree in --bootstrap 9 @", "--bootstrap cannot be distributed"),
        ("tree in --sheet 1 @", "--sheet does not work"),
        ("dbscan in --eps 1 --metric gower @", "--metric gower cannot be distributed"),
        ("dbscan in @", "give --eps"),
        ("dbscan in --eps 1 --save m.lw @", "--save does not work"),
        ("kmeans in @", "give -k"),
        ("kmeans in -k 3", "--workers N"),
        ("kmeans in -k 3 --workers 2 @", "not both"),
        ("kmeans in -k 3 --jobs 2 @", "--jobs does not go"),
        ("kmeans in -k 601 @", "-k 601 asks for more"),
        ("kmeans in -k 3 -o in @", "it is the input"),
        ("kmeans in -k 3 -o in/out @", "it is the input"),
        ("kmeans in -k 3 -o . @", "not an empty folder"),
        ("kmeans in -k 3 -o out.csv @", "folder of Parquet files"),
        ("tree in --merges in/part.2.parquet @", "it is the input"),
        *(
            (f"kmeans in -k 3 {flag} @", f"{flag.split()[0]} ")
            for flag in (
                *("--log x", "--pca 1", "--scale robust", "--missing mean", "--transpose"),
                *("--plot p.png", "--report r.html", "--max-memory 1GB", "--header 0"),
            )
        ),
    ],
)
def test_refusals(run, tmp_path, command, message):
    result = run(command)
    assert result.status != 0
    assert message in result.err
    assert "unexpected" not in result.err
    assert files_in(tmp_path) == ["in", "in.parquet"]


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "linkwood[dask]" in run("kmeans in -k 3 --workers 2").err


@pytest.mark.parametrize("listens", [False, True])
@pytest.mark.parametrize("name", ["kmeans", "tree"])
def test_a_scheduler_that_does_not_answer(run, monkeypatch, tmp_path, name, listens):
    monkeypatch.setattr(distributed, "_PATIENCE", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        result = run(f"{name} in -k 3 -o out --scheduler {address}")
    assert f"no Dask scheduler answers at {address!r}" in result.err
    assert files_in(tmp_path) == ["in", "in.parquet"]
