"""The dates that move on from load to load: when a load is from, and whether that is right."""

import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from oddrows.models.history import History, Measure, Metric
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.time_spelling import DAY

# One load in so many may be out of turn, as a backfill is.
_OUT_OF_TURN = 8
# No feed is left unchecked for this long.
_DECADE = 3652 * DAY


class Clock(NamedTuple):
    """A date of each past load, which nearly always moved on."""

    metric: Metric
    past: Floats
    step: float
    longest: float  # of its steps, but for one

    @property
    def latest(self) -> float:
        """The last load's date, unless that load was out of turn, and far ahead."""
        is_wild = self.past[-1] - self.past[-2] > _DECADE + self.longest
        return float(self.past[-2] + self.step if is_wild else self.past[-1])

    @property
    def due(self) -> tuple[float, float]:
        """The dates that the next load should have."""
        steps = np.diff(self.past)
        earliest = min(steps[steps > 0].min(), self.step) / 4
        return self.latest + earliest, self.latest + self.longest + self.step

    def is_stale(self, now: float) -> bool:
        # Where two loads have shared a date, more may.
        may_stand = np.count_nonzero(np.diff(self.past) == 0) > 1
        return now < (self.latest if may_stand else self.due[0])

    def is_impossible(self, now: float) -> bool:
        """A long pause is possible, but not one that ends in the future."""
        is_early = self.latest < time.time() < now - 2 * self.longest - DAY
        return now > self.due[1] and (is_early or now > self.due[1] + _DECADE)

    def times(self, now: float) -> Ints:
        """In steps, for each past load and for this one, so that a holiday keeps its weekday."""
        if np.isnan(now) or self.is_stale(now) or self.is_impossible(now):
            now = self.latest + self.step
        steps = np.round(np.append(np.diff(self.past), now - self.latest) / self.step)
        # After a load that was out of turn, the count goes on from those before it.
        times = np.cumsum([0, *steps]).astype(np.int64)
        is_behind = times <= np.maximum.accumulate(np.append(-1, times[:-1]))
        return np.arange(len(times)) if is_behind.any() else times


def clocks_of(history: History) -> Iterator[Clock]:
    """One for each column at most. A table that only grows has one in its newest dates."""
    for column in (one.column for one in history.metrics if one.measure == Measure.MIDDLE):
        clocks = (_clock(history, Metric(one, column)) for one in (Measure.MIDDLE, Measure.NEWEST))
        if found := [one for one in clocks if one]:
            yield min(found, key=lambda one: round(one.longest / one.step))


def times_of(history: History, now: Mapping[Metric, float]) -> Ints:
    clock = min(clocks_of(history), key=lambda one: one.longest / one.step, default=None)
    return clock.times(now.get(clock.metric, np.nan)) if clock else np.arange(len(history) + 1)


def _clock(history: History, metric: Metric) -> Clock | None:
    past = history.of(metric)
    known = np.flatnonzero(~np.isnan(past))
    if len(known) < 2 or known[-1] != len(past) - 1:
        return None
    past = np.interp(np.arange(len(past)), known, past[known])
    steps = np.sort(np.diff(past[known[0] :]))
    # Dates that only wobble, as birthdays do, rise in a short history by chance.
    rises, spared = np.count_nonzero(steps > 0), len(steps) // _OUT_OF_TURN
    if steps[spared] < 0 or 2 * rises <= len(steps) or rises < 3:
        return None
    step = float(np.median(steps))
    is_even = steps[spared] == 0 or steps[-1 - spared] < _OUT_OF_TURN * step
    return Clock(metric, past, step, float(steps[-1 - min(spared, 1)])) if is_even else None
