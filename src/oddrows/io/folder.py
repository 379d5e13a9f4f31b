"""A folder of files, as one table."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from pathlib import Path

import pyarrow as pa

from oddrows.io.file import File
from oddrows.io.listing import DELTA_LOG, data_files, partition_type, partition_values
from oddrows.io.registry import PARQUET, format_of, open_file
from oddrows.runtime.messages import InputError, counted, listed, notify
from oddrows.runtime.remote import Location
from oddrows.tables.input import reading
from oddrows.tables.source import ReadOptions, Source, tidy_names


def open_folder(folder: Location, options: ReadOptions, work_dir: Path | None) -> list[Source]:
    """Other files than Parquet stay apart, so that each keeps its dialect and its bytes."""
    if (folder / DELTA_LOG).exists():
        from oddrows.io.delta.reader import DeltaTable

        return [DeltaTable(folder, work_dir)]
    paths = data_files(folder)
    files = {path: File(path) for path in paths}
    empty = [files.pop(path) for path in paths if files[path].is_empty]
    if not files:
        raise InputError(f"{folder} is a folder with no table in it")
    if empty:
        notify(f"{folder}: {counted(len(empty), 'file')} of 0 bytes passed over")
    partitions = partition_values(folder, list(files))
    pairs = list(zip(files.values(), partitions, strict=True))
    if any(path.suffix == ".parquet" for path in files) or format_of(pairs[0][0]) is PARQUET:
        from oddrows.io.parquet.folder import ParquetFolder

        return [ParquetFolder(folder, paths, pairs, empty)]
    keys = dict.fromkeys(key for values in partitions for key in values)
    kinds = {key: partition_type({values.get(key) for values in partitions}) for key in keys}
    sources = []
    for file, values in pairs:
        with reading(file.label):
            source = open_file(file, options, work_dir)
        added = {
            key: pa.scalar(values.get(key), pa.string()).cast(
                pa.string() if source.is_text else kind
            )
            for key, kind in kinds.items()
            if key not in source.names
        }
        if added and source.is_workbook:
            notify(f"{folder}: the names of subfolders add no {listed(list(added))} to workbooks")
        sources.append(Partition(source, added) if added and not source.is_workbook else source)
    return sources


class Partition(Source):
    """A file, with the columns that folders such as `year=2013` add to it."""

    def __init__(self, file: Source, added: dict[str, pa.Scalar]) -> None:
        self._file, self._added = file, added
        self.label, self.names = file.label, tidy_names([*file.names, *added])
        self.is_text, self.is_quick, self.is_local = file.is_text, file.is_quick, file.is_local
        self.delimiter, self.index_names = file.delimiter, file.index_names

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        own = {place for place in as_text if place < len(self._file.names)}
        return map(self._widened, self._file.batches(own))

    def empty_batch(self) -> pa.Table:
        return self._widened(self._file.empty_batch())

    def parts(self) -> Sequence[Source]:
        parts = []
        for own in self._file.parts():
            parts.append(part := copy(self))
            part._file = own
        return parts

    def underlying(self) -> Source:
        return self._file

    def estimated_rows(self) -> int:
        return self._file.estimated_rows()

    def text_bytes(self) -> int:
        return self._file.text_bytes()

    def require_unchanged(self) -> None:
        self._file.require_unchanged()

    def notices(self) -> list[str]:
        return self._file.notices()

    def leave_numbers_as_text(self) -> bool:
        return self._file.leave_numbers_as_text()

    def _widened(self, batch: pa.Table) -> pa.Table:
        for name, value in self._added.items():
            batch = batch.append_column(name, pa.repeat(value, len(batch)))
        return batch
