"""The cells that are to change and the rows that are to go."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags
from oddrows.tables.arrow import as_text
from oddrows.tables.reading import Input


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


@dataclass
class Changes:
    """Sweeps may touch most rows of a vast table, so their cells are found as it is read."""

    source: Input
    edits: dict[int, Edits] = field(default_factory=dict)
    dropped: set[int] = field(default_factory=set)
    sweeps: list[Sweep] = field(default_factory=list)
    #: The rows and columns of cells that no sweep may touch.
    spared: set[tuple[int, int]] = field(default_factory=set)

    def __iter__(self) -> Iterator[Change]:
        """In row order."""
        named = sorted(self.edits.keys() | self.dropped, reverse=True)
        for stop, swept in self._swept():
            while named and named[-1] < stop:
                row = named.pop()
                swept[row] = swept.get(row, {}) | self.edits.get(row, {})
            for row in sorted(swept):
                yield row, None if row in self.dropped else swept[row]

    def values(self) -> dict[int, list[Value]]:
        """All that each column is to take, which decides its type."""
        found: dict[int, list[Value]] = {}
        for edits in self.edits.values():
            for place, value in edits.items():
                found.setdefault(place, []).append(value)
        for sweep in self.sweeps:
            found.setdefault(sweep.place, []).extend(sweep.values)
        return found

    def kept(self) -> Flags:
        keep = np.ones(sum(self.source.row_counts), bool)
        keep[list(self.dropped)] = False
        return keep

    def sweep_rows(self) -> Iterator[tuple[int, int, list[list[int]]]]:
        """For each batch: where it ends, its source, and the rows that each sweep finds."""
        first = 0
        for origin, batch in self.source.numbered_batches({one.place for one in self.sweeps}):
            texts = (as_text(batch.column(one.place).combine_chunks()) for one in self.sweeps)
            rows = [
                (first + np.flatnonzero(sweep.finders[origin](own))).tolist()
                for sweep, own in zip(self.sweeps, texts, strict=True)
            ]
            yield (first := first + len(batch)), origin, rows

    def _swept(self) -> Iterator[tuple[int, dict[int, Edits]]]:
        if not self.sweeps:
            yield sum(self.source.row_counts), {}
            return
        for stop, origin, found in self.sweep_rows():
            swept: dict[int, Edits] = {}
            for sweep, rows in zip(self.sweeps, found, strict=True):
                for row in rows:
                    if (row, sweep.place) not in self.spared:
                        swept.setdefault(row, {})[sweep.place] = sweep.values[origin]
            yield stop, swept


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
