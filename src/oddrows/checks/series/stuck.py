"""One value for far longer than the column's other runs."""

import math

import numpy as np

from oddrows.checks.series.spikes import LEAST_LIMIT
from oddrows.checks.series.trace import Events, Trace, around, quantiles
from oddrows.runtime.arrays import Floats, Ints

_SHORTEST, _TIMES_LONGER = 12, 4
# A column that stands still more than this is a setting, a price or a rate.
_MOST_STILL = 0.8
_NEARBY_RUNS, _FEWEST_RUNS = 20, 20
# Its range is read from one run in so many, far enough on each side to span any daily cycle.
_RANGE_RUNS, _RANGE_STRIDE = 100, 10
# A resting value has this share of the rows, in at least this many runs.
_REST_SHARE, _FEWEST_RESTS = 0.03, 5


def runs_of(trace: Trace) -> tuple[Ints, Ints]:
    """Where each run of one value starts, and its length."""
    firsts = np.flatnonzero(np.append(True, trace.steps != 0))
    return firsts, np.diff(firsts, append=len(trace.values))


def resting_values(trace: Trace) -> list[float]:
    """A floor or a ceiling that the column often sits at, such as no sun or an idle machine."""
    values, trim = np.sort(trace.values), len(trace.values) // 100
    starts = trace.values[runs_of(trace)[0]]
    return [
        end
        for end in sorted({float(values[trim]), float(values[-1 - trim])})
        if np.count_nonzero(values == end) > _REST_SHARE * len(values)
        and np.count_nonzero(starts == end) >= _FEWEST_RESTS
    ]


def run_limit(trace: Trace) -> int | None:
    firsts, lengths = runs_of(trace)
    lengths = np.sort(lengths[~np.isin(trace.values[firsts], trace.reading.rests)])
    if len(lengths) < _FEWEST_RUNS or trace.reading.direction:
        return None
    lengths = lengths[: -max(len(lengths) // 200, 3)]  # the longest may be the faults
    if (still := 1 - len(lengths) / lengths.sum()) > _MOST_STILL:
        return None
    # The longest run to expect, if each step were a toss of a coin.
    by_chance = math.log(len(trace.values)) / -math.log(still) if still else 0
    return int(max(_SHORTEST, _TIMES_LONGER * lengths[-1], 2 * by_chance))


def find_stuck(trace: Trace, limit: int) -> Events:
    """A run's first value may be right, and is not part of its event."""
    firsts, lengths = runs_of(trace)
    runs = np.flatnonzero(lengths >= limit)
    runs = runs[~np.isin(trace.values[firsts[runs]], trace.reading.rests)]
    series, values = trace.series[firsts], trace.values[firsts]

    def beside(items: np.ndarray, reach: int, stride: int = 1) -> Floats:
        offsets = stride * np.delete(np.arange(-reach, reach + 1), reach)
        return around(series, items, runs, runs[:, None] + offsets)

    nearby = beside(lengths, _NEARBY_RUNS)
    usuals = quantiles(nearby, 0.9)
    is_long = lengths[runs] >= 2 * _TIMES_LONGER * usuals
    is_long &= np.count_nonzero(nearby > 0, axis=1) >= _NEARBY_RUNS // 2
    # A value that hardly any other passes, reached by ordinary steps, is a floor or a ceiling.
    step = trace.usual_steps[series[runs]]
    offsets = beside(values, _RANGE_RUNS, _RANGE_STRIDE) - values[runs, None]
    is_end = (quantiles(offsets, 0.02) >= -step) | (quantiles(offsets, 0.98) <= step)
    is_end &= np.fmin.reduce(np.abs(beside(values, 1) - values[runs, None]), 1) < LEAST_LIMIT * step
    firsts, lengths = firsts[runs], lengths[runs]
    events = Events(firsts + 1, firsts + lengths, lengths.astype(np.float64), usuals)
    return events.only(is_long & ~is_end)
