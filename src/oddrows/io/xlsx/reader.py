"""The table in one sheet of an xlsx, xlsb, xls or ods workbook."""

import csv
import io
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import compress, product
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from oddrows.io.delimited.footnotes import LAST_LINES, count_notes, notes_notice
from oddrows.io.delimited.layout import as_lines, find_layout
from oddrows.io.delimited.names import joined_names
from oddrows.io.file import File
from oddrows.io.mixed import mixed_text, spelled
from oddrows.io.text.records import DecodedFile
from oddrows.io.xlsx.areas import Position
from oddrows.io.xlsx.book import Book, Rows
from oddrows.runtime.arrays import LARGEST_EXACT, Flags
from oddrows.runtime.messages import InputError, listed, notify
from oddrows.tables.numbers import is_missing
from oddrows.tables.source import ReadOptions, Source, tidy_names

_TOP_ROWS, _COVER_ROWS = 200, 30


class Workbook(Source):
    """Cells have types of their own, so a number is never parsed and text is never converted."""

    is_workbook = True

    def __init__(self, file: File, options: ReadOptions) -> None:
        self.label, self._file = file.label, file
        with file.seekable() as stream:
            self.book = Book(stream.read(), self.label)
        self.sheet, self._rows, self.left = self._choose(options.sheet)
        self.book.close()
        filled = [
            number
            for number, row in self._rows.items()
            if number >= options.skip_rows and not all(map(_is_blank, row))
        ]
        if not filled:
            raise InputError(f"{self.label}: sheet {self.sheet!r} is empty")
        head, header, numeric = self._head(filled[:_TOP_ROWS], options)
        #: Where the title and the header end, and the numbers of the table's rows.
        self._end = filled[head - 1] + 1 if head else filled[0]
        self._body = self._without_notes(filled[head:], numeric)
        used = self._used(header + self._body)
        self._columns = range(used[0], used[-1] + 1)
        self.names = tidy_names(self._names(header))
        #: The table's empty cells that lie under a merged range, each with that range's first cell.
        self.covered: dict[Position, Position] = {}
        self._fill_merged()

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        rows = [self._rows[number] for number in self._body]
        columns = [
            _array([row[column] for row in rows], position in as_text)
            for position, column in enumerate(self._columns)
        ]
        yield pa.table(columns, self.names)

    def estimated_rows(self) -> int:
        return len(self._body)

    def require_unchanged(self) -> None:
        self._file.require_unchanged()

    def kept_rows(self, keep: Flags, with_rest: bool) -> Iterator[tuple[int, list[Any]]]:
        """The title, the header and the kept rows, moved up. `with_rest` keeps the gaps too."""
        if not with_rest:
            yield from (pair for pair in self._rows.items() if pair[0] < self._end)
            yield from enumerate(map(self._rows.__getitem__, compress(self._body, keep)), self._end)
            return
        dropped, gone = set(compress(self._body, ~keep)), 0
        for number, row in self._rows.items():
            if number in dropped:
                gone += 1
            else:
                yield number - gone, row

    def removed_rows(self, keep: Flags, with_rest: bool) -> list[int]:
        """The rows of the sheet that `kept_rows` leaves out."""
        if with_rest:
            return list(compress(self._body, ~keep))
        kept, height = set(compress(self._body, keep)), self.book.survey(self.sheet).height
        return [row for row in range(self._end, height) if row not in kept]

    def position(self, row: int, place: int) -> Position:
        """Where in the sheet a cell of the table is."""
        return self._body[row], self.left + self._columns[place]

    def usual_rows(self, columns: Collection[int], dated: Collection[int]) -> dict[int, int]:
        """For some columns of the sheet, a row that holds their commonest type of value.

        In those that are `dated` it is a date if there is one, even among counts of days.
        """
        found = {}
        for column in columns:
            kinds = {
                row: date if type(cell) is datetime else type(cell)
                for row in self._body
                if (cell := self._rows[row][column - self.left]) is not None
                and (row, column) not in self.covered
            }
            counts = Counter(kinds.values())
            if column in dated:
                counts[date] = len(kinds)
            if kinds:
                found[column] = max(kinds, key=lambda row: counts[kinds[row]])
        return found

    def cells(self, place: int) -> Iterator[Any]:
        return (self._rows[number][self._columns[place]] for number in self._body)

    def with_cells(self, cells: dict[tuple[int, int], Any]) -> Self:
        """A copy with other values at these rows and columns of the table."""
        other = copy(self)
        other._rows = rows = dict(self._rows)
        for (row, place), cell in cells.items():
            rows[self._body[row]] = own = list(rows[self._body[row]])
            own[self._columns[place]] = cell
        return other

    def _fill_merged(self) -> None:
        """A merged range stores its value once, and means it for each of its cells."""
        body, start, stop = self._body, self._columns.start, self._columns.stop
        for area in self.book.merged(self.sheet):
            rows = body[bisect_left(body, area.top) : bisect_right(body, area.bottom)]
            first, last = area.left - self.left, area.right - self.left
            # One that starts in the header holds no value of a row.
            is_in_table = rows[:1] == [area.top] and first in self._columns
            top = self._rows[area.top] if is_in_table else []
            value = top[first] if top else None
            # Alone in its row it is a heading or a footnote, and no value of the columns it spans.
            is_alone = top.count(None) == len(top) - 1
            for row, column in product(rows, range(max(first, start), min(last + 1, stop))):
                if self._rows[row][column] is None and (row, column) != (area.top, first):
                    self.covered[row, self.left + column] = area.top, area.left
                    if column == first or not is_alone:
                        self._rows[row][column] = value

    def _choose(self, wanted: str | int | None) -> tuple[str, Rows, int]:
        sheets = self.book.sheets
        names = [sheet.name for sheet in sheets]
        if wanted is None:
            if chosen := self._first_table():
                if others := [name for name in names if name != chosen[0]]:
                    notify(
                        f"{self.label}: reading sheet {chosen[0]!r} of {len(names)}; "
                        f"--sheet chooses another: {listed(others)}"
                    )
                return chosen
            hidden = ", ".join(sheet.name for sheet in sheets if sheet.is_hidden)
            hint = f", but for hidden sheets; --sheet chooses among {hidden}" if hidden else ""
            raise InputError(f"{self.label} is empty{hint}")
        found = [name for name in names if name.casefold() == str(wanted).casefold()]
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
            found.append(names[int(wanted) - 1])
        if not found:
            raise InputError(f"no sheet {wanted!r} in {self.label}; it has {', '.join(names)}")
        return found[0], *self.book.rows(found[0])

    def _first_table(self) -> tuple[str, Rows, int] | None:
        """The first visible sheet that is no cover, or else the first that holds anything."""
        covers: list[tuple[str, Rows, int]] = []
        for sheet in self.book.sheets:
            if sheet.has_cells and not sheet.is_hidden:
                rows, left = self.book.rows(sheet.name)
                if rows and not _is_cover(rows):
                    for name, _, _ in covers:
                        notify(f"{self.label}: sheet {name!r} is passed over as a cover")
                    return sheet.name, rows, left
                if rows:
                    covers.append((sheet.name, rows, left))
        return covers[0] if covers else None

    def _head(self, top: list[int], options: ReadOptions) -> tuple[int, list[int], list[int]]:
        """By the rules for CSV: the count of rows above the body, the header's rows, and the
        columns of numbers."""
        text, used, lines = io.StringIO(), self._used(top), list[int]()
        writer = csv.writer(text, quoting=csv.QUOTE_ALL)  # in quotes, # starts no comment
        for place, number in enumerate(top):
            has_gap = place > 0 and number > top[place - 1] + 1
            cells = [cell.replace("\0", " ")[:200] for cell in self._labels(number, used)]
            if has_gap:
                writer.writerow([])
            writer.writerow(cells)
            lines.append(lines[-1] + 1 + has_gap if lines else 0)
        as_csv = replace(options, delimiter=",", encoding="utf-8", skip_rows=0)
        file = File(Path(self.label), text.getvalue().encode())
        layout = find_layout(DecodedFile(file, "utf-8"), as_csv)
        header = [number for number, line in zip(top, lines, strict=True) if line in layout.header]
        return (
            sum(line < layout.head for line in lines),
            header,
            [used[at] for at in layout.numeric],
        )

    def _names(self, header: list[int]) -> list[str]:
        if not header:
            return [""] * len(self._columns)
        merged = [level for level, number in enumerate(header) if number in self._spans]
        return joined_names([self._labels(number, self._columns) for number in header], merged)

    def _without_notes(self, body: list[int], numeric: list[int]) -> list[int]:
        if not body:
            return body
        # A note may stand in a column of its own, so the columns are those of the whole sheet.
        columns = range(len(self._rows[body[0]]))
        lines = as_lines({number: self._texts(number, columns) for number in body[-LAST_LINES:]})
        if notes := count_notes(lines, len(columns), numeric):
            notify(f"{self.label}: {notes_notice(notes)}")
        return body[: len(body) - notes]

    @cached_property
    def _spans(self) -> dict[int, list[range]]:
        """By row, the columns of each range that is merged across."""
        spans: dict[int, list[range]] = {}
        for area in self.book.merged(self.sheet):
            if self.left <= area.left < area.right:
                own = range(area.left - self.left, area.right - self.left + 1)
                spans.setdefault(area.top, []).append(own)
        return spans

    def _labels(self, number: int, columns: Sequence[int]) -> list[str]:
        """A row's texts, with a merged label in each of its columns. A title stays in one."""
        texts = self._texts(number, range(len(self._rows[number])))
        is_alone = sum(map(bool, texts)) == 1
        for span in self._spans.get(number, []):
            if span.start < len(texts) and not (is_alone and span.start <= columns[0]):
                for column in range(span.start, min(span.stop, len(texts))):
                    texts[column] = texts[column] or texts[span.start]
        return [texts[column] for column in columns]

    def _used(self, numbers: list[int]) -> list[int]:
        rows = [self._rows[number] for number in numbers]
        return [at for at in range(len(rows[0])) if any(row[at] is not None for row in rows)]

    def _texts(self, number: int, columns: Sequence[int]) -> list[str]:
        row = self._rows[number]
        return ["" if row[column] is None else spelled(row[column]) for column in columns]


def _is_cover(rows: Rows) -> bool:
    """A few lines of text, or of captions with their values, and no columns."""
    if len(rows) > _COVER_ROWS:
        return False
    lines = [[cell for cell in row if not _is_blank(cell)] for row in rows.values()]
    values = [cells for cells in lines if cells and not str(cells[0]).rstrip().endswith(":")]
    pairs = sum(len(cells) == 2 for cells in values)
    is_typed = sum(not isinstance(cells[0], str) for cells in values) > 1
    has_columns = any(len(cells) > 2 for cells in lines) or 2 * pairs > len(lines)
    return not (is_typed or has_columns)


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _since_midnight(clock: time) -> timedelta:
    return datetime.combine(date.min, clock) - datetime.min


def _array(cells: list[Any], is_output: bool) -> pa.Array:
    kinds = set(map(type, cells)) - {type(None)}
    if str in kinds and len(kinds) > 1:
        # Among numbers, "n/a" is a blank, as it is in CSV. An error such as #N/A is kept.
        has_numbers = kinds <= {str, int, float}
        texts = {cell for cell in cells if type(cell) is str}
        if all(
            _is_blank(text) or (has_numbers and text[0] != "#" and is_missing(text))
            for text in texts
        ):
            cells, kinds = [None if type(cell) is str else cell for cell in cells], kinds - {str}
    if kinds and kinds <= {int, float}:
        if all(cell is None or (cell % 1 == 0 and abs(cell) <= LARGEST_EXACT) for cell in cells):
            return pa.array([None if cell is None else int(cell) for cell in cells], pa.int64())
        return pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
    if kinds == {date, datetime}:  # the library gives midnight as a date
        return pa.array([datetime.combine(c, time()) if type(c) is date else c for c in cells])
    if kinds == {time, timedelta}:  # on a clock, some are negative or above 24 hours
        return pa.array([_since_midnight(c) if type(c) is time else c for c in cells])
    if len(kinds) <= 1 and kinds <= {str, bool, date, datetime, time, timedelta}:
        return pa.array(cells)
    return mixed_text(cells, is_output)
