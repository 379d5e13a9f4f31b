"""Findings that a person has edited and a spreadsheet has saved."""

from datetime import date

import openpyxl
import pytest

import oddrows
from oddrows import InputError, Notice
from oddrows.repairs.findings_file import each_line
from oddrows.repairs.same_cell import matches

TABLE = """id,day,price,town,zip
007,2024-01-25,12.50,Mnchen,01234
008,2024-02-03,-999,München,99501
009,2024-03-30,7.25,=Köln,00501
010,2024-04-05,8.00,Łódź,10115
011,2024-05-06,9.10,Bonn,53111
"""
REPAIRED = (
    TABLE.replace("12.50,Mnchen", "43.90,München")
    .replace("-999", "")
    .replace("2024-02-03", "2024-02-04")
    .replace("=Köln,00501", "Köln,00777")
)
HEADER = "row,id,column,value,action,replacement\n"
GERMAN = """Action;Row;note;ID;Column;Value;score;Replacement\r
REPLACE;3;;9;zip;501;6;777\r
Replace ;1;"a; b";7;Price;12,5;18,4;43,9\r
;;;;;;;\r
replace;1;;7;town;Mnchen;9;München\r
blank;2,0;;8;price;-999;18;\r
replace;2;;8;day;03.02.2024;9;04.02.2024\r
replace;3;;9;town;'=Köln;9;Köln\r
review;99;;1,2E+11;gone;x;1;\r
"""
AMERICAN = """row,id,column,value,why,action,replacement
1.0,7,price,12.5,a;b,replace,43.9
1,7,town,Mnchen,a;b,replace,MÃ¼nchen
2,8,price,-999,a;b,blank
2,8,day,2/3/2024,a;b,replace,2/4/2024
3,9,town,'=KÃ¶ln,a;b,replace,Köln
3,9,zip,501,a;b,replace,777
"""


@pytest.mark.parametrize(
    "content",
    [
        GERMAN.encode("cp1252"),
        f"sep=;\r\n{GERMAN}".encode("utf-8-sig"),
        GERMAN.replace(";", "\t").encode("utf-16"),
        AMERICAN.encode(),
        AMERICAN.replace(",", ", ").encode(),
        GERMAN.replace("ü", "u\u0308")
        .replace("=Kö", "=Ko\u0308")
        .replace("ln\r", "ln \r")
        .encode(),
    ],
)
def test_a_saved_file_makes_the_same_repairs(fixed, content):
    assert fixed(TABLE, content).decode() == REPAIRED


def workbook(path, *rows):
    book = openpyxl.Workbook()
    book.active.append(["my notes"])
    sheet = book.create_sheet()
    for row in [HEADER.strip().split(","), *rows]:
        sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_of_findings(tmp_path):
    (table := tmp_path / "in.csv").write_text(TABLE, "utf-8")
    findings = workbook(
        tmp_path / "findings.xlsx",
        [1, 7, "price", 12.5, "replace", 43.9],
        [1, 7, "town", "Mnchen", "replace", "München"],
        [2, 8, "price", -999, "blank"],
        [2, 8, "day", date(2024, 2, 3), "replace", date(2024, 2, 4)],
        [3, 9, "town", "'=Köln", "replace", "Köln"],
        [3, 9, "zip", 501, "replace", 777],
    )
    oddrows.fix(table, findings, output=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8") == REPAIRED


def test_a_stored_date_that_may_have_been_swapped_is_refused(tmp_path):
    (table := tmp_path / "in.csv").write_text("day,n\n25/01/2024,1\n26/01/2024,2\nsoon,3\n")
    findings = workbook(tmp_path / "f.xlsx", [3, None, "day", "soon", "replace", date(2024, 3, 4)])
    with pytest.raises(InputError, match="line 2: a spreadsheet may have swapped"):
        oddrows.fix(table, findings, output=tmp_path / "out.csv")


def test_rows_with_thousands(tmp_path):
    (path := tmp_path / "f.csv").write_text('row,action\n"1,234",drop\n"1,000",drop\n3.0,drop\n')
    assert [line.row for line in each_line(path)] == [1233, 999, 2]
    path.write_text("row;score;action\n1.234;6,5;drop\n1.000;6;drop\n")
    assert [line.row for line in each_line(path)] == [1233, 999]


@pytest.mark.parametrize(
    ("text", "cell", "is_same"),
    [
        ("12,5", " 12.50", True),
        ("0.12", "12%", True),
        ("-1234.5", "($1,234.50)", True),
        ("1234", "01234", True),
        ("01234", "1234", False),
        ("1.2E+11", "120000000000", True),
        ("1.23457E+11", "123456789012", False),
        ("1234567890123450000", "1234567890123456789", False),
        ("0.123456789", "0.1234567891234", True),
        ("0.12", "0.1234", False),
        ("TRUE", "true", True),
        ("TRUE", "false", False),
        ("1/25/2024", "2024-01-25", True),
        ("02/01/2024", "01/02/2024", False),
        ("1/5/04", "2204-01-05", False),
        ("7:10 AM", "07:10:00", True),
        ("'=a", "=a", True),
        ("germany", "Germany", False),
        (None, "N/A", True),
        (None, "0", False),
        ("0", None, False),
    ],
)
def test_matches(text, cell, is_same):
    assert matches(text, cell) == is_same


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,7,price,12.51,blank,", "line 2: price in row 1 is '12.50', and not '12.51'"),
        ("1,7,price,12.51,drop,", "line 2: price in row 1"),
        ("1,7,price,12.5,blank,\n3,8,,,drop,", "line 3: row 3 does not have the id '8': its id"),
        ("3,1.2E+11,,,drop,", "line 2: .* cut it short"),
        ("6,,,,drop,", "line 2: there is no row 6; the table has 5 rows"),
        ("0,,,,drop,", "line 2: '0' is no row number"),
        ("99999999999999999999,,,,drop,", "line 2: '9+' is no row number"),
        ("1e30,,,,drop,", "line 2: '1e30' is no row number"),
        ("1.5,,,,drop,", "line 2: '1.5' is no row number"),
        ("1,,cost,12.5,blank,", "line 2: no column 'cost'"),
        ("1,,price,12.5,delete,", "line 2: the action 'delete' is none of"),
        ("1,,price,12.5,replace, ", "line 2: replace needs a replacement"),
        ("1,,,,blank,", "line 2: blank needs a column"),
        (",,price,-999,drop,", "line 2: drop needs a row"),
        (",8,price,-999,blank,", "line 2: blank needs a row"),
        (",,price,,blank,", "line 2: blank needs a row, or the value"),
        (",,price,-99,blank,", "line 2: no cell of column 'price' holds '-99'"),
        (",,price,-999,blank,\n,,price,-999.0,replace,1", "line 3: it disagrees with line 2"),
        (",,price,-999,blank,\n,,price,-999,keep,", "line 3: it disagrees with line 2"),
        ("1,,price,12.5,blank,\n1,,price,12.5,replace,3", "line 3: it disagrees with line 2"),
        ("1,,price,12.5,blank,\n1,,price,12.5,keep,", "line 3: it disagrees with line 2"),
        ("1,,,,drop,\n1,,,,keep,", "line 3: it disagrees with line 2"),
        ("1,,price,12.5,replace,1,5", "line 2: it has 7 fields"),
        ('1,,town,Mnchen,replace,"a\n2,,,,drop,', "line 2: it has a stray quote"),
        ("1,,price,12.5,replace,1.23457E+11", "line 2: a spreadsheet may have cut"),
        ("1,,price,12.5,replace,12. Mai", "line 2: a spreadsheet seems to have made the date"),
        ("1,,town,Mnchen,replace,#NAME?", "line 2: a spreadsheet ran"),
        ("1,,town,Mnchen,replace,?ód?", "line 2: .* has lost letters of 'Łódź'"),
        ("1,,day,2024-01-25,replace,3/4/2024", "line 2: 3/4/2024 may have its day or its month"),
        ("1,,day,2024-01-25,replace,2024-02-30", "line 2: 2024-02-30 is no date"),
        ("1,,day,2024-01-25,replace,2024-02-03 10:30", "line 2: .* would have to write"),
    ],
)
def test_what_is_in_doubt_is_refused(fixed, text, message):
    with pytest.raises(InputError, match=f"findings.csv, {message}"):
        fixed(TABLE, f"{HEADER}{text}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("column,value,action\nprice,-999,blank\n", "blank needs the column 'row'"),
        ("row,column,action\n2,price,blank\n", "blank needs the column 'value'"),
        ("row,action,Action\n2,drop,keep\n", "two columns named 'action'"),
        (TABLE, "is no findings file"),
        (GERMAN.replace("43,9", "1,234"), "line 3: 1,234 may have a decimal mark"),
    ],
)
def test_a_damaged_file_is_refused(fixed, text, message):
    with pytest.raises(InputError, match=message):
        fixed(TABLE, text)


def test_a_bare_number_among_percentages_is_refused(fixed):
    with pytest.raises(InputError, match="write it with a % sign"):
        fixed("x,n\n1%,1\n2%,2\n3%,3\n", (1, "x", "1%", "replace", "5"))


def test_lines_that_agree_or_change_nothing(fixed):
    text = "1,,price,12.5,replace,3\n1,,price,12.5,replace,3.0\n1,,price,12.5,review,\n"
    with pytest.warns(Notice, match="1 line with a replacement changed nothing.*line 6"):
        out = fixed(TABLE, f"{HEADER}{text}2,,price,-999,keep,\n3,,price,7.25,,1\n")
    assert out.decode() == TABLE.replace("12.50", "3.00")
    assert fixed(TABLE, HEADER).decode() == TABLE
