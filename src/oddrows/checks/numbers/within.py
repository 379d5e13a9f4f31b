"""A number that is extreme for its own small group, by the spread of all such groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from oddrows.checks.check import Check, calibrated
from oddrows.checks.tails import reach
from oddrows.detectors.centres import Centres
from oddrows.detectors.findings import Finding, shown
from oddrows.detectors.proposals import Proposal
from oddrows.detectors.state import State
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import listed
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import ordered
from oddrows.tables.schema import Schema

# A few rows tell their group's spread only roughly.
_FEWEST_SPREADS = 8.0


@dataclass(frozen=True)
class Within(Check):
    name = "within"

    centres: Centres
    limits: Floats  # below and above the median, in spreads, for each measurement

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        if sample.centres is None:
            return None
        limits, scale_up = [], sample.table_rows / len(sample)
        for values in map(ordered, sample.centres.applied(sample.batch).values.T):
            sides = -values[::-1], values
            limits.append([sum(reach(one, scale_up)) if len(one) >= 5 else 0 for one in sides])
        return cls(sample.centres, np.maximum(np.reshape(limits, (-1, 2)).T, _FEWEST_SPREADS))

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        distances = self.centres.applied(batch).values
        for name, place in batch.places.items():
            for side, limit in zip((-1, 1), self.limits[:, place], strict=True):
                if len(rows := np.flatnonzero(side * distances[:, place] > limit)):
                    scores = calibrated(side * distances[rows, place] / limit)
                    cause = f"{name} is far too {'high' if side > 0 else 'low'} for its group"
                    medians = self.centres.medians[self.centres.places(batch.take(rows)), place]
                    grounds = batch.values[rows, place], medians
                    yield Proposal("extreme", name, rows, scores, cause, medians, grounds=grounds)

    def explain(self, hits: Proposal, number: int) -> str:
        return self._sentence(str(hits.column), *(float(one[number]) for one in hits.grounds))

    def farthest(self, batch: Batch) -> list[list[Finding]]:
        """For each row, the measurement in which it lies farthest from its group."""
        sizes, names = np.nan_to_num(np.abs(self.centres.applied(batch).values)), list(batch.places)
        medians, found = self.centres.medians[self.centres.places(batch)], []
        for row, place in enumerate(sizes.argmax(axis=1).tolist()):
            name, value = names[place], float(batch.values[row, place])
            median = float(medians[row, place])
            why, cause = self._sentence(name, value, median), f"{name} is unusual for its group"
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

    def _sentence(self, name: str, value: float, median: float) -> str:
        group = listed(self.centres.by)
        return (
            f"{name} is {shown(value)}; its median is {shown(median)} in rows of the same {group}"
        )
