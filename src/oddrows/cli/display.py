"""Standard output: results as text."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from oddrows.cli.changes import repairs_text
from oddrows.runtime.messages import counted, printable

if TYPE_CHECKING:
    from oddrows.api.result import Result
    from oddrows.engine.verdict import Line

_MOST_SHOWN, _FEWEST_UNUSUAL, _MOST_UNUSUAL, _MOST_NAMES = 20, 3, 10, 30
_PLACES = {"memory": "in memory", "disk": "from disk", "dask": "on Dask"}


def as_json_text(result: Mapping[str, Any]) -> str:
    return json.dumps(result, allow_nan=False)


def run_text(result: "Result", top: int | None, as_json: bool, is_fixed: bool) -> str:
    if as_json:
        from oddrows.api.json_result import result_json

        return result_json(result, {"repairs": result.repairs.counts()} if is_fixed else {})
    return result_text(result, top) + (f"\n\n{repairs_text(result.repairs)}" if is_fixed else "")


def result_text(result: "Result", top: int | None) -> str:
    flagged, lines = result.flagged_count, [result.verdict]
    general, gate = result.run.general, result.run.gate
    for one in general[:_MOST_SHOWN]:
        lines.append(f"  {'warning: ' if gate and not one.flagged else ''}{one.why}")
    if len(general) > _MOST_SHOWN:
        lines.append(f"  ... and {len(general) - _MOST_SHOWN:,} more about columns and the table")
    lines += _cause_lines(result.causes())
    unusual = _FEWEST_UNUSUAL if flagged else _MOST_UNUSUAL
    if gate and gate.is_broken:  # its rows' ranks mean little
        unusual = 0
    shown = result.summary(top) if top else result.examples(_MOST_SHOWN, unusual)
    if wrong := [one for one in shown if one.is_flagged]:
        lines += ["", *_row_lines(wrong)]
    if flagged > len(wrong):
        lines.append(f"... and {flagged - len(wrong):,} more: --findings PATH lists them all.")
    if others := [one for one in shown if not one.is_flagged]:
        lines += ["", "Unusual, but not flagged:", *_cause_lines(result.causes(flagged=False))]
        lines += _row_lines(others)
    lines += ["", *_column_lines(map(asdict, result.columns))]
    lines.append(f"Worked {_PLACES[result.details['plan']]}.")
    return _joined(lines)


def clusters_text(found: Mapping[str, Any]) -> str:
    chosen = found["chosen_columns"]
    table = [["cluster", "rows", *(shown := chosen[:10])]]
    rest = [f"--json gives all {len(chosen):,} columns of each point."] if shown != chosen else []
    for one in found["clusters"]:
        point = (f"{one['reference_point'][name]:.5g}" for name in shown)
        table.append([str(one["cluster"]), f"{one['rows']:,}", *point])
    return _joined(
        [
            f"{counted(len(table) - 1, 'cluster')} of {counted(found['rows'], 'row')} by "
            f"{found['method']}, the best of {len(found['pareto_front'])} on the Pareto front.",
            f"Silhouette {found['silhouette']:.3f} in the range-scaled columns {_names(chosen)}.",
            "Each row joins the nearest of these reference points, which need not be centres.",
            "",
            *table_lines(table),
            *rest,
            "",
            *_column_lines(found["columns"]),
        ]
    )


def comparison_text(found: Mapping[str, Any]) -> str:
    methods = found["methods"]
    measures = (
        {"roc_auc": "ROC-AUC", "average_precision": "avg precision"}
        if "roc_auc" in methods[0]
        else {}
    )
    table = [["method", "seconds", *measures.values(), *(one["method"] for one in methods)]]
    for one in methods:
        figures = (f"{one[key]:.3f}" for key in ("seconds", *measures))
        table.append([one["method"], *figures, *map(str, one["overlap"].values())])
    return _joined(
        [
            f"{counted(found['rows'], 'row')}. One graph took {found['graph_seconds']:.3f} s.",
            f"Under each method's name: the rows that two top-{found['top']} lists share.",
            "",
            *table_lines(table),
            "",
            f"In every list: {_names(list(map(str, found['agreed']))) or 'no row'}",
            f"In most lists: {_names(list(map(str, found['agreed_by_most']))) or 'no other row'}",
            "",
            *_column_lines(found["columns"]),
        ]
    )


def table_lines(table: list[list[str]], last_is_text: bool = False) -> list[str]:
    cells = [[printable(cell) for cell in line] for line in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if last_is_text:
        widths[-1] = 0
    return ["  ".join(map(str.rjust, line, widths)) for line in cells]


def _cause_lines(causes: list[tuple[int, str]]) -> list[str]:
    return [f"  {count:,} rows: {cause}" for count, cause in causes]


def _row_lines(rows: "list[Line]") -> list[str]:
    table = [[str(one.row), f"{one.score:.5g}", one.why] for one in rows]
    return table_lines([["row", "score", "why"], *table], last_is_text=True)


def _column_lines(columns: Iterable[Mapping[str, Any]]) -> list[str]:
    from oddrows.tables.schema import treatments

    return [f"{heading}: {_names(names)}" for heading, names in treatments(columns).items()]


def _names(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    first = ", ".join(names[:_MOST_NAMES])
    return f"{first} and {more:,} more" if more > 0 else first


def _joined(lines: list[str]) -> str:
    return "\n".join(map(printable, lines))
