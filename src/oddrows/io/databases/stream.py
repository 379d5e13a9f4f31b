"""Rows that arrive only once, as an Arrow stream does, kept in a file to be read again."""

import tempfile
import threading
import weakref
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from oddrows.io.databases.duckdb_relation import is_relation, with_exact_types
from oddrows.io.pandas_index import stored_levels
from oddrows.runtime.progress import phase
from oddrows.runtime.scratch import working_in
from oddrows.tables.arrow import holds_numbers
from oddrows.tables.source import Source, tidy_names

PIECE_BYTES = 1 << 22


class Spooled(Source):
    """The file is private and has no name, so it goes with this object or a killed process."""

    is_local = True

    def __init__(self, label: str, names: list[str], work_dir: Path | None) -> None:
        self.label, self.names = label, tidy_names(names)
        self._folder = Path(work_dir or tempfile.gettempdir())
        with working_in(self._folder):
            self._file = tempfile.TemporaryFile(prefix="oddrows-", dir=self._folder)  # noqa: SIM115
        self._close = weakref.finalize(self, _discard, self._file)
        self._lock = threading.Lock()
        self._sizes: list[int] = []
        self._rows = self._text_bytes = 0

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        start = 0
        for size in self._sizes:
            with self._lock:
                self._file.seek(start)
                content = self._file.read(size)
            start += size
            yield pa.ipc.open_stream(content).read_all()

    def estimated_rows(self) -> int:
        return self._rows

    def text_bytes(self) -> int:
        return self._text_bytes

    def _fill(self, batches: Iterable[pa.RecordBatch]) -> None:
        try:
            with phase("Fetching"):
                for piece in _pieces(batches):
                    self._append(self._examined(piece))
        except BaseException:  # a traceback would hold the file, and its room on the disk
            self._close()
            raise

    def _examined(self, piece: pa.Table) -> pa.Table:
        """Each piece passes through here once, on its way to the file."""
        return piece

    def _append(self, piece: pa.Table) -> None:
        if piece.column_names != self.names:
            fields = map(pa.Field.with_name, piece.schema, self.names)
            piece = pa.Table.from_arrays(piece.columns, schema=pa.schema(fields))
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, piece.schema) as writer:
            writer.write_table(piece)
        with working_in(self._folder):
            self._sizes.append(self._file.write(sink.getvalue()))
            self._file.flush()
        self._rows += len(piece)
        self._text_bytes += sum(
            column.nbytes for column in piece.columns if not holds_numbers(column.type)
        )


class TypedSpool(Spooled):
    """Arrow batches whose schema is known from the start."""

    def __init__(
        self,
        label: str,
        schema: pa.Schema,
        batches: Iterable[pa.RecordBatch],
        work_dir: Path | None,
    ) -> None:
        super().__init__(label, schema.names, work_dir)
        self.index_names = [name for name in stored_levels(schema) if name in self.names]
        self._types = schema.types
        self._fill(batches)

    def empty_batch(self) -> pa.Table:
        return pa.Table.from_batches([], pa.schema(zip(self.names, self._types, strict=True)))


class Stream(TypedSpool):
    """Any object with `__arrow_c_stream__`."""

    def __init__(self, data: Any, work_dir: Path | None) -> None:
        data = with_exact_types(data) if is_relation(data) else data
        with pa.RecordBatchReader.from_stream(data) as reader:
            super().__init__("the stream", reader.schema, reader, work_dir)

    def lack_of_rows(self) -> str:
        return "the stream has none, or has been read already"


def _pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Small batches are joined and large ones are cut, to about one size."""
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in filter(len, batches):
        whole = batch.nbytes + 1
        step = len(batch) * PIECE_BYTES // whole + 1
        for first in range(0, len(batch), step):
            held.append(batch.slice(first, step))
            size += whole * len(held[-1]) // len(batch)
            if size >= PIECE_BYTES:
                yield _joined(held)
                held, size = [], 0
    if held:
        yield _joined(held)


def _joined(batches: list[pa.RecordBatch]) -> pa.Table:
    table = pa.Table.from_batches(batches)
    with suppress(pa.ArrowException):  # dictionaries may be too unlike to share one
        return table.combine_chunks()
    return table


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries a write that failed once more
        file.close()
