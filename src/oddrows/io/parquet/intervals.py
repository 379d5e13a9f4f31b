"""Parquet's INTERVAL, which DuckDB writes and Arrow reads as twelve bytes."""

import struct
from collections.abc import Iterator

import pyarrow as pa


def with_intervals(table: pa.Table, leaves: list[bool]) -> pa.Table:
    """`leaves` says which of the file's leaf columns are intervals."""
    if not any(leaves):
        return table
    remaining = iter(leaves)
    for place, field in enumerate(table.schema):
        chunks = table.column(place).chunks or [pa.nulls(0, field.type)]
        column = _converted(pa.concat_arrays(chunks), remaining)
        table = table.set_column(place, field.with_type(column.type), column)
    return table


def _converted(array: pa.Array, leaves: Iterator[bool]) -> pa.Array:
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        _converted(array.storage, leaves)  # only to count its leaves
        return array
    if not pa.types.is_nested(kind):
        return _intervals(array) if next(leaves) else array
    is_struct = pa.types.is_struct(kind)
    old = list(map(array.field, range(kind.num_fields))) if is_struct else [array.values]
    new = [_converted(child, leaves) for child in old]
    if [child.type for child in new] == [child.type for child in old]:
        return array
    if is_struct:
        return pa.StructArray.from_arrays(new, kind.names, mask=array.is_null())
    children = new[0].flatten() if pa.types.is_map(kind) else new
    return type(array).from_arrays(array.offsets, *children, mask=array.is_null())


def _intervals(array: pa.Array) -> pa.Array:
    """Each holds months, days and milliseconds."""
    parts = (one and struct.unpack("<iiI", one) for one in array.to_pylist())
    values = [part and (part[0], part[1], part[2] * 10**6) for part in parts]
    return pa.array(values, pa.month_day_nano_interval())
