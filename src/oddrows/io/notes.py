"""What other programs note about a table in its metadata.

They trust their note over the schema, so one that no longer holds hides a column or makes nulls.
"""

import json
from collections.abc import Iterable, Sequence

import pyarrow as pa

from oddrows.io.pandas_index import without_dtypes

_SPARK = b"org.apache.spark.sql.parquet.row.metadata"
# Each of these is a whole second schema. Without it, its reader goes by the real one.
_SCHEMA_COPIES = {
    *(_SPARK, b"parquet.avro.schema", b"avro.schema", b"iceberg.schema", b"huggingface", b"r"),
    *(b"parquet.proto.descriptor", b"parquet.proto.class", b"thrift.descriptor", b"thrift.class"),
}
_POLARS_ENUM = b"_PL_ENUM_VALUES2", b"_PL_ENUM_VALUES"
_ABOUT_A_TYPE = b"_PL_", b"ARROW:extension:"


def with_true_notes(schema: pa.Schema, old: pa.Schema) -> pa.Schema:
    """Of the notes that `schema` took over from `old`, only those that still hold."""
    notes = schema.metadata or {}
    if schema.equals(old) and _spark_agrees(notes, schema.names):
        return schema
    known = set(zip(old.names, old.types, strict=True))
    changed = {field.name for field in schema if (field.name, field.type) not in known}
    fields = [_without_type_notes(field) if field.name in changed else field for field in schema]
    kept = {key: note for key, note in notes.items() if key not in _SCHEMA_COPIES}
    return without_dtypes(pa.schema(fields, kept or None), changed)


def shared_field(fields: Sequence[pa.Field]) -> pa.Field:
    """The first of a column's fields in several files, with only what is true of them all."""
    first = fields[0]
    if all(first.equals(field, check_metadata=True) for field in fields):
        return first
    first = first.with_nullable(any(field.nullable for field in fields))
    return _without_type_notes(first) if len(set(map(_type_notes, fields))) > 1 else first


def with_words(field: pa.Field, words: Iterable[str]) -> pa.Field:
    """Polars reads null for a word that its note on an Enum does not list.

    A list that outgrows its codes gets wider ones, and Polars then reads a Categorical.
    """
    notes = field.metadata or {}
    key = min(notes.keys() & _POLARS_ENUM, default=None)
    if key is None:
        return field
    listed = dict.fromkeys([*_enum_words(notes[key]), *(word.encode() for word in words)])
    if pa.types.is_dictionary(field.type) and len(listed) >= 2**field.type.bit_width:
        return field.with_type(pa.dictionary(pa.uint32(), field.type.value_type))
    note = b"".join(b"%d;%s" % (len(word), word) for word in listed)
    return field.with_metadata(notes | {key: note})


def _enum_words(note: bytes) -> list[bytes]:
    """Each follows its length and a semicolon."""
    words, end = [], 0
    while end < len(note):
        start = note.index(b";", end) + 1
        end = start + int(note[end : start - 1])
        words.append(note[start:end])
    return words


def _spark_agrees(notes: dict[bytes, bytes], names: list[str]) -> bool:
    """An earlier program may have added a column, and copied the note."""
    if _SPARK not in notes:
        return True
    try:
        return [one["name"] for one in json.loads(notes[_SPARK])["fields"]] == names
    except (ValueError, KeyError, TypeError):
        return False


def _type_notes(field: pa.Field) -> tuple[object, ...]:
    own = (one for one in (field.metadata or {}).items() if one[0].startswith(_ABOUT_A_TYPE))
    children = map(field.type.field, range(field.type.num_fields))
    return *sorted(own), *map(_type_notes, children)


def _without_type_notes(field: pa.Field) -> pa.Field:
    kind, types = field.type, pa.types
    if types.is_struct(kind):
        kind = pa.struct(map(_without_type_notes, kind))
    elif types.is_large_list(kind):
        kind = pa.large_list(_without_type_notes(kind.value_field))
    elif types.is_list(kind) or types.is_fixed_size_list(kind):
        kind = pa.list_(_without_type_notes(kind.value_field), getattr(kind, "list_size", -1))
    notes = (field.metadata or {}).items()
    kept = {key: note for key, note in notes if not key.startswith(_ABOUT_A_TYPE)}
    return pa.field(field.name, kind, field.nullable, kept or None)
