import numpy as np
import pytest
from numpy.testing import assert_array_equal

import linkwood as lw

GAPS = "name,x,y\na,1,10\nb,,20\nc,2,n/a\nd,9,60\n"


@pytest.mark.parametrize(
    ("name", "cells", "fate"),
    [
        ("", "5 3 9 1 7", "row names"),
        ("ID", "5 3 9 1 7", "row names"),
        ("customer_id", "5 3 9 1 5", "row names"),
        ("CustomerID", "5 3 9 1 7", "row names"),
        ("学号", "5 3 9 1 7", "row names"),
        ("n", "1 2 3 4 5", "row names"),
        ("who", "a b c d e", "row names"),
        ("code", "007 120 033 001 950", "row names"),
        ("card", " ".join(f"11010519491231002{i}" for i in (5, 3, 9, 1, 7)), "row names"),
        ("zip", "01234 99999 01234 55555 12345", "text, not clustered"),
        ("group", "a b a b NA", "text, not clustered"),
        ("cluster", "0 1 0 1 1", "earlier result, not clustered"),
        ("start date", "45296 45333 45366 45403 45437", "text, not clustered"),
        ("acid", "5 3 9 1 7", "clustered"),
        ("rank", "1 2 4 3 5", "clustered"),
    ],
)
def test_what_becomes_of_a_column(saved, name, cells, fate):
    rows = (f"{cell},{i / 2}" for i, cell in enumerate(cells.split()))
    table = lw.read_table(saved("\n".join([f"{name},x", *rows])))
    assert table.attrs["columns"] == {name: fate, "x": "clustered"}
    if fate == "row names":
        assert list(table.index) == cells.split()


def test_names_are_preferred_to_a_running_number(saved):
    table = lw.read_table(saved("id,who,x,none\n1,a,5,\n2,b,7,\n"))
    assert list(table.index) == ["a", "b"]
    assert table.attrs["columns"]["id"] == "identifier, not clustered"
    assert table.attrs["columns"]["none"] == "empty, not clustered"


def test_a_lone_running_number_is_the_data(saved):
    assert_array_equal(lw.read_table(saved("x\n0\n1\n2\n3\n4\n")), np.arange(5)[:, None])


def test_rows_may_share_a_name(saved):
    table = lw.read_table(saved("id,kind,x\n7,a,1.5\n7,b,2\n8,b,3\n"))
    assert table.reset_index().to_numpy().tolist() == [
        ["7", "a", 1.5],
        ["7", "b", 2],
        ["8", "b", 3],
    ]


def test_choosing_columns(saved):
    path = saved('id,x,"a,b",Z,x\n7,1,2,3,4\n9,5,6,oops,8\n')
    assert lw.read_table(path, columns=["a,b", "x,id"]).to_dict("list") == {
        "a,b": [2, 6],
        "x": [1, 5],
        "id": [7, 9],
    }
    table = lw.read_table(path, id="x", exclude=["z"])
    assert list(table.index) == ["1", "5"]
    assert list(table.columns) == ["id", "a,b", "x (2)"]
    with pytest.raises(ValueError, match=r"unknown column 'idd'. Did you mean 'id'"):
        lw.read_table(path, columns=["idd"])


def test_text_cannot_be_chosen_as_numbers(saved):
    with pytest.raises(ValueError, match="column 'name' holds no numbers"):
        lw.read_table(saved(GAPS), columns=["name"])


@pytest.mark.parametrize(
    ("missing", "expected"),
    [
        ("drop", [[1, 10], [9, 60]]),
        ("mean", [[1, 10], [4, 20], [2, 30], [9, 60]]),
        ("median", [[1, 10], [2, 20], [2, 20], [9, 60]]),
        ("pairwise", [[1, 10], [np.nan, 20], [2, np.nan], [9, 60]]),
    ],
)
def test_empty_cells(saved, missing, expected):
    assert_array_equal(lw.read_table(saved(GAPS), missing=missing), expected)


def test_transposing_names_what_it_leaves_out(saved):
    table = lw.read_table(saved("gene,s1,kind,s2\ng1,1,a,2\ng2,3,a,4\n"), transpose=True)
    assert table.to_dict("index") == {"s1": {"g1": 1, "g2": 3}, "s2": {"g1": 2, "g2": 4}}
    assert "except 'kind'" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("name", "cells", "is_clustered"),
    [
        ("手机号", "13812345678 15900001111 18622223333", False),
        ("身份证号", "11010119900101123X 110101199001011234 110101199001011256", False),
        ("Zip Code", "90210 10001 90210", False),
        ("注册日", "NA 20230105 20230611 20240302", False),
        ("phone", "0 1 1", True),
        ("phone", "3400 1500 5200000", True),
        ("Home phone", "5550100 NA 2125550199", False),
        ("信号", "1200 3400 1800", True),
        ("人口", "20230105 20231411 20240302", True),
    ],
)
def test_codes_and_dates_of_digits_are_carried(saved, name, cells, is_clustered):
    table = lw.read_table(saved(f"x,{name}\n" + "".join(f"1.5,{c}\n" for c in cells.split())))
    assert table.attrs["columns"][name] == ("clustered" if is_clustered else "text, not clustered")
    assert is_clustered or table[name].tolist() == cells.split()


def test_names_may_be_parted_by_full_width_commas(saved):
    path = saved("甲,乙,丙\uff0c丁\n1.5,2,3\n4,5,7\n")
    assert list(lw.read_table(path, columns="甲\uff0c乙")) == ["甲", "乙"]
    assert list(lw.read_table(path, columns="甲,丙\uff0c丁")) == ["甲", "丙\uff0c丁"]
