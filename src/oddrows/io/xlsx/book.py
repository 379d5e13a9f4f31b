"""The sheets of a workbook and their cells, loaded only once it is known that they fit."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from oddrows.io.allowance import allowance
from oddrows.io.archive import OLE_MAGIC
from oddrows.io.xlsx.areas import Area, address, area_of
from oddrows.io.xlsx.dates import Calendar
from oddrows.io.xlsx.editing import SheetEditor
from oddrows.io.xlsx.kinds import other_ole_document, other_package
from oddrows.io.xlsx.ods import merged_in_ods
from oddrows.io.xlsx.package import Package
from oddrows.io.xlsx.survey import SheetSurvey, survey_sheet
from oddrows.io.xlsx.uncalculated import uncalculated_cells
from oddrows.runtime.messages import InputError, counted, notify

#: The rows that hold something, by their number from 0. An empty cell is None.
Rows = dict[int, list[Any]]

_MOST_UNPACKED = 2 << 30
_MOST_CELLS = 200_000_000
# The library fills a sheet's whole rectangle, at 32 bytes a cell.
_FREE_CELLS, _MOST_CELLS_PER_VALUE = 5_000_000, 50
# Measured, with Python's copies of the values and of the text.
_CELL_BYTES, _VALUE_BYTES, _TEXT_COPIES = 40, 70, 2
_ADVICE = "save the sheet as CSV"
_EMPTY_ZIP = b"PK\x05\x06".ljust(22, b"\0")


class Sheet(NamedTuple):
    name: str
    has_cells: bool  # as a chart has not
    is_hidden: bool
    is_very_hidden: bool


class Book:
    def __init__(self, content: bytes, label: str) -> None:
        self._label, self._content = label, content
        self._surveys: dict[str, SheetSurvey] = {}
        self._opened: CalamineWorkbook | None = None
        self._merged: dict[str, list[Area]] = {}
        with self._reading():
            is_ole = content.startswith(OLE_MAGIC)
            #: Only that of xlsx has sheets, and can be edited.
            self.package = package = Package(_EMPTY_ZIP if is_ole else content)
            if not is_ole and (kind := other_package(package)):
                raise InputError(f"{label} is {kind}")
            if sum(member.file_size for member in package.members) > _MOST_UNPACKED:
                raise InputError(f"{label} unpacks to over the limit of {_MOST_UNPACKED >> 30} GB")
            texts = (one for one in package.members if "sharedstrings" in one.filename.lower())
            self._bytes = len(content) + _TEXT_COPIES * sum(text.file_size for text in texts)
            allowance().require(self._bytes, label, _ADVICE)
            self.sheets = [
                Sheet(
                    one.name,
                    one.typ == SheetTypeEnum.WorkSheet,
                    one.visible != SheetVisibleEnum.Visible,
                    one.visible == SheetVisibleEnum.VeryHidden,
                )
                for one in self._open().sheets_metadata
            ]
            self.calendar = Calendar(package)
            # --clean copies every sheet, so one that declares a vast size is checked now.
            for name, part in package.sheets.items():
                with package.open(part) as stream:
                    claim = re.search(rb'dimension ref="(\w+:\w+)"', stream.read(4096))
                area = area_of(claim[1]) if claim else None
                if area and (area.bottom + 1) * (area.right + 1) > _MOST_CELLS:
                    self.survey(name)

    def rows(self, name: str) -> tuple[Rows, int]:
        """A sheet's rows, and the column in which they start. An error cell is its text."""
        survey = self.survey(name)
        self._require_room(name, survey)
        with self._reading():
            is_binary = not (self.package.sheets or self._is_ods)
            sheet = self._open().get_sheet_by_name(name, load_merged_cells=is_binary)
            if is_binary:
                self._merged[name] = sorted(Area(*a, *b) for a, b in sheet.merged_cell_ranges)
            if not sheet.start:
                return {}, 0
            rows = {
                number: [cell.value if type(cell) is CellError else cell for cell in row]
                for number, row in enumerate(
                    sheet.iter_rows(preserve_errors=True, empty_as_none=True)
                )
                if row.count(None) < len(row)
            }
        left = sheet.start[1]
        if not self.package.sheets:  # its size is known only now
            values = sum(len(row) - row.count(None) for row in rows.values())
            columns = {left, left + sheet.width - 1}
            self._require_room(name, SheetSurvey(sheet.start[0] + sheet.height, columns, values))
        self._mend_early_dates(name, rows, left)
        self._blank_uncalculated(name, rows, left)
        return rows, left

    def merged(self, name: str) -> list[Area]:
        """The merged ranges of a sheet whose rows have been read."""
        if name not in self._merged:
            with self._reading():
                self._merged[name] = (
                    merged_in_ods(self.package, name)
                    if self._is_ods
                    else self.survey(name).merged()
                )
        return self._merged[name]

    def survey(self, name: str) -> SheetSurvey:
        if name not in self.package.sheets:  # not in the XML of xlsx
            return SheetSurvey()
        if name not in self._surveys:
            with self._reading(), self.package.open(self.package.sheets[name]) as stream:
                self._surveys[name] = survey_sheet(stream, self.calendar)
        if self._surveys[name].cells > _MOST_CELLS:
            raise InputError(
                f"{self._label}: sheet {name!r} reaches to {self._surveys[name].corner}, "
                f"over the limit of {_MOST_CELLS:,} cells"
            )
        return self._surveys[name]

    def close(self) -> None:
        """Free what the library holds. The file is opened again if more rows are asked for."""
        self._opened = None

    def editor(self, name: str) -> SheetEditor | None:
        """None for a sheet that is not in the XML of xlsx."""
        survey = self.survey(name)
        return SheetEditor(self.package, self.calendar, name, survey) if survey.values else None

    @property
    def _is_ods(self) -> bool:
        return "content.xml" in self.package.names

    def _require_room(self, name: str, survey: SheetSurvey) -> None:
        if survey.cells > max(_FREE_CELLS, _MOST_CELLS_PER_VALUE * survey.values):
            raise InputError(
                f"{self._label}: sheet {name!r} reaches to {survey.corner} with only "
                f"{survey.values:,} values; delete the stray cells far from the others"
            )
        size = self._bytes + _CELL_BYTES * survey.cells + _VALUE_BYTES * survey.values
        allowance().require(size, f"{self._label}: sheet {name!r}", _ADVICE)

    def _mend_early_dates(self, name: str, rows: Rows, left: int) -> None:
        """The library takes any count of days below 1 for a time of day."""
        doubtful = 0
        for (row, column), value in self.survey(name).early.items():
            if row in rows and isinstance(rows[row][column - left], date | time):
                rows[row][column - left] = value
                doubtful += isinstance(value, date) and value.year < 1900
        if doubtful and not self.calendar.is_1904:
            notify(
                f"{self._label}: sheet {name!r} has {counted(doubtful, 'date')} before 1900, "
                "which Excel cannot show and which other programs may read a day apart"
            )

    def _blank_uncalculated(self, name: str, rows: Rows, left: int) -> None:
        cells = uncalculated_cells(self.package, self.survey(name))
        for row, column in cells:
            if row in rows and 0 <= column - left < len(rows[row]):
                rows[row][column - left] = None
        for row in {row for row, _ in cells} & rows.keys():
            if rows[row].count(None) == len(rows[row]):
                del rows[row]
        if cells:
            notify(
                f"{self._label}: sheet {name!r} has {counted(len(cells), 'formula')} with no "
                f"calculated result, read as blank, from {address(*min(cells)).decode()} on; "
                "calculate the workbook in a spreadsheet, and save it"
            )

    def _open(self) -> CalamineWorkbook:
        """It stays open, because the library parses all of an xls or ods file on opening."""
        self._opened = self._opened or CalamineWorkbook.from_filelike(io.BytesIO(self._content))
        return self._opened

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        # The zip module reports a password or an unknown packing as a RuntimeError.
        except (
            zipfile.BadZipFile,
            zlib.error,
            RuntimeError,
            OverflowError,
            ElementTree.ParseError,
            ExpatError,
            CalamineError,
        ) as error:
            if self._content.startswith(OLE_MAGIC) and (kind := other_ole_document(self._content)):
                raise InputError(f"{self._label} is {kind}") from None
            raise InputError(f"cannot read {self._label} as a workbook: {error}") from None
