"""The table as a workbook, with each suspect cell coloured and its reason as a note."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.api.result import Result
from oddrows.detectors.findings import Action
from oddrows.io.converting import number_or_text, typed_batches
from oddrows.io.xlsx.areas import Position
from oddrows.io.xlsx.macros import notify_of_lost_macros
from oddrows.io.xlsx.marks import marked_copy
from oddrows.io.xlsx.package import Package
from oddrows.io.xlsx.reader import Workbook
from oddrows.io.xlsx.writer import require_room, sheet_rows, write_grid
from oddrows.runtime.messages import InputError, notify
from oddrows.tables.input import Input, reading
from oddrows.tables.roles import names_a_code
from oddrows.tables.schema import Role

_FLAGGED, _NOTED = b"FFC7CE", b"FFEB9C"
_MOST_NOTES = 5000  # a spreadsheet keeps a drawing for each, and grows slow
_LONGEST_NOTE = 2000
_STRONGEST_FIRST = [("flagged", "descending"), ("score", "descending")]
# How a reason names another row. Quoted text is the user's, and is passed over.
_OTHER_ROW = re.compile(r'"[^"]*"|\b((?:as|as in|repeats|looks like) row )(\d+(?:,\d{3})*)')
_ADVICE = "use --findings or --report in place of --marked"


class _Sheet(NamedTuple):
    package: Package
    name: str
    #: Where a cell of the table is, by its row and place. The row None is the header.
    position: Callable[[int | None, int], Position]
    #: Cells under a merged range, each with that range's first cell, which alone shows a mark.
    covered: Mapping[Position, Position]


def require_workbook_name(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        raise InputError(f"cannot write {path}: --marked writes a workbook; name it .xlsx or .xlsm")


def require_sheet_size(source: Input) -> None:
    """For an input that has been read. A workbook of the user's own fits already."""
    if not _own_workbook(source):
        require_room(sum(source.row_counts) + 1, len(source.names), _ADVICE)


def write_marked(result: Result, path: Path, sink: BinaryIO) -> None:
    source, as_xlsm = result.source, path.suffix.lower() == ".xlsm"
    own, label = _own_workbook(source), source.sources[0].label
    sheet = _own_sheet(own) if own else _new_sheet(source)
    marks, batches = _Marks(sheet, source), result.findings_batches()
    general = next(batches)
    marks.colour(general)
    strongest, count = general.slice(0, 0), 0
    for batch in batches:
        marks.colour(batch)
        strongest = pa.concat_tables([strongest, batch]).sort_by(_STRONGEST_FIRST)[:_MOST_NOTES]
        count += len(batch)
    notes = marks.notes(chain(general.to_pylist(), strongest.to_pylist()))
    with reading(label):
        content = marked_copy(sheet.package, sheet.name, marks.colours, notes, as_xlsm)
    sink.write(content)
    notify_of_lost_macros(sheet.package, as_xlsm, label)
    if count > _MOST_NOTES:
        notify(
            f"{path}: all {count:,} findings are coloured, but only the {_MOST_NOTES:,} strongest "
            "have a note; --findings gives every reason"
        )


class _Marks:
    """Findings by their cells in the sheet."""

    def __init__(self, sheet: _Sheet, source: Input) -> None:
        self._sheet, self._rows = sheet, range(sum(source.row_counts))
        self._places = {name: place for place, name in enumerate(source.names)}
        self.colours: dict[int, dict[int, bytes]] = defaultdict(dict)

    def colour(self, findings: pa.Table) -> None:
        columns = (findings[name].to_pylist() for name in ("row", "column", "flagged"))
        for number, name, is_flagged in zip(*columns, strict=True):
            for row, column in self._cells(number, name):
                if self.colours[row].get(column) != _FLAGGED:
                    self.colours[row][column] = _FLAGGED if is_flagged else _NOTED

    def notes(self, lines: Iterable[dict[str, Any]]) -> dict[Position, str]:
        texts = defaultdict(list)
        for line in lines:
            why = _OTHER_ROW.sub(self._renumbered, line["why"])
            texts[next(self._cells(line["row"], line["column"]))].append(_note(line, why))
        return {position: _shortened("\n\n".join(own)) for position, own in texts.items()}

    def _renumbered(self, match: re.Match[str]) -> str:
        """In a sheet, a row's number is the one in the margin."""
        row = int(match[2].replace(",", "")) - 1 if match[2] else -1
        if row not in self._rows:
            return match[0]
        return f"{match[1]}{self._sheet.position(row, 0)[0] + 1:,}"

    def _cells(self, number: int | None, name: str | None) -> Iterator[Position]:
        """What belongs to no row goes to the header, and if to no column, to its first cell."""
        row = None if number is None else number - 1
        if name in self._places:
            places: Iterable[int] = [self._places[name]]
        else:
            places = [0] if row is None else self._places.values()
        cells = (self._sheet.position(row, place) for place in places)
        return (self._sheet.covered.get(cell, cell) for cell in cells)


def _note(line: dict[str, Any], why: str) -> str:
    if line["row"] is None:
        scope = "Whole table: " if line["column"] is None else "Whole column: "
    else:
        scope = "Whole row: " if line["column"] is None else ""
    note = f"{scope}{why} ({line['kind']})"
    if line["action"] != Action.REVIEW:
        change = "" if line["replacement"] is None else f" with {line['replacement']}"
        return f"{note}\nRepair: {line['action']}{change}"
    return note if line["replacement"] is None else f"{note}\nSuggestion: {line['replacement']}"


def _shortened(note: str) -> str:
    return note if len(note) <= _LONGEST_NOTE else note[:_LONGEST_NOTE] + "..."


def _own_workbook(source: Input) -> Workbook | None:
    """The input, if it is one workbook that can be edited."""
    first, *others = source.sources
    if isinstance(first, Workbook) and not others and first.book.editor(first.sheet):
        return first
    return None


def _own_sheet(own: Workbook) -> _Sheet:
    has_rows, merged = own.estimated_rows() > 0, own.book.survey(own.sheet).merged()
    head = [row for row, _ in own.kept_rows(np.zeros(own.estimated_rows(), bool), False)]
    header = head[-1] if head else own.position(0, 0)[0]

    def position(row: int | None, place: int) -> Position:
        if row is not None:
            return own.position(row, place)
        cell = header, own.position(0, place)[1] if has_rows else own.left
        return next(((area.top, area.left) for area in merged if area.holds(*cell)), cell)

    return _Sheet(own.book.package, own.sheet, position, own.covered)


def _new_sheet(source: Input) -> _Sheet:
    batches = typed_batches(source, np.ones(sum(source.row_counts), bool))
    first, content = next(batches), io.BytesIO()
    # One #REF! makes its column text, and the numbers around it should stay numbers.
    measured = {
        field.place
        for field in source.schema
        if field.role == Role.MEASUREMENT and not names_a_code(field.name)
    }
    rows = (
        [
            number_or_text(cell) if place in measured and isinstance(cell, str) else cell
            for place, cell in enumerate(row)
        ]
        for row in sheet_rows(chain([first], batches))
    )
    write_grid(first.schema, rows, content, _ADVICE)
    package = Package(content.getvalue())
    (name,) = package.sheets
    return _Sheet(package, name, lambda row, place: (0 if row is None else row + 1, place), {})
