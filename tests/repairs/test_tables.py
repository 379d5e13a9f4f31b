"""Formats with types, and callers' own tables."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import oddrows
from oddrows import Notice

SIZES = pa.dictionary(pa.int8(), pa.string(), ordered=True)


def test_parquet_keeps_its_types_and_codec(tmp_path, lines):
    table = pa.table(
        {
            "n": pa.array([1, -999, 3], pa.int16()),
            "x": pa.array([0.1, -999.9, 0.3], pa.float32()),
            "cost": pa.array([Decimal("1.50"), Decimal("2.50"), None], pa.decimal128(6, 2)),
            "day": [date(2024, 1, 1), date(1900, 1, 1), date(2024, 1, 3)],
            "at": pa.array([0, 10**9, 1], pa.timestamp("ns", "Europe/Berlin")),
            "size": pa.array(["S", "M", "L"]).dictionary_encode().cast(SIZES),
            "ok": [True, False, True],
            "tags": [[1], [2], [3]],
        }
    )
    parquet.write_table(table, source := tmp_path / "in.parquet", compression="zstd")
    findings = lines(
        (2, "n", "-999", "blank"),
        (None, "x", "-999.900024414062", "blank"),
        (2, "cost", "2.5", "replace", "7.1"),
        (2, "day", "1/1/1900", "replace", "1/25/2024"),
        (2, "at", "1970-01-01T00:00:01Z", "replace", "2024-01-01 01:00+01:00"),
        (2, "size", "M", "replace", "XL"),
        (2, "ok", "FALSE", "replace", "TRUE"),
        (2, "tags", "[2]", "blank"),
        (1, None, None, "drop"),
    )
    repairs = oddrows.fix(source, findings, output=(target := tmp_path / "out.parquet"))
    out = parquet.read_table(target)
    assert (repairs.replaced, repairs.blanked, repairs.dropped) == (5, 3, 1)
    assert out.schema == parquet.read_schema(source)
    assert parquet.read_metadata(target).row_group(0).column(0).compression == "ZSTD"
    assert list(out[:1].to_pylist()[0].values()) == [
        *(None, None, Decimal("7.10"), date(2024, 1, 25), datetime(2024, 1, 1, tzinfo=UTC)),
        *("XL", True, None),
    ]
    assert out[1:].drop_columns("size") == parquet.read_table(source)[2:].drop_columns("size")


@pytest.mark.parametrize(
    ("replacement", "values"),
    [("300", [300, 2]), ("2.5", [2.5, 2.0]), ("few", ["few", "2"])],
)
def test_a_type_widens_to_hold_a_replacement(lines, replacement, values):
    table = pa.table({"n": pa.array([1, 2], pa.int8())})
    with pytest.warns(Notice, match="column 'n' becomes"):
        out = oddrows.fix(table, lines((1, "n", "1", "replace", replacement)))
    assert repr(out["n"].to_pylist()) == repr(values)


def test_a_workbook_keeps_its_other_sheets(tmp_path, lines):
    book = openpyxl.Workbook()
    rows = [["x", "day", "note"], *([n + 0.5, datetime(2024, 1, n), "a"] for n in range(1, 7))]
    rows[2][0] = "12 kg"
    for row in rows:
        book.active.append(row)
    book.create_sheet("Notes").append(["hello", 3])
    book.save(tmp_path / "in.xlsx")
    findings = lines(
        (2, "x", "12 kg", "replace", "12"),
        (2, "day", "2024-01-02", "replace", "2024-03-04"),
        (2, "note", "a", "replace", "=1+1"),
        (3, "x", "3.5", "blank"),
        (6, None, None, "drop"),
    )
    oddrows.fix(tmp_path / "in.xlsx", findings, output=tmp_path / "out.xlsx")
    out = openpyxl.load_workbook(tmp_path / "out.xlsx")
    rows[2], rows[3][0] = [12, datetime(2024, 3, 4), "=1+1"], None
    assert list(map(list, out.active.values)) == rows[:-1]
    assert out.active["C3"].data_type == "s"
    assert list(out["Notes"].values) == [("hello", 3)]


def test_text_is_converted_after_its_repair(fixed, tmp_path):
    old = "x;zip\n1.234,5;01234\n#REF!;99501\n2,5;00501\n3,5;10115\n9,5;53111\n"
    changes = (2, "x", "#REF!", "blank"), (3, "x", "2,5", "replace", "7000.25")
    fixed(old, *changes, output="out.parquet")
    assert parquet.read_table(tmp_path / "out.parquet").to_pydict() == {
        "x": [1234.5, None, 7000.25, 3.5, 9.5],
        "zip": ["01234", "99501", "00501", "10115", "53111"],
    }


def test_several_files_are_one_table(tmp_path, lines):
    texts = {"a": "x,y\n1,5\n2,6\n7,3", "b": "x,y\n3,-9\n4,8\n", "c": "Y,X\n-9,3\n8,4\n"}
    paths = {name: tmp_path / f"{name}.csv" for name in texts}
    for name, text in texts.items():
        paths[name].write_text(text)
    findings = lines((4, "y", "-9", "replace", "70"), (1, None, None, "drop"))
    for second in "bc":
        oddrows.fix([paths["a"], paths[second]], findings, output=tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_text().replace('"', "") == "x,y\n2,6\n7,3\n3,70\n4,8\n"


def test_arrays(tmp_path, lines):
    array = np.array([[1, 2], [3, -999], [5, 6]], np.int32)
    replace, blank = lines((2, "c2", "-999", "replace", "4")), lines((2, "c2", "-999", "blank"))
    np.testing.assert_array_equal(
        oddrows.fix(array, replace), np.array([[1, 2], [3, 4], [5, 6]], np.int32), strict=True
    )
    expected = np.array([[1, 2], [3, np.nan], [5, 6]])
    np.testing.assert_array_equal(oddrows.fix(array, blank), expected, strict=True)
    assert oddrows.fix(np.ma.array(array), blank).tolist() == [[1, 2], [3, None], [5, 6]]
    assert array[1, 1] == -999
    np.save(tmp_path / "in.npy", array)
    oddrows.fix(tmp_path / "in.npy", blank, output=tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected)
    records = np.array([(1, "ab"), (2, "cd")], [("n", "i2"), ("word", "U2")])
    out = oddrows.fix(records, lines((1, "word", "ab", "replace", "longer")))
    assert out.tolist() == [(1, "longer"), (2, "cd")]
    assert out.dtype["n"] == np.int16


def frame(n, x, size, mixed, day, word, index):
    columns = {
        "n": n,
        "x": np.array(x, np.float32),
        "size": size,
        "mixed": np.array(mixed, object),
        "day": pd.to_datetime(day).as_unit("s"),
        "word": pd.array(word, "string"),
    }
    return pd.DataFrame(columns, pd.Index(index, name="key"))


@pytest.fixture
def frames(lines):
    days = ["2024-01-01", "1900-01-01", "2024-01-03", "2024-01-04"]
    sizes = pd.Categorical(list("SMSM"), ["S", "M"], ordered=True)
    n = np.array([2**60 + 1, -999, 3, 4])
    old = frame(n, [1, 2, 3, 4], sizes, [1.5, "?!", 2.5, 3.5], days, list("abcd"), list("pqrs"))
    new = frame(
        pd.array([2**60 + 1, None, 4], "Int64"),
        [1, 2.5, 4],
        pd.Categorical(list("SLM"), ["S", "M", "L"], ordered=True),
        [1.5, 7.0, 3.5],
        [days[0], None, days[3]],
        ["a", "z", "d"],
        list("pqt"),
    )
    findings = lines(
        (None, "n", "-999", "blank"),
        (2, "x", "2", "replace", "2.5"),
        (2, "size", "M", "replace", "L"),
        (2, "mixed", "?!", "replace", "7"),
        (2, "day", "1900-01-01", "blank"),
        (2, "word", "b", "replace", "z"),
        (4, "key", "s", "replace", "t"),
        (3, None, None, "drop"),
    )
    return old, findings, new


def test_pandas_keeps_its_index_and_types(frames):
    old, findings, new = frames
    before = old.copy()
    pd.testing.assert_frame_equal(oddrows.fix(old, findings.to_pandas()), new)
    pd.testing.assert_frame_equal(old, before)


def test_dask(frames):
    import dask
    from dask.dataframe import from_pandas

    old, findings, new = frames
    with dask.config.set({"dataframe.convert-string": False, "scheduler": "synchronous"}):
        out = oddrows.fix(from_pandas(old, 2), findings)
        pd.testing.assert_frame_equal(out.compute(), new)
        assert out.dtypes.equals(new.dtypes)


def test_polars(lines):
    kinds = {"n": pl.Int16, "size": pl.Enum(["S", "M"]), "word": pl.Categorical}
    old = pl.DataFrame({"n": [1, -9, 3], "size": list("SMS"), "word": list("abc")}, kinds)
    findings = lines(
        (2, "n", "-9", "blank"),
        (2, "size", "M", "replace", "S"),
        (2, "word", "b", "replace", "z"),
        (3, None, None, "drop"),
    )
    out = oddrows.fix(old, pl.from_arrow(findings))
    assert out.schema == old.schema
    assert out.rows() == [(1, "S", "a"), (None, "S", "z")]
