"""JSON Lines: an object on each line."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from oddrows.runtime.messages import InputError
from oddrows.tables.formats.base import File, ReadOptions, tidy_names
from oddrows.tables.formats.memory import to_arrow
from oddrows.tables.formats.records import Chunk, TextSource
from oddrows.tables.formats.scanner import NO_DELIMITER


class JsonLines(TextSource):
    """A key may first appear on any line, so the file is parsed at once."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        super().__init__(file, options.encoding)
        self.head = options.skip_rows
        self._tables, lines = [], 0
        for chunk in self.chunks():
            if chunk.is_row.any():
                self._tables.append(self._parse(chunk, lines))
            lines += len(chunk.is_row)
        self._keys = list(
            dict.fromkeys(key for table in self._tables for key in table.column_names)
        )
        self.names = tidy_names(self._keys)

    def chunks(self) -> Iterator[Chunk]:
        return self.text.chunks(NO_DELIMITER, -1, self.head)

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for table in self._tables:
            held = dict(zip(table.column_names, table.columns, strict=True))
            yield pa.table([held.get(key, pa.nulls(len(table))) for key in self._keys], self.names)

    def _parse(self, chunk: Chunk, lines: int) -> pa.Table:
        try:
            table = arrow_json.read_json(pa.BufferReader(pa.py_buffer(chunk.joined(chunk.is_row))))
            if len(table) == chunk.is_row.sum():
                return table
        except pa.ArrowInvalid:
            pass  # Arrow allows one type for each key, and does not say which line is broken.
        rows = [
            self._object(chunk, number, lines) for number in np.flatnonzero(chunk.is_row).tolist()
        ]
        keys = dict.fromkeys(key for row in rows for key in row)
        return pa.table({key: to_arrow([row.get(key) for row in rows]) for key in keys})

    def _object(self, chunk: Chunk, number: int, lines: int) -> dict[str, Any]:
        try:
            if isinstance(row := json.loads(chunk.record(number)), dict):
                return row
        except (ValueError, RecursionError):
            pass
        raise InputError(f"{self.label}: line {lines + number + 1:,} is not one JSON object")
