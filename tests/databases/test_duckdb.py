import csv
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

import oddrows

pytestmark = pytest.mark.filterwarnings("ignore::oddrows.Notice")

ROWS = "select sin(range) as x, {} as c from range(20)"
WAITS = """
    select range as n, sin(range) as x, case range when 40 then interval 900 day
        when 70 then interval 1 month else to_minutes(600 + range * 37 % 300) end as wait
    from range(300)"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def link():
    with duckdb.connect() as link:
        yield link


def first_cell(data):
    oddrows.detect(data, top=0, clean="out.csv")
    return next(csv.DictReader(Path("out.csv").read_text().splitlines()))["c"].lstrip("'")


OWN_BYTES = [
    ("340282366920938463463374607431768211455", "uhugeint"),
    ("-170141183460469231731687303715884105727", "hugeint"),
    ("1" + "0" * 50, "bignum"),
    ("-1" + "0" * 50, "bignum"),
    ("0101", "bit"),
    ("07:10:00+05:30", "timetz"),
    ("24:00:00-03:30", "timetz"),
]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        *OWN_BYTES,
        ("word", "variant"),
        ("infinity", "date"),
        ("-infinity", "timestamp"),
        ("-infinity", "timestamptz"),
        ("99999-01-02", "date"),
        ("24:00:00", "time"),
    ],
)
def test_a_value_is_written_as_it_was_typed(link, text, kind):
    assert first_cell(link.sql(ROWS.format(f"'{text}'::{kind}"))) == text


@pytest.mark.parametrize(("text", "kind"), OWN_BYTES)
def test_an_arrow_table_of_duckdbs_own_bytes_is_read(link, text, kind):
    link.execute("set arrow_lossless_conversion = true")
    table = pa.table(link.sql(ROWS.format(f"'{text}'::{kind}")))
    assert first_cell(table) == text
    oddrows.detect(table, top=0, clean="out.parquet")
    assert link.sql("select c from 'out.parquet'").fetchall()[0] == (text,)


def test_a_damaged_type_may_be_nested_or_share_its_name(link):
    rows = link.sql(
        """select sin(range) as "a""b", {'k': ['01'::bit]::bit[1]} as c, 1 as c from range(9)"""
    )
    clean = oddrows.detect(rows, top=0).clean()
    assert clean.column_names[0] == 'a"b'
    assert list(clean.to_pylist()[0].values()) == [0, '{"k":["01"]}', 1]


@pytest.mark.parametrize("is_file", [False, True])
def test_intervals_are_judged_and_can_be_cast_back(link, is_file):
    link.sql(WAITS).write_parquet("in.parquet")
    for name in "out.csv", "out.parquet":
        result = oddrows.detect("in.parquet" if is_file else link.sql(WAITS), fixed=name)
        found = {one["row"] for one in result.findings().to_pylist() if one["column"] == "wait"}
        assert found == {41, 71}
        written = link.sql(f"select wait::interval from '{name}'").fetchall()
        assert written == link.sql(f"select wait from ({WAITS})").fetchall()
    assert result.clean()["wait"].type == pa.month_day_nano_interval()


def test_a_negative_interval_can_be_cast_back(link):
    value = "-to_microseconds(5400000001)"
    text = first_cell(link.sql(ROWS.format(value)))
    assert link.sql(f"select epoch_us('{text}'::interval)").fetchall() == [(-5400000001,)]


def test_nested_intervals_in_parquet_are_read(link):
    value = "{'id': uuid(), 'all': [interval 1 day, null], 'by': map {1: interval 2 hour}}"
    link.sql(ROWS.format(f"case when range != 1 then {value} end")).write_parquet("in.parquet")
    first, second = oddrows.detect("in.parquet", top=0).clean()["c"].to_pylist()[:2]
    assert (first["all"], first["by"]) == ([(0, 1, 0), None], [(1, (0, 0, 7200 * 10**9))])
    assert second is None


def test_an_infinite_date_is_found_as_such_and_kept(link):
    rows = """select sin(range) as x, case range when 9 then date 'infinity'
        else date '2024-01-01' + (range * 37 % 300)::int end as c from range(300)"""
    result = oddrows.detect(link.sql(rows), fixed="out.csv")
    assert [(one["row"], one["value"]) for one in result.findings().to_pylist()] == [
        (10, "infinity")
    ]
    assert "infinity" in Path("out.csv").read_text().splitlines()[10]
