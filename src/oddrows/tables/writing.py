"""Write some of the input's rows, or a table of our own, in the format that a path names."""

import codecs
import gzip
import json
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError
from oddrows.tables.arrow import as_text, holds_numbers
from oddrows.tables.formats.base import Source
from oddrows.tables.formats.records import TextSource
from oddrows.tables.reading import Input
from oddrows.tables.typed import typed_batches
from oddrows.tables.writers.parquet import write_parquet
from oddrows.tables.writers.sheet import rewrite_workbook, write_sheet

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx", ".npy": "npy"} | {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".tsv": "tsv",
    ".csv": "csv",
}
_SHEET_ROWS = 1_048_575


def write_rows(source: Input, keep: Flags, with_rest: bool, path: Path, sink: BinaryIO) -> None:
    """Text goes back byte for byte, unless the path names another format."""
    texts = [one for one in source.sources if isinstance(one, TextSource)]
    alike = {(type(one), one.delimiter, one.text.encoding or "utf-8", *one.names) for one in texts}
    if len(texts) == len(source.sources) and len(alike) == 1 and _suits(texts[0], path):
        with _packed(path, sink) as out:
            _copy(texts, source.row_counts, keep, with_rest, out)
    elif _format(path) == "xlsx" and len(source.sources) == 1 and source.sources[0].is_workbook:
        with _packed(path, sink) as out:
            rewrite_workbook(source.sources[0], keep, with_rest, out)
    else:
        one_dialect = len({one.delimiter for one in source.sources}) == 1
        as_written = one_dialect and _format(path) in (None, "csv", "tsv")
        write_table(typed_batches(source, keep, as_written), path, sink, source.sources[0])


def write_table(
    batches: Iterable[pa.Table], path: Path, sink: BinaryIO, source: Source | None = None
) -> None:
    """Write one or more batches of the same schema. An unknown extension means CSV."""
    batches = iter(batches)
    first, kind = next(batches), _format(path)
    writer = {
        "parquet": partial(write_parquet, source=source),
        "xlsx": write_sheet,
        "npy": _npy,
        "jsonl": _json_lines,
    }.get(kind or "")
    with _packed(path, sink) as out:
        if writer:
            writer(first.schema, chain([first], batches), out)
        else:
            _csv(first.schema, chain([first], batches), out, "\t" if kind == "tsv" else ",")


def _format(path: Path) -> str | None:
    return _FORMATS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _suits(source: TextSource, path: Path) -> bool:
    wanted = _format(path)
    if wanted in (None, _format(Path(source.label))):
        return True
    if source.delimiter is None:
        return wanted == "jsonl"
    return wanted == ("tsv" if source.delimiter == "\t" else "csv") and source.delimiter != " "


def _packed(path: Path, sink: BinaryIO) -> Any:
    packs = path.suffix.lower() == ".gz"
    return gzip.GzipFile("", "wb", 4, sink, 0) if packs else nullcontext(sink)


def _copy(
    sources: list[TextSource], counts: list[int], keep: Flags, with_rest: bool, sink: BinaryIO
) -> None:
    encoding = sources[0].text.encoding or "utf-8"

    def write(text: bytes) -> None:
        sink.write(text if encoding == "utf-8" else text.decode().encode(encoding))

    if sources[0].text.has_mark:
        write(codecs.BOM_UTF8)
    last = b"\n"
    for source, (first, stop) in zip(sources, pairwise(np.cumsum([0, *counts])), strict=True):
        for text in source.kept_text(keep[first:stop], source is sources[0], with_rest):
            if text:
                if not last.endswith((b"\n", b"\r")):  # the file before had no final line end
                    write(b"\r\n" if b"\r\n" in last else b"\n")
                write(last := text)


def _csv(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO, delimiter: str) -> None:
    import pyarrow.compute as pc
    from pyarrow import csv

    def inert(texts: pa.Array) -> pa.Array:
        """A leading apostrophe keeps a spreadsheet from running text as a formula."""
        marked = pc.replace_substring_regex(texts, r"^(\s*[-+=@]|[\t\r])", r"'\1")
        return pc.if_else(
            pc.match_substring_regex(texts, r"^\s*[-+][\d.,]*([eE][-+]?\d+)?\s*$"), texts, marked
        )

    def cells(values: pa.ChunkedArray) -> Any:
        if holds_numbers(values.type) or pa.types.is_boolean(values.type):
            return values
        return inert(as_text(values.combine_chunks()))

    names = inert(pa.array(schema.names)).to_pylist()
    quoted = (
        '"{}"'.format(n.replace('"', '""')) if set(n) & set(f'{delimiter}"\r\n') else n
        for n in names
    )
    sink.write(f"{delimiter.join(quoted)}\n".encode())
    options = csv.WriteOptions(include_header=False, delimiter=delimiter)
    for batch in batches:
        csv.write_csv(pa.table([cells(values) for values in batch.columns], names), sink, options)


def _json_lines(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    for batch in batches:
        lines = (json.dumps(row, default=str, ensure_ascii=False) for row in batch.to_pylist())
        sink.write("".join(f"{line}\n" for line in lines).encode())


def _npy(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    if not all(holds_numbers(kind) or kind == pa.bool_() for kind in schema.types):
        raise InputError("a .npy file holds only numbers; write CSV or Parquet")
    np.save(sink, np.column_stack([column.to_numpy() for column in pa.concat_tables(batches)]))


def require_known_format(path: Path) -> None:
    pass
