"""Every pair of formats gives the same rows and values back, or a clear error.

Where there is another library than the one that oddrows uses, it writes and reads the files here.
"""

import csv
import datetime as dt
import json
import math
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import oddrows

FORMATS = ["csv", "tsv", "jsonl", "parquet", "xlsx", "npy"]
ROWS = 12
ZONE = dt.timezone(dt.timedelta(hours=2))
WORDS = [
    "# 12 Main St",
    "#1",
    "NA",
    "a,b",
    'say "x"',
    "two\nlines",
    "é東",
    "=1+1",
    "x\ty",
    "1,5 kg",
]
KINDS = {
    "float": st.floats(-1e300, 1e300),
    "integer": st.integers(-999, 999),
    "long": st.integers(2**53, 2**63 - 1),
    "code": st.integers(0, 999).map("{:05}".format),
    "words": st.sampled_from(WORDS),
    "flag": st.booleans(),
    "amount": st.decimals(-(10**8), 10**8, places=2),
    "day": st.dates(dt.date(1800, 1, 1)),
    "moment": st.datetimes(
        dt.datetime(1950, 1, 1), dt.datetime(2200, 1, 1), timezones=st.just(ZONE)
    ),
    "span": st.integers(0, 10**6).map(lambda seconds: dt.timedelta(seconds=seconds)),
}
PARSERS = {
    "float": float,
    "integer": int,
    "long": lambda cell: int(Decimal(cell)),
    "code": lambda cell: cell,
    "words": lambda cell: cell.removeprefix("'"),
    "flag": lambda cell: {"true": True, "1.0": True, "1": True}.get(str(cell).lower(), False),
    "amount": lambda cell: Decimal(str(cell)),
    "day": lambda cell: str(cell)[:10],
    "moment": lambda cell: dt.datetime.fromisoformat(str(cell)),
    "span": pd.Timedelta,
}


@st.composite
def tables(draw, kinds):
    table = {}
    for kind in draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=4, unique=True)):
        table[kind] = draw(st.lists(KINDS[kind], min_size=ROWS, max_size=ROWS))
        for row in draw(st.sets(st.integers(0, ROWS - 1), max_size=2)):
            table[kind][row] = None
    return table | {"x": [math.sin(row) + 50 * (row == 4) for row in range(ROWS)]}


def save(table, path):
    rows, kind = list(zip(*table.values(), strict=True)), path.suffix[1:]
    if kind == "parquet":
        parquet.write_table(pa.table(table), path)
    elif kind == "npy":
        np.save(path, np.array(rows, float))
    elif kind == "jsonl":
        lines = (json.dumps(dict(zip(table, row, strict=True)), default=str) for row in rows)
        path.write_text("\n".join(lines))
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [list(table), *rows]:
            as_text = ("float", "long", "day", "moment", "x")
            pairs = zip(table, row, strict=True)
            book.active.append([str(c) if k in as_text and c is not None else c for k, c in pairs])
        for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        book.save(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, "excel-tab" if kind == "tsv" else "excel").writerows([table, *rows])


def refuse(token):
    raise AssertionError(f"{token} is not JSON")


def rows_in(path):
    kind = path.suffix[1:]
    if kind == "parquet":
        return [list(row.values()) for row in parquet.read_table(path).to_pylist()]
    if kind == "npy":
        return [[None if math.isnan(one) else one for one in row] for row in np.load(path).tolist()]
    if kind == "jsonl":
        lines = path.read_text("utf-8").split("\n")
        return [list(json.loads(one, parse_constant=refuse).values()) for one in lines if one]
    if kind == "xlsx":
        return list(openpyxl.load_workbook(path).active.values)[1:]
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, "excel-tab" if kind == "tsv" else "excel"))[1:]


def meanings(table, rows):
    parsers = [PARSERS.get(kind, float) for kind in table]
    return [
        [
            None if cell in (None, "") else parse(cell)
            for parse, cell in zip(parsers, row, strict=True)
        ]
        for row in rows
    ]


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("origin", FORMATS)
@settings(max_examples=12)
@given(st.data())
def test_rows_and_values_survive(tmp_path_factory, origin, target, data):
    table = data.draw(tables(["float", "integer"] if origin == "npy" else list(KINDS)))
    folder = tmp_path_factory.mktemp("pair")
    save(table, source := folder / f"in.{origin}")
    outputs = {name: folder / f"{name}.{target}" for name in ("clean", "outliers")}
    try:
        oddrows.detect(source, "knn", k=2, top=1, columns=len(table), **outputs)
    except oddrows.InputError as error:
        assert target == "npy", error  # noqa: PT017
        assert ".npy file" in str(error)  # noqa: PT017
        assert origin == "xlsx" or not table.keys() <= {"float", "integer", "x"}  # text cells
        assert list(folder.iterdir()) == [source]
        return
    rows = meanings(table, zip(*table.values(), strict=True))
    assert meanings(table, rows_in(outputs["outliers"])) == [rows.pop(4)]
    assert meanings(table, rows_in(outputs["clean"])) == rows


UNITS = np.random.default_rng(0).integers(1001, 9999, 60).tolist()
SPELLINGS = {
    "points": (";", lambda n: f"{n:,}".replace(",", "."), 1),
    "commas": (",", lambda n: f'"{n:,}"', 1),
    "spaces": (";", lambda n: f"{n:,}".replace(",", "\u00a0"), 1),
    "euros": (";", lambda n: f"{n:,},00 €".replace(",", ".", 1), 1),
    "brackets": (",", lambda n: f"({n})", -1),
    "percent": (",", lambda n: f"{n}00%", 1),
}


@pytest.mark.parametrize("target", ["tsv", "jsonl", "parquet", "xlsx", "npy"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_output_holds_the_number_that_was_scored(tmp_path, spelling, target):
    delimiter, spell, sign = SPELLINGS[spelling]
    half = ",5" if delimiter == ";" else ".5"
    lines = (f"{spell(n)}{delimiter}{n % 97}{half}\n" for n in UNITS)
    (tmp_path / "in.csv").write_text(f"units{delimiter}price\n" + "".join(lines), "utf-8")
    result = oddrows.detect(tmp_path / "in.csv", "knn", top=0, clean=tmp_path / f"c.{target}")
    expected = [[sign * n, n % 97 + 0.5] for n in UNITS]
    assert result.table.values.tolist() == expected
    assert [list(map(float, row)) for row in rows_in(tmp_path / f"c.{target}")] == expected
    assert result.clean()["units"].to_pylist() == [sign * n for n in UNITS]


def test_junk_keeps_its_text_beside_numbers_that_are_spelled_plainly(tmp_path):
    lines = [f"{n:,};{n % 97},5\n".replace(",", ".", 1) for n in UNITS]
    (tmp_path / "in.csv").write_text("units;price\n" + "".join(lines) + "#REF!;1,5\n")
    clean = oddrows.detect(tmp_path / "in.csv", "knn", top=0).clean()
    assert clean["units"].to_pylist() == [*map(str, UNITS), "#REF!"]


def test_amounts_in_two_currencies_keep_their_signs(tmp_path):
    amounts = [f"{'$£'[n % 2]}{n}" for n in UNITS]
    (tmp_path / "in.csv").write_text("\n".join(["paid", *amounts]), "utf-8")
    assert oddrows.detect(tmp_path / "in.csv", "knn", top=0).clean()[0].to_pylist() == amounts


@pytest.mark.parametrize("memory", [None, "5MB"])
def test_a_decimal_comma_far_down_decides_for_the_rows_above(tmp_path, memory):
    top = "".join(f"{n:,}\t{n % 7}\n".replace(",", ".") for n in UNITS) * 700
    (tmp_path / "in.tsv").write_text("units\tprice\n" + top + "1.500\t2,5\n" * 9000)
    result = oddrows.detect(tmp_path / "in.tsv", "knn", top=0, memory=memory)
    assert result.table.values[:60, 0].tolist() == result.clean()[0][:60].to_pylist() == UNITS


ARROW_COLUMNS = {
    "view": (pa.array(["a", "b"], pa.string_view()), ["a", "b"]),
    "bytes": (pa.array([b"ok", b"\xff\0"], pa.binary_view()), ["ok", "base64:/wA="]),
    "half": (pa.array(np.array([0.5, 2], np.float16)), ["0.5", "2"]),
    "runs": (pa.RunEndEncodedArray.from_arrays([2], ["r"]), ["r", "r"]),
    "nanos": (
        pa.array([1, 2], pa.timestamp("ns", "Asia/Kolkata")),
        [f"1970-01-01 05:30:00.00000000{n}+05:30" for n in (1, 2)],
    ),
    "span": (
        pa.array([108_000_000_000_001, -1], "duration[ns]"),
        ["30:00:00.000000001", "-00:00:00.000000001"],
    ),
    "list": (pa.array([["x"], []], pa.list_view(pa.string())), ['["x"]', "[]"]),
    "map": (
        pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
        ['[{"key": "k", "value": 1}]', ""],
    ),
    "struct": (pa.array([{"on": dt.date(2024, 1, 2)}, None]), ['{"on": "2024-01-02"}', ""]),
    "uuid": (pa.array([bytes(16)] * 2, pa.uuid()), ["00000000-0000-0000-0000-000000000000"] * 2),
    "union": (
        pa.UnionArray.from_sparse(
            pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])]
        ),
        ["1", '"b"'],
    ),
    "interval": (
        pa.array([(1, 2, 3)] * 2, pa.month_day_nano_interval()),
        ["1 months 2 days 00:00:00.000000003"] * 2,
    ),
}


@pytest.mark.parametrize("memory", [None, "1KB"])
@pytest.mark.parametrize("name", ARROW_COLUMNS)
def test_every_arrow_type_is_handed_back(tmp_path, name, memory):
    values, texts = ARROW_COLUMNS[name]
    table = pa.table({"x": [*UNITS[:58], 10**6, 10**7], name: pa.chunked_array([values] * 30)})
    outputs = {"clean": tmp_path / "c.csv", "outliers": tmp_path / "o.parquet"}
    result = oddrows.detect(table, top=2, memory=memory, **outputs)
    assert result.clean().to_pylist() == table[:58].to_pylist()
    assert [row[1] for row in rows_in(outputs["clean"])] == texts * 29
    assert len(rows_in(outputs["outliers"])) == 2


def test_a_sheets_numbers_that_were_typed_as_text_come_out_as_scored(tmp_path):
    cells = {"units": [f"{n:,}".replace(",", ".") for n in UNITS], "price": ["1,5", "2,5"] * 30}
    save(cells, tmp_path / "in.xlsx")
    assert oddrows.detect(tmp_path / "in.xlsx", "knn", top=0).clean()[0].to_pylist() == UNITS


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_a_version_keeps_its_last_zero_and_an_amount_does_not(tmp_path, method):
    versions = ["1.1", "1.10", "1.9", "2.0"] * 10
    lines = [f"{one},{row}.10,{row % 3}.0" for row, one in enumerate(versions)]
    (tmp_path / "in.csv").write_text("\n".join(["app_version,price,release", *lines]))
    outputs = {"clean": tmp_path / "out.parquet", "marked": tmp_path / "out.xlsx"}
    oddrows.detect(tmp_path / "in.csv", method, top=0, **outputs)
    written = parquet.read_table(outputs["clean"])
    assert written["app_version"].to_pylist() == versions
    assert written.schema.types[1:] == [pa.float64(), pa.float64()]
    assert [cell.value for cell in openpyxl.load_workbook(outputs["marked"]).active[3]][:2] == [
        "1.10",
        1.1,
    ]
