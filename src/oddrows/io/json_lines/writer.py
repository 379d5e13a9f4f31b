"""JSON Lines and JSON arrays. What JSON has no type for is written as text."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa

from oddrows.tables.arrow import json_values

_CELLS_AT_ONCE, _BYTES_AT_ONCE = 1 << 18, 1 << 23
_INDENT = re.compile(rb"\t[\t ]*")


def write_json_lines(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    for text in _lines(schema, batches):
        sink.write(text)


def write_json_array(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    for text in as_array(_lines(schema, batches)):
        sink.write(text)


def _lines(schema: pa.Schema, batches: Iterator[pa.Table]) -> Iterator[bytes]:
    encode, names = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode, schema.names
    for batch in batches:
        step = min(_CELLS_AT_ONCE // len(names), _BYTES_AT_ONCE * len(batch) // (batch.nbytes + 1))
        for part in batch.to_batches(step + 1):
            rows = zip(*map(json_values, part.columns), strict=True)
            text = "".join(f"{encode(dict(zip(names, row, strict=True)))}\n" for row in rows)
            # JSON allows these in a string, but some readers end a line at them.
            for mark in "\x85\u2028\u2029":
                text = text.replace(mark, f"\\u{ord(mark):04x}")
            yield text.encode()


def _records(text: bytes) -> list[bytes]:
    """The objects on these lines, without the spaces that laid an array out."""
    lines = map(bytes.strip, _INDENT.sub(b" ", text).splitlines())
    return [line for line in lines if line.startswith(b"{")]


def as_array(texts: Iterable[bytes]) -> Iterator[bytes]:
    """Each text is some whole JSON lines."""
    before = b"[\n"
    for records in filter(None, map(_records, texts)):
        yield before + b",\n".join(records)
        before = b",\n"
    yield b"\n]\n" if before == b",\n" else b"[]\n"


def as_lines(texts: Iterable[bytes]) -> Iterator[bytes]:
    for records in filter(None, map(_records, texts)):
        yield b"\n".join(records) + b"\n"
