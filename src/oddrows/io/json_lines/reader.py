"""JSON Lines: an object on each line."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from oddrows.io.file import File
from oddrows.io.mixed import mixed_text
from oddrows.io.text.records import Chunk, TextSource
from oddrows.io.text.scanner import NO_DELIMITER
from oddrows.runtime.arrays import LARGEST_EXACT
from oddrows.runtime.messages import InputError
from oddrows.runtime.threads import thread_count
from oddrows.tables.source import MOST_COLUMNS, ReadOptions, tidy_names

_FIRST_LINES, _CELLS_PER_BATCH = 100, 1 << 21
# Each key is a column as long as the file, however few lines have it.
_FREE_CELLS, _MOST_CELLS_PER_VALUE = 30_000_000, 50


@dataclass
class _Key:
    """What a key has held so far."""

    kinds: set[type] = field(default_factory=set)
    least: int = 0  # of its whole numbers
    most: int = 0

    def learn(self, values: list[Any]) -> None:
        self.kinds |= set(map(type, values)) - {type(None)}
        whole = [self.least, self.most, *(value for value in values if type(value) is int)]
        self.least, self.most = min(whole), max(whole)

    def kind(self) -> pa.DataType:
        """A type that loses nothing. Objects and arrays are JSON text, whatever keys they have."""
        size = max(-self.least, self.most)
        if self.kinds == {int}:
            if self.least >= -(2**63) and self.most < 2**63:
                return pa.int64()
            if self.least == 0 and self.most < 2**64:
                return pa.uint64()
            return pa.decimal128(38) if size < 10**38 else pa.string()
        if self.kinds in ({float}, {int, float}) and size <= LARGEST_EXACT:
            return pa.float64()
        return pa.bool_() if self.kinds == {bool} else pa.string() if self.kinds else pa.null()


class JsonLines(TextSource):
    """A key may first appear on any line, so a first pass learns the keys and their types.

    Arrow is only ever told the types. Left to infer them, it would take text for times, round
    long integers and give each nested key a column. What it then refuses is parsed in Python.
    """

    unit = "line"

    def __init__(self, file: File, options: ReadOptions) -> None:
        super().__init__(file, options.encoding)
        self.head = options.skip_rows
        self._keys: dict[str, _Key] = defaultdict(_Key)
        self._rows = values = 0
        for chunk, lines in self._filled_chunks():
            if not self._rows:
                self._learn(islice(self._objects(chunk, lines), _FIRST_LINES))
            table = self._parse_quickly(chunk)
            if table is not None and self._learn_sizes(table):
                values += sum(len(column) - column.null_count for column in table.columns)
            else:
                values += self._learn(self._objects(chunk, lines))
            self._rows += int(chunk.is_row.sum())
        if self._rows * len(self._keys) > max(_FREE_CELLS, _MOST_CELLS_PER_VALUE * values):
            raise InputError(
                f"{self.label}: its {len(self._keys):,} keys would make a table of "
                f"{self._rows * len(self._keys):,} cells, nearly all blank; nest the rare keys "
                "under one"
            )
        self.keys = list(self._keys)  # as they are written
        self.names = tidy_names(mixed_text(self.keys, True).to_pylist())

    def chunks(self) -> Iterator[Chunk]:
        return self.text.chunks(NO_DELIMITER, -1, self.head)

    def estimated_rows(self) -> int:
        return self._rows

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for chunk, lines in self._filled_chunks():
            if (table := self._parse_quickly(chunk)) is not None:
                yield table.rename_columns(self.names)
                continue
            objects = self._objects(chunk, lines)
            while rows := list(islice(objects, _CELLS_PER_BATCH // max(len(self._keys), 1))):
                columns = [
                    _array([row.get(name) for row in rows], key.kind(), position in as_text)
                    for position, (name, key) in enumerate(self._keys.items())
                ]
                yield pa.table(columns, self.names)

    def _filled_chunks(self) -> Iterator[tuple[Chunk, int]]:
        """Each with the number of lines before it."""
        lines = 0
        for chunk in self.chunks():
            if chunk.is_row.any():
                yield chunk, lines
            lines += len(chunk.is_row)

    def _learn(self, rows: Iterator[dict[str, Any]]) -> int:
        """Return how many values there were."""
        found = defaultdict(list)
        for row in rows:
            for name, value in row.items():
                found[name].append({} if type(value) in (dict, list) else value)
            if len(found) > MOST_COLUMNS:
                break
        for name, values in found.items():
            self._keys[name].learn(values)
        if len(self._keys) > MOST_COLUMNS:
            raise InputError(
                f"{self.label} has more keys than the limit of {MOST_COLUMNS:,} columns"
            )
        return sum(map(len, found.values()))

    def _learn_sizes(self, table: pa.Table) -> bool:
        """False if one of the floats may have been written as a longer integer than it holds."""
        import pyarrow.compute as pc

        for key, column in zip(self._keys.values(), table.columns, strict=True):
            if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
                ends = [end or 0 for end in pc.min_max(column).as_py().values()]
                if pa.types.is_integer(column.type):
                    key.learn(ends)
                elif max(map(abs, ends)) >= LARGEST_EXACT:
                    return False
        return True

    def _parse_quickly(self, chunk: Chunk) -> pa.Table | None:
        rows, kinds = int(chunk.is_row.sum()), [key.kind() for key in self._keys.values()]
        text = chunk.joined(chunk.is_row)
        # Arrow would take a line that is `null` for a row, and a decimal in quotes for a number.
        is_plain = (chunk.text[chunk.bounds[:-1][chunk.is_row]] == ord("{")).all()
        if not is_plain or pa.decimal128(38) in kinds or rows * len(kinds) > len(text):
            return None
        block = max(1 << 20, 2 * int(np.diff(chunk.bounds).max()))
        try:
            table = arrow_json.read_json(
                pa.BufferReader(pa.py_buffer(text)),
                arrow_json.ReadOptions(use_threads=thread_count() > 1, block_size=block),
                arrow_json.ParseOptions(
                    explicit_schema=pa.schema(zip(self._keys, kinds, strict=True)),
                    unexpected_field_behavior="error",
                ),
            )
            table.validate(full=True)
        except (pa.ArrowException, UnicodeError):
            return None
        return table if len(table) == rows else None

    def _objects(self, chunk: Chunk, lines: int) -> Iterator[dict[str, Any]]:
        text, bounds = chunk.text.tobytes(), chunk.bounds.tolist()
        for number in np.flatnonzero(chunk.is_row).tolist():
            line = text[bounds[number] : bounds[number + 1]].decode()
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise InputError(
                    f"{self.label}: {self.unit} {lines + number + 1:,} is not one JSON object"
                    + _cause(
                        line.strip(), is_first=not self._rows and not chunk.is_row[:number].any()
                    )
                )
            yield row


def _cause(line: str, is_first: bool) -> str:
    if is_first and line.startswith("{") and line.endswith(("{", "[", ",", ":")):
        return "; this is one pretty-printed object, not an array of records or JSON Lines"
    return ""


def _array(values: list[Any], kind: pa.DataType, is_output: bool) -> pa.Array:
    return mixed_text(values, is_output) if kind == pa.string() else pa.array(values, kind)
