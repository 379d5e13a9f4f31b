"""Parquet output."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from oddrows.io.notes import with_true_notes
from oddrows.io.pandas_index import stored_levels, with_index
from oddrows.runtime.messages import InputError, notify
from oddrows.tables.arrow import as_text, decoded
from oddrows.tables.duckdb_bytes import is_duckdb_bytes
from oddrows.tables.source import Source

_CODECS = {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4", "LZ4_HADOOP": "lz4"}
_CODECS |= {name: name.lower() for name in ("GZIP", "BROTLI", "ZSTD", "LZ4")}


def write_parquet(
    schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO, source: Source | None
) -> None:
    from pyarrow import parquet

    kinds = {kind: _stored_type(kind) for kind in set(schema.types)}
    # Types that differ only in the notes on their children count as equal, so each keeps its own.
    fields = [
        field if kinds[field.type] == field.type else field.with_type(_or_text(kinds[field.type]))
        for field in schema
    ]
    for field in schema:
        if kinds[field.type] is None:
            notify(f"column {field.name!r} is written as text: Parquet cannot hold {field.type}")
    stored = with_true_notes(pa.schema(fields, schema.metadata), schema)
    stored = with_index(stored, stored_levels(schema))
    codec = _CODECS.get((source and source.codec) or "", "snappy")
    with parquet.ParquetWriter(sink, stored, compression=codec) as writer:
        for batch in filter(len, batches):
            try:
                columns = [_converted(column, kinds[column.type]) for column in batch.columns]
                writer.write_table(pa.Table.from_arrays(columns, schema=stored))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise InputError(f"cannot write these rows as Parquet: {error}") from error


def _stored_type(kind: pa.DataType) -> pa.DataType | None:
    """The type itself, or that of its decoded values, or None if only text will do."""
    if _is_writable(kind):
        return kind
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return _stored_type(decoded(pa.nulls(0, kind)).type)
    return None


def _is_writable(kind: pa.DataType) -> bool:
    from pyarrow import parquet

    if _has_duckdb_bytes(kind):
        return False  # they would be a blob to every reader
    if pa.types.is_dictionary(kind):
        inner = kind.value_type
        if pa.types.is_nested(inner) or inner in (pa.string_view(), pa.binary_view()):
            return False  # these are refused only once there are rows
    try:
        parquet.write_table(pa.table([pa.nulls(0, kind)], ["values"]), pa.MockOutputStream())
    except pa.ArrowException:
        return False
    return True


def _has_duckdb_bytes(kind: pa.DataType) -> bool:
    children = (kind.field(place).type for place in range(kind.num_fields))
    return is_duckdb_bytes(kind) or any(map(_has_duckdb_bytes, children))


def _converted(column: pa.ChunkedArray, kind: pa.DataType | None) -> pa.ChunkedArray:
    if kind is not None and column.type == kind:
        return column
    chunks = [as_text(chunk) if kind is None else decoded(chunk) for chunk in column.chunks]
    return pa.chunked_array(chunks).cast(_or_text(kind))


def _or_text(kind: pa.DataType | None) -> pa.DataType:
    return pa.string() if kind is None else kind
