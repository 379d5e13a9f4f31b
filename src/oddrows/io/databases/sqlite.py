"""A query of a SQLite file.

A cell may have any type. The driver fixes a column's type by its first batch, fails on a later
value that differs, and keeps only seven digits of a number among text. So every cell is fetched
as exact text, after a letter for its type.
"""

import re
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from oddrows.io.databases.catalog import table_query
from oddrows.io.databases.query import (
    ONLY_READS,
    ColumnReader,
    QueryRows,
    cause_of,
    interruptibly,
    single_query,
)
from oddrows.io.databases.sqlite_log import (
    WAIT_SECONDS,
    ChangedWhileRead,
    creates_for_owner,
    read_only_address,
    traceless_address,
)
from oddrows.io.extras import import_extra
from oddrows.io.mixed import exceeds_floats, mixed_text
from oddrows.runtime.messages import InputError, notify
from oddrows.tables.arrow import as_text
from oddrows.tables.source import ReadOptions

_QUOTED, _COMMENT = r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*\]""", r"/\*.*?\*/"
_BATCH_ROWS = 256  # the driver cannot be told a size in bytes, and a cell may be large
_TABLES = (
    "SELECT 'main', name, 1 FROM sqlite_master WHERE type IN ('table', 'view') "
    "AND name NOT GLOB 'sqlite_*' ORDER BY name"
)
_WRITES = re.compile(r'near "(insert|update|delete|replace)": syntax|readonly', re.IGNORECASE)


def query_sqlite(path: Path, options: ReadOptions, work_dir: Path | None) -> QueryRows:
    query = partial(_query, path, options, work_dir)
    try:
        return interruptibly(partial(query, traceless_address(path, work_dir)))
    except ChangedWhileRead:
        if not creates_for_owner(path):
            raise
    return interruptibly(partial(query, nullcontext(read_only_address(path))))


def _query(
    path: Path,
    options: ReadOptions,
    work_dir: Path | None,
    opening: AbstractContextManager[str],
    if_interrupted: ExitStack,
) -> QueryRows:
    adbc = import_extra("adbc_driver_sqlite.dbapi", "sqlite", "SQLite")
    try:
        with (
            opening as address,
            adbc.connect(address, autocommit=True) as connection,
            connection.cursor() as cursor,
        ):
            cursor.execute(f"PRAGMA busy_timeout = {1000 * WAIT_SECONDS}")
            if options.sql is None:
                cursor.execute(_TABLES)
                query = table_query(options.table, cursor.fetchall(), str(path), "SQLite")
            else:
                query = single_query(options.sql, _QUOTED, _COMMENT)
            names = _names(cursor, query)
            answer = QueryRows(str(path), names, list(map(_Loose, names)), work_dir)
            cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": str(_BATCH_ROWS)})
            if_interrupted.callback(answer.abandon)
            answer.fetch(cursor, query, "-1")
            return answer
    except (adbc.Error, OSError, pa.ArrowException) as error:
        cause = cause_of(str(error))
        raise InputError(
            ONLY_READS if _WRITES.search(cause) else f"cannot query {path}: {cause}"
        ) from error


def _names(cursor: Any, query: str) -> list[str]:
    """With a limit of 0, SQLite runs none of the query."""
    cursor.execute(f"SELECT * FROM ({query}\n) LIMIT 0")
    names: list[str] = []
    for name, *_ in cursor.description:
        stem = re.sub(r":\d+$", "", name)  # SQLite's mark of a repeated name
        names.append(stem if stem.lower() in map(str.lower, names) else name)
    return names


class _Loose(ColumnReader):
    def __init__(self, name: str) -> None:
        self._name, self._has_long_integers = name, False
        self._letters: set[str] = set()

    def expression(self, column: str) -> str:
        return (
            f"CASE typeof({column}) WHEN 'integer' THEN 'i' || {column} "
            f"WHEN 'real' THEN 'r' || quote({column}) WHEN 'text' THEN 't' || {column} "
            f"WHEN 'blob' THEN 'b' || hex({column}) ELSE 'n' END"
        )

    def learn(self, fetched: pa.Array) -> pa.Array:
        try:
            fetched.validate(full=True)
        except pa.ArrowInvalid:
            notify(
                f"column {self._name!r}: bytes that are no UTF-8 are read as escapes, like \\xe9"
            )
            cells = fetched.cast(pa.binary()).to_pylist()
            fetched = pa.array([cell.decode(errors="backslashreplace") for cell in cells])
        letters = pc.utf8_slice_codeunits(fetched, 0, 1)
        self._letters |= set(letters.unique().to_pylist()) - {"n"}
        whole = pc.utf8_slice_codeunits(fetched.filter(pc.equal(letters, "i")), 1)
        self._has_long_integers |= exceeds_floats(whole.cast(pa.int64()))
        return pc.if_else(pc.equal(letters, "n"), None, fetched)

    def typed(self, kept: pa.Array, is_output: bool) -> pa.Array:
        texts = pc.utf8_slice_codeunits(kept, 1)
        if self._letters <= {"t"}:
            return texts
        if self._letters == {"i"}:
            return texts.cast(pa.int64())
        if self._letters == {"r"} or (self._letters == {"i", "r"} and not self._has_long_integers):
            return texts.cast(pa.float64())
        if self._letters == {"b"}:
            cells = texts.to_pylist()
            return pa.array(
                [None if cell is None else bytes.fromhex(cell) for cell in cells], "binary"
            )
        return mixed_text([one and _value(one) for one in kept.to_pylist()], is_output)


def _value(cell: str) -> int | float | str:
    letter, text = cell[0], cell[1:]
    if letter == "b":
        return str(as_text(pa.array([bytes.fromhex(text)]))[0].as_py())
    return int(text) if letter == "i" else float(text) if letter == "r" else text
