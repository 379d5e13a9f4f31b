"""The input's rows with one type for each column, for handing back in another format."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa

from oddrows.runtime.arrays import Flags
from oddrows.tables.arrow import as_text, holds_text
from oddrows.tables.numbers import MISSING
from oddrows.tables.reading import Input

# Leading zeros, a plus sign or more digits than a float holds mark a code, which stays text.
_WHOLE = r"^-?(0|[1-9]\d{0,17})$"
_DECIMAL = r"^-?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d+)?$"
_PLAIN_COMMA = r"\d,(\d\d?|\d{4,})\s*$"


def typed_batches(source: Input, keep: Flags, leave_text: bool = False) -> Iterator[pa.Table]:
    """The kept rows, in at least one batch. Types that the input had are kept.

    A column of a text file becomes numbers only if that loses nothing.
    """
    everything = range(len(source.names))
    infers = any(one.is_text for one in source.sources) and not leave_text
    prepare = _with_points if infers else lambda batch: batch
    schema = _schema(map(prepare, source.batches(everything)), infers)
    first = 0
    for batch in map(prepare, source.batches(everything)):
        batch, first = batch.filter(keep[first : first + len(batch)]), first + len(batch)
        columns = [_cast(*pair) for pair in zip(batch.columns, schema.types, strict=True)]
        yield pa.Table.from_arrays(columns, schema=schema)


def _with_points(batch: pa.Table) -> pa.Table:
    """Rewrite the columns that plainly have decimal commas."""
    import pyarrow.compute as pc

    for place, values in enumerate(batch.columns):
        if (
            holds_text(values.type)
            and pc.any(pc.match_substring_regex(values, _PLAIN_COMMA)).as_py()
        ):
            present = _without_blanks(values)
            if pc.all(pc.match_substring_regex(present, r"^-?\d+(,\d+)?$")).as_py():
                batch = batch.set_column(
                    place, batch.field(place), pc.replace_substring(present, ",", ".")
                )
    return batch


def _schema(batches: Iterator[pa.Table], infers: bool) -> pa.Schema:
    first = next(batches)
    kinds = [set[pa.DataType]() for _ in first.columns]
    for batch in chain([first], batches):
        for found, values in zip(kinds, batch.columns, strict=True):
            found.add(_narrowest(values) if infers and holds_text(values.type) else values.type)
    fields = []
    for field, found in zip(first.schema, kinds, strict=True):
        try:
            alone = [pa.schema([field.with_type(kind)]) for kind in found]
            kind = pa.unify_schemas(alone, promote_options="permissive").types[0]
        except pa.ArrowException:
            kind = pa.string()
        fields.append(field.with_type(field.type if infers and kind == pa.null() else kind))
    return pa.schema(fields, first.schema.metadata)


def _without_blanks(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(sorted(MISSING))), None, texts)


def _narrowest(texts: pa.ChunkedArray) -> pa.DataType:
    import pyarrow.compute as pc

    present = _without_blanks(texts).drop_null()
    for pattern, kind in [("^$", pa.null()), (_WHOLE, pa.int64()), (_DECIMAL, pa.float64())]:
        if pc.all(pc.match_substring_regex(present, pattern), min_count=0).as_py():
            return kind
    return texts.type


def _cast(values: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if values.type == kind:
        return values
    if holds_text(kind):
        return as_text(values.combine_chunks()).cast(kind)
    return (_without_blanks(values) if holds_text(values.type) else values).cast(kind)
