"""A Parquet file."""

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from statistics import mode
from typing import Self

import pyarrow as pa

from oddrows.io.file import File
from oddrows.io.notes import with_true_notes
from oddrows.io.pandas_index import stored_counter, stored_levels, with_index
from oddrows.io.parquet.int96 import Int96Columns, merged, needs_of, open_reader
from oddrows.io.parquet.intervals import with_intervals
from oddrows.io.parquet.text_size import text_per_row
from oddrows.runtime.arrays import Ints
from oddrows.runtime.threads import thread_count
from oddrows.tables.source import Source, tidy_names

_VALUES_PER_BATCH, _TEXT_PER_BATCH, _ROWS_PER_PART = 1 << 20, 1 << 25, 1 << 21


class ParquetFile(Source):
    is_quick = True

    def __init__(self, file: File) -> None:
        self.label, self._file = file.label, file
        reader = open_reader(file)
        facts, self.stored = reader.metadata, reader.schema_arrow
        groups = [facts.row_group(number) for number in range(facts.num_row_groups)]
        ends = pairwise(accumulate((group.num_rows for group in groups), initial=0))
        self._group_rows = {number: range(*pair) for number, pair in enumerate(ends)}
        self._text = text_per_row(file, facts)
        leaves = range(facts.num_columns)
        if groups and leaves:
            self.codec = mode(groups[0].column(leaf).compression for leaf in leaves)
        columns = list(map(facts.schema.column, leaves))
        self._intervals = [column.converted_type == "INTERVAL" for column in columns]
        old = [column.path for column in columns if column.physical_type == "INT96"]
        self.counter = counter = stored_counter(self.stored, self.estimated_rows())
        self.settle(
            needs_of(file, old) if old else Int96Columns(), not (counter and counter.is_default)
        )

    def settle(self, needs: Int96Columns, with_counter: bool) -> None:
        """Fix the columns. A folder does so again, alike for all its files."""
        self.needs, self._counted = needs, self.counter if with_counter else None
        schema, self.levels = self.stored, stored_levels(self.stored)
        if needs.fine:
            exact = open_reader(self._file, "ns").schema_arrow
            schema = merged(schema.empty_table(), exact.empty_table(), needs).schema
        if any(self._intervals):
            schema = with_intervals(pa.Table.from_batches([], schema), self._intervals).schema
        if self._counted:
            schema = schema.append(pa.field(self._counted.column, pa.int64()))
            self.levels = {self._counted.column: self._counted.name}
        self.schema = with_index(with_true_notes(schema, self.stored), self.levels)
        self.names = tidy_names(schema.names)
        pairs = zip(self.names, schema.names, strict=True)
        self.index_names = [name for name, stored in pairs if stored in self.levels]

    def estimated_rows(self) -> int:
        return sum(map(len, self._group_rows.values()))

    def empty_batch(self) -> pa.Table:
        return pa.Table.from_batches([], self.schema)

    def text_bytes(self) -> int:
        return int(sum(self._text.get(n, 0) * len(rows) for n, rows in self._group_rows.items()))

    def require_unchanged(self) -> None:
        self._file.require_unchanged()

    def parts(self) -> Sequence[Source]:
        return self._parts(_ROWS_PER_PART * len(self._group_rows) // max(self.estimated_rows(), 1))

    def blocks(self, rows: int) -> Sequence[Self]:
        longest = max(map(len, self._group_rows.values()), default=0)
        is_at_hand = isinstance(self._file.path, Path) and not self._file.is_packed
        return self._parts(rows // longest) if is_at_hand and 0 < longest <= rows else []

    def parts_with(self, rows: Ints) -> Iterator[tuple[int, Source]]:
        def has_any(group: int) -> bool:
            own = self._group_rows[group]
            return bool(rows.searchsorted(own.start) < rows.searchsorted(own.stop))

        for is_wanted, run in groupby(self._group_rows, has_any):
            if is_wanted:
                groups = list(run)
                yield self._group_rows[groups[0]].start, self._part(groups)

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        tables = self._read("us")
        if self.needs.fine:
            tables = (
                merged(*two, self.needs) for two in zip(tables, self._read("ns"), strict=True)
            )
        first = min((rows.start for rows in self._group_rows.values()), default=0)
        for table in tables:
            labels = [self._counted.values(first, len(table))] if self._counted else []
            columns = with_intervals(table, self._intervals).columns
            yield pa.Table.from_arrays([*columns, *labels], schema=self.schema)
            first += len(table)

    def _parts(self, step: int) -> list[Self]:
        groups, step = list(self._group_rows), max(step, 1)
        return [self._part(groups[first : first + step]) for first in range(0, len(groups), step)]

    def _part(self, groups: list[int]) -> Self:
        part = copy(self)
        part._group_rows = {group: self._group_rows[group] for group in groups}
        return part

    def _read(self, unit: str) -> Iterator[pa.Table]:
        text = max([1, *(self._text.get(number, 0) for number in self._group_rows)])
        size = min(_VALUES_PER_BATCH // max(len(self.names), 1), int(_TEXT_PER_BATCH / text) + 1)
        for batch in open_reader(self._file, unit).iter_batches(
            size, list(self._group_rows), use_threads=thread_count() > 1
        ):
            yield pa.Table.from_batches([batch])
