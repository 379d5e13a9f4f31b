"""Decide every change before the first byte is written."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from oddrows.detectors.findings import REMOVING_KINDS, Action
from oddrows.io.converting import typed_batches
from oddrows.io.edits.changes import BLANK, Changes, Sweep, Value
from oddrows.io.edits.typed import RepairedInput
from oddrows.io.edits.writing import write_repaired
from oddrows.io.frames.editor import repaired_frame
from oddrows.repairs.checking import (
    column_places,
    no_such_column,
    place_of,
    read_cells,
    require_value,
)
from oddrows.repairs.findings_file import FindingLine, each_line
from oddrows.repairs.lines import SortedLines
from oddrows.repairs.replacements import Example, Habits
from oddrows.repairs.same_cell import matches
from oddrows.repairs.suggestions import ALL, suggested_action
from oddrows.repairs.summary import Causes, Repairs
from oddrows.runtime.messages import collect_notices, counted, notify
from oddrows.tables.columns import Column, interpret, split_columns
from oddrows.tables.input import Input
from oddrows.tables.roles import Choices, decide_schema
from oddrows.tables.schema import Schema


class Plan:
    """The changes that some lines ask for. Making it refuses any line that is in doubt."""

    def __init__(
        self, source: Input, lines: Iterable[FindingLine], applied: Collection[str]
    ) -> None:
        """The suggestions of the `applied` kinds count as asked for."""
        self._source, self._changes = source, Changes(source)
        self._places = column_places(source.names)
        self._habits: dict[tuple[int, int], Habits] = {}
        self._made, self._suggested = Causes(), Causes()
        self._left: set[tuple[int, int]] = set()
        general: list[FindingLine] = []
        self._named = SortedLines(self._of_rows(lines, applied, general))
        self._cells, self._sample = read_cells(source, self._named, self._place)
        self._ends = list(accumulate(source.row_counts))
        self._keeps = [line for line in general if line.action == Action.KEEP]
        heeded = (pair for pair in self._with_cells() if not self._is_overruled(pair[0]))
        for _, own in groupby(heeded, lambda pair: pair[0].row):
            self._add_row(list(own))
        general = [line for line in general if not self._is_overruled(line)]
        sweeping = [line for line in general if line.action != Action.KEEP]
        self._changes.sweeps = list(map(self._sweep, sweeping))
        for line in general:
            if line.action == Action.KEEP:
                self._require_unswept(line, sweeping)
            else:
                self._count(self._made, line, line.action)
        self._require_found(sweeping)

    @property
    def repairs(self) -> Repairs:
        filled = blanked = 0
        for row, edits in self._changes:
            for place, value in (edits or {}).items():
                if (row, place) not in self._left:
                    if value.text is None:
                        blanked += 1
                    else:
                        filled += 1
        causes = self._made.commonest_first(), self._suggested.commonest_first()
        return Repairs(filled, blanked, len(self._changes.dropped), *causes)

    def write(self, path: Path, sink: BinaryIO) -> None:
        """A cell that the format may not change, such as a formula, then counts no longer."""
        left = write_repaired(self._changes, self._schema, path, sink)
        if left and not self._left:
            self._left = set(left)
            for line in self._named:
                if (line.row, self._place(line)) in left:
                    self._made.remove(line.kind, line.column, line.action, line.row)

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

    def _of_rows(
        self, lines: Iterable[FindingLine], applied: Collection[str], general: list[FindingLine]
    ) -> Iterator[FindingLine]:
        """Those that change or keep something in a row. The others that do go into `general`."""
        unused, first_unused = 0, None
        for line in lines:
            if action := suggested_action(line):
                if ALL in applied or line.kind in applied:
                    line = line._replace(action=action, is_suggestion=True)
                else:
                    self._count(self._suggested, line, action)
                    if action == Action.REPLACE and not matches(line.expected, line.replacement):
                        unused, first_unused = unused + 1, first_unused or line
            if line.action == Action.REVIEW:
                continue
            if line.action != Action.KEEP:
                _require_complete(line)
            if line.row is None:
                general.append(line)
            else:
                yield line
        if first_unused:  # a person typed these
            notify(
                f"{first_unused.label}: {counted(unused, 'line')} with a replacement changed "
                f"nothing, as the action is not replace; see line {first_unused.number:,}"
            )

    @staticmethod
    def _count(causes: Causes, line: FindingLine, action: Action) -> None:
        after = line.replacement if action == Action.REPLACE else None
        causes.add(line.kind, line.column, action, line.row, (line.value, after))

    def _is_overruled(self, line: FindingLine) -> bool:
        """Whether it is a suggestion for a value that a line with no row keeps."""
        if not line.is_suggestion or line.column is None:
            return False
        return any(
            self._place(kept) == self._place(line)
            and kept.id in (None, line.id)
            and matches(kept.value, line.value, kept.marks)
            for kept in self._keeps
        )

    def _with_cells(self) -> Iterator[Example]:
        cells = (cell for chunk in self._cells.chunks for cell in chunk.to_pylist())
        return zip(self._named, cells, strict=False)  # a keep may name a row past the last

    def _examples(self) -> Iterator[Example]:
        return (pair for pair in self._with_cells() if pair[0].action != Action.KEEP)

    def _place(self, line: FindingLine) -> int | None:
        place = place_of(line, self._places, self._source.names)
        if place is None and line.column is not None and line.action != Action.KEEP:
            raise no_such_column(line, self._source.names)
        return place

    def _habits_of(self, place: int, origin: int) -> Habits:
        if (place, origin) not in self._habits:
            self._habits[place, origin] = Habits(self._columns[place], origin, self._examples)
        return self._habits[place, origin]

    def _add_row(self, lines: list[Example]) -> None:
        """Take all the lines about one row."""
        row = lines[0][0].row or 0
        # The first line to speak of each cell, or with no column of the row, and its value.
        said: dict[int | None, tuple[FindingLine, Value | None, str | None]] = {}
        for line, cell in lines:
            place = self._place(line)
            if place is None and line.column is not None:  # a kept cell of another table
                continue
            value = None if line.action == Action.KEEP else self._value(line, place, cell)
            about = None if line.action == Action.DROP else place
            first, known, _ = said.setdefault(about, (line, value, cell))
            is_same = known.text == value.text if known and value else known is value
            if not is_same and not line.is_suggestion:
                raise _disagreement(*((first, line) if known is None else (line, first)))
        line, value, _ = said.pop(None, (lines[0][0], None, None))
        if value:
            self._changes.dropped.append(row)
            self._made.add(line.kind, None, Action.DROP, row, (None, None))
            return
        for place, (line, value, cell) in said.items():
            assert place is not None
            self._changes.spare(row, place)
            if value and (value.text or "") != (cell or ""):
                self._changes.edit(row, place, value)
                self._made.add(line.kind, line.column, line.action, row, (cell, value.text))

    def _value(self, line: FindingLine, place: int | None, cell: str | None) -> Value:
        origin = bisect_right(self._ends, line.row or 0)
        if place is not None and (line.value or "") != (cell or ""):
            require_value(line, cell, line.marks + "".join(self._columns[place].marks[origin:][:1]))
        if line.action != Action.REPLACE or place is None:
            return BLANK
        return self._habits_of(place, origin).value(line, cell)

    def _sweep(self, line: FindingLine) -> Sweep:
        place = self._place(line)
        assert place is not None
        habits = [self._habits_of(place, origin) for origin in range(len(self._ends))]
        values = [BLANK if line.action == Action.BLANK else one.value(line, None) for one in habits]
        return Sweep(place, [one.finder(line) for one in habits], values)

    def _require_unswept(self, kept: FindingLine, sweeping: list[FindingLine]) -> None:
        place = self._place(kept)
        for other, sweep in zip(sweeping, self._changes.sweeps, strict=True):
            if sweep.place == place and kept.id is None and matches(kept.value, other.value):
                raise _disagreement(kept, other)

    def _require_found(self, general: list[FindingLine]) -> None:
        sweeps, found = self._changes.sweeps, set[int]()
        for _, origin, rows in self._changes.sweep_rows() if sweeps else ():
            owners: dict[tuple[int, int], int] = {}
            for number, (sweep, own) in enumerate(zip(sweeps, rows, strict=True)):
                if own:
                    found.add(number)
                for row in own if len(sweeps) > 1 else ():
                    other = owners.setdefault((row, sweep.place), number)
                    if sweeps[other].values[origin].text != sweep.values[origin].text:
                        raise _disagreement(general[number], general[other])
        for line in (one for number, one in enumerate(general) if number not in found):
            raise line.refusal(f"no cell of column {line.column!r} holds {line.value!r}")


def plan_of(source: Input, findings: Iterable[pa.Table], applied: Collection[str]) -> Plan:
    """For a run's own findings."""
    lines = (line for batch in findings for line in each_line(batch.filter(_may_change(batch))))
    return Plan(source, lines, applied)


def _may_change(findings: pa.Table) -> pa.ChunkedArray:
    """The other lines neither ask for a change nor suggest one."""
    import pyarrow.compute as pc

    asks = pc.not_equal(findings["action"], Action.REVIEW.value)
    removes = pc.is_in(findings["kind"], pa.array(REMOVING_KINDS))
    return pc.or_(asks, pc.or_(removes, findings["replacement"].is_valid()))


def _require_complete(line: FindingLine) -> None:
    """Refuse a line that lacks what its action needs."""
    if line.row is None and (line.action == Action.DROP or line.id is not None):
        raise line.refusal(f"{line.action} needs a row")
    if line.action != Action.DROP and line.column is None:
        raise line.refusal(f"{line.action} needs a column; drop removes a whole row")
    if line.row is None and line.value is None:
        raise line.refusal(f"{line.action} needs a row, or the value to look for in the column")
    if line.action == Action.REPLACE and line.replacement is None:
        raise line.refusal("replace needs a replacement; blank empties a cell")


def _disagreement(line: FindingLine, other: FindingLine) -> Exception:
    about = line.column or "the whole"
    about += "" if line.row is None else f" of row {line.row + 1:,}"
    return line.refusal(
        f"it disagrees with line {other.number:,} about {about}; delete one of them"
    )
