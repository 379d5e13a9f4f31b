"""A line about each of a page's columns, with the counts that `describe` gives."""

from collections import Counter
from typing import Any

import numpy as np

from oddrows.detectors.findings import Finding
from oddrows.engine.loop import Run
from oddrows.gate.tally import spelled
from oddrows.report.cells import clipped
from oddrows.report.description.counting import counted_column
from oddrows.report.description.text import percent
from oddrows.tables.schema import Field
from oddrows.tables.store import Store

_COUNTED_CELLS, _FEWEST_ROWS, _MOST_ROWS = 2_000_000, 1000, 100_000
_COMMONEST, _LEAST_SHARE = 3, 0.01


def column_summaries(run: Run, fields: list[Field], found: list[Finding]) -> dict[str, Any]:
    """`sampled` is the number of rows that were counted, unless all were."""
    whole = run.gate.table if run.gate and run.gate.table is not None else run.table
    if not len(whole):
        return {"lines": [], "sampled": None}
    table, findings = _sample(whole), Counter(one.column for one in found)
    lines = [
        {"name": one.name, "role": one.role.value, "findings": findings[one.name]}
        | _worded(counted_column(table, one), len(table))
        for one in fields
        if one.is_held
    ]
    return {"lines": lines, "sampled": len(table) if len(table) < len(whole) else None}


def _sample(table: Store) -> Store:
    """At random, since evenly spaced rows may all be of one sensor or one weekday."""
    most = int(np.clip(_COUNTED_CELLS / len(table.schema.fields), _FEWEST_ROWS, _MOST_ROWS))
    if len(table) <= most:
        return table
    rows = np.sort(np.random.default_rng(0).choice(len(table), most, replace=False))
    return Store.of(table.schema, table.take(rows))


def _worded(facts: dict[str, Any], rows: int) -> dict[str, Any]:
    commonest = [
        one for one in facts.get("commonest", [])[:_COMMONEST] if one["share"] >= _LEAST_SHARE
    ]
    return {
        "blank": percent(facts["blank"] / rows),
        "junk": percent(facts["junk"] / rows),
        "distinct": f"{facts['distinct']:,}" if "distinct" in facts else "",
        "range": [clipped(spelled(one)) for one in facts.get("range", [])],
        "commonest": [[clipped(spelled(one["value"])), percent(one["share"])] for one in commonest],
    }
