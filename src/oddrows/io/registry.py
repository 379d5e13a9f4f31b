"""The file formats: how each is recognized, read and written. A reader is imported on first use."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from oddrows.io.delimited.reader import Delimited
from oddrows.io.delimited.writer import write_delimited
from oddrows.io.file import File
from oddrows.io.json_lines.writer import write_json_lines
from oddrows.io.npy.writer import write_npy
from oddrows.io.outside import START_BYTES, InputFormat, open_outside, outside_format
from oddrows.io.parquet.writer import write_parquet
from oddrows.io.xlsx.writer import write_sheet
from oddrows.runtime.messages import InputError
from oddrows.tables.source import ReadOptions, Source

SQLITE_MAGIC = b"SQLite format 3\0"
_REFUSED = {
    SQLITE_MAGIC: (
        "a SQLite database, which --sql can read only from its own file, not packed or piped"
    ),
    b"\xd0\xcf\x11\xe0": "an .xls or a password-protected workbook; save it as plain xlsx",
    b"ARROW1\0": "an Arrow or Feather file; save it as Parquet",
    b"Obj\x01": "an Avro file; save it as Parquet",
    b"\x89HDF": "an HDF5 file; save it as Parquet",
    b"%PDF-": "a PDF document, not a table",
    b"\x89PNG": "a picture, not a table",
    b"\xff\xd8\xff": "a picture, not a table",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard; unpack it, or use gzip",
    b"\xfd7zXZ": "packed with xz; unpack it, or use gzip",
    b"7z\xbc\xaf": "packed with 7-Zip; unpack it, or use gzip",
} | {b"BZh%d1AY&SY" % size: "packed with bzip2; unpack it, or use gzip" for size in range(1, 10)}
_SPACES_AND_MARKS = b"\0 \t\r\n\xef\xbb\xbf\xff\xfe"


class BuiltInFormat(NamedTuple):
    extensions: tuple[str, ...]  # of its outputs
    #: Whether a file with these first bytes and this path is of this format.
    claims: Callable[[bytes, Path], bool]
    open: Callable[[File, ReadOptions], Source]
    #: It is told where the rows came from, and may return how many cells it had to escape.
    write: Callable[[pa.Schema, Iterator[pa.Table], BinaryIO, Source | None], int | None]


def _open_parquet(file: File, _: ReadOptions) -> Source:
    from oddrows.io.parquet.reader import ParquetFile

    return ParquetFile(file)


def _open_json_lines(file: File, options: ReadOptions) -> Source:
    from oddrows.io.json_lines.reader import JsonLines

    return JsonLines(file, options)


def _open_workbook(file: File, options: ReadOptions) -> Source:
    from oddrows.io.xlsx.reader import Workbook

    return Workbook(file, options)


def _open_npy(file: File, _: ReadOptions) -> Source:
    from oddrows.io.npy.reader import NpyFile

    return NpyFile(file)


CSV = BuiltInFormat(
    extensions=(".csv",),
    claims=lambda start, path: False,  # it gets what no format claims
    open=Delimited,
    write=lambda schema, batches, sink, _: write_delimited(schema, batches, sink, ","),
)
TSV = CSV._replace(
    extensions=(".tsv",),
    write=lambda schema, batches, sink, _: write_delimited(schema, batches, sink, "\t"),
)
PARQUET = BuiltInFormat(
    extensions=(".parquet", ".pq"),
    claims=lambda start, path: start.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet",
    open=_open_parquet,
    write=write_parquet,
)
JSON_LINES = BuiltInFormat(
    extensions=(".jsonl", ".ndjson"),
    claims=lambda start, _: b'{"' in start.translate(None, _SPACES_AND_MARKS)[:3],
    open=_open_json_lines,
    write=lambda schema, batches, sink, _: write_json_lines(schema, batches, sink),
)
WORKBOOK = BuiltInFormat(
    extensions=(".xlsx", ".xlsm"),
    claims=lambda start, _: start.startswith(b"PK\x03\x04"),
    open=_open_workbook,
    write=lambda schema, batches, sink, _: write_sheet(schema, batches, sink),
)
NPY = BuiltInFormat(
    extensions=(".npy",),
    claims=lambda start, _: start.startswith(b"\x93NUMPY"),
    open=_open_npy,
    write=lambda schema, batches, sink, _: write_npy(schema, batches, sink),
)
FORMATS = CSV, TSV, PARQUET, JSON_LINES, WORKBOOK, NPY
BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions}


def format_of(file: File) -> BuiltInFormat | InputFormat:
    """A file's first bytes give its format, whatever its name."""
    with file.open() as stream:
        start: bytes = stream.read(START_BYTES)
    path = Path(file.label)
    if outside := outside_format(path, start):
        return outside
    for magic, description in _REFUSED.items():
        if start.startswith(magic):
            raise InputError(f"{file.label} is {description}")
    return next((format for format in FORMATS if format.claims(start, path)), CSV)


def open_file(file: File, options: ReadOptions, work_dir: Path | None = None) -> Source:
    format = format_of(file)
    if isinstance(format, InputFormat):
        return open_outside(format, file, work_dir)
    return format.open(file, options)
