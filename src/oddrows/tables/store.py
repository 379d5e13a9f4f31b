"""The column store: a parsed table as batches, in memory or in files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, Self, TypeVar

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.context import Context, Held, Resident
from oddrows.runtime.jit import expect_cells
from oddrows.runtime.messages import InputError, counted
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.ends import Ends
from oddrows.tables.schema import Field, Role, Schema, Type

Outcome = TypeVar("Outcome")
Span = tuple[int, int]

MIN_ROWS = 5
_SUMMARY_VALUES = 1 << 20
_FEWEST_SHARED_ROWS, _BATCH_VALUES = 10_000, 1 << 22


def require_rows(count: int) -> None:
    if count < MIN_ROWS:
        raise InputError(
            f"too few rows: {counted(count, 'row')} to score, and {MIN_ROWS} are needed"
        )


def batch_rows(rows: int, width: int, context: Context) -> int:
    """Few enough for a task's memory, and for all workers to have some."""
    even = max(-(-rows // context.workers.count), _FEWEST_SHARED_ROWS)
    return min(even, context.task_rows, _BATCH_VALUES // (width + 1) + 1)


class Piece(NamedTuple):
    batch: Held[Batch]
    first: int
    last: int

    def changed(self, change: Callable[[Batch], Batch]) -> "Piece":
        """The change is made whenever the batch is read, so one on disk is not written again."""
        return self._replace(batch=_Changed(self.batch, change))


@record
class _Changed:
    batch: Held[Batch]
    change: Callable[[Batch], Batch]

    def get(self) -> Batch:
        return self.change(self.batch.get())


class Summary(NamedTuple):
    """Of the measurements."""

    sample: Floats  # evenly spaced rows
    counts: Ints  # of the values in each column that are not blank
    incomplete: int  # rows
    ends: Ends

    @staticmethod
    def stride(rows: int, width: int) -> int:
        return max(rows * width // _SUMMARY_VALUES, 1)

    @classmethod
    def of(cls, stride: int, batch: Batch, first: int) -> Self:
        sample = batch.values[-first % stride :: stride]
        if stride > 1:
            sample = sample.copy()
        incomplete = np.isnan(batch.values).any(axis=1).sum() if batch.ends.blanks.any() else 0
        counts = len(batch) - batch.ends.blanks.astype(np.int64)
        return cls(sample, counts, int(incomplete), batch.ends)

    @classmethod
    def joined(cls, parts: Sequence["Summary"]) -> Self:
        samples, counts, incomplete, ends = zip(*parts, strict=True)
        sample = np.concatenate(samples)
        return cls(sample, np.sum(counts, axis=0), sum(incomplete), Ends.joined(ends))


@dataclass
class Store:
    """A whole table in batches, in memory or on disk.

    Methods
    -------
    map(label, task)
        A list of `task(batch, first)` for each `Batch` and the position of its first row. The task
        may run on a thread or a Dask worker. `label` names the progress bar, or is None.
    take(rows)
        A `Batch` of the rows at these positions.

    Examples
    --------
    >>> import numpy as np, oddrows
    >>> table = oddrows.Store.of_matrix(np.array([[1.0, 2.0], [3.0, 4.0]]))
    >>> sum(table.map(None, lambda batch, first: len(batch)))
    2
    """

    schema: Schema
    pieces: list[Piece]
    context: Context = field(default_factory=Context)

    @classmethod
    def of(cls, schema: Schema, batch: Batch) -> Self:
        """A table in memory."""
        store = cls(schema, [Piece(Resident(batch), 0, len(batch))])
        step = batch_rows(len(batch), len(schema.fields), store.context)
        if step < len(batch):
            spans = pairwise([*range(0, len(batch), step), len(batch)])
            store.pieces = [Piece(Resident(batch.take(slice(*span))), *span) for span in spans]
        store.values = batch.values
        return store

    @classmethod
    def of_matrix(cls, rows: Floats) -> Self:
        expect_cells(rows.size)
        places = {f"c{place + 1}": place for place in range(rows.shape[1])}
        fields = (Field(name, Role.MEASUREMENT, "", Type.NUMBER, True) for name in places)
        return cls.of(Schema(tuple(fields)), Batch(places, rows))

    def __len__(self) -> int:
        return self.pieces[-1].last

    @property
    def is_resident(self) -> bool:
        return self.context.scratch is None

    @cached_property
    def values(self) -> Floats:
        """All the measurements at once."""
        return self.values_between(0, len(self))

    @cached_property
    def summary(self) -> Summary:
        stride = Summary.stride(len(self), len(self.schema.measurements))
        return Summary.joined(self.map(None, partial(Summary.of, stride)))

    def map(self, label: str | None, task: Callable[[Batch, int], Outcome]) -> list[Outcome]:
        return self.context.workers.map(label, partial(on_piece, task), self.pieces)

    def each(
        self,
        label: str | None,
        task: Callable[[Batch, int], Outcome],
        take: Callable[[Piece, Outcome], object],
    ) -> None:
        """Hand each outcome to `take` as it comes, so that they are never all in memory."""
        self.context.workers.each(
            label,
            partial(on_piece, task),
            self.pieces,
            lambda number, outcome: take(self.pieces[number], outcome),
        )

    def take(self, rows: Ints) -> Batch:
        """These rows, in the order given."""
        order = np.argsort(rows, kind="stable")
        shares = np.split(
            rows[order], np.searchsorted(rows[order], [piece.last for piece in self.pieces])
        )
        wanted = [pair for pair in zip(self.pieces, shares, strict=False) if len(pair[1])]
        parts = self.context.workers.map(None, _rows_of, wanted or [(self.pieces[0], rows)])
        batch = Batch.joined(parts)
        return batch if (np.diff(order) > 0).all() else batch.take(np.argsort(order))

    def whole(self) -> Batch:
        return Batch.joined([piece.batch.get() for piece in self.pieces])

    def values_between(self, first: int, last: int) -> Floats:
        parts = [
            piece.batch.get().values[max(first - piece.first, 0) : last - piece.first]
            for piece in self.pieces
            if piece.first < last and first < piece.last
        ]
        return np.concatenate(parts or [np.empty((0, len(self.schema.measurements)))])


def on_piece(task: Callable[[Batch, int], Outcome], piece: Piece) -> Outcome:
    return task(piece.batch.get(), piece.first)


def _rows_of(wanted: tuple[Piece, Ints]) -> Batch:
    piece, rows = wanted
    return piece.batch.get().take(rows - piece.first)
