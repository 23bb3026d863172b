import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from Bio import Phylo
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy

import linkwood as lw

PLANTS = """\
name,kind,width,length
rose,bush,1,2
lily,bulb,1.5,2
oak,tree,9,30
elm,tree,8,33
iris,bulb,1,4
"""
POINTS = np.random.default_rng(0).normal(size=(40, 3))


def clusters(run, flags, text=None, file="in.csv"):
    result = run(f"tree {file} -o - {flags}", text)
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out))["cluster"].to_numpy()


def test_the_summary(run):
    assert run("tree in.csv -k 2 --method single", PLANTS).out == (
        "in.csv: 5 rows, 2 columns clustered\n"
        "  row names            name\n"
        "  text, not clustered  kind\n"
        "  clustered            width, length\n"
        "  length carries 94% of the distance. To weigh the columns alike, add --scale\n"
        "  standard.\n"
        "\n"
        "2 clusters (single, euclidean distances)\n"
        "  cluster  rows  share            typical rows\n"
        "        0     3    60%  ████████  rose, lily, iris\n"
        "        1     2    40%  ██████    oak, elm\n"
        "\n"
        "Centres, in the file's units\n"
        "  cluster  width  length\n"
        "        0   1.17     2.7\n"
        "        1   8.50    31.5\n"
        "\n"
        "What sets each apart (its centre vs all rows)\n"
        "  0  low length (2.7 vs 14.2), low width (1.17 vs 4.10)\n"
        "  1  high length (31.5 vs 14.2), high width (8.50 vs 4.10)\n"
        "\n"
        "The tree\n"
        "  5 rows, height 27.2029\n"
        "  |- 3 rows, height 2\n"
        "  |  |- iris\n"
        "  |  `- 2 rows, height 0.5\n"
        "  |     |- rose\n"
        "  |     `- lily\n"
        "  `- 2 rows, height 3.16228\n"
        "     |- oak\n"
        "     `- elm\n"
    )


def test_json(run):
    summary = json.loads(run("tree in.csv -k 2 --json", PLANTS).out)
    assert (summary["rows"], summary["n_clusters"], summary["sizes"]) == (5, 2, [3, 2])
    assert summary["columns"]["kind"] == "text, not clustered"


def test_standard_output_holds_the_rows_alone(run):
    result = run("tree in.csv --height 10 -o -", PLANTS)
    labels = ["cluster", 0, 0, 1, 1, 0]
    assert result.out.splitlines() == [f"{a},{b}" for a, b in zip(PLANTS.splitlines(), labels)]
    assert "2 clusters" in result.err


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        *(
            (f"--method {method}", {"method": method})
            for method in (
                *("single", "complete", "average", "weighted", "centroid", "median", "mcquitty"),
                *("pairwise-median", "midpoint", "ess", "ward.D", "ward.D2"),
            )
        ),
        ("--method flexible --beta -0.5", {"method": "flexible", "beta": -0.5}),
        ("--metric minkowski --p 1", {"metric": "manhattan"}),
    ],
)
def test_methods_and_their_options(run, flags, options):
    np.save("in.npy", POINTS)
    assert run(f"tree in.npy --merges m.csv {flags}").status == 0
    assert_allclose(pd.read_csv("m.csv")["height"], lw.agglomerate(POINTS, **options).linkage[:, 2])


def test_diana(run):
    np.save("in.npy", POINTS)
    labels = clusters(run, "--method diana -k 5", file="in.npy")
    assert_array_equal(labels, lw.divide(POINTS).cut(k=5))


def test_bisecting_kmeans(run):
    np.save("in.npy", POINTS)
    labels = clusters(run, "--method bisecting-kmeans -k 5 --seed 3", file="in.npy")
    assert_array_equal(labels, lw.divide(POINTS, "bisecting-kmeans", random_state=3).cut(k=5))


def test_support_reaches_the_summary_the_merges_and_newick(run, facts_of):
    rows = np.random.default_rng(0).normal(size=(8, 30)) + np.repeat([[0], [5]], 4, axis=0)
    np.save("in.npy", rows)
    facts = facts_of("tree in.npy -k 2 --bootstrap 20 --merges m.csv --newick t.nwk")
    tree = lw.bootstrap(rows, n_boot=20, random_state=0)
    assert [cluster["support"] for cluster in facts["clusters"]] == [1, 1]
    assert_allclose(pd.read_csv("m.csv")[["support", "au"]].T, [tree.support, tree.au])
    assert Path("t.nwk").read_text() == tree.to_newick() + "\n"
    assert "AU    BP" in run("tree in.npy -k 2 --bootstrap 20").out


def test_merges_and_newick_carry_the_names(run):
    assert run("tree in.csv --merges m.csv --newick t.nwk", PLANTS).status == 0
    merges = pd.read_csv("m.csv", keep_default_na=False)
    assert merges.loc[0, ["left_name", "right_name", "height"]].tolist() == ["rose", "lily", 0.5]
    assert merges.loc[3, ["left_name", "right_name"]].tolist() == ["", ""]
    leaves = {leaf.name for leaf in Phylo.read("t.nwk", "newick").get_terminals()}
    assert leaves == {"rose", "lily", "oak", "elm", "iris"}


def test_gower_clusters_text(run):
    text = "colour,size\nred,1\nblue,1.1\nred,\nblue,2\nred,1.9\n"
    assert_array_equal(clusters(run, "-k 2 --metric gower --method average", text), [0, 1, 0, 1, 0])


def test_gower_takes_codes_as_categories(run):
    summary = run("tree in.csv --metric gower --json", "zip,x\n01,1\n02,5\n01,2\n").out
    assert json.loads(summary)["columns"]["zip"] == "clustered as categories"


def test_weights_count_as_repeated_rows(run):
    run("tree in.csv --weights n --merges m.csv", "x,n\n0,10\n3,10\n7,1\n")
    assert_allclose(pd.read_csv("m.csv")["height"], [5.393598899706, 10.887062897225])


def test_empty_cells(run):
    text = "x,y\n0,0\n1,\n9,9\n9,8\n"
    assert_array_equal(clusters(run, "-k 2 --missing drop", text), [0, np.nan, 1, 1])
    assert_array_equal(clusters(run, "-k 2 --missing pairwise --method average"), [0, 0, 1, 1])


def test_distances_and_sparse_rows(run):
    text = ",a,b,c,d\na,0\nb,9,0\nc,1,9,0\nd,9,2,9,0\n"
    assert_array_equal(clusters(run, "-k 2 --distances", text), [0, 1, 0, 1])
    np.save("d.npy", [9, 1, 9, 9, 2, 9])
    assert_array_equal(clusters(run, "-k 2 --distances", file="d.npy"), [0, 1, 0, 1])
    scipy.sparse.save_npz("s.npz", scipy.sparse.csr_array([[1, 0], [0, 1], [5, 0], [0, 7]]))
    labels = clusters(run, "-k 2 --metric cosine --method average", file="s.npz")
    assert_array_equal(labels, [0, 1, 0, 1])


def test_transpose(run):
    result = run("tree in.csv -k 2 --transpose -o -", "gene,s1,s2,s3\ng1,1,9,2\ng2,1,9,1\n")
    assert result.out == "name,g1,g2,cluster\ns1,1,1,0\ns2,9,9,1\ns3,2,1,0\n"


def test_a_long_table_stops_early_with_the_same_clusters(run):
    points = np.random.default_rng(1).normal(size=(1500, 2))
    np.save("in.npy", points)
    expected = lw.Tree(hierarchy.ward(points)).cut(height=0.2, min_size=3)
    assert_array_equal(clusters(run, "--height 0.2 --min-size 3", file="in.npy"), expected)
    assert "of the tree" not in run("tree in.npy --height 0.2").out
    assert "The top of the tree" in run("tree in.npy --height 0.2 --newick t.nwk").out


def test_one_row(run):
    assert_array_equal(clusters(run, "-k 1", "x,y\n1,2\n"), [0])
    assert run("tree in.csv --merges m.csv --newick t.nwk").status == 0


def test_excel_gets_a_byte_order_mark_for_text_that_came_from_it(run):
    Path("in.csv").write_bytes("城市,人口\n北京,21\n上海,24\n".encode("gbk"))
    run("tree in.csv -k 2 -o out.csv")
    assert Path("out.csv").read_bytes() == "城市,人口,cluster\n北京,21,0\n上海,24,1\n".encode(
        "utf-8-sig"
    )


def test_names_stay_text_on_the_terminal(run):
    out = run("tree in.csv -k 2", "n,[bold]x\x1b[2J\n[red]a:smile:,1\n\x1b[31mb,2\n").out
    assert "\x1b" not in out
    assert all(text in out for text in ("[bold]x", "[red]a:smile:", r"\x1b[31mb"))


def test_rows_written_to_a_terminal_stay_text(run, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    out = run("tree in.csv -k 1 -o -", "n,x\n\x1b[2Ja,1\nb,2\n").out
    assert out == "n,x,cluster\n\\x1b[2Ja,1,0\nb,2,0\n"


def test_road_distances_give_the_clusters_of_r(run, public_data):
    reference = json.loads((public_data / "r/eurodist.json").read_text())["hclust"]["average"]
    labels = clusters(
        run, "--distances --method average -k 4", (public_data / "r/eurodist.csv").read_text()
    )
    assert_array_equal(labels + 1, reference["cutree"]["4"])
