import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

from linkwood.cli.layout import figures


def test_a_wide_table_of_many_clusters_fits_80_columns(run, facts_of):
    names = [f"a rather long name of column number {j}" for j in range(300)]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 300)), columns=names)
    table.to_parquet("in.parquet")
    lines = run("tree in.parquet -k 200").out.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert len(lines) < 110
    assert any(line.startswith("  and 190 more clusters of at most") for line in lines)
    clusters = facts_of("tree in.parquet -k 200")["clusters"]
    assert (len(clusters), list(clusters[-1]["centre"])) == (200, names)


def test_the_clusters_shown_are_the_largest_and_keep_their_labels(run):
    text = "x\n" + "".join(f"{100 * i}\n" for i in [*range(30), 29, 29])
    lines = [line.split() for line in run("tree in.csv --height 1", text).out.splitlines()]
    assert ["29", "3", "9%"] in [words[:3] for words in lines]
    assert ["29", "2,900"] in lines


def test_chinese_text_is_aligned(run):
    text = "城市,人口(万),gdp\n北京,2189,40\n上海,2487,43\n拉萨,87,1\n乌鲁木齐,405,4\n"
    lines = run("kmedoids in.csv -k 2", text).out.splitlines()
    start = next(i for i, line in enumerate(lines) if line.startswith("Centres"))
    assert len({cell_len(line) for line in lines[start + 1 : start + 4]}) == 1


def test_a_sample_is_owned_up_to(run):
    np.save("in.npy", np.random.default_rng(0).random((6000, 2)))
    assert "of the 6,000 rows" in " ".join(run("tree in.npy").out.split())


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([0.12345, 12.345, None], ["0.1", "12.3", "-"]),
        ([1.7e9 + 1, 1.7e9 + 11], ["1,700,000,001", "1,700,000,011"]),
        ([1e200, 3e200], ["1e+200", "3e+200"]),
        ([-1e-17, 1], ["0.00", "1.00"]),
    ],
)
def test_figures_tell_the_values_apart(values, texts):
    assert figures(values) == texts


def test_one_cluster_comes_with_the_best_split(run, facts_of):
    text = "x,y\n" + "".join(f"{i * 0.618 % 1:.3f},{i * 0.414 % 1:.3f}\n" for i in range(40))
    choice = facts_of("tree in.csv", text)["choice"]
    assert choice["best"] == 1 < choice["best_split"]
    assert f"To split them, add -k {choice['best_split']}." in run("tree in.csv").out
