"""The parts of a package that change when cells of one sheet do, or when its rows go."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from oddrows.io.xlsx.areas import Area, area_of
from oddrows.io.xlsx.dates import Calendar
from oddrows.io.xlsx.markup import (
    PREFIX,
    SheetXml,
    attribute,
    cells_in,
    elements,
    tags,
    with_attribute,
)
from oddrows.io.xlsx.package import Package
from oddrows.io.xlsx.removal import Removal, label_rows
from oddrows.io.xlsx.rows import NewCell, moved, with_cells
from oddrows.io.xlsx.survey import SheetSurvey

_ROWS_AT_ONCE = 1000
_FORMULA = re.compile(rb"<%sf[\s/>]" % PREFIX)
_SHARED_TEXT = re.compile(rb"""\st\s*=\s*["']s["'][^>]*>\s*<%sv\b[^>]*>\s*(\d+)""" % PREFIX)
# The format fixes the order of a workbook's elements. These come before the one for calculation.
_BEFORE_CALCULATION = elements(b"sheets|functionGroups|externalReferences|definedNames")


class SheetEditor:
    def __init__(
        self, package: Package, calendar: Calendar, sheet: str, survey: SheetSurvey
    ) -> None:
        self._package, self._calendar, self._sheet, self.survey = package, calendar, sheet, survey
        self._part = package.sheets[sheet]

    def table_labels(self) -> list[Area]:
        """Excel calls a file damaged if these cells differ from what their table declares."""
        areas = []
        for part in self._package.linked(self._part, "table"):
            tag = tags(b"table").search(self._package.read(part))
            if tag and (area := area_of(attribute(tag[0], b"ref"))):
                areas += [area._replace(top=row, bottom=row) for row in label_rows(tag[0], area)]
        return areas

    def styles(self, rows: Mapping[int, int]) -> dict[int, bytes]:
        """The style of one cell in each of some columns, given the row for each."""
        styles, wanted = dict.fromkeys(rows, b""), set(rows.values())
        with self._package.open(self._part) as stream:
            for row, text in SheetXml(stream).rows():
                if not wanted:
                    break
                if row in wanted:
                    wanted.remove(row)
                    own = (cell for cell in cells_in(text) if rows.get(cell.column) == row)
                    styles.update({cell.column: attribute(cell.tag, b"s") for cell in own})
        return styles

    def has_formulas(self) -> bool:
        """In any sheet of the workbook."""
        if self.survey.formulas:
            return True
        for part in set(self._package.sheets.values()) - {self._part}:
            with self._package.open(part) as stream:
                if any(map(_FORMULA.search, SheetXml(stream).blocks())):
                    return True
        return False

    def edited_parts(
        self, cells: Mapping[int, Mapping[int, NewCell]], removed: Sequence[int], recalculate: bool
    ) -> dict[str, Iterable[bytes]]:
        """The cells are by row and column. Raises `WouldBreak` if the rows cannot be removed."""
        package, head, tail = self._package, self.survey.head, self.survey.tail
        removal, texts = None, {}
        if removed:
            removal = Removal(removed)
            removal.require_sound_formulas(package, self._sheet, self.survey)
            head, tail = removal.head(head), removal.tail(tail)
            texts = removal.parts(package, self._sheet)
        if recalculate and not package.is_set(b"calcPr", b"fullCalcOnLoad"):
            workbook = texts.get(package.workbook) or package.read(package.workbook)
            texts[package.workbook] = _calculated_on_opening(workbook)
        parts: dict[str, Iterable[bytes]] = {name: [text] for name, text in texts.items()}
        parts[self._part] = self._sheet_text(head, cells, removal, tail)
        return parts

    def without_texts_of(self, removed: Sequence[int]) -> dict[str, Iterable[bytes]]:
        """For a book of one sheet: its shared strings, with those that no row still uses empty."""
        gone, used = set(removed), set[int]()
        with self._package.open(self._part) as stream:
            for row, text in SheetXml(stream).rows():
                if row not in gone:
                    used.update(map(int, _SHARED_TEXT.findall(text)))
        parts = self._package.linked(self._package.workbook, "sharedStrings")
        return {part: _only_strings(self._package.read(part), used) for part in parts}

    def _sheet_text(
        self,
        head: bytes,
        cells: Mapping[int, Mapping[int, NewCell]],
        removal: Removal | None,
        tail: bytes,
    ) -> Iterator[bytes]:
        pieces = [head]
        with self._package.open(self._part) as stream:
            for row, text in SheetXml(stream).rows():
                if removal and removal.takes(row):
                    continue
                if row in cells:
                    text = with_cells(text, row, cells[row], self._calendar)
                if removal and (new_row := removal.new_row(row)) != row:
                    text = moved(text, new_row)
                pieces.append(text)
                if len(pieces) == _ROWS_AT_ONCE:
                    yield b"".join(pieces)
                    pieces = []
        yield b"".join([*pieces, tail])


def _calculated_on_opening(workbook: bytes) -> bytes:
    if tag := tags(b"calcPr").search(workbook):
        new = with_attribute(tag[0], b"fullCalcOnLoad", b"1")
        return workbook[: tag.start()] + new + workbook[tag.end() :]
    *_, last = _BEFORE_CALCULATION.finditer(workbook)
    new = b'<%scalcPr fullCalcOnLoad="1"/>' % last["prefix"]
    return workbook[: last.end()] + new + workbook[last.end() :]


def _only_strings(text: bytes, used: set[int]) -> list[bytes]:
    """Cells name a string by its place, so the others are emptied and not removed."""
    pieces, done = [], 0
    for index, item in enumerate(elements(b"si").finditer(text)):
        if index not in used:
            empty = b"<%ssi><%st/></%ssi>" % (item["prefix"], item["prefix"], item["prefix"])
            pieces += [text[done : item.start()], empty]
            done = item.end()
    return [b"".join([*pieces, text[done:]])]
