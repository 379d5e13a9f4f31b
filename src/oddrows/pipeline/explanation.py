"""Reasons for rows of a result, worked out when they are asked for."""

from collections.abc import Sequence

import numpy as np

from oddrows.neighbors.donors import fill_blanks
from oddrows.neighbors.locations import merge_rows
from oddrows.pipeline.preparation import Prepared
from oddrows.pipeline.reasons import Reason, blame
from oddrows.pipeline.scoring import GroupFit
from oddrows.runtime.arrays import Flags, Floats
from oddrows.runtime.threads import run_blocks
from oddrows.tables.roles import MEASUREMENT

# Ordinary rows are thinned so that explaining all the flagged ones compares about this many values.
_COMPARISONS = 1e9
_FEWEST_ORDINARY, _MOST_ORDINARY = 500, 60_000


def explain(
    table: Prepared, groups: Sequence[GroupFit], flags: Flags, wanted: Sequence[int]
) -> dict[int, list[Reason]]:
    """The reasons for each wanted row, by its position."""
    names = table.named(MEASUREMENT)
    reasons: dict[int, list[Reason]] = {}
    asked = np.zeros(len(flags), bool)
    asked[wanted] = True
    budget = _COMPARISONS / (len(names) * max(int(flags.sum()), 1))
    most = int(np.clip(budget, _FEWEST_ORDINARY, _MOST_ORDINARY))
    for group in groups:
        places = np.flatnonzero(asked[group.rows])
        if len(places):
            values = table.values[group.rows]
            ordinary = _ordinary(group, values[~flags[group.rows]], most)
            found = _explain_group(group, values, places.tolist(), ordinary, names)
            reasons.update(
                zip(np.arange(len(flags))[group.rows][places].tolist(), found, strict=True)
            )
    return reasons


def _ordinary(group: GroupFit, values: Floats, most: int) -> Floats:
    """Scaled unflagged rows, spread evenly in k-d order so that row order does not matter."""
    scaled = group.scaling.apply(values)
    if not len(scaled):
        return scaled
    complete = scaled[~np.isnan(scaled).any(axis=1)]
    rows = complete if 2 * len(complete) > len(scaled) else fill_blanks(scaled, scaled)
    locations = merge_rows(rows)
    spots = np.arange(0, len(rows), max(len(rows) / most, 1))
    return locations.points[np.searchsorted(np.cumsum(locations.weights), spots, side="right")]


def _explain_group(
    group: GroupFit, values: Floats, places: list[int], ordinary: Floats, names: list[str]
) -> list[list[Reason]]:
    found: list[list[Reason]] = [[] for _ in places]
    subspace_of = group.fit.subspace_of

    def work(first: int, last: int) -> None:
        for number in range(first, last):
            place = places[number]
            fitted = place if group.fitted_as is None else int(group.fitted_as[place])
            row = group.scaling.apply(values[place])
            for column, similar in blame(
                row, ordinary, subspace_of(fitted) if subspace_of else None
            ):
                expected = np.median(group.scaling.undo(ordinary[similar])[:, column])
                reason = Reason(
                    names[column], float(values[place, column]), float(f"{expected:.10g}")
                )
                found[number].append(reason)

    run_blocks(work, len(places), 16, "Explaining")
    return found
