import json
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from ipaddress import ip_address

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import oddrows
from oddrows.io.opening import open_input
from oddrows.tables.source import ReadOptions

NOON, NOON_TEXT = datetime(2024, 1, 2, 12), "2024-01-02T12:00:00"
EAST = timezone(timedelta(hours=2))


def column_of(data):
    source = open_input(data, ReadOptions())
    return pa.concat_tables(source.batches(range(len(source.names)))).columns[-1]


def in_a_frame(values):
    return pd.DataFrame({"c": pd.Series(values, dtype=object)})


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([NOON, 45320, 1.5], [NOON_TEXT, "45320", "1.5"]),
        ([date(2024, 1, 1), NOON], ["2024-01-01", NOON_TEXT]),
        ([date(2024, 1, 1), 7], ["2024-01-01", "7"]),
        ([NOON, NOON.replace(tzinfo=EAST)], [NOON_TEXT, f"{NOON_TEXT}+02:00"]),
        (
            [NOON.replace(tzinfo=UTC), NOON.replace(tzinfo=EAST)],
            [f"{NOON_TEXT}+00:00", f"{NOON_TEXT}+02:00"],
        ),
        ([NOON, pd.Timestamp(NOON) + pd.Timedelta(1)], [NOON_TEXT, f"{NOON_TEXT}.000000001"]),
        ([timedelta(hours=30), 5], ["30:00:00", "5"]),
        ([pd.Timedelta(1)], ["0 days 00:00:00.000000001"]),
        ([time(7), 5], ["07:00:00", "5"]),
        ([time(7, tzinfo=EAST)], ["07:00:00+02:00"]),
        ([1.5, True], ["1.5", "true"]),
        ([1.5, np.int64(2**53 + 1)], ["1.5", "9007199254740993"]),
        ([np.float32(0.1), 0.2], ["0.1", "0.2"]),
        (["é", b"\xff"], ["é", "base64:/w=="]),
        (["a", 1, np.nan, pd.NA, pd.NaT, None], ["a", "1", None, None, None, None]),
        ([Decimal("1.0"), Decimal("inf")], ["1.0", "Infinity"]),
        ([1, ip_address("10.0.0.0")], ["1", "10.0.0.0"]),
        ([[NOON, 4]], [f'["{NOON_TEXT}", 4]']),
        ([{"a": 1.5}, {"a": True}], ['{"a": 1.5}', '{"a": true}']),
        ([{"a": 1}, {"b": 2}], ['{"a": 1}', '{"b": 2}']),
    ],
    ids=str,
)
def test_unlike_objects_keep_their_values_as_text(values, texts):
    assert column_of(in_a_frame(values)).to_pylist() == texts
    assert column_of(in_a_frame(values[::-1])).to_pylist() == texts[::-1]


@pytest.mark.parametrize(
    "values",
    [
        [1, 2.5],
        [np.int8(1), 1000],
        [np.float64(0.1), 2],
        [Decimal("1.25"), 2],
        [True, np.False_],
        ["a", np.str_("b")],
        [b"\xff"],
        [NOON, pd.Timestamp("2024-05-06")],
        [NOON.replace(tzinfo=EAST)],
        [date(2024, 1, 1)],
        [timedelta(1), pd.Timedelta(hours=2)],
        [[1, 2], []],
        [{"a": 1, "b": ["x"]}, {"a": None, "b": []}],
    ],
    ids=str,
)
def test_like_objects_keep_their_type(values):
    assert column_of(in_a_frame([*values, np.nan, pd.NA])).to_pylist() == [*values, None, None]


@pytest.mark.parametrize(
    "holder",
    [
        lambda values: np.array(values, object),
        lambda values: pd.Series(values, dtype="category", name="c"),
        lambda values: pd.DataFrame({"x": [1, 2]}, index=pd.Index(values, dtype=object)),
        lambda values: pl.Series("c", values, dtype=pl.Object),
    ],
    ids=["numpy", "categories", "index", "polars"],
)
def test_objects_are_read_alike_wherever_they_are_held(holder):
    assert column_of(holder([NOON, 45320])).to_pylist() == [NOON_TEXT, "45320"]


@pytest.mark.parametrize("serial", [45320, 45320.5])
def test_a_number_among_dates_is_found_and_kept(tmp_path, serial):
    draw = np.random.default_rng(0)
    days = [NOON + timedelta(int(one)) for one in draw.integers(0, 90, 200)]
    days[50] = serial
    frame = in_a_frame(days).assign(x=draw.normal(size=200))
    result = oddrows.detect(frame, fixed=tmp_path / "out.jsonl")
    assert result.findings().query("column == 'c'").value.tolist() == [str(serial)]
    assert result.fixed().c.tolist() == days
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[50])["c"] == str(serial)


def test_a_float_among_decimal_commas_keeps_its_size():
    frame = in_a_frame([1.234, *(f"{n},5" for n in range(9))])
    assert oddrows.detect(frame, "knn", k=2, columns="c").table.values[0, 0] == 1.234


def test_a_long_id_in_a_list_of_rows_is_not_rounded():
    assert column_of([[0.5, 2**60 + 1], [1e300, 7]]).to_pylist() == [2**60 + 1, 7]
