"""The lines of `benchmarks.shapes` that need a table with a meaning: a shop's orders."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

import oddrows
from benchmarks.measure import THREADS, Line, seconds
from benchmarks.reading import formats
from benchmarks.tables import orders

SIZES = 3000, 300_000
MILLION = 1_000_000
RULES = {
    "limits and lists": {
        "columns": {"price": {"min": 0}, "count": {"values": list(range(1, 50))}},
    },
    "patterns": {"columns": {"email": {"pattern": r"\S+@\S+"}, "zip": {"pattern": r"\d{5}"}}},
    "keys": {
        "rules": [{"key": ["order_id", "buyer"]}, {"key": ["buyer"], "decides": "country"}],
    },
    "conditions": {
        "rules": [
            {"holds": "total = count * price", "tolerance": 0.005},
            {"holds": "shipped - placed <= 30", "where": "lower(country) like 'p%'"},
        ],
    },
}

detect = partial(oddrows.detect, jobs=THREADS)
check = partial(oddrows.check, jobs=THREADS)


def rules(folder: Path) -> Iterator[Line]:
    for size in SIZES:
        table = orders(size)
        plain, reference = seconds(partial(detect, table)), {"table": table[["buyer"]]}
        books = RULES | {"references": {"columns": {"buyer": {"references": reference}}}}
        for name, book in books.items():
            work = partial(detect, table, rules=book)
            yield f"--rules of {name}, {size:,} orders", "no rules", seconds(work), plain
        work = partial(detect, table, save_rules=folder / "rules.toml")
        yield f"--save-rules, {size:,} orders", "no rules", seconds(work), plain


def gate(folder: Path) -> Iterator[Line]:
    for size in SIZES:
        table, model = orders(size), folder / "orders.oddrows"
        is_last = table["placed"] == table["placed"].max()
        past, load = table[~is_last], table[is_last]
        work = partial(detect, past, save_model=model, loads="placed:day")
        plain = seconds(partial(detect, past))
        yield f"a model of 179 loads, {size:,} orders", "detect", seconds(work), plain
        plain, name = seconds(partial(detect, load)), f"a load of {len(load):,} orders"
        yield f"check, {name}", "detect", seconds(partial(check, model, load)), plain
        work = partial(check, model, load, update=folder / "updated.oddrows")
        yield f"check --update, {name}", "detect", seconds(work), plain


def readers(folder: Path) -> Iterator[Line]:
    from deltalake import write_deltalake

    def sqlite(table: pa.Table, path: Path) -> None:
        with closing(sqlite3.connect(path)) as link:
            table.to_pandas().to_sql("points", link, index=False)

    def by_pandas(method: str, **options: object) -> Callable[[pa.Table, Path], object]:
        return lambda table, path: getattr(table.to_pandas(), method)(path, index=False, **options)

    writers = {name: (one.write, one.large) for name, one in formats().items()} | {
        "parquet": (by_pandas("to_parquet"), MILLION),
        "jsonl": (by_pandas("to_json", orient="records", lines=True), MILLION),
        "xlsx": (by_pandas("to_excel"), 60_000),
        "sqlite": (sqlite, MILLION),
        "delta": (lambda table, path: write_deltalake(path, table), MILLION),
    }
    for name, (write, most) in writers.items():
        for size in SIZES[0], min(SIZES[1], most):
            table, path, plain = orders(size), folder / f"{size}.{name}", folder / "orders.csv"
            write(pa.Table.from_pandas(table), path)
            table.to_csv(plain, index=False)
            work = partial(detect, path, table="points" if name in ("sqlite", "duckdb") else None)
            times = seconds(work), seconds(partial(detect, plain))
            yield f"{name}, {size:,} orders", "the same as CSV", *times


def findings(folder: Path) -> Iterator[Line]:
    """Every row breaks a rule, and a third have a cell that `--fixed` repairs."""
    path, sound = folder / "many.csv", folder / "sound.csv"
    (table := orders(MILLION)).to_csv(sound, index=False)
    table["country"] = table["country"].where(np.arange(MILLION) % 3 > 0, table["country"] + " ")
    table.to_csv(path, index=False)
    many = partial(detect, path, rules={"columns": {"price": {"max": 0}}})
    few = partial(detect, sound)
    yield "a million findings", "none", seconds(many), seconds(few)
    for option, name in (
        ("findings", "findings.csv"),
        ("findings", "findings.parquet"),
        ("fixed", "fixed.csv"),
        ("report", "report.html"),
    ):
        times = (seconds(partial(run, **{option: folder / name})) for run in (many, few))
        yield f"a million findings, --{option} {name}", "none", *times


FEATURES = {"rules": rules, "the gate": gate, "readers": readers, "findings": findings}
