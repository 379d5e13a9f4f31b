"""A row that breaks an order between two columns, as an order shipped before it was placed does."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oddrows.checks.relations.learned import RuleCheck, RuleGrounds, breach
from oddrows.checks.relations.pairs import Pair, dated
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Proposal, Testimony
from oddrows.rules.counts import lead
from oddrows.rules.expressions import applied, column
from oddrows.rules.learned import GLANCED_ROWS, MOST_RULES, MOST_TRIED, Learned
from oddrows.rules.rule import Rule, columns_of, outcomes_of, rule_that, support_in
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, are_fractions, column_counts
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema
from oddrows.tables.time_spelling import DAY, TimeKind, Times

# With the rows paired at random, this share more of them would break it.
_LEAST_CHANCE = 0.05
# At a cliff, the rows nearest to zero are about as dense as the next, and far denser than past it.
_EDGE_ROWS, _LEAST_DENSITY, _DROP = 30, 0.4, 20
# An order between dates is what one expects. Between numbers, a narrow breach counts so often.
_NARROW_WEIGHT = 50


@record
class Disorder(RuleGrounds):
    relation: str
    column: str
    values: Floats
    times: Times | None
    other: str
    other_values: Floats
    other_times: Times | None

    def sentence(self, number: int) -> str:
        own = _written(self.values[number], self.times)
        theirs = _written(self.other_values[number], self.other_times)
        return f"{self.column} is {own}, {self.relation} {self.other} ({theirs}); {self.rule}"


class Orders(RuleCheck[Pair]):
    name, blame_type = "orders", Pair

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Learned[Pair]]:
        times = sample.schema.times
        lengths = [name for name, one in times.items() if one.kind == TimeKind.DURATION]
        for names in dated(sample), lengths, sample.quantities:
            tried = (_order(sample, *pair) for pair in _screened(sample, names))
            yield from [one for one in tried if one is not None][:MOST_RULES]

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        """A row's cell that breaks more orders than its partner is the wrong one."""
        broken = [(one, np.flatnonzero(outcomes_of(one.rule, batch) == 0)) for one in self.facts]
        broken = [(fact, rows) for fact, rows in broken if len(rows)]
        counts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(batch), np.float32))
        for fact, rows in broken:
            for name in columns_of(fact.rule):
                counts[name][rows] += 1
        for fact, rows in broken:
            first, second = fact.blame.first, fact.blame.second
            excess = counts[first][rows] - counts[second][rows]
            is_first = np.where(excess == 0, fact.blame.blames_first(batch, rows), excess > 0)
            is_dated = first in batch.times and batch.times[first].is_dated
            over, under = ("after", "before") if is_dated else ("above", "below")
            sides = (first, over, second, rows[is_first]), (second, under, first, rows[~is_first])
            for name, relation, other, own in sides:
                cells = name, batch.numbers(name)[own], batch.times.get(name)
                others = other, batch.numbers(other)[own], batch.times.get(other)
                grounds = Disorder(str(fact.rule), relation, *cells, *others)
                yield breach(fact, name, own, f"{name} is {relation} {other}", grounds)

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        """Most wrong values keep an order too, so to keep one confirms nothing."""
        for rule in self.rules():
            breaks = outcomes_of(rule, batch) == 0
            yield Testimony(columns_of(rule), [], np.zeros(len(batch), bool), breaks)

    @classmethod
    def validate(cls, fact: Learned[Pair], schema: Schema) -> None:
        fact.blame.validate(schema)


def order_rule(first: str, second: str, slack: float, is_timed: bool, is_rough: bool) -> Rule:
    """If it is rough, just one column holds whole days, and a part of a day is no difference."""
    tolerance = float(f"{slack / DAY if is_timed else slack:.3g}")
    if is_rough:
        tolerance = math.floor(tolerance) + 0.99999
    return rule_that(applied(">=", column(second), column(first)), tolerance=tolerance)


def _written(value: float, times: Times | None) -> str:
    return times.quote(value) if times else shown(float(value))


def _has_days(sample: Sample, name: str) -> bool:
    """A midnight in another zone is one of two times of day, for summer and winter."""
    times = sample.schema.times.get(name)
    if times is None or not times.is_dated:
        return False
    clocks = sample.batch.numbers(name)[:1000] % DAY
    counts = np.sort(np.unique(clocks[~np.isnan(clocks)], return_counts=True)[1])
    return bool(2 * counts[-2:].sum() > counts.sum())


def _screened(sample: Sample, names: list[str]) -> list[tuple[str, str]]:
    """The pairs that a few rows keep in order and would not if shuffled, the clearest first."""
    if len(names) < 2:
        return []
    # With few columns there is time for more rows, which those that are mostly blank need.
    count = max(GLANCED_ROWS, 100_000 // len(names) ** 2)
    values = np.array([sample.batch.numbers(name)[:count] for name in names])
    shuffled, found = np.roll(values, 1, axis=1), []
    # A date without a time may stand for the very end of its day.
    lengths = np.array([[DAY - 1 if _has_days(sample, name) else 0] for name in names])
    starts, values = values, values + lengths
    by_row = values.T.copy()
    for first, own in enumerate(starts):
        broken = column_counts(by_row < own[:, None])
        broken[first] = len(own)
        if not len(seconds := np.flatnonzero(3 * broken < len(own))):  # most pairs are out here
            continue
        broken, kept = broken[seconds], np.count_nonzero(values[seconds] > own, axis=1)
        gains = np.count_nonzero(shuffled[seconds] < own, axis=1) - 1.5 * broken
        is_kept = (gains > 0) & (2 * broken < kept)
        pairs = zip(gains[is_kept].tolist(), seconds[is_kept].tolist(), strict=True)
        found += [(-gain, first, second) for gain, second in pairs]
    return [(names[first], names[second]) for _, first, second in sorted(found)[:MOST_TRIED]]


def _order(sample: Sample, first: str, second: str) -> Learned[Pair] | None:
    firsts, seconds = (sample.batch.numbers(name).clip(-1e300, 1e300) for name in (first, second))
    is_whole, times = ~np.isnan(firsts + seconds), sample.schema.times.get(first)
    firsts, seconds = firsts[is_whole], seconds[is_whole]
    differences, is_rough = seconds - firsts, _has_days(sample, first) != _has_days(sample, second)
    if is_rough:
        differences = np.trunc(differences / DAY) * DAY
    # Equal cells say nothing about which of the two is the greater.
    strict, broken = differences[differences > 0], -differences[differences < 0]
    by_chance = np.count_nonzero(np.roll(seconds, 1) < firsts)
    if len(strict) < _EDGE_ROWS or by_chance - len(broken) < _LEAST_CHANCE * len(differences):
        return None
    doubt, usual = 1.0, float(np.median(strict))
    if times and times.is_dated:
        slack = _slack(differences)
    else:
        narrow = np.count_nonzero(broken <= usual)
        doubt += (_NARROW_WEIGHT - 1) * int(narrow) / max(len(broken), 1)
        if lead(len(strict), doubt * len(broken)) <= 1 or not _is_bound(firsts, seconds):
            return None
        # A breach between fractions that is a hundredth of the usual difference is rounding.
        slack = usual / 100 if are_fractions(firsts).any() or are_fractions(seconds).any() else 0.0
    if slack is None:
        return None
    rule = order_rule(first, second, slack, times is not None, is_rough)
    rule = replace(rule, support=support_in(outcomes_of(rule, sample.batch)))
    telling = len(strict) / (len(differences) - len(broken))
    fact = Learned(rule, Pair.of(sample, first, second), telling, doubt)
    return fact if fact.lead > 1 else None


def _is_bound(firsts: Floats, seconds: Floats) -> bool:
    """Small numbers are close for being small. A true bound has its cliff among large ones too."""
    is_rate_in_count = are_fractions(firsts).mean() > 0.5 and not are_fractions(seconds).any()
    if is_rate_in_count or len(np.unique(firsts[:1000])) <= 2:
        return False
    for start in np.quantile(firsts, [0.5, 0.75], method="lower"):
        differences = (seconds - firsts)[(firsts > start) | (seconds < firsts)]
        if np.count_nonzero(differences >= 0) < _EDGE_ROWS or _slack(differences) != 0:
            return False
    return True


def _slack(differences: Floats) -> float | None:
    """0 at a cliff, more for a tail that ends short of zero, and None for one that crosses it."""
    kept, broken = np.sort(differences[differences >= 0]), -differences[differences < 0]
    edge = kept[0]
    nearest = max(min(_EDGE_ROWS, len(kept) // 3), len(kept) // _DROP)
    beyond, strict = kept[kept > edge], kept[kept > 0]
    width = max(kept[nearest], beyond[0] if len(beyond) else 2 * edge) - edge
    near, both = np.searchsorted(kept, [edge + width / 2, edge + width], "right")
    # Errors reach as far as the sound rows do, and a few are near. A tail is nearly all near.
    share_near = np.count_nonzero(strict <= edge + width) / max(len(strict), 1)
    by_dirt = 2 * share_near * np.count_nonzero(broken > width)
    if np.count_nonzero(broken <= width) > near / _DROP + by_dirt:
        return None
    if near >= _LEAST_DENSITY * both and edge <= width:
        return 0.0
    slack = float(max(2 * width - edge, 1e-6))
    return None if np.count_nonzero(broken <= slack) > by_dirt else slack
