"""Parquet: a file, or a folder of them."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from oddrows.runtime.messages import InputError
from oddrows.runtime.threads import thread_count
from oddrows.tables.formats.base import File, Source, tidy_names

_VALUES_PER_BATCH, _ROWS_PER_PART = 1 << 20, 1 << 21


class ParquetFile(Source):
    is_quick = True

    def __init__(self, file: File) -> None:
        self.label, self._file = file.label, file
        self.names = tidy_names(parquet.read_schema(file.seekable()).names)
        facts = parquet.read_metadata(file.seekable())
        self._group_rows = {n: facts.row_group(n).num_rows for n in range(facts.num_row_groups)}

    def estimated_rows(self) -> int:
        return sum(self._group_rows.values())

    def parts(self) -> Sequence[Source]:
        groups, parts = list(self._group_rows.items()), []
        step = max(_ROWS_PER_PART * len(groups) // max(self.estimated_rows(), 1), 1)
        for first in range(0, len(groups), step):
            parts.append(part := copy(self))
            part._group_rows = dict(groups[first : first + step])
        return parts

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        reader = parquet.ParquetFile(self._file.seekable(), buffer_size=1 << 20, pre_buffer=False)
        size = _VALUES_PER_BATCH // max(len(self.names), 1)
        for batch in reader.iter_batches(
            size, list(self._group_rows), use_threads=thread_count() > 1
        ):
            yield pa.Table.from_batches([batch])


class ParquetFolder(Source):
    """Files go in the order of their paths. A folder such as `year=2013` adds a column."""

    is_quick = True

    def __init__(self, folder: Path) -> None:
        from pyarrow import dataset

        found = dataset.dataset(folder.absolute(), format="parquet", partitioning="hive")
        if not found.files:
            raise InputError(f"{folder} is a folder with no Parquet file in it")
        # Arrow would take the first file's columns for all, and drop the others' in silence.
        schemas = [found.schema, *(part.physical_schema for part in found.get_fragments())]
        self._schema = pa.unify_schemas(schemas, promote_options="permissive")
        self._files = sorted(found.get_fragments(), key=lambda file: file.path)
        self.label, self.names = str(folder), tidy_names(self._schema.names)

    def estimated_rows(self) -> int:
        return sum(file.count_rows() for file in self._files)

    def parts(self) -> Sequence[Source]:
        parts = [copy(self) for _ in self._files]
        for part, file in zip(parts, self._files, strict=True):
            part._files = [file]
        return parts

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        size = _VALUES_PER_BATCH // len(self.names)
        for file in self._files:
            for batch in file.to_batches(self._schema, batch_size=size, batch_readahead=1):
                yield pa.Table.from_batches([batch])
