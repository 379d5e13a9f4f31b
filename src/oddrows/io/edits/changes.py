"""The cells that are to change and the rows that are to go."""

import heapq
from array import array
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags
from oddrows.tables.arrow import as_text
from oddrows.tables.input import Input


class Value(NamedTuple):
    """What a cell is to hold. A format with types takes the number or the time."""

    text: str | None  # as its column spells it; None is a blank
    number: Decimal | None = None
    seconds: float | None = None
    truth: bool | None = None
    origin: str = ""  # who asked for it, for messages


BLANK = Value(None)

Edits = dict[int, Value]  # by the column's position
Change = tuple[int, Edits | None]  # a row from 0, and None to drop it


class Sweep(NamedTuple):
    """A change to every cell of a column that holds one value."""

    place: int
    #: For each source, what finds those cells among a batch's texts, and what they become.
    finders: list[Callable[[pa.Array], Flags]]
    values: list[Value]


class Changes:
    """They are held as arrays of numbers, and are to be added in row order.

    Sweeps may touch most rows of a vast table, so their cells are found as it is read.
    """

    def __init__(self, source: Input) -> None:
        self.source = source
        self.sweeps: list[Sweep] = []
        self.dropped = array("q")
        self._edits = array("q")  # a row and the number of a value, in turn
        self._values: list[tuple[int, Value]] = []
        self._numbers: dict[tuple[int, Value], int] = {}
        self._spared = array("q")  # cells, counted along the rows

    def edit(self, row: int, place: int, value: Value) -> None:
        number = self._numbers.setdefault((place, value._replace(origin="")), len(self._values))
        if number == len(self._values):
            self._values.append((place, value))
        self._edits.extend((row, number))

    def spare(self, row: int, place: int) -> None:
        """Keep the sweeps from a cell."""
        self._spared.append(row * len(self.source.names) + place)

    def __iter__(self) -> Iterator[Change]:
        """In row order."""
        numbers = iter(self._edits)
        edits = ((row, *self._values[one]) for row, one in zip(numbers, numbers, strict=True))
        drops = ((row, -1, BLANK) for row in self.dropped)
        cells = heapq.merge(self._swept(), edits, drops, key=itemgetter(0))
        for row, own in groupby(cells, itemgetter(0)):
            changed = {place: value for _, place, value in own}
            yield row, None if -1 in changed else changed

    def values(self) -> dict[int, list[Value]]:
        """All that each column is to take, which decides its type."""
        found: dict[int, list[Value]] = {}
        for place, value in self._values:
            found.setdefault(place, []).append(value)
        for sweep in self.sweeps:
            found.setdefault(sweep.place, []).extend(sweep.values)
        return found

    def kept(self) -> Flags:
        keep = np.ones(sum(self.source.row_counts), bool)
        keep[np.array(self.dropped)] = False
        return keep

    def sweep_rows(self) -> Iterator[tuple[int, int, list[list[int]]]]:
        """For each batch: where it ends, its source, and the rows that each sweep finds."""
        first = 0
        for origin, batch in self.source.numbered_batches({sweep.place for sweep in self.sweeps}):
            texts = (as_text(batch.column(sweep.place).combine_chunks()) for sweep in self.sweeps)
            rows = [
                (first + np.flatnonzero(sweep.finders[origin](own))).tolist()
                for sweep, own in zip(self.sweeps, texts, strict=True)
            ]
            first += len(batch)
            yield first, origin, rows

    def _swept(self) -> Iterator[tuple[int, int, Value]]:
        if not self.sweeps:
            return
        spared, width = np.array(self._spared), len(self.source.names)
        for _, origin, found in self.sweep_rows():
            cells = []
            for sweep, own in zip(self.sweeps, found, strict=True):
                rows = np.array(own, np.int64)
                rows = rows[~np.isin(rows * width + sweep.place, spared)]
                cells += [(row, sweep.place, sweep.values[origin]) for row in rows.tolist()]
            yield from sorted(cells, key=itemgetter(0))


class Cursor:
    """Hands out the changes as a writer moves down the rows."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._first = iter(changes), 0
        self._next = next(self._changes, None)

    def rows(self, count: int) -> list[Change]:
        """Those of the next rows, which are numbered from 0."""
        found = []
        while self._next and self._next[0] < self._first + count:
            found.append((self._next[0] - self._first, self._next[1]))
            self._next = next(self._changes, None)
        self._first += count
        return found

    def columns(self, count: int) -> dict[int, dict[int, Value]]:
        """The same by column and then by row, without the dropped rows."""
        found: dict[int, dict[int, Value]] = {}
        for row, edits in self.rows(count):
            for place, value in (edits or {}).items():
                found.setdefault(place, {})[row] = value
        return found


def can_hold(encoding: str, text: str) -> bool:
    return text.encode(encoding, "replace").decode(encoding) == text
