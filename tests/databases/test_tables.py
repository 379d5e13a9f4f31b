"""DuckDB's files, and --table."""

import sqlite3
import sys
from contextlib import closing

import duckdb
import pytest

from oddrows import InputError
from oddrows.io.opening import open_input
from oddrows.tables.source import ReadOptions

ODD_NAME = 'my "odd"; name.x'
TABLES = [
    'create table "my ""odd""; name.x" as select 1 as x',
    'create view "Sales" as select 2 as x',
]
SCHEMAS = ["create schema old", "create table old.sales as select 3 as x"]


def first_cell(place, **options):
    return next(open_input(place, ReadOptions(**options)).batches())[0][0].as_py()


@pytest.fixture
def duck(tmp_path):
    with duckdb.connect(path := tmp_path / "shop.duckdb") as link:
        for statement in TABLES + SCHEMAS:
            link.execute(statement)
    return path


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request, tmp_path):
    if request.param == "duckdb":
        return request.getfixturevalue("duck")
    if request.param == "postgresql":
        (server := request.getfixturevalue("server")).run(*TABLES, *SCHEMAS)
        return server.address
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as link:
        link.executescript(";".join(TABLES))
    return tmp_path / "shop.sqlite"


def test_a_table_is_found_by_its_name(database):
    assert first_cell(database, table=ODD_NAME) == 1
    assert first_cell(database, table="sales") == first_cell(database, table='"Sales"') == 2
    if str(database).endswith(".sqlite"):
        assert first_cell(database, table="main.Sales") == 2
    else:
        assert first_cell(database, table="old.sales") == 3


@pytest.mark.parametrize("name", [None, "sales where x = 2"])
def test_the_tables_are_listed_if_the_name_is_missing_or_wrong(database, name):
    with pytest.raises(InputError, match=r"Its tables are Sales, my "):
        first_cell(database, table=name)


def test_a_table_and_a_query_exclude_each_other():
    with pytest.raises(InputError, match="not both"):
        ReadOptions(table="sales", sql="select 1")


def test_a_duckdb_file_is_only_read_and_reaches_no_other(duck, tmp_path):
    (other := tmp_path / "other.csv").write_text("x\n1\n")
    before = duck.read_bytes()
    assert first_cell(duck, sql="select '101'::bit;") == "101"
    with pytest.raises(InputError, match="only reads"):
        first_cell(duck, sql="with t as (select 4) insert into old.sales from t")
    with pytest.raises(InputError, match="disabled"):
        first_cell(duck, sql=f"select * from read_csv('{other}')")
    for name in "autoinstall_known_extensions", "autoload_known_extensions":
        assert first_cell(duck, sql=f"select current_setting('{name}')") is False
    assert duck.read_bytes() == before
    assert sorted(tmp_path.iterdir()) == [other, duck]


def test_a_duckdb_file_that_cannot_be_opened(duck, monkeypatch):
    with duckdb.connect(duck), pytest.raises(InputError, match="close that connection"):
        first_cell(duck, table="sales")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match=r"DuckDB file .*\[duckdb\]"):
        first_cell(duck, table="sales")
