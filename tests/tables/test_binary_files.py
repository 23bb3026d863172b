import datetime

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xlsxwriter
from numpy.testing import assert_array_equal

import linkwood as lw


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.XLSX", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        day = datetime.date(2024, 1, 5)
        sheets = {
            "数据": [
                ["Title"],
                ["id", "x", "y", "day"],
                ["007", 1.234, "1,5", day],
                [8, 2, 3, day],
            ],
            "Faulty": [["x", "y"], [1, 2], [3, "four"], [5, 6]],
        }
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i + 1, 1, row)
    return tmp_path / "book.XLSX"


def test_the_first_sheet_with_numbers_is_read(workbook):
    table = lw.read_table(workbook)
    assert table.to_dict("index") == {
        "007": {"x": 1.234, "y": 1.5, "day": "2024-01-05"},
        "8": {"x": 2, "y": 3, "day": "2024-01-05"},
    }
    assert "Read sheet '数据'" in table.attrs["notes"][0]


@pytest.mark.parametrize("sheet", ["Faulty", 3, "3"])
def test_rows_are_numbered_as_in_the_sheet(workbook, sheet):
    with pytest.raises(ValueError, match="row 4, column 'y' holds 'four'"):
        lw.read_table(workbook, sheet=sheet)


def test_unknown_sheet(workbook):
    with pytest.raises(ValueError, match="Choose from: Faulty, Notes, 数据"):
        lw.read_table(workbook, sheet="Data")


def test_parquet_keeps_its_types_and_index(tmp_path):
    columns = {"x": [1, 5], "zip": ["12", "12"], "tags": [[1], [1]], "y": [0.5, None]}
    pd.DataFrame(columns, pd.Index([40, 20], name="key")).to_parquet(tmp_path / "t.parquet")
    table = lw.read_table(tmp_path / "t.parquet", missing="mean")
    assert table.loc["20"].to_dict() == {"x": 5, "zip": "12", "tags": "[1]", "y": 0.5}


def test_arrays(tmp_path):
    values = np.arange(12).reshape(6, 2) // 2
    np.save(tmp_path / "a.npy", values)
    assert_array_equal(lw.read_table(tmp_path / "a.npy"), values)
    assert_array_equal(lw.read_table(tmp_path / "a.npy", transpose=True), values.T)
    assert_array_equal(lw.read_table(tmp_path / "a.npy", exclude=["0"]), values[:, 1:])
    scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.coo_array(values))
    assert_array_equal(lw.read_table(tmp_path / "a.npz").toarray(), values)
    assert_array_equal(lw.read_table(tmp_path / "a.npz", transpose=True).toarray(), values.T)


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(ValueError, match="not an array"):
        lw.read_table(tmp_path / "a.npy")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy", "npz"])
@pytest.mark.parametrize("content", ["", "x,y\n1,2\n"])
def test_damaged_files(saved, suffix, content):
    with pytest.raises(ValueError, match="the file is not"):
        lw.read_table(saved(content, f"table.{suffix}"))


@pytest.mark.parametrize("form", [14, 31, 57, 'yyyy"年"m"月"d"日"'])
def test_a_cell_s_format_tells_a_date_under_any_header(tmp_path, form):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(
            0, 0, ["首次到店", 45000, 45000, 45300], book.add_format({"num_format": form})
        )
        sheet.write_column(0, 1, ["x", 1.5, 2, 3])
    assert list(lw.read_table(tmp_path / "book.xlsx").select_dtypes("number")) == ["x"]
