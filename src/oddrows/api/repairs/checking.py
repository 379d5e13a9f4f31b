"""Hold the lines of a findings file against the input, and refuse those that do not fit it."""

import re
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from oddrows.api.findings_file import Line
from oddrows.api.same_cell import matches
from oddrows.runtime.messages import counted, listed
from oddrows.tables.arrow import as_text, rows_at
from oddrows.tables.reading import Input
from oddrows.tables.survey import sampled_rows

_SAMPLE_VALUES, _FEWEST_SAMPLED = 1 << 18, 200

Sample = list[tuple[int, pa.Table]]  # batches, with the number of their source


def column_places(names: list[str]) -> dict[str, int]:
    """By the name, and by its folded form where only one column has that."""
    folded = [name.casefold() for name in names]
    places = {name: place for place, name in enumerate(folded)}
    for name in {name for place, name in enumerate(folded) if places[name] != place}:
        del places[name]
    return places | {name: place for place, name in enumerate(names)}


def place_of(line: Line, places: dict[str, int], names: list[str]) -> int | None:
    if line.column is None:
        return None
    if (place := places.get(line.column, places.get(line.column.casefold()))) is not None:
        return place
    # A spreadsheet respells a name such as 2024-01 or 01.
    alike = [place for place, name in enumerate(names) if matches(line.column, name, line.marks)]
    return alike[0] if len(alike) == 1 else None


def read_cells(
    source: Input, lines: Sequence[Line], places: Sequence[int | None]
) -> tuple[list[str | None], Sample]:
    """In one pass: the cell of each line, which are in row order, and a sample of all rows."""
    width = max(len(source.names), 1)
    total = max(sum(one.estimated_rows() for one in source.sources), 1)
    rows = [line.row or 0 for line in lines]
    cells: list[str | None] = []
    sample, first, keys = [], 0, list(range(len(source.names)))
    for origin, batch in source.numbered_batches(range(len(source.names))):
        if len(batch):
            wanted = max(_SAMPLE_VALUES / width, _FEWEST_SAMPLED)
            sample.append((origin, sampled_rows(batch, wanted, total)))
        own = range(len(cells), bisect_left(rows, first + len(batch)))
        chosen, ats = np.unique(np.array(rows[own.start : own.stop], int), return_inverse=True)
        texts = _Texts(rows_at(batch, chosen - first))
        for number, at in zip(own, ats.tolist(), strict=True):
            line, place = lines[number], places[number]
            if line.id is not None:
                keys = _keys(line, keys, [texts[one][at] for one in keys], source.names)
            cells.append(None if place is None else texts[place][at])
        first += len(batch)
    for line in lines[len(cells) : len(cells) + 1]:
        row = rows[len(cells)] + 1
        raise line.refusal(f"there is no row {row:,}; the table has {counted(first, 'row')}")
    return cells, sample


def require_value(line: Line, cell: str | None, marks: str) -> None:
    if not matches(line.value, cell, marks):
        raise line.refusal(
            f"{line.column} in row {(line.row or 0) + 1:,} is {_shown(cell)}, and not "
            f"{_shown(line.value)}; {_cause(line.value)}"
        )


def no_such_column(line: Line, names: list[str]) -> Exception:
    return line.refusal(f"no column {line.column!r}; the columns are {listed(names, 30)}")


class _Texts(dict[int, list[str | None]]):
    """The columns of some rows as text, each made when it is first asked for."""

    def __init__(self, rows: pa.Table) -> None:
        self._rows = rows

    def __missing__(self, place: int) -> list[str | None]:
        self[place] = as_text(self._rows.column(place).combine_chunks()).to_pylist()
        return self[place]


def _keys(line: Line, keys: list[int], cells: list[str | None], names: list[str]) -> list[int]:
    """The file does not name the id's column. It is one that has fitted every line so far."""
    if left := [key for key, one in zip(keys, cells, strict=True) if matches(line.id, one)]:
        return left
    held = f"its {names[keys[0]]} is {_shown(cells[0])}" if len(keys) == 1 else "no cell of it is"
    raise line.refusal(
        f"row {(line.row or 0) + 1:,} does not have the id {_shown(line.id)}: "
        f"{held}{'' if len(keys) == 1 else ' that'}; {_cause(line.id)}"
    )


def _shown(text: str | None) -> str:
    return repr(text[:60]) if text else "blank"


def _cause(text: str | None) -> str:
    if re.fullmatch(r"-?\d([.,]\d+)?[eE]\+\d\d|\d{15}0+", text or ""):
        return "a spreadsheet has cut it short, so open the findings with their columns as text"
    return "the table is not the one that the findings were made from, or the line was altered"
