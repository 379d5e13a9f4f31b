"""A repaired or cleaned workbook is the same workbook, as openpyxl and zipfile see it."""

import io
import re
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule, FormulaRule
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table
from python_calamine import CalamineWorkbook

import oddrows
from oddrows import InputError, Notice
from oddrows.io.opening import open_input
from oddrows.io.writing import rewrite_workbook, write_rows
from oddrows.runtime.messages import collect_notices
from oddrows.tables.source import ReadOptions

SHEET, WORKBOOK = "xl/worksheets/sheet1.xml", "xl/workbook.xml"
HEADER = ["name", "x", "day"]
ROWS = [[f"item {number}", number + 0.5, datetime(2024, 1, number)] for number in range(1, 9)]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in [HEADER, *ROWS]:
        book.active.append(row)
    return book


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed_parts(path="out.xlsx"):
    before, after = parts("in.xlsx"), parts(path)
    return {name for name in before | after if before.get(name) != after.get(name)}


def save(book, edits=None):
    """Edits are functions of a part's text, by its name."""
    book.save("in.xlsx")
    texts = parts("in.xlsx")
    for name, edit in (edits or {}).items():
        texts[name] = edit(texts.get(name))
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        for name, text in texts.items():
            archive.writestr(name, text)


def fix(*lines, output="out.xlsx", **options):
    """Each line is a row from 1, a column, its value and a replacement, or only a row to drop."""
    findings = [
        {"row": row, "column": None, "value": None, "replacement": None, "action": "drop"}
        | dict(zip(("column", "value", "replacement"), rest, strict=False))
        | ({"action": "replace" if rest[2] else "blank"} if rest else {})
        for row, *rest in lines
    ]
    oddrows.fix("in.xlsx", pa.Table.from_pylist(findings), output=output, **options)
    return openpyxl.load_workbook(output)


def values(sheet):
    return [list(row) for row in sheet.values]


def test_with_no_change_the_file_is_the_same(book):
    book.create_sheet("Sums")["A1"] = "=SUM(Data!B2:B9)"
    save(book)
    oddrows.detect("in.xlsx", "knn", top=0, columns=["x"], clean="out.xlsx")
    assert Path("out.xlsx").read_bytes() == Path("in.xlsx").read_bytes()


@pytest.mark.parametrize("block", [1 << 20, 50])
def test_a_repair_changes_only_the_bytes_of_its_cell(book, block, monkeypatch):
    monkeypatch.setattr("oddrows.io.xlsx.markup._BLOCK", block)
    book.active["B3"].font, book.active["A3"].comment = Font(b=True), Comment("seen", "audit")
    save(book)
    cell = fix((2, "x", "2.5", "77.25")).active["B3"]
    assert (cell.value, cell.font.b) == (77.25, True)
    assert changed_parts() == {SHEET}
    others = [
        re.sub(rb'<c r="B3".*?</c>', b"", parts(f"{one}.xlsx")[SHEET]) for one in ("in", "out")
    ]
    assert others[0] == others[1]


def with_prefix(xml):
    return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x=")


@pytest.mark.parametrize(
    "respell",
    [
        with_prefix,
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb'<row r="\d+"', b"<row", xml),
        lambda xml: re.sub(rb'<c r="\w+"', b"<c", xml),
        lambda xml: xml.replace(b'"', b"'"),
        lambda xml: re.sub(rb"(</?row|<c )", rb"\n  \1", xml),
        lambda xml: re.sub(rb'<c (r="\w+") ([^>]*)>', rb"<c \2 \1>", xml),
        lambda xml: xml.replace(b"<sheetData>", b'<sheetData><!-- <row r="3"> -->'),
    ],
)
def test_any_spelling_of_the_xml_is_edited(book, respell):
    save(book, {SHEET: respell})
    out = fix((1, "x", "1.5", None), (2,), (4, "name", "item 4", "a < b & c"), (8, "x", "8.5", "3"))
    rows = [list(row) for row in ROWS]
    rows[0][1], rows[3][0], rows[7][1] = None, "a < b & c", 3
    del rows[1]
    assert values(out.active) == [HEADER, *rows]


def test_absent_cells_are_added_in_order_and_in_their_columns_style(book):
    for address in ("A3", "C3", "B4"):
        del book.active[address]
    save(book)
    out = fix((2, "day", None, "2024-05-06"), (2, "name", None, "new"), (3, "x", None, "7"))
    assert values(out.active)[2:4] == [
        ["new", 2.5, datetime(2024, 5, 6)],
        ["item 3", 7, ROWS[2][2]],
    ]
    assert re.findall(rb'r="(\w)[34]"', parts("out.xlsx")[SHEET]) == [b"A", b"B", b"C"] * 2


@pytest.mark.parametrize("is_1904", [False, True])
def test_a_style_that_would_show_the_new_value_wrongly_gives_way(book, is_1904):
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    book.active["C2"], book.active["B3"] = "soon", date(2024, 5, 12)
    book.active["C2"].number_format = "General"
    save(book)
    out = fix((1, "day", "soon", "2024-03-04"), (2, "x", "2024-05-12", "12.5")).active
    assert (out["C2"].value, out["B3"].value) == (datetime(2024, 3, 4), 12.5)


@pytest.mark.parametrize(
    ("column", "old", "new"),
    [
        ("x", "1.5", "123456789012345678901"),
        ("x", "1.5", "1234567890123456"),
        ("day", "2024-01-01", "1850-03-04"),
        ("name", "item 1", "a\x0bb _x0041_ \r\n=1"),
    ],
)
def test_what_a_cell_cannot_hold_otherwise_is_exact_text(book, column, old, new):
    save(book)
    fix((1, column, old, new))
    sheet = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python()[1][HEADER.index(column)] == new


@pytest.mark.parametrize("value", [True, time(6, 30), timedelta(hours=30), 1e-300, 0.1 + 0.2])
def test_a_new_value_has_its_type(book, value):
    for cell in book.active["A"][2:]:
        cell.value = value
    save(book)
    source, sink = open_input("in.xlsx", ReadOptions()), io.BytesIO()
    rewrite_workbook(source, np.ones(8, bool), True, {(0, 0): value}, Path("out.xlsx"), sink)
    assert repr(openpyxl.load_workbook(sink).active["A2"].value) == repr(value)


def with_results(xml):
    """Formulas as Excel saves them: B2 shared with B3, and an array in B5:B6."""
    shared = b'<f t="shared" ref="B2:B3" si="0">ROW()-0.5</f>', b'<f t="shared" si="0"/>'
    formulas = {b"1.5": shared[0], b"2.5": shared[1], b"4.5": b'<f t="array" ref="B5:B6">Z1:Z2</f>'}
    return re.sub(rb"<v>(.*?)</v>", lambda one: formulas.get(one[1], b"") + one[0], xml)


def test_a_formula_is_never_overwritten(book):
    save(book, {SHEET: with_results})
    with pytest.warns(Notice, match="4 cells not repaired, as a formula .*: B2, B3, B5, B6"):
        fix(*((row, "x", f"{row}.5", None) for row in (1, 2, 4, 5)))
    assert not changed_parts()


def test_the_cells_that_were_left_are_returned(book):
    save(book, {SHEET: with_results})
    source, cells = open_input("in.xlsx", ReadOptions()), {(1, 1): None, (2, 1): 9.0}
    left = rewrite_workbook(source, np.ones(8, bool), True, cells, Path("o.xlsx"), io.BytesIO())
    assert left == [(1, 1)]


@pytest.mark.parametrize("setting", [b"", b'<calcPr calcId="1" fullCalcOnLoad="0"/>'])
def test_formulas_are_calculated_on_opening(book, setting):
    book.create_sheet("Sums")["A1"] = "=SUM(Data!B2:B9)"
    save(book, {WORKBOOK: lambda xml: re.sub(rb"<calcPr[^>]*>", setting, xml)})
    assert fix((1, "x", "1.5", "7"))["Sums"]["A1"].value == "=SUM(Data!B2:B9)"
    assert changed_parts() == {SHEET, WORKBOOK}
    assert re.search(rb'<calcPr[^>]* fullCalcOnLoad="1"/></workbook>', parts("out.xlsx")[WORKBOOK])


def test_results_of_zero_and_of_empty_text_are_results(book):
    def zeros(xml):
        xml = re.sub(rb"<v>\d\.5</v>", b"<f>1-1</f><v>0</v>", xml)
        return re.sub(rb'<c r="A2".*?</c>', b'<c r="A2" t="str"><f>""</f><v></v></c>', xml)

    save(book, {SHEET: zeros, "xl/calcChain.xml": lambda _: b"<calcChain/>"})
    with collect_notices() as notices:
        table = next(open_input("in.xlsx", ReadOptions()).batches())
    assert (table["x"].to_pylist(), notices) == ([0] * 8, [])


def test_a_tables_header_is_left(book):
    book.active.add_table(Table(displayName="Items", ref="A1:C9"))
    save(book)
    with pytest.warns(Notice, match="table's header.*: A1"):
        out = fix((1, "c1", "name", "other"), (2, "c1", "item 1", "first"), header=False)
    assert [row[0] for row in values(out.active)[:2]] == ["name", "first"]


def test_a_merged_range_changes_by_its_first_cell(book):
    book.active.merge_cells("A2:A4")
    save(book)
    with pytest.warns(Notice, match="merged range changes only by its first cell: A3"):
        fix((2, "name", "item 1", "other"))
    assert not changed_parts()
    out = fix(*((row, "name", "item 1", "other") for row in (1, 2, 3))).active
    assert (out["A2"].value, str(out.merged_cells)) == ("other", "A2:A4")
    assert parts("out.xlsx")[SHEET].count(b"other") == 1


def test_what_belongs_to_rows_follows_them(book):
    sheet = book.active
    sheet["B7"].font, sheet.row_dimensions[7].height = Font(b=True), 40
    for row in (3, 7):
        sheet[f"A{row}"].comment = Comment(f"note {row}", "audit")
        sheet[f"B{row}"].hyperlink = f"https://example.com/{row}"
    sheet.merge_cells("A8:A9")
    sheet.merge_cells("D3:E3")
    sheet.conditional_formatting.add("B2:B9", CellIsRule("greaterThan", ["5"]))
    sheet.add_data_validation(DataValidation("list", '"a>b,B9"', sqref="A3 A6:A7"))
    sheet.add_data_validation(DataValidation("whole", "1", sqref="B5"))
    sheet.auto_filter.ref = sheet.print_area = "A1:C9"
    book.create_sheet("Sums")["A9"] = "=SUM(Data!B:B)+Data!B2+B9+LOG10(5)"
    save(book)
    out = fix((2,), (4,))
    sheet = out["Data"]
    assert [row[1] for row in values(sheet)] == ["x", 1.5, 3.5, 5.5, 6.5, 7.5, 8.5]
    assert (sheet["B5"].font.b, sheet.row_dimensions[5].height) == (True, 40)
    cells = [cell for row in sheet for cell in row]
    assert {one.coordinate: one.comment.text for one in cells if one.comment} == {"A5": "note 7"}
    assert {one.coordinate: one.hyperlink.target[-1] for one in cells if one.hyperlink} == {
        "B5": "7"
    }
    assert str(sheet.merged_cells) == "A6:A7"
    assert [str(one.sqref) for one in sheet.conditional_formatting] == ["B2:B7"]
    assert [str(one.sqref) for one in sheet.data_validations.dataValidation] == ["A4:A5"]
    assert (sheet.auto_filter.ref, sheet.print_area) == ("A1:C7", "'Data'!$A$1:$C$7")
    assert out["Sums"]["A9"].value == book["Sums"]["A9"].value
    (boxes,) = (text for name, text in parts("out.xlsx").items() if name.endswith(".vml"))
    assert re.findall(rb"Row>(\d+)<", boxes) == [b"4"]


def test_a_print_area_shrinks_however_its_sheet_is_quoted(book):
    book.active.title, book.active.print_area = "My data", "A1:C9"
    save(book, {WORKBOOK: lambda xml: xml.replace(b"'", b"&apos;")})
    assert fix((2,)).active.print_area == "'My data'!$A$1:$C$8"


def test_a_drawing_moves_with_its_row(book):
    chart = BarChart()
    chart.add_data(Reference(book.create_sheet("Other"), 1, 1, 1, 9))
    book.active.add_chart(chart, "E7")
    save(book)
    fix((2,), (8,))
    assert re.findall(rb"row>(\d+)<", parts("out.xlsx")["xl/drawings/drawing1.xml"]) == [b"5"]


def test_a_table_shrinks(book):
    book.active.add_table(Table(displayName="Items", ref="A1:C9"))
    book.create_sheet("Sums")["A1"] = "=SUM(Items[x])"
    save(book)
    table = fix((8,)).active.tables["Items"]
    assert (table.ref, table.autoFilter.ref) == ("A1:C8", "A1:C8")


def add_chart(book):
    chart = BarChart()
    chart.add_data(Reference(book["Data"], 2, 2, 2, 9))
    book["Other"].add_chart(chart)


def add_formula(sheet, address, formula):
    return lambda book: book[sheet].__setitem__(address, formula)


@pytest.mark.parametrize(
    ("add", "culprit"),
    [
        (add_formula("Data", "B8", "=1+1"), "the formula in B8"),
        (add_formula("Data", "B2", "=B9"), "a formula or link in sheet 'Data'"),
        (
            add_formula("Other", "A1", "=SUM('data'!$B$2:$B$4)"),
            "a formula or link in sheet 'Other'",
        ),
        (add_formula("Other", "A1", "=SUM(Data!4:5)"), "a formula"),
        (add_formula("Other", "A1", '=INDIRECT("Data!B"&A2)'), "a formula"),
        (add_formula("Other", "A1", "=OFFSET(Data!B1,7,0)"), "a formula"),
        (add_formula("Data", "D2", ArrayFormula("D2:D5", "=Other!A1:A4")), "the formula in D5"),
        (
            lambda book: book.defined_names.add(DefinedName("last", attr_text="Data!$B$9")),
            "the name",
        ),
        (
            lambda book: book.active.conditional_formatting.add("B2", FormulaRule(["B9>1"])),
            "a formula",
        ),
        (lambda book: book.active.merge_cells("D4:D6"), "the merged range D4:D6"),
        (add_chart, "a chart"),
    ],
)
def test_a_removal_that_would_break_something_gives_plain_values(book, add, culprit):
    book.create_sheet("Other")["B2"] = "kept"
    add(book)
    save(book)
    with pytest.warns(Notice, match=f"would break {culprit}.*plain values"):
        out = fix((3,))
    assert [row[0] for row in values(out["Data"])[1:]] == [one[0] for one in ROWS if one != ROWS[2]]
    assert out["Other"]["B2"].value == "kept"
    assert not any(cell.data_type == "f" for sheet in out for row in sheet for cell in row)


def test_a_shared_formula_reaches_as_far_as_its_copies(book):
    book.create_sheet("Other")["A1"] = "=Data!B2"
    shared = b'<f t="shared" ref="A1:A5" si="0">'
    save(book, {"xl/worksheets/sheet2.xml": lambda xml: xml.replace(b"<f>", shared)})
    with pytest.warns(Notice, match="would break"):
        fix((5,))
    assert fix((6,))["Other"]["A1"].value == "=Data!B2"


def test_outliers_keep_their_formats_and_nothing_of_the_other_rows():
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([HEADER, *ROWS]):
            sheet.write_row(number, 0, row[:2], book.add_format({"bold": True}))
        sheet.write_comment("A2", "about item 1")
    source = open_input("in.xlsx", ReadOptions())
    with Path("out.xlsx").open("wb") as sink:
        write_rows(source, np.arange(8) == 5, False, Path("out.xlsx"), sink)
    out = openpyxl.load_workbook("out.xlsx").active
    assert (values(out), out["A2"].font.b) == ([HEADER[:2], ROWS[5][:2]], True)
    assert re.findall(rb"item \d", b"".join(parts("out.xlsx").values())) == [b"item 6"]


def test_macros_stay_only_in_an_xlsm_file():
    Path("macros.bin").write_bytes(b"macros")
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x", 1.5, 2.5, 3.5])
        book.add_vba_project("macros.bin")
    fix((1, "x", "1.5", "7"), output="out.xlsm")
    assert changed_parts("out.xlsm") == {SHEET}
    with pytest.warns(Notice, match="macros are not copied"):
        assert fix((1, "x", "1.5", "7")).active["A2"].value == 7
    assert not re.search(rb"macroEnabled|vbaProject\.bin", b"".join(parts("out.xlsx").values()))
    assert "xl/vbaProject.bin" not in parts("out.xlsx")


def test_only_a_workbook_becomes_xlsm():
    with pytest.raises(InputError, match=r"use \.xlsx"):
        oddrows.detect(np.eye(9), "knn", top=1, clean="out.xlsm")
