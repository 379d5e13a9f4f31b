"""A folder of Parquet files, as one table."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from functools import reduce

import pyarrow as pa

from oddrows.io.file import File
from oddrows.io.listing import data_files, partition_type
from oddrows.io.notes import shared_field, with_true_notes
from oddrows.io.pandas_index import was_text, with_index
from oddrows.io.parquet.int96 import Int96Columns
from oddrows.io.parquet.reader import ParquetFile
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Location
from oddrows.tables import arrow
from oddrows.tables.source import Source, tidy_names


class ParquetFolder(Source):
    """A column that a file lacks is blank there, unless a folder such as `year=2013` gives it."""

    is_quick = True

    def __init__(
        self,
        folder: Location,
        listing: list[Location],
        partitions: list[tuple[File, dict[str, str | None]]],
        empty: list[File],
    ) -> None:
        self.label, self._folder, self._empty = str(folder), folder.absolute(), empty
        self._listing: list[Location] | None = [path.absolute() for path in listing]
        self._files = [(_opened(file), values) for file, values in partitions]
        # A file with no rows has types that were guessed from nothing.
        files = [file for file, _ in self._files]
        files = [file for file in files if file.estimated_rows()] or files
        needs = reduce(Int96Columns.joined, (file.needs for file in files))
        with_counter = _are_labelled(files)
        found: dict[str, list[pa.Field]] = {}
        for file in files:
            file.settle(needs, with_counter)
            for name, field in zip(file.names, file.schema, strict=True):
                found.setdefault(name, []).append(field)
        fields = {name: _common_field(some, len(files)) for name, some in found.items()}
        for file in files:
            for name in _misfits(file, fields):
                fields[name] = fields[name].with_type(pa.string())
        for key in dict.fromkeys(key for _, values in self._files for key in values):
            texts = {values.get(key) for _, values in self._files}
            fields.setdefault(
                key, pa.field(key, partition_type(texts, was_text(files[0].stored, key)))
            )
        levels = {column: name for file in files for column, name in file.levels.items()}
        schema = pa.schema(fields.values(), files[0].schema.metadata)
        self._schema = with_index(with_true_notes(schema, files[0].schema), levels)
        self._keys = list(fields)
        self.names = tidy_names(self._keys)
        self.codec = files[0].codec
        pairs = zip(self.names, self._schema.names, strict=True)
        self.index_names = [name for name, stored in pairs if stored in levels]

    def estimated_rows(self) -> int:
        return sum(file.estimated_rows() for file, _ in self._files)

    def empty_batch(self) -> pa.Table:
        return pa.Table.from_batches([], self._schema)

    def text_bytes(self) -> int:
        return sum(file.text_bytes() for file, _ in self._files)

    def require_unchanged(self) -> None:
        for empty in self._empty:
            empty.require_unchanged()
        for file, _ in self._files:
            file.require_unchanged()
        if self._listing is not None and data_files(self._folder) != self._listing:
            raise InputError(f"{self.label} changed while it was being read")

    def parts(self) -> Sequence[Source]:
        return [self._part(file, values) for file, values in self._files]

    def blocks(self, rows: int) -> Sequence[Source]:
        found = [(file.blocks(rows), values) for file, values in self._files]
        if not all(own for own, _ in found):
            return []
        return [self._part(block, values) for own, values in found for block in own]

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for file, values in self._files:
            for batch in file.batches():
                own = dict(zip(file.names, batch.columns, strict=True))
                columns = [
                    _cast(own[key], kind)
                    if key in own
                    else _filled(values.get(key), kind, len(batch))
                    for key, kind in zip(self._keys, self._schema.types, strict=True)
                ]
                yield pa.Table.from_arrays(columns, schema=self._schema)

    def _part(self, file: ParquetFile, values: dict[str, str | None]) -> Source:
        part = copy(self)
        part._files, part._empty, part._listing = [(file, values)], [], None
        return part


def _opened(file: File) -> ParquetFile:
    try:
        return ParquetFile(file)
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{file.label} is not Parquet, or is damaged; a Parquet folder must hold nothing else"
        ) from error


def _are_labelled(files: list[ParquetFile]) -> bool:
    """Whether the files' ranges say more than a row's place, in its file or in the folder."""
    first = 0
    for file in files:
        counter, rows = file.counter, file.estimated_rows()
        if counter is None:
            if file.levels:
                return True
        elif not counter.is_default and counter[1:] != (None, range(first, first + rows)):
            return True
        first += rows
    return False


def _common_field(fields: list[pa.Field], files: int) -> pa.Field:
    field = shared_field(fields)
    if (kind := _common_type({field.type for field in fields})) != field.type:
        field = field.with_type(kind)
    return field.with_nullable(field.nullable or len(fields) < files)


def _common_type(kinds: set[pa.DataType]) -> pa.DataType:
    if len(kinds) > 1 and not all(map(pa.types.is_dictionary, kinds)):
        kinds = {kind.value_type if pa.types.is_dictionary(kind) else kind for kind in kinds}
    return arrow.unified(kinds)


def _misfits(file: ParquetFile, fields: dict[str, pa.Field]) -> set[str]:
    """Columns whose values the common type cannot hold, such as long ids among floats."""
    kinds = zip(file.names, file.schema.types, strict=True)
    changed = [name for name, kind in kinds if fields[name].type not in (kind, pa.string())]
    if not changed:
        return set()
    found = set()
    for batch in file.batches():
        for name in changed:
            try:
                _cast(batch.column(file.names.index(name)), fields[name].type)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                found.add(name)
    return found


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | pa.Array:
    if column.type == kind:
        return column
    if arrow.holds_text(kind):
        column = arrow.as_text(column.combine_chunks())
    return column.cast(kind)


def _filled(text: str | None, kind: pa.DataType, rows: int) -> pa.Array:
    return pa.nulls(rows, kind) if text is None else pa.repeat(text, rows).cast(kind)
