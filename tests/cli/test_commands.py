from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import linkwood as lw

WITH_A_COUNT = ["tree", "kmeans", "kmedoids", "clarans", "birch", "cure", "chameleon"]
OTHERS = ["dbscan", "optics", "peaks", "denclue", "sting", "clique", "wavecluster"]


@pytest.mark.parametrize("command", WITH_A_COUNT + OTHERS)
def test_a_file_is_enough_and_the_model_labels_it_again(rows_of, blobs, command):
    _, groups = blobs
    labels = rows_of(f"{command} blobs.csv --save m.lw")["cluster"]
    assert labels.max() == 2
    assert adjusted_rand_score(groups, labels) > 0.8
    assert_array_equal(rows_of("assign m.lw blobs.csv")["cluster"], labels)


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        (
            "kmeans -k 7 --init random --n-init 2 --max-iter 2 --seed 5",
            lambda: lw.KMeans(7, init="random", n_init=2, max_iter=2, random_state=5),
        ),
        (
            "kmedoids -k 7 --method pam --metric minkowski --p 1",
            lambda: lw.KMedoids(7, method="pam", metric="manhattan"),
        ),
        (
            "clarans -k 7 --n-init 1 --max-neighbors 5",
            lambda: lw.CLARANS(7, n_init=1, max_neighbors=5, random_state=0),
        ),
        ("dbscan --eps 0.3", lambda: lw.DBSCAN(0.3)),
        ("dbscan --min-samples 3", lambda: lw.DBSCAN("auto", min_samples=3)),
        ("optics --min-samples 9 --xi 0.02", lambda: lw.OPTICS(min_samples=9, xi=0.02)),
        ("optics --eps 0.3", lambda: lw.OPTICS(cluster_method="dbscan", eps=0.3)),
        (
            "peaks -k 6 --cutoff 0.5 --kernel cutoff --halo",
            lambda: lw.DensityPeaks(6, cutoff=0.5, kernel="cutoff", halo=True),
        ),
        ("peaks --min-rho 2 --min-delta 0.8", lambda: lw.DensityPeaks(min_rho=2, min_delta=0.8)),
        ("denclue --bandwidth 0.3 --min-density 0.02", lambda: lw.DENCLUE(0.3, min_density=0.02)),
        ("birch -k 7 --threshold 0.6", lambda: lw.Birch(7, threshold=0.6)),
        (
            "cure -k 7 --shrink 0.6 --n-representatives 3 --keep-outliers",
            lambda: lw.CURE(
                7, shrink=0.6, n_representatives=3, remove_outliers=False, random_state=0
            ),
        ),
        (
            "chameleon -k 7 --n-neighbors 6 --alpha 1",
            lambda: lw.Chameleon(7, n_neighbors=6, alpha=1, random_state=0),
        ),
        ("sting --bins 40 --min-density 3", lambda: lw.STING(40, min_density=3)),
        ("clique --bins 20 --min-density 0.03", lambda: lw.CLIQUE(20, min_density=0.03)),
        (
            "wavecluster --bins 64 --wavelet haar --level 1 --min-density 4",
            lambda: lw.WaveCluster(64, wavelet="haar", level=1, min_density=4),
        ),
    ],
)
def test_flags_reach_the_estimator(rows_of, blobs, flags, model):
    table, _ = blobs
    assert_array_equal(rows_of(f"{flags} blobs.csv")["cluster"], model().fit_predict(table))


@pytest.mark.parametrize("command", ["dbscan", "optics", "denclue"])
def test_the_settings_shown_repeat_the_run(facts_of, blobs, command):
    first = facts_of(f"{command} blobs.csv")
    assert first["chosen"]
    flags = [f"--{name.replace('_', '-')} {value}" for name, value in first["settings"].items()]
    again = facts_of(f"{command} blobs.csv {' '.join(flags)}")
    assert (again["chosen"], again["sizes"]) == ([], first["sizes"])


def test_a_run_repeats_until_the_seed_changes(rows_of, blobs):
    first, second, third = (
        rows_of(f"kmeans blobs.csv -k 20 {seed}")["cluster"] for seed in ("", "", "--seed 1")
    )
    assert first.equals(second)
    assert not first.equals(third)


@pytest.mark.parametrize("command", ["tree", "kmeans"])
def test_structureless_rows_are_one_cluster(facts_of, command):
    np.save("in.npy", np.random.default_rng(0).random((200, 3)))
    facts = facts_of(f"{command} in.npy -k auto")
    assert facts["choice"]["best"] == facts["n_clusters"] == 1


@pytest.mark.parametrize("command", ["kmedoids -k 2", "dbscan --eps 3 --min-samples 2"])
def test_distances(rows_of, command):
    text = ",a,b,c,d\na,0\nb,9,0\nc,1,9,0\nd,9,2,9,0\n"
    assert rows_of(f"{command} in.csv --distances", text)["cluster"].tolist() == [0, 1, 0, 1]


def test_preparation_changes_the_clusters_but_not_the_units_of_the_centres(facts_of):
    text = "income,age\n" + "".join(f"{1000 * i},{20 + 40 * (i % 2)}\n" for i in range(1, 9))
    raw = facts_of("tree in.csv -k 2", text)
    assert raw["dominant"]["column"] == "income"
    scaled = facts_of("tree in.csv -k 2 --scale minmax")
    assert scaled["dominant"] is None
    assert [cluster["centre"] for cluster in scaled["clusters"]] == [
        {"income": 4000, "age": 60},
        {"income": 5000, "age": 20},
    ]


def test_logarithms_and_components(rows_of):
    text = "x,y\n1,0\n2,0\n1000,1\n2000,0\n9000,1\n"
    assert rows_of("tree in.csv -k 2 --pca 1", text)["cluster"].tolist() == [0, 0, 0, 0, 1]
    assert rows_of("tree in.csv -k 2 --log x --pca 1")["cluster"].tolist() == [0, 0, 1, 1, 1]


def test_assign_matches_columns_prepares_alike_and_flags_far_rows(run, rows_of, facts_of, blobs):
    assert run("tree blobs.csv -k 3 --scale standard --save m.lw").status == 0
    new = "who,y,note,x\nann,28,a,20\nbob,10,a,10\nfar,12,b,900\n"
    rows = rows_of("assign m.lw in.csv", new)
    assert rows["cluster"].tolist() == [2, 0, 1]
    assert facts_of("assign m.lw in.csv")["far_rows"] == ["far"]
    assert "1 row far from every cluster\n  far\n" in run("assign m.lw in.csv").out


def test_assign_overwrites_neither_input(run, blobs):
    run("kmeans blobs.csv -k 3 --save m.lw")
    Path("model.csv").write_bytes(Path("m.lw").read_bytes())
    for name in "model.csv", "blobs.csv":
        before = Path(name).read_bytes()
        assert "it is the input" in run(f"assign model.csv blobs.csv -o {name}").err
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize(
    ("command", "suffix", "start"),
    [("tree", "svg", b"<?xml"), ("peaks", "png", b"\x89PNG"), ("optics", "pdf", b"%PDF")],
)
def test_pictures_and_reports(run, blobs, command, suffix, start):
    result = run(f"{command} blobs.csv --plot p.{suffix} --report r.html")
    assert result.status == 0, result.err
    assert Path(f"p.{suffix}").read_bytes().startswith(start)
    assert "blobs.csv" in Path("r.html").read_text(encoding="utf-8")


def test_no_file_is_written_if_one_fails(run, blobs, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("linkwood.models.files.write_model", fail)
    result = run("kmeans blobs.csv -k 3 -o out.csv --save m.lw")
    assert (result.status, result.out) == (1, "")
    assert [path.name for path in Path().iterdir()] == ["blobs.csv"]


def test_a_grid_takes_the_components_of_a_wide_table_and_saves_them(rows_of, facts_of):
    groups = np.arange(600) % 2
    np.save("in.npy", np.random.default_rng(0).normal(size=(600, 30)) + 5 * groups[:, None])
    assert "--pca 2" in facts_of("sting in.npy --save m.lw")["notes"][0]
    assert adjusted_rand_score(groups, rows_of("assign m.lw in.npy")["cluster"]) > 0.9


@pytest.mark.parametrize("command", ["kmedoids -k 3", "chameleon -k 3", "dbscan --eps 3"])
def test_empty_cells_are_skipped_pair_by_pair(facts_of, blobs, command):
    table = blobs[0].assign(z=blobs[0]["x"])
    table.iloc[0, 2] = np.nan
    table.to_csv("in.csv")
    assert facts_of(f"{command} in.csv --missing pairwise")["sizes"] == [150] * 3


@pytest.mark.parametrize(("city", "encoding"), [("北京", "utf-8-sig"), ("Paris", "ascii")])
def test_excel_can_open_the_text_made_of_a_workbook(run, tmp_path, city, encoding):
    pd.DataFrame({"city": city, "x": [1.5, 9]}).to_excel(tmp_path / "in.xlsx", index=False)
    assert run("tree in.xlsx -k 2 -o out.csv").status == 0
    wanted = f"city,x,cluster\n{city},1.5,0\n{city},9,1\n"
    assert (tmp_path / "out.csv").read_bytes() == wanted.encode(encoding)


def test_a_model_of_a_file_knows_its_categories_in_python(run, tmp_path):
    text = "区,x\n" + "华东\uff08上海\uff09,1.5\n华北\uff08北京\uff09,1.5\n" * 3
    assert run("tree in.csv -k 2 --metric gower --method average --save m.lw", text).status == 0
    assert lw.load("m.lw").predict(lw.read_table("in.csv")).tolist() == [0, 1] * 3


def test_weights_count_in_filling_empty_cells(facts_of):
    facts = facts_of("tree in.csv -k 1 --weights w --missing mean", "x,w\n1,3\n5,1\n900,0\n,4\n")
    assert facts["clusters"][0]["centre"] == {"x": pytest.approx(2)}
