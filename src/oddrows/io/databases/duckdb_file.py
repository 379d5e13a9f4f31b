"""A query of a DuckDB file."""

import math
import tempfile
from pathlib import Path

import pyarrow as pa

from oddrows.io.allowance import allowance
from oddrows.io.databases.catalog import table_query
from oddrows.io.databases.duckdb_relation import with_exact_types
from oddrows.io.databases.query import ONLY_READS, single_query
from oddrows.io.databases.stream import TypedSpool
from oddrows.io.extras import import_extra
from oddrows.runtime.messages import InputError
from oddrows.runtime.scratch import working_in
from oddrows.runtime.threads import thread_count
from oddrows.tables.source import ReadOptions

_SEALED = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_TABLES = (
    "SELECT table_schema, table_name, table_schema = current_schema() "
    "FROM information_schema.tables WHERE table_catalog = current_database() ORDER BY 3 DESC, 1, 2"
)
_LEAST_MEGABYTES = 128


class DuckRows(TypedSpool):
    def lack_of_rows(self) -> str:
        return f"the query gave none from {self.label}"


def query_duckdb(path: Path, options: ReadOptions, work_dir: Path | None) -> DuckRows:
    duckdb = import_extra("duckdb", "duckdb", f"the DuckDB file {path}")
    folder = Path(work_dir or tempfile.gettempdir())
    with working_in(folder):  # DuckDB would spill beside the file
        spill = tempfile.TemporaryDirectory(prefix="oddrows-", dir=folder)
    settings: dict[str, object] = {"temp_directory": spill.name, "threads": thread_count()}
    if math.isfinite(limit := allowance().limit):
        settings["memory_limit"] = f"{max(int(limit / 2e6), _LEAST_MEGABYTES)}MB"
    try:
        with spill, duckdb.connect(str(path.absolute()), True, settings | _SEALED) as link:
            # A view in the file is someone else's query, so it may reach no other file or server.
            link.execute("SET enable_external_access = false")
            if options.sql is None:
                tables = link.execute(_TABLES).fetchall()
                query = table_query(options.table, tables, str(path), "DuckDB")
            else:
                query = single_query(options.sql)
            if [part.type.name for part in link.extract_statements(query)] != ["SELECT"]:
                raise InputError(ONLY_READS)
            with pa.RecordBatchReader.from_stream(with_exact_types(link.sql(query))) as reader:
                return DuckRows(str(path), reader.schema, reader, work_dir)
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0]
        if "different configuration" in cause:
            cause = "this process has it open; close that connection, or pass its relation"
        raise InputError(f"cannot query {path}: {cause}") from error
