"""Feather, Arrow stream and ORC output."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from oddrows.io.allowance import allowance
from oddrows.io.packing import KeptOpen
from oddrows.runtime.messages import InputError, notify
from oddrows.tables.arrow import as_text, decoded


def write_arrow_stream(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    with pa.ipc.new_stream(sink, schema) as writer:
        for batch in batches:
            writer.write_table(batch)


def write_feather(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4", unify_dictionaries=True)
    if any(map(_has_dictionary, schema.types)):  # the file has room for only one for each column
        batches = iter([_whole(batches)])
    try:
        with pa.ipc.new_file(sink, schema, options=options) as writer:
            for batch in batches:
                writer.write_table(batch)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"cannot write these rows as Feather: {error}") from error


def _has_dictionary(kind: pa.DataType) -> bool:
    children = (kind.field(place).type for place in range(kind.num_fields))
    return pa.types.is_dictionary(kind) or any(map(_has_dictionary, children))


def _whole(batches: Iterator[pa.Table]) -> pa.Table:
    held, size = [], 0
    for batch in batches:
        size += batch.nbytes
        allowance().require(2 * size, "Feather output with categories", "write Parquet")
        held.append(batch)
    return pa.concat_tables(held)


def write_orc(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    from pyarrow import orc

    kinds = [_orc_type(field) for field in schema]
    try:
        with orc.ORCWriter(KeptOpen(sink), compression="zstd") as writer:
            for batch in batches:
                arrays = (decoded(column.combine_chunks()) for column in batch.columns)
                columns = [
                    as_text(array).cast(pa.string()) if kind is None else array.cast(kind)
                    for array, kind in zip(arrays, kinds, strict=True)
                ]
                writer.write(pa.table(columns, schema.names))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(f"cannot write these rows as ORC: {error}") from error


def _orc_type(field: pa.Field) -> pa.DataType | None:
    """None if only text will do."""
    from pyarrow import orc

    kind = decoded(pa.nulls(0, field.type)).type
    if pa.types.is_null(kind):
        return None
    if pa.types.is_unsigned_integer(kind):
        return pa.decimal128(20) if kind == pa.uint64() else pa.int64()
    try:
        orc.write_table(pa.table([pa.nulls(0, kind)], ["values"]), pa.MockOutputStream())
    except pa.ArrowException:
        notify(f"column {field.name!r} is written as text: ORC cannot hold {field.type}")
        return None
    return kind
