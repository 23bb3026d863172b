import pytest
from numpy.testing import assert_array_equal

import linkwood as lw

HEADER, BODY = "name,age,income\n", "a,30,5.5\nb,41,7\nc,25,3\n"
VALUES = [[30, 5.5], [41, 7], [25, 3]]
WITH_REMARKS = {
    "units": f",years,USD\n{BODY}",
    "dashes for no unit": f",-,-\n{BODY}",
    "one unit": f",,元\n{BODY}",
    "named units": f"单位,岁,万元\n{BODY}",
    "units in one cell": f"单位\uff1a万元,,\n{BODY}",
    "a source": f"{BODY}Source: census,,\n",
    "with commas": f"{BODY}* estimated, not measured\n",
    "several lines": f"{BODY}注\uff1a数据来源于统计局,,\n其余为估计值\n",
    "below an empty row": f"{BODY}\nFigures are provisional\n",
    "both, and totals": f",(a),(k)\n{BODY}Total,96,15.5\nNote 1\n",
}


@pytest.mark.parametrize("missing", ["error", "mean"])
@pytest.mark.parametrize("form", WITH_REMARKS)
def test_units_and_footnotes_are_left_out_and_reported(saved, form, missing):
    table = lw.read_table(saved(HEADER + WITH_REMARKS[form]), missing=missing)
    assert list(table.index) == list("abc")
    assert_array_equal(table, VALUES)
    assert any(note.startswith("Left out the") for note in table.attrs["notes"])


@pytest.mark.parametrize("missing", ["mean", "median", "pairwise"])
def test_a_row_without_values_is_not_made_up(saved, missing):
    path = saved(HEADER + BODY.replace("b,", "South,,\nb,") + "d,,\n")
    table = lw.read_table(path, missing=missing)
    assert_array_equal(table, VALUES)
    assert table.attrs["notes"] == ["Dropped rows 3, 6, with no values."]
    with pytest.raises(ValueError, match="4 empty cells"):
        lw.read_table(path)


def test_a_row_with_a_value_in_another_column_is_filled(saved):
    table = lw.read_table(saved(HEADER + BODY + "d,,4\n"), columns="age", missing="mean")
    assert table["age"].tolist() == [30, 41, 25, 32]


@pytest.mark.parametrize("body", [f"z,old,rich\n{BODY}", f"{BODY}z,old,rich\n", f",old,2\n{BODY}"])
def test_bad_cells_in_the_first_or_last_row_are_still_errors(saved, body):
    with pytest.raises(ValueError, match="holds 'old'"):
        lw.read_table(saved(HEADER + body))
