"""A wait for the next row that is far longer than the usual one."""

import numpy as np

from oddrows.checks.series.trace import Events, Stretch, around, quantiles

_TIMES_LONGER, _PAST_ROUTINE, _NEARBY = 5, 2.5, 10
_FEWEST_WAITS, _STEADY, _ALIKE = 20, 0.5, 1.15
# Nights and weekends are waits of one length that recur, and take up this share of all the time.
_ROUTINE_SHARE, _FEWEST_ROUTINE = 0.1, 3


def is_steady(stretch: Stretch) -> bool:
    """Whether most waits are like the one before. Events come when they will, and have no gaps."""
    ratios = stretch.waits[1:] / stretch.waits[:-1]
    ratios = ratios[ratios > 0]
    is_alike = (ratios < _ALIKE) & (ratios > 1 / _ALIKE)
    return len(ratios) >= _FEWEST_WAITS and bool(is_alike.mean() > _STEADY)


def wait_limit(stretch: Stretch) -> float:
    """Past the longest wait that is routine."""
    waits = np.sort(stretch.waits[stretch.waits > 0])
    totals, lasts = np.append(0, np.cumsum(waits)), np.searchsorted(waits, _ALIKE * waits, "right")
    is_routine = lasts - np.arange(len(waits)) >= _FEWEST_ROUTINE
    is_routine &= totals[lasts] - totals[:-1] >= _ROUTINE_SHARE * totals[-1]
    common = waits[-max(len(waits) // 100, _FEWEST_ROUTINE) - 1]
    return _PAST_ROUTINE * float(waits[is_routine].max(initial=common))


def find_pauses(stretch: Stretch, limit: float) -> Events:
    """Each event is the moment after one. A series may have a slower beat than the others."""
    waits, nearby = stretch.waits, np.arange(1, _NEARBY + 1)
    places = np.flatnonzero(waits > limit)
    sides = (
        around(stretch.series, waits, places, places[:, None] + one) for one in (-nearby, nearby)
    )
    usuals = np.fmax(*(quantiles(one, 0.5) for one in sides))
    events = Events(places + 1, places + 2, waits[places], usuals)
    return events.only(waits[places] > _TIMES_LONGER * usuals)
