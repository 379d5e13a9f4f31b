"""One value for far longer than the column's other runs."""

import numpy as np

from oddrows.checks.series.spikes import LEAST_LIMIT
from oddrows.checks.series.trace import Events, Trace, beside, quantiles
from oddrows.checks.tails import reach
from oddrows.rules.counts import lead
from oddrows.runtime.arrays import Ints


def runs_of(trace: Trace) -> tuple[Ints, Ints]:
    """Where each run of one value starts, and its length."""
    firsts = np.flatnonzero(np.append(True, trace.steps != 0))
    return firsts, np.diff(firsts, append=len(trace.values))


def resting_values(trace: Trace) -> list[float]:
    """A floor or a ceiling that the column keeps coming to, such as no sun or an idle machine."""
    starts, rests = trace.values[runs_of(trace)[0]], set()
    for end, is_past in (trace.reading.low, np.less), (trace.reading.high, np.greater):
        there, past = np.sum(trace.values == end), np.sum(is_past(trace.values, end))
        if lead(there, past) > 1 and lead(np.sum(starts == end), 0) > 1:
            rests.add(end)
    return sorted(rests)


def longest_run(trace: Trace) -> int | None:
    """The longest that is not past a gap in the runs' lengths. A meter may stand still at will."""
    firsts, lengths = runs_of(trace)
    lengths = np.sort(lengths[~np.isin(trace.values[firsts], trace.reading.rests)])
    if not len(lengths) or trace.reading.direction:
        return None
    longest = int(lengths[lengths <= sum(reach(lengths.astype(float)))][-1])
    # A logger may freeze now and then. If all readings keep resting together, they await news.
    events = find_stuck(trace, longest)
    if len(events.sizes) and trace.stretch.width > 1:
        starts, ends = trace.stretch.changes[trace.moments[[events.firsts, events.lasts - 1]]]
        if lead(np.sum(starts == ends), 0) > 1:
            return int(events.sizes[starts == ends].max())
    return longest


def find_stuck(trace: Trace, longest: int) -> Events:
    """A run's first value may be right, and is not part of its event."""
    firsts, lengths = runs_of(trace)
    series, values = trace.series[firsts], trace.values[firsts]
    runs = np.flatnonzero(lengths > longest)
    runs = runs[lead(lengths[runs], longest) > 1]
    runs = runs[~np.isin(values[runs], trace.reading.rests)]
    # An outer value that none nearby passes, with ordinary steps to it, is a floor or a ceiling.
    is_end = (values[runs] <= trace.reading.low) | (values[runs] >= trace.reading.high)
    offsets = beside(series, values, runs) - values[runs, None]
    is_end &= (quantiles(offsets, 0) > 0) | (quantiles(offsets, 1) < 0)
    steps = np.abs(beside(series, values, runs, 1) - values[runs, None])
    is_end &= quantiles(steps, 1) < LEAST_LIMIT * trace.usual_steps[series[runs]]
    firsts, lengths = firsts[runs], lengths[runs]
    usuals = np.full(len(runs), longest, np.float64)
    events = Events(firsts + 1, firsts + lengths, lengths.astype(np.float64), usuals)
    return events.only(~is_end)
