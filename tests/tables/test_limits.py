import contextlib
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
import xlwt
from fuzzing import fuzz
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import linkwood as lw
from linkwood.tables import limits

FRAME = pd.DataFrame({"姓名": ["007", "b", "c"], "x": [1.5, 2, -3], "y": [4, 50, 6]})


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def old_workbook(file):
    book = xlwt.Workbook()
    sheet = book.add_sheet("数据")
    for (i, j), cell in np.ndenumerate(np.vstack([FRAME.columns, FRAME.to_numpy()])):
        sheet.write(i, j, cell)
    book.save(file)


def workbook(cells):
    def write(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            for cell in cells:
                sheet.write(*cell)

    return written(write)


def zipped(name, content):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)

    return written(write)


def parquet(cells):
    return written(lambda file: pyarrow.parquet.write_table(pa.table({"x": cells}), file))


def npy_header(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    return written(lambda file: np.lib.format.write_array_header_1_0(file, header))


SOUND = {
    "t.csv.gz": gzip.compress(FRAME.to_csv(index=False).encode(), mtime=0),
    "t.xlsx": written(lambda file: FRAME.to_excel(file, index=False)),
    "t.ods": written(lambda file: FRAME.to_excel(file, index=False, engine="odf")),
    "t.xls": written(old_workbook),
    "t.parquet": written(FRAME.to_parquet),
    "t.npy": written(lambda file: np.save(file, FRAME[["x", "y"]])),
    "t.npz": written(lambda file: sparse.save_npz(file, sparse.csc_array(FRAME[["x", "y"]]))),
}
TOO_MUCH = {
    "zeros.csv.gz": lambda: gzip.compress(b"0,0\n" * 2_000_000),
    "padded.xlsx": lambda: zipped("xl/worksheets/sheet1.xml", b" " * 8_000_000),
    "padded.ods": lambda: zipped("content.xml", b" " * 8_000_000),
    "repeated.xlsx": lambda: workbook((row, 0, "a" * 30_000) for row in range(500)),
    "stray.xlsx": lambda: workbook([(0, 0, 1), (1_000_000, 90, 2)]),
    "zeros.parquet": lambda: parquet(np.zeros(1_000_000)),
    "repeated.parquet": lambda: parquet(["a" * 20_000] * 500),
    "zeros.npz": lambda: zipped("data.npy", npy_header((1_000_000,)) + bytes(8_000_000)),
    "tall.npz": lambda: written(lambda file: sparse.save_npz(file, sparse.coo_array((10**10, 2)))),
    "ragged.csv": lambda: b"1," * 5000 + b"\n1,2" * 5000,
    "wide.csv": lambda: b"1," * 1_000_001,
}


@pytest.mark.parametrize("name", [name for name in SOUND if ".np" not in name])
def test_every_format_gives_the_same_table(saved, name):
    table = lw.read_table(saved(SOUND[name], name))
    assert (table.index.name, list(table.index)) == ("姓名", ["007", "b", "c"])
    assert_array_equal(table, FRAME[["x", "y"]])


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_small_file_cannot_fill_the_memory(saved, monkeypatch, name):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", 1_000_000)
    with pytest.raises(ValueError, match="the limit"):
        lw.read_table(saved(TOO_MUCH[name](), name))


def test_an_array_is_not_taken_at_its_word(saved):
    header = npy_header((10**6, 10**6))
    for content, name in (header, "t.npy"), (zipped("data.npy", header), "t.npz"):
        with pytest.raises(ValueError, match="cut short"):
            lw.read_table(saved(content, name))


def read_or_refuse(path, **options):
    with contextlib.suppress(ValueError):
        table = lw.read_table(path, **options)
        assert table.shape[0] > 0


CELLS = st.sampled_from(
    [
        *(
            "",
            " ",
            "0",
            "1",
            "2",
            "3",
            "-2.5",
            "1,5",
            "1.234",
            "1e308",
            "1e999",
            "007",
            "12%",
            "(7)",
        ),
        *("NA", "id", "x", "x", "cluster", "Total", "合计", "date", '"', '"a,b"', "\0", "\r", "９"),
    ]
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "missing": st.sampled_from(["drop", "mean", "median", "pairwise"]),
        "transpose": st.booleans(),
        "distances": st.booleans(),
        "header": st.integers(0, 3),
        "decimal": st.sampled_from(".,"),
    },
)


@fuzz
@given(st.lists(st.lists(CELLS, max_size=5), max_size=8), st.sampled_from(",;\t "), OPTIONS)
def test_any_cells_are_read_or_refused(saved, rows, delimiter, options):
    read_or_refuse(saved("\n".join(map(delimiter.join, rows))), **options)


@fuzz
@given(st.binary(max_size=60), st.sampled_from(["t.csv", "t.csv", *SOUND]))
def test_any_bytes_are_read_or_refused(saved, content, name):
    read_or_refuse(saved(content, name))


@fuzz
@given(st.sampled_from(list(SOUND)), st.randoms(use_true_random=False))
def test_a_damaged_file_is_read_or_refused(saved, name, random):
    content = bytearray(SOUND[name])
    for _ in range(random.randint(1, 4)):
        content[random.randrange(len(content))] = random.randrange(256)
    read_or_refuse(saved(bytes(content[: random.choice([None, None, None, -20])]), name))
