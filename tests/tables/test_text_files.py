import gzip
import io
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import linkwood as lw

CLEAN = "name,income,age\nAnn Lee,5900.25,34\nBo,-12100.5,51\nCy,800,29\nDi,0.5,45\n"
NAMES = ["Ann Lee", "Bo", "Cy", "Di"]
VALUES = [[5900.25, 34], [-12100.5, 51], [800, 29], [0.5, 45]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
QUOTED = CLEAN.replace("Ann Lee", '"Ann Lee"')

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": QUOTED.replace(",", " "),
    "aligned": QUOTED.replace(",", "  \t ").replace("\n", " \n  "),
    "spaces and decimal commas": QUOTED.replace(",", " ").replace(".", ","),
    "space after commas": CLEAN.replace(",", ", "),
    "quotes after spaces": CLEAN.replace(",34", ', "34"'),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": QUOTED.replace("\n", "\r"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("5900", "5.900").replace("12100", "12.100"),
    "thousands spaces": SEMICOLONS.replace("5900", "5\xa0900").replace("12100", "12 100"),
    "thousands commas": CLEAN.replace("5900.25", '"5,900.25"'),
    "swiss": CLEAN.replace("5900", "5'900"),
    "accounting": CLEAN.replace("-12100.5", '"($12,100.50)"').replace("800", "$800"),
    "typographic": CLEAN.replace("-", "−").replace("800", "８００"),
    "announced": "sep=;\n" + SEMICOLONS,
    "title": "Survey of 2024, final\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "title above semicolons": "Survey, final\n" + SEMICOLONS,
    "title above spaces": "The survey of last year\n" + QUOTED.replace(",", " "),
    "export details": "Exported,today\nRows,4\n\n" + CLEAN,
    "empty rows": CLEAN.replace("Cy", "\n  \n,,\nCy") + ",,\n\n",
    "margins": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "trailing commas below the header": CLEAN.replace("\n", ",\n").replace("age,", "age"),
    "totals": CLEAN + "Total,-5399.75,159\n",
    "totals without a label": CLEAN + ",-5399.75,159\n",
    "totals and means": CLEAN + "合计,-5399.75,159\nAverage,-1349.94,39.75\n",
    "R's short header": QUOTED.replace("name,", "").replace(",", " "),
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_every_form_gives_the_clean_table(saved, form):
    table = lw.read_table(saved(AS_PEOPLE_SAVE_IT[form]))
    assert list(table.index) == NAMES
    assert list(table.columns) == ["income", "age"]
    assert_array_equal(table, VALUES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
def test_chinese_text(saved, encoding):
    table = lw.read_table(saved("姓名,年龄,收入\n张三,23,4500\n李四,45,900\n", encoding=encoding))
    assert table.to_dict("index") == {
        "张三": {"年龄": 23, "收入": 4500},
        "李四": {"年龄": 45, "收入": 900},
    }


def test_encoding_can_be_named(saved):
    path = saved("name,x\nΩμέγα,1\nb,2\n", encoding="iso8859-7")
    assert lw.read_table(path, encoding="iso8859-7").index[0] == "Ωμέγα"
    with pytest.raises(ValueError, match=r"not utf-8 text.*encoding="):
        lw.read_table(path, encoding="utf-8")


def test_an_accent_far_down_an_ascii_file(saved):
    assert lw.read_table(saved("t,x\n" + "a,1\n" * 80_000 + "é,2\n"))["t"].iloc[-1] == "é"


def test_gzip_and_standard_input(saved, monkeypatch):
    packed = gzip.compress(CLEAN.encode())
    assert_array_equal(lw.read_table(saved(packed, "table.csv.gz")), VALUES)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert_array_equal(lw.read_table("-"), VALUES)


def test_identifiers_and_na_stay_text_beside_european_numbers(saved):
    table = lw.read_table(saved("id;region;value\n000001;NA;5.900,02\n000002;EU;12,5\n"))
    assert list(table.index) == ["000001", "000002"]
    assert list(table["region"]) == ["NA", "EU"]
    assert list(table["value"]) == [5900.02, 12.5]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,2,3\n4,5,6\n", {}, [[1, 2, 3], [4, 5, 6]]),
        ("0,1\n2.5,3\n", {}, [[0, 1], [2.5, 3]]),
        ("1.5 2\n", {}, [[1.5, 2]]),
        ("7\n9\n", {}, [[7], [9]]),
        ("# x y\n1 2\n3 4\n", {}, [[1, 2], [3, 4]]),
        ("A title\n1,2,3\n4,5,6\n", {}, [[1, 2, 3], [4, 5, 6]]),
        ("Title\n1.5,2\n3.5,4\n", {"delimiter": ","}, [[1.5, 2], [3.5, 4]]),
        ("NA,NA\n1,2\n3,6\n", {"missing": "mean"}, [[2, 4], [1, 2], [3, 6]]),
        ("a,1,2\nb,3,4\n", {}, [[1, 2], [3, 4]]),
        ("x\n1,5\n2,25\n", {}, [[1.5], [2.25]]),
        ("x,y\n1,5\n2,25\n", {}, [[1, 5], [2, 25]]),
        ("1,5;2,5\n3,5;4\n", {}, [[1.5, 2.5], [3.5, 4]]),
        ("x,y\n12%,1\n0.7 %,2\n", {}, [[0.12, 1], [0.007, 2]]),
        ('x,y\n"1,200",1\n13,2\n', {}, [[1200, 1], [13, 2]]),
        ("x;y\n1.200;1,5\n13;2\n", {}, [[1200, 1.5], [13, 2]]),
        ("x;y\n1.200;1.5\n13;2\n", {}, [[1.2, 1.5], [13, 2]]),
        ("x;y\n1.200;1\n13;2\n", {"decimal": ","}, [[1200, 1], [13, 2]]),
        ("country,2019,2020\nA,5,6\nB,7,8\n", {}, [[5, 6], [7, 8]]),
        ("country,2019\nA,5.5\nB,7\n", {}, [[5.5], [7]]),
        (",0,1\n0,5,6\n1,7,8\n", {}, [[5, 6], [7, 8]]),
        ("0,1\n.5,.25\n1.5,2.5\n", {}, [[0.5, 0.25], [1.5, 2.5]]),
        ("sample,400,410\nA,5,6\nB,7,8\n", {}, [[5, 6], [7, 8]]),
        ("9,3\n1,2\n", {"header": 1}, [[1, 2]]),
        ("A,2019,2020\nB,5,6\n", {"header": 0}, [[2019, 2020], [5, 6]]),
        ("g,h\nx,y\n1,2\n3,4\n", {"header": 2}, [[1, 2], [3, 4]]),
        ("x:y\n1:2\n", {"delimiter": ":"}, [[1, 2]]),
        ("n,x\na,1\nb,2\nTotal,90\n", {}, [[1], [2], [90]]),
        ("n,x\na,1\nb,2\nc,3\n", {}, [[1], [2], [3]]),
        ('n,x\n"a\nb",1\n"c,d",2\n', {}, [[1], [2]]),
        ("1,,\n4,5,6\n7,8,9\n", {"missing": "mean"}, [[1, 6.5, 7.5], [4, 5, 6], [7, 8, 9]]),
    ],
)
def test_values(saved, text, options, expected):
    assert_array_equal(lw.read_table(saved(text), **options), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (",,\n,,\n", "empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n\n3,4o\n5,6\n", "row 4, column 'y' holds '4o'"),
        ("x,y\n1,2\n3,inf\n", "row 3, column 'y' holds 'inf'"),
        ("x,y\n1,2\n3,5²\n7,1\n", "holds '5²'"),
        ("n,x\na,oops\nb,2\nc,5\n", r"row 2 \('a'\), column 'x' holds 'oops'"),
        (",x\na,oops\nb,2\nc,5\n", "row 2 .* holds 'oops'"),
        ("n,x\na,5\nb,oops\n", r"row 3 \('b'\), column 'x' holds 'oops'"),
        ("1,oops,3\n4,5,6\n7,8,9\n", "row 1, column '2' holds 'oops'.*header=1"),
        ("x,y\nkg,0\n1,2\n3,4\n5,7\n", "row 2, column 'x' holds 'kg'"),
        ("x;y\n1.200;1\n13;2\n", "row 2, column 'x' holds '1.200'.*decimal="),
        ("x\ty\n1,200\t1\n13\t2\n", "holds '1,200'.*decimal="),
        ("x;y\n1,5;1\n2,5;2\n2.5;7\n", "row 4, column 'x' holds '2.5'"),
        ("x,y\n5%,1\n6%,2\n7,4\n", "row 4, column 'x' holds '7'.*percents"),
        ("n,x\na,1\nb,1,200\nc,3\n", "row 3 has more cells"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "row 2 has more cells"),
        ("n,x\na,1,200\nb,3,400\n", "row 2 has more cells"),
        ('x,n\n1,a\n2,"b\n3,c\n', "row 3 has a quote"),
        ("x,y\n1,2\n3\n5,NA\n", r"2 empty cells: row 3, column 'y'; row 4.*\n.*drop\|mean"),
        ("a,b\nx,y\nx,z\n", "no column of numbers"),
        (gzip.compress(b"x\n1\n")[:-9], "gzip file is damaged"),
    ],
)
def test_what_cannot_be_read_is_named(saved, text, message):
    with pytest.raises(ValueError, match=message):
        lw.read_table(saved(text))


def test_a_long_file_reads_exactly_and_names_its_one_bad_cell(saved):
    values = np.random.default_rng(0).normal(size=(60_000, 3))
    lines = ["x,y,z", *(",".join(map(repr, row)) for row in values.tolist())]
    assert_array_equal(lw.read_table(saved("\n".join(lines))), values)
    lines[54_320] = "1,2,3x"
    with pytest.raises(ValueError, match="row 54321, column 'z' holds '3x'"):
        lw.read_table(saved("\n".join(lines)))


def test_skipped_rows_are_noted(saved):
    notes = lw.read_table(saved("Survey\n\n" + CLEAN + "Total,,159\n")).attrs["notes"]
    assert notes == ["Skipped the title above row 3.", "Left out row 8, which holds totals."]


def test_real_files(public_data):
    blogs = lw.read_table(public_data / "real/blogdata.txt")
    assert blogs.shape == (99, 706)
    assert 'gapingvoid: "cartoons drawn on the back of business cards"' in blogs.index
    assert lw.read_table(public_data / "real/pendigits.tra.gz").shape == (7494, 17)
    genes = lw.read_table(public_data / "real/NCI60.csv.gz")
    assert (genes.index[0], genes["labs"].iloc[0], genes.shape) == ("V1", "CNS", (64, 6831))


@pytest.mark.parametrize(
    ("encoding", "header"),
    [("gbk", "客户编号,城市,年龄"), ("gbk", "语文,数学,英语"), ("big5", "客戶編號,城市,年齡")],
)
def test_a_header_alone_tells_the_encoding(saved, encoding, header):
    rows = np.random.default_rng(0).normal(size=(2000, 3)).round(4)
    text = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
    assert list(lw.read_table(saved(text, encoding=encoding))) == header.split(",")


@pytest.mark.parametrize("row", [300, 20_000])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1252", "Jürgen Müller"), ("gbk", "北京市海淀区"), ("utf-8", "Zoë"), ("utf-16-le", "Zoë")],
)
def test_the_first_accent_may_come_in_any_row(saved, encoding, text, row):
    places = ["Leeds"] * row + [text, "Leeds"]
    lines = ["place,x,y", *(f"{place},{i / 7:.3f},{i % 9}" for i, place in enumerate(places))]
    assert list(lw.read_table(saved("\n".join(lines), encoding=encoding))["place"]) == places
