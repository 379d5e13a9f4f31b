"""The `keep` lines of a findings file, and the findings that they accept."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np

from oddrows.api.findings_table import spelled_value
from oddrows.detectors.findings import Action, Finding
from oddrows.engine.accepting import without_accepted
from oddrows.engine.loop import Kept, Run
from oddrows.repairs.findings_file import Line, read_findings
from oddrows.repairs.same_cell import decoded_again, matches, truth_in
from oddrows.runtime.arrays import Ints
from oddrows.runtime.messages import notify
from oddrows.tables.batch import folded
from oddrows.tables.cells import spelled_cells
from oddrows.tables.numbers import is_missing
from oddrows.tables.one_value import numbers_in, seconds_in
from oddrows.tables.reading import Input
from oddrows.tables.writers.delimited import unescaped


class Accepted:
    """A line matches on its column and value, and on its id if it has one."""

    def __init__(self, findings: Any) -> None:
        lines = [] if findings is None else read_findings(findings)
        self._lines = [line for line in lines if line.action == Action.KEEP]
        if lines and not self._lines:
            notify(f"{lines[0].label} accepts nothing, since no line's action is keep")
        self._general = [line for line in self._lines if line.row is None and line.id is None]

    def has(self, finding: Finding) -> bool:
        """For a finding about a column or the table. To accept one kind accepts no other."""
        value = spelled_value(finding.value)
        return any(
            folded(line.column or "") == folded(finding.column or "")
            and (folded(line.kind) == finding.kind if line.kind else bool(line.column))
            and matches(line.value and folded(line.value), value and folded(value), line.marks)
            for line in self._general
        )

    def applied(self, run: Run, source: Input) -> Run:
        """The run without the findings that are accepted."""
        if not self._lines:
            return run
        run.general[:] = [one for one in run.general if not self.has(one)]
        return without_accepted(run, partial(self._kept_among, source))

    def _kept_among(self, source: Input, rows: Ints) -> Kept:
        schema = source.schema
        fields = {folded(one.name): one for one in schema if one.is_held and one.place >= 0}
        id_place = schema[schema.id_name].place if schema.id_name else -1
        # Thousands of lines may meet millions of cells, so each is looked up and then compared.
        index: dict[tuple[str | None, bool, Hashable], list[Line]] = defaultdict(list)
        for line in self._lines:
            field = fields.get(folded(line.column or ""))
            if field or (not line.column and line.kind):
                text = line.id or (line.value if field else None)
                for key in _keys(text) if field or line.id else [line.row]:
                    index[field.name if field else None, bool(line.id), key].append(line)
        names = {name for name, _, _ in index if name}
        places = sorted({id_place, *(schema[name].place for name in names)} - {-1})
        kept: dict[tuple[str | None, str | None], set[int]] = defaultdict(set)
        for own, cells in spelled_cells(source, rows, places) if places else [(rows, {})]:
            for at, row in enumerate(own.tolist()):
                key = cells[id_place][at] if id_place >= 0 else None
                id_keys = list(_keys(key)) if key else []
                for name in [*names, None]:
                    cell = cells[schema[name].place][at] if name else None
                    wanted = [(True, one) for one in id_keys]
                    wanted += [(False, one) for one in (_keys(cell) if name else [row])]
                    for line in (line for one in wanted for line in index.get((name, *one), ())):
                        if _fits(line, key, cell):
                            kept[name, None if name else folded(line.kind or "")].add(row)
        return {key: np.array(sorted(own), np.int64) for key, own in kept.items()}


def _fits(line: Line, key: str | None, cell: str | None) -> bool:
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
