"""Gather what a report shows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from oddrows.detectors.cutoff import top_positions
from oddrows.detectors.findings import Excerpt, Finding, rounded
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.engine.verdict import in_words
from oddrows.report.binning import (
    bin_counts,
    binned,
    closest_partners,
    pair_of,
    plot_ranges,
    thinned,
)
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.cells import spelled_cells
from oddrows.tables.reading import Input
from oddrows.tables.schema import Role, treatments
from oddrows.tables.store import Store

_MOST_ROWS, _FEWEST_ROWS, _MOST_COLUMNS, _MOST_OTHERS = 500, 10, 120, 20
_SIMILAR_ROWS, _LONGEST_TEXT, _EXACT_RANKS = 3, 80, 2000
_MOST_SERIES = 2


def detection_content(
    run: Run, findings: Findings, source: Input, verdict: str, notices: list[str], command: str
) -> dict[str, Any]:
    table, flagged = run.table, findings.flagged_count
    best, scores = top_positions(run.scores, _EXACT_RANKS)
    positions = best[: min(flagged or _FEWEST_ROWS, _MOST_ROWS)]
    names, reasons = table.schema.measurements, findings.of_rows(positions.tolist())
    blames = Counter(
        names.index(one.column) for why in reasons.values() for one in why if one.column in names
    )
    columns = _leading([column for column, _ in blames.most_common()], len(names))
    values, sample = table.take(positions).values, thinned(table.summary.sample)
    place = {names[column]: number for number, column in enumerate(columns)}
    partners = closest_partners(sample[:, columns])
    other_names, others = _other_cells(source, positions)
    rows = []
    for number, (position, why) in enumerate(reasons.items()):
        blamed = [
            [place[one.column], rounded(one.expected, one.value)]
            for one in why
            if one.column in place
            and isinstance(one.expected, float)
            and isinstance(one.value, float)
        ]
        rows.append(
            {
                "label": position + 1,
                "score": float(scores[number]),
                "flagged": flagged > 0,
                "why": in_words(run, why),
                "values": _listed(values[number, columns]),
                "others": others[position],
                "blamed": blamed,
                "series": [_drawn(one) for one in findings.excerpts(position)[:_MOST_SERIES]],
                "pair": pair_of(
                    [place[one.column] for one in why if one.column in place], partners
                ),
                "similar": _listed(
                    _similar(run, findings, position, values[number], why)[:, columns]
                ),
            }
        )
    content = _common(table, source, columns, sample, values, command)
    scope = f"These are the oddest {len(rows):,}. " * (flagged > len(rows))
    fit = run.groups[0].judged.fit
    content |= {
        "verdict": verdict,
        "causes": findings.causes(),
        "heading": "Flagged rows" if flagged else "The oddest rows, none of them flagged",
        "help": f"{scope}Marked cells are to blame. Choose a row to see it beside similar ones.",
        "label_name": "Row",
        "score_name": "Score",
        "rows": rows,
        "other_names": other_names,
        "pair": rows[0]["pair"],
        "curve": _curve(run, scores),
        "notices": notices,
    }
    if len(run.groups) == 1:
        content["grid_search"] = fit.details.get("grid_search")
        if fit.cells is not None and fit.scaling and fit.cells.shape[1] == len(names):
            cells = thinned(fit.scaling.undo(fit.cells))[:, columns]
            content["cells"] = binned(cells, np.array(content["ranges"]), np.array(content["bins"]))
        content |= fit.scorer.report_section(names, list(reasons.values()))
    return content


def clustering_content(
    found: Mapping[str, Any], table: Store, source: Input, command: str
) -> dict[str, Any]:
    names = table.schema.measurements
    chosen = [names.index(name) for name in found["chosen_columns"]]
    columns = _leading(chosen, len(names))
    points = np.array([list(one["reference_point"].values()) for one in found["clusters"]])
    rows = [
        {
            "label": one["cluster"],
            "score": one["rows"],
            "flagged": True,
            "values": point,
            "blamed": [],
        }
        for one, point in zip(found["clusters"], _listed(points[:, columns]), strict=True)
    ]
    front = found["pareto_front"]
    return _common(table, source, columns, thinned(table.values), points, command) | {
        "verdict": f"{found['rows']:,} rows form {len(rows)} clusters, "
        f"with a silhouette of {found['silhouette']:.2f}.",
        "heading": "Clusters",
        "help": "Each cluster's size and reference point.",
        "label_name": "Cluster",
        "score_name": "Rows",
        "rows": rows,
        "other_names": [],
        "pair": [columns.index(column) for column in (chosen * 2)[:2]],
        "front": [[one["compactness"], one["separation"], one["silhouette"]] for one in front],
        "front_third": "silhouette",
        "front_help": "None beats these in both ways. The large one has the best silhouette.",
        "subspaces": Counter(tuple(one["columns"][:30]) for one in front).most_common(),
        "subspace_count": "Members of the front",
    }


def _leading(first: list[int], width: int) -> list[int]:
    """The columns that matter come first, where they are seen without scrolling."""
    return [*dict.fromkeys([*first, *range(width)])][:_MOST_COLUMNS]


def _common(
    table: Store, source: Input, columns: list[int], sample: Floats, marked: Floats, command: str
) -> dict[str, Any]:
    names, ranges = table.schema.measurements, plot_ranges(sample[:, columns], marked[:, columns])
    sources, bins = source.sources, bin_counts(sample[:, columns], ranges)
    return {
        "source": sources[0].label + f" and {len(sources) - 1} more" * (len(sources) > 1),
        "names": [names[column] for column in columns],
        "ranges": ranges.tolist(),
        "bins": bins.tolist(),
        "background": binned(sample[:, columns], ranges, bins),
        "sampled": f", counted in {len(sample):,} evenly spaced ones" * (len(sample) < len(table)),
        "treatments": list(treatments(map(asdict, table.schema.uses())).items()),
        "command": command,
    }


def _listed(values: Floats) -> Any:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _drawn(excerpt: Excerpt) -> dict[str, Any]:
    return {
        "column": excerpt.column,
        "axis": excerpt.axis,
        "times": [float(f"{time:.13g}") for time in excerpt.times],
        "values": excerpt.values.tolist(),
        "marked": excerpt.marked.tolist(),
    }


def _other_cells(source: Input, positions: Ints) -> tuple[list[str], dict[int, list[str]]]:
    """The rows' ids, dates and text, as they were written."""
    others = (one for one in source.schema if one.role != Role.MEASUREMENT)
    fields = [one for one in others if one.place >= 0 and not one.withheld][:_MOST_OTHERS]
    found: dict[int, list[str]] = {row: [] for row in positions.tolist()}
    places = [one.place for one in fields]
    for rows, cells in spelled_cells(source, np.sort(positions), places) if places else []:
        for at, row in enumerate(rows.tolist()):
            found[row] = [(cells[place][at] or "")[:_LONGEST_TEXT] for place in places]
    return [one.name for one in fields], found


def _similar(run: Run, findings: Findings, row: int, values: Floats, why: list[Finding]) -> Floats:
    names = run.table.schema.measurements
    ((group, _, places),) = findings.group_of(np.array([row]))
    fit, inliers = group.judged.fit, findings.inliers(group)
    subspace = fit.scorer.subspace(0 if fit.scored.tags is None else fit.scored.tags[places[0]])
    blamed = [names.index(one.column) for one in why if one.column in names]
    rows = inliers.scaling.undo(
        inliers.rows[inliers.similar(values, blamed, subspace)[:_SIMILAR_ROWS]]
    )
    return np.where(np.abs(rows) < 1e15, rows.clip(-1e15, 1e15).round(12), rows)  # or it overflows


def _curve(run: Run, best: Floats) -> dict[str, Any]:
    """The top is exact, and the rest is read from a sample."""
    sample = thinned(run.scores)
    scored = np.sort(sample[~np.isnan(sample)])[::-1]
    count = max(len(run.scores) * len(scored) // len(sample), len(best))
    ranks = np.unique(np.geomspace(1, count, 300).round().astype(int))
    rest = scored[(ranks[ranks > len(best)] - 1) * len(scored) // count]
    scores = np.minimum.accumulate(np.append(best[ranks[ranks <= len(best)] - 1], rest))
    return {"ranks": ranks.tolist(), "scores": scores.tolist(), "threshold": run.threshold}
