"""The sheets of a workbook and their cells, loaded only once it is known that they fit."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from oddrows.runtime.messages import InputError
from oddrows.tables.formats.allowance import allowance

#: The rows that hold something, by their number from 0. An empty cell is None.
Rows = dict[int, list[Any]]

_MOST_UNPACKED = 2 << 30
_MOST_CELLS = 200_000_000
# The library fills a sheet's whole rectangle, at 32 bytes a cell.
_FREE_CELLS, _MOST_CELLS_PER_VALUE = 5_000_000, 50
# Measured, with Python's copies of the values and of the text.
_CELL_BYTES, _VALUE_BYTES, _TEXT_COPIES = 40, 70, 2
_ADVICE = "save the sheet as CSV"
_BLOCK = 1 << 20
_ROW_OR_CELL = re.compile(
    rb"""<(?:\w+:)?(row|c)\b(?:[^>]*?\sr\s*=\s*["']([A-Za-z]*)(\d+))?[^>]*>"""
    rb"\s*(?:<(?:\w+:)?(v|is|f)\b)?"
)


class Sheet(NamedTuple):
    name: str
    has_cells: bool  # as a chart has not
    is_hidden: bool
    is_very_hidden: bool


class Extent(NamedTuple):
    cells: int  # in the rectangle
    values: int
    formulas: int
    corner: str


class Book:
    def __init__(self, content: bytes, label: str) -> None:
        self._content, self._label = content, label
        self._extents: dict[str, Extent] = {}
        with self._reading(), zipfile.ZipFile(io.BytesIO(content)) as archive:
            if not any(re.search(r"workbook\.|^content\.xml$", one) for one in archive.namelist()):
                raise InputError(f"{label} is a zip archive and not a workbook; unpack it first")
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
                raise InputError(f"{label} unpacks to over the limit of {_MOST_UNPACKED >> 30} GB")
            texts = (one for one in archive.infolist() if "sharedstrings" in one.filename.lower())
            self._bytes = len(content) + _TEXT_COPIES * sum(one.file_size for one in texts)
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
            self._members = _members(archive)
            # --clean copies every sheet, so one that declares a vast size is checked now.
            for name, member in self._members.items():
                with archive.open(member) as stream:
                    claim = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
                if claim and _column(claim[1]) * int(claim[2]) > _MOST_CELLS:
                    self.extent(name)

    def rows(self, name: str) -> tuple[Rows, int]:
        """A sheet's rows, and the column in which they start. An error cell is its text."""
        extent = self.extent(name)
        if extent.cells > max(_FREE_CELLS, _MOST_CELLS_PER_VALUE * extent.values):
            raise InputError(
                f"{self._label}: sheet {name!r} reaches to {extent.corner} with only "
                f"{extent.values:,} values; delete the stray cells far from the others"
            )
        size = self._bytes + _CELL_BYTES * extent.cells + _VALUE_BYTES * extent.values
        allowance().require(size, f"{self._label}: sheet {name!r}", _ADVICE)
        with self._reading():
            sheet = self._open().get_sheet_by_name(name, load_merged_cells=False)
            rows = {
                number: [cell.value if type(cell) is CellError else cell for cell in row]
                for number, row in enumerate(
                    sheet.iter_rows(preserve_errors=True, empty_as_none=True)
                )
                if row.count(None) < len(row)
            }
        return rows, sheet.start[1] if sheet.start else 0

    def extent(self, name: str) -> Extent:
        if name not in self._members:  # not in the XML of xlsx
            return Extent(0, 0, 0, "")
        if name not in self._extents:
            with self._reading(), zipfile.ZipFile(io.BytesIO(self._content)) as archive:
                self._extents[name] = _measure(archive.open(self._members[name]))
        if self._extents[name].cells > _MOST_CELLS:
            raise InputError(
                f"{self._label}: sheet {name!r} reaches to {self._extents[name].corner}, "
                f"over the limit of {_MOST_CELLS:,} cells"
            )
        return self._extents[name]

    def _open(self) -> CalamineWorkbook:
        return CalamineWorkbook.from_filelike(io.BytesIO(self._content))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        # The zip module reports a password or an unknown packing as a RuntimeError.
        except (
            zipfile.BadZipFile,
            zlib.error,
            RuntimeError,
            ElementTree.ParseError,
            CalamineError,
        ) as error:
            raise InputError(f"cannot read {self._label} as a workbook: {error}") from None


def _members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where in the archive each sheet is."""
    paths = {path.replace("\\", "/").lower(): path for path in archive.namelist()}

    def elements(ending: str, tag: str) -> list[dict[str, str]]:
        return [
            {key.rpartition("}")[2]: value for key, value in element.items()}
            for path in paths
            if path.endswith(ending)
            for element in ElementTree.fromstring(archive.read(paths[path])).iterfind(f".//{tag}")
        ]

    members = {
        link.get("Id"): paths[path]
        for link in elements("workbook.xml.rels", "{*}Relationship")
        for path in paths
        if f"/{path}".endswith("/" + link.get("Target", "").lower().lstrip("./"))
    }
    sheets = elements("workbook.xml", "{*}sheet")
    return {one.get("name", ""): members[one["id"]] for one in sheets if one.get("id") in members}


def _measure(stream: IO[bytes]) -> Extent:
    """Go by the cells, as the size that a sheet declares may be absent or wrong."""
    columns, rest = set[int](), b""
    row = column = bottom = values = formulas = 0
    while block := stream.read(_BLOCK):
        text = rest + block
        # The last cell may go on in the next block.
        cut = len(text) if len(block) < _BLOCK else _last_start(text)
        rest = text[cut:]
        for tag, letters, digits, content in _ROW_OR_CELL.findall(text, 0, cut):
            if tag == b"row":
                row, column = int(digits) if digits else row + 1, 0
                continue
            column = _column(letters) if letters else column + 1
            if content:
                columns.add(column)
                bottom = max(bottom, int(digits) if digits else row)
                values, formulas = values + 1, formulas + (content == b"f")
    left, right = min(columns, default=1), max(columns, default=1)
    corner = f"row {bottom:,} and column {right:,}"
    return Extent(bottom * (right - left + 1), values, formulas, corner)


def _last_start(text: bytes) -> int:
    starts = [match.start() for match in _ROW_OR_CELL.finditer(text, max(len(text) - 4096, 0))]
    return starts[-1] if starts else max(len(text) - 4096, 0)


@cache
def _column(letters: bytes) -> int:
    return sum((code - 64) * int(26**place) for place, code in enumerate(letters.upper()[::-1]))
