"""Where a person finds a cell of the table: Sales!B11 in a workbook, orders.csv:12 in text."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from oddrows.io.text.records import Chunk, TextSource
from oddrows.io.xlsx.areas import Area, address
from oddrows.runtime.arrays import Ints
from oddrows.tables.input import Input, guarded

if TYPE_CHECKING:
    from oddrows.io.xlsx.reader import Workbook

_PLAIN_NAME = re.compile(r"(\[[\w.]+\])?[^\W\d][\w.]*")
_LIKE_A_CELL = re.compile(r"(?i)[A-Z]{1,3}\d+|R\d*(C\d*)?|C\d*|TRUE|FALSE")
_LF, _CR = b"\n\r"


class CellNames:
    """For some ascending rows. A text file is scanned once, as far as the last of them."""

    def __init__(self, source: Input, rows: Ints) -> None:
        self._source, self._rows = source, rows
        self._starts = np.cumsum([0, *source.row_counts])
        labels = [one.label for one in source.sources]
        short = list(map(os.path.basename, labels))
        self._files = short if len(set(short)) == len(set(labels)) else labels
        self._lines = np.zeros(len(rows), np.int64)
        for origin, start, stop in self._runs(rows):
            if isinstance(text := source.sources[origin].underlying(), TextSource):
                self._lines[start:stop] = _lines_of(text, rows[start:stop] - self._starts[origin])

    def of(self, rows: Ints, places: list[int]) -> list[str | None]:
        """The rows ascend, and may repeat. The place -1 stands for a whole row."""
        names: list[str | None] = [None] * len(rows)
        for origin, start, stop in self._runs(rows):
            own, file = self._source.sources[origin].underlying(), self._files[origin]
            if isinstance(own, TextSource):
                lines = self._lines[np.searchsorted(self._rows, rows[start:stop])]
                names[start:stop] = [f"{file}:{line}" for line in lines.tolist()]
            elif own.is_workbook:
                within = rows[start:stop] - self._starts[origin]
                names[start:stop] = self._in_sheet(origin, within, places[start:stop])
        return names

    def _in_sheet(self, origin: int, rows: Ints, places: list[int]) -> Iterator[str]:
        book, order = cast("Workbook", self._source.sources[origin]), self._source.orders[origin]
        file = f"[{self._files[origin]}]" if len(self._files) > 1 else ""
        sheet, last = _quoted(file + book.sheet), len(book.names) - 1
        for row, place in zip(rows.tolist(), places, strict=True):
            if place < 0:
                cells = Area(*book.position(row, 0), *book.position(row, last)).spelled()
            else:
                position = book.position(row, order[place])
                cells = address(*book.covered.get(position, position))
            yield f"{sheet}!{cells.decode()}"

    def _runs(self, rows: Ints) -> Iterator[tuple[int, int, int]]:
        """Each source that has some of the rows, with their bounds among them."""
        bounds = np.searchsorted(rows, self._starts)
        for origin in np.flatnonzero(np.diff(bounds)).tolist():
            yield origin, int(bounds[origin]), int(bounds[origin + 1])


def _quoted(sheet: str) -> str:
    if _PLAIN_NAME.fullmatch(sheet) and not _LIKE_A_CELL.fullmatch(sheet):
        return sheet
    return "'" + sheet.replace("'", "''") + "'"


def _lines_of(text: TextSource, rows: Ints) -> Ints:
    """The line on which each of these ascending rows starts, counted from 1."""
    lines, first_row, first_line = np.zeros(len(rows), np.int64), 0, 1
    for chunk in guarded(text, text.chunks()):
        records, above = np.flatnonzero(chunk.is_row), _lines_above(chunk)
        start, stop = np.searchsorted(rows, [first_row, first_row + len(records)])
        lines[start:stop] = first_line + above[records[rows[start:stop] - first_row]]
        first_row, first_line = first_row + len(records), first_line + int(above[-1])
        if stop == len(rows):
            break
    return lines


def _lines_above(chunk: Chunk) -> Ints:
    """For each of the chunk's bounds."""
    if not chunk.has_inner_breaks:
        return np.arange(len(chunk.bounds))
    is_end, is_return = chunk.text == _LF, chunk.text == _CR
    is_return[:-1] &= ~is_end[1:]
    return np.searchsorted(np.flatnonzero(is_end | is_return), chunk.bounds)
