"""Repeats, spikes, runs and gaps, found one row at a time."""

from itertools import groupby, pairwise
from statistics import median


def repeats(rows, key):
    """For each later row with an earlier one's key, whether it is a copy of a whole row."""
    keys, wholes, found = set(), set(), {}
    for number, row in enumerate(rows):
        if row[key] in keys:
            found[number] = row in wholes
        keys.add(row[key])
        wholes.add(row)
    return found


def spikes(values, limit):
    """The places that lie `limit` median steps from the median of their seven."""
    step = median(abs(b - a) for a, b in pairwise(values))
    return [
        place
        for place in range(3, len(values) - 3)
        if abs(values[place] - median(values[place - 3 : place + 4])) > limit * step
    ]


def stuck(values, limit):
    """The places of long runs of one value, but for the first of each."""
    runs = [list(run) for _, run in groupby(range(len(values)), values.__getitem__)]
    return [place for run in runs if len(run) >= limit for place in run[1:]]


def gaps(times, limit):
    """The places after a wait of more than `limit` median waits."""
    waits = [b - a for a, b in pairwise(times)]
    usual = median(waits)
    return [place + 1 for place, wait in enumerate(waits) if wait > limit * usual]
