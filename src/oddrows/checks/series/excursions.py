"""A flood or a heat wave is far from the other rows, but its neighbours in time vouch for it."""

import numpy as np

from oddrows.checks.series.trace import Trace
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Proposal
from oddrows.runtime.arrays import Flags, Ints

#: The findings that have nothing against a cell but its distance from what is usual.
DOUBTS = "extreme", "inconsistent"
_SHORTEST, _SIDE = 3, 7
# No step may cover more than this share of the way out or back, and most steps must move.
_STEEPEST, _MOVING = 0.5, 0.5


def is_doubt(hits: Proposal) -> bool:
    return hits.kind in DOUBTS and hits.action == Action.REVIEW


def doubted_columns(found: list[Proposal], names: list[str]) -> list[str]:
    counts = dict.fromkeys(names, 0)
    for one in filter(is_doubt, found):
        if one.column in counts:
            counts[one.column] += len(one.rows)
    return [name for name, count in counts.items() if count >= _SHORTEST]


def gradual(trace: Trace, is_doubted: Flags) -> Ints:
    """The doubted values that the series reaches, or leaves, by degrees.

    A flood may come at once and then ebb. A wrong unit or a loose wire comes and goes by a jump.
    """
    series, found = trace.series, [np.empty(0, np.intp)]
    places = np.flatnonzero(is_doubted)
    is_first = (np.diff(places, prepend=-2) > 1) | (np.diff(series[places], prepend=-1) != 0)
    firsts = places[is_first]
    lengths = np.diff(np.flatnonzero(is_first), append=len(places))
    for first, length in np.column_stack([firsts, lengths])[lengths >= _SHORTEST].tolist():
        start, stop = np.searchsorted(series, [series[first], series[first] + 1])
        start, stop = max(start, first - _SIDE), min(stop, first + length + _SIDE)
        values, own = trace.values[start:stop], slice(first - start, first - start + length)
        if np.mean(np.diff(values[own]) != 0) <= _MOVING:
            continue
        peak = own.start + int(np.abs(values[own] - (values[0] + values[-1]) / 2).argmax())
        sides = []
        if own.start > 0:
            sides.append(values[: peak + 1])
        if own.stop < len(values):
            sides.append(values[peak:])
        height = float(np.ptp(values))
        if any(
            np.abs(np.diff(side)).max() < _STEEPEST * np.ptp(side) and np.ptp(side) > height / 2
            for side in sides
        ):
            found.append(np.arange(first, first + length))
    return np.concatenate(found)
