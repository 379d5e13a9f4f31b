"""Findings as a table, with each cell as the input spells it."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from oddrows.detectors.findings import Action, Cell, Finding
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.tables.cells import spelled_cells
from oddrows.tables.reading import Input

COLUMNS = pa.schema(
    {
        "row": pa.int64(),
        "id": pa.string(),
        "column": pa.string(),
        "value": pa.string(),
        "kind": pa.string(),
        "score": pa.float64(),
        "flagged": pa.bool_(),
        "expected": pa.string(),
        "why": pa.string(),
        "action": pa.string(),
        "replacement": pa.string(),
    }
)


def findings_batches(run: Run, findings: Findings, source: Input) -> Iterator[pa.Table]:
    """Those about whole columns come first, and then those of rows, in row order."""
    schema = run.table.schema

    def line(one: Finding, key: str | None, value: str | None) -> dict[str, Any]:
        place = -1 if one.column is None else schema[one.column].place
        expected = _spelled(one.expected)
        return {
            "row": None if one.row is None else one.row + 1,
            "id": key,
            "column": source.names[place] if place >= 0 else one.column,
            "value": value,
            "kind": one.kind,
            "score": one.score,
            "flagged": one.flagged,
            "expected": expected,
            "why": one.why,
            "action": one.action.value,
            "replacement": expected if one.action == Action.REPLACE else None,
        }

    yield pa.Table.from_pylist(
        [line(one, None, _spelled(one.value)) for one in run.general], COLUMNS
    )
    id_field = schema[schema.id_name] if schema.id_name else None
    id_place = id_field.place if id_field and not id_field.withheld else -1
    places = sorted({id_place, *(one.place for one in schema if one.is_held)} - {-1})
    for rows, cells in spelled_cells(source, findings.rows, places):
        lines = []
        for at, own in enumerate(findings.listed(rows).values()):
            key = cells[id_place][at] if id_place >= 0 else None
            for one in own:
                place = -1 if one.column is None else schema[one.column].place
                lines.append(line(one, key, cells[place][at] if place >= 0 else None))
        yield pa.Table.from_pylist(lines, COLUMNS)


def _spelled(cell: Cell) -> str | None:
    return f"{cell:.15g}" if isinstance(cell, float) else cell
