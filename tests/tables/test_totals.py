import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import linkwood as lw

EAST, WEST = "a,10.5,3\nb,20,4\nc,31,8\n", "d,7,15\ne,100,6\n"
VALUES = [[10.5, 3], [20, 4], [31, 8], [7, 15], [100, 6]]
WITH_TOTALS = {
    "subtotals": f"{EAST}Subtotal,61.5,15\n{WEST}Subtotal,107,21\n",
    "grand total": f"{EAST}East Total,61.5,15\n{WEST}West Total,107,21\nGrand Total,168.5,36\n",
    "which counts them too": f"{EAST}Sub-total,61.5,15\n{WEST}Sub-total,107,21\nSum,337,72\n",
    "Chinese": f"{EAST}华东小计,61.5,15\n{WEST}华西 汇总,107,21\n合 计,168.5,36\n",
    "only one": f"{EAST}Zwischensumme,61.5,15\n{WEST}",
    "means too": f"{EAST}Total,61.5,15\nMean,20.5,5\n{WEST}Total,107,21\nMean,53.5,10.5\n",
    "in one column": f"{EAST}Total (East),61.5,\n{WEST}Total (West),107,\n",
    "at the top": f"合计,168.5,36\n{EAST}{WEST}",
    "above their groups": f"Total East,61.5,15\n{EAST}Total West,107,21\n{WEST}",
    "without labels": f"{EAST},61.5,15\n{WEST},107,21\n,168.5,36\n",
    "a pivot table": f"East,61.5,15\n{EAST}West,107,21\n{WEST}Grand Total,168.5,36\n",
}


@pytest.mark.parametrize("form", WITH_TOTALS)
def test_totals_are_left_out_and_reported(saved, form):
    table = lw.read_table(saved("shop,sales,staff\n" + WITH_TOTALS[form]))
    assert list(table.index) == list("abcde")
    assert_array_equal(table, VALUES)
    assert table.attrs["notes"][0].startswith("Left out row")


def test_nested_subtotals_among_numbered_rows(saved):
    rows = ["id,x,y", "1,1,50", "2,2,60", "Subtotal,3,110", "3,9,5", "Subtotal,9,5"]
    rows += ["North total,12,115", "4,7,1", "5,8,2", "Subtotal,15,3", "South total,15,3"]
    table = lw.read_table(saved("\n".join(rows)))
    assert list(table.index) == list("12345")
    assert table.attrs["notes"] == ["Left out rows 4, 6, 7, 10, 11, which hold totals."]


@pytest.mark.parametrize(
    "rows",
    [
        "a,1,2\nb,2,4\nc,3,6\nd,10,20\ne,20,40\nf,30,60\n",
        "a,0,5\nb,0,9\nTotal protein,0,2\nMean Girls,0,30\n",
        "a,1,0\nb,0,1\nc,1,1\nd,2,2\ne,1,0\nf,0,1\ng,1,1\n",
    ],
)
def test_rows_that_only_resemble_totals_stay(saved, rows):
    table = lw.read_table(saved("name,x,y\n" + rows))
    assert (len(table), table.attrs["notes"]) == (rows.count("\n"), [])


def test_a_total_that_does_not_add_up_is_reported(saved):
    notes = lw.read_table(saved(f"shop,sales,staff\n{EAST}Subtotal,5,99\n{WEST}")).attrs["notes"]
    assert notes == ["Kept row 5: labelled like totals, but not adding up."]


def test_random_counts_lose_no_row(saved):
    random = np.random.default_rng(0)
    for _ in range(100):
        counts = random.poisson(random.choice([0.5, 3, 20]), (random.integers(6, 14), 2))
        frame = pd.DataFrame(counts, columns=["x", "y"]).rename("r{}".format)
        assert len(lw.read_table(saved(frame.to_csv()), columns=["x", "y"])) == len(counts)


def test_dates_that_lost_their_format_are_not_clustered(saved):
    table = lw.read_table(
        saved("joined,signupDate,candidate,hired\n44941,45000.5,44000,3\n44958,45100.2,45000,9\n")
    )
    assert list(table.select_dtypes("number")) == ["candidate", "hired"]
