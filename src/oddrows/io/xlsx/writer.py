"""xlsx output in a new workbook. What a cell cannot hold is written as text."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa

from oddrows.io.allowance import allowance
from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError, counted, notify
from oddrows.tables.arrow import as_text, decoded, holds_numbers

if TYPE_CHECKING:
    from oddrows.io.xlsx.reader import Workbook

#: In a field's metadata, the values that its drop-down list offers, with commas between them.
CHOICES = b"oddrows.choices"

_ADVICE = "write CSV or Parquet"
_MEASURED_ROWS, _BUTTON_WIDTH, _WIDEST = 200, 2, 80
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_576, 16_384, 32_767
# Measured. Much of it is taken only when the book is closed.
_CELL_BYTES, _TEXT_COPIES = 300, 4
_LARGEST_WHOLE = 10**15 - 1  # a spreadsheet keeps 15 digits
_FIRST_DAY = date(1900, 3, 1)  # programs disagree on the days before
_LONGEST_DURATION = timedelta(days=2_958_465)
_PATTERNS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class _Exact(float):
    """The library formats a number with 16 digits, and a float needs up to 17."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0").upper()


def plain_workbook(source: "Workbook", keep: Flags, with_rest: bool) -> bytes:
    """The kept rows' values where the table was. `with_rest` copies the other sheets' too."""
    sheets = [sheet for sheet in source.book.sheets if with_rest or sheet.name == source.sheet]
    for chart in (sheet for sheet in sheets if not sheet.has_cells):
        notify(f"{source.label}: sheet {chart.name!r} has no cells, and is not copied")
    sheets = [sheet for sheet in sheets if sheet.has_cells]
    # A workbook must open on a sheet that shows.
    front = min(sheets, key=lambda one: (one.is_hidden, one.name != source.sheet))
    content = io.BytesIO()
    with _new_book(content) as book:
        for one in sheets:
            sheet = book.add_worksheet(one.name)
            if one is front:
                sheet.activate()
            elif one.is_hidden:
                (sheet.very_hidden if one.is_very_hidden else sheet.hide)()
            if one.name == source.sheet:
                _fill(book, sheet, source.kept_rows(keep, with_rest), source.left)
            else:
                rows, left = source.book.rows(one.name)
                _fill(book, sheet, rows.items(), left)
    if formulas := sum(len(source.book.survey(sheet.name).formulas) for sheet in sheets):
        notify(f"{source.label} has {counted(formulas, 'formula')}; only saved values are copied")
    return content.getvalue()


def write_sheet(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    write_grid(schema, sheet_rows(batches), sink)


def sheet_rows(batches: Iterable[pa.Table]) -> Iterator[Sequence[Any]]:
    parts = (part for batch in batches for part in batch.to_batches(10_000))
    return (row for part in parts for row in zip(*map(_cells, part.columns), strict=True))


def write_grid(
    schema: pa.Schema, rows: Iterator[Sequence[Any]], sink: BinaryIO, advice: str = _ADVICE
) -> None:
    """One sheet, with a frozen header, a filter, and columns as wide as their first cells."""
    top = list(islice(rows, _MEASURED_ROWS))
    with _new_book(sink) as book:
        sheet = book.add_worksheet()
        last = _fill(book, sheet, enumerate(chain([schema.names], top, rows)), advice=advice)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, last, max(len(schema) - 1, 0))
        for column, field in enumerate(schema):
            lengths = [len(str(row[column])) for row in top if row[column] is not None]
            width = max([len(field.name) + _BUTTON_WIDTH, *lengths])
            sheet.set_column(column, column, min(width + 2, _WIDEST))
            if choices := (field.metadata or {}).get(CHOICES):
                rule = {"validate": "list", "source": choices.decode().split(",")}
                sheet.data_validation(1, column, _MOST_ROWS - 1, column, rule)


def require_room(rows: int, columns: int, advice: str) -> None:
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        raise InputError(
            f"a sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns; {advice}"
        )


@contextmanager
def _new_book(sink: BinaryIO) -> Iterator[Any]:
    from xlsxwriter import Workbook, exceptions

    # Packing a zip seeks backwards, which a pipe or a gzip stream cannot.
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True, "use_zip64": True})
    try:
        yield book
        book.close()
    except exceptions.XlsxWriterException as error:
        raise InputError(f"cannot write a workbook: {error}") from None
    sink.write(content.getvalue())


def _fill(
    book: Any, sheet: Any, rows: Iterable[tuple[int, Any]], left: int = 0, advice: str = _ADVICE
) -> int:
    """Return the last row."""
    style = cache(lambda pattern: book.add_format({"num_format": pattern}))
    room, size, row = allowance(), 0, 0
    for row, cells in rows:
        size += _CELL_BYTES * (len(cells) - cells.count(None))
        room.require(size, "xlsx output", advice)
        require_room(row + 1, left + len(cells), advice)
        for column, cell in enumerate(cells, left):
            if cell is None:
                continue
            if not fits(cell):
                cell = cell_text(cell)
            if isinstance(cell, str):
                size += _TEXT_COPIES * len(cell)
                require_short(cell, row, advice)
                sheet.write_string(row, column, cell)
            elif isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif type(cell) in _PATTERNS:
                has_fraction = getattr(cell, "microsecond", 0) or getattr(cell, "microseconds", 0)
                pattern = _PATTERNS[type(cell)] + (".000" if has_fraction else "")
                sheet.write_datetime(row, column, cell, style(pattern))
            else:
                sheet.write_number(row, column, _Exact(cell))
    return row


def require_short(text: str, row: int, advice: str = _ADVICE) -> None:
    if len(text) > _LONGEST_TEXT:
        raise InputError(
            f"a cell holds {_LONGEST_TEXT:,} characters, and one in row {row + 1:,} has more; "
            f"{advice}"
        )


def cell_text(cell: object) -> str:
    """For a value that no cell can hold. Arrow cannot hold every whole number either."""
    return str(cell if isinstance(cell, int) else as_text(pa.array([cell]))[0].as_py())


def fits(cell: object) -> bool:
    if isinstance(cell, float):
        return cell == 0 or sys.float_info.min <= abs(cell) <= sys.float_info.max
    if isinstance(cell, int):
        return abs(cell) <= _LARGEST_WHOLE
    if isinstance(cell, Decimal):
        return abs(cell) <= _LARGEST_WHOLE and Decimal(f"{float(cell):.15g}") == cell
    if isinstance(cell, timedelta):
        return timedelta(0) <= cell <= _LONGEST_DURATION
    return not isinstance(cell, date) or cell.toordinal() >= _FIRST_DAY.toordinal()


def _cells(array: pa.Array) -> list[Any]:
    array = decoded(array)
    kind, types = array.type, pa.types
    if types.is_boolean(kind) or holds_numbers(kind):
        values = (array.cast(pa.float64()) if types.is_floating(kind) else array).to_pylist()
        if all(map(fits, values)):
            return list(values)
    elif types.is_temporal(kind) and not types.is_interval(kind) and not getattr(kind, "tz", None):
        values = _moments(array)
    else:
        return list(as_text(array).to_pylist())
    pairs = zip(values, as_text(array).to_pylist(), strict=True)
    return [value if value is not None and fits(value) else text for value, text in pairs]


def _moments(array: pa.Array) -> list[Any]:
    """As Python's own types, with None for what is finer than a millisecond or out of range."""
    kind, types = array.type, pa.types
    unit = getattr(kind, "unit", "D" if types.is_date32(kind) else "ms")
    nanoseconds = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}[unit]

    def moment(count: int | None) -> object:
        if count is None or count * nanoseconds % 10**6:
            return None
        try:
            span = timedelta(milliseconds=count * nanoseconds // 10**6)
            if types.is_duration(kind):
                return span
            stamp = datetime(1970, 1, 1) + span
        except OverflowError:
            return None
        return stamp.date() if types.is_date(kind) else stamp.time() if is_time else stamp

    is_time = types.is_time(kind)
    counts = array.view(pa.int32() if kind.bit_width == 32 else pa.int64())
    return [moment(count) for count in counts.to_pylist()]
