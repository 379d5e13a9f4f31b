"""Spark's timestamps, which have both more range and more digits than any one Arrow unit."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
from pyarrow import parquet

from oddrows.io.file import File
from oddrows.runtime.messages import InputError

_MOST_MICROSECONDS = 2**63 // 1000 - 1  # that can be counted in nanoseconds


class Int96Columns(NamedTuple):
    """The columns with nanoseconds, and those with dates outside 1677 to 2262."""

    fine: frozenset[str] = frozenset()
    far: frozenset[str] = frozenset()

    def joined(self, other: "Int96Columns") -> "Int96Columns":
        return Int96Columns(self.fine | other.fine, self.far | other.far)


def open_reader(file: File, unit: str = "us") -> parquet.ParquetFile:
    return parquet.ParquetFile(
        file.seekable(), buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=unit
    )


def needs_of(file: File, leaves: list[str]) -> Int96Columns:
    """INT96 has no statistics, so the values are read."""
    import pyarrow.compute as pc

    fine, far = set(), set()
    readings = (open_reader(file, unit).iter_batches(columns=leaves) for unit in ("us", "ns"))
    for coarse, exact in zip(*readings, strict=True):
        for name, one, other in zip(coarse.column_names, coarse, exact, strict=True):
            for micros, nanos in zip(_times(one), _times(other), strict=True):
                if any(pc.min_max(_last_digits(micros, nanos)).as_py().values()):
                    fine.add(name)
                if (pc.max(pc.abs(micros.cast(pa.int64()))).as_py() or 0) > _MOST_MICROSECONDS:
                    far.add(name)
    return Int96Columns(frozenset(fine), frozenset(far))


def merged(coarse: pa.Table, exact: pa.Table, needs: Int96Columns) -> pa.Table:
    """Each column from the reading that holds it, or as text if neither does."""
    import pyarrow.compute as pc

    for place, (field, other) in enumerate(zip(coarse.schema, exact.schema, strict=True)):
        if field.name not in needs.fine or field.type == other.type:
            continue
        if field.name not in needs.far:
            coarse = coarse.set_column(place, other, exact.column(place))
            continue
        if not pa.types.is_timestamp(field.type):
            raise InputError(f"column {field.name!r} nests both nanoseconds and far-off dates")
        micros = coarse.column(place)
        digits = pc.utf8_lpad(_last_digits(micros, exact.column(place)).cast(pa.string()), 3, "0")
        start = micros.cast(pa.timestamp("us")).cast(pa.string())
        text = pc.binary_join_element_wise(start, digits, "Z" if field.type.tz else "", "")
        coarse = coarse.set_column(place, field.name, text)
    return coarse


def _last_digits(micros: pa.Array, nanos: pa.Array) -> pa.Array:
    """Out of range both sides wrap round alike, so the difference holds."""
    import pyarrow.compute as pc

    return pc.subtract(nanos.cast(pa.int64()), pc.multiply(micros.cast(pa.int64()), 1000))


def _times(array: pa.Array) -> Iterator[pa.Array]:
    if pa.types.is_timestamp(array.type):
        yield array
    elif pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _times(child)
    elif pa.types.is_nested(array.type):
        yield from _times(array.values)
