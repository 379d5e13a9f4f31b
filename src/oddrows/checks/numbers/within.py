"""A number that is extreme for its own small group, by the spread of all such groups."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from oddrows.checks.check import Check
from oddrows.checks.slips import Digits, undo_numbers, with_slips
from oddrows.checks.tails import limits, odds_of
from oddrows.detectors.centres import Centres
from oddrows.detectors.findings import Finding, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import listed
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import ordered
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
    name = "within"

    centres: Centres
    limits: Floats  # below and above the median, in spreads, for each measurement

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        if sample.centres is None:
            return None
        ends, scale_up = [], sample.table_rows / len(sample)
        for values in map(ordered, sample.centres.applied(sample.batch).values.T):
            ends.append(np.abs(limits(values, scale_up) if len(values) else (0, 0)))
        return cls(sample.centres, np.maximum(np.reshape(ends, (-1, 2)).T, _FEWEST_SPREADS))

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        distances = self.centres.applied(batch).values
        for name, place in batch.places.items():
            for side, limit in zip((-1, 1), self.limits[:, place], strict=True):
                if len(rows := np.flatnonzero(side * distances[:, place] > limit)):
                    yield from self._far(batch, name, rows, distances[rows, place], limit)

    def _far(
        self, batch: Batch, name: str, rows: Ints, distances: Floats, limit: float
    ) -> Iterator[Proposal]:
        """They are all on one side."""
        place = batch.places[name]
        cause = f"{name} is far too {'high' if distances[0] > 0 else 'low'} for its group"
        medians = self.centres.medians[self.centres.places(batch.take(rows)), place]
        values, odds = batch.values[rows, place], odds_of(np.abs(distances) / limit)
        grounds = _InGroup(name, listed(self.centres.by), values, medians)
        far = Proposal("extreme", name, rows, odds, cause, medians, grounds=grounds)
        slack = np.abs((values / 2 - medians / 2) / distances) * _FEWEST_SPREADS
        undoing = undo_numbers(values, medians - slack, medians + slack, Digits.of(medians))
        # A few medians do not show how the column is written, so no value is suggested.
        undoing.values[:] = np.nan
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
            found.append([] if np.isnan(value) else [finding])
        return found

    def state(self) -> dict[str, Any]:
        return self.centres._asdict() | {"limits": self.limits}

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        return cls(
            Centres.restore(state, schema), state.array("limits", 2, len(schema.measurements))
        )
