"""The file formats: how each is recognized, read and written. A reader is imported on first use."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from oddrows.io import archive
from oddrows.io.columnar.writer import write_arrow_stream, write_feather, write_orc
from oddrows.io.delimited.reader import Delimited
from oddrows.io.delimited.writer import write_delimited
from oddrows.io.file import File
from oddrows.io.json_lines.writer import write_json_array, write_json_lines
from oddrows.io.npy.writer import write_npy
from oddrows.io.outside import START_BYTES, InputFormat, open_outside, outside_format
from oddrows.io.packing import opened_zip, without_packing
from oddrows.io.parquet.writer import write_parquet
from oddrows.io.unread import refusal
from oddrows.io.xlsx.writer import write_sheet
from oddrows.runtime.messages import InputError
from oddrows.tables.source import ReadOptions, Source

_LOOKED_AT = 2 * START_BYTES  # a tar archive names itself late
_SPACES_AND_MARKS = b"\0 \t\r\n\xef\xbb\xbf\xff\xfe"


class BuiltInFormat(NamedTuple):
    extensions: tuple[str, ...]  # of its outputs
    #: Whether a file with these first bytes and this path is of this format.
    claims: Callable[[bytes, Path], bool]
    open: Callable[[File, ReadOptions], Source]
    #: It is told where the rows came from, and may return how many cells it had to escape.
    write: Callable[[pa.Schema, Iterator[pa.Table], BinaryIO, Source | None], int | None]


class StatsFormat(NamedTuple):
    """It is only read."""

    program: str
    function: str  # in pyreadstat
    magic: bytes  # a pattern


def _open_parquet(file: File, _: ReadOptions) -> Source:
    from oddrows.io.parquet.reader import ParquetFile

    return ParquetFile(file)


def _open_json_lines(file: File, options: ReadOptions) -> Source:
    from oddrows.io.json_lines.reader import JsonLines

    return JsonLines(file, options)


def _open_json_array(file: File, options: ReadOptions) -> Source:
    from oddrows.io.json_lines.array import JsonArray

    return JsonArray(file, options)


def _open_feather(file: File, _: ReadOptions) -> Source:
    from oddrows.io.columnar.reader import ArrowFile

    return ArrowFile(file)


def _open_arrow_stream(file: File, _: ReadOptions) -> Source:
    from oddrows.io.columnar.reader import ArrowStream

    return ArrowStream(file)


def _open_orc(file: File, _: ReadOptions) -> Source:
    from oddrows.io.columnar.reader import OrcFile

    return OrcFile(file)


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
JSON_ARRAY = BuiltInFormat(
    extensions=(".json",),
    claims=lambda start, _: bool(
        re.match(rb'\[(\{["}]|\]?$)', start.translate(None, _SPACES_AND_MARKS))
    ),
    open=_open_json_array,
    write=lambda schema, batches, sink, _: write_json_array(schema, batches, sink),
)
JSON_LINES = BuiltInFormat(
    extensions=(".jsonl", ".ndjson"),
    claims=lambda start, _: b'{"' in start.translate(None, _SPACES_AND_MARKS)[:3],
    open=_open_json_lines,
    write=lambda schema, batches, sink, _: write_json_lines(schema, batches, sink),
)
WORKBOOK = BuiltInFormat(
    extensions=(".xlsx", ".xlsm"),
    claims=lambda start, _: start.startswith((archive.ZIP_MAGIC, archive.OLE_MAGIC)),
    open=_open_workbook,
    write=lambda schema, batches, sink, _: write_sheet(schema, batches, sink),
)
NPY = BuiltInFormat(
    extensions=(".npy",),
    claims=lambda start, _: start.startswith(b"\x93NUMPY"),
    open=_open_npy,
    write=lambda schema, batches, sink, _: write_npy(schema, batches, sink),
)
FEATHER = BuiltInFormat(
    extensions=(".feather", ".arrow", ".ipc"),
    claims=lambda start, _: start.startswith(b"ARROW1\0"),
    open=_open_feather,
    write=lambda schema, batches, sink, _: write_feather(schema, batches, sink),
)
ARROW_STREAM = BuiltInFormat(
    extensions=(".arrows",),
    claims=lambda start, _: start.startswith(b"\xff\xff\xff\xff"),
    open=_open_arrow_stream,
    write=lambda schema, batches, sink, _: write_arrow_stream(schema, batches, sink),
)
ORC = BuiltInFormat(
    extensions=(".orc",),
    # A header such as ORCID is followed by no control codes.
    claims=lambda start, _: start.startswith(b"ORC") and min(start) < ord("\t"),
    open=_open_orc,
    write=lambda schema, batches, sink, _: write_orc(schema, batches, sink),
)
FORMATS = CSV, TSV, PARQUET, JSON_ARRAY, JSON_LINES, WORKBOOK, NPY, FEATHER, ARROW_STREAM, ORC
_STATS_FORMATS = (
    StatsFormat("Stata", "read_dta", rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"),
    StatsFormat("SPSS", "read_sav", rb"\$FL[23]@\(#\)"),
    StatsFormat("SPSS", "read_por", rb".{40}ASCII SPSS PORT FILE"),
    StatsFormat("SAS", "read_sas7bdat", rb"\0{12}\xc2\xea\x81\x60"),
    StatsFormat("SAS", "read_xport", rb"HEADER RECORD\*{7}LIB"),
)
BY_EXTENSION = {extension: format for format in FORMATS for extension in format.extensions}


def extension_of(path: Path) -> str:
    """That of the format, whether the file is packed or not."""
    return Path(without_packing(path.name.lower())).suffix


def format_of(file: File) -> BuiltInFormat | StatsFormat | InputFormat:
    """A file's first bytes give its format, whatever its name."""
    with file.open() as stream:
        start: bytes = stream.read(_LOOKED_AT)
    path = Path(file.label)
    if outside := outside_format(path, start):
        return outside
    if start.startswith(archive.ZIP_MAGIC):
        with file.seekable() as stream, opened_zip(stream) as package:
            document = archive.document_in(package)
        if document == archive.WORKBOOK:
            return WORKBOOK
        if document:
            raise InputError(f"{file.label} is {document}; save its table as CSV or xlsx")
    if description := refusal(start, extension_of(path)):
        raise InputError(f"{file.label} is {description}")
    for stats in _STATS_FORMATS:
        if re.match(stats.magic, start, re.DOTALL):
            return stats
    return next((format for format in FORMATS if format.claims(start, path)), CSV)


def open_file(file: File, options: ReadOptions, work_dir: Path | None = None) -> Source:
    format = format_of(file)
    if isinstance(format, InputFormat):
        return open_outside(format, file, work_dir)
    if isinstance(format, StatsFormat):
        from oddrows.io.stats.reader import StatsFile

        return StatsFile(file, format.program, format.function, options.encoding, work_dir)
    return format.open(file, options)
