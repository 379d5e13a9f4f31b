"""A reading that only rises, as a meter does, or only falls, and that turns back for one row."""

import numpy as np

from oddrows.checks.series.trace import OUTER_SHARE, Events, Trace, around
from oddrows.rules.counts import lead


def direction_odds(trace: Trace) -> float:
    """The odds of a value that turns back. They are negative for a reading that only falls.

    They are 0 if turns are no rarer than a column's outer values.
    """
    rises, falls = np.count_nonzero(trace.steps > 0), np.count_nonzero(trace.steps < 0)
    odds = float(lead(max(rises, falls), min(rises, falls))) * OUTER_SHARE
    return float(np.sign(rises - falls)) * odds if odds > 1 / 2 else 0.0


def find_turns(trace: Trace) -> Events:
    """Single values without which a reading that only rises would not fall. A reset lasts."""
    sign, series = np.sign(trace.reading.direction), trace.series
    falls = np.flatnonzero(sign * trace.steps < 0)
    window = around(series, trace.values, falls, falls[:, None] + np.arange(-1, 3))
    before, high, low, after = sign * window.T
    is_low, is_high = after >= high, low >= before
    # Where either would do, blame the one that is further from the line through the outer two.
    is_low &= ~is_high | (2 * after + before - 3 * low >= 3 * high - 2 * before - after)
    places, usuals = falls + is_low, trace.usual_steps[series[falls]]
    # Growth that slows may pass just below zero. A meter, which can stand still, may not.
    is_clear = (high - low > usuals / 2) | (np.mean(trace.steps == 0) > OUTER_SHARE)
    events = Events(places, places + 1, (high - low) / usuals, usuals)
    return events.only((is_low | is_high) & is_clear & (after >= before))
