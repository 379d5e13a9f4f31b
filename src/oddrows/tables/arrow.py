"""Between Arrow and NumPy, without the import of pandas that Arrow's own conversions make."""

import base64
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.duckdb_bytes import duckdb_texts, is_duckdb_bytes
from oddrows.tables.intervals import spell_interval

_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_MOST_DAYS = 11_000_000  # from 1970, within the years that Arrow spells
_INFINITE = {math.inf: "Infinity", -math.inf: "-Infinity"}


def holds_numbers(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def holds_text(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def unified(kinds: set[pa.DataType]) -> pa.DataType:
    """The type that Arrow promotes these to, or text if it has none or would round decimals."""
    try:
        alone = [pa.schema([("values", kind)]) for kind in kinds]
        kind = pa.unify_schemas(alone, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()
    rounds = pa.types.is_floating(kind) and any(map(pa.types.is_decimal, kinds))
    return pa.string() if rounds else kind


def as_floats(array: pa.Array) -> Floats:
    """With NaN for a null. They may be the array's own, and must not be changed."""
    if pa.types.is_decimal(array.type):  # a direct cast may miss the nearest float
        array = array.cast(pa.string())
    if array.type != pa.float64():
        array = array.cast(pa.float64(), safe=False)
    validity, values = array.buffers()
    numbers = np.frombuffer(values, np.float64, len(array), 8 * array.offset)
    if not array.null_count:
        return numbers
    present = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little").view(bool)
    return np.where(present[array.offset : array.offset + len(array)], numbers, np.nan)


def decoded(array: pa.Array) -> pa.Array:
    """The same values in the plain layout that Arrow's functions all take."""
    if isinstance(array.type, pa.BaseExtensionType):
        name = array.type.extension_name
        if is_duckdb_bytes(array.type):
            return duckdb_texts(array)
        if name == "arrow.uuid":
            return pa.array([one and str(one) for one in array.to_pylist()], pa.string())
        if name == "pandas.period":
            return pa.array(array.to_pandas().astype("string"), pa.string())
        return decoded(array.storage.cast(pa.bool_()) if name == "arrow.bool8" else array.storage)
    if pa.types.is_interval(array.type):
        return pa.array([one and spell_interval(*one) for one in array.to_pylist()], pa.string())
    if pa.types.is_dictionary(array.type):
        return decoded(array.dictionary).take(array.indices)
    if pa.types.is_run_end_encoded(array.type):
        places = np.arange(array.offset, array.offset + len(array))
        return decoded(array.values).take(np.searchsorted(array.run_ends, places, side="right"))
    return array.cast(pa.string()) if pa.types.is_string_view(array.type) else array


def rows_at(table: pa.Table, positions: Ints) -> pa.Table:
    """`table.take` for ascending positions, and for the types that Arrow cannot take from."""
    if len(positions) == len(table):
        return table
    try:
        return table.take(positions)
    except pa.ArrowNotImplementedError:
        runs = np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)
        slices = [table.slice(run[0] if len(run) else 0, len(run)) for run in runs]
        return pa.concat_tables(slices).combine_chunks()


def in_runs(tables: Iterator[pa.Table], sizes: Iterable[int]) -> Iterator[list[pa.Table]]:
    """Runs with so many rows each. Where the rows end, the last is shorter."""
    rest: pa.Table | None = pa.table({})
    for size in sizes:
        run = []
        while size and (rest := rest or next(filter(len, tables), None)):
            run.append(rest[:size])
            rest, size = rest[len(run[-1]) :], size - len(run[-1])
        if run or not size:
            yield run
        if size:
            return


def as_text(array: pa.Array) -> pa.Array:
    """Spell values of any type without loss. Nested ones become JSON."""
    array = decoded(array)
    kind, types = array.type, pa.types
    if types.is_duration(kind):
        values = array.cast(pa.int64()).to_pylist()
        texts = [None if value is None else _clock(value, _DIGITS[kind.unit]) for value in values]
    elif _holds_bytes(kind):
        texts = [None if one is None else readable(one) for one in array.to_pylist()]
    elif types.is_nested(kind):
        values = json_values(array)
        texts = [
            None if value is None else json.dumps(value, ensure_ascii=False) for value in values
        ]
    elif types.is_temporal(kind):
        return _time_texts(array)
    elif types.is_float16(kind):
        return array.cast(pa.float32()).cast(pa.string())
    else:
        return array.cast(pa.string())
    return pa.array(texts, pa.string())


def flags_of(answers: pa.Array) -> Flags:
    return np.asarray(answers.to_numpy(zero_copy_only=False), bool)


def json_values(array: pa.Array) -> list[Any]:
    """Values that JSON can hold. What it has no type for is text, and NaN is null."""
    array = decoded(array)
    kind, types = array.type, pa.types
    values: list[Any]
    if types.is_floating(kind):
        floats = (None if one is None else float(one) for one in as_text(array).to_pylist())
        return [one if one is None or math.isfinite(one) else _INFINITE.get(one) for one in floats]
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_null(kind):
        return list(array.to_pylist())
    if not types.is_nested(kind):
        return list(as_text(array).to_pylist())
    if types.is_union(kind):
        return [json_values(pa.repeat(one.value, 1))[0] if one.is_valid else None for one in array]
    if types.is_struct(kind):
        fields = dict(zip(kind.names, map(json_values, array.flatten()), strict=True))
        values = [{name: one[row] for name, one in fields.items()} for row in range(len(array))]
    else:
        if types.is_map(kind):
            array = array.cast(pa.list_(kind.field(0)))
        items = iter(json_values(array.flatten()))
        values = [list(islice(items, len(one))) if one.is_valid else None for one in array]
    valid = array.is_valid().to_pylist()
    return [one if is_valid else None for one, is_valid in zip(values, valid, strict=True)]


def joined_bytes(texts: pa.Array) -> tuple[Ints, bytes]:
    """Where each string starts, with the end of the last, and their joined bytes."""
    _, offsets, content = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return ends - ends[0], content[int(ends[0]) : int(ends[-1])].to_pybytes() if content else b""


def masked(starts: Ints, raw: bytes, table: bytes) -> pa.DictionaryArray:
    """Those strings with some ASCII characters translated, which leaves few distinct ones."""
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(raw.translate(table))]
    return pa.Array.from_buffers(pa.string(), len(starts) - 1, buffers).dictionary_encode()


def _holds_bytes(kind: pa.DataType) -> bool:
    plain = kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    return plain or bool(pa.types.is_fixed_size_binary(kind))


def readable(content: bytes) -> str:
    with suppress(UnicodeError):
        if (text := content.decode()).isprintable():
            return text
    return f"base64:{base64.b64encode(content).decode()}"


def _clock(count: int, digits: int) -> str:
    """A duration as hours, minutes and seconds."""
    seconds, fraction = divmod(abs(count), 10**digits)
    sign = "-" if count < 0 else ""
    clock = f"{sign}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}.{fraction:0{digits}}" if fraction else clock


def _time_texts(times: pa.Array) -> pa.Array:
    """Arrow cannot spell 24:00, far-off years, or the ends of the range that stand for infinity."""
    import pyarrow.compute as pc

    kind = times.type
    spell = _zoned if getattr(kind, "tz", None) else lambda some: some.cast(pa.string())
    unit = "D" if pa.types.is_date32(kind) else getattr(kind, "unit", "ms")
    day = 1 if unit == "D" else 86_400 * 10 ** _DIGITS[unit]
    limit = day if pa.types.is_time(kind) else day * _MOST_DAYS
    counts = times.view(pa.int32() if kind.bit_width == 32 else pa.int64())
    if all(abs(end or 0) < limit for end in pc.min_max(counts).as_py().values()):
        return spell(times)

    def far_text(count: int) -> str:
        if pa.types.is_time(kind):
            return _clock(count, _DIGITS[unit])
        if abs(count) >= 2 ** (kind.bit_width - 1) - 1:
            return "infinity" if count > 0 else "-infinity"
        text = str(np.array(count, f"M8[{unit}]")).replace("T", " ")
        return f"{text}Z" if getattr(kind, "tz", None) else text

    texts = [far_text(one) if abs(one or 0) >= limit else None for one in counts.to_pylist()]
    far = pa.array(texts, pa.string())
    return pc.coalesce(far, spell(pc.if_else(far.is_valid(), None, times)))


def _zoned(times: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    texts = times.cast(pa.string())
    # Before standard time, offsets had seconds, which the spelling would drop.
    local = pc.local_timestamp(times).cast(pa.int64())
    offsets = pc.subtract(local, times.cast(pa.int64()))
    minute = 60 * 10 ** _DIGITS[times.type.unit]
    is_even = pc.equal(pc.multiply(pc.divide(offsets, minute), minute), offsets)
    universal = times.cast(pa.timestamp(times.type.unit, "UTC")).cast(pa.string())
    texts = pc.if_else(is_even, texts, universal)
    return pc.replace_substring_regex(texts, r"([-+]\d\d)(\d\d)$", r"\1:\2")
