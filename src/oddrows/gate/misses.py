"""A load beside its history: which metrics missed their forecasts."""

from dataclasses import field
from typing import NamedTuple

import numpy as np

from oddrows.detectors.findings import Cell, Finding
from oddrows.engine.loop import Chart
from oddrows.gate.expectations import Range, label_of
from oddrows.gate.shares import Share, is_beyond_chance
from oddrows.gate.tally import LoadTally
from oddrows.models.history import History, Measure, Metric, unmeasured_value
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch

_FEWEST_ROWS, _ODDS = 3, 1e4


class Miss(NamedTuple):
    metric: Metric
    now: float
    expected: float
    low: float
    high: float

    @property
    def ratio(self) -> float:
        return self.now / self.expected if self.expected else np.inf

    @property
    def factor(self) -> float:
        """The ratio or its inverse, whichever is greater."""
        return max(self.ratio, 1 / self.ratio) if self.ratio > 0 else np.inf

    @property
    def rise(self) -> float:
        return self.now - self.expected

    @property
    def is_outside(self) -> bool:
        slack = 1e-9 * abs(self.expected)  # for the noise of its scale
        return self.now < self.low - slack or self.now > self.high + slack


@record
class Comparison:
    history: History
    ranges: dict[Metric, Range]
    now: dict[Metric, float]
    tally: LoadTally
    drawn: Batch
    charts: dict[str, Chart] = field(default_factory=dict)  # of the findings, by their causes

    def of(self, measure: Measure, column: str | None = None, detail: str = "") -> Miss | None:
        """Whether or not it is out of range. None if it has no forecast, or no value."""
        metric = Metric(measure, column, detail)
        now = self.now.get(metric, unmeasured_value(metric))
        if metric not in self.ranges or np.isnan(now):
            return None
        return Miss(metric, now, *self.ranges[metric])

    def miss(self, measure: Measure, column: str | None = None, detail: str = "") -> Miss | None:
        found = self.of(measure, column, detail)
        return found if found and found.is_outside else None

    def risen(self, measure: Measure, column: str | None, rows: int, margin: float) -> Miss | None:
        """A share of so many rows that rose by this part of what was left, and beyond chance."""
        miss = self.miss(measure, column)
        if not miss or miss.rise <= margin * (1 - miss.expected):
            return None
        past = rows / self.tally.rows * self.history.of(Metric(Measure.ROWS)).sum()
        now, before = Share(miss.now * rows, rows), Share(miss.expected * past, past)
        is_many = round(now.part) >= _FEWEST_ROWS
        return miss if is_many and is_beyond_chance(now, before, _ODDS) else None

    def highest(self, measure: Measure, column: str | None = None) -> float:
        """Of the past loads, but for one incident."""
        return float(np.sort(np.nan_to_num(self.history.of(Metric(measure, column))))[-2])

    def never_had(self, measure: Measure, column: str | None) -> bool:
        return not np.any(self.history.of(Metric(measure, column)) > 0)

    def finding(
        self, miss: Miss, kind: str, cause: str, why: str, fails: bool = True, value: Cell = None
    ) -> Finding:
        """`why` goes on from the cause. Its value is the metric's, unless another is given."""
        past = self.history.of(miss.metric).tolist()
        label, unit = label_of(miss.metric)
        self.charts[cause] = Chart(label, unit, past, miss.now, miss.low, miss.high)
        now, expected = (float(f"{one:.6g}") for one in (miss.now, miss.expected))
        score = miss.now if unit == "share" else 1.0
        found = Finding(None, miss.metric.column, kind, score, cause + why, cause, flagged=fails)
        return (
            found._replace(value=now, expected=expected)
            if value is None
            else found._replace(value=value)
        )
