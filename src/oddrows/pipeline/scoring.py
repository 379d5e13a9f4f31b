"""Scale, fill and score the rows of each group."""

from dataclasses import dataclass, replace

import numpy as np

from oddrows.methods.base import Fit, Method
from oddrows.methods.cutoff import Cutoff
from oddrows.neighbors.donors import fill_blanks
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.space import Space
from oddrows.pipeline.preparation import Prepared
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import InputError, collect_notices, counted, notify
from oddrows.runtime.progress import phase
from oddrows.tables.scaling import Scaling, fit_scaling

FEWEST_IN_GROUP = 10
# Rows with few values are often the same in all of them. As a pile they would make their
# neighbours look odd, so only this many of each take part in the fit.
_MOST_FILLED_COPIES = 16
_GROUPS_NAMED = 10


@dataclass(frozen=True)
class GroupFit:
    """One group's fit. Its scores are `(raw - base) / unit`."""

    rows: Ints | slice
    scaling: Scaling
    fit: Fit
    fitted_as: Ints | None  # for each row, its place in the fit, if that is not its own
    base: float = 0.0
    unit: float = 1.0

    def scores(self) -> Floats:
        raw = self.fit.scores if self.fitted_as is None else self.fit.scores[self.fitted_as]
        return self.comparable(raw)

    def comparable(self, raw: Floats) -> Floats:
        return raw if (self.base, self.unit) == (0, 1) else (raw - self.base) / self.unit


def fit_groups(
    table: Prepared, method: Method, scale: str, cutoff: Cutoff
) -> dict[tuple[str, ...], GroupFit]:
    """Fit every group that is large enough."""
    if incomplete := int(np.isnan(table.values).any(axis=1).sum()):
        notify(f"{counted(incomplete, 'row')} with a blank, judged by the values that are there")
    if () in table.groups:
        return {(): _fit(table, slice(None), method, scale, cutoff)}

    fits, small = {}, []
    count = cutoff.count(len(table.values))
    with collect_notices() as notices, phase("Scoring groups", len(table.groups)) as advance:
        for key, rows in table.groups.items():
            size = len(table.values[rows])
            if size < FEWEST_IN_GROUP:
                small.append("/".join(key) or "(blank)")
            else:
                # Any one group may hold all the rows to be flagged.
                own = Cutoff(cutoff.fence, count and min(count, size))
                fits[key] = _standardised(_fit(table, rows, method, scale, own))
            advance(1)
    if not fits:
        raise InputError(f"every group has under {FEWEST_IN_GROUP} rows, too few to judge")
    if notices:
        notify(f"in some groups, {notices[0]}")
    if small:
        names = ", ".join(small[:_GROUPS_NAMED]) + ", ..." * (len(small) > _GROUPS_NAMED)
        notify(
            f"{counted(len(small), 'group')} of under {FEWEST_IN_GROUP} rows, too small to judge, "
            f"left unscored and kept: {names}"
        )
    return fits


def _fit(
    table: Prepared, rows: Ints | slice, method: Method, scale: str, cutoff: Cutoff
) -> GroupFit:
    values = table.values[rows]
    scaling = fit_scaling(values, scale)
    scaled = scaling.apply(values)
    filled = fill_blanks(scaled, scaled)
    if filled is scaled:
        return GroupFit(rows, scaling, method.fit(Space(filled), cutoff), None)
    standing_in = _stand_ins(filled, np.flatnonzero(np.isnan(scaled).any(axis=1)))
    takes_part = standing_in == np.arange(len(filled))
    count = cutoff.count(len(filled))
    cutoff = (
        replace(cutoff, top=min(count, int(takes_part.sum())), contamination=None)
        if count
        else cutoff
    )
    fit = method.fit(Space(filled[takes_part]), cutoff)
    fitted_as = (np.cumsum(takes_part) - 1)[standing_in]
    if (empty := np.isnan(scaled).all(axis=1)).any():
        # A row with no value at all gives no evidence, so it gets the median score.
        fitted_as[empty] = np.argpartition(fit.scores, len(fit.scores) // 2)[len(fit.scores) // 2]
    return GroupFit(rows, scaling, fit, fitted_as)


def _stand_ins(filled: Floats, incomplete: Ints) -> Ints:
    """For each row, itself, or an identical row that is fitted in its place."""
    location = merge_rows(filled[incomplete]).of_row
    order = np.argsort(location, kind="stable")
    first = np.searchsorted(location[order], location[order])
    spare = np.arange(len(order)) - first >= _MOST_FILLED_COPIES
    standing_in = np.arange(len(filled))
    standing_in[incomplete[order[spare]]] = incomplete[order[first[spare]]]
    return standing_in


def _standardised(group: GroupFit) -> GroupFit:
    """Put a group's median score at 0 and its 90th percentile at 1."""
    scores = group.fit.typical_scores
    base, high = np.quantile(scores, [0.5, 0.9], method="lower")
    return replace(group, base=float(base), unit=float(high - base) or 1.0)
