"""A wait for the next row that is far longer than the usual one."""

import numpy as np

from oddrows.checks.series.trace import GAP, NEARBY, OUTER_SHARE, Events, Stretch, around, quantiles
from oddrows.rules.counts import lead

_TIMES_LONGER, _ALIKE = 5, 1.15
# Nights and weekends are waits of one length that recur, and take up this share of all the time.
_ROUTINE_SHARE = 0.1


def is_steady(stretch: Stretch) -> bool:
    """Whether most waits are like the one before. Events come when they will, and have no gaps."""
    ratios = stretch.waits[1:] / stretch.waits[:-1]
    ratios = ratios[ratios > 0]
    is_alike = (ratios < _ALIKE) & (ratios > 1 / _ALIKE)
    return bool(lead(is_alike.sum(), (~is_alike).sum()) > 1)


def wait_limit(stretch: Stretch) -> float:
    """Past the longest wait that is routine."""
    waits = np.sort(stretch.waits[stretch.waits > 0])
    totals, lasts = np.append(0, np.cumsum(waits)), np.searchsorted(waits, _ALIKE * waits, "right")
    is_routine = lasts - np.arange(len(waits)) > 2
    is_routine &= totals[lasts] - totals[:-1] >= _ROUTINE_SHARE * totals[-1]
    return GAP * float(waits[is_routine].max(initial=np.quantile(waits, 1 - OUTER_SHARE)))


def find_pauses(stretch: Stretch, limit: float) -> Events:
    """Each event is the moment after one. A series may have a slower beat than the others."""
    waits, nearby = stretch.waits, np.arange(1, NEARBY + 1)
    places = np.flatnonzero(waits > limit)
    before = around(stretch.series, waits, places, places[:, None] - nearby)
    after = around(stretch.series, waits, places, places[:, None] + nearby)
    usuals = np.fmax(quantiles(before, 0.5), quantiles(after, 0.5))
    events = Events(places + 1, places + 2, waits[places], usuals)
    return events.only(waits[places] > _TIMES_LONGER * usuals)
