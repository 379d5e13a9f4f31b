"""A cell keeps its value and its type on the way in and on the way out."""

import gzip
import io
import re
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

import oddrows
from oddrows import InputError
from oddrows.io.file import File
from oddrows.io.xlsx.reader import Workbook
from oddrows.io.xlsx.writer import write_sheet
from oddrows.tables.arrow import as_text
from oddrows.tables.source import ReadOptions

NUMBERS = [(1001 + 37 * row % 30 * 31) / 1000 for row in range(30)]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def book_of(**columns):
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    return book


def opened(book, edit=lambda xml: xml, **options):
    plain, edited = io.BytesIO(), io.BytesIO()
    book.save(plain)
    with zipfile.ZipFile(plain) as before, zipfile.ZipFile(edited, "w") as after:
        for name in before.namelist():
            after.writestr(name, (edit if "worksheets/" in name else bytes)(before.read(name)))
    return Workbook(File(None, edited.getvalue()), ReadOptions(**options))


def cells(sheet):
    return {cell.coordinate: cell.value for row in sheet for cell in row if cell.value is not None}


def written(array):
    table, sink = pa.table({"a": array}), io.BytesIO()
    write_sheet(table.schema, iter([table]), sink)
    return [row[0] for row in openpyxl.load_workbook(sink).active.values][1:]


def test_a_hidden_sheet_is_read_only_by_name():
    book = book_of(old=NUMBERS)
    book.active.sheet_state = "hidden"
    shown = book.create_sheet("NumberDisplay")
    with pytest.raises(InputError, match="hidden sheets; --sheet chooses among Sheet"):
        opened(book)
    for cell in ["new", *NUMBERS]:
        shown.append([cell])
    assert opened(book).names == ["new"]
    assert opened(book, sheet="sheet").names == ["old"]


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_numeric_cell_has_no_decimal_mark(decimal):
    book_of(x=NUMBERS, y=[*NUMBERS[:28], "1,5", "2,25"]).save("in.xlsx")
    result = oddrows.detect("in.xlsx", "knn", top=0, decimal=decimal, clean="c.parquet")
    assert result.table.values.T.tolist() == [NUMBERS, [*NUMBERS[:28], 1.5, 2.25]]
    assert parquet.read_table("c.parquet")["y"].to_pylist() == [*NUMBERS[:28], 1.5, 2.25]


def test_cells_keep_their_types_in_parquet():
    columns = {
        "address": ["# 12 Main St", "#", "## 3"] * 10,
        "x": NUMBERS,
        "count": [3, None, -5] * 10,
        "code": ["00123", "7", "8"] * 10,
        "order_id": [str(9 * 10**17 + row) for row in range(30)],
        "day": [date(2024, 2, 29)] * 30,
        "at": [datetime(2024, 1, 1), datetime(2024, 1, 1, 3, 4, 5, 678000)] * 15,
        "clock": [time(1, 2, 3)] * 30,
        "took": [timedelta(hours=30), timedelta(minutes=1)] * 15,
        "paid": [True, False] * 15,
    }
    book_of(**columns).save("in.xlsx")
    oddrows.detect("in.xlsx", "knn", top=0, clean="c.parquet")
    assert repr(parquet.read_table("c.parquet").to_pydict()) == repr(columns)


def test_errors_are_text_and_missing_words_are_blanks():
    source = opened(book_of(x=[1.5, "#DIV/0!", "#N/A", 2, 3], y=[1.5, "n/a", 4, 2, 3]))
    assert next(source.batches([0, 1])).to_pydict() == {
        "x": ["1.5", "#DIV/0!", "#N/A", "2", "3"],
        "y": [1.5, None, 4, 2, 3],
    }


def test_a_note_far_from_the_table_is_no_row_and_does_not_hide_the_header():
    book = book_of(x=NUMBERS * 10)
    book.active["F9000"] = "note"
    with pytest.warns(oddrows.Notice, match="1 line below the table"):
        source = opened(book)
    assert (source.names, len(next(source.batches()))) == (["x"], 300)


@pytest.mark.parametrize("block", [1 << 20, 100])
@pytest.mark.parametrize("size", [b"", b'<dimension ref="A1"/>'])
def test_a_stray_cell_is_refused_whatever_size_is_declared(size, block, monkeypatch):
    monkeypatch.setattr("oddrows.io.xlsx.markup._BLOCK", block)
    book = book_of(x=NUMBERS)
    book.active["Z1048576"] = 1
    with pytest.raises(InputError, match="row 1,048,576 and column 26 with only 32 values"):
        opened(book, lambda xml: re.sub(rb"<dimension[^>]*>", size, xml))


def test_a_stray_row_is_refused_though_its_cells_have_no_address():
    book = book_of(**dict.fromkeys("abcdefgh", NUMBERS))
    book.active["A1048576"] = 1
    with pytest.raises(InputError, match="row 1,048,576 and column 8"):
        opened(book, lambda xml: re.sub(rb'<c r="\w+"', b"<c", xml))


def test_a_far_cell_with_only_a_style_is_no_obstacle():
    book = book_of(x=NUMBERS)
    book.active["XFD1048576"].number_format = "0.0"
    assert opened(book).estimated_rows() == 30


def test_a_zip_that_is_no_workbook():
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("in.pdf", "%PDF-")
    with pytest.raises(InputError, match=r"zip archive that holds in\.pdf"):
        oddrows.detect("in.zip")


def test_a_changed_workbook_is_noticed(tmp_path):
    book_of(x=NUMBERS).save("in.xlsx")
    source = Workbook(File(tmp_path / "in.xlsx"), ReadOptions())
    (tmp_path / "in.xlsx").write_bytes(b"")
    with pytest.raises(InputError, match="changed"):
        source.require_unchanged()


def test_a_cleaned_workbook_keeps_its_sheets_and_their_places():
    book = openpyxl.Workbook()
    book.active.title, book.active.sheet_state = "Rates", "hidden"
    book.active["D7"], book.active["E9"] = timedelta(hours=30), "00123"
    orders = book.create_sheet("Orders")
    orders["B2"], orders["C4"], orders["D4"] = "Report", "x", "y"
    for row, number in enumerate([900, *NUMBERS], 5):
        orders[f"C{row + (row > 20)}"], orders[f"D{row + (row > 20)}"] = number, number
    book.create_sheet("Keys").sheet_state = "veryHidden"
    book.create_sheet("Sums")["A1"] = "=1+1"
    book.save("in.xlsx")
    with pytest.warns(oddrows.Notice, match="has formulas"):
        oddrows.detect("in.xlsx", "knn", top=1, clean="c.xlsx", outliers="o.xlsx")

    clean, odd = openpyxl.load_workbook("c.xlsx"), openpyxl.load_workbook("o.xlsx")
    assert [(s.title, s.sheet_state) for s in clean] == [(s.title, s.sheet_state) for s in book]
    assert cells(clean["Rates"]) == cells(book["Rates"])
    assert clean["Sums"]["A1"].value == "=1+1"
    assert odd.sheetnames == ["Orders"]
    assert cells(odd.active) == {"B2": "Report", "C4": "x", "D4": "y", "C5": 900, "D5": 900}
    orders.delete_rows(5)
    assert cells(clean["Orders"]) == cells(orders)


@pytest.mark.parametrize(
    "array",
    [
        pa.array([0.1 + 0.2, 1.7976931348623157e308, 1e-300, None, 1e22]),
        pa.array([10**15 - 1, -3]),
        pa.array([datetime(1900, 3, 1), datetime(9999, 12, 31, 1, 2, 3, 4000)]),
        pa.array([datetime(2024, 3, 1, 1, 2, 3)], pa.timestamp("ns")),
        pa.array([timedelta(hours=30), timedelta(milliseconds=5)]),
        pa.array([time(23, 59, 59)], pa.time32("s")),
        pa.array([True, False]).dictionary_encode(),
        pa.array(["=1+1", "{=A1}", "http://example.com", "007", "<r>x</r>"], pa.string_view()),
    ],
    ids=lambda array: str(array.type),
)
def test_what_a_cell_holds_is_written_as_it_is(array):
    assert written(array) == array.to_pylist()


@pytest.mark.parametrize(
    "array",
    [
        pa.array([10**15, 2**64 - 1], pa.uint64()),
        pa.array([Decimal("0.12345678901234567891")]),
        pa.array([np.nan, np.inf, -np.inf]),
        pa.array([0], pa.timestamp("s", "+02:00")),
        pa.array([1_700_000_000_000_001_000, 1], pa.timestamp("ns")),
        pa.array([1], pa.time64("us")),
        pa.array([date(1900, 2, 28), date(1, 1, 1)]),
        pa.array([3_000_000], pa.date32()),
        pa.array([timedelta(hours=-3), timedelta(microseconds=1)]),
        pa.array([[1, 2]]),
        pa.array([b"\xff\0"]),
    ],
    ids=lambda array: str(array.type),
)
def test_what_a_cell_cannot_hold_is_written_as_text(array):
    assert written(array) == as_text(array).to_pylist()


def test_a_short_decimal_is_a_number():
    assert written(pa.array([Decimal("19.99")])) == [19.99]


def test_too_much_for_a_sheet_is_an_error():
    with pytest.raises(InputError, match="1,048,576 rows"):
        written(pa.nulls(1_048_576))
    with pytest.raises(InputError, match="32,767 characters"):
        written(pa.array(["x" * 32_768]))


def test_a_gzipped_workbook():
    oddrows.detect(pa.table({"x": NUMBERS}), "knn", top=0, clean="c.xlsx.gz")
    with gzip.open("c.xlsx.gz") as stream:
        sheet = openpyxl.load_workbook(io.BytesIO(stream.read())).active
    assert [row[0] for row in sheet.values] == ["x", *NUMBERS]
