"""Findings as a table, with each cell as the input spells it."""

from bisect import bisect_right
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate, islice
from math import isfinite
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.detectors.findings import Action, Cell, Finding
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.gate.tally import spelled
from oddrows.io.cell_names import CellNames
from oddrows.io.xlsx.writer import CHOICES
from oddrows.repairs.sure import Decisions, Standing
from oddrows.runtime.arrays import Ints
from oddrows.tables.cells import spelled_cells
from oddrows.tables.input import Input, guarded

_SPELLING_BATCHES, _SPELLING_ROWS = 3, 20_000

Texts = list[str | None]

COLUMNS = pa.schema(
    [
        ("row", pa.int64()),
        ("id", pa.string()),
        ("column", pa.string()),
        ("value", pa.string()),
        ("kind", pa.string()),
        ("score", pa.float64()),
        ("flagged", pa.bool_()),
        ("expected", pa.string()),
        ("why", pa.string()),
        pa.field("action", pa.string(), metadata={CHOICES: ",".join(Action)}),
        ("replacement", pa.string()),
        ("cell", pa.string()),
    ]
)


def findings_batches(
    run: Run,
    findings: Findings,
    source: Input,
    decisions: Decisions,
    only: Ints | None = None,
    names_cells: bool = True,
) -> Iterator[pa.Table]:
    """Those about whole columns come first, and then those of rows, or `only` some, in order.

    Without `names_cells`, `cell` stays empty, which spares a text file a reading.
    """
    schema, spell = run.table.schema, _Replacements(source).spell
    place_of = {one.name: one.place for one in schema} | {None: -1}
    heading = {name: source.names[at] if at >= 0 else name for name, at in place_of.items()}

    def table(found: list[Finding], ids: Texts, values: Texts, cells: Texts) -> pa.Table:
        standings = decisions.of(found)
        columns = (
            [None if one.row is None else one.row + 1 for one in found],
            ids,
            [heading[one.column] for one in found],
            values,
            [one.kind for one in found],
            [one.score for one in found],
            [one.flagged for one in found],
            [spelled_value(one.expected) for one in found],
            [one.why for one in found],
            [
                one.action if standing is Standing.SURE else Action.REVIEW
                for one, standing in zip(found, standings, strict=True)
            ],
            [
                spell(one, place_of[one.column], value)
                if standing is not Standing.WITHDRAWN and one.action == Action.REPLACE
                else None
                for one, standing, value in zip(found, standings, values, strict=True)
            ],
            cells,
        )
        return pa.table(list(columns), schema=COLUMNS)

    nothing: Texts = [None] * len(run.general)
    yield table(run.general, nothing, [_general_value(one, source) for one in run.general], nothing)
    id_field = schema[schema.id_name] if schema.id_name else None
    id_place = id_field.place if id_field and not id_field.withheld else -1
    places = sorted({id_place, *(one.place for one in schema if one.is_held)} - {-1})
    wanted = findings.rows if only is None else only
    names = CellNames(source, wanted) if names_cells else None
    for rows, cells in spelled_cells(source, wanted, places):
        by_row = findings.listed(rows).values()
        found = [one for own in by_row for one in (_agreed(own) if len(own) > 1 else own)]
        owners = np.repeat(np.arange(len(rows)), list(map(len, by_row)))
        own_places, at = [place_of[one.column] for one in found], owners.tolist()
        cells[-1] = [None] * len(rows)
        yield table(
            found,
            [cells[id_place][row] for row in at],
            [cells[place][row] for place, row in zip(own_places, at, strict=True)],
            names.of(rows[owners], own_places) if names else [None] * len(found),
        )


class _Replacements:
    """Numbers as a text file's column writes them, going by its first rows."""

    def __init__(self, source: Input) -> None:
        self._source, self._ends = source, list(accumulate(source.row_counts))
        self._spellings: dict[tuple[int, int], Any] = {}

    def spell(self, one: Finding, place: int, cell: str | None) -> str | None:
        text = spelled_value(one.expected)
        if text is None or not isinstance(one.expected, float) or one.column is None:
            return text
        origin = bisect_right(self._ends, one.row or 0)
        marks, own = self._source.schema[one.column].marks, self._source.sources[origin]
        if not (marks and own.is_text and isfinite(one.expected)):
            return text
        if (origin, place) not in self._spellings:
            from oddrows.tables.number_spelling import NumberSpelling

            at = self._source.orders[origin][place]
            batches = islice(guarded(own, own.batches({at})), _SPELLING_BATCHES)
            texts = (text for batch in batches for text in batch[at][:_SPELLING_ROWS].to_pylist())
            self._spellings[origin, place] = NumberSpelling(texts, marks[origin])
        return str(self._spellings[origin, place].spell(Decimal(text), cell))


def _agreed(own: list[Finding]) -> list[Finding]:
    """A cell gets one repair. A value beats a blank, and two that differ are both withdrawn."""
    if len({one.column for one in own}) == len(own):
        return own
    sure: dict[str | None, set[Cell]] = {}
    for one in own:
        if one.action == Action.REPLACE:
            sure.setdefault(one.column, set()).add(one.expected)
    beaten = {
        (column, Action.REPLACE if len(sure[column]) > 1 else Action.BLANK) for column in sure
    }
    return [
        one._replace(action=Action.REVIEW) if (one.column, one.action) in beaten else one
        for one in own
    ]


def _general_value(one: Finding, source: Input) -> str | None:
    """A repair looks for it in its column, so it takes that column's decimal mark."""
    text = spelled_value(one.value)
    if text and one.column and one.kind == "placeholder" and isinstance(one.value, float):
        return text.replace(".", (source.schema[one.column].marks or ".")[0])
    return text


def spelled_value(cell: Cell) -> str | None:
    return None if cell is None else spelled(cell)
