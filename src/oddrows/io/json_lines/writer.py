"""JSON Lines output. What JSON has no type for is written as text."""

import json
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from oddrows.tables.arrow import json_values

_CELLS_AT_ONCE, _BYTES_AT_ONCE = 1 << 18, 1 << 23


def write_json_lines(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    encode, names = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode, schema.names
    for batch in batches:
        step = min(_CELLS_AT_ONCE // len(names), _BYTES_AT_ONCE * len(batch) // (batch.nbytes + 1))
        for part in batch.to_batches(step + 1):
            rows = zip(*map(json_values, part.columns), strict=True)
            text = "".join(f"{encode(dict(zip(names, row, strict=True)))}\n" for row in rows)
            # JSON allows these in a string, but some readers end a line at them.
            for mark in "\x85\u2028\u2029":
                text = text.replace(mark, f"\\u{ord(mark):04x}")
            sink.write(text.encode())
