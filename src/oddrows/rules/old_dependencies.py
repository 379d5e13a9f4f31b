"""Learn which value each key decides, as a postcode does its town.

Under a firm dependency the minority is wrong. Under a loose one, where several sources report on
the same things, a minority is only in dispute.
"""

from collections import Counter
from typing import NamedTuple, Self

import numpy as np

from oddrows.rules.leads import Lead, leads
from oddrows.rules.levels import UNKNOWN, Levels
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Ints
from oddrows.tables.schema import Role

# A minority that repeats is a real second value, unless the majority is this many times as common.
REPEATED_LEAD = 100
_FIRM_AGREEMENT, _EXACT_AGREEMENT, _MOST_NOISE = 0.85, 0.95, 0.04
_FEWEST_AGREEING, _LEAST_MAJORITY = 4, 0.7
# How likely it may be that the rows of a key agree by chance.
_MOST_LUCK = 0.04
# Where this share of the keys has a real second value, any minority may be real.
_MOST_SPLIT = 0.005
_LOOSE_CHANCE, _LOOSE_KEYS, _LOOSE_ROWS, _LOOSE_COLUMNS = 0.05, 30, 8, 3
# In a column with more blanks than this, a blank means something.
_MOST_BLANK, _MOST_LOOSE_BLANK = 0.08, 0.5


class Dependency(NamedTuple):
    column: str
    key: str
    keys: Levels
    values: Levels
    # For each key: its value's code, or UNKNOWN if in doubt; and the rows that have it, of all.
    expected: list[int]
    agreeing: list[int]
    totals: list[int]
    chance: float  # that any two rows agree in the column
    is_firm: bool
    fills_blanks: bool
    rows: int  # in the sample


class _Tally(NamedTuple):
    """For each key, its commonest value and the rows of that, of the runner-up and of all."""

    keys: Ints
    values: Ints
    most: Ints
    second: Ints
    totals: Ints

    @classmethod
    def of(cls, sample: Sample, lead: Lead) -> Self:
        keys, (levels, values) = sample.levels(lead.key)[1], sample.levels(lead.column)
        pairs = (keys.astype(np.int64) * levels.size + values)[(keys >= 0) & (values >= 0)]
        pairs, counts = np.unique(pairs, return_counts=True)
        order = np.lexsort((-counts, pairs // levels.size))
        (keys, values), counts = np.divmod(pairs[order], levels.size), counts[order]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        totals, most = np.add.reduceat(counts, firsts), counts[firsts]
        second = np.where(totals > most, counts[np.minimum(firsts + 1, len(counts) - 1)], 0)
        return cls(keys[firsts], values[firsts], most, second, totals)

    def only(self, kept: Flags) -> "_Tally":
        return _Tally(*(one[kept] for one in self))


def learn_dependencies(sample: Sample) -> list[Dependency]:
    firm, loose = [], []
    for own in leads(sample):
        tried = (_firm(sample, one) for one in own if one.agreement >= _FIRM_AGREEMENT)
        if found := next(filter(None, tried), None):
            firm.append(found)
        elif own[0].agreement < _EXACT_AGREEMENT:
            loose += [one for one in own if one.chance < _LOOSE_CHANCE]
    return firm + _disputed(sample, loose)


def _firm(sample: Sample, lead: Lead) -> Dependency | None:
    if not _could_be_key(sample, lead):
        return None
    tally = _Tally.of(sample, lead)
    most, second, totals = tally.most, tally.second, tally.totals
    is_judged = totals > _FEWEST_AGREEING
    # Scattered noise repeats a value by chance. What lies past the runner-up shows how much it is.
    by_chance = 2 * lead.chance * totals * (totals - most - second).sum() / totals.sum()
    has_rival = second > np.maximum(most / REPEATED_LEAD, 1 + 4 * np.sqrt(by_chance))
    has_rival &= 2 * second > totals - most
    is_split = is_judged & (has_rival | (most < _LEAST_MAJORITY * totals))
    is_settled = (most >= _FEWEST_AGREEING) & (lead.chance ** (most - 1.0) < _MOST_LUCK)
    kept = tally.only(is_settled & ~is_split)
    noise = (kept.totals - kept.most).sum()
    # Noise strikes a key twice in one way far less often than once. Real changes do not.
    if is_split.sum() > max(noise / 10, _MOST_SPLIT * is_judged.sum()):
        return None
    if noise > _MOST_NOISE * kept.totals.sum() or len(np.unique(kept.values)) < 2:
        return None
    return None if _is_copy(sample, lead, tally) else _dependency(sample, lead, kept, True)


def _disputed(sample: Sample, loose: list[Lead]) -> list[Dependency]:
    """What the sources report on is seldom blank, and bears on the most columns."""
    counts = Counter(one.key for one in loose)
    if not (keys := [key for key, count in counts.items() if count >= _LOOSE_COLUMNS]):
        return []
    bearing = {key: sum(one.agreement for one in loose if one.key == key) for key in keys}
    key = max(keys, key=lambda key: (np.sum(sample.levels(key)[1] >= 0), bearing[key]))
    found = [*filter(None, (_loose(sample, one) for one in loose if one.key == key))]
    return found if len(found) >= _LOOSE_COLUMNS else []


def _loose(sample: Sample, lead: Lead) -> Dependency | None:
    tally = _Tally.of(sample, lead)
    kept = tally.only(tally.totals >= _LOOSE_ROWS / 2)
    if len(kept.keys) < _LOOSE_KEYS or np.median(tally.totals) < _LOOSE_ROWS:
        return None
    kept = kept._replace(values=np.where(2 * kept.most > kept.totals, kept.values, UNKNOWN))
    return None if _is_copy(sample, lead, tally) else _dependency(sample, lead, kept, False)


def _could_be_key(sample: Sample, lead: Lead) -> bool:
    """A measurement may label things. That it tells a few classes apart is only their nature."""
    numbers = sample.levels(lead.key)[0].numbers
    is_label = len(numbers) >= 10 and all(map(float.is_integer, numbers))
    return sample.schema[lead.key].role != Role.MEASUREMENT or (is_label and lead.chance < 0.25)


def _is_copy(sample: Sample, lead: Lead, tally: _Tally) -> bool:
    """A copy may differ for good reasons, as this year's school does from last year's."""
    keys, values = sample.levels(lead.key)[0], sample.levels(lead.column)[0]
    pairs = zip(tally.keys[:50].tolist(), tally.values[:50].tolist(), strict=True)
    return bool(np.mean([keys.cell(key) == values.cell(value) for key, value in pairs]) > 0.5)


def _dependency(sample: Sample, lead: Lead, tally: _Tally, is_firm: bool) -> Dependency:
    """It holds only the keys and values that it needs."""
    all_keys, (all_values, codes) = sample.levels(lead.key)[0], sample.levels(lead.column)
    # The tally is in the order of the codes, so its numbers come before its words, as they must.
    keys, _ = Levels.of_cells([all_keys.cell(code) for code in tally.keys.tolist()])
    expected, is_known = tally.values.copy(), tally.values >= 0
    values, places = Levels.of_cells([all_values.cell(one) for one in expected[is_known].tolist()])
    expected[is_known] = places
    return Dependency(
        lead.column,
        lead.key,
        keys,
        values,
        expected.tolist(),
        tally.most.tolist(),
        tally.totals.tolist(),
        float(lead.chance),
        is_firm,
        bool(np.mean(codes < 0) < (_MOST_BLANK if is_firm else _MOST_LOOSE_BLANK)),
        len(sample),
    )
