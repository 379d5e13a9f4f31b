"""Tables as people lay them out read as the plain table does, in text and in workbooks."""

import csv
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

import oddrows
from oddrows import InputError
from oddrows.io.delimited.aligned import find_gutters, with_cell
from oddrows.io.delimited.reader import Delimited
from oddrows.io.file import File
from oddrows.io.text import records
from oddrows.io.xlsx.reader import Workbook
from oddrows.runtime.messages import collect_notices
from oddrows.tables.source import ReadOptions
from tests.generate import zipped

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "city": RANDOM.choice(["Leeds", "New York", "Bath"], 60),
        "price": RANDOM.normal(50, 5, 60).round(2),
        "qty": RANDOM.integers(1, 9, 60),
    }
)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CSV.split("\n", 1)
LINES = CSV.splitlines()
ALIGNED = FRAME.to_string(index=False) + "\n"
NOTED = FRAME.assign(note=["late, again", "", ""] * 20)
RAGGED = NOTED.to_csv(index=False, lineterminator="\n").replace(",\n", "\n")


def read(content, **options):
    """The table, and the notices."""
    reader, content = (
        (Workbook, content) if isinstance(content, bytes) else (Delimited, content.encode())
    )
    with collect_notices() as notices:
        source = reader(File(Path("in"), content), ReadOptions(**options))
        table = pd.concat([batch.to_pandas() for batch in source.batches()], ignore_index=True)
    return table, " ".join(notices + source.notices())


def assert_same(table, frame=FRAME):
    assert table.shape == frame.shape
    for (_, got), (_, wanted) in zip(table.items(), frame.items(), strict=True):
        assert got.astype(wanted.dtype).tolist() == wanted.tolist()


def typed(cell):
    return float(cell) if cell.replace(".", "").isdecimal() else cell or None


def as_workbook(text, merged=(), cover=()):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in cover:
        book.active.append(row)
    sheet = book.create_sheet("Data") if cover else book.active
    for row in csv.reader(io.StringIO(text)):
        sheet.append(list(map(typed, row)))
    for area in merged:
        sheet.merge_cells(area)
    book.save(content)
    return content.getvalue()


in_both = pytest.mark.parametrize("saved", [str, as_workbook])


@in_both
@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("where,sale,sale\ncity,price,qty", ["where / city", "sale / price", "sale / qty"]),
        ("city,sale,\n,price,qty", ["city", "sale / price", "sale / qty"]),
        ("Report\n\ncity,sale,\n,2023,2024", ["city", "sale / 2023", "sale / 2024"]),
        (",2023,2024\ncity,sum,sum", ["city", "2023 / sum", "2024 / sum"]),
        ("Prices,,\ncity,price,qty", list(FRAME)),
        ("Made by,Ann,\ncity,price,qty", list(FRAME)),
        ("Made by:,,Ann\ncity,price,qty", list(FRAME)),
    ],
)
def test_header_rows_are_joined_and_titles_are_not(saved, head, names):
    table, _ = read(saved(f"{head}\n{BODY}"))
    assert list(table) == names
    assert_same(table)


def test_the_option_takes_one_header_row():
    table, _ = read(f"city,sale,\n,price,qty\n{BODY}", header=True)
    assert (list(table), len(table)) == (["city", "sale", "c3"], 61)


@pytest.mark.parametrize(
    ("head", "merged", "names"),
    [
        (",Sale,", "B1:C1", ["city", "Sale / price", "Sale / qty"]),
        ("All sales,,", "A1:C1", list(FRAME)),
    ],
)
def test_a_merged_label_heads_its_columns_unless_it_is_a_title(head, merged, names):
    assert list(read(as_workbook(f"{head}\n{CSV}", [merged]))[0]) == names


@in_both
@pytest.mark.parametrize(
    "notes",
    [
        "\nProvisional\n",
        "Source: Office for Statistics, 2024\n",
        ",,\nSource:,ONS,\n* Rounded,,\n",
        "Prices are those of the first day of the month\n",
        "\nPrices, where known, are rounded\n",
    ],
)
def test_notes_below_the_table_are_passed_over(saved, notes):
    if saved is as_workbook:
        notes = notes.replace(", ", " ")
    table, notices = read(saved(CSV + notes))
    assert_same(table)
    assert "below the table, taken as its notes" in notices


@in_both
@pytest.mark.parametrize("last", ["York,,", "\nYork,50.5,", "*Old York Road,50.5,2"])
def test_a_sparse_last_row_is_no_note(saved, last):
    assert len(read(saved(f"{CSV}{last}\n"))[0]) == 61


def test_notes_may_outnumber_the_rows():
    notes = "".join(f"Note: remark {letter}\n" for letter in "abcdefghij")
    assert_same(read("\n".join(LINES[:7]) + "\n\n" + notes)[0], FRAME[:6])


@pytest.mark.parametrize("block", [7, 50, 333])
def test_notes_and_short_rows_may_lie_across_blocks(block, monkeypatch):
    monkeypatch.setattr(records, "_FIRST_BLOCK", 400)
    monkeypatch.setattr(records, "_BLOCK", block)
    assert_same(read(RAGGED + "\nSource: ONS\nAll of them rounded\nProvisional")[0], NOTED)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("notes", [["late, again", "", ""], ["", "a", "b"], ["", "", ""]])
def test_rows_may_omit_their_empty_last_fields(notes, end):
    frame = FRAME.assign(note=notes * 20)
    text = frame.to_csv(index=False, lineterminator=end).replace(f",{end}", end)
    table, notices = read(text)
    assert list(table) == list(frame)
    assert_same(table, frame)
    assert f"left out of {20 * notes.count('')} rows" in notices


@pytest.mark.parametrize(
    "text",
    [CSV.replace("Bath,", ""), CSV.replace("Bath", "Bath, UK").replace("Leeds", "Leeds, UK")],
)
def test_rows_that_lack_another_field_are_refused(text):
    with pytest.raises(InputError, match="fields and the table has"):
        read(text)


@pytest.mark.parametrize("title", ["", "Report,,\n"])
def test_short_lines_with_numbers_above_the_header_are_its_title(title):
    table, _ = read(f"{title}Lat,51.5\nLon,0.1\nHeight,12\nYear,2024\nRun,3\nStep,1\n{CSV}")
    assert list(table) == list(FRAME)
    assert_same(table)


def test_a_row_like_the_others_is_no_note_after_a_gap():
    assert len(read("a,b\n" + "z,\nx,y\n" * 9 + "\nw,\n")[0]) == 19


def test_broken_lines_are_not_taken_for_short_rows():
    with pytest.raises(InputError, match="has 1 field"):
        read(CSV.replace("New York", "New\nYork", 3))


@pytest.mark.parametrize("longer", [range(16), range(16, 61), range(1, 16), range(0, 61, 2)])
def test_some_lines_end_with_a_spare_delimiter(longer):
    lines = [f"{line}," if number in longer else line for number, line in enumerate(LINES)]
    table, _ = read("\n".join(lines))
    assert_same(table[list(FRAME)])


def test_rows_with_another_field_are_never_a_title():
    lines = [f"{line},x" for line in LINES[1:16]] + LINES[16:]
    with pytest.raises(InputError, match="has 4 fields"):
        read("\n".join(lines))


def test_a_tab_in_every_row_is_no_delimiter():
    frame = FRAME.assign(city=FRAME.city + "\tUK")
    assert_same(read(frame.to_csv(index=False))[0], frame)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.rename(columns={"price": "unit price"}),
        FRAME.assign(city=FRAME.city + ", UK"),
        FRAME.assign(city=["", "Bath", "New York"] * 20)[["price", "city", "qty"]],
        FRAME.assign(when=pd.date_range("2024-01-01", periods=60, freq="7h").astype(str)),
    ],
)
@pytest.mark.parametrize(
    "around", ["{}\n", "Prices in the year 2024\n\n{}\n\nSource: our own survey\n"]
)
def test_aligned_columns(frame, around):
    table, _ = read(around.format(frame.to_string(index=False)))
    assert list(table) == list(frame)
    assert_same(table, frame)


def test_aligned_columns_below_a_rule():
    rows = [list(FRAME), ["-" * 10, "-" * 6, "---"], *FRAME.to_numpy().tolist()]
    assert_same(read("".join("{:10}  {:>6}  {:>3}\n".format(*row) for row in rows))[0])


def test_an_aligned_cell_changes_within_its_room():
    gutters = find_gutters(["New York   50.25  3", "Bath        7.50  4"] * 3)
    assert with_cell("Bath        7.50  4", gutters, 1, "17.5") == "Bath        17.5  4"
    assert with_cell("Bath        7.50  4", gutters, 0, "Leeds") == "Leeds       7.50  4"
    assert with_cell("Bath        7.50  4", gutters, 1, "") == "Bath              4"
    assert with_cell("Bath        7.50  4", gutters, 0, "Kingston upon Hull") is None


@pytest.mark.parametrize(
    "text",
    [f"city,sale,\r\n,price,qty\r\n{BODY}\nSource: ONS, 2024", RAGGED, f"{ALIGNED}\nSource: ONS\n"],
)
def test_what_is_passed_over_is_copied(text, tmp_path):
    paths = [tmp_path / name for name in ("in.txt", "clean.txt", "fixed.txt")]
    paths[0].write_bytes(text.encode())
    oddrows.detect(paths[0], top=0, clean=paths[1], fixed=paths[2])
    assert paths[1].read_bytes() == paths[2].read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("text", "column", "new"),
    [
        (RAGGED, "qty", "7"),
        (RAGGED, "note", "early"),
        (ALIGNED, "city", "York"),
        (ALIGNED, "qty", ""),
    ],
)
def test_short_and_aligned_rows_are_repaired(text, column, new, tmp_path):
    (tmp_path / "in.txt").write_text(text)
    before, _ = read(text)
    rows = range(1, 7)
    cells = NOTED[column][:6].astype(str)
    edits = {"row": rows, "column": column, "value": cells, "action": "replace" if new else "blank"}
    oddrows.fix(
        tmp_path / "in.txt", pd.DataFrame(edits | {"replacement": new}), output=tmp_path / "out.txt"
    )
    after, _ = read((tmp_path / "out.txt").read_text())
    assert after.drop(columns=column).equals(before.drop(columns=column))
    assert (
        after[column][6:]
        .astype(str)
        .str.removesuffix(".0")
        .equals(before[column][6:].astype(str).str.removesuffix(".0"))
    )
    assert {str(cell).removesuffix(".0") for cell in after[column][:6].fillna("")} == {new}


@pytest.mark.parametrize(("line", "is_units"), [(",$,-", True), ("Bath,**,**", False)])
def test_signs_are_units_and_marks_are_not(line, is_units, tmp_path):
    (tmp_path / "in.csv").write_text(f"{HEADER}\n{line}\n{BODY}")
    result = oddrows.detect(tmp_path / "in.csv")
    assert (1 not in result.findings()["row"].to_pylist()) == is_units


def test_a_cover_sheet_is_passed_over_and_a_small_table_is_not():
    table, notices = read(as_workbook(CSV, cover=[["Sales report"], ["Author:", "Ann"]]))
    assert_same(table)
    assert "'Sheet' is passed over as a cover" in notices
    table, notices = read(as_workbook(CSV, cover=[["city", "price"], ["Bath", 5]]))
    assert len(table) == 1
    assert "--sheet chooses another: Data" in notices


def as_ods(text):
    """With B1:C1 merged."""
    rows = []
    for row in csv.reader(io.StringIO(text)):
        cells = [
            f'<table:table-cell office:value-type="float" office:value="{cell}"/>'
            if isinstance(typed(cell), float)
            else '<table:table-cell office:value-type="string">'
            f"<text:p>{cell}</text:p></table:table-cell>"
            for cell in row
        ]
        rows.append(f"<table:table-row>{''.join(cells)}</table:table-row>")
    body = "".join(rows).replace("><text:p>Sale", ' table:number-columns-spanned="2"><text:p>Sale')
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Data">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": ODS, "META-INF/manifest.xml": "<a/>", "content.xml": content})


ODS = "application/vnd.oasis.opendocument.spreadsheet"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(512, b"\0")


def test_ods_is_read_and_written_as_a_new_xlsx(tmp_path):
    (tmp_path / "in.ods").write_bytes(content := as_ods(f",Sale,\n{CSV}"))
    table, _ = read(content)
    assert list(table) == ["city", "Sale / price", "Sale / qty"]
    assert_same(table)
    oddrows.detect(tmp_path / "in.ods", top=0, clean=tmp_path / "out.xlsx")
    assert_same(pd.read_excel(tmp_path / "out.xlsx", skiprows=1, engine="openpyxl"))


def test_xls_is_read():
    book, content = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("Empty")
    sheet = book.add_sheet("Data")
    sheet.write_merge(2, 2, 2, 3, "Sale")
    for (row, column), cell in np.ndenumerate(np.vstack([list(FRAME), FRAME.to_numpy()])):
        sheet.write(row + 3, column + 1, cell)
    book.save(content)
    table, _ = read(content.getvalue())
    assert list(table) == ["city", "Sale / price", "Sale / qty"]
    assert_same(table)
    assert Workbook(File(Path("in"), content.getvalue()), ReadOptions()).position(0, 1) == (4, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (OLE + "EncryptedPackage".encode("utf-16-le"), "password-protected"),
        (OLE + "WordDocument".encode("utf-16-le"), "a Word document"),
        (OLE, "cannot read in as a workbook"),
        (zipped({"word/document.xml": "", "word/embeddings/workbook.xlsx": ""}), "a Word doc"),
        (zipped({"ppt/presentation.xml": ""}), "PowerPoint"),
        (zipped({"content.xml": "", "META-INF/manifest.xml": "<encryption-data/>"}), "password"),
    ],
    ids=range(6),
)
def test_other_documents_are_refused_by_name(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
