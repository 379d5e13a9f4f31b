"""What a sheet shows is what is read: early dates, merged ranges, and results of formulas."""

import io
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from oddrows import InputError, Notice
from oddrows.io.file import File
from oddrows.io.xlsx.reader import Workbook
from oddrows.tables.source import ReadOptions

DAYS = [date(1, 1, 1), date(1870, 5, 6), date(1899, 12, 29), date(1900, 1, 2), date(1900, 2, 28)]
DAYS += [date(1900, 3, 1), date(1903, 12, 31), date(1904, 1, 1), date(2024, 2, 29)]


def read(content):
    source = Workbook(File(None, content.getvalue()), ReadOptions(header=True))
    return next(source.batches(range(len(source.names)))).to_pydict()


def by_openpyxl(rows, pattern=None, merged=(), is_1904=False):
    book, content = openpyxl.Workbook(), io.BytesIO()
    if is_1904:
        book.epoch = CALENDAR_MAC_1904
    for row in rows:
        book.active.append(row)
    for cell in book.active["A"] if pattern else ():
        cell.number_format = pattern
    for area in merged:
        book.active.merge_cells(area)
    book.save(content)
    return content


def by_xlsxwriter(rows, more=lambda sheet: None, is_1904=False):
    content = io.BytesIO()
    options = {"default_date_format": "d mmm yyyy", "date_1904": is_1904}
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        more(sheet)
    return content


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("write", [by_openpyxl, by_xlsxwriter])
def test_early_dates_are_those_that_were_written(write, is_1904):
    assert read(write([["day"], *zip(DAYS)], is_1904=is_1904)) == {"day": DAYS}
    moments = [datetime(1850, 7, 1, 18, 30, 5), datetime(1899, 12, 1), datetime(1990, 1, 1, 6)]
    assert read(write([["at"], *zip(moments)], is_1904=is_1904)) == {"at": moments}


def test_a_date_before_1900_is_noticed():
    with pytest.warns(Notice, match="3 dates before 1900"):
        read(by_openpyxl([["day"], *zip(DAYS)]))


def test_a_count_of_days_that_is_no_date_is_not_made_one():
    content = by_openpyxl([["day"], [-9_999_999], [60], [61]], "yyyy-mm-dd")
    assert read(content) == {"day": ["-9999999", "1900-02-29", "1900-03-01"]}


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize("pattern", ["h:mm", "hh:mm:ss", "[h]:mm", '[Red]h:mm" daily"', "mm:ss"])
def test_times_below_zero_or_above_a_day_are_durations(pattern, is_1904):
    hours = [-6, 3, -30, 0, 36]
    content = by_openpyxl([["took"], *([one / 24] for one in hours)], pattern, is_1904=is_1904)
    assert read(content) == {"took": [timedelta(hours=one) for one in hours]}


def test_times_of_day_stay_so():
    assert read(by_openpyxl([["at"], [0], [0.25]], "h:mm")) == {"at": [time(0), time(6)]}


def test_a_merged_range_gives_its_value_to_each_row():
    rows = [
        ["shop", "am", "pm"],
        ["A", 1, 2],
        [None, "shut", None],
        [None, None, None],
        [None, 5, 6],
        [None, 7, 8],
        ["A footnote", None, None],
    ]
    assert read(by_openpyxl(rows, merged=["A2:A5", "B3:C3", "A7:C7"])) == {
        "shop": ["A", "A", "A", None, "A footnote"],
        "am": ["1", "shut", "5", "7", None],
        "pm": ["2", "shut", "6", "8", None],
    }


def test_a_merged_header_is_no_value():
    content = by_openpyxl([["shop", "x"], [None, 1], ["B", 2]], merged=["A1:A2"])
    assert read(content)["shop"] == [None, "B"]


@pytest.mark.parametrize("write", [by_openpyxl, by_xlsxwriter])
def test_formulas_that_were_never_calculated_are_blank(write):
    with pytest.warns(Notice, match="2 formulas with no calculated result, read as blank, from B2"):
        table = read(write([["x", "twice"], [0, "=2*A2"], [4, "=2*A3"], [0, 0]]))
    assert table == {"x": [0, 4, 0], "twice": [None, None, 0]}


def test_results_that_were_given_are_read_and_an_array_without_any_is_blank():
    def formulas(sheet):
        sheet.write_formula("B2", "=2*A2", None, 0)
        sheet.write_formula("B3", "=2*A3", None, 8)
        sheet.write_array_formula("C2:C3", "{=3*A2:A3}")

    table = read(by_xlsxwriter([["x", "twice", "thrice"], [0], [4]], formulas))
    assert table == {"x": [0, 4], "twice": [0, 8], "thrice": [None, None]}


def test_a_duration_beyond_any_calendar_is_bad_input():
    with pytest.raises(InputError, match="cannot read"):
        read(by_openpyxl([["took"], [1e12]], "[h]:mm"))
