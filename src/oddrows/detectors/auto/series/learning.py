"""What is usual for each column along its series."""

import numpy as np

from oddrows.detectors.auto.series.order import SMOOTH, is_clock, partners, usual_size
from oddrows.detectors.auto.series.spikes import direction_of, spike_limit
from oddrows.detectors.auto.series.stuck import resting_values, run_limit
from oddrows.detectors.auto.series.trace import Reading, Stretch, Trace
from oddrows.runtime.arrays import Floats
from oddrows.tables.sampling import evenly

_FEWEST_MOVES, _GLANCED_ROWS = 10, 4000
_RISING = 0.9


def learn_readings(
    stretch: Stretch, names: list[str], is_steady: bool, has_dates: bool
) -> list[Reading]:
    """Those that have something to test."""
    glance = evenly(len(stretch.times), _GLANCED_ROWS)
    others, found = partners(stretch.series)[glance], []
    for place, name in enumerate(names):
        values = stretch.values(place)
        trace = Trace.of(stretch, place, Reading(name, 0.0, _circle(values[glance]), []))
        moves = np.abs(trace.steps[np.abs(trace.steps) > 0])
        if len(moves) < _FEWEST_MOVES or is_clock(values[glance], trace.steps):
            continue
        trace.reading = trace.reading._replace(
            step=float(np.median(moves[evenly(len(moves), _GLANCED_ROWS)])),
            rests=resting_values(trace),
            direction=direction_of(trace),
        )
        # Whole numbers that rise with each event, or by a fixed step, are ids and not a meter.
        is_rising = np.count_nonzero(trace.steps > 0) > _RISING * len(moves)
        is_whole = is_rising and not np.any(values[glance] % 1 > 0)
        if is_whole and (not is_steady or np.mean(moves == trace.reading.step) > _RISING):
            continue
        near = usual_size(trace.steps[evenly(len(trace.steps), _GLANCED_ROWS)])
        is_smooth = near < SMOOTH * usual_size(trace.between(values[glance], values[others]))
        reading = trace.reading._replace(
            spike_limit=spike_limit(trace, has_dates) if is_smooth else None,
            run_limit=run_limit(trace) if is_smooth or is_steady else None,
        )
        if reading.spike_limit or reading.run_limit:
            found.append(reading)
    return found


def _circle(values: Floats) -> float:
    """360 for degrees that go all the way round."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_round = any(
        start <= low < start + 15 < start + 345 < high <= start + 360 for start in (0, -180)
    )
    return 360.0 if is_round else 0.0
