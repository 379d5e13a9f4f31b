"""Standard output: results as text."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from oddrows.cli.terminal import printable
from oddrows.runtime.messages import counted

if TYPE_CHECKING:
    from oddrows.pipeline import Result

_FEWEST_SHOWN, _MOST_SHOWN, _MOST_NAMES = 10, 20, 30
_PLACES = {"memory": "in memory", "disk": "from disk", "dask": "on Dask"}


def as_json_text(result: Mapping[str, Any]) -> str:
    return json.dumps(result, allow_nan=False)


def result_text(result: "Result", top: int | None) -> str:
    flagged = int(result.is_outlier.sum())
    rows = counted(len(result.scores), "row")
    verdict = (
        f"{flagged:,} of {rows} flagged"
        if flagged
        else f"Nothing stands out: none of {rows} flagged"
    )
    lines = [f"{verdict} by {result.method} (threshold {result.threshold:.4g})."]
    lines += [f"  Drift: {one.column} has shifted as a whole." for one in result.drift]
    lines += [*(f"  {count:,} rows: {cause}" for count, cause in result.causes()), ""]
    shown = top or max(_FEWEST_SHOWN, min(flagged, _MOST_SHOWN))
    table = [["row", "score", "flagged", "why"]]
    for row, reasons in result.reasons(result.ranking(shown).tolist()).items():
        kind = f"{reasons[0].evidence}: " if reasons and reasons[0].evidence else ""
        flag = "yes" if result.is_outlier[row] else "no"
        why = kind + "; ".join(map(str, reasons))
        table.append([str(row + 1), f"{result.scores[row]:.5g}", flag, why])
    lines += table_lines(table, last_is_text=True)
    if flagged > shown:
        lines.append(f"... and {flagged - shown:,} more: --outliers PATH writes them all.")
    lines += ["", *_column_lines(map(asdict, result.columns))]
    if plan := result.details.get("plan"):
        lines.append(f"Worked {_PLACES[plan]}.")
    return _joined(lines)


def clusters_text(found: Mapping[str, Any]) -> str:
    chosen = found["chosen_columns"]
    table = [["cluster", "rows", *chosen[:10]]]
    for one in found["clusters"]:
        point = (f"{one['reference_point'][name]:.5g}" for name in chosen[:10])
        table.append([str(one["cluster"]), f"{one['rows']:,}", *point])
    return _joined(
        [
            f"{counted(len(table) - 1, 'cluster')} of {counted(found['rows'], 'row')} by "
            f"{found['method']}, the best of {len(found['pareto_front'])} on the Pareto front.",
            f"Silhouette {found['silhouette']:.3f} in the range-scaled columns {_names(chosen)}.",
            "",
            *table_lines(table),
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


def _column_lines(columns: Iterable[Mapping[str, Any]]) -> list[str]:
    headings: dict[str, list[str]] = {}
    for column in columns:
        if column["used"]:
            heading = "Measurements" if column["role"] == "measurement" else "Context (categories)"
        else:
            heading = f"Left out ({column['why']})"
        headings.setdefault(heading, []).append(column["name"])
    ordered = sorted(headings, key=lambda heading: "MCL".index(heading[0]))
    return [f"{heading}: {_names(headings[heading])}" for heading in ordered]


def _names(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + f" and {more:,} more" * (more > 0)


def _joined(lines: list[str]) -> str:
    return "\n".join(map(printable, lines))
