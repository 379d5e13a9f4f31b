"""Feather files, Arrow streams and ORC files, which Arrow reads piece by piece."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import pyarrow as pa

from oddrows.io.file import File
from oddrows.io.notes import with_true_notes
from oddrows.io.pandas_index import stored_counter, stored_levels, with_index
from oddrows.runtime.threads import thread_count
from oddrows.tables.arrow import holds_numbers
from oddrows.tables.input import reading
from oddrows.tables.source import Source, tidy_names

_VALUES_PER_BATCH, _BYTES_PER_BATCH = 1 << 20, 1 << 25
_SAMPLE_ROWS = 1000


class Columnar(Source):
    def __init__(self, file: File, stored: pa.Schema, rows: int) -> None:
        self.label, self._file, self._rows = file.label, file, rows
        schema, levels = stored, stored_levels(stored)
        counter = stored_counter(stored, rows)
        self._counter = None if counter is None or counter.is_default else counter
        if self._counter:
            schema = schema.append(pa.field(self._counter.column, pa.int64()))
            levels = {self._counter.column: self._counter.name}
        self._schema = with_index(with_true_notes(schema, stored), levels)
        self.names = tidy_names(schema.names)
        pairs = zip(self.names, schema.names, strict=True)
        self.index_names = [name for name, own in pairs if own in levels]

    @abstractmethod
    def _pieces(self) -> Iterator[pa.RecordBatch]:
        """The rows as they are stored."""

    def _sample(self) -> pa.RecordBatch:
        return next(filter(len, self._pieces()))

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        first = 0
        for piece in filter(len, self._pieces()):
            piece.validate(full=True)  # Arrow trusts a file's offsets, and would crash on bad ones
            step = _BYTES_PER_BATCH * len(piece) // (piece.get_total_buffer_size() + 1)
            step = min(step, _VALUES_PER_BATCH // max(len(self.names), 1)) + 1
            for start in range(0, len(piece), step):
                batch = piece.slice(start, step)
                labels = [self._counter.values(first, len(batch))] if self._counter else []
                yield pa.Table.from_arrays([*batch.columns, *labels], schema=self._schema)
                first += len(batch)

    def estimated_rows(self) -> int:
        return self._rows

    def empty_batch(self) -> pa.Table:
        return pa.Table.from_batches([], self._schema)

    def text_bytes(self) -> int:
        return self._text_bytes

    def require_unchanged(self) -> None:
        self._file.require_unchanged()

    @cached_property
    def _text_bytes(self) -> int:
        if not self._rows or all(map(holds_numbers, self._schema.types)):
            return 0
        with reading(self.label):
            sample = self._sample()
        texts = (column for column in sample.columns if not holds_numbers(column.type))
        return int(
            sum(text.get_total_buffer_size() for text in texts) * self._rows / max(len(sample), 1)
        )


class ArrowFile(Columnar):
    def __init__(self, file: File) -> None:
        from pyarrow import dataset

        with _seekable(file) as stream:
            fragment = dataset.IpcFileFormat().make_fragment(stream)
            super().__init__(file, fragment.physical_schema, fragment.count_rows())

    def _pieces(self) -> Iterator[pa.RecordBatch]:
        with _seekable(self._file) as stream:
            reader = pa.ipc.open_file(stream, options=_options())
            yield from map(reader.get_batch, range(reader.num_record_batches))


class ArrowStream(Columnar):
    """It does not say how long it is, so that is guessed from its first rows."""

    def __init__(self, file: File) -> None:
        with file.open() as stream:
            reader, rows = pa.ipc.open_stream(stream, options=_options()), 0
            start = stream.tell()
            for batch in reader:
                if (rows := rows + len(batch)) >= _SAMPLE_ROWS:
                    rows = max(rows * (file.size() - start) // (stream.tell() - start), rows)
                    break
        super().__init__(file, reader.schema, rows)

    def _pieces(self) -> Iterator[pa.RecordBatch]:
        with self._file.open() as stream:
            yield from pa.ipc.open_stream(stream, options=_options())


class OrcFile(Columnar):
    def __init__(self, file: File) -> None:
        from pyarrow import orc

        with _seekable(file) as stream:
            reader = orc.ORCFile(stream)
            super().__init__(file, reader.schema, reader.nrows)

    def _pieces(self) -> Iterator[pa.RecordBatch]:
        from pyarrow import orc

        with _seekable(self._file) as stream:
            reader = orc.ORCFile(stream)
            yield from map(reader.read_stripe, range(reader.nstripes))

    def _sample(self) -> pa.RecordBatch:
        """A stripe is often the whole file, so its numbers are left out."""
        from pyarrow import orc

        with _seekable(self._file) as stream:
            reader = orc.ORCFile(stream)
            texts = [field.name for field in reader.schema if not holds_numbers(field.type)]
            return reader.read_stripe(0, texts)


def _seekable(file: File) -> Any:
    """Arrow's threads must not be left holding a Python object when the process ends."""
    if not file.is_packed:
        return file.seekable()
    content = pa.BufferOutputStream()
    with file.seekable() as stream:
        content.upload(stream)
    return pa.BufferReader(content.getvalue())


def _options() -> pa.ipc.IpcReadOptions:
    return pa.ipc.IpcReadOptions(use_threads=thread_count() > 1)
