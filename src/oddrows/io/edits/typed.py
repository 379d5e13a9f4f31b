"""Change cells of Arrow batches. A column keeps its type where the new values allow."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.io.edits.changes import Changes, Cursor, Value
from oddrows.io.notes import with_true_notes, with_words
from oddrows.runtime.messages import InputError, notify
from oddrows.tables.arrow import as_text, decoded, holds_numbers, holds_text
from oddrows.tables.input import Input
from oddrows.tables.numbers import is_missing
from oddrows.tables.schema import Schema

_MISFITS = pa.ArrowException, OverflowError, ValueError
_DECIMAL_DIGITS = 38


class RepairedInput(Input):
    """The input with its cells changed. The rows to drop are still there."""

    def __init__(self, changes: Changes, schema: Schema) -> None:
        vars(self).update(vars(changes.source), schema=schema)
        self._changes, self._patcher = changes, Patcher(changes)

    def numbered_batches(self, as_text: Collection[int]) -> Iterator[tuple[int, pa.Table]]:
        cursor = Cursor(self._changes)
        for number, batch in self._changes.source.numbered_batches(as_text):
            yield number, self._patcher.patched(batch, cursor.columns(len(batch)))


class Patcher:
    """Gives a column one type in all batches, whichever of them hold the new values."""

    def __init__(self, changes: Changes) -> None:
        self._values = changes.values()
        self._kinds: dict[tuple[int, pa.DataType], pa.DataType] = {}
        # Fields that differ only in their notes count as equal, so the notes are in the key.
        self._fields: dict[tuple[int, pa.Field, str], pa.Field] = {}

    def patched(self, batch: pa.Table, cells: dict[int, dict[int, Value]]) -> pa.Table:
        old = batch.schema
        for place in self._values:
            field = self._field(place, batch.field(place))
            if place in cells or not field.equals(batch.field(place), check_metadata=True):
                try:
                    column = batch.column(place).combine_chunks()
                    column = _patched(column, cells.get(place, {}), field.type)
                except pa.ArrowException as error:
                    raise InputError(
                        f"column {field.name!r} cannot hold both its values and the new ones "
                        f"as {field.type}: {error}"
                    ) from None
                batch = batch.set_column(place, field, column)
        if batch.schema.equals(old):
            return batch
        return pa.Table.from_arrays(batch.columns, schema=with_true_notes(batch.schema, old))

    def _field(self, place: int, old: pa.Field) -> pa.Field:
        values, key = self._values[place], (place, old, str(old.metadata))
        if key not in self._fields:
            if (place, old.type) not in self._kinds:
                self._kinds[place, old.type] = widened(old.type, values, old.name)
            new = old.with_type(self._kinds[place, old.type])
            new = with_words(new, (value.text for value in values if value.text is not None))
            has_blanks = not old.nullable and typed(values, new.type).null_count
            self._fields[key] = new.with_nullable(True) if has_blanks else new
        return self._fields[key]


def widened(kind: pa.DataType, values: Sequence[Value], name: str) -> pa.DataType:
    """The type itself if it holds these values, or else the nearest that does."""
    inner, types = kind.value_type if pa.types.is_dictionary(kind) else kind, pa.types
    wider = []
    if types.is_integer(inner) or types.is_null(inner):
        wider = [pa.int64(), pa.float64()]
    elif types.is_decimal(inner):
        places = (-int(value.number.as_tuple().exponent) for value in values if value.number)
        wider = [pa.decimal128(_DECIMAL_DIGITS, max([inner.scale, *places]))]
    elif types.is_date(inner) or types.is_timestamp(inner):
        wider = [pa.timestamp("us", getattr(inner, "tz", None))]
    for other in [kind, *wider, pa.string()]:
        with suppress(*_MISFITS):
            typed(values, other)
            break
    if other != kind and not types.is_null(kind):
        notify(f"column {name!r} becomes {other}, as {kind} cannot hold a replacement")
    return other


def typed(values: Sequence[Value], kind: pa.DataType) -> pa.Array:
    """Raises if one of them does not fit. A dictionary's values come plain."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if holds_text(kind):
        return pa.array([value.text for value in values], kind)
    plain = [None if is_missing(value.text or "") else _plain(value, kind) for value in values]
    if all(one is None for one in plain):
        return pa.nulls(len(plain), kind)
    if pa.types.is_temporal(kind):
        micros = pa.timestamp("us", getattr(kind, "tz", None))
        micros = pa.time64("us") if pa.types.is_time(kind) else micros
        micros = pa.duration("us") if pa.types.is_duration(kind) else micros
        exact = pa.array(plain, pa.int64()).view(micros)
        if not exact.cast(kind).cast(micros).equals(exact):
            raise ValueError(kind)
        return exact.cast(kind)
    return (
        pa.array(plain, pa.float64()).cast(kind) if kind == pa.float16() else pa.array(plain, kind)
    )


def _plain(value: Value, kind: pa.DataType) -> Any:
    number, types = value.number, pa.types
    if types.is_temporal(kind) and value.seconds is not None:
        return round(value.seconds * 1e6)
    if types.is_boolean(kind) and value.truth is not None:
        return value.truth
    if kind in (pa.binary(), pa.large_binary()) and not (value.text or "").startswith("base64:"):
        return (value.text or "").encode()
    if (
        number is None
        or not holds_numbers(kind)
        or (types.is_integer(kind) and number != int(number))
    ):
        raise ValueError(value.text)
    return (
        int(number)
        if types.is_integer(kind)
        else number
        if types.is_decimal(kind)
        else float(number)
    )


def _patched(column: pa.Array, cells: dict[int, Value], kind: pa.DataType) -> pa.Array:
    if column.type != kind:
        column = (as_text(column) if holds_text(kind) else decoded(column)).cast(kind)
    if not cells:
        return column
    new = typed(list(cells.values()), kind)
    if not pa.types.is_dictionary(kind):
        return _with(column, list(cells), new)
    import pyarrow.compute as pc

    # The old words keep their places, which may be an order.
    fresh = new.filter(pc.invert(pc.is_in(new, column.dictionary))).drop_null().unique()
    words = pa.concat_arrays([column.dictionary, fresh])
    codes = _with(column.indices, list(cells), pc.index_in(new, words).cast(kind.index_type))
    return pa.DictionaryArray.from_arrays(codes, words, ordered=kind.ordered)


def _with(column: pa.Array, rows: list[int], new: pa.Array) -> pa.Array:
    places = np.arange(len(column))
    places[rows] = len(column) + np.arange(len(rows))
    both = pa.concat_arrays([column, new])
    if pa.types.is_string_view(both.type):  # Arrow cannot take from it
        return both.cast(pa.large_string()).take(places).cast(both.type)
    return both.take(places)
