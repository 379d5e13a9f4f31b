"""The input's rows with one type for each column, for handing back in another format."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddrows.io.mixed import exceeds_floats
from oddrows.io.notes import shared_field, with_true_notes
from oddrows.runtime.arrays import Flags
from oddrows.tables.arrow import as_text, decoded, holds_text, rows_at, unified
from oddrows.tables.input import Input
from oddrows.tables.numbers import are_missing, currencies_in, plain_numbers
from oddrows.tables.roles import names_a_code
from oddrows.tables.schema import Field, Role
from oddrows.tables.source import Source

# Leading zeros, or a plus sign before a whole number, mark a code, which stays text.
_WHOLE = r"^-?(0|[1-9]\d{0,17})$"
_DECIMAL = r"^([-+]?((0|[1-9]\d*)\.\d*|\.\d+)|-?(0|[1-9]\d{0,14}))([eE][-+]?\d+)?$"
_LAST_ZERO = r"\.\d+0$"
_LABELLING = Role.ID, Role.CODE, Role.CATEGORY, Role.GROUP, Role.TEXT, Role.DATE


def typed_batches(source: Input, keep: Flags, leave_text: bool = False) -> Iterator[pa.Table]:
    """The kept rows, in at least one batch. Types that the input had are kept.

    A column of a text file holds its numbers as they were scored. It gets a numeric type if that
    loses nothing, unless `leave_text` is set.
    """
    numeric = {field.place: field for field in source.schema if field.marks}
    columns = [
        _Conversion(numeric.get(place), leave_text, names_a_code(name))
        for place, name in enumerate(source.names)
    ]
    # A sheet's measurements are taken as they were for scoring, where no mark can change a number.
    sheets = [part for part in source.sources if part.is_workbook]
    written = [place for place, one in enumerate(columns) if not any(map(one.parses, sheets))]
    schemas: dict[int, pa.Schema] = {}
    for number, batch in source.numbered_batches(written):
        schemas.setdefault(number, batch.schema)
        for column, values in zip(columns, batch.columns, strict=True):
            column.observe(values, number, column.parses(source.sources[number]))
    if not schemas:
        yield source.sources[0].empty_batch().select(source.orders[0])
        return
    stored = schemas[min(schemas)]
    shared = map(shared_field, zip(*schemas.values(), strict=True))
    fields = [column.field_for(one) for column, one in zip(columns, shared, strict=True)]
    schema = with_true_notes(pa.schema(fields, stored.metadata), stored)
    first = 0
    for number, batch in source.numbered_batches(written):
        kept = np.flatnonzero(keep[first : first + len(batch)])
        first += len(batch)
        converted = [
            column.convert(values, number, column.parses(source.sources[number]), kind)
            for column, values, kind in zip(
                columns, rows_at(batch, kept).columns, schema.types, strict=True
            )
        ]
        yield pa.Table.from_arrays(converted, schema=schema)


def number_or_text(text: str) -> float | str:
    """For a sheet, where a column of `typed_batches` that had to be text may hold both."""
    is_number = re.fullmatch(_DECIMAL, text, re.ASCII) and math.isfinite(float(text))
    return float(text) if is_number else text


@dataclass
class _Conversion:
    """One column's way to a single type. All batches are observed before any is converted."""

    numeric: Field | None  # None for a column that holds no numbers
    leave_text: bool
    is_code: bool
    kinds: set[pa.DataType] = field(default_factory=set)
    currencies: set[str] = field(default_factory=set)
    is_ornate: bool = False
    has_long_integers: bool = False

    def parses(self, source: Source) -> bool:
        """A format with types keeps its text, but for a sheet's measurements typed in as text."""
        is_measured = bool(self.numeric and self.numeric.role == Role.MEASUREMENT)
        return source.is_text or (source.is_workbook and is_measured)

    def observe(self, values: pa.ChunkedArray, source: int, is_text: bool) -> None:
        if not (is_text and self.numeric and holds_text(values.type)):
            self.kinds.add(values.type)
            self._observe_size(values)
            return
        texts = values.unique()
        texts = texts.filter(~are_missing(texts))
        plain = plain_numbers(texts, self.numeric.marks[source])
        if not plain.equals(pc.utf8_trim_whitespace(texts)):
            self.is_ornate = True
            self.currencies |= currencies_in(texts)
        is_lossy = self.is_code and pc.any(pc.match_substring_regex(plain, _LAST_ZERO)).as_py()
        kind = pa.string() if is_lossy else _narrowest(plain)
        self.kinds.add(kind)
        if kind == pa.int64():
            self._observe_size(plain.cast(kind))

    def field_for(self, stored: pa.Field) -> pa.Field:
        if len(self.kinds) == 1 and stored.type in self.kinds:
            return stored
        stays_text = self.leave_text or (self.is_ornate and not self._respells)
        kind = pa.string() if stays_text else _common_type(self.kinds, self.has_long_integers)
        return pa.field(stored.name, stored.type if kind == pa.null() else kind)

    def convert(
        self, values: pa.ChunkedArray, source: int, is_text: bool, kind: pa.DataType
    ) -> pa.ChunkedArray | pa.Array:
        if is_text and self.numeric and holds_text(values.type):
            texts = values.combine_chunks()
            if not holds_text(kind):
                return plain_numbers(texts, self.numeric.marks[source]).cast(kind)
            if self._respells:
                return _respelled(texts, self.numeric.marks[source])
        if values.type == kind:
            return values
        array = decoded(values.combine_chunks())
        return (as_text(array) if holds_text(kind) else array).cast(kind)

    @property
    def _respells(self) -> bool:
        """A code keeps its spelling, and so do amounts that only their currency tells apart."""
        return bool(
            self.numeric and self.numeric.role not in _LABELLING and len(self.currencies) < 2
        )

    def _observe_size(self, values: pa.Array | pa.ChunkedArray) -> None:
        if pa.types.is_integer(values.type):
            self.has_long_integers |= exceeds_floats(values)


def _respelled(texts: pa.Array, mark: str) -> pa.Array:
    """Numbers in their plain spelling, and all else as it is."""
    plain = plain_numbers(texts, mark)
    scaled = pc.if_else(pc.match_substring(plain, "e-"), plain, None)  # as percentages are
    return pc.coalesce(scaled.cast(pa.float64()).cast(pa.string()), plain, texts)


def _narrowest(plain: pa.Array) -> pa.DataType:
    if not len(plain):
        return pa.null()
    if not plain.null_count:
        if pc.all(pc.match_substring_regex(plain, _WHOLE)).as_py():
            return pa.int64()
        if pc.all(pc.match_substring_regex(plain, _DECIMAL)).as_py():
            return pa.float64() if pc.all(pc.is_finite(plain.cast("f8"))).as_py() else pa.string()
    return pa.string()


def _common_type(kinds: set[pa.DataType], has_long_integers: bool) -> pa.DataType:
    """A type that holds the values of all these without loss, or else text."""
    kinds = {kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds}
    kinds.discard(pa.null())
    if len(kinds) < 2:
        return kinds.pop() if kinds else pa.null()
    if pa.types.is_floating(kind := unified(kinds)):
        return pa.string() if has_long_integers else pa.float64()
    overflows = pa.uint64() in kinds and kind != pa.uint64()
    return pa.string() if overflows or pa.types.is_binary(kind) else kind
