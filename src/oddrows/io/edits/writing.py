"""Write the repaired input, in its own format or in the one that a path names."""

from collections.abc import Callable, Iterator
from datetime import time, timedelta
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from oddrows.io.delimited.editor import DelimitedEditor
from oddrows.io.delimited.reader import Delimited
from oddrows.io.edits.changes import Changes, Cursor, Value, can_hold
from oddrows.io.edits.objects import like, usual_cells
from oddrows.io.edits.typed import RepairedInput
from oddrows.io.json_lines.editor import JsonEditor
from oddrows.io.json_lines.reader import JsonLines
from oddrows.io.text.records import TextSource
from oddrows.io.writing import (
    copied_texts,
    is_rewritten,
    join_texts,
    rewrite_workbook,
    write_rows,
)
from oddrows.runtime.messages import InputError, counted, notify
from oddrows.tables.schema import Schema


def write_repaired(
    changes: Changes, schema: Callable[[], Schema], path: Path, sink: BinaryIO
) -> dict[tuple[int, int], Value]:
    """Return the changes that were not made, such as to a formula, by their row and column.

    The schema is asked for only to join several files, or to convert.
    """
    source = changes.source
    if len(source.sources) > 1:
        source.schema = schema()
    if texts := copied_texts(source, path):
        _write_text(changes, texts, path, sink)
    elif is_rewritten(source, path):
        return _write_workbook(changes, path, sink)
    else:
        write_rows(RepairedInput(changes, schema()), changes.kept(), True, path, sink)
    return {}


def _write_text(changes: Changes, texts: list[TextSource], path: Path, sink: BinaryIO) -> None:
    if texts[0].delimiter:  # JSON can escape any letter
        _require_encodable(changes, texts[0])
    cursor, escaped = Cursor(changes), 0

    def edited(source: TextSource) -> Iterator[bytes]:
        nonlocal escaped
        editor, head = None, 0 if source is texts[0] else source.head
        for chunk in source.chunks():
            records, text = np.flatnonzero(chunk.is_row), chunk.text.data
            pieces: list[Any] = []
            done = chunk.bounds[min(head, len(chunk.is_row))]
            head = max(head - len(chunk.is_row), 0)
            for row, edits in cursor.rows(len(records)):
                number = records[row]
                pieces.append(text[done : chunk.bounds[number]])
                done = chunk.bounds[number + 1]
                if edits is not None:
                    editor, record = editor or _editor(source), chunk.record(number)
                    line = record.rstrip("\r\n")
                    pieces.append((editor.edit(line, edits) + record[len(line) :]).encode())
            yield b"".join([*pieces, text[done : chunk.bounds[-1]]])
        escaped += editor.escaped if editor else 0

    join_texts(texts, map(edited, texts), path, sink)
    if escaped:
        notify(
            f"{path}: {counted(escaped, 'replacement')} escaped with a leading apostrophe, so that "
            "a spreadsheet does not run a formula"
        )


def _require_encodable(changes: Changes, source: TextSource) -> None:
    encoding = source.text.encoding or "utf-8"
    for value in chain.from_iterable(changes.values().values()):
        if not can_hold(encoding, value.text or ""):
            raise InputError(
                f"{value.origin}: {source.label} is in {encoding}, which cannot hold "
                f"{value.text!r}; save it as UTF-8, or write another format"
            )


def _editor(source: TextSource) -> DelimitedEditor | JsonEditor:
    assert isinstance(source, Delimited | JsonLines)
    return DelimitedEditor(source) if isinstance(source, Delimited) else JsonEditor(source)


def _write_workbook(changes: Changes, path: Path, sink: BinaryIO) -> dict[tuple[int, int], Value]:
    from oddrows.io.xlsx.reader import Workbook

    (book,) = changes.source.sources
    assert isinstance(book, Workbook)
    values = {(row, place): one for row, edits in changes for place, one in (edits or {}).items()}
    usual = {place: usual_cells(book.cells(place)) for place in {place for _, place in values}}
    cells = {(row, place): _sheet_value(usual[place], one) for (row, place), one in values.items()}
    left = rewrite_workbook(changes.source, changes.kept(), True, cells, path, sink)
    return {cell: values[cell] for cell in left}


def _sheet_value(usual: list[Any], value: Value) -> Any:
    """In the type of the column's usual cell, unless that would change it."""
    cell = like(usual, value)
    if isinstance(cell, time) and value.seconds is not None and not 0 <= value.seconds < 86_400:
        return timedelta(seconds=value.seconds)
    if isinstance(cell, float) and value.number is not None:
        # A spreadsheet shows 15 digits, and would end a longer whole number with zeros.
        is_whole = value.number == int(value.number)
        if Decimal(f"{cell:.15g}") != value.number and is_whole:
            return int(value.number)
    return cell
