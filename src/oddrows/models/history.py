"""What a model remembers of its past loads: some metrics of each, and no row."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.detectors.state import State, require
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.schema import Schema

#: It holds a year of weekly loads, and eight weeks of daily ones.
MOST_LOADS = 60


class Measure(StrEnum):
    ROWS = "rows"
    FLAGGED = "flagged"
    BREACHES = "breaches"
    REPEATS = "repeats"
    BLANK = "blank"
    JUNK = "junk"
    COMMONEST = "commonest"
    ZERO = "zero"
    NEGATIVE = "negative"
    DECIMALS = "decimals"
    SIZE = "size"
    SMALL = "small"
    LARGE = "large"
    MEDIAN = "median"
    SPREAD = "spread"
    ABOVE = "above"
    LENGTH = "length"
    LOWER = "lower"
    NEW = "new"
    LEVEL = "level"
    MIDDLE = "middle"
    NEWEST = "newest"
    SPAN = "span"


class Metric(NamedTuple):
    measure: Measure
    column: str | None = None
    detail: str = ""  # a category's value, or the other column of a pair


class Load(NamedTuple):
    metrics: dict[Metric, float]
    digest: int  # of its rows, in any order


@dataclass(frozen=True)
class History:
    metrics: tuple[Metric, ...] = ()
    #: A row for each load, the oldest first. NaN is what could not be measured.
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))
    digests: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    #: Whether its last load passed a check, so that a move in it is known to be no fault.
    is_vetted: bool = False

    def __len__(self) -> int:
        return len(self.values)

    def of(self, metric: Metric) -> Floats:
        if metric not in self.metrics:
            return np.full(len(self), np.nan)
        return self.values[:, self.metrics.index(metric)]

    def extended(self, loads: list[Load], is_vetted: bool) -> Self:
        metrics = dict.fromkeys([*self.metrics, *(one for load in loads for one in load.metrics)])
        unmeasured = [unmeasured_value(one) for one in metrics]
        values = np.tile(unmeasured, (len(self), 1))
        values[:, : len(self.metrics)] = self.values
        values = np.vstack([values, *(row_of(load.metrics, list(metrics)) for load in loads)])
        values = values[-MOST_LOADS:]
        # A category is followed only while it is in most loads, or may yet come to be.
        is_level = np.array([one.measure == Measure.LEVEL for one in metrics])
        is_current = (values[-1] > 0) | (2 * (values > 0).sum(axis=0) > len(values))
        kept = np.flatnonzero(np.where(is_level, is_current, ~np.isnan(values).all(axis=0)))
        digests = np.append(self.digests, [load.digest for load in loads])[-MOST_LOADS:]
        names = list(metrics)
        return type(self)(tuple(names[at] for at in kept), values[:, kept], digests, is_vetted)

    def state(self) -> dict[str, Any]:
        metrics = [[one.measure.value, one.column, one.detail] for one in self.metrics]
        parts = {"values": self.values, "digests": self.digests, "vetted": self.is_vetted}
        return {"metrics": metrics} | parts

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        stored = state.get("metrics", list[list[str | None]])
        metrics = tuple(Metric(Measure(str(name)), at, str(more)) for name, at, more in stored)
        require(all(one.column is None or one.column in schema for one in metrics), "metrics")
        require(all(one.detail in schema for one in metrics if one.measure == "above"), "metrics")
        values = state.array("values", None, len(metrics))
        require(0 < len(values) <= MOST_LOADS and not np.isinf(values).any(), "values")
        digests = state.array("digests", len(values), kind=np.int64)
        history = cls(metrics, values, digests, state.get("vetted", bool))
        require((history.of(Metric(Measure.ROWS)) >= 1).all(), "rows")
        return history


def unmeasured_value(metric: Metric) -> float:
    return 0.0 if metric.measure == Measure.LEVEL else np.nan


def row_of(measured: Mapping[Metric, float], metrics: list[Metric]) -> list[float]:
    return [measured.get(one, unmeasured_value(one)) for one in metrics]
