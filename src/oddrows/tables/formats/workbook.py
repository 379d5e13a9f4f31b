"""One sheet of an xlsx workbook."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError, notify
from oddrows.tables.formats.base import File, ReadOptions, Source
from oddrows.tables.formats.delimited import Delimited

_MOST_UNPACKED = 2 << 30
_MOST_CELLS = 200_000_000


class Workbook(Source):
    """The sheet is turned into CSV, so titles, headers and junk are handled as they are there."""

    is_text = is_workbook = True

    def __init__(self, file: File, options: ReadOptions) -> None:
        self.label = file.label
        try:
            content = io.BytesIO(file.seekable().read())
            self._check_size(zipfile.ZipFile(content))
            content.seek(0)
            book = CalamineWorkbook.from_filelike(content)
            rows = _sheet_named(book, self._sheet(book, options.sheet)).to_python(
                skip_empty_area=not options.skip_rows
            )
        except (zipfile.BadZipFile, CalamineError) as error:
            raise InputError(f"cannot read {self.label} as a workbook: {error}") from None
        text = io.StringIO()
        csv.writer(text).writerows([_spelled(cell) for cell in row] for row in rows)
        as_csv = replace(options, delimiter=",", encoding="utf-8")
        self._csv = Delimited(File(Path(self.label), text.getvalue().encode()), as_csv)
        self.names, self._rows = self._csv.names, rows

    def cells(self, keep: Flags) -> list[Any]:
        chosen = np.concatenate([chunk.is_row for chunk in self._csv.chunks()])
        chosen[chosen] = keep
        chosen[: self._csv.head] = True
        return list(compress(self._rows, chosen))

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        return self._csv.batches(as_text)

    def estimated_rows(self) -> int:
        return self._csv.estimated_rows()

    def _check_size(self, archive: zipfile.ZipFile) -> None:
        if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
            raise InputError(f"{self.label} unpacks to over the limit of {_MOST_UNPACKED >> 30} GB")
        # The reader fills the whole rectangle, so one far cell could take all memory.
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                columns = sum((code - 64) * 26**place for place, code in enumerate(corner[1][::-1]))
                if columns * int(corner[2]) > _MOST_CELLS:
                    raise InputError(f"{self.label} spans over the limit of {_MOST_CELLS:,} cells")

    def _sheet(self, book: CalamineWorkbook, wanted: str | int | None) -> str:
        names = book.sheet_names
        if wanted is None:
            filled = (name for name in names if _sheet_named(book, name).height)
            name = names[0] if len(names) == 1 else next(chain(filled, names))
            if len(names) > 1:
                notify(f"{self.label}: reading sheet {name!r} of {len(names)}; --sheet chooses")
            return name
        for name in names:
            if name.casefold() == str(wanted).casefold():
                return name
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
            return names[int(wanted) - 1]
        raise InputError(f"no sheet {wanted!r} in {self.label}; it has {', '.join(names)}")


def _sheet_named(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _spelled(cell: object) -> object:
    whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16
    return f"{cell:.0f}" if whole else cell
