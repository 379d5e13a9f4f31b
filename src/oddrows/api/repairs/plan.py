"""Decide every change before the first byte is written."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from oddrows.api.findings_file import Line, read_findings
from oddrows.api.repairs.checking import (
    column_places,
    no_such_column,
    place_of,
    read_cells,
    require_value,
)
from oddrows.api.repairs.replacements import Habits
from oddrows.api.same_cell import matches
from oddrows.detectors.findings import Action
from oddrows.runtime.messages import collect_notices, counted, notify
from oddrows.tables.columns import Column, interpret, split_columns
from oddrows.tables.reading import Input
from oddrows.tables.repairs.changes import BLANK, Changes, Sweep, Value
from oddrows.tables.repairs.frames import repaired_frame
from oddrows.tables.repairs.typed import RepairedInput
from oddrows.tables.repairs.writing import write_repaired
from oddrows.tables.roles import Choices, decide_schema
from oddrows.tables.schema import Schema
from oddrows.tables.typed import typed_batches

_CHANGING = Action.REPLACE, Action.BLANK, Action.DROP


@dataclass(frozen=True)
class Repairs:
    """How much was changed.

    Attributes
    ----------
    replaced, blanked : int
        Cells, not counting those of dropped rows or those that already held the new value.
    dropped : int
        Rows.
    """

    replaced: int
    blanked: int
    dropped: int

    def __str__(self) -> str:
        return (
            f"Replaced {counted(self.replaced, 'cell')}, blanked {counted(self.blanked, 'cell')} "
            f"and dropped {counted(self.dropped, 'row')}."
        )


class Plan:
    """The changes that some lines ask for. Making it refuses any line that is in doubt."""

    def __init__(self, source: Input, lines: Sequence[Line]) -> None:
        self._source, self._changes = source, Changes(source)
        self._places = column_places(source.names)
        self._habits: dict[tuple[int, int], Habits] = {}
        changing = [_complete(line) for line in lines if line.action in _CHANGING]
        named = sorted(
            (one for one in changing if one.row is not None), key=lambda one: one.row or 0
        )
        places = list(map(self._place, named))
        cells, self._sample = read_cells(source, named, places)
        self._examples = list(zip(named, cells, strict=True))
        self._ends = list(accumulate(source.row_counts))
        #: The first line to speak of each cell, or with no column of each row, and its value.
        self._said: dict[tuple[int, int | None], tuple[Line, Value]] = {}
        for line, place, cell in zip(named, places, cells, strict=True):
            self._add(line, place, cell)
        for row in self._changes.dropped:
            self._changes.edits.pop(row, None)
        general = [line for line in changing if line.row is None]
        self._changes.sweeps = list(map(self._sweep, general))
        for line in (one for one in lines if one.action == Action.KEEP):
            self._keep(line, general)
        self._require_found(general)
        _notice_unused(lines)

    @cached_property
    def repairs(self) -> Repairs:
        counts = [0, 0]
        for _, edits in self._changes:
            for value in (edits or {}).values():
                counts[value.text is None] += 1
        return Repairs(counts[0], counts[1], len(self._changes.dropped))

    def write(self, path: Path, sink: BinaryIO) -> None:
        write_repaired(self._changes, self._schema, path, sink)

    def table(self) -> Any:
        """As the caller's kind of table, or Arrow for a file."""
        if (own := repaired_frame(self._changes)) is not None:
            return own
        repaired = RepairedInput(self._changes, self._schema())
        return pa.concat_tables(typed_batches(repaired, self._changes.kept()))

    @cached_property
    def _columns(self) -> list[Column]:
        return interpret(split_columns(self._source.names, self._sample), self._source)

    def _schema(self) -> Schema:
        """Only text needs one, to tell its numbers from its codes."""
        source = self._source
        if source.schema.fields or not any(
            one.is_text or one.is_workbook for one in source.sources
        ):
            return source.schema
        with collect_notices():
            return decide_schema(source, Choices(), True, self._columns)

    def _place(self, line: Line) -> int | None:
        place = place_of(line, self._places, self._source.names)
        if place is None and line.column is not None:
            raise no_such_column(line, self._source.names)
        return place

    def _habits_of(self, place: int, origin: int) -> Habits:
        if (place, origin) not in self._habits:
            self._habits[place, origin] = Habits(self._columns[place], origin, self._examples)
        return self._habits[place, origin]

    def _add(self, line: Line, place: int | None, cell: str | None) -> None:
        assert line.row is not None
        origin = bisect_right(self._ends, line.row)
        if place is not None and (line.value or "") != (cell or ""):
            require_value(line, cell, line.marks + "".join(self._columns[place].marks[origin:][:1]))
        if line.action == Action.DROP or place is None:
            self._changes.dropped.add(line.row)
            self._said.setdefault((line.row, None), (line, BLANK))
            return
        is_blank = line.action == Action.BLANK
        value = BLANK if is_blank else self._habits_of(place, origin).value(line, cell)
        first, known = self._said.setdefault((line.row, place), (line, value))
        if known.text != value.text:
            raise _disagreement(line, first)
        self._changes.spared.add((line.row, place))
        if (value.text or "") != (cell or ""):
            self._changes.edits.setdefault(line.row, {})[place] = value

    def _sweep(self, line: Line) -> Sweep:
        place = self._place(line)
        assert place is not None
        habits = [self._habits_of(place, origin) for origin in range(len(self._ends))]
        values = [BLANK if line.action == Action.BLANK else one.value(line, None) for one in habits]
        return Sweep(place, [one.finder(line) for one in habits], values)

    def _keep(self, line: Line, general: list[Line]) -> None:
        """A kept cell is spared by a line about its whole column."""
        place = place_of(line, self._places, self._source.names)
        if place is None and line.column is not None:
            return
        if line.row is None:
            for other, sweep in zip(general, self._changes.sweeps, strict=True):
                if sweep.place == place and line.id is None and matches(line.value, other.value):
                    raise _disagreement(line, other)
        elif (line.row, place) in self._said:
            raise _disagreement(line, self._said[line.row, place][0])
        elif place is not None:
            self._changes.spared.add((line.row, place))

    def _require_found(self, general: list[Line]) -> None:
        sweeps, found = self._changes.sweeps, set[int]()
        for _, origin, rows in self._changes.sweep_rows() if sweeps else ():
            owners: dict[tuple[int, int], int] = {}
            for number, (sweep, own) in enumerate(zip(sweeps, rows, strict=True)):
                found.update([number] * bool(own))
                for row in own if len(sweeps) > 1 else ():
                    other = owners.setdefault((row, sweep.place), number)
                    if sweeps[other].values[origin].text != sweep.values[origin].text:
                        raise _disagreement(general[number], general[other])
        for line in (one for number, one in enumerate(general) if number not in found):
            raise line.refusal(f"no cell of column {line.column!r} holds {line.value!r}")


def plan_of(source: Input, findings: Iterable[pa.Table]) -> Plan:
    """For a run's own findings. Only those that change something are held."""
    changing = pc.field("action").isin([one.value for one in _CHANGING])
    table = pa.concat_tables(batch.filter(changing) for batch in findings)
    return Plan(source, read_findings(table))


def _complete(line: Line) -> Line:
    """Refuse a line that lacks what its action needs."""
    if line.row is None and (line.action == Action.DROP or line.id is not None):
        raise line.refusal(f"{line.action} needs a row")
    if line.action != Action.DROP and line.column is None:
        raise line.refusal(f"{line.action} needs a column; drop removes a whole row")
    if line.row is None and line.value is None:
        raise line.refusal(f"{line.action} needs a row, or the value to look for in the column")
    if line.action == Action.REPLACE and line.replacement is None:
        raise line.refusal("replace needs a replacement; blank empties a cell")
    return line


def _disagreement(line: Line, other: Line) -> Exception:
    about = line.column or "the whole"
    about += "" if line.row is None else f" of row {line.row + 1:,}"
    return line.refusal(
        f"it disagrees with line {other.number:,} about {about}; delete one of them"
    )


def _notice_unused(lines: Sequence[Line]) -> None:
    if unused := [one for one in lines if one.replacement and one.action == Action.REVIEW]:
        notify(
            f"{unused[0].label}: {counted(len(unused), 'line')} with a replacement changed "
            f"nothing, as the action is not replace; see line {unused[0].number:,}"
        )
