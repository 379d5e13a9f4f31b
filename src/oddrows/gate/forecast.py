"""Forecast many short series at once, each by the method that has done best on its own past."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, Ints

#: With fewer loads than this, there is no telling how much they differ.
FEWEST_LOADS = 4
# A week of days, a year of months, a day of hours and a year of weeks.
_PERIODS = 7, 12, 24, 52
_LONG, _SHORT, _FEWEST_ERRORS = 13, 3, 5
# A method is preferred to a plainer one only if it is clearly better.
_HANDICAP = 1.15
# Real errors have tails like those of Student's t with this many degrees of freedom.
_MOST_FREEDOM = 12


class Forecast(NamedTuple):
    """Each has an item for each series."""

    expected: Floats
    spread: Floats  # of the past errors
    worst: Floats  # of them, but for one incident
    errors: Ints  # how many there were
    last_error: Floats

    def margins(self, chances: Floats) -> Floats:
        """The errors that sound loads exceed with about these chances."""
        freedom = self.errors.clip(1, _MOST_FREEDOM)
        multiples = np.sqrt(freedom * (chances ** (-2 / freedom) - 1))
        margins = np.maximum(multiples * self.spread, self.worst)
        return np.where(self.errors >= FEWEST_LOADS - 1, margins, np.inf)


class _Method(NamedTuple):
    guesses: Floats  # for each load but the first, and then for the next
    handicap: float = 1.0
    wanders: bool = False  # whether its error grows with the time since the last load


def forecast(past: Floats, times: Ints) -> Forecast:
    """`past` has a row for each load. `times` counts steps, for those and for the next."""
    methods = list(_methods(_filled(past), times))
    guesses = np.array([one.guesses for one in methods])
    errors = past[1:] - guesses[:, :-1]
    counts = np.count_nonzero(~np.isnan(errors), axis=1)
    sizes = np.nan_to_num(np.abs(errors))
    # One incident must not widen the margins for good, so the largest errors count as the next.
    excused = np.minimum(counts // 20 + 1, np.maximum(counts - _SHORT, 0)).clip(max=2)
    worst = np.take_along_axis(-np.sort(-sizes, axis=1), excused[:, None], 1)
    # They still tell a little against a method, so that a rare but regular peak is learned.
    losses = sizes.sum(axis=1) / 10
    sizes = np.minimum(sizes, worst)
    losses = (losses + sizes.sum(axis=1)) / counts.clip(1) * [[one.handicap] for one in methods]
    losses[1:][counts[1:] < np.minimum(counts[0], _FEWEST_ERRORS)] = np.inf
    best = losses.argmin(axis=0), np.arange(past.shape[1])
    spread = np.sqrt((sizes**2).sum(axis=1) / counts.clip(1))[best]
    missed = (times[-1] - times[-2]) / np.diff(times[:-1]).max()
    growth = np.where(np.array([one.wanders for one in methods])[best[0]], max(missed, 1) ** 0.5, 1)
    last = np.nan_to_num(errors[:, -1][best])
    return Forecast(guesses[:, -1][best], spread * growth, worst[:, 0][best], counts[best], last)


def _methods(past: Floats, times: Ints) -> Iterator[_Method]:
    """The plainest come first, and win ties."""
    yield _Method(level := _medians(past, _LONG))
    yield _Method(_medians(past, _SHORT), wanders=True)
    yield _Method(past, _HANDICAP, wanders=True)
    steps = np.diff(times)[:, None]
    slopes = _medians(np.diff(past, axis=0) / steps[:-1], _LONG)
    trend = np.vstack([np.full_like(past[:1], np.nan), past[1:] + slopes * steps[1:]])
    yield _Method(trend, _HANDICAP, wanders=True)
    for period in _PERIODS:
        if (seasonal := _same_season(past, level, times % period)) is not None:
            yield _Method(seasonal, _HANDICAP)
            changes = _medians(np.nan_to_num(past[1:] - seasonal[:-1]), _SHORT)
            moved = np.vstack([seasonal[:1], seasonal[1:] + changes])
            yield _Method(moved, _HANDICAP**2, wanders=True)


def _medians(series: Floats, most: int) -> Floats:
    """Of each row and those just before it."""
    rows = np.arange(len(series))[:, None]
    return _median_of(series, rows - np.arange(most) % (rows + 1))


def _same_season(past: Floats, level: Floats, seasons: Ints) -> Floats | None:
    """The median of the last few loads of each load's season. None if the next has none."""
    earlier = [np.flatnonzero(seasons[:at] == seasons[at])[::-1] for at in range(1, len(seasons))]
    is_known = np.array([len(one) > 0 for one in earlier])
    if not is_known[-1] or is_known.sum() <= _FEWEST_ERRORS:
        return None
    # Between two loads that differ, the usual level decides.
    rows = [[*one, len(past) + at] if len(one) == 2 else one for at, one in enumerate(earlier)]
    guesses = _median_of(
        np.vstack([past, level]), np.array([np.resize(one, _SHORT) for one in rows])
    )
    return np.where(is_known[:, None], guesses, np.nan)


def _median_of(series: Floats, rows: Ints) -> Floats:
    """`rows` has an odd number of columns."""
    return np.asarray(np.sort(series[rows], axis=1)[:, rows.shape[1] // 2])


def _filled(past: Floats) -> Floats:
    """What was not measured takes the value before it, or else the first that there is."""
    is_known = ~np.isnan(past)
    rows = np.where(is_known, np.arange(len(past))[:, None], is_known.argmax(axis=0))
    return np.take_along_axis(past, np.maximum.accumulate(rows, axis=0), 0)
