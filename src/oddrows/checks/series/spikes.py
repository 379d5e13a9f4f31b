"""A few values that leave their series by a jump, and come back by another."""

import numpy as np

from oddrows.checks.series.trace import NO_EVENTS, Events, Trace, around, quantiles
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.time_spelling import DAY

#: In usual steps.
LEAST_LIMIT = 12.0
_LONGEST, _SIDE, _NEARBY, _FEWEST_STEPS = 6, 7, 12, 6
# A column is bursty if this share of its values nearly make a spike, or this share do.
_NEAR_MISSES, _MOST_SPIKES = 0.001, 0.03
_GAP = 3.0  # between the sizes of a column's own bursts and that of an error
_PERIODS = np.array([1 / 24, 1, 7, 30.5, 365]) * DAY
_MOST_FALLS, _FEWEST_RISES = 0.01, 50


def find_spikes(trace: Trace, limit: float) -> Events:
    """Sizes are in the usual steps of each one's surroundings."""
    steps, series = trace.steps, trace.series
    is_jump = np.abs(steps) > limit * trace.usual_steps[series[:-1]]
    jumps, found = np.flatnonzero(is_jump), [NO_EVENTS]
    for length in range(1, _LONGEST + 1):
        outs = jumps[jumps + length < len(steps)]
        backs = outs + length
        is_pair = is_jump[backs] & ((steps[outs] > 0) != (steps[backs] > 0))
        if len(outs := outs[is_pair & (series[outs] == series[backs])]):
            found.append(_measured(trace, outs, length))
    events = Events(*map(np.concatenate, zip(*found, strict=True)))
    is_rest = np.isin(trace.values[events.firsts], trace.reading.rests)
    return events.only((events.sizes > limit) & ~is_rest)


def spike_limit(trace: Trace, has_dates: bool) -> float:
    """Where bursts come in every size, or by the calendar, an error must lie well past them."""
    events = find_spikes(trace, LEAST_LIMIT / 2)
    sizes, count = np.sort(events.sizes), len(trace.values)
    near_misses, limit = np.count_nonzero(sizes <= LEAST_LIMIT), LEAST_LIMIT
    if len(sizes) > max(_MOST_SPIKES * count, 4):
        limit = max(limit, _GAP * float(sizes[len(sizes) * 3 // 4]))
    if has_dates and len(recurring := _recurring(trace, events)):
        limit = max(limit, _GAP * float(np.median(recurring)))
    if near_misses > max(_NEAR_MISSES * count, 2):
        is_last = np.append(sizes[1:] > _GAP * sizes[:-1], True)
        limit = max(limit, _GAP * float(sizes[is_last][0]))
    return limit


def direction_of(trace: Trace) -> int:
    rises, falls = np.count_nonzero(trace.steps > 0), np.count_nonzero(trace.steps < 0)
    if max(rises, falls) < _FEWEST_RISES or min(rises, falls) > _MOST_FALLS * max(rises, falls) + 1:
        return 0
    return 1 if rises > falls else -1


def find_setbacks(trace: Trace) -> Events:
    """Single values without which a reading that only rises would not fall. A reset lasts."""
    sign, series = trace.reading.direction, trace.series
    falls = np.flatnonzero(sign * trace.steps < 0)
    window = around(series, trace.values, falls, falls[:, None] + np.arange(-1, 3))
    before, high, low, after = sign * window.T
    is_low, is_high = after >= high, low >= before
    # Where either would do, blame the one that is further from the line through the outer two.
    is_low &= ~is_high | (2 * after + before - 3 * low >= 3 * high - 2 * before - after)
    places, usuals = falls + is_low, trace.usual_steps[series[falls]]
    # Growth that slows may pass just below zero. A meter, which can stand still, may not.
    is_clear = (high - low > usuals / 2) | (np.mean(trace.steps == 0) > 0.05)
    events = Events(places, places + 1, (high - low) / usuals, usuals)
    return events.only((is_low | is_high) & is_clear & (after >= before))


def _measured(trace: Trace, outs: Ints, length: int) -> Events:
    values, series, times = trace.values, trace.series, trace.times
    returns, sign = outs + length + 1, np.sign(trace.steps[outs])

    def heights(places: Ints) -> Floats:
        own = around(series, values, outs, places)
        return np.asarray(sign[:, None] * trace.between(values[outs, None], own))

    side, nearby = np.arange(_SIDE), np.arange(_NEARBY)
    before, after = heights(outs[:, None] - side), heights(returns[:, None] + side)
    # The medians keep the sound values between two spikes from making a third.
    level = np.max([before[:, 0], after[:, 0], quantiles(before, 0.5), quantiles(after, 0.5)], 0)
    height = heights(outs[:, None] + 1 + np.arange(length)).min(axis=1) - level
    places = np.hstack([outs[:, None] - 1 - nearby, returns[:, None] + nearby])
    steps = np.abs(around(series, trace.steps, outs, places))
    usuals = np.maximum(quantiles(steps, 0.75), trace.usual_steps[series[outs]])
    # A series wanders further in a longer wait.
    waits = np.maximum(times[outs + 1] - times[outs], times[returns] - times[returns - 1])
    usuals *= np.sqrt(np.maximum(waits / trace.stretch.beats[series[outs]], 1))
    is_known = np.count_nonzero(steps >= 0, axis=1) >= _FEWEST_STEPS
    events = Events(outs + 1, returns, height / usuals, usuals)
    return events.only(is_known & (np.abs(after[:, 0]) < height))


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
