"""Gather what a report shows."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from oddrows.methods.cutoff import top_positions
from oddrows.methods.mooda import MoodaModel
from oddrows.pipeline.background import (
    bin_counts,
    binned,
    closest_partners,
    pair_of,
    plot_ranges,
    thinned,
)
from oddrows.pipeline.preparation import Prepared
from oddrows.pipeline.reasons import Reason, in_words, rounded
from oddrows.runtime.arrays import Floats, Ints, taken
from oddrows.tables.roles import MEASUREMENT, treatments

if TYPE_CHECKING:
    from oddrows.pipeline.result import Result

_MOST_ROWS, _FEWEST_ROWS, _MOST_COLUMNS, _MOST_OTHERS = 500, 10, 120, 20
_SIMILAR_ROWS, _LONGEST_TEXT, _EXACT_RANKS = 3, 80, 2000


def detection_content(
    result: "Result", command: str, withheld: Collection[str] = ()
) -> dict[str, Any]:
    table, flagged = result.table, result.flagged_count
    shown = min(flagged or _FEWEST_ROWS, _MOST_ROWS)
    best, scores = top_positions(result.scores, max(shown, _EXACT_RANKS))
    positions = best[:shown]
    names, reasons = table.named(MEASUREMENT), result.reasons(positions.tolist())
    blames = Counter(names.index(one.column) for why in reasons.values() for one in why)
    columns = _leading([column for column, _ in blames.most_common()], len(names))
    values, sample = taken(table.values, positions), thinned(table.values)
    place = {names[column]: number for number, column in enumerate(columns)}
    partners = closest_partners(sample[:, columns])
    other_names, others = _other_cells(table, positions, withheld)
    rows = []
    for number, (position, why) in enumerate(reasons.items()):
        blamed = [
            [place[one.column], rounded(one.expected, one.value)]
            for one in why
            if one.column in place
        ]
        rows.append(
            {
                "label": position + 1,
                "score": float(scores[number]),
                "flagged": flagged > 0,
                "why": in_words(why),
                "values": _listed(values[number, columns]),
                "others": others[number],
                "blamed": blamed,
                "pair": pair_of(
                    [place[one.column] for one in why if one.column in place], partners
                ),
                "similar": _listed(_similar(result, position, values[number], why)[:, columns]),
            }
        )
    content = _common(table, columns, sample, values, command)
    scope = f"These are the oddest {shown:,}. " * (flagged > shown)
    content |= {
        "verdict": result.verdict,
        "causes": result.causes(),
        "heading": "Flagged rows" if flagged else "The oddest rows, none of them flagged",
        "help": f"{scope}Marked cells are to blame. Choose a row to see it beside similar ones.",
        "label_name": "Row",
        "score_name": "Score",
        "rows": rows,
        "other_names": other_names,
        "pair": rows[0]["pair"],
        "curve": _curve(result, scores),
        "notices": result.notices,
        "grid_search": result.details.get("grid_search"),
    }
    if len(result.groups) == 1:
        group = result.groups[0]
        if group.fit.cells is not None and group.fit.cells.shape[1] == len(names):
            cells = thinned(group.scaling.undo(group.fit.cells))[:, columns]
            content["cells"] = binned(cells, np.array(content["ranges"]), np.array(content["bins"]))
        if isinstance(group.fit.model, MoodaModel):
            content |= _subspaces(group.fit.model, names, list(reasons.values()))
    return content


def clustering_content(found: Mapping[str, Any], table: Prepared, command: str) -> dict[str, Any]:
    names = table.named(MEASUREMENT)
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
    return _common(table, columns, thinned(table.values), points, command) | {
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
    table: Prepared, columns: list[int], sample: Floats, marked: Floats, command: str
) -> dict[str, Any]:
    names, ranges = table.named(MEASUREMENT), plot_ranges(sample[:, columns], marked[:, columns])
    sources, bins = table.source.sources, bin_counts(sample[:, columns], ranges)
    return {
        "source": sources[0].label + f" and {len(sources) - 1} more" * (len(sources) > 1),
        "names": [names[column] for column in columns],
        "ranges": ranges.tolist(),
        "bins": bins.tolist(),
        "background": binned(sample[:, columns], ranges, bins),
        "sampled": f", counted in {len(sample):,} evenly spaced ones"
        * (len(sample) < len(table.values)),
        "treatments": list(treatments(map(asdict, table.uses)).items()),
        "command": command,
    }


def _listed(values: Floats) -> Any:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _other_cells(
    table: Prepared, positions: Ints, withheld: Collection[str]
) -> tuple[list[str], list[list[str]]]:
    """The rows' ids, dates and text, as they were written."""
    names = [use.name for use in table.uses if use.role != MEASUREMENT]
    names = [name for name in names if name not in withheld][:_MOST_OTHERS]
    places = [table.source.names.index(name) for name in names]
    cells: list[list[str]] = [[] for _ in positions]
    first = 0
    for batch in table.source.batches(places) if names else []:
        for number in np.flatnonzero((positions >= first) & (positions < first + len(batch))):
            found = (batch.column(place)[positions[number] - first].as_py() for place in places)
            cells[number] = ["" if cell is None else str(cell)[:_LONGEST_TEXT] for cell in found]
        if (first := first + len(batch)) > positions.max():
            break
    return names, cells


def _similar(result: "Result", position: int, values: Floats, why: list[Reason]) -> Floats:
    """The ordinary rows that are nearest in the columns that are not to blame, or in a subspace."""
    group = next(
        one for one in result.groups if isinstance(one.rows, slice) or position in one.rows
    )
    ordinary = group.ordinary(result.table, result.is_outlier, 200_000 // len(values) + 500)
    gaps = np.nan_to_num(np.minimum(np.abs(ordinary - group.scaling.apply(values)), 1e4))
    blamed = np.isin(result.table.named(MEASUREMENT), [one.column for one in why])
    distances = gaps**2 @ np.where(blamed == bool(group.fit.subspace_of), 1.0, 1e-9)
    if distances.min() == 0 and len(distances) > _SIMILAR_ROWS:
        distances[distances.argmin()] = np.inf  # a row that is not flagged finds itself
    nearest = np.argpartition(distances, min(_SIMILAR_ROWS, len(distances) - 1))[:_SIMILAR_ROWS]
    rows = group.scaling.undo(ordinary[nearest[np.argsort(distances[nearest])]])
    return np.where(np.abs(rows) < 1e15, rows.clip(-1e15, 1e15).round(12), rows)  # or it overflows


def _curve(result: "Result", best: Floats) -> dict[str, Any]:
    """The top is exact, and the rest is read from a sample."""
    sample = thinned(result.scores)
    scored = np.sort(sample[~np.isnan(sample)])[::-1]
    count = max(len(result.scores) * len(scored) // len(sample), len(best))
    ranks = np.unique(np.geomspace(1, count, 300).round().astype(int))
    rest = scored[(ranks[ranks > len(best)] - 1) * len(scored) // count]
    scores = np.minimum.accumulate(np.append(best[ranks[ranks <= len(best)] - 1], rest))
    return {"ranks": ranks.tolist(), "scores": scores.tolist(), "threshold": result.threshold}


def _subspaces(model: MoodaModel, names: list[str], reasons: list[list[Reason]]) -> dict[str, Any]:
    kept = [[names[column] for column in view.columns] for view in model.views]
    blamed = Counter(frozenset(one.column for one in why) for why in reasons)
    return {
        "front": np.abs(model.front.objectives).tolist() if model.front else None,
        "front_third": "deviation",
        "front_help": "The search's last front. In the large one's subspace a row deviates most.",
        "subspaces": sorted(
            ((one, blamed[frozenset(one)]) for one in kept), key=lambda one: -one[1]
        ),
        "subspace_count": "Listed rows that it explains",
    }
