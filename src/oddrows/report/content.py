"""Gather what the report of `detect` or `check` shows."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.detectors.cutoff import top_positions
from oddrows.detectors.findings import Excerpt, Finding
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.report.binning import binned, closest_partners, pair_of, thinned
from oddrows.report.causes import causes_of, rules_of
from oddrows.report.cells import coded_cells
from oddrows.report.columns import column_summaries
from oddrows.report.common import common_content, leading
from oddrows.report.download import carried_keeps, packed_file
from oddrows.report.history import general_content
from oddrows.report.selection import held_findings, in_turns
from oddrows.report.similar import similar_rows
from oddrows.report.typing_rules import typing_rules
from oddrows.runtime.arrays import Floats, Ints, taken
from oddrows.tables.input import Input
from oddrows.tables.schema import Field, Role, Schema, Type

# Rows are held whole up to this many cells. The others have their id, dates and marked cells.
_WHOLE_CELLS, _FEWEST_WHOLE, _MOST_WHOLE = 15_000, 200, 1000
_RARE_ROWS, _MOST_OTHERS, _MOST_DATES, _EXACT_RANKS = 10, 30, 4, 2000
_MOST_SERIES, _MOST_SERIES_OF_A_ROW = 300, 4

#: The lines of the findings file: those about whole columns, and those of some ascending rows.
Lines = Callable[[Ints], Iterable[pa.Table]]
Reasons = dict[int, list[Finding]]


def detection_content(
    run: Run,
    findings: Findings,
    source: Input,
    verdict: str,
    notices: list[str],
    command: str,
    lines: Lines,
    earlier_keeps: Iterable[dict[str, Any]],
) -> dict[str, Any]:
    table, names = run.table, run.table.schema.measurements
    held, rare = held_findings(run, findings), _rare_rows(run, findings)
    found = [*run.general, *(one for row in sorted(held) for one in held[row])]
    reasons = held | rare
    blames = Counter(one.column for own in reasons.values() for one in own if one.column)
    blamed = [name for name, _ in blames.most_common()]
    columns = leading([names.index(name) for name in blamed if name in names], len(names))
    fields = _shown_fields(table.schema, {*blamed, *(names[column] for column in columns)})
    # `check` sets a broken column aside, which leaves nothing of it to plot.
    columns = [column for column in columns if table.summary.counts[column]]

    room = int(np.clip(_WHOLE_CELLS / max(len(fields), 1), _FEWEST_WHOLE, _MOST_WHOLE))
    turns = in_turns(held)
    whole = np.array(sorted([*turns[:room], *rare]), np.int64)
    values, sample = table.take(whole).values, thinned(table.summary.sample)
    content = common_content(table, source, columns, sample, values, command)
    similar = similar_rows(run, findings, whole, values, reasons)
    rows, content["columns"] = _rows(run, source, fields, reasons, whole, similar)

    places = {name: place for place, name in enumerate(content["names"])}
    partners = closest_partners(sample[:, columns])
    for row, own in zip(whole.tolist(), _listed(values[:, columns]), strict=True):
        plotted = dict.fromkeys(places[one.column] for one in reasons[row] if one.column in places)
        rows[row] |= {"values": own, "similar": [one + 1 for one in similar.get(row, [])]}
        rows[row] |= {"pair": pair_of(list(plotted), partners)} if plotted else {}
    for row, why in rare.items():
        rows[row]["reasons"] = [[one.column, one.why] for one in why]

    if run.gate and run.gate.aside:
        content["treatments"].append(("Set aside in this load", list(run.gate.aside)))

    content |= rules_of(run, findings, found) | {
        "page": "review",
        "verdict": verdict,
        "notices": notices,
        "file": packed_file(lines(np.array(sorted(held), np.int64))),
        "carried": carried_keeps(earlier_keeps, table.schema),
        "typing": typing_rules(source, {one.column for one in found}),
        "general": general_content(run),
        "summaries": column_summaries(run, fields, found),
        "marks": _marks(found, fields),
        "held_rows": len(held),
        "rows_with_findings": len(findings.rows),
        "causes": causes_of(run, found),
        "series": _add_series(findings, turns, rows),
        "rows": list(map(_compact, rows.values())),
        "id_column": next(
            (at for at, one in enumerate(fields) if one.name == table.schema.id_name), -1
        ),
        "pair": pair_of([], partners),
        "curve": _curve(run),
    }
    return content | _method_sections(run, content, columns, list((held or rare).values()))


def _rare_rows(run: Run, findings: Findings) -> Reasons:
    """The oddest of those that have no finding."""
    rows = top_positions(run.scores, _EXACT_RANKS, run.flags)[0]
    rows = rows[~np.isin(rows, findings.rows)][:_RARE_ROWS]
    return {row: why for row, why in findings.of_rows(rows.tolist()).items() if why}


def _shown_fields(schema: Schema, needed: set[str]) -> list[Field]:
    """In the input's order. A column that the user left out is never among them."""
    fields = [one for one in schema if one.place >= 0 and not one.withheld]
    others = [one.name for one in fields if one.role != Role.MEASUREMENT][:_MOST_OTHERS]
    kept = {*needed, *others, *_naming_columns(schema, fields)}
    return sorted((one for one in fields if one.name in kept), key=lambda one: one.place)


def _naming_columns(schema: Schema, fields: list[Field]) -> set[str]:
    """The id and the first dates, by which a reader looks a row up."""
    dates = [one.name for one in fields if one.type == Type.TIME or one.role == Role.DATE]
    return set(filter(None, [schema.id_name, schema.time_name, *dates[:_MOST_DATES]]))


def _rows(
    run: Run,
    source: Input,
    fields: list[Field],
    reasons: Reasons,
    whole: Ints,
    similar: dict[int, list[int]],
) -> tuple[dict[int, dict[str, Any]], list[dict[str, Any]]]:
    """The rows with their cells, and the columns whose values those refer to."""
    naming, everything = _naming_columns(run.table.schema, fields), {one.name for one in fields}
    wanted = {row: {*naming, *(one.column or "" for one in own)} for row, own in reasons.items()}
    wanted |= dict.fromkeys(whole.tolist(), everything)
    wanted |= {row: everything for own in similar.values() for row in own}
    columns, cells = coded_cells(source, fields, wanted)
    positions = np.array(sorted(wanted), np.int64)
    scores, flags = _listed(taken(run.scores, positions)), run.flags[positions].tolist()
    rows = {}
    for row, score, flag in zip(positions.tolist(), scores, flags, strict=True):
        own = cells[row]
        rows[row] = {
            "label": row + 1,
            "score": score and float(f"{score:.6g}"),
            "flagged": int(flag),
            "cells": list(own.values()) if len(own) == len(fields) else own,
        }
    return rows, columns


def _compact(row: dict[str, Any]) -> list[Any]:
    """What every row has goes by position, and what only some have goes by name."""
    rest = dict(row)
    shared = [rest.pop(name) for name in ("label", "score", "flagged", "cells")]
    return [*shared, rest] if rest else shared


def _marks(found: list[Finding], fields: list[Field]) -> list[int]:
    """For each finding, the page's column that it marks, or -1."""
    places: dict[str | None, int] = {one.name: place for place, one in enumerate(fields)}
    return [places.get(one.column, -1) for one in found]


def _add_series(
    findings: Findings, turns: list[int], rows: dict[int, dict[str, Any]]
) -> list[dict[str, Any]]:
    """Give rows their places among the series to draw. The rows of one stretch share theirs."""
    places: dict[int, int] = {}
    excerpts: list[Excerpt] = []
    for row in turns:
        for one in findings.excerpts(row)[:_MOST_SERIES_OF_A_ROW]:
            if (key := id(one.times)) not in places and len(excerpts) < _MOST_SERIES:
                places[key] = len(excerpts)
                excerpts.append(one)
            if key in places:
                rows[row].setdefault("series", []).append([places[key], _short(one.here)])
    return list(map(_drawn, excerpts))


def _drawn(excerpt: Excerpt) -> dict[str, Any]:
    return {
        "column": excerpt.column,
        "axis": excerpt.axis,
        "times": list(map(_short, excerpt.times)),
        "is_relative": bool(excerpt.is_relative),
        "values": excerpt.values.tolist(),
        "marked": excerpt.marked.tolist(),
    }


def _short(time: float) -> float:
    return float(f"{time:.13g}")


def _method_sections(
    run: Run, content: dict[str, Any], columns: list[int], reasons: list[list[Finding]]
) -> dict[str, Any]:
    if len(run.groups) != 1:
        return {}
    fit, names = run.groups[0].judged.fit, run.table.schema.measurements
    sections = {"grid_search": fit.details.get("grid_search")}
    if fit.cells is not None and fit.scaling and fit.cells.shape[1] == len(names):
        cells = thinned(fit.scaling.undo(fit.cells))[:, columns]
        sections["cells"] = binned(cells, np.array(content["ranges"]), np.array(content["bins"]))
    return sections | fit.scorer.report_section(names, reasons)


def _listed(values: Floats) -> Any:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _curve(run: Run) -> dict[str, Any] | None:
    """The top is exact, and the rest is read from a sample."""
    if not len(best := top_positions(run.scores, _EXACT_RANKS)[1]):
        return None
    sample = thinned(run.scores)
    scored = np.sort(sample[~np.isnan(sample)])[::-1]
    count = max(len(run.scores) * len(scored) // len(sample), len(best))
    ranks = np.unique(np.geomspace(1, count, 300).round().astype(int))
    rest = scored[(ranks[ranks > len(best)] - 1) * len(scored) // count]
    scores = np.minimum.accumulate(np.append(best[ranks[ranks <= len(best)] - 1], rest))
    return {"ranks": ranks.tolist(), "scores": scores.tolist(), "threshold": run.threshold}
