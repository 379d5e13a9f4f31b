"""xlsx output."""

from collections.abc import Iterable, Iterator
from datetime import date, time
from itertools import chain
from typing import BinaryIO

import pyarrow as pa

from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError
from oddrows.tables.formats.base import Source

_SHEET_ROWS = 1_048_575


def rewrite_workbook(source: Source, keep: Flags, with_rest: bool, sink: BinaryIO) -> None:
    write_cells(source.cells(keep) or [], sink)


def write_sheet(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    write_cells(chain([schema.names], rows), sink)


def write_cells(rows: Iterable[Iterable[object]], sink: BinaryIO) -> None:
    from xlsxwriter import Workbook

    rules = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    dates = {"remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with Workbook(sink, {"in_memory": True, **rules, **dates}) as book:
        sheet = book.add_worksheet()
        # Even with formulas off, the library takes text in braces for an array formula.
        sheet.add_write_handler(str, lambda _, *cell: sheet.write_string(*cell) if cell[2] else 0)
        for kind, pattern in [(date, "yyyy-mm-dd"), (time, "hh:mm:ss")]:
            style = book.add_format({"num_format": pattern})
            sheet.add_write_handler(
                kind, lambda _, *cell, style=style: sheet.write_datetime(*cell[:3], style)
            )
        for number, row in enumerate(rows):
            cells = [str(cell) if isinstance(cell, list | dict | bytes) else cell for cell in row]
            if sheet.write_row(number, 0, cells):
                raise InputError(
                    f"a sheet holds {_SHEET_ROWS:,} rows and 32,767 characters in a cell; "
                    "write CSV or Parquet"
                )
