import os
import secrets
import sqlite3
from contextlib import closing
from urllib.parse import quote, urlsplit

import numpy as np
import pytest


@pytest.fixture
def orders():
    """Row 41 has a price a thousand times too high."""
    draw = np.random.default_rng(0)
    prices = draw.normal(50, 5, 300).round(2)
    prices[40] = 50_000.25
    weights = draw.normal(8, 1, 300).round(1)
    return [(n + 1, float(prices[n]), float(weights[n])) for n in range(300)]


@pytest.fixture
def make_sqlite(tmp_path):
    def make(columns, rows, name="shop.sqlite"):
        with closing(sqlite3.connect(tmp_path / name)) as link, link:
            link.execute(f"create table orders ({columns})")
            link.executemany(f"insert into orders values ({','.join('?' * len(rows[0]))})", rows)
        return tmp_path / name

    return make


@pytest.fixture
def shop(make_sqlite, orders):
    return make_sqlite("order_id integer, price real, weight real", orders)


class Server:
    """A database of its own, owned by a user whose password needs percent-encoding."""

    password = "Tr0ub@dor/x y%z"
    encoded = quote(password, safe="")

    def __init__(self, place, name):
        self.user, self.place = name, f"{place}/{name}"
        self.address = f"postgresql://{name}:{self.encoded}@{self.place}"

    def run(self, *statements):
        return execute(self.address, *statements)


def execute(address, *statements):
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(address, autocommit=True) as link, link.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def server(orders):
    if not (admin := os.environ.get("ODDROWS_TEST_POSTGRES")):
        pytest.skip("there is no PostgreSQL server; `.ci/postgres make test` starts one")
    name = f"shop_{secrets.token_hex(4)}"
    server = Server(urlsplit(admin).netloc.rpartition("@")[2], name)
    execute(
        admin,
        f"create user {name} password '{server.password}'",
        f"create database {name} owner {name}",
    )
    server.run(
        "create table orders (order_id int, price numeric(9, 2), weight float8)",
        f"insert into orders values {', '.join(map(str, orders))}",
    )
    yield server
    execute(admin, f"drop database {name} with (force)", f"drop user {name}")
