"""Parquet: a file, or a folder of them."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from oddrows.runtime.messages import InputError
from oddrows.runtime.threads import thread_count
from oddrows.tables.formats.base import File, Source, tidy_names

_VALUES_PER_BATCH = 1 << 21


class ParquetFile(Source):
    def __init__(self, file: File) -> None:
        self.label, self._file = file.label, file
        self._schema = parquet.read_schema(file.seekable())
        self.names = tidy_names(self._schema.names)

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        reader = parquet.ParquetFile(self._file.seekable(), buffer_size=1 << 20, pre_buffer=False)
        size = _VALUES_PER_BATCH // max(len(self.names), 1)
        for batch in reader.iter_batches(size, use_threads=thread_count() > 1):
            yield pa.Table.from_batches([batch])


class ParquetFolder(Source):
    """Files go in the order of their paths. A folder such as `year=2013` adds a column."""

    def __init__(self, folder: Path) -> None:
        from pyarrow import dataset

        found = dataset.dataset(folder, format="parquet", partitioning="hive")
        if not found.files:
            raise InputError(f"{folder} is a folder with no Parquet file in it")
        # Arrow would take the first file's columns for all, and drop the others' in silence.
        schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
        self._data = found.replace_schema(pa.unify_schemas(schemas, promote_options="permissive"))
        self.label, self.names = str(folder), tidy_names(self._data.schema.names)

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        size = _VALUES_PER_BATCH // len(self.names)
        for part in sorted(self._data.get_fragments(), key=lambda part: part.path):
            for batch in part.to_batches(self._data.schema, batch_size=size, batch_readahead=1):
                yield pa.Table.from_batches([batch])
