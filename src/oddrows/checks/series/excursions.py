"""A flood or a heat wave is far from the other rows, but its neighbours in time vouch for it."""

import numpy as np

from oddrows.checks.series.trace import Trace
from oddrows.runtime.arrays import Flags, Floats, Ints


def gradual(trace: Trace) -> Ints:
    """The values far outside the bulk that the series reaches, or leaves, by degrees.

    A flood may come at once and then ebb. A wrong unit or a loose wire comes and goes by a jump.
    """
    low, high = trace.reading.low, trace.reading.high
    offsets = trace.values - (low + high) / 2
    places = np.flatnonzero(np.abs(offsets) > high - low)
    if not len(places):
        return places
    # Nothing leads to the start of a series, or away from its end.
    steps = np.pad(np.abs(trace.steps), 1, constant_values=np.nan)
    steps[np.isnan(steps)] = np.inf
    is_first = (np.diff(places, prepend=-2) > 1) | np.isinf(steps[places])
    excursions, heights = np.cumsum(is_first) - 1, np.abs(offsets[places])
    is_reached = _by_degrees(excursions, steps[places], heights)
    is_left = _by_degrees(-excursions[::-1], steps[places + 1][::-1], heights[::-1])[::-1]
    borne_out = np.where(is_reached | is_left, heights, 0)
    peaks = np.maximum.reduceat(borne_out, np.flatnonzero(is_first))
    return np.asarray(places[heights <= peaks[excursions]])


def _by_degrees(excursions: Ints, steps: Floats, heights: Floats) -> Flags:
    """Whether no step of its excursion so far covers half of the way to each value."""
    # NumPy orders complex numbers by one part and then by the other.
    pairs = excursions.astype(complex)
    pairs.imag = steps
    return np.asarray(np.maximum.accumulate(pairs).imag < heights / 2)
