import gzip
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import oddrows
from oddrows import InputError
from oddrows.io.databases import stream
from oddrows.io.opening import open_input
from oddrows.tables.source import ReadOptions

ALL = "select * from orders"


def rows_of(path, sql=ALL):
    source = open_input(path, ReadOptions(sql=sql))
    return pa.concat_tables(source.batches(range(len(source.names))))


def test_a_query_scores_as_its_rows_do_in_a_file(run, shop, orders):
    lines = ["order_id,price,weight", *(",".join(map(str, row)) for row in orders)]
    Path("orders.csv").write_text("\n".join(lines))
    found = json.loads(run("detect", shop, "--sql", ALL, "--json").stdout)
    assert [one["row"] for one in found["outliers"]] == [41]
    from_file = json.loads(run("detect", "orders.csv", "--json").stdout)
    from_file["findings"] = [line | {"cell": None} for line in from_file["findings"]]
    assert found == from_file


def test_every_command_takes_a_query(run, shop):
    sound = f"{ALL} where order_id != 41"
    assert run("detect", shop, "--sql", sound, "--save-model", "model").exit_code == 0
    assert run("check", "model", shop, "--sql", sound).exit_code == 0
    assert run("check", "model", shop, "--sql", ALL).exit_code == 1
    for command in ["compare", "--methods", "knn"], ["cluster", "--clusters", 2]:
        outcome = run(*command, shop, "--sql", f"{ALL} limit 30", "--json")
        assert json.loads(outcome.stdout)["rows"] == 30


@pytest.mark.parametrize(
    ("first", "last", "kind", "expected"),
    [
        (7, 0.1 + 0.2, pa.float64(), [7.0, 0.1 + 0.2]),
        (1234567.891, "#REF!", pa.string(), ["1234567.891", "#REF!"]),
        (None, "late", pa.string(), [None, "late"]),
        (None, 2.5, pa.float64(), [None, 2.5]),
        (None, None, pa.string(), [None, None]),
        (2**63 - 1, -(2**63), pa.int64(), [2**63 - 1, -(2**63)]),
        (2**53 + 1, 0.5, pa.string(), ["9007199254740993", "0.5"]),
        (1.5, -float("inf"), pa.float64(), [1.5, -float("inf")]),
        ("007", "", pa.string(), ["007", ""]),
        ("é", "a\0b", pa.string(), ["é", "a\0b"]),
        (b"", b"\xff", pa.binary(), [b"", b"\xff"]),
        (3, b"\xff", pa.string(), ["3", "base64:/w=="]),
    ],
)
def test_a_column_may_change_its_type_late(make_sqlite, monkeypatch, first, last, kind, expected):
    monkeypatch.setattr(stream, "PIECE_BYTES", 1000)
    column = rows_of(make_sqlite("x", [(first,)] * 3000 + [(last,)]))["x"]
    assert column.type == kind
    assert column.to_pylist() == [expected[0]] * 3000 + [expected[1]]


def test_every_float_is_exact(make_sqlite):
    floats = np.random.default_rng(0).integers(0, 2**64, 5000, np.uint64).view(float)
    floats = floats[np.isfinite(floats)].tolist()
    assert rows_of(make_sqlite("x", [(one,) for one in floats]))["x"].to_pylist() == floats


def test_text_among_numbers_is_a_finding(make_sqlite, orders):
    orders[290] = (291, "#DIV/0!", 8.0)
    result = oddrows.detect(make_sqlite("order_id, price, weight", orders), sql=ALL)
    flagged = [one for one in result.findings().to_pylist() if one["flagged"]]
    assert [(one["row"], one["value"]) for one in flagged] == [(41, "50000.25"), (291, "#DIV/0!")]
    assert result.clean()["price"][0].as_py() == str(orders[0][1])


def test_repairs_go_to_a_private_file(run, make_sqlite, orders):
    orders[290] = (291, "#DIV/0!", 8.0)
    before = (shop := make_sqlite("order_id, price, weight", orders)).read_bytes()
    Path("odd.toml").write_text(
        f'sql = "{ALL}"\nfindings = "found.csv"\nfixed = "a.csv"\n[fix]\noutput = "b.csv"'
    )
    run("detect", shop, "--config", "odd.toml")
    assert run("fix", shop, "found.csv", "--config", "odd.toml").exit_code == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert Path("b.csv").read_text().splitlines()[291].replace('"', "") == "291,,8"
    assert os.name != "posix" or Path("b.csv").stat().st_mode & 0o077 == 0
    assert shop.read_bytes() == before


def test_text_that_is_no_utf_8_is_escaped(shop):
    with pytest.warns(oddrows.Notice, match="column 'x'.*UTF-8"):
        assert rows_of(shop, "select cast(x'e9' as text) x")["x"].to_pylist() == ["\\xe9"]


def test_outputs_hold_the_rows_that_were_scored(shop, tmp_path):
    sql = "select random() / 2.0 as x from orders"
    result = oddrows.detect(shop, "knn", sql=sql, top=5, outliers=tmp_path / "odd.csv")
    shop.unlink()
    values = result.table.values[:, 0]
    assert result.clean()["x"].to_pylist() == values[~result.is_outlier].tolist()
    written = np.loadtxt(tmp_path / "odd.csv", skiprows=1, quotechar='"')
    assert written.tolist() == values[result.is_outlier].tolist()


def test_a_column_is_computed_once_for_each_row(shop):
    sql = "select case random() & 1 when 0 then 5 else 'x' end as x from orders"
    assert set(rows_of(shop, sql)["x"].to_pylist()) == {"5", "x"}


def test_the_query_keeps_its_order_and_its_names(shop, orders):
    sql = 'select price, weight as price, 1 as "a b;" /* ; */ from orders order by 1 desc; -- ;'
    table = rows_of(shop, sql)
    assert table.column_names == ["price", "price.2", "a b;"]
    assert table["price"].to_pylist() == sorted((row[1] for row in orders), reverse=True)
    assert len(rows_of(shop, f"with some as ({ALL} limit 7) select * from some -- end")) == 7


@pytest.mark.parametrize(
    "sql",
    [
        "delete from orders",
        "delete from orders returning *",
        "with one as (select 1) delete from orders returning *",
        f"{ALL}; drop table orders",
        f"{ALL}; {ALL}",
        "vacuum into 'copy.sqlite'",
        "attach 'copy.sqlite' as other",
        "pragma user_version = 3",
        "",
    ],
)
def test_only_one_reading_query_is_run(run, shop, sql):
    before = shop.read_bytes()
    outcome = run("detect", shop, "--sql", sql)
    assert outcome.exit_code == 2
    assert outcome.stderr.startswith("error: --sql takes one query that only reads")
    assert shop.read_bytes() == before
    assert list(Path().iterdir()) == [Path(shop.name)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shop.sqlite"], '--sql "select * from TABLE". Its tables are orders'),
        (["none.sqlite", "--sql", ALL], "no such file: none.sqlite"),
        (["shop.sqlite", "--sql", "select * from sales"], "shop.sqlite: no such table: sales"),
        (["shop.sqlite", "--sql", f"{ALL} where 0"], "the query gave none from shop.sqlite"),
        (["shop.sqlite", "--sql", "select json(char(price)) from orders"], "malformed JSON"),
        (["cut.sqlite", "--sql", ALL], "cannot query cut.sqlite: database disk image is malformed"),
        (["shop.gz"], "not packed or piped"),
        (["shop.gz", "--sql", ALL], "--sql needs a SQLite file"),
        (["shop.sqlite", "--sql", ALL, "--report", "shop.sqlite"], "shop.sqlite is an input"),
        (["shop.sqlite", "--sql", ALL, "--work-dir", "none"], "cannot work in none"),
    ],
)
def test_errors_name_their_cause(run, shop, arguments, message):
    Path("cut.sqlite").write_bytes(shop.read_bytes()[:5000])
    Path("shop.gz").write_bytes(gzip.compress(shop.read_bytes()))
    outcome = run("detect", *arguments)
    assert (outcome.exit_code, outcome.stderr.count("\n")) == (2, 1)
    assert message in outcome.stderr
    assert len(list(Path().iterdir())) == 3


def test_a_table_takes_no_query(orders):
    with pytest.raises(InputError, match="sql needs the path"):
        oddrows.detect(np.array(orders), sql=ALL)


def test_a_missing_driver_names_the_extra(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "adbc_driver_sqlite.dbapi", None)
    with pytest.raises(InputError, match=r"extra, \[sqlite\]"):
        oddrows.detect(shop, sql=ALL)


def test_several_files_with_any_names_are_one_table(make_sqlite):
    paths = [make_sqlite("x", [(n,)], name) for n, name in enumerate(["a b#%41.db", "é.csv"])]
    assert rows_of(paths)["x"].to_pylist() == [0, 1]


def test_rows_in_a_live_write_ahead_log_are_read(shop):
    read = f"import oddrows; print(len(oddrows.detect({str(shop)!r}, 'knn', sql={ALL!r}).scores))"
    with closing(sqlite3.connect(shop, isolation_level=None)) as writer:
        writer.execute("pragma journal_mode = wal")
        writer.execute("insert into orders values (301, 50, 8)")
        assert subprocess.check_output([sys.executable, "-c", read]).split() == [b"301"]


@pytest.mark.skipif(os.name != "posix", reason="only POSIX has modes")
def test_outputs_are_private(run, shop):
    shop.chmod(0o644)
    shop.parent.chmod(0o755)
    run("detect", shop, "--sql", ALL, "--clean", "clean.csv", "--save-model", "model")
    Path("model").chmod(0o644)
    run("check", "model", shop, "--sql", ALL, "--scores", "scores.csv")
    run("cluster", shop, "--sql", f"{ALL} limit 30", "--clusters", 2, "--labels", "labels.csv")
    oddrows.detect(shop, sql=ALL).model.save("later")
    names = "clean.csv", "scores.csv", "labels.csv", "later"
    assert {Path(name).stat().st_mode & 0o777 for name in names} == {0o600}


def test_a_plain_run_imports_nothing_for_databases_or_config(weather):
    code = (
        "import sys; from oddrows.cli import app\n"
        "app(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    for arguments in ["detect", "--help"], ["detect", str(weather), "--method", "knn"]:
        loaded = subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)
        for name in "adbc_driver_manager", "tomllib", "oddrows.io.databases.stream":
            assert name not in loaded.split()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_query_with_no_rows_fails_the_check_and_writes_its_outputs(run, shop, kind):
    run("detect", shop, "--sql", ALL, "--save-model", "model")
    names = "scores", "clean", "outliers", "fixed", "findings"
    outputs = [word for name in names for word in (f"--{name}", f"{name}.{kind}")]
    outcome = run("check", "model", shop, "--sql", f"{ALL} where 0", "--report", "r.html", *outputs)
    assert (outcome.exit_code, outcome.stdout[:6]) == (1, "Failed")
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet}[kind]
    assert list(read(f"scores.{kind}")) == ["row", "order_id", "score", "is_outlier"]
    assert read(f"clean.{kind}").shape == (0, 3)
    assert Path("r.html").exists()
