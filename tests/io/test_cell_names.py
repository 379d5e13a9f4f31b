"""The `cell` of a finding, held against where the test put the value."""

import gzip
import json

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

import oddrows
from oddrows.api import findings_table

pytestmark = pytest.mark.filterwarnings("ignore::oddrows.Notice")


def prices(count=120, wrong=(7,)):
    values = np.random.default_rng(0).normal(50, 5, count).round(2)
    values[list(wrong)] = -999
    return values.tolist()


def cells(data, **options):
    lines = oddrows.detect(data, **options).findings().to_pylist()
    return [one["cell"] for one in lines if one["value"] == "-999" and one["row"]]


def save_sheet(path, name, rows, top=1, left=1):
    book = openpyxl.Workbook()
    book.active.title = name
    for number, row in enumerate(rows, top):
        for column, value in enumerate(row, left):
            book.active.cell(number, column, value)
    book.save(path)
    return path


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_line_of_a_text_file_counts(tmp_path, end):
    lines = ["Prices of May", "", "price,remark"]
    # Long enough for several chunks, of which only some have breaks in quotes.
    for row, price in enumerate(prices(9000, (0, 7, 4000, 8999))):
        lines += ["# checked", ""] if row % 1000 == 5 else []
        lines += [f'{price:g},"two', 'lines"'] if row in (3, 7, 50) else [f"{price:g},{'x' * 40}"]
    path = tmp_path / "may.csv.gz"
    path.write_bytes(gzip.compress(end.join(lines).encode(), 1))
    wanted = [f"may.csv.gz:{at}" for at, line in enumerate(lines, 1) if line.startswith("-999")]
    assert cells(path, columns=["price"]) == wanted


def test_files_are_told_apart(tmp_path):
    paths = [tmp_path / folder / "a.jsonl" for folder in "xy"]
    for path, wrong in zip(paths, (119, 0), strict=True):
        path.parent.mkdir()
        path.write_text("".join(json.dumps({"p": one}) + "\n\n" for one in prices(wrong=[wrong])))
    assert cells(paths) == [f"{paths[0]}:239", f"{paths[1]}:1"]
    assert cells([paths[0], paths[1].rename(tmp_path / "b.jsonl")]) == ["a.jsonl:239", "b.jsonl:1"]


@pytest.mark.parametrize(
    ("name", "spelled"),
    [
        ("Sales", "Sales"),
        ("Büro_1", "Büro_1"),
        ("Ann's shop", "'Ann''s shop'"),
        ("2024", "'2024'"),
        ("Q1", "'Q1'"),
        ("R1C1", "'R1C1'"),
    ],
)
def test_a_sheet_is_quoted_as_in_a_formula(tmp_path, name, spelled):
    path = save_sheet(tmp_path / "a.xlsx", name, [["price"], *zip(prices())], top=3, left=28)
    assert cells(path) == [f"{spelled}!AB11"]


def test_workbooks_are_told_apart_whatever_the_order_of_their_columns(tmp_path):
    rows = [("price", "shop"), *((price, "a") for price in prices())]
    first = save_sheet(tmp_path / "may.xlsx", "Sales", rows)
    second = save_sheet(tmp_path / "in june.xlsx", "Sales", [row[::-1] for row in rows])
    assert cells([first, second]) == ["[may.xlsx]Sales!A9", "'[in june.xlsx]Sales'!B9"]


def test_a_whole_row_is_a_range(tmp_path):
    rows = [(f"A-{row}", price) for row, price in enumerate(prices(wrong=()))]
    path = save_sheet(tmp_path / "a.xlsx", "S", [("id", "price"), *rows, rows[4]], left=2)
    lines = oddrows.detect(path, id="id").findings().to_pylist()
    assert [one["cell"] for one in lines if one["kind"] == "duplicate"] == ["S!B122:C122"]


def test_a_table_in_memory_has_no_cells():
    assert cells(pa.table({"price": prices()})) == [None]


def test_fix_and_accept_take_findings_with_and_without_the_column(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("price,shop\n" + "".join(f"{one:g},a\n" for one in prices()))
    findings = oddrows.detect(path).findings()
    assert findings.column_names[-1] == "cell"
    keeps = findings.set_column(9, "action", pa.array(["keep"] * len(findings)))
    for left_out in ([], ["cell"]):
        assert oddrows.fix(path, findings.drop_columns(left_out))["price"].null_count == 1
        assert oddrows.detect(path, accept=keeps.drop_columns(left_out)).passed


def test_lines_are_not_counted_for_a_run_without_findings(tmp_path, monkeypatch):
    monkeypatch.delattr(findings_table, "CellNames")
    path = tmp_path / "a.csv"
    path.write_text("price\n" + "".join(f"{one:g}\n" for one in prices()))
    assert oddrows.detect(path, fixed=tmp_path / "b.csv").repairs.blanked == 1


def test_a_file_of_a_partitioned_folder_is_named(tmp_path):
    for year, wrong in ((2023, ()), (2024, (7,))):
        (path := tmp_path / f"year={year}" / "part.csv").parent.mkdir()
        path.write_text("price\n" + "".join(f"{one:g}\n" for one in prices(wrong=wrong)))
    assert cells(tmp_path) == [f"{path}:9"]
