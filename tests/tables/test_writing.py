import csv
import gzip
import io
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest

import linkwood as lw
from linkwood.tables.dataset import select
from linkwood.tables.outputs import check_outputs, write_outputs
from linkwood.tables.read import load_table
from linkwood.tables.write import check_size, columns_of, labelled, writer_for

SOURCE = 'id;note;x\n001;"a,""b""";5.900,02\n002;=1+1;\n003;-5;-2\n'


def rewritten(source, name, **choice):
    dataset, target = select(load_table(source), **choice), source.with_name(name)
    columns = labelled(dataset, np.arange(len(dataset.rows)))
    write_outputs({target: partial(writer_for(target), columns)})
    return target


def test_csv_keeps_spelling_and_dropped_rows_and_defuses_formulas(saved):
    expected = 'id,note,x,cluster\n001,"a,""b""",5900.02,0\n002,\'=1+1,,\n003,-5,-2,1\n'
    assert rewritten(saved(SOURCE), "out.csv", missing="drop").read_text() == expected
    packed = rewritten(saved(SOURCE), "out.csv.gz", missing="drop").read_bytes()
    assert gzip.decompress(packed).decode() == expected


@pytest.mark.parametrize(
    "text", ["=A1", "+A1", "-A1", "@A1", "\t=A1", "\uff1dA1", "\u3000=A1", "=A1\nb"]
)
def test_no_cell_or_header_starts_a_formula(saved, text):
    target = rewritten(saved(f'"{text}",x\n"{text}",1\nb,2\n'), "out.csv")
    header, row, _ = csv.reader(io.StringIO(target.read_text()))
    assert (header[0], row[0]) == ("'" + text.strip(), "'" + text)


def test_workbook_and_parquet_have_types(saved):
    book = rewritten(saved(SOURCE), "out.xlsx", missing="drop")
    assert b"<f>" not in zipfile.ZipFile(book).read("xl/worksheets/sheet1.xml")
    parquet = rewritten(saved(SOURCE), "out.parquet", missing="drop")
    for table in pd.read_excel(book, dtype=object, engine="openpyxl"), pd.read_parquet(parquet):
        assert table.iloc[0].tolist() == ["001", 'a,"b"', 5900.02, 0]
        assert table.iloc[1, 1] == "=1+1"
        assert table.iloc[1, 2:].isna().all()


def test_an_earlier_result_is_kept_under_another_name(saved):
    target = rewritten(saved("x,cluster\n1.50,7\n2,7\n"), "out.csv")
    assert target.read_text() == "x,previous_cluster,cluster\n1.50,7,0\n2,7,1\n"


@pytest.mark.parametrize("source", ["in.csv", "in.parquet", "in.npy"])
def test_long_tables_keep_their_order(tmp_path, source):
    values, path = np.random.default_rng(0).normal(size=(130_000, 4)), tmp_path / source
    if source == "in.npy":
        np.save(path, values)
    else:
        frame = pd.DataFrame(values, columns=list("abcd"))
        getattr(frame, f"to_{path.suffix[1:]}")(path, index=False)
    written = lw.read_table(rewritten(path, "out.csv"), header=1)
    assert np.array_equal(written.iloc[:, :4], values)
    assert np.array_equal(written["cluster"].astype(int), np.arange(len(values)))


def test_a_failure_leaves_every_file_as_it_was(saved, tmp_path):
    def fail(file):
        file.write(b"half")
        raise OSError("disk full")

    first, second = saved("old", "first.csv"), tmp_path / "second.csv"
    with pytest.raises(OSError, match="disk full"):
        write_outputs({first: lambda file: file.write(b"new"), second: fail})
    assert list(tmp_path.iterdir()) == [first]
    assert first.read_text() == "old"


def test_replacing_keeps_links_and_permissions(saved, tmp_path):
    target, link = saved("old"), tmp_path / "link.csv"
    target.chmod(0o600)
    link.symlink_to(target)
    write_outputs({link: lambda file: file.write(b"new")})
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["table.csv"], "it is the input"),
        (["soft.csv"], "it is the input"),
        (["hard.csv"], "it is the input"),
        (["nowhere/out.csv"], "no folder"),
        (["."], "it is a folder"),
        (["a.csv", "a.csv"], "two outputs"),
    ],
)
def test_bad_destinations(saved, tmp_path, names, message):
    source = saved("x\n1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    with pytest.raises(ValueError, match=message):
        check_outputs([tmp_path / name for name in names], source)


def test_what_a_format_cannot_hold(tmp_path):
    with pytest.raises(ValueError, match="do not fit a sheet"):
        check_size(tmp_path / "a.xlsx", 2**20, 3)
    with pytest.raises(ValueError, match=r"end it in \.csv"):
        writer_for(tmp_path / "a.pdf")


def test_flags_are_booleans_in_a_workbook(tmp_path):
    with (tmp_path / "out.xlsx").open("wb") as file:
        writer_for(tmp_path / "out.xlsx")(columns_of(pd.DataFrame({"far": [True, False]})), file)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(True, "b"), (False, "b")]
