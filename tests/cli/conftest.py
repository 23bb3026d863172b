import io
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from linkwood.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder of its own, where `text` is saved as in.csv."""
    monkeypatch.chdir(tmp_path)

    def run_command(command, text=None):
        if text is not None:
            (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        status = main(command.split())
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run_command


@pytest.fixture
def facts_of(run):
    def summary(command, text=None):
        result = run(f"{command} --json", text)
        assert result.status == 0, result.err
        return json.loads(result.out)

    return summary


@pytest.fixture
def rows_of(run):
    def labelled_rows(command, text=None):
        result = run(f"{command} -o -", text)
        assert result.status == 0, result.err
        return pd.read_csv(io.StringIO(result.out))

    return labelled_rows


@pytest.fixture
def blobs(tmp_path):
    """Save three clear groups as blobs.csv, and return their numbers and each row's group."""
    groups = np.arange(450) % 3
    noise = np.random.default_rng(0).normal(size=(len(groups), 2))
    points = np.array([[10, 10], [30, 12], [20, 28]])[groups] + noise
    table = pd.DataFrame(points.round(3), [f"r{i}" for i in range(len(groups))], ["x", "y"])
    table.to_csv(tmp_path / "blobs.csv", index_label="name")
    return table, groups
