"""Open a database by its file or its address."""

from pathlib import Path

from oddrows.io.registry import SQLITE_MAGIC
from oddrows.runtime.addresses import Address
from oddrows.runtime.messages import InputError
from oddrows.runtime.streams import descriptor_of
from oddrows.tables.input import reading
from oddrows.tables.source import ReadOptions, Source


def open_database(place: object, options: ReadOptions, work_dir: Path | None) -> Source | None:
    """None if it is no database, and no query was given."""
    if isinstance(place, Address):
        from oddrows.io.databases.postgres import query_postgres

        return query_postgres(place, options.sql, work_dir)
    if isinstance(place, Path) and _is_sqlite(place):
        from oddrows.io.databases.sqlite import query_sqlite

        return query_sqlite(place, options.sql, work_dir)
    if options.is_query:
        raise InputError(f"--sql needs a SQLite file or a postgresql:// address, not {place}")
    return None


def _is_sqlite(path: Path) -> bool:
    # A look into a pipe would take its bytes, and so would one into /dev/stdin on some systems.
    if descriptor_of(path) is not None or not path.is_file():
        return False
    with reading(str(path)), path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC
