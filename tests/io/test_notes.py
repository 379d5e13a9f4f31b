"""Each program must read from our Parquet files the values that are in them."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import oddrows

SPARK = b"org.apache.spark.sql.parquet.row.metadata"
X = np.random.default_rng(0).normal(size=20)

pytestmark = pytest.mark.filterwarnings("ignore::oddrows.Notice")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def replace_first(value, replacement):
    line = {"row": [1], "column": "c", "value": value, "action": "replace"}
    lines = pd.DataFrame(line).assign(replacement=replacement)
    oddrows.fix("in.parquet", lines, output="out.parquet")


def put_noted(path, key=SPARK, named=("x", "c"), c=range(20)):
    note = json.dumps({"type": "struct", "fields": [{"name": name} for name in named]})
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table({"x": X, "c": c}, metadata={key: note, "origin": "lab"}), path)


def notes_after(data):
    oddrows.detect(data, top=0, clean="out.parquet")
    return written_notes()


def written_notes():
    return parquet.read_metadata("out.parquet").metadata.keys() - {b"ARROW:schema"}


@pytest.mark.parametrize("key", [SPARK, b"parquet.avro.schema", b"huggingface"])
def test_a_copy_of_the_schema_stays_only_while_it_holds(key):
    put_noted("in.parquet", key)
    assert notes_after("in.parquet") == {key, b"origin"}
    replace_first("0", "7")
    assert written_notes() == {key, b"origin"}
    replace_first("0", "2.5")
    assert written_notes() == {b"origin"}
    put_noted("years/year=2020/a.parquet", key)
    assert notes_after("years") == {b"origin"}
    put_noted("parts/a.parquet", key)
    put_noted("parts/b.parquet", key, c=X)
    assert (
        notes_after("parts") == notes_after(["parts/a.parquet", "parts/b.parquet"]) == {b"origin"}
    )


def test_a_spark_note_that_came_stale_is_left_out():
    put_noted("in.parquet", named=["x"])
    assert notes_after("in.parquet") == {b"origin"}


def test_a_polars_enum_gains_a_new_word():
    kind = pl.Enum(["é;1", "unused", "b"])
    pl.DataFrame({"c": pl.Series(["é;1", "b"] * 10, dtype=kind)}).write_parquet("in.parquet")
    replace_first("é;1", "München")
    column = pl.read_parquet("out.parquet")["c"]
    assert column.to_list() == ["München", "b", *["é;1", "b"] * 9]
    assert column.dtype == pl.Enum(["é;1", "unused", "b", "München"])


def test_a_full_polars_enum_gains_a_new_word():
    words = [f"w{number}" for number in range(255)]
    pl.DataFrame({"c": pl.Series(words, dtype=pl.Enum(words))}).write_parquet("in.parquet")
    replace_first("w0", "new")
    assert pl.read_parquet("out.parquet")["c"].to_list() == ["new", *words[1:]]


@pytest.mark.parametrize("data", ["in", ["in/a.parquet", "in/b.parquet"]])
def test_files_with_other_enums_keep_all_their_words(data):
    Path("in").mkdir()
    for word in "ab":
        kind = pl.Enum([word])
        columns = {"x": X, "c": [word] * 20, "many": [[word]] * 20, "same": ["s"] * 20}
        kinds = {"c": kind, "many": pl.List(kind), "same": pl.Enum(["s"])}
        pl.DataFrame(columns, schema_overrides=kinds).write_parquet(f"in/{word}.parquet")
    oddrows.detect(data, top=0, clean="out.parquet")
    written = pl.read_parquet("out.parquet")
    assert written["c"].to_list() == ["a"] * 20 + ["b"] * 20
    assert written["many"].to_list() == [["a"]] * 20 + [["b"]] * 20
    assert written["same"].dtype == pl.Enum(["s"])


@pytest.mark.parametrize(
    ("kind", "old", "replacement", "new"),
    [
        (pa.date32(), date(2024, 1, 2), "2024-01-02 07:30:00", datetime(2024, 1, 2, 7, 30)),
        (pa.decimal128(3, 1), Decimal("1.5"), "1234.567", Decimal("1234.567")),
        (pa.timestamp("ms"), datetime(2024, 1, 2), "never", "never"),
        (pa.duration("s"), pd.Timedelta(hours=30), "long", "long"),
        (pa.int8(), 1, "2.5", 2.5),
    ],
)
def test_pandas_reads_a_widened_column_as_it_is(kind, old, replacement, new):
    pd.DataFrame({"c": pd.Series([old] * 20, dtype=pd.ArrowDtype(kind))}).to_parquet("in.parquet")
    replace_first("30:00:00" if pa.types.is_duration(kind) else str(old), replacement)
    assert pd.read_parquet("out.parquet").c[0] == new


@pytest.mark.parametrize("data", ["in", ["in/0.parquet", "in/1.parquet"]])
def test_pandas_reads_files_of_two_types_as_one(data):
    Path("in").mkdir()
    for number, (scale, text) in enumerate([(1, "1.5"), (3, "1.125")]):
        column = pd.Series([Decimal(text)] * 20, dtype=pd.ArrowDtype(pa.decimal128(5, scale)))
        pd.DataFrame({"x": X, "c": column}).to_parquet(f"in/{number}.parquet")
    result = oddrows.detect(data, top=0, clean="out.parquet")
    for frame in pd.read_parquet("out.parquet"), result.clean().to_pandas():
        assert frame.c[20] == Decimal("1.125")


@pytest.mark.parametrize("names", [[0, 1], pd.MultiIndex.from_tuples([("a", "b"), ("a", "c")])])
def test_pandas_reads_a_folders_column_beside_names_that_are_no_text(names):
    Path("in/year=2020").mkdir(parents=True)
    pd.DataFrame(np.c_[X, X], columns=names).to_parquet("in/year=2020/a.parquet")
    oddrows.detect("in", top=0, clean="out.parquet")
    assert pd.read_parquet("out.parquet")["year"].tolist() == [2020] * 20


def test_a_later_file_may_have_blanks_where_the_first_may_not():
    strict = pa.schema([pa.field("x", pa.float64(), nullable=False)])
    parquet.write_table(pa.table({"x": X}, strict), "a.parquet")
    parquet.write_table(pa.table({"x": [None, *X]}), "b.parquet")
    oddrows.detect(["a.parquet", "b.parquet"], top=0, clean="out.parquet")
    assert parquet.read_table("out.parquet")["x"].to_pylist() == [*X, None, *X]
