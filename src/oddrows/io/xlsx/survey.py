"""One pass over a sheet's XML, for its size and for what the reading library does not tell."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO

from oddrows.io.xlsx.areas import Area, Position, area_of, column_of
from oddrows.io.xlsx.dates import FIRST_SURE_DAY, Calendar, NumberDisplay
from oddrows.io.xlsx.markup import PREFIX, SheetXml, attribute, cells_in, rows_in, tags

_FORMULA = rb"<%sf\b([^>]*)>(?:(?<=/>)|[^<]*(?:<!\[CDATA\[[^<]*)?</[^>]*>)\s*" % PREFIX
_VALUE = rb"<%sv\b[^>]*>\s*" % PREFIX
_ROW_OR_CELL = re.compile(
    rb"""<%s(row|c)\b(?:[^>]*?\sr\s*=\s*["']([A-Za-z]*)(\d+))?[^>]*>\s*""" % PREFIX
    + rb"(?:<%s(v|is)\b|(%s(?:%s([^<]*)|<%s(is)\b)?))?" % (PREFIX, _FORMULA, _VALUE, PREFIX)
)
_NUMBER = re.compile(rb"%s(-?[\d.]+(?:[eE][-+]?\d+)?)\s*<" % _VALUE)
_EMPTY_TEXT = re.compile(rb"""\st\s*=\s*["']str["'][^>]*>\s*%s%s""" % (_FORMULA, _VALUE))
_ZEROS = b"0", b"0.0"


def _rows_by_column() -> "defaultdict[int, array[int]]":
    return defaultdict(lambda: array("q"))


@dataclass
class Formulas:
    """Where a sheet has formulas. Each mapping gives a column's rows."""

    rows: "defaultdict[int, array[int]]" = field(default_factory=_rows_by_column)
    without_value: "defaultdict[int, array[int]]" = field(default_factory=_rows_by_column)
    #: The columns in which some formula has a saved value other than 0.
    calculated: set[int] = field(default_factory=set)
    #: What array formulas and data tables fill. Only the first cell of each shows the formula.
    arrays: list[Area] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(map(len, self.rows.values()))

    def fill(self, row: int, column: int) -> bool:
        """Whether this cell holds a formula or the result of one."""
        rows = self.rows.get(column, ())
        index = bisect_left(rows, row)
        if index < len(rows) and rows[index] == row:
            return True
        areas = self._arrays_by_column.get(column, [])
        index = bisect_right(areas, row, key=lambda area: area.top)
        return index > 0 and areas[index - 1].holds(row, column)

    @cached_property
    def _arrays_by_column(self) -> dict[int, list[Area]]:
        found = defaultdict(list)
        for area in sorted(self.arrays):
            for column in range(area.left, area.right + 1):
                found[column].append(area)
        return found


@dataclass
class SheetSurvey:
    height: int = 0  # from the sheet's first row
    columns: set[int] = field(default_factory=set)
    values: int = 0
    formulas: Formulas = field(default_factory=Formulas)
    #: Dates before March 1900, and times of day that are negative or above 24 hours.
    early: dict[Position, object] = field(default_factory=dict)
    #: The XML before and after the rows.
    head: bytes = b""
    tail: bytes = b""

    @property
    def cells(self) -> int:
        """In the rectangle."""
        return self.height * (max(self.columns, default=0) - min(self.columns, default=0) + 1)

    @property
    def corner(self) -> str:
        return f"row {self.height:,} and column {max(self.columns, default=0) + 1:,}"

    def merged(self) -> list[Area]:
        refs = (attribute(tag[0], b"ref") for tag in tags(b"mergeCell").finditer(self.tail))
        return sorted(filter(None, map(area_of, refs)))


def survey_sheet(stream: IO[bytes], calendar: Calendar) -> SheetSurvey:
    """Go by the cells, as the size that a sheet declares may be absent or wrong."""
    sheet, survey, row = SheetXml(stream), SheetSurvey(), -1
    may_be_early = _early_pattern(calendar)
    for block in sheet.blocks():
        if may_be_early and may_be_early.search(block):
            for number, text in rows_in(block, row):
                if may_be_early.search(text):
                    survey.early.update(_early_cells(number, text, calendar))
        row = _count_cells(survey, block, row)
    survey.head, survey.tail = sheet.head, sheet.tail
    return survey


def _count_cells(survey: SheetSurvey, block: bytes, row: int) -> int:
    """Return the number of the block's last row."""
    columns, formulas, column = survey.columns, survey.formulas, -1
    values, bottom = 0, survey.height - 1
    # An empty value means that there is no result, unless the result is text.
    block = _EMPTY_TEXT.sub(_marked, block) if b"str" in block else block
    for tag, letters, digits, plain, formula, options, saved, inline in _ROW_OR_CELL.findall(block):
        if tag == b"row":
            row, column = int(digits) - 1 if digits else row + 1, -1
            continue
        if letters:
            row, column = int(digits) - 1, column_of(letters)
        else:
            column += 1
        if plain or formula:
            columns.add(column)
            values += 1
            if row > bottom:
                bottom = row
        if formula:
            formulas.rows[column].append(row)
            if not (saved or inline):
                formulas.without_value[column].append(row)
            elif saved not in _ZEROS:
                formulas.calculated.add(column)
            if b"ref" in options and b"shared" not in options:
                area = area_of(attribute(options, b"ref"))
                if area and area != (row, column, row, column):
                    formulas.arrays.append(area)
    survey.values, survey.height = survey.values + values, bottom + 1
    return row


def _marked(text_result: re.Match[bytes]) -> bytes:
    return text_result[0] + b"text"


def _early_pattern(calendar: Calendar) -> re.Pattern[bytes] | None:
    """Finds small numbers in the style of a date or a clock, so that few rows are taken apart."""
    starts = {NumberDisplay.DATE: rb"-|\d\d?[.eE<\s]", NumberDisplay.CLOCK: rb"-|[1-9]\d?[.eE<\s]"}
    choices = []
    for shown, start in starts.items():
        if styles := b"|".join(style for style, own in calendar.styles.items() if own == shown):
            choices.append(
                rb"""(?:%s)["'][^>]*>\s*(?:%s)?%s(?:%s)""" % (styles, _FORMULA, _VALUE, start)
            )
    return re.compile(rb"""s\s*=\s*["'](?:%s)""" % b"|".join(choices)) if choices else None


def _early_cells(row: int, text: bytes, calendar: Calendar) -> Iterator[tuple[Position, object]]:
    for cell in cells_in(text):
        number = _NUMBER.search(cell.content)
        if not number or (days := float(number[1])) >= FIRST_SURE_DAY:
            continue
        shown = calendar.styles.get(attribute(cell.tag, b"s"))
        is_misread = shown == NumberDisplay.DATE or (
            shown == NumberDisplay.CLOCK and not 0 <= days < 1
        )
        if shown and is_misread and attribute(cell.tag, b"t") in (b"", b"n"):
            yield (row, cell.column), calendar.early_value(days, shown)
