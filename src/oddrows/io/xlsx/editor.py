"""Write the input's own workbook, with some cells changed and some rows removed."""

from collections.abc import Iterator
from datetime import date, time, timedelta
from typing import Any, BinaryIO

from oddrows.io.xlsx.areas import Position, address
from oddrows.io.xlsx.editing import SheetEditor
from oddrows.io.xlsx.macros import notify_of_lost_macros, retyped
from oddrows.io.xlsx.package import Package
from oddrows.io.xlsx.reader import Workbook
from oddrows.io.xlsx.removal import WouldBreak
from oddrows.io.xlsx.rows import NewCell
from oddrows.io.xlsx.writer import cell_text, fits, plain_workbook, require_short
from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import counted, listed, notify

#: New values by their row and column of the table.
Cells = dict[tuple[int, int], Any]


def write_workbook(
    source: Workbook, keep: Flags, with_rest: bool, cells: Cells, as_xlsm: bool, sink: BinaryIO
) -> list[tuple[int, int]]:
    """Return those of the cells that were left as they are.

    Without `with_rest`, nothing of the other rows or the other sheets is written.
    """
    editor = source.book.editor(source.sheet)
    if editor and (with_rest or len(source.book.sheets) == 1):
        try:
            return _write_edited(source, editor, keep, with_rest, cells, as_xlsm, sink)
        except WouldBreak as broken:
            notify(
                f"{source.label}: removing rows from sheet {source.sheet!r} would break {broken}, "
                "so the output has plain values, without formulas or formats"
            )
    plain = Package(plain_workbook(source.with_cells(cells), keep, with_rest))
    sink.write(plain.copied(retyped(plain, as_xlsm)))
    return []


def _write_edited(
    source: Workbook,
    editor: SheetEditor,
    keep: Flags,
    with_rest: bool,
    cells: Cells,
    as_xlsm: bool,
    sink: BinaryIO,
) -> list[tuple[int, int]]:
    package, removed = source.book.package, source.removed_rows(keep, with_rest)
    wanted = {source.position(*cell): value for cell, value in cells.items()}
    refused = dict(_refusals(source, editor, wanted))
    values = {
        position: value
        for position, value in wanted.items()
        if position not in refused and position not in source.covered
    }
    parts, recalculate = dict(retyped(package, as_xlsm)), False
    if values or removed:
        recalculate = editor.has_formulas()
        parts |= editor.edited_parts(_new_cells(source, editor, values), removed, recalculate)
    if not with_rest:
        parts |= editor.without_texts_of(removed)
    sink.write(package.copied(parts))

    for reason in dict.fromkeys(refused.values()):
        own = [position for position in refused if refused[position] == reason]
        notify(f"{source.label}: {counted(len(own), 'cell')} not repaired, {reason}: {_named(own)}")
    firsts = {first for position, first in source.covered.items() if position not in wanted}
    if shared := [position for position in values if position in firsts]:
        notify(f"{source.label}: a repair applies to all of a merged range: {_named(shared)}")
    if recalculate:
        notify(
            f"{source.label} has formulas, which keep their old results until a spreadsheet "
            "opens the output and calculates them again; in LibreOffice, press Ctrl+Shift+F9"
        )
    notify_of_lost_macros(package, as_xlsm, source.label)
    return [cell for cell in cells if source.position(*cell) in refused]


def _refusals(
    source: Workbook, editor: SheetEditor, wanted: dict[Position, Any]
) -> Iterator[tuple[Position, str]]:
    """The cells that must stay as they are, each with its reason."""
    labels = editor.table_labels()
    for position, value in wanted.items():
        first = source.covered.get(position, position)
        if editor.survey.formulas.fill(*first):
            yield position, "as a formula is never overwritten"
        elif any(area.holds(*first) for area in labels):
            yield position, "as a table's header and totals must match its definition"
        elif first not in wanted or wanted[first] != value:
            yield position, "as a merged range changes only by its first cell"


def _new_cells(
    source: Workbook, editor: SheetEditor, values: dict[Position, Any]
) -> dict[int, dict[int, NewCell]]:
    dated = {column for (_, column), value in values.items() if isinstance(value, date)}
    styles = editor.styles(source.usual_rows({column for _, column in values}, dated))
    rows: dict[int, dict[int, NewCell]] = {}
    for (row, column), value in values.items():
        if isinstance(value, date | time | timedelta):
            is_held = source.book.calendar.days(value) is not None
        else:
            is_held = fits(value)
        held = value if is_held else cell_text(value)
        if isinstance(held, str):
            require_short(held, row)
        rows.setdefault(row, {})[column] = NewCell(held, styles.get(column, b""))
    return rows


def _named(positions: list[Position]) -> str:
    return listed([address(*position).decode() for position in positions[:11]])
