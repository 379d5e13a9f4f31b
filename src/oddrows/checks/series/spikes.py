"""A few values that leave their series by a jump, and come back by another."""

import numpy as np

from oddrows.checks.series.trace import GAP, NEARBY, Events, Trace, around, quantiles
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.time_spelling import DAY

#: In usual steps.
LEAST_LIMIT = 10.0
_LONGEST = 6
# A column is bursty if this share of its values nearly make a spike.
_NEAR_MISSES = 0.001
_PERIODS = np.array([1 / 24, 1, 7, 30.5, 365]) * DAY


def find_spikes(trace: Trace, limit: float) -> Events:
    """Sizes are in the usual steps of each one's surroundings."""
    steps, series = trace.steps, trace.series
    is_jump = np.abs(steps) > limit * trace.usual_steps[series[:-1]]
    jumps = np.flatnonzero(is_jump)
    outs = np.repeat(jumps, _LONGEST)
    backs = (jumps[:, None] + 1 + np.arange(_LONGEST)).ravel()
    outs, backs = outs[backs < len(steps)], backs[backs < len(steps)]
    is_pair = is_jump[backs] & ((steps[outs] > 0) != (steps[backs] > 0))
    is_pair &= series[outs] == series[backs]
    # The shortest come first, since a value belongs to the first event that covers it.
    order = np.argsort((backs - outs)[is_pair], kind="stable")
    events = _measured(trace, outs[is_pair][order], backs[is_pair][order])
    is_rest = np.isin(trace.values[events.firsts], trace.reading.rests)
    return events.only((events.sizes > limit) & ~is_rest)


def spike_limit(trace: Trace, has_dates: bool) -> float:
    """Where bursts come in every size, or by the calendar, an error must lie well past them."""
    events = find_spikes(trace, LEAST_LIMIT / 2)
    sizes, count = np.sort(events.sizes), len(trace.values)
    near_misses, limit = np.count_nonzero(sizes <= LEAST_LIMIT), LEAST_LIMIT
    if has_dates and len(recurring := _recurring(trace, events)):
        limit = max(limit, GAP * float(np.median(recurring)))
    if near_misses > max(_NEAR_MISSES * count, 2):
        is_last = np.append(sizes[1:] > GAP * sizes[:-1], True)
        limit = max(limit, GAP * float(sizes[is_last][0]))
    return limit


def _measured(trace: Trace, outs: Ints, backs: Ints) -> Events:
    values, series, times = trace.values, trace.series, trace.times
    returns, sign = backs + 1, np.sign(trace.steps[outs])

    def heights(places: Ints) -> Floats:
        own = around(series, values, outs, places)
        return np.asarray(sign[:, None] * trace.between(values[outs, None], own))

    side, nearby = np.arange(_LONGEST + 1), np.arange(NEARBY)
    before, after = heights(outs[:, None] - side), heights(returns[:, None] + side)
    # The medians keep the sound values between two spikes from making a third.
    level = np.max([before[:, 0], after[:, 0], quantiles(before, 0.5), quantiles(after, 0.5)], 0)
    within = np.minimum(outs[:, None] + 1 + np.arange(_LONGEST), backs[:, None])
    height = heights(within).min(axis=1) - level
    places = np.hstack([outs[:, None] - 1 - nearby, returns[:, None] + nearby])
    steps = np.abs(around(series, trace.steps, outs, places))
    usuals = np.maximum(quantiles(steps, 0.75), trace.usual_steps[series[outs]])
    # A series wanders further in a longer wait.
    waits = np.maximum(times[outs + 1] - times[outs], times[returns] - times[returns - 1])
    usuals *= np.sqrt(np.maximum(waits / trace.stretch.beats[series[outs]], 1))
    events = Events(outs + 1, returns, height / usuals, usuals)
    return events.only(np.abs(after[:, 0]) < height)


def _recurring(trace: Trace, events: Events) -> Floats:
    """The sizes of the events that have another an hour, a day, a week, a month or a year later."""
    series = trace.series[events.firsts]
    marks = series + 1j * trace.times[events.firsts]
    ordered = np.sort(marks)
    for period in _PERIODS:
        low, high = (np.searchsorted(ordered, marks + 1j * period * one) for one in (0.98, 1.02))
        if np.count_nonzero(has_next := high > low) >= max(len(marks) / 3, 2):
            return np.asarray(events.sizes[has_next])
    return np.empty(0)
