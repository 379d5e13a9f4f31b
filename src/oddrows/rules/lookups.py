"""Learn which value each key decides, and how far a row that differs is to be doubted."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.rules.counts import lead
from oddrows.rules.dependencies import Pairings, Tally, columns_at, tally
from oddrows.rules.leads import TELLING_CHANCE, candidates
from oddrows.rules.levels import Levels, level_digests
from oddrows.rules.rule import Rule, Support
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct
from oddrows.tables.store import Store
from oddrows.tables.time_spelling import DAY

# A dependency is beyond doubt from this lead on, and is learned from the root of it.
_FIRM_LEAD = 64
# A second value that recurs under a key weighs as much as its rows to this power.
_RECURRENCE = 5
# A key that decides this many telling columns, in many rows each, is what the rows are about.
_SUBJECT_COLUMNS = 3
_MOST_KEYS = 100_000


class Lookup(NamedTuple):
    """The value of each common key, with the rows that have it, of all that have the key."""

    keys: Levels
    values: Levels
    expected: list[int]
    agreeing: list[int]
    totals: list[int]


class Dependency(NamedTuple):
    key: list[str]  # a learned one has a single column
    decides: str
    support: Support
    chance: float  # that any two rows agree in the column
    is_of_subject: bool
    #: What the dependency as a whole adds to the odds of a row that differs, and of a blank.
    weight: float = 0.0
    blank_weight: float = 0.0
    lookup: Lookup = Lookup(Levels([], []), Levels([], []), [], [], [])

    @property
    def rule(self) -> Rule:
        return Rule(key=tuple(self.key), decides=self.decides, support=self.support)

    def odds(self, pairings: Pairings) -> Floats:
        """A blank may be meant, so it is never likelier wrong than right."""
        of_value = self.weight * lead(pairings.agreeing, _against(pairings))
        others = pairings.totals - pairings.agreeing + pairings.rows
        of_blank = np.minimum(lead(pairings.agreeing, others), 1)
        if not self.is_of_subject:
            of_blank = self.blank_weight * of_blank**2
        return np.where(pairings.is_blank, of_blank, of_value)


def chosen_dependencies(sample: Sample) -> Iterator[Dependency]:
    """Those that are worth counting over the whole table."""
    found = list(candidates(sample))
    telling = Counter(one.key for one in found if one.chance < TELLING_CHANCE)
    table = Store.of(sample.schema, sample.batch)
    for key, column, chance, agreement in found:
        if sample.declared.replaces(rule := Rule(key=(key,), decides=column)):
            continue
        is_broad = telling[key] >= _SUBJECT_COLUMNS and chance < TELLING_CHANCE
        is_broad = is_broad and not _recurs_in_time(sample, key)
        if agreement < 1 - agreement and not is_broad:
            continue
        counts = tally(table, rule)
        proposed = Dependency([key], column, counts.support, chance, is_broad)
        weighed = _weighed(proposed, counts, sample.table_rows / len(sample))
        if weighed and not _is_copy(sample, key, column):
            yield proposed


def counted(proposed: Dependency, table: Store, skipped: Ints) -> tuple[Dependency, Tally] | None:
    """As the whole table has it, if it holds there."""
    counts = tally(table, proposed.rule, most_keys=_MOST_KEYS, skipped=skipped)
    if (dependency := _weighed(proposed, counts, 1)) is None:
        return None
    return dependency._replace(lookup=_lookup(dependency, table, counts)), counts


def _weighed(proposed: Dependency, counts: Tally, scale: float) -> Dependency | None:
    """A key has `scale` times as many rows in the table as were counted."""
    agreeing, judged = counts.support
    blanks = counts.minorities.take(counts.minorities.is_blank)
    others = counts.minorities.take(~counts.minorities.is_blank)
    # A few dissenters say much if the typical key has many rows, or if nearly all rows agree.
    typical = float(lead(scale * agreeing / max(counts.shared_keys, 1), 1))
    is_of_subject = proposed.is_of_subject and typical > 1
    holding = typical * float(lead(agreeing, judged - agreeing))
    # Slips are scattered. Where second values recur, a lone one may be as real as they are.
    is_stray = _is_stray(others)
    recurring = others.rows[~is_stray & (others.totals > 2)].sum()
    is_learned = min(holding, float(lead(agreeing, recurring)) / 2) ** 2 >= _FIRM_LEAD
    if not (is_learned or is_of_subject):
        return None
    # However many slips there are elsewhere, a key with few rows stays weak evidence.
    weight = _firmness(holding) * min(float(lead(max(is_stray.sum(), 1), recurring)), 2)
    blank_weight = _firmness(holding) * _firmness(2 * float(lead(judged, blanks.rows.sum())))
    # Where some keys never have a value, a blank is one of the column's own answers.
    blank_weight *= (float(blanks.rows.sum() + 1) / (blanks.rows.sum() + 1 + counts.unfilled)) ** 2
    if is_of_subject:  # rows about one thing ought to agree, however often they do not
        weight, blank_weight = max(weight, 1), 1
    return proposed._replace(
        support=counts.support,
        is_of_subject=is_of_subject,
        weight=weight,
        blank_weight=blank_weight,
    )


def _recurs_in_time(sample: Sample, key: str) -> bool:
    """Rows of many days are many events, and a timetable may change between them."""
    keys = level_digests(sample.batch, key)
    dated = (name for name, times in sample.schema.times.items() if times.is_dated)
    days = ((sample.batch.numbers(name) // DAY).view(np.uint64) for name in dated)
    return any(len(distinct(keys + own)) > 2 * len(distinct(keys)) for own in days)


def _firmness(holding: float) -> float:
    return min(2 * holding / _FIRM_LEAD, 1) ** 2


def _against(pairings: Pairings) -> Floats:
    """The rows against a key's commonest value. Noise may recur as often as it strikes once."""
    beyond_noise = np.maximum(pairings.rows - pairings.lone, 1).astype(float)
    return np.asarray(
        pairings.totals - pairings.agreeing + beyond_noise**_RECURRENCE - beyond_noise
    )


def _is_stray(pairings: Pairings) -> Flags:
    return 2 * _against(pairings) <= pairings.agreeing


def _is_copy(sample: Sample, key: str, column: str) -> bool:
    """A copy may differ for good reasons, as this year's school does from last year's."""
    values, codes = sample.levels(column)
    is_filled = (codes >= 0) & (sample.levels(key)[1] >= 0)
    is_same = values.coded(sample.batch, key) == codes
    return bool(2 * np.count_nonzero(is_same & is_filled) > np.count_nonzero(is_filled))


def _lookup(dependency: Dependency, table: Store, counts: Tally) -> Lookup:
    """It has no key that is rare, or that has a real second value."""
    others = counts.minorities.take(~counts.minorities.is_blank)
    is_split = np.isin(counts.majorities.examples, others.examples[~_is_stray(others)])
    kept = counts.majorities.take(~is_split & (lead(counts.majorities.agreeing, 0) >= 1))
    rows, places = np.unique(kept.examples, return_inverse=True)
    batch = columns_at(table, [*dependency.key, dependency.decides], rows).take(places)
    keys, key_codes = Levels.of(batch, dependency.key[0])
    values, value_codes = Levels.of(batch, dependency.decides)
    order = np.argsort(key_codes)
    by_key = value_codes, kept.agreeing, kept.totals
    return Lookup(keys, values, *(one[order].tolist() for one in by_key))
