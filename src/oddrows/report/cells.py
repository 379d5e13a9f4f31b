"""Some rows' cells as the input spells them, with each column's values in their true order."""

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Floats
from oddrows.tables.cells import spelled_cells
from oddrows.tables.input import Input
from oddrows.tables.numbers import read_numbers
from oddrows.tables.schema import Field, Role, Type
from oddrows.tables.time_survey import guess_times
from oddrows.tables.times import read_times

_LONGEST_TEXT = 200


def coded_cells(
    source: Input, fields: list[Field], wanted: Mapping[int, Set[str]]
) -> tuple[list[dict[str, Any]], dict[int, dict[int, int]]]:
    """The columns, and for each row the places of its wanted cells among their values."""
    texts: list[dict[int, str]] = [{} for _ in fields]
    rows, places = np.array(sorted(wanted), np.int64), [one.place for one in fields]
    for some, cells in spelled_cells(source, rows, places) if places else []:
        for field, own in zip(fields, texts, strict=True):
            pairs = zip(some.tolist(), cells[field.place], strict=True)
            own |= {row: clipped(text or "") for row, text in pairs if field.name in wanted[row]}
    columns: list[dict[str, Any]] = []
    coded: dict[int, dict[int, int]] = {row: {} for row in wanted}
    for column, (field, own) in enumerate(zip(fields, texts, strict=True)):
        values = _in_order(field, own.values())
        codes = {text: code for code, text in enumerate(values)}
        for row, text in own.items():
            coded[row][column] = codes[text]
        columns.append({"name": field.name, "values": values, "is_text": field.type != Type.NUMBER})
    return columns, coded


def clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def _in_order(field: Field, cells: Iterable[str]) -> list[str]:
    """The blank comes first, then numbers or dates by their size, and then other text."""
    texts = sorted(set(cells) - {""}, key=_natural)
    sizes = _sizes(field, pa.array(texts, pa.string())) if texts else np.empty(0)
    return ["", *(texts[at] for at in np.argsort(sizes, kind="stable").tolist())]


def _sizes(field: Field, texts: pa.Array) -> Floats:
    if times := field.times or (guess_times(texts) if field.role == Role.DATE else None):
        return read_times(texts, times)[0]
    readings = read_numbers(texts)
    return readings.with_comma if "," in field.marks else readings.with_point


def _natural(text: str) -> tuple[list[Any], str]:
    """So that A9 comes before A10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], text
