import io
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from linkwood.cli import main

SIGNATURES = {"png": b"\x89PNG", "svg": b"<?xml", "pdf": b"%PDF"}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command beside in.csv, which has three groups. SVG files keep their text as text."""
    monkeypatch.chdir(tmp_path)
    group = np.arange(30) % 3
    values = np.random.default_rng(0).normal(size=(30, 3)) + 20 * np.eye(3)[group]
    table = pd.DataFrame(values, pd.Index([f"r{i}" for i in range(30)], name="id"), list("xyz"))
    table.assign(group=group * 1000, kind=np.array(["_a", "$b$", "c"])[group]).to_csv("in.csv")

    def run_command(command):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            status = main(command.split())
        assert not pyplot.get_fignums()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run_command


def texts_in(path):
    return {part.rpartition(">")[2] for part in Path(path).read_text().split("</text>")}


@pytest.mark.parametrize("format", SIGNATURES)
def test_heatmap_writes_each_format(run, format):
    assert run(f"heatmap in.csv --columns x,y --plot out.{format}").status == 0
    assert Path(f"out.{format}").read_bytes().startswith(SIGNATURES[format])


def test_heatmap_annotations(run):
    Path("notes.csv").write_text("column,unit\nz,metres\nx,feet\n")
    result = run(
        "heatmap in.csv -k 3 --annotate group,kind --column-annotations notes.csv -o h.svg"
    )
    assert "3 columns clustered" in result.out
    expected = {"r29", "cluster", "group", "2000", "_a", "$b$", "unit", "metres", "missing"}
    assert expected <= texts_in("h.svg")


def test_the_default_picture_replaces_no_file(run):
    assert run("heatmap in.csv").status == 0
    Path("heatmap.png").write_text("mine")
    assert "--plot FILE" in run("heatmap in.csv").err
    assert Path("heatmap.png").read_text() == "mine"


def test_drawing_imports_no_pyplot(run):
    program = (
        "import sys; from linkwood.cli import main;"
        "sys.exit(main('heatmap in.csv'.split()) or 'matplotlib.pyplot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("tree -k 3", {"r29", "height (ward)"}),
        ("peaks -k 3", {"density (rho)", "centre"}),
        ("optics", {"reachability distance", "cluster (rows)"}),
    ],
)
def test_each_method_gets_its_own_picture(run, command, expected):
    assert run(f"{command} in.csv --exclude group --plot p.svg").status == 0
    assert expected <= texts_in("p.svg")


def test_compare_scores_against_a_column_that_it_does_not_cluster(run):
    result = run("compare in.csv --truth group --algorithms ward,kmeans --json --plot c.svg")
    facts = json.loads(result.out)
    assert facts["columns_clustered"] == facts["k"] == 3
    assert [(row["algorithm"], row["agreement"]) for row in facts["table"]] == [
        ("ward", 1),
        ("kmeans", 1),
    ]
    assert {"(the truth)", "ward", "kmeans"} <= texts_in("c.svg")


def test_a_refusal_does_not_stop_the_rest(run):
    result = run("compare in.csv --truth kind --metric manhattan --algorithms birch,single -o -")
    assert result.status == 0
    assert "1 of 2 ran" in result.err
    assert "\nbirch: " in result.err
    assert pd.read_csv(io.StringIO(result.out)).clusters.isna().tolist() == [True, False]


def test_the_gallery(run):
    result = run("compare --algorithms single --plot g.svg")
    assert result.out.splitlines()[2].split()[:4] == ["single", "1.00", "1.00", "1.00"]
    assert {"single", "rings", "uniform noise"} <= texts_in("g.svg")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("heatmap in.csv --plot h.jpg", ".png, .svg or .pdf"),
        ("heatmap in.csv --annotate knd", "Did you mean 'kind'"),
        ("heatmap in.csv --annotate kind --transpose", "cannot go with --transpose"),
        ("heatmap in.csv --column-annotations in.csv", "none is for a column such as 'x'"),
        ("heatmap in.csv --row-annotations none.csv", "none.csv: No such file"),
        ("heatmap in.csv --cmap virdis", "Did you mean 'viridis'"),
        ("heatmap in.csv -k 31", "cannot cut 30 rows"),
        ("compare --truth kind", "without a FILE"),
        ("compare --plot none/g.png", "no folder"),
        ("compare in.csv --algorithms kmean", "Did you mean 'kmeans'"),
    ],
)
def test_refusals_leave_no_file(run, command, message):
    result = run(command)
    assert result.status == 1
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["in.csv"]
