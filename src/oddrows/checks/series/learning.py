"""What is usual for each column along its series."""

import numpy as np

from oddrows.checks.series.order import GLANCED_ROWS, SMOOTH, is_clock, partners, usual_size
from oddrows.checks.series.spikes import spike_limit
from oddrows.checks.series.stuck import longest_run, resting_values
from oddrows.checks.series.trace import OUTER_SHARE, Reading, Stretch, Trace
from oddrows.checks.series.turns import direction_odds
from oddrows.rules.counts import lead
from oddrows.runtime.arrays import Floats, are_fractions
from oddrows.tables.sampling import evenly


def learn_readings(
    stretch: Stretch, names: list[str], is_steady: bool, has_dates: bool
) -> list[Reading]:
    """Those that have something to test."""
    glance = evenly(len(stretch.times), GLANCED_ROWS)
    others, found = partners(stretch.series)[glance], []
    for place, name in enumerate(names):
        values = stretch.values(place)
        if np.isnan(values[glance]).all():
            continue
        low, high = bulk_of(values[glance])
        trace = Trace.of(stretch, place, Reading(name, low, high, _circle(values[glance])))
        moves = np.abs(trace.steps[np.abs(trace.steps) > 0])
        if lead(len(moves), 0) <= 1 or is_clock(values[glance], trace.steps):
            continue
        trace.reading = trace.reading._replace(
            step=float(np.median(moves[evenly(len(moves), GLANCED_ROWS)])),
            rests=resting_values(trace),
            direction=direction_odds(trace),
        )
        if _numbers_rows(trace, moves, is_steady):
            continue
        near = usual_size(trace.steps[evenly(len(trace.steps), GLANCED_ROWS)])
        is_smooth = near < SMOOTH * usual_size(trace.between(values[glance], values[others]))
        if is_smooth:
            trace.reading = trace.reading._replace(spike_limit=spike_limit(trace, has_dates))
        if is_smooth or is_steady:
            found.append(trace.reading._replace(longest_run=longest_run(trace)))
    return found


def bulk_of(values: Floats) -> list[float]:
    """Where nearly all of the values start and end."""
    ends = np.nanquantile(values, [OUTER_SHARE, 1 - OUTER_SHARE], method="nearest")
    return [float(end) for end in ends]


def _numbers_rows(trace: Trace, moves: Floats, is_steady: bool) -> bool:
    """Whole numbers that rise by a fixed step, or that each event has to itself, are ids."""
    if are_fractions(trace.values).any():
        return False
    if not is_steady:
        distinct = len(np.unique(trace.values))
        return bool(lead(distinct, len(trace.values) - distinct) > 1 / OUTER_SHARE)
    is_fixed = trace.steps == trace.reading.step
    return bool(lead(is_fixed.sum(), len(moves) - is_fixed.sum()) > 1)


def _circle(values: Floats) -> float:
    """360 for degrees that go all the way round."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_inside = (low >= 0 and high <= 360) or (low >= -180 and high <= 180)
    return 360.0 if is_inside and high - low > 360 * (1 - 2 * OUTER_SHARE) else 0.0
