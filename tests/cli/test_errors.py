import subprocess
import sys
from pathlib import Path

import pytest

TABLE = "Title\n\nname,x,y\na,1,2\nb,,1\nrow 1,0,0\nd,5,-3\nk=2,0,0\n"
COMPLETE = "in.csv --missing drop"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "FILE"),
        ("none.csv", "none.csv: No such file"),
        ("in.csv -k two", "two"),
        ("in.csv -k 0", "-k"),
        ("in.csv --height -1", "--height"),
        ("in.csv --columns x y", "put commas between"),
        (f"{COMPLETE} --log name", "'name', which is not clustered"),
        ("in.csv --colour", "--colour"),
        ("in.csv -k 2 --height 1", "either -k or --height"),
        ("in.csv --plot p.bmp", ".png"),
        ("in.csv --plot no/p.png", "there is no folder 'no'"),
        ("in.csv --report r.pdf", "end it in .html"),
        ("in.csv --save m.csv", "end it in .lw"),
        ("in.csv --bootstrap 9 --pca 2", "cannot go with --pca"),
        ("in.csv --bootstrap 9 --method diana", "--bootstrap is for the linkages"),
        ("in.csv --method dianna", "Did you mean 'diana'"),
        (f"{COMPLETE} --log z", "unknown column 'z'"),
        (f"{COMPLETE} --log y", "row 7 ('d'), column 'y' is -3"),
        (f"{COMPLETE} --pca 3", "--pca"),
        ("in.csv -k 2 -o in.csv", "it is the input"),
        ("in.csv --newick in.csv", "it is the input"),
        ("in.csv -k 2 -o no/out.csv", "there is no folder 'no'"),
        ("in.csv -k 2 -o out.pdf", "end it in .csv"),
        ("in.csv -k 2 -o - --json", "standard output"),
        ("in.csv --distances --metric cosine", "drop --metric"),
        ("in.csv --method diana --weights x", "neither --weights"),
        ("in.csv --sheet 2", "--sheet is for workbooks"),
        ("in.csv", "row 5 ('b'), column 'x'\nChoose --missing drop|mean|median|pairwise."),
        (f"{COMPLETE} -k 5 -o out.csv", "than the 4 rows"),
        (f"{COMPLETE} --method wart", "Did you mean 'ward'"),
        (f"{COMPLETE} --beta 0.1", "--beta"),
        (f"{COMPLETE} --p 3", "--p"),
        (f"{COMPLETE} --metric minkowski --p 0", "--p must be"),
        (f"{COMPLETE} --jobs 0", "--jobs must be"),
        (f"{COMPLETE} --max-memory lots", "--max-memory must be"),
        (f"{COMPLETE} --metric cosine", "rows 6 ('row 1') and 8 ('k=2')"),
        (f"{COMPLETE} --metric chisquare", "row 7 ('d'), column 'y' is -3"),
        (f"{COMPLETE} --weights y", "--weights must be finite and not negative, but row 7 ('d')"),
    ],
)
def test_errors_are_short_and_in_the_users_terms(run, arguments, message):
    result = run(f"tree {arguments}", TABLE)
    assert result.status in (1, 2)
    assert message in result.err
    assert len(result.err.splitlines()) <= 2
    assert result.out == ""
    assert [path.name for path in Path().iterdir()] == ["in.csv"]
    assert Path("in.csv").read_text() == TABLE


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dbscan -k 2", "-k means nothing to dbscan.\nIt is for tree, birch"),
        ("tree --scael standard", "Did you mean --scale?"),
        ("tree -o --json", "a file name must follow"),
        ("birch --metric cosine", "--metric"),
        ("kmedoids --weights x", "--weights"),
        ("kmeans --missing pairwise", "needs complete rows"),
        ("sting --missing pairwise", "needs complete rows"),
        ("optics --p 3", "--metric minkowski"),
        ("optics --eps 1 --xi 0.1", "neither --xi"),
        ("peaks -k 2 --min-rho 1", "either -k or"),
        ("dbscan --weights x", "give --eps"),
        ("dbscan --eps -1", "--eps must be a number in the range (0.0, inf], not -1.0"),
        ("kmeans --n-init 0", "--n-init must be a whole number in the range [1, inf), not 0"),
        ("chameleon --n-parts 0", "--n-parts must be a whole number in the range [1, inf), not 0"),
    ],
)
def test_flags_that_mean_nothing_are_refused_before_the_file_is_opened(run, arguments, message):
    result = run(f"{arguments} none.csv")
    assert result.status in (1, 2)
    assert message in result.err


def test_only_choices_that_the_method_takes_are_offered(run):
    assert run("kmeans in.csv", TABLE).err.endswith("--missing drop|mean|median.\n")
    assert "needs points" in run("kmeans in.csv", "0,1,2.5\n1,0,3\n2.5,3,0\n").err


def test_distance_matrices(run):
    text = ",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n"
    assert "Pass --distances if it is one, or --metric euclidean if" in run("tree in.csv", text).err
    for command in "dbscan", "kmeans", "birch", "tree --scale standard":
        assert "looks like a distance matrix" in run(f"{command} in.csv").err
    error = run("tree in.csv --distances", text.replace("0,3", "0,4")).err
    assert "rows 3 ('b') and 4 ('c') is 4.0 one way" in error


def python(code, *arguments, **options):
    command = [sys.executable, "-c", f"import sys; from linkwood.cli import main; {code}"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True, **options)


def test_help_imports_nothing_heavy():
    result = python("main(); print(*sys.modules)", "tree", "--help")
    assert "--newick" in result.stdout
    assert not {"numba", "numpy", "pandas", "pyarrow"} & set(result.stdout.split())


def test_a_run_from_standard_input_imports_no_scikit_learn():
    result = python("main(); print(*sys.modules)", "tree", "-", input="1,2\n3,4\n9,9\n9,8\n")
    assert "Recommended" in result.stdout
    assert not {"sklearn", "matplotlib", "dask", "jinja2"} & set(result.stdout.split())


def test_a_file_on_standard_input_is_not_overwritten(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text(TABLE)
    with path.open() as file:
        result = python("sys.exit(main())", "tree", "-", "-k", "2", "-o", path, stdin=file)
    assert (result.returncode, path.read_text()) == (1, TABLE)
    assert "it is the input" in result.stderr


def test_scipy_s_statistics_are_imported_only_if_they_are_used():
    code = (
        "main(); print('scipy.stats._stats_py' in sys.modules); "
        "from sklearn.metrics import cluster; import scipy.stats; print(scipy.stats.norm.cdf(0))"
    )
    result = python(code, "kmeans", "-", "-k2", "--scale", "standard", input=TABLE)
    assert result.stdout.split()[-2:] == ["False", "0.5"]
