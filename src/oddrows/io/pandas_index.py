"""The note in a schema's metadata that tells pandas which columns are its index."""

import json
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

#: Each column of an index, with the name that pandas gives its level.
Levels = dict[str, Any]

_PLAIN = {f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)}
_PLAIN |= {"float16", "float32", "float64", "bool"}
_NO_DTYPE = {"pandas_type": "object", "numpy_type": "object", "metadata": None}


class StoredRange(NamedTuple):
    """A RangeIndex. It is stored only as its ends, so it cannot outlast the loss of a row."""

    column: str
    name: Any
    labels: range

    @property
    def is_default(self) -> bool:
        return self.name is None and self.labels == range(len(self.labels))

    def values(self, first: int, count: int) -> pa.Array:
        part = self.labels[first : first + count]
        values = part.start + part.step * np.arange(count, dtype=np.int64)
        return pa.Array.from_buffers(pa.int64(), count, [None, pa.py_buffer(values)])


def stored_counter(schema: pa.Schema, rows: int) -> StoredRange | None:
    """One of another length was written for other rows than these."""
    match _note(schema).get("index_columns"):
        case [{"start": int(start), "stop": int(stop), "step": int(step)} as one] if step:
            name, labels = one.get("name"), range(start, stop, step)
            is_free = name is not None and str(name) not in schema.names
            column = str(name) if is_free else "__index_level_0__"
            if len(labels) == rows and column not in schema.names:
                return StoredRange(column, name, labels)
    return None


def stored_levels(schema: pa.Schema) -> Levels:
    """Including those that a partition folder holds, or that have since been dropped."""
    entries, columns = _entries(schema), _note(schema).get("index_columns", [])
    return {
        column: entries[column]["name"]
        for column in columns
        if isinstance(column, str) and column in entries
    }


def was_text(schema: pa.Schema, column: str) -> bool:
    entry = _entries(schema).get(column, {})
    return entry.get("pandas_type") == "unicode" or entry.get("numpy_type") in ("str", "string")


def with_index(schema: pa.Schema, levels: Levels) -> pa.Schema:
    """The schema with a note that stays true of any choice of its rows."""
    note, known, entries = _note(schema), _entries(schema), []
    if not note and not levels:
        return schema
    for field in schema:
        entry = known.get(field.name, {"name": field.name})
        if not _describes(entry, field.type):
            entry = entry | _NO_DTYPE
        name = levels.get(field.name, entry["name"])
        entries.append(entry | {"name": name, "field_name": field.name})
    index = [column for column in levels if column in schema.names]
    note = {"column_indexes": []} | note | {"index_columns": index, "columns": entries}
    if set(schema.names) - known.keys() - levels.keys():
        note["column_indexes"] = []  # a new column's name need be no number or pair, as theirs are
    return _with_note(schema, note)


def without_dtypes(schema: pa.Schema, columns: set[str]) -> pa.Schema:
    """pandas would force these columns back into the types that they had."""
    if not (note := _note(schema)):
        return schema
    entries = [one | _NO_DTYPE if key in columns else one for key, one in _entries(schema).items()]
    return _with_note(schema, note | {"columns": entries})


def _with_note(schema: pa.Schema, note: dict[str, Any]) -> pa.Schema:
    return schema.with_metadata(
        (schema.metadata or {}) | {b"pandas": json.dumps(note, default=str)}
    )


def _describes(entry: dict[str, Any], kind: pa.DataType) -> bool:
    said = entry.get("pandas_type")
    if said in _PLAIN:
        return bool(kind == pa.type_for_alias(said))
    if said in ("datetime", "datetimetz"):
        return bool(pa.types.is_timestamp(kind))
    return said is not None


def _note(schema: pa.Schema) -> dict[str, Any]:
    try:
        note = schema.pandas_metadata
    except ValueError:
        return {}
    match note:
        case {"index_columns": list(), "columns": list()}:
            return dict(note)
    return {}


def _entries(schema: pa.Schema) -> dict[str, dict[str, Any]]:
    entries = _note(schema).get("columns", [])
    named = [one for one in entries if isinstance(one, dict) and "name" in one]
    return {str(one.get("field_name", one["name"])): one for one in named}
