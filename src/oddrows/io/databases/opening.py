"""Open a database by its file or its address."""

from pathlib import Path

from oddrows.io.unread import DUCKDB, SQLITE
from oddrows.runtime.addresses import Address
from oddrows.runtime.messages import InputError
from oddrows.runtime.streams import descriptor_of
from oddrows.tables.input import reading
from oddrows.tables.source import ReadOptions, Source


def open_database(place: object, options: ReadOptions, work_dir: Path | None) -> Source | None:
    """None if it is no database, and no query was given."""
    if isinstance(place, Address):
        from oddrows.io.databases.postgres import query_postgres

        return query_postgres(place, options, work_dir)
    start = _start_of(place) if isinstance(place, Path) else b""
    if isinstance(place, Path) and SQLITE.match(start):
        from oddrows.io.databases.sqlite import query_sqlite

        return query_sqlite(place, options, work_dir)
    if isinstance(place, Path) and DUCKDB.match(start):
        from oddrows.io.databases.duckdb_file import query_duckdb

        return query_duckdb(place, options, work_dir)
    if options.is_query:
        option = "--table" if options.sql is None else "--sql"
        raise InputError(
            f"{option} needs a SQLite file, a DuckDB file or a postgresql:// address, not {place}"
        )
    return None


def _start_of(path: Path) -> bytes:
    # A look into a pipe would take its bytes, and so would one into /dev/stdin on some systems.
    if descriptor_of(path) is not None or not path.is_file():
        return b""
    with reading(str(path)), path.open("rb") as file:
        return file.read(16)
