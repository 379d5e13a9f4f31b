"""Marked workbooks and findings as xlsx, as openpyxl reads them and beside XlsxWriter's XML."""

import io
import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
import xlsxwriter

import oddrows
from oddrows.api import marking
from oddrows.io.xlsx import writer
from oddrows.io.xlsx.marks import marked_copy
from oddrows.io.xlsx.package import Package
from tests.generate import zipped

pytestmark = pytest.mark.filterwarnings("ignore::oddrows.Notice")

RED, YELLOW = "FFFFC7CE", "FFFFEB9C"
SHEET = "xl/worksheets/sheet1.xml"


def orders(wrong=(7,)):
    prices = np.random.default_rng(0).normal(50, 5, 120).round(2)
    prices[list(wrong)] = -999
    return [[f"{row:05}", price] for row, price in enumerate(prices.tolist())]


def workbook(rows, extras=lambda book, sheet: None):
    """The header is in B3:C3."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet, money = book.add_worksheet("Sales"), book.add_format({"num_format": "0.00 €"})
        dark = book.add_format({"font_color": "white", "bg_color": "navy", "bold": True})
        sheet.write_row("B3", ["id", "price"], dark)
        for number, row in enumerate(rows, 3):
            sheet.write_row(number, 1, row, money)
        extras(book, sheet)
    return content.getvalue()


def parts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_notes(content, notes):
    colours = {}
    for row, column in notes:
        colours.setdefault(row, {})[column] = b"FFC7CE"
    return marked_copy(Package(content), "Sales", colours, notes, False)


def opened(content):
    return openpyxl.load_workbook(io.BytesIO(content)).worksheets[0]


def colours(sheet):
    fills = {cell.coordinate: cell.fill.fgColor.rgb for row in sheet for cell in row}
    return {name: fill for name, fill in fills.items() if fill in (RED, YELLOW)}


def notes(sheet):
    return {cell.coordinate: cell.comment.text for row in sheet for cell in row if cell.comment}


def outline(text):
    return [(one.tag, sorted(one.attrib)) for one in ElementTree.fromstring(text).iter()]


@pytest.fixture
def mark(tmp_path):
    def run(content, name="in.xlsx", out="out.xlsx", **options):
        (tmp_path / name).write_bytes(content)
        oddrows.detect(tmp_path / name, marked=tmp_path / out, **options)
        return (tmp_path / out).read_bytes()

    return run


def test_the_workbook_is_the_users_own(mark):
    def extras(book, sheet):
        sheet.write_comment("B5", "Ask Ann")
        other = book.add_worksheet("Sums")
        other.write_formula("A1", "=SUM(Sales!C:C)")
        other.write_comment("A1", "All of May")

    rows = orders()
    before = workbook([*rows, rows[2]], extras)
    after = mark(before, id="id")
    sheet, old, new = opened(after), parts(before), parts(after)
    assert colours(sheet) == {"C11": RED, "B124": YELLOW, "C124": YELLOW}
    assert notes(sheet).keys() == {"B5", "C11", "B124"}
    assert notes(sheet)["B5"] == "Ask Ann"
    assert re.fullmatch(r"price is -999.*\nRepair: blank", notes(sheet)["C11"])
    assert notes(sheet)["B124"].startswith("Whole row: it repeats row 6 in")
    assert sheet["C11"].number_format == "0.00 €"
    assert list(sheet.values) == list(opened(before).values)
    changed = {name for name in new if new[name] != old.get(name)}
    assert changed == {SHEET, "xl/styles.xml", "xl/comments1.xml", "xl/drawings/vmlDrawing1.vml"}


def test_a_workbook_without_findings_keeps_its_bytes(mark):
    before = workbook(orders(wrong=()))
    assert mark(before) == before


def test_the_xml_is_laid_out_as_xlsxwriter_lays_it_out():
    def extras(book, sheet):
        sheet.add_table("B3:C123", {"columns": [{"header": "id"}, {"header": "price"}]})
        sheet.conditional_format("C4:C9", {"type": "data_bar", "data_bar_2010": True})

    def noted(book, sheet):
        extras(book, sheet)
        sheet.write_comment("C11", " why ")

    ours = parts(with_notes(workbook(orders(), extras), {(10, 2): " why "}))
    theirs = parts(workbook(orders(), noted))
    assert ours.keys() == theirs.keys()
    for name in (SHEET, "xl/comments1.xml", "xl/drawings/vmlDrawing1.vml"):
        assert outline(ours[name]) == outline(theirs[name])
    for name, key in [
        ("[Content_Types].xml", rb'ContentType="(.*?)"'),
        ("xl/worksheets/_rels/sheet1.xml.rels", rb'Type="(.*?)" Target="(.*?)"'),
    ]:
        assert set(re.findall(key, ours[name])) == set(re.findall(key, theirs[name]))
    for listing in ElementTree.fromstring(ours["xl/styles.xml"]):
        assert int(listing.get("count")) == len(listing)


def test_no_two_drawings_share_ids():
    def extras(book, sheet):
        sheet.insert_button("F1", {"caption": "Go"})
        book.add_worksheet().write_comment("A1", "other")

    many = {(row, column): "why" for row in range(3, 123) for column in range(9)}
    new = parts(with_notes(workbook(orders(), extras), many))
    claimed, ids = [], []
    for text in (text for name, text in new.items() if name.endswith(".vml")):
        blocks = list(map(int, re.search(rb'data="(.*?)"', text)[1].split(b",")))
        own = list(map(int, re.findall(rb'id="_x0000_s(\d+)', text)))
        assert {one // 1024 for one in own} <= set(blocks)
        claimed, ids = claimed + blocks, ids + own
    assert len(set(claimed)) == len(claimed)
    assert len(set(ids)) == len(many) + 2
    assert new[SHEET].count(b"<legacyDrawing") == 1


def test_a_note_continues_the_users_own_and_only_once():
    book, content = openpyxl.load_workbook(io.BytesIO(workbook(orders()))), io.BytesIO()
    book.active["C11"].comment = openpyxl.comments.Comment("Ask Ann", "Bo")
    book.save(content)
    ours = {(10, 2): "<b> & \x01", (11, 2): "new"}
    sheet = opened(with_notes(with_notes(content.getvalue(), ours), ours))
    assert notes(sheet) == {"C11": "Ask Ann\n\noddrows: <b> & _x0001_", "C12": "new"}
    assert (sheet["C11"].comment.author, sheet["C12"].comment.author) == ("Bo", "oddrows")


def test_a_note_steps_aside_for_a_thread():
    old = parts(workbook(orders(), lambda book, sheet: sheet.write_comment("C11", "[Thread]")))
    old["xl/threads.xml"] = b'<ThreadedComments><threadedComment ref="C11"/></ThreadedComments>'
    links = "xl/worksheets/_rels/sheet1.xml.rels"
    link = b'<Relationship Id="t" Type="x/threadedComment" Target="../threads.xml"/></'
    old[links] = old[links].replace(b"</", link)
    sheet = opened(with_notes(zipped(old), {(10, 2): "why"}))
    assert notes(sheet) == {"C11": "[Thread]", "D11": "C11: why"}


def test_an_absent_cell_keeps_its_columns_style_and_white_text_turns_dark():
    def extras(book, sheet):
        sheet.set_column("A:A", 9, book.add_format({"italic": True}))

    sheet = opened(with_notes(workbook(orders(), extras), {(2, 2): "a", (4, 0): "b", (4, 5): "c"}))
    assert colours(sheet) == {"C3": RED, "A5": RED, "F5": RED}
    assert (sheet["A5"].font.i, sheet["F5"].font.i) == (True, False)
    assert (sheet["C3"].font.b, sheet["C3"].font.color) == (True, None)


@pytest.mark.filterwarnings("ignore:Workbook contains no default style")
def test_a_sheet_with_prefixes_and_no_styles():
    old = parts(workbook(orders()))
    del old["xl/styles.xml"]
    for name in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
        old[name] = re.sub(rb"<[^<]*styles.xml[^>]*>", b"", old[name])
    text = re.sub(rb' s="\d+"', b"", old[SHEET]).replace(b"xmlns=", b"xmlns:x=")
    old[SHEET] = re.sub(rb"(</?)(?=\w)", rb"\1x:", text)
    new = with_notes(zipped(old), {(10, 2): "why"})
    assert (colours(opened(new)), notes(opened(new))) == ({"C11": RED}, {"C11": "why"})
    assert b"<x:legacyDrawing" in parts(new)[SHEET]


def test_findings_about_a_column_are_on_its_header(tmp_path):
    model = oddrows.detect(pa.table({"price": [row[1] for row in orders(wrong=())]})).model
    (tmp_path / "in.xlsx").write_bytes(workbook([[key, 100 * one] for key, one in orders(())]))
    oddrows.check(model, tmp_path / "in.xlsx", marked=tmp_path / "out.xlsx")
    assert "Whole column: price" in notes(opened((tmp_path / "out.xlsx").read_bytes()))["C3"]


def test_macros_stay_only_in_xlsm(mark):
    before = zipped(parts(workbook(orders())) | {"xl/vbaProject.bin": b"code"})
    kept = parts(mark(before, "in.xlsm", "out.xlsm"))
    assert b"macroEnabled" in kept["[Content_Types].xml"]
    assert kept["xl/vbaProject.bin"] == b"code"
    with pytest.warns(oddrows.Notice, match="macros are not copied"):
        assert "xl/vbaProject.bin" not in parts(mark(before, "in.xlsm"))


def test_text_becomes_a_new_workbook(mark):
    rows = [[*row, "=1+1"] for row in orders(wrong=())]
    rows[7][1], rows[0][2], rows[1][2] = "#REF!", "{=A1}", "<r>&</r>"
    text = "id,price,=note\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    after = mark(text.encode(), "in.csv", columns=["price"])
    sheet = opened(after)
    assert list(map(list, sheet.values)) == [["id", "price", "=note"], *rows]
    assert b"<f" not in parts(after)[SHEET]
    assert (sheet.freeze_panes, colours(sheet)) == ("A2", {"B9": RED})


def test_only_the_strongest_findings_have_notes(mark, monkeypatch):
    monkeypatch.setattr(marking, "_MOST_NOTES", 2)
    rows = orders(wrong=(50, 60))
    with pytest.warns(oddrows.Notice, match="all 3 findings are coloured, but only the 2"):
        sheet = opened(mark(workbook([rows[0], *rows]), id="id"))
    assert colours(sheet).keys() == {"B5", "C5", "C55", "C65"}
    assert notes(sheet).keys() == {"C55", "C65"}


def test_refusals(mark, monkeypatch, tmp_path):
    text = b"price\n" + b"".join(b"%g\n" % row[1] for row in orders())
    with pytest.raises(oddrows.InputError, match=r"name it \.xlsx or \.xlsm"):
        mark(text, "in.csv", "out.csv")
    monkeypatch.setattr(writer, "_MOST_ROWS", 120)
    with pytest.raises(oddrows.InputError, match=r"holds 120 rows.*in place of --marked"):
        mark(text, "in.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_findings_in_xlsx_are_ready_for_review(tmp_path):
    data, path = tmp_path / "in.xlsx", tmp_path / "findings.xlsx"
    data.write_bytes(workbook(orders()))
    oddrows.detect(data, findings=path)
    book = openpyxl.load_workbook(path)
    sheet, (rule,) = book.active, book.active.data_validations.dataValidation
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", f"A1:L{sheet.max_row}")
    assert (sheet["J1"].value, rule.formula1) == ("action", '"replace,blank,drop,review,keep"')
    assert "J2" in rule.sqref
    assert sheet.column_dimensions["I"].width > 40 > sheet.column_dimensions["A"].width
    sheet["J2"], sheet["K2"] = "replace", 51.5
    book.save(path)
    assert oddrows.fix(data, path)["price"][7].as_py() == 51.5
