"""Read a findings file, also one that a person has edited and a spreadsheet has saved."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from itertools import chain, islice
from typing import Any, NamedTuple

from oddrows.detectors.findings import Action
from oddrows.io.delimited.writer import unescaped
from oddrows.io.file import File
from oddrows.io.mixed import spelled
from oddrows.io.opening import open_input, paths_in
from oddrows.io.registry import CSV, WORKBOOK, format_of, open_file
from oddrows.io.text.records import DecodedFile
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Location, format_name
from oddrows.tables.arrow import json_values
from oddrows.tables.input import Input, reading
from oddrows.tables.one_value import number_in
from oddrows.tables.source import ReadOptions

_HEADINGS = "row", "id", "column", "value", "action", "replacement", "expected", "kind", "score"
_NEEDED = {
    Action.REPLACE: ("row", "column", "value", "replacement"),
    Action.BLANK: ("row", "column", "value"),
    Action.DROP: ("row",),
}
_TOP_LINES = 1000
_MOST_DIGITS = 18  # that always fit in 64 bits

Grid = Iterator[tuple[int, Sequence[Any]]]  # cells, with the number of their line


class FindingLine(NamedTuple):
    """One finding. What is empty in the file is None."""

    label: str  # of its file
    number: int  # as a spreadsheet numbers its rows
    row: int | None  # from 0; None for a whole column or table
    id: str | None
    column: str | None
    value: str | None
    action: Action
    replacement: str | None
    expected: str | None = None
    kind: str | None = None
    #: The decimal marks that its file may have been saved with.
    marks: str = "."
    #: Whether the replacement was stored as a number or a date, and so is in no one's spelling.
    is_typed: bool = False
    #: Whether its action was only suggested, and so yields to any other line about its cell.
    is_suggestion: bool = False

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.label}, line {self.number:,}: {cause}")


def each_line(findings: Any) -> Iterator[FindingLine]:
    """Read the lines of a findings file, without holding them all.

    Parameters
    ----------
    findings : path or table
        In any format that oddrows writes. Its columns are found by name, in any order and case.

    Yields
    ------
    FindingLine
        In the file's order. An empty action is `review`. Compare a value or an id with a cell by
        `same_cell.matches`, and never directly.

    Raises
    ------
    InputError
        For an unknown action, a row that is no row number, or a column that an action needs and
        the file lacks.
    """
    paths = paths_in(findings)
    label = str(paths[0]) if len(paths) == 1 else "the findings"
    with reading(label):
        grid, delimiter = _grid(paths[0]) if len(paths) == 1 else (_table_grid(findings), None)
        places = _headings(grid, label)
        records = (
            (number, {name: cells[at] for name, at in places.items() if at < len(cells)})
            for number, cells in grid
        )
        top = list(islice(records, _TOP_LINES))
        marks = _marks([record.get("score") for _, record in top], delimiter)
        lines = (_line(label, *one, places, marks) for one in chain(top, records))
        yield from filter(None, lines)


def _grid(path: Location) -> tuple[Grid, str | None]:
    """With the delimiter, if it is text."""
    if path.is_dir() or not (str(path) == "-" or path.exists()):
        return _table_grid(path), None
    file = File(path)
    format = format_of(file)
    if format is WORKBOOK:
        return _sheet_grid(file), None
    if format is not CSV:
        return _input_grid(Input([open_file(file, ReadOptions())], ReadOptions())), None
    lines = _text_lines(DecodedFile(file, None).blocks())
    top = list(islice(lines, _TOP_LINES))
    text = "".join(top)
    if not text and ".jsonl" in format_name(path).suffixes:  # no findings, and so no keys
        return iter([(0, _HEADINGS)]), None
    # The header settles the delimiter. The sentences below it hold commas and semicolons alike.
    found = re.search(r'(?i)\baction[" ]*([,;\t|])|([,;\t|])[" ]*action\b', text)
    delimiter = (found[1] or found[2]) if found else ","
    return _text_grid(chain(top, lines), delimiter, file.label), delimiter


def _text_lines(blocks: Iterable[bytes]) -> Iterator[str]:
    rest = b""
    for block in blocks:
        *whole, rest = (rest + block).splitlines(keepends=True) or [b""]
        yield from map(bytes.decode, whole)
    yield rest.decode()


def _text_grid(lines: Iterable[str], delimiter: str, label: str) -> Grid:
    number, width = 0, None
    try:
        records = csv.reader(lines, delimiter=delimiter, strict=True)
        for number, cells in enumerate(records, 1):
            if width and any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{label}, line {number:,}: it has {len(cells)} fields and the header has "
                    f"{width}; put quotes around a value that holds {delimiter!r}"
                )
            width = width or (len(cells) if _is_header(cells) else None)
            yield number, cells
    except csv.Error:
        raise InputError(f"{label}, line {number + 1:,}: it has a stray quote") from None


def _sheet_grid(file: File) -> Grid:
    """The first sheet that holds findings. Its cells are taken as they are, with their types."""
    from oddrows.io.xlsx.book import Book

    with file.seekable() as stream:
        book = Book(stream.read(), file.label)
    for sheet in (one for one in book.sheets if one.has_cells and not one.is_hidden):
        rows, _ = book.rows(sheet.name)
        if any(map(_is_header, rows.values())):
            return ((number + 1, cells) for number, cells in rows.items())
    return iter([])


def _table_grid(table: Any) -> Grid:
    return _input_grid(open_input(table, ReadOptions()))


def _input_grid(source: Input) -> Grid:
    yield 0, source.names
    tables = source.batches(range(len(source.names)))
    batches = (
        table.slice(at, _TOP_LINES) for table in tables for at in range(0, len(table), _TOP_LINES)
    )
    columns = ([json_values(one.combine_chunks()) for one in batch.columns] for batch in batches)
    yield from enumerate((row for own in columns for row in zip(*own, strict=True)), 1)


def _folded(cells: Sequence[Any]) -> list[str]:
    return [str(cell).strip().lower() for cell in cells]


def _is_header(cells: Sequence[Any]) -> bool:
    names = _folded(cells)
    return "action" in names and not {"row", "column", "id"}.isdisjoint(names)


def _headings(grid: Grid, label: str) -> dict[str, int]:
    """Where each known column is. The grid is left below its header."""
    for _, cells in grid:
        if _is_header(cells):
            names = _folded(cells)
            for name in (one for one in _HEADINGS if names.count(one) > 1):
                raise InputError(f"{label} has two columns named {name!r}")
            return {name: names.index(name) for name in _HEADINGS if name in names}
    raise InputError(
        f"{label} is no findings file: it lacks a header with row, column, value and action"
    )


def _marks(scores: list[Any], delimiter: str | None) -> str:
    """A spreadsheet with decimal commas saves with semicolons, and may leave 18.4 as text."""
    texts = [one for one in scores if isinstance(one, str)]
    if any(re.fullmatch(r"\d+,\d+", one) for one in texts):
        return ","
    if delimiter in (None, ","):
        return "."
    has_points = any(re.fullmatch(r"\d+\.\d+", one) for one in texts)
    return "." if has_points and delimiter != ";" else ".,"


def _line(
    label: str, number: int, record: dict[str, Any], places: dict[str, int], marks: str
) -> FindingLine | None:
    texts = {name: spelled(cell) for name, cell in record.items() if cell is not None}
    if texts.get("action", "").startswith(" "):  # as after every delimiter
        texts = {name: text.removeprefix(" ") for name, text in texts.items()}
    get = {name: text for name, text in texts.items() if text.strip()}.get
    if not any(map(get, _HEADINGS)):
        return None
    column, replacement, expected = (
        (text := get(name)) and unescaped(text) for name in ("column", "replacement", "expected")
    )
    line = FindingLine(
        label,
        number,
        None,
        get("id"),
        column and column.strip(),
        get("value"),
        Action.REVIEW,
        replacement,
        expected,
        get("kind", "").strip().lower() or None,
        marks,
        isinstance(record.get("replacement"), int | float | date | time | timedelta),
    )
    try:
        action = Action(get("action", "review").strip().lower())
    except ValueError:
        known = ", ".join(Action)
        raise line.refusal(f"the action {get('action')!r} is none of {known}") from None
    for name in _NEEDED.get(action, ("value",) if column and action == Action.KEEP else ()):
        if name not in places:
            raise line.refusal(f"{action} needs the column {name!r}, which this file lacks")
    row = get("row")
    return line._replace(action=action, row=None if row is None else _row(row, line))


def _row(text: str, line: FindingLine) -> int:
    if text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS and int(text):
        return int(text) - 1
    for mark in f"{line.marks}.,":
        if (number := number_in(text, mark)) and 0 < number < 2**63 and number == int(number):
            return int(number) - 1
    raise line.refusal(f"{text!r} is no row number; rows count from 1")
