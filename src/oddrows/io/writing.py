"""Write some of the input's rows, or a table of our own, in the format that a path names."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from oddrows.io.json_lines.writer import as_array, as_lines
from oddrows.io.outside import outside_format
from oddrows.io.packing import PACKED_EXTENSIONS, packed
from oddrows.io.registry import (
    BY_EXTENSION,
    CSV,
    JSON_ARRAY,
    JSON_LINES,
    TSV,
    WORKBOOK,
    BuiltInFormat,
    extension_of,
)
from oddrows.io.text.records import TextSource
from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError, counted, notify
from oddrows.tables.input import Input, guarded
from oddrows.tables.source import Source

_NOT_WRITTEN = re.compile(
    r"\.(zip|gz|7z|rar|tar|tgz|bz2|xz|zstd?|lz4|br|snappy|xlsb?|ods|numbers|geojson|xml|html?"
    r"|ya?ml|toml|pdf|docx?|avro|h5|hdf5?|nc|npz|mat|pkl|pickle|rds|rda(ta)?"
    r"|dta|z?sav|por|sas7bdat|xpt|db|dbf|sqlite3?|duckdb|sql)"
)


def require_known_format(path: Path) -> None:
    """A name that promises another format must not be filled with text."""
    extension = extension_of(path)
    if not extension and path.suffix.lower() == ".zip":
        raise InputError(
            f"cannot write {path}: a .zip file needs the format of what it holds in its name, "
            f"such as {path.stem}.csv.zip"
        )
    if extension not in BY_EXTENSION and (
        _NOT_WRITTEN.fullmatch(extension) or outside_format(path)
    ):
        raise InputError(
            f"cannot write {path}: oddrows does not write {extension} files; "
            f"it writes {', '.join(BY_EXTENSION)}, and after any of them "
            f"{', '.join(PACKED_EXTENSIONS)}"
        )


def write_rows(source: Input, keep: Flags, with_rest: bool, path: Path, sink: BinaryIO) -> None:
    """Text goes back byte for byte, unless the path names another format."""
    first = source.sources[0]
    if texts := copied_texts(source, path):
        ends = pairwise(np.cumsum([0, *source.row_counts]))
        kept = (
            one.kept_text(keep[start:stop], one is first, with_rest)
            for one, (start, stop) in zip(texts, ends, strict=True)
        )
        join_texts(texts, kept, path, sink)
    elif is_rewritten(source, path):
        rewrite_workbook(source, keep, with_rest, {}, path, sink)
    else:
        from oddrows.io.converting import typed_batches

        leave_text = _format(path) in (None, CSV, TSV)
        write_table(typed_batches(source, keep, leave_text), path, sink, first)


def copied_texts(source: Input, path: Path) -> list[TextSource]:
    """The input's files, if this output takes their very bytes."""
    texts = [part for part in source.sources if isinstance(part, TextSource)]
    are_all = len(texts) == len(source.sources)
    return texts if are_all and _are_alike(texts, source) and _suits(texts[0], path) else []


def is_rewritten(source: Input, path: Path) -> bool:
    """Whether this output is the input's workbook again."""
    is_one_workbook = len(source.sources) == 1 and source.sources[0].is_workbook
    return is_one_workbook and _format(path) is WORKBOOK


def rewrite_workbook(
    source: Input,
    keep: Flags,
    with_rest: bool,
    cells: dict[tuple[int, int], Any],
    path: Path,
    sink: BinaryIO,
) -> list[tuple[int, int]]:
    """Return the rows and columns of those of the new cells that could not be written."""
    from oddrows.io.xlsx.editor import write_workbook
    from oddrows.io.xlsx.reader import Workbook

    (book,) = source.sources
    assert isinstance(book, Workbook)
    with packed(path, sink) as out:
        return write_workbook(book, keep, with_rest, cells, extension_of(path) == ".xlsm", out)


def join_texts(
    sources: list[TextSource], texts: Iterable[Iterator[bytes]], path: Path, sink: BinaryIO
) -> None:
    """Write whole records of each source, which come in UTF-8, in the encoding that they had."""
    first = source = sources[0]

    def joined() -> Iterator[bytes]:
        nonlocal source
        last = b"\n"
        for source, own in zip(sources, texts, strict=True):
            for text in filter(None, guarded(source, own)):
                if not last.endswith((b"\n", b"\r")):  # the file before had no final line end
                    yield b"\r\n" if b"\r\n" in last else b"\n"
                yield text
                last = text

    wanted, pieces = _format(path), joined()
    if wanted is JSON_ARRAY or (wanted is None and first.is_array):
        pieces = as_array(pieces)
    elif first.is_array:
        pieces = as_lines(pieces)
    with packed(path, sink) as out:
        if first.text.has_mark:
            out.write(first.text.encoded(codecs.BOM_UTF8))
        for piece in pieces:
            out.write(source.text.encoded(piece))


def write_table(
    batches: Iterable[pa.Table], path: Path, sink: BinaryIO, source: Source | None = None
) -> None:
    """Write one or more batches of the same schema. An extension such as .txt means CSV."""
    batches = iter(batches)
    first = next(batches)
    if extension_of(path) == ".xlsm":
        raise InputError(
            f"cannot write {path}: only a copy of one workbook can be .xlsm; use .xlsx"
        )
    format = _format(path) or CSV
    with packed(path, sink) as out:
        escaped = format.write(first.schema, chain([first], batches), out, source)
    if escaped:
        notify(
            f"{path}: {counted(escaped, 'cell')} escaped with a leading apostrophe, so that a "
            "spreadsheet does not run a formula; Parquet and xlsx keep such text as it is"
        )


def _format(path: Path) -> BuiltInFormat | None:
    return BY_EXTENSION.get(extension_of(path))


def _are_alike(texts: list[TextSource], source: Input) -> bool:
    """Whether these files' bytes can follow one another."""
    dialects = {
        (type(file), file.delimiter, *getattr(file, "gutters", ()), *file.names) for file in texts
    }
    encodings = {file.text.encoding or "utf-8" for file in texts}
    one_mark = all(len(set(field.marks)) <= 1 for field in source.schema)
    return len(dialects) == len(encodings) == 1 and one_mark


def _suits(source: TextSource, path: Path) -> bool:
    wanted = _format(path)
    if wanted is None or source.delimiter is None:
        return wanted in (None, JSON_LINES, JSON_ARRAY)
    if wanted in (CSV, TSV) and wanted is _format(Path(source.label)):
        return True
    return wanted is (TSV if source.delimiter == "\t" else CSV) and source.delimiter != " "
