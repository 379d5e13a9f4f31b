"""The last value of a series, which has no later one to show that it came back."""

import numpy as np

from oddrows.checks.series.trace import NEARBY, Events, Trace, around, quantiles


def find_last_jumps(trace: Trace, limit: float) -> Events:
    """Sizes are in the greatest of the steps just before, so that a weekly leap is none."""
    series, steps = trace.series, trace.steps
    outs = np.flatnonzero(np.append(series[1:] != series[:-1], True)[1:])
    outs = outs[np.abs(steps[outs]) > limit * trace.usual_steps[series[outs]]]
    if not len(outs):
        return Events(outs, outs, np.empty(0), np.empty(0))
    earlier = np.abs(around(series, steps, outs, outs[:, None] - 1 - np.arange(NEARBY)))
    usuals = np.maximum(quantiles(earlier, 1.0), trace.usual_steps[series[outs]])
    # A total grows with the wait, and any other series wanders with its root.
    waits = (trace.times[outs + 1] - trace.times[outs]) / trace.stretch.beats[series[outs]]
    usuals *= np.maximum(waits, 1) ** (1 if trace.reading.direction else 1 / 2)
    events = Events(outs + 1, outs + 2, np.abs(steps[outs]) / usuals, usuals)
    is_rest = np.isin(trace.values[outs + 1], trace.reading.rests)
    return events.only((events.sizes > limit) & ~is_rest)
