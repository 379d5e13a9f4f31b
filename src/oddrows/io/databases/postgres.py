"""A query of a PostgreSQL server.

The driver turns infinite times into wrong ones, flattens arrays, gives money in cents and leaves
many types as raw bytes. So all but the plainest types are fetched as the server's own text, and a
column gets its type back if every value fits it.
"""

import re
from contextlib import ExitStack, suppress
from decimal import Decimal
from functools import partial
from pathlib import Path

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
from oddrows.io.databases.stream import PIECE_BYTES
from oddrows.io.extras import import_extra
from oddrows.runtime.addresses import MALFORMED, Address
from oddrows.runtime.messages import InputError
from oddrows.tables.intervals import spell_interval
from oddrows.tables.source import ReadOptions

# The transaction is never committed. The time zone stays, since a query's meaning rests on it.
_SETUP = (
    "BEGIN READ ONLY",
    "SET LOCAL client_encoding = 'UTF8'",
    "SET LOCAL datestyle = 'ISO'",
    "SET LOCAL intervalstyle = 'postgres'",
    "SET LOCAL extra_float_digits = 3",
)
_TABLES = (
    "SELECT nspname::text, relname::text, pg_table_is_visible(c.oid) "
    "FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
    "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' "
    "ORDER BY 3 DESC, 1, 2"
)
_PLAIN = "bool", "int2", "int4", "int8", "float4", "float8", "bytea"
# A cast to text is not always what the server prints: an inet gains /32, and a char loses padding.
# IS NULL would also hold for a row of nulls.
_PRINTED = "CASE num_nulls({0}) WHEN 0 THEN format('%s', {0}) END"
_INTERVAL = r"^(?:(?P<d>-?\d+) days? ?)?(?:(?P<sign>[-+]?)(?P<h>\d+):(?P<m>\d+):(?P<s>[\d.]+))?$"
_MOST_DIGITS = 38
_WRITES = re.compile(r"SQLSTATE: 25006|read-only transaction|data-modifying|INTO is not allowed")
_QUOTES_ADDRESS = re.compile(r"URI|percent-encoded|unexpected spaces|connection option")


def query_postgres(address: Address, options: ReadOptions, work_dir: Path | None) -> QueryRows:
    query = None if options.sql is None else single_query(options.sql)
    return interruptibly(partial(_query, address, query, options.table, work_dir))


def _query(
    address: Address,
    query: str | None,
    table: str | None,
    work_dir: Path | None,
    if_interrupted: ExitStack,
) -> QueryRows:
    adbc = import_extra("adbc_driver_postgresql.dbapi", "postgresql", "PostgreSQL")
    step = "connect to"
    try:
        with adbc.connect(address.whole, autocommit=True) as link, link.cursor() as cursor:
            step = "query"
            for statement in _SETUP:
                cursor.execute(statement)
            if query is None:
                cursor.execute(_TABLES)
                query = table_query(table, cursor.fetchall(), address.label, "PostgreSQL")
            columns = cursor.adbc_execute_schema(query)  # it is prepared, and not run
            if not columns.names:
                raise InputError(f"{ONLY_READS}; this one gives no columns")
            answer = QueryRows(address.label, columns.names, list(map(_reading, columns)), work_dir)
            hint = {"adbc.postgresql.batch_size_hint_bytes": str(PIECE_BYTES)}
            cursor.adbc_statement.set_options(**hint)
            if_interrupted.callback(answer.abandon)
            answer.fetch(cursor, query, "ALL")
            return answer
    except (adbc.Error, OSError, UnicodeError, pa.ArrowException) as error:
        message = address.scrubbed(str(error))
        is_malformed = isinstance(error, UnicodeError) or _QUOTES_ADDRESS.search(str(error))
    # Out here, the driver's error is not even the context of ours.
    if step != "query" and is_malformed:
        raise InputError(MALFORMED)
    if _WRITES.search(message):
        raise InputError(ONLY_READS)
    raise InputError(f"cannot {step} {address.label}: {cause_of(message)}")


def _reading(column: pa.Field) -> ColumnReader:
    name, kind, types = column.metadata[b"POSTGRESQL:type"].decode(), column.type, pa.types
    if name in _PLAIN or types.is_binary(kind):
        return _Plain()
    if name == "money" or getattr(kind, "type_name", name) == "numeric":
        return _Numeric()
    if types.is_interval(kind):
        return _Interval(pa.duration("us"))
    if types.is_timestamp(kind) and kind.tz:
        return _Spelled(
            kind, "CASE WHEN isfinite({0}) THEN ({0} AT TIME ZONE 'UTC') || 'Z' ELSE {0}::text END"
        )
    if types.is_list(kind):
        return _Spelled(None, "to_json({0})::text")
    if name == "bpchar":
        return _Padded(None, _PRINTED)
    if types.is_primitive(kind):
        return _Spelled(kind)
    return _Spelled(None) if name in ("text", "varchar") else _Spelled(None, _PRINTED)


class _Plain(ColumnReader):
    def expression(self, column: str) -> str:
        return column

    def learn(self, fetched: pa.Array) -> pa.Array:
        return fetched

    def typed(self, kept: pa.Array, is_output: bool) -> pa.Array:
        return kept


class _Spelled(ColumnReader):
    """Text, unless every value fits `kind`."""

    def __init__(self, kind: pa.DataType | None, template: str = "{0}::text") -> None:
        self._kind, self._template = kind, template

    def expression(self, column: str) -> str:
        return self._template.format(column)

    def learn(self, fetched: pa.Array) -> pa.Array:
        with suppress(pa.ArrowInvalid):
            self.typed(fetched, True)
            return fetched
        self._kind = None
        return fetched

    def typed(self, kept: pa.Array, is_output: bool) -> pa.Array:
        return kept if self._kind is None else self._parsed(kept)

    def _parsed(self, texts: pa.Array) -> pa.Array:
        if pa.types.is_time(self._kind):  # Arrow reads a time of day only after a date
            texts = pc.binary_join_element_wise("1970-01-01", texts, " ").cast(pa.timestamp("us"))
        return texts.cast(self._kind)


class _Padded(_Spelled):
    """The spaces that fill a char(n) are written out, and are not judged as stray ones."""

    def typed(self, kept: pa.Array, is_output: bool) -> pa.Array:
        return kept if is_output else pc.utf8_rtrim(kept, " ")


class _Interval(_Spelled):
    def typed(self, kept: pa.Array, is_output: bool) -> pa.Array:
        if self._kind is not None:
            return self._parsed(kept)
        return pa.array([one and _respelled(one) for one in kept.to_pylist()], pa.string())

    def _parsed(self, texts: pa.Array) -> pa.Array:
        parts = pc.extract_regex(texts, _INTERVAL)
        if parts.null_count > texts.null_count:
            raise pa.ArrowInvalid("a month has no fixed length")
        days, sign, hours, minutes, seconds = (
            pc.if_else(pc.equal(part, ""), "0", part) for part in parts.flatten()
        )
        clock = pc.round(pc.multiply(seconds.cast(pa.float64()), 1e6)).cast(pa.int64())
        for count, length in (minutes, 60), (hours, 3600):
            clock = pc.add_checked(clock, _microseconds(count, length))
        clock = pc.if_else(pc.equal(sign, "-"), pc.negate(clock), clock)
        return pc.add_checked(clock, _microseconds(days, 86400)).cast(self._kind)


def _respelled(interval: str) -> str:
    """The server's "2 days" and "01:00:00" in one spelling, so that both are read as durations."""
    if not (found := re.match(_INTERVAL, interval)):
        return interval
    parts = found.groupdict("0")
    clock = (int(parts["h"]) * 60 + int(parts["m"])) * 60 * 10**9 + int(Decimal(parts["s"]) * 10**9)
    return spell_interval(0, int(parts["d"]), -clock if parts["sign"] == "-" else clock)


def _microseconds(counts: pa.Array, seconds: int) -> pa.Array:
    return pc.multiply_checked(counts.cast(pa.int64()), seconds * 10**6)


class _Numeric(ColumnReader):
    """Decimals, unless a value is NaN, is infinite or has too many digits."""

    def __init__(self) -> None:
        self._whole = self._scale = 0
        self._is_finite = True

    def expression(self, column: str) -> str:
        return f"{column}::numeric::text"

    def learn(self, fetched: pa.Array) -> pa.Array:
        parts = pc.extract_regex(fetched, r"^-?(?P<whole>\d+)\.?(?P<fraction>\d*)$")
        whole, scale = (pc.max(pc.binary_length(one)).as_py() or 0 for one in parts.flatten())
        self._whole, self._scale = max(self._whole, whole), max(self._scale, scale)
        self._is_finite &= parts.null_count == fetched.null_count
        return fetched

    def typed(self, kept: pa.Array, is_output: bool) -> pa.Array:
        if self._is_finite and self._whole + self._scale <= _MOST_DIGITS:
            return kept.cast(pa.decimal128(_MOST_DIGITS, self._scale))
        # With a fourth decimal, no other column's commas can make 1.234 into 1234.
        return kept if is_output else pc.replace_substring_regex(kept, r"(\.\d{3})$", r"\10")
