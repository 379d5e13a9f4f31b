"""Scale, fill and score the rows of one group."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from oddrows.methods.base import Fit, Method
from oddrows.methods.cutoff import Cutoff
from oddrows.neighbors.donors import MOST_FILLED_COPIES, fill_blanks
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.sampling import draw, evenly, row_keys
from oddrows.neighbors.space import Space
from oddrows.pipeline.preparation import Prepared
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.scaling import Scaling, fit_scaling

MOST_ORDINARY = 60_000


@dataclass(frozen=True)
class GroupFit:
    """One group's fit. Its scores are `(raw - base) / unit`."""

    key: tuple[str, ...]
    rows: Ints | slice
    scaling: Scaling
    fit: Fit
    fitted_as: Ints | None  # for each row, its place in the fit, if that is not its own
    base: float = 0.0
    unit: float = 1.0
    known_ordinary: Floats | None = None  # a model's
    _drawn: list[Floats] = field(default_factory=list)

    def scores(self) -> Floats:
        raw = self.fit.scores if self.fitted_as is None else self.fit.scores[self.fitted_as]
        return self.comparable(raw)

    def typical_scores(self) -> Floats:
        sample = self.fit.sample_scores
        return self.scores() if sample is None else self.comparable(sample)

    def comparable(self, raw: Floats) -> Floats:
        return raw if (self.base, self.unit) == (0, 1) else (raw - self.base) / self.unit

    def ordinary(self, table: Prepared, flags: Flags, most: int) -> Floats:
        """At most so many scaled unflagged rows, drawn so that row order does not matter."""
        if self.known_ordinary is None and not self._drawn:
            values, flags = table.values[self.rows], flags[self.rows]
            scaled = self.scaling.apply(values if flags.all() else values[~flags])
            rows = scaled[draw(row_keys(scaled), MOST_ORDINARY)]
            complete = rows[~np.isnan(rows).any(axis=1)]
            self._drawn.append(
                complete if 2 * len(complete) > len(rows) else fill_blanks(rows, rows)
            )
        rows = self._drawn[0] if self.known_ordinary is None else self.known_ordinary
        return rows[evenly(len(rows), most)]


class Stage:
    """One group's rows, scaled and filled once for any number of methods."""

    def __init__(
        self, table: Prepared, key: tuple[str, ...], scale: str, shared: bool = False
    ) -> None:
        self._shared = shared
        self._table, self._key, self._rows = table, key, table.groups[key]
        self._values = table.values[self._rows]
        self._scaling = fit_scaling(self._values, scale)
        self._fitted_as: Ints | None = None

    @cached_property
    def space(self) -> Space:
        scaled = self._scaling.apply(self._values)
        filled = fill_blanks(scaled, scaled)
        if filled is scaled:
            return Space(filled, shared=self._shared)
        standing_in = _stand_ins(filled, np.flatnonzero(np.isnan(scaled).any(axis=1)))
        takes_part = standing_in == np.arange(len(filled))
        self._fitted_as = (np.cumsum(takes_part) - 1)[standing_in]
        return Space(filled[takes_part], shared=self._shared)

    def fit(self, method: Method, cutoff: Cutoff) -> GroupFit:
        group = self._key, self._rows, self._scaling
        if method.takes_raw_rows:
            return GroupFit(
                *group, method.fit(Space(self._values, self._table.codes[self._rows]), cutoff), None
            )
        if count := cutoff.count(len(self._values)):
            cutoff = Cutoff(cutoff.fence, min(count, len(self.space.rows)))
        fit, fitted_as = method.fit(self.space, cutoff), self._fitted_as
        if fitted_as is not None:
            # A row with no value at all gives no evidence, so it gets the lowest score.
            fitted_as = np.where(np.isnan(self._values).all(axis=1), fit.scores.argmin(), fitted_as)
        return GroupFit(*group, fit, fitted_as)


def _stand_ins(filled: Floats, incomplete: Ints) -> Ints:
    """For each row, itself, or an identical row that is fitted in its place."""
    location = merge_rows(filled[incomplete]).of_row
    order = np.argsort(location, kind="stable")
    first = np.searchsorted(location[order], location[order])
    spare = np.arange(len(order)) - first >= MOST_FILLED_COPIES
    standing_in = np.arange(len(filled))
    standing_in[incomplete[order[spare]]] = incomplete[order[first[spare]]]
    return standing_in
