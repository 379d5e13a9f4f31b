"""A Delta table, as it was when it was opened."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from pathlib import Path

import pyarrow as pa

from oddrows.io.delta.log import Entry, read_log
from oddrows.io.file import File
from oddrows.io.parquet.int96 import Int96Columns
from oddrows.io.parquet.reader import ParquetFile
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Location
from oddrows.tables.input import reading
from oddrows.tables.source import Source, tidy_names


class DeltaTable(Source):
    """We read its files ourselves, since deltalake gives the rows in no fixed order."""

    is_quick = True

    def __init__(self, folder: Location, work_dir: Path | None) -> None:
        self.label = str(folder)
        self._schema, self._stored_names, entries = read_log(folder, work_dir)
        self.names = tidy_names(self._schema.names)
        self._files = [(_opened(folder / entry.path), entry) for entry in entries]
        self.codec = self._files[0][0].codec if self._files else None

    def estimated_rows(self) -> int:
        deleted = sum(entry.kept.false_count for _, entry in self._files if entry.kept)
        return int(sum(file.estimated_rows() for file, _ in self._files) - deleted)

    def empty_batch(self) -> pa.Table:
        return pa.Table.from_batches([], self._schema)

    def text_bytes(self) -> int:
        return sum(file.text_bytes() for file, _ in self._files)

    def parts(self) -> Sequence[Source]:
        parts = [copy(self) for _ in self._files]
        for part, file in zip(parts, self._files, strict=True):
            part._files = [file]
        return parts

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for file, entry in self._files:
            first = 0
            for batch in file.batches():
                table = self._conformed(batch, entry)
                if entry.kept is not None:
                    kept = entry.kept[first : first + len(batch)]
                    rest = pa.repeat(True, len(batch) - len(kept))
                    table = table.filter(pa.concat_arrays([kept, rest]))
                first += len(batch)
                if len(table):
                    yield table

    def _conformed(self, batch: pa.Table, entry: Entry) -> pa.Table:
        """A column that was added after the file was written is blank there."""
        own = dict(zip(map(str.lower, batch.column_names), batch.columns, strict=True))
        columns = [
            own[stored.lower()].cast(field.type)
            if stored.lower() in own and field.name not in entry.partition
            else pa.repeat(pa.scalar(entry.partition.get(field.name), field.type), len(batch))
            for field, stored in zip(self._schema, self._stored_names, strict=True)
        ]
        return pa.Table.from_arrays(columns, schema=self._schema)


def _opened(path: Location) -> ParquetFile:
    if isinstance(path, Path) and not path.exists():
        raise InputError(f"{path} is in the Delta table's log, but is missing")
    with reading(str(path)):
        file = ParquetFile(File(path))
    file.settle(Int96Columns(), with_counter=False)  # Delta has only microseconds, and no index
    return file
