"""Hold the lines of a findings file against the input, and refuse those that do not fit it."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
import pyarrow as pa

from oddrows.detectors.findings import Action
from oddrows.repairs.findings_file import FindingLine
from oddrows.repairs.lines import LINES_AT_ONCE
from oddrows.repairs.same_cell import matches
from oddrows.runtime.messages import counted, listed
from oddrows.tables.arrow import as_text, rows_at
from oddrows.tables.input import Input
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


def place_of(line: FindingLine, places: dict[str, int], names: list[str]) -> int | None:
    if line.column is None:
        return None
    if (place := places.get(line.column, places.get(line.column.casefold()))) is not None:
        return place
    # A spreadsheet respells a name such as 2024-01 or 01.
    alike = [place for place, name in enumerate(names) if matches(line.column, name, line.marks)]
    return alike[0] if len(alike) == 1 else None


def read_cells(
    source: Input, lines: Iterable[FindingLine], place: Callable[[FindingLine], int | None]
) -> tuple[pa.ChunkedArray, Sample]:
    """In one pass: the cell of each line, which are in row order, and a sample of all rows."""
    width = max(len(source.names), 1)
    total = max(source.estimated_rows(), 1)
    lines, cells, sample = iter(lines), [], []
    line, first, keys = next(lines, None), 0, list(range(len(source.names)))
    for origin, batch in source.numbered_batches(range(len(source.names))):
        if len(batch):
            wanted = max(_SAMPLE_VALUES / width, _FEWEST_SAMPLED)
            sample.append((origin, sampled_rows(batch, wanted, total)))
        own: list[FindingLine] = []
        while line and (line.row or 0) < first + len(batch):
            own.append(line)
            line = next(lines, None)
            if len(own) == LINES_AT_ONCE or not line or (line.row or 0) >= first + len(batch):
                cells.append(_cells(batch, first, own, place, keys, source.names))
                own = []
        first += len(batch)
    for beyond in chain([line] if line else [], lines):
        if beyond.action != Action.KEEP:
            row = (beyond.row or 0) + 1
            raise beyond.refusal(f"there is no row {row:,}; the table has {counted(first, 'row')}")
    return pa.chunked_array(cells, pa.large_string()), sample


def _cells(
    batch: pa.Table,
    first: int,
    lines: list[FindingLine],
    place: Callable[[FindingLine], int | None],
    keys: list[int],
    names: list[str],
) -> pa.Array:
    """`keys` is narrowed to the columns that may hold the lines' ids."""
    chosen, ats = np.unique(np.array([one.row for one in lines], int), return_inverse=True)
    texts, cells = _Texts(rows_at(batch, chosen - first)), []
    for line, at in zip(lines, ats.tolist(), strict=True):
        own = place(line)
        if line.id is not None and line.action != Action.KEEP:
            keys[:] = _keys(line, keys, [texts[one][at] for one in keys], names)
        cells.append(None if own is None else texts[own][at])
    return pa.array(cells, pa.large_string())


def require_value(line: FindingLine, cell: str | None, marks: str) -> None:
    if not matches(line.value, cell, marks):
        raise line.refusal(
            f"{line.column} in row {(line.row or 0) + 1:,} is {_shown(cell)}, and not "
            f"{_shown(line.value)}; {_cause(line.value)}"
        )


def no_such_column(line: FindingLine, names: list[str]) -> Exception:
    return line.refusal(f"no column {line.column!r}; the columns are {listed(names, 30)}")


class _Texts(dict[int, list[str | None]]):
    """The columns of some rows as text, each made when it is first asked for."""

    def __init__(self, rows: pa.Table) -> None:
        self._rows = rows

    def __missing__(self, place: int) -> list[str | None]:
        self[place] = as_text(self._rows.column(place).combine_chunks()).to_pylist()
        return self[place]


def _keys(
    line: FindingLine, keys: list[int], cells: list[str | None], names: list[str]
) -> list[int]:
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
