"""Score every group, and make one cut through them all."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddrows.methods.base import Method
from oddrows.methods.cutoff import Cutoff
from oddrows.pipeline.fitting import GroupFit, Stage
from oddrows.pipeline.preparation import Prepared
from oddrows.runtime.arrays import Flags, Floats
from oddrows.runtime.messages import InputError, collect_notices, counted, notify
from oddrows.runtime.progress import phase

FEWEST_IN_GROUP = 10
_GROUPS_NAMED = 10


class Outcome(NamedTuple):
    table: Prepared
    groups: list[GroupFit]
    scores: Floats
    flags: Flags
    threshold: float


def report_blanks(rows: int) -> None:
    if rows:
        notify(f"{counted(rows, 'row')} with a blank, judged by the values that are there")


def cut_groups(table: Prepared, groups: list[GroupFit], cutoff: Cutoff) -> Outcome:
    """All groups' scores in input order, with one cut through them."""
    if len(groups) == 1 and isinstance(groups[0].rows, slice):
        scores = groups[0].scores()
        return Outcome(table, groups, scores, *cutoff.apply(scores, groups[0].typical_scores()))
    rows = len(table.values)
    scores, flags = np.full(rows, np.nan), np.zeros(rows, bool)
    for group in groups:
        scores[group.rows] = group.scores()
    scored = ~np.isnan(scores)
    typical = np.concatenate([group.typical_scores() for group in groups])
    flags[scored], threshold = cutoff.apply(scores[scored], typical)
    return Outcome(table, groups, scores, flags, threshold)


def listed(names: list[str]) -> str:
    return ", ".join(names[:_GROUPS_NAMED]) + ", ..." * (len(names) > _GROUPS_NAMED)


def fit_groups(table: Prepared, method: Method, scale: str, cutoff: Cutoff) -> list[GroupFit]:
    """Fit every group that is large enough."""
    report_blanks(int(np.isnan(table.values).any(axis=1).sum()))
    if () in table.groups:
        return [Stage(table, (), scale).fit(method, cutoff)]

    fits, small = [], []
    count = cutoff.count(len(table.values))
    with collect_notices() as notices, phase("Scoring groups", len(table.groups)) as advance:
        for key, rows in table.groups.items():
            size = len(table.values[rows])
            if size < FEWEST_IN_GROUP:
                small.append("/".join(key) or "(blank)")
            else:
                # Any one group may hold all the rows to be flagged.
                own = Cutoff(cutoff.fence, count and min(count, size))
                fit = Stage(table, key, scale).fit(method, own)
                fits.append(fit if method.takes_raw_rows else _standardised(fit))
            advance(1)
    if not fits:
        raise InputError(f"every group has under {FEWEST_IN_GROUP} rows, too few to judge")
    if notices:
        notify(f"in some groups, {notices[0]}")
    if small:
        notify(
            f"{counted(len(small), 'group')} of under {FEWEST_IN_GROUP} rows, too small to judge, "
            f"left unscored and kept: {listed(small)}"
        )
    return fits


def _standardised(group: GroupFit) -> GroupFit:
    """Put a group's median score at 0 and its 90th percentile at 1."""
    scores = group.fit.typical_scores
    base, high = np.quantile(scores, [0.5, 0.9], method="lower")
    return replace(group, base=float(base), unit=float(high - base) or 1.0)
