import base64
import gzip
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage

import linkwood as lw
from linkwood.tables.write import columns_of, writer_for

ROWS = np.array([[0.0, 1], [1, 0], [9, 9], [9, 8]])
TREE = lw.Tree(linkage(ROWS), list("abcd"))
MARKUP = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "{{ 7*7 }}", "<!--"]


def whole_content(page):
    packed = re.search(r'id="data"[^>]*>([^<]*)', page)[1]
    return page.encode() + gzip.decompress(base64.b64decode(packed))


def test_users_text_stays_text(read):
    table = pd.DataFrame(np.c_[ROWS, ROWS[::-1]], MARKUP, MARKUP)
    text = " ".join(["file", *MARKUP])
    reader = read(
        lw.Tree(TREE.linkage, method=text),
        table.iloc[:, :2],
        original=table.assign(level=MARKUP[1]),
        k=1,
        title=text,
        settings={text: text},
        notes=[text],
    )
    assert reader.page.title() == reader.text("h1") == reader.text("#settings .note") == text
    assert reader.texts("dt")[0] == reader.texts("dd")[0] == text
    assert reader.texts("#members li") == MARKUP
    assert reader.texts("#clusters thead .name") == [*MARKUP, "level"]
    assert reader.clusters()[0][6] == MARKUP[1]
    assert reader.texts("#scatter-axes .title") == MARKUP[:2]
    reader.page.fill("#search", "<img")
    assert reader.text("#found .name") == MARKUP[1]
    reader.page.hover('.leaf[data-row="0"]')
    assert reader.text("#tip") == MARKUP[0]
    assert reader.page.locator("img, script").count() == 2  # the data and our own


def test_the_download_is_written_as_the_command_line_writes_csv(read):
    names = ["北京", "=1+1", " @SUM(A1)", "+cmd", "-2.5", "-", "\tx", 'a "b", c', "d;e", "f\ng", ""]
    names += ["\uff1dA1", "\u3000+A1"]
    labels = np.arange(len(names)) % 2
    reader = read(labels, names=pd.Index(names, name="=名称"))
    expected = io.BytesIO()
    table = pd.DataFrame({"=名称": names, "cluster": labels})
    writer_for(Path("labels.csv"), bom=True)(columns_of(table), expected)
    assert reader.downloaded() == expected.getvalue()
    assert reader.downloaded().startswith("\ufeff'=名称,cluster\n北京,0\n'=1+1,1\n".encode())


def test_the_settings_are_stated(read):
    model = lw.DBSCAN(eps=2.5, min_samples=2, metric="cityblock", n_jobs=1).fit(ROWS)
    reader = read(model, ROWS, settings={"scale": "robust", "log": ("a", "b"), "pca": None})
    stated = dict(zip(reader.texts("dt"), reader.texts("dd")))
    expected = {"scale": "robust", "log": "a, b", "eps": "2.5", "metric": "cityblock"}
    assert stated.items() >= expected.items()
    assert not stated.keys() & {"pca", "n_jobs"}


def test_no_path_of_the_machine_gets_in(tmp_path):
    model = lw.AgglomerativeClustering(2).fit(ROWS).set_params(memory=str(tmp_path))
    settings = {"a": tmp_path / "a.csv", "b": [r"C:\Users\me\b.csv"], "c": str(tmp_path / "c.csv")}
    page = lw.report_html(model, ROWS, title=str(tmp_path / "shops.csv"), settings=settings)
    assert "<title>shops.csv</title>" in page
    assert all(f"<dd>{name}.csv</dd>" in page for name in "abc")
    for folder in tmp_path.name, "Users", str(Path(lw.__file__).parent):
        assert folder.encode() not in whole_content(page)


def test_columns_that_are_not_shown_are_not_held():
    shown = pd.DataFrame(np.c_[ROWS, ROWS].T, columns=["p", "q", "r", "s"])
    page = whole_content(lw.report_html(TREE, shown.add_prefix("scaled "), original=shown))
    assert b'"name":"p"' in page
    assert b"scaled " not in page


def test_the_same_result_gives_the_same_file():
    assert lw.report_html(TREE, ROWS) == lw.report_html(TREE, ROWS)


def test_a_file_name_that_is_not_unicode_is_shown():
    assert b"<title>caf?.csv" in lw.report_html(TREE, title="caf\udce9.csv").encode()


@pytest.mark.parametrize(
    ("result", "options", "message"),
    [
        (np.zeros(1_000_001, int), {}, "up to 1,000,000 rows"),
        (lw.KMeans(2), {}, "fit it first"),
        (["a", "b"], {}, "a label for each row"),
        ([0, 1], {"k": 2}, "cut a Tree"),
        (TREE, {"k": 5}, "k must be from 1 to 4"),
        (TREE, {"data": ROWS[:3]}, r"data has shape \(3, 2\), but the result has 4 rows"),
        (TREE, {"original": pd.DataFrame(ROWS, list("dcba"))}, "another order"),
        (TREE, {"data": 1 - np.eye(4)}, "looks like a distance matrix"),
        (TREE, {"names": "ab"}, "2 names for 4 rows"),
        (TREE, {"names": list("abcde"), "rows": [0, 1, 1, 2]}, "4 different positions"),
    ],
)
def test_refusals_name_the_cause_and_leave_the_file(tmp_path, result, options, message):
    (path := tmp_path / "report.html").write_text("earlier")
    with pytest.raises(ValueError, match=message):
        lw.write_report(result, path, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("name", "message"), [("a.csv", "end it in .html"), ("b/a.html", "folder")]
)
def test_a_wrong_destination_is_refused(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        lw.write_report(TREE, tmp_path / name)
