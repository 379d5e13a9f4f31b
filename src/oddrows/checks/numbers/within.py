"""A number that is extreme for its own small group, by that group's gaps or by those of all."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from oddrows.checks.check import Check
from oddrows.checks.numbers.extreme import Extreme, learn_ranges
from oddrows.checks.numbers.inconsistent import Inconsistent
from oddrows.checks.slips import Digits, undo_numbers, with_slips
from oddrows.checks.tails import limits_of_each, multiples_of, odds_of
from oddrows.detectors.centres import Centres
from oddrows.detectors.findings import Finding, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State, require
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import LARGEST, Floats, Ints
from oddrows.runtime.messages import listed
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema

# A few rows tell their group's spread only roughly.
_FEWEST_SPREADS = 8.0


@record
class _InGroup(Grounds):
    column: str
    group: str
    values: Floats
    medians: Floats

    def sentence(self, number: int) -> str:
        value, median = shown(self.values[number]), shown(self.medians[number])
        return f"{self.column} is {value}; its median is {median} in rows of the same {self.group}"


@record
class Within(Check):
    name, version = "within", 2

    centres: Centres
    limits: Floats  # below and above the median, in spreads, for each measurement
    #: Over all groups, since a few rows do not show which signs and small sizes a column lacks.
    overall: Extreme
    #: Among the distances, where a line with another slope in each group is one line.
    related: Inconsistent | None

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        if sample.centres is None:
            return None
        centred = sample.centred()
        distances = map(centred.ordered, sample.schema.measurements)
        columns = [values if len(values) else np.zeros(1) for values in distances]
        ends = np.abs(limits_of_each(columns, sample.table_rows / len(sample))).T
        facts = (one for one in learn_ranges(sample) if one.column in sample.batch.places)
        overall = [one._replace(low=-LARGEST, high=LARGEST) for one in facts]
        check = cls(sample.centres, np.maximum(ends, _FEWEST_SPREADS), Extreme(overall), None)
        far = [one.only(one.is_likely) for one in check.propose(sample.batch)]
        return replace(check, related=Inconsistent.fit(centred.after(far, ())))

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        centres, groups = self.centres, self.centres.places(batch)
        values = batch.values.clip(-LARGEST, LARGEST)
        distances = centres.distances(values, groups)
        is_low = (distances < -self.limits[0]) | (values < centres.lows.take(groups, 0))
        is_high = (distances > self.limits[1]) | (values > centres.highs.take(groups, 0))
        for name, place in batch.places.items():
            for side, is_far in enumerate((is_low, is_high)):
                if len(rows := np.flatnonzero(is_far[:, place])):
                    multiples = np.abs(distances[rows, place]) / self.limits[side, place]
                    yield from self._far(batch, name, rows, groups[rows], multiples)
        for fact in self.overall.facts:
            medians = centres.medians[:, batch.places[fact.column]]
            is_usual = (medians * fact.sign >= 0) & ((medians <= 0) | (medians >= fact.least))
            for one in self.overall.find(fact, batch):
                yield one.only(is_usual[groups[one.rows]])
        if self.related:
            yield from self.related.misfits(replace(batch, values=distances), batch, centres)

    def without_levels(self, found: Proposal, batch: Batch) -> Proposal:
        """A seeming placeholder that is of much the size of its group's median is a real value."""
        if (found.kind, found.claim) != ("placeholder", Claim.SIZE):
            return found
        if (place := batch.places.get(str(found.column))) is None:
            return found
        medians = self.centres.medians[self.centres.places(batch)[found.rows], place]
        values = batch.values[found.rows, place].clip(-LARGEST, LARGEST)
        return found.only(~(np.abs(values - medians) <= np.abs(medians) / 2))

    def revised(self, fresh: Self | None, outdated: list[Proposal], columns: set[str]) -> Self:
        """Its groups are brought up to date apart, since a load may lack some."""
        if fresh is None:
            return self
        overall = self.overall.revised(fresh.overall, outdated, columns) or Extreme([])
        return replace(fresh, centres=self.centres, overall=overall)

    def _far(
        self, batch: Batch, name: str, rows: Ints, groups: Ints, multiples: Floats
    ) -> Iterator[Proposal]:
        """They are all on one side. The `multiples` are of the limit for all groups."""
        values, place = batch.numbers(name)[rows], batch.places[name]
        parts = self.centres.medians, self.centres.spreads, self.centres.lows, self.centres.highs
        medians, spreads, lows, highs = (one[groups, place] for one in parts)
        slack = spreads * _FEWEST_SPREADS / 2
        undoing = undo_numbers(values, medians - slack, medians + slack, Digits.of(medians))
        # A few medians do not show how the column is written, so no value is suggested.
        undoing.values[:] = np.nan
        by_own_gap = odds_of(multiples_of(values, medians, lows, highs)) / undoing.sound_odds
        odds = np.maximum(odds_of(multiples) * (multiples > 1), by_own_gap)
        cause = f"{name} is far too {'high' if values[0] > medians[0] else 'low'} for its group"
        grounds = _InGroup(name, listed(self.centres.by), values, medians)
        far = Proposal("extreme", name, rows, odds, cause, medians, grounds=grounds)
        return with_slips(replace(far, claim=Claim.SIZE), undoing)

    def farthest(self, batch: Batch) -> list[list[Finding]]:
        """For each row, the measurement in which it lies farthest from its group."""
        sizes, names = np.nan_to_num(np.abs(self.centres.applied(batch).values)), list(batch.places)
        medians, found = self.centres.medians[self.centres.places(batch)], []
        for row, place in enumerate(sizes.argmax(axis=1).tolist()):
            name, value = names[place], float(batch.values[row, place])
            median = float(medians[row, place])
            why = _InGroup(
                name, listed(self.centres.by), np.array([value]), np.array([median])
            ).sentence(0)
            cause = f"{name} is unusual for its group"
            finding = Finding(None, name, "far", 0.0, why, cause, value, median)
            found.append([] if np.isnan(value + median) else [finding])
        return found

    def state(self) -> dict[str, Any]:
        related = [self.related.state()] if self.related else []
        own = {"limits": self.limits, "overall": self.overall.state(), "related": related}
        return self.centres._asdict() | own

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        limits = state.array("limits", 2, len(schema.measurements))
        if state.get("version", int) == 1:
            return cls(Centres.restore(state, schema, with_ends=False), limits, Extreme([]), None)
        overall = Extreme.restore(state.part("overall"), schema)
        require(all(one.column in schema.measurements for one in overall.facts), "column")
        related = (Inconsistent.restore(one, schema) for one in state.parts("related"))
        return cls(Centres.restore(state, schema), limits, overall, next(related, None))
