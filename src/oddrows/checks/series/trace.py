"""A stretch of the sorted rows, and one column's values along it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, Ints, ranges
from oddrows.tables.exchange import Arrays

#: How many steps, runs or waits on each side show what is usual at a place.
NEARBY = 12
#: A burst or a wait is out of the ordinary at this many times the size of the routine ones.
GAP = 3.0
#: The share of a column's values that lie past each end of its bulk.
OUTER_SHARE = 0.03
_ROUNDING = 1e-12


class Reading(NamedTuple):
    """What is usual for a column. None turns a test off."""

    column: str
    low: float  # of its bulk
    high: float
    circle: float  # the size of a full turn, if it is an angle; or 0
    step: float = 0.0  # between neighbours that differ
    rests: list[float] = []  # noqa: RUF012  # values that it keeps returning to
    spike_limit: float | None = None  # in usual steps
    longest_run: int | None = None  # of one value
    direction: float = 0.0  # the odds against a fall, or minus those against a rise


class Events(NamedTuple):
    """Each covers some values of a trace, from its first up to its last."""

    firsts: Ints
    lasts: Ints
    sizes: Floats
    usuals: Floats  # what each size is large beside

    def only(self, keep: np.ndarray) -> "Events":
        return Events(*(one[keep] for one in self))


class Stretch:
    """The rows of one series and time are one moment, so that their own order decides nothing."""

    def __init__(self, arrays: Arrays) -> None:
        series, times, self.rows, *self._columns = arrays
        is_new_series = np.append(True, series[1:] != series[:-1])
        starts = np.flatnonzero(is_new_series | np.append(True, times[1:] != times[:-1]))
        self._bounds = np.append(starts, len(times))
        self.series: Ints = np.cumsum(is_new_series[starts]) - 1
        self.times: Floats = times[starts]
        self.width = len(self._columns)

    @cached_property
    def waits(self) -> Floats:
        """The time from each moment to the next of its series, or NaN."""
        return np.where(np.diff(self.series) == 0, np.diff(self.times), np.nan)

    @cached_property
    def beats(self) -> Floats:
        """Each series' usual wait."""
        return _typical(self.waits, self.series)

    @cached_property
    def changes(self) -> Ints:
        """How many times any column has changed, up to each moment."""
        has_changed = np.zeros(len(self.times), bool)
        for place in range(self.width):
            has_changed[1:] |= np.abs(np.diff(self.values(place))) > 0
        return np.cumsum(has_changed)

    def values(self, place: int) -> Floats:
        """A moment whose rows disagree has none."""
        values: Floats = self._columns[place]
        if len(values) == len(self.times):
            return values
        low, high = (one.reduceat(values, self._bounds[:-1]) for one in (np.fmin, np.fmax))
        return np.where(low == high, low, np.nan)

    def positions(self, moments: Ints, place: int | None) -> tuple[Ints, Ints]:
        """Where the rows of these moments are, and the place among them of each one's moment."""
        firsts, lasts = self._bounds[moments], self._bounds[moments + 1]
        positions, owners = (
            ranges(firsts, lasts),
            np.repeat(np.arange(len(moments)), lasts - firsts),
        )
        if place is None:
            return positions, owners
        has_value = ~np.isnan(self._columns[place][positions])
        return positions[has_value], owners[has_value]


@dataclass
class Trace:
    """A column's values in order, without its blanks. Step `n` leads from value `n` to the next."""

    stretch: Stretch
    place: int  # among the stretch's columns
    reading: Reading
    moments: Ints
    values: Floats
    series: Ints
    times: Floats

    @classmethod
    def of(cls, stretch: Stretch, place: int, reading: Reading) -> "Trace":
        values = stretch.values(place)
        moments = np.flatnonzero(~np.isnan(values))
        own = slice(None) if len(moments) == len(values) else moments
        series, times = stretch.series[own], stretch.times[own]
        return cls(stretch, place, reading, moments, values[own], series, times)

    @cached_property
    def steps(self) -> Floats:
        """NaN between two series."""
        steps = self.between(self.values[:-1], self.values[1:])
        steps[np.abs(steps) <= _ROUNDING * np.abs(self.values[1:])] = 0
        steps[self.series[1:] != self.series[:-1]] = np.nan
        return steps

    @cached_property
    def usual_steps(self) -> Floats:
        """For each series. One that mostly stands still moves by less than its last digit."""
        moving = np.sqrt(np.mean(self.steps != 0)).clip(min=1 / 2)
        return np.asarray(moving * _typical(np.abs(self.steps), self.series, self.reading.step))

    def between(self, these: Floats, those: Floats) -> Floats:
        """The short way round, for an angle."""
        if circle := self.reading.circle:
            return (those - these + circle / 2) % circle - circle / 2
        return those - these


def around(series: Ints, items: np.ndarray, anchors: Ints, places: Ints) -> Floats:
    """The items at a row of places for each anchor, and NaN for those outside its series."""
    inside = places.clip(0, len(items) - 1)
    is_own = (inside == places) & (series[inside] == series[anchors, None])
    return np.where(is_own, items[inside], np.nan)


def beside(series: Ints, items: np.ndarray, anchors: Ints, count: int = NEARBY) -> Floats:
    """So many items on each side of each anchor."""
    offsets = np.delete(np.arange(-count, count + 1), count)
    return around(series, items, anchors, anchors[:, None] + offsets)


def quantiles(windows: Floats, share: float) -> Floats:
    """Of each row's numbers. NumPy's own is slow where there are NaNs."""
    counts = np.count_nonzero(~np.isnan(windows), axis=1)
    places = (share * (counts - 1)).round().astype(np.intp).clip(0)
    return np.asarray(np.sort(windows, axis=1)[np.arange(len(windows)), places])


def _typical(sizes: Floats, series: Ints, prior: float = 0.0) -> Floats:
    """Each series' geometric mean of the positive sizes, which a few wild ones hardly move.

    The `prior` counts as one more size, for the sake of a short series.
    """
    own, count = sizes > 0, int(series[-1]) + 1
    owners, weight = series[:-1][own], 1 if prior else _ROUNDING
    logs = np.bincount(owners, np.log(sizes[own]), count) + weight * np.log(prior or 1)
    return np.asarray(np.exp(logs / (np.bincount(owners, minlength=count) + weight)))
