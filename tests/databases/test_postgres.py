import json
import signal
import subprocess
import sys
import traceback
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import oddrows
from oddrows import InputError
from oddrows.io.databases import stream
from oddrows.io.opening import open_input
from oddrows.tables.source import ReadOptions

ALL = "select * from orders"
UUID = "0a0b0c0d-0000-4000-8000-000000000001"
# Each with its SQL, and the value that it becomes.
VALUES = [
    ("12345678901234567890.125", Decimal("12345678901234567890.125")),
    ("1e40", "1" + "0" * 40),
    ("'NaN'::numeric", "NaN"),
    ("12.5::money", Decimal("12.50")),
    ("0.1::float8 + 0.2", 0.1 + 0.2),
    ("9007199254740993", 9007199254740993),
    ("4000000000::oid", "4000000000"),
    ("7::positive", 7),
    ("2.5::amount", Decimal("2.5")),
    ("true", True),
    ("null", None),
    ("null::numeric", None),
    ("null::interval", None),
    ("'é'::char(3)", "é  "),
    ("'\\xff'::bytea", b"\xff"),
    (f"'{UUID}'::uuid", UUID),
    ("""'{"a": [1]}'::json""", '{"a": [1]}'),
    ("""'{"a":1}'::jsonb""", '{"a": 1}'),
    ("'glad'::mood", "glad"),
    ("array[[1, 2], [3, null]]", "[[1,2],[3,null]]"),
    ("array['glad'::mood]", '["glad"]'),
    ("row(1, 'a')", "(1,a)"),
    ("'10.0.0.0/8'::cidr", "10.0.0.0/8"),
    ("'10.0.0.1'::inet", "10.0.0.1"),
    ("'10.0.0.1/8'::inet", "10.0.0.1/8"),
    ("'::1'::host", "::1"),
    ("null::inet", None),
    ("array['10.0.0.1'::inet]", '["10.0.0.1"]'),
    ("row(null, null)", "(,)"),
    ("B'0101'", "0101"),
    ("'orders'::regclass", "orders"),
    ("'a'::\"char\"", "a"),
    ("""'<?xml version="1.0"?><a/>'::xml""", "<a/>"),
    ("int4range(1, 5)", "[1,5)"),
    ("interval '2 days -01:00:00.000001'", timedelta(hours=47, microseconds=-1)),
    ("interval '-1 day'", timedelta(-1)),
    ("interval '0'", timedelta()),
    ("interval '3000000 hours'", timedelta(hours=3e6)),
    ("interval '1 month 2 days'", "1 mon 2 days"),
    ("date '2024-02-01'", date(2024, 2, 1)),
    ("date 'infinity'", "infinity"),
    ("date '0044-03-15 BC'", "0044-03-15 BC"),
    ("time '07:10:05.25'", time(7, 10, 5, 250_000)),
    ("time '24:00'", "24:00:00"),
    ("timetz '07:10+02'", "07:10:00+02"),
    ("timestamp '2024-02-01 07:10:00.5'", datetime(2024, 2, 1, 7, 10, 0, 500_000)),
    ("timestamp '-infinity'", "-infinity"),
    ("timestamptz '2024-02-01 07:10'", datetime(2024, 2, 1, 1, 40, tzinfo=UTC)),
    ("timestamptz 'infinity'", "infinity"),
]


def rows_of(address, sql):
    source = open_input(address, ReadOptions(sql=sql))
    return pa.concat_tables(source.batches(range(len(source.names))))


def error_of(data, **keywords):
    """The message, and all that a traceback could show of the errors behind it."""
    with pytest.raises(InputError) as caught:
        oddrows.detect(data, **keywords)
    assert caught.value.__context__ is None
    assert "\n" not in str(caught.value)
    return "".join(traceback.format_exception_only(caught.value))


def test_a_query_scores_as_in_sqlite(server, shop):
    theirs, ours = (oddrows.detect(one, sql=f"{ALL} order by 1") for one in (shop, server.address))
    assert ours.ranking().tolist() == [40]
    assert ours.scores == pytest.approx(theirs.scores)
    assert ours.outliers()["price"].to_pylist() == [Decimal("50000.25")]


def test_every_type_keeps_its_value(server):
    server.run(
        "create type mood as enum ('glad')",
        "create domain positive as int check (value > 0)",
        "create domain host as inet",
        "create domain amount as numeric",
        f"alter user {server.user} set timezone = 'Asia/Kolkata'",
        f"alter user {server.user} set datestyle = 'German'",
        f"alter user {server.user} set intervalstyle = 'iso_8601'",
    )
    sql = f"select {', '.join(one for one, _ in VALUES)} from orders"
    row = rows_of(server.address, sql).to_pylist()[0].values()
    assert [(one, value) for (one, _), value in zip(VALUES, row, strict=True)] == VALUES


def test_a_late_value_that_fits_no_type_is_found(server, monkeypatch):
    monkeypatch.setattr(stream, "PIECE_BYTES", 1000)
    sql = """
        select weight, case order_id when 280 then 'Infinity' else weight::numeric end as amount,
            case order_id when 290 then 'infinity'
            else timestamptz '2024-01-01' + order_id * interval '1 hour' end as placed
        from orders order by order_id"""
    result = oddrows.detect(server.address, sql=sql)
    cells = {(one["row"], one["value"]) for one in result.findings().to_pylist()}
    assert cells >= {(280, "Infinity"), (290, "infinity")}
    roles = {one.name: one.role for one in result.columns}
    assert (roles["amount"], roles["placed"]) == ("measurement", "date")


def test_one_interval_with_months_leaves_its_column_checked(server):
    sql = """
        select weight, case order_id when 41 then interval '900 days' when 71 then '1 month'
            when 90 then '2 days' when 91 then '1 day -00:00:00.5'
            else (order_id * 37 % 300) * interval '13 minutes' end as wait
        from orders order by order_id"""
    result = oddrows.detect(server.address, sql=sql)
    assert {one["row"] for one in result.findings().to_pylist()} == {41, 71}
    texts = ", ".join(f"'{one}'" for one in result.fixed()["wait"].to_pylist())
    same = f"select array[{texts}]::interval[] = array(select wait from ({sql}) as own)"
    assert server.run(same) == [(True,)]


def test_the_padding_of_a_char_is_no_finding_and_hinders_no_repair(server):
    sql = """
        select weight, (case when order_id = 9 then 'N/A' when order_id = 10 then 'Rome'
            else (array['Berlin', 'Lisbon'])[order_id % 2 + 1] end)::char(6) as city
        from orders order by order_id"""
    result = oddrows.detect(server.address, sql=sql)
    assert result.fixed()["city"][9].as_py() == "Rome  "
    line = {
        "row": 10,
        "column": "city",
        "value": "Rome",
        "action": "replace",
        "replacement": "Roma",
    }
    fixed = oddrows.fix(server.address, pa.Table.from_pylist([line]), sql=sql)
    assert fixed["city"][9].as_py() == "Roma"


def test_the_query_keeps_its_order_and_its_names(server, orders):
    sql = r"""select price::float8, 1 as price, $x$;$x$ || E'\';' as "a;" /* /* */ ; */
        from orders order by 1 desc; -- ;"""
    table = rows_of(server.address, sql)
    assert table.column_names == ["price", "price.2", "a;"]
    assert table["price"].to_pylist() == sorted((row[1] for row in orders), reverse=True)


def test_the_query_runs_once(run, server):
    # A session's setting is the one thing that a read-only query can count in.
    turn = (
        "set_config('my.n', (coalesce(current_setting('my.n', true), '0')::int + 1)::text, false)"
    )
    sql = f"select {turn}::int as turn, random() as x from orders"
    result = oddrows.detect(server.address, "knn", sql=sql, top=3, columns="x", clean="clean.csv")
    kept = ~result.is_outlier
    assert result.clean()["turn"].to_pylist() == [n + 1 for n in range(300) if kept[n]]
    assert result.clean()["x"].to_pylist() == result.table.values[kept, 0].tolist()
    assert Path("clean.csv").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "sql",
    [
        "delete from orders returning *",
        "with gone as (delete from orders returning *) select * from gone",
        "with one as (select 1) delete from orders returning *",
        "select * into copied from orders",
        "select wipe()",
        "select 1; commit; delete from orders",
    ],
)
def test_only_one_reading_query_is_run(server, sql):
    server.run("create function wipe() returns int as 'delete from orders; select 1' language sql")
    assert "--sql takes one query that only reads" in error_of(server.address, sql=sql)
    assert server.run("select count(*), to_regclass('copied')::text from orders") == [(300, None)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("select * from sales", 'relation "sales" does not exist\n'),
        (f"{ALL} where false", "the query gave none"),
        ("select 1 / (n - 90000) from generate_series(1, 99999) n", "division by zero\n"),
        (None, "--sql"),
    ],
)
def test_errors_name_their_cause(server, sql, message):
    shown = error_of(server.address, sql=sql)
    assert message in shown
    assert f"postgresql://{server.user}@{server.place}" in shown


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://{user}:{encoded}@{place}?sslmode=disable",
        "postgres://{user}@{place}?password={encoded}&sslmode=disable",
        "postgresql+psycopg://{user}@{place}?sslmode=disable&p%61ssword={encoded}&sslpassword=Tr0ub",
    ],
)
def test_no_output_holds_the_password(run, server, form):
    address = form.format(user=server.user, encoded=server.encoded, place=server.place)
    outputs = "--report", "report.html", "--save-model", "model", "--findings", "findings.csv"
    outcome = run("detect", address, "--sql", ALL, "--json", *outputs)
    assert json.loads(outcome.stdout)["rows"] == 300
    run("cluster", address, "--sql", f"{ALL} limit 30", "--clusters", 2, "--report", "other.html")
    with zipfile.ZipFile("model") as model:
        parts = [model.read(name).decode("latin-1") for name in model.namelist()]
    result = oddrows.detect(address, sql=ALL)
    pages = [Path(name).read_text("utf-8") for name in ("report.html", "other.html")]
    assert all(f"{server.user}@{server.place}?sslmode=disable" in page for page in pages)
    texts = [outcome.output, Path("findings.csv").read_text(), repr(result), result._repr_html_()]
    assert not any("Tr0ub" in text for text in [*texts, *parts, *pages, repr(result.model)])


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("postgresql://{user}:Tr0ub@{place}", "password authentication failed"),
        ("postgresql://{user}@{place}?password=Tr0ub", "password authentication failed"),
        ("postgresql://{user}:Tr0ub%zz@{place}", "percent-encode"),
        ("postgresql://{user}:Tr0ub x@{place}", "percent-encode"),
        ("postgresql://{user}@{place}?password=x&Tr0ub=y", "percent-encode"),
        ("postgresql://{user}:Tr%30ub@{place}?sslmode=Tr0ub", 'sslmode value: "***"'),
    ],
)
def test_no_error_of_the_driver_holds_the_password(server, form, message):
    shown = error_of(form.format(user=server.user, place=server.place), sql=ALL)
    assert message in shown
    assert "Tr0ub" not in shown


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_query_on_the_server_too(server, ctrl_c_is_heard, number):
    def wait_until_sleeping(count):
        asking = "select count(*) from pg_stat_activity where usename = user and wait_event = "
        assert any(server.run(asking + "'PgSleep'") == [(count,)] for _ in range(1500))

    start = [sys.executable, "-c", "from oddrows.cli import main; main()"]
    with subprocess.Popen(
        [*start, "detect", server.address, "--sql", "select pg_sleep(600)"]
    ) as job:
        try:
            wait_until_sleeping(1)
            job.send_signal(number)
            assert job.wait(60) == 130
        finally:
            job.kill()
    wait_until_sleeping(0)


@pytest.fixture
def no_driver(monkeypatch):
    """Nothing can connect."""
    monkeypatch.setitem(sys.modules, "adbc_driver_postgresql.dbapi", None)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("postgresql://ann:Tr0ub@127.0.0.1/shop", "extra, [postgresql]"),
        ("postgresql://ann:Tr0ub@[::1]:5432,127.0.0.1/shop", "extra, [postgresql]"),
        ("postgresql:///shop", "extra, [postgresql]"),
        ("postgresql://ann:x@Tr0ub@127.0.0.1/shop", "percent-encode"),
        ("postgresql://ann:1/Tr0ub@127.0.0.1/shop", "percent-encode"),
        ("postgresql://ann:Tr0ub/shop", "percent-encode"),
        ("postgresql://ann:Tr0ub@[::1/shop", "percent-encode"),
        ("postgresql://127.0.0.1:5432?password=x@Tr0ub", "percent-encode"),
        ("postgresql://127.0.0.1/shop&password=Tr0ub", "percent-encode"),
        ("postgresql://127.0.0.1/shop?password=x&Tr0ub", "percent-encode"),
        ("postgresql:/ann:Tr0ub@127.0.0.1/shop", "must have the form"),
        ("jdbc:postgresql://127.0.0.1/shop?password=Tr0ub", "must have the form"),
        ("host=127.0.0.1 password=Tr0ub", "must have the form"),
        ("mysql://ann:Tr0ub@127.0.0.1/shop", "cannot read from a mysql:// address"),
        (Path("postgresql://ann:Tr0ub@127.0.0.1/shop"), "as a str"),
    ],
)
def test_a_doubtful_address_is_refused_and_not_shown(no_driver, address, message):
    with pytest.raises(InputError) as caught:
        oddrows.detect(address, sql=ALL)
    assert message in str(caught.value)
    assert "Tr0ub" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "words",
    [
        "check {} model",
        "fix in.csv {} --output out.csv",
        "detect in.csv --clean {}",
        "detect in.csv --config {}",
    ],
)
def test_an_address_in_the_wrong_place_is_not_shown(run, no_driver, words):
    outcome = run(*words.format("postgresql://ann:Tr0ub@127.0.0.1/shop").split())
    assert outcome.exit_code == 2
    assert "address" in outcome.stderr
    assert "Tr0ub" not in outcome.output
