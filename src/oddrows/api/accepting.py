"""The `keep` lines of a findings file, and the findings that they accept."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from oddrows.detectors.findings import Action, Finding
from oddrows.engine.accepting import without_accepted
from oddrows.engine.loop import Kept, Run
from oddrows.gate.moves import MOVES, is_move, is_same_move
from oddrows.gate.tally import spelled
from oddrows.io.delimited.writer import unescaped
from oddrows.repairs.findings_file import FindingLine, each_line
from oddrows.repairs.same_cell import decoded_again, matches, truth_in
from oddrows.runtime.arrays import Ints
from oddrows.runtime.messages import counted, notify
from oddrows.tables.batch import folded
from oddrows.tables.cells import spelled_cells
from oddrows.tables.input import Input
from oddrows.tables.numbers import is_missing
from oddrows.tables.one_value import numbers_in, seconds_in


@dataclass
class _EqualKeeps:
    """Keep lines that differ only in their row numbers, and the rows that have what they name."""

    lines: list[FindingLine] = field(default_factory=list)
    fitting_rows: set[int] = field(default_factory=set)
    cell: str | None = None  # their value as the input spells it, if it was found

    def accepted_rows(self) -> set[int]:
        named = {line.row for line in self.lines}
        # An id finds its row again in another load. Here, the number tells rows of one id apart.
        follows_id = self.lines[0].id is not None and not named <= self.fitting_rows
        if None in named or follows_id:
            return self.fitting_rows
        return self.fitting_rows & named

    def is_misplaced(self, line: FindingLine) -> bool:
        """Whether its row number is that of another table."""
        return line.row is not None and line.row not in self.fitting_rows


class Accepted:
    """A line accepts its value in the row that it names, and in every row if it names none."""

    def __init__(self, findings: Any) -> None:
        lines = [] if findings is None else list(each_line(findings))
        self._lines = [line for line in lines if line.action == Action.KEEP]
        if lines and not self._lines:
            notify(f"{lines[0].label} accepts nothing, since no line's action is keep")
        self._general = [line for line in self._lines if line.row is None and line.id is None]
        self._keeps = _grouped(self._lines)

    def has(self, finding: Finding) -> bool:
        """For a finding about a column or the table. To accept one kind accepts no other."""
        return any(
            folded(line.column or "") == folded(finding.column or "")
            and (folded(line.kind) == finding.kind if line.kind else bool(line.column))
            and _accepts(line, finding)
            for line in self._general
        )

    def applied(self, run: Run, source: Input) -> Run:
        """The run without the findings that are accepted."""
        if not self._lines:
            return run
        run.general[:] = [one for one in run.general if not self.has(one)]
        return without_accepted(run, partial(self._kept_among, source))

    def lines_to_carry(self) -> Iterator[dict[str, Any]]:
        """After `applied`, the keep lines as the next findings file should have them."""
        for keeps in self._keeps:
            for line in keeps.lines:
                is_misplaced = keeps.is_misplaced(line)
                # Without an id, a line that lost its row would accept more than it did.
                row = None if is_misplaced and line.id else line.row
                # A decimal comma would be misread in a file that has decimal points.
                value = line.value if line.marks == "." else keeps.cell or line.value
                yield {
                    "row": None if row is None else str(row + 1),
                    "id": line.id,
                    "column": line.column,
                    "value": value,
                    "kind": line.kind,
                    "is_misplaced": is_misplaced and row is not None,
                }

    def _kept_among(self, source: Input, rows: Ints) -> Kept:
        names = {folded(one.name): one.name for one in source.schema if one.place >= 0}
        by_column: dict[str | None, list[_EqualKeeps]] = defaultdict(list)
        for keeps in self._keeps:
            line = keeps.lines[0]
            name = names.get(folded(line.column or ""))
            if line.row is None and line.id is None and folded(line.kind or "") in MOVES:
                continue  # its value is a metric, and no cell
            if line.column and name and source.schema[name].is_held:
                by_column[name].append(keeps)
            elif not line.column and line.kind:
                by_column[None].append(keeps)
        # A kept row may have no finding any more, and its line is still in its place.
        count = sum(source.row_counts)
        named = [line.row for line in self._lines if line.row is not None and line.row < count]
        _find_fitting_rows(source, np.union1d(rows, np.array(named, np.int64)), by_column)
        _notice_misplaced(self._keeps)
        kept: dict[tuple[str | None, str | None], set[int]] = defaultdict(set)
        for name, own in by_column.items():
            for keeps in own:
                kind = None if name else folded(keeps.lines[0].kind or "")
                kept[name, kind] |= keeps.accepted_rows()
        return {key: np.array(sorted(own), np.int64) for key, own in kept.items()}


def _accepts(line: FindingLine, finding: Finding) -> bool:
    if is_move(finding) and (line.kind or not line.value):
        numbers = numbers_in(line.value, line.marks) if line.value else [None]
        return any(is_same_move(finding, None if one is None else float(one)) for one in numbers)
    value = None if finding.value is None else spelled(finding.value)
    return matches(line.value and folded(line.value), value and folded(value), line.marks)


def _grouped(lines: list[FindingLine]) -> list[_EqualKeeps]:
    """Thousands of lines may keep one value, which is then compared with each cell only once."""
    groups: dict[Hashable, _EqualKeeps] = defaultdict(_EqualKeeps)
    for line in lines:
        whole_row = None if line.column else (line.kind, None if line.id else line.row)
        groups[line.column, line.value, line.id, whole_row].lines.append(line)
    return list(groups.values())


def _find_fitting_rows(
    source: Input, rows: Ints, by_column: dict[str | None, list[_EqualKeeps]]
) -> None:
    schema = source.schema
    id_place = schema[schema.id_name].place if schema.id_name else -1
    # Thousands of lines may meet millions of cells, so each is looked up and then compared.
    index: dict[tuple[str | None, bool, Hashable], list[_EqualKeeps]] = defaultdict(list)
    for name, own in by_column.items():
        for keeps in own:
            line = keeps.lines[0]
            for key in _keys(line.id or line.value) if name or line.id else [line.row]:
                index[name, bool(line.id), key].append(keeps)
    places = sorted({id_place, *(schema[name].place for name in by_column if name)} - {-1})
    for some, cells in spelled_cells(source, rows, places) if places else [(rows, {})]:
        for at, row in enumerate(some.tolist()):
            row_id = cells[id_place][at] if id_place >= 0 else None
            id_keys = list(_keys(row_id)) if row_id else []
            for name in by_column:
                cell = cells[schema[name].place][at] if name else None
                wanted = [(True, one) for one in id_keys]
                wanted += [(False, one) for one in (_keys(cell) if name else [row])]
                for keeps in (keeps for one in wanted for keeps in index.get((name, *one), ())):
                    if _fits(keeps.lines[0], row_id, cell):
                        keeps.fitting_rows.add(row)
                        keeps.cell = cell


def _notice_misplaced(all_keeps: list[_EqualKeeps]) -> None:
    """Only where the value is in another row, which the line's author may have meant too."""
    misplaced = [
        line
        for keeps in all_keeps
        if keeps.fitting_rows - keeps.accepted_rows()
        for line in keeps.lines
        if keeps.is_misplaced(line)
    ]
    if misplaced:
        first = min(misplaced, key=lambda line: line.number)
        notify(
            f"{first.label}: {counted(len(misplaced), 'keep line')} accepted nothing, as the value "
            f"is not in the line's row but in another; see line {first.number:,}, and empty its "
            "row to accept the value in any row"
        )


def _fits(line: FindingLine, key: str | None, cell: str | None) -> bool:
    is_same_row = line.id is None or matches(line.id, key, line.marks)
    return is_same_row and (not line.column or matches(line.value, cell, line.marks))


def _keys(text: str | None) -> Iterator[Hashable]:
    """Two texts that match share one of these."""
    if text is None or is_missing(text):
        yield ""
        return
    for one in {text, unescaped(text), decoded_again(text)}:
        yield (one := one.strip().replace("\r\n", "\n"))
        if (truth := truth_in(one)) is not None:
            yield truth
        elif numbers := numbers_in(one, ".") | numbers_in(one, ","):
            # A spreadsheet may round a long fraction.
            yield from {float(one if one == int(one) else f"{one:.5g}") for one in numbers}
        else:
            yield from {seconds_in(one, order) for order in ("dmy", "mdy")} - {None}
