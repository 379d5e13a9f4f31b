"""A row that breaks an order between two columns, as an order shipped before it was placed does."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from oddrows.detectors.auto.check import LIKELY, FactsCheck
from oddrows.detectors.auto.common.pairs import Pair, dated, has_days, unexplained, written
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import Hits, Testimony
from oddrows.detectors.state import State
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store
from oddrows.tables.time_spelling import DAY, TimeKind

_SCREENED_ROWS, _MOST_TRIED, _MOST_RULES = 96, 300, 50
# An order between dates is what one expects. One between numbers needs more to show for it.
_FEWEST_DATES, _MOST_BROKEN_DATES = 30, 0.03
_FEWEST_NUMBERS, _MOST_BROKEN_NUMBERS = 100, 0.005
# With the rows paired at random it would fail this often, and this many times as often as it does.
_LEAST_CHANCE, _CHANCE_LEAD = 0.05, 10
# At a cliff, the rows nearest to zero are about as dense as the next, and far denser than past it.
_EDGE_ROWS, _EDGE_SHARE, _LEAST_DENSITY, _DROP = 30, 0.05, 0.4, 20

# Of the usual difference: a breach between fractions that is smaller is put down to rounding.
_ROUNDING = 0.01


class Order(NamedTuple):
    column: str
    pair: Pair
    slack: float  # how far past zero a thinning tail, or rounding, might reach
    holds: int  # in the sample
    rows: int
    is_dated: bool


class Orders(FactsCheck[Order]):
    name, fact = "orders", Order

    @classmethod
    def learn(cls, sample: Sample) -> list[Order]:
        lengths = [
            name for name, one in sample.schema.times.items() if one.kind == TimeKind.DURATION
        ]
        numbers = sample.quantities if len(sample) >= _FEWEST_NUMBERS else []
        found = []
        for names, is_dated in (dated(sample), True), (lengths, False), (numbers, False):
            tried = (
                _order(sample, Pair.of(sample, *own), is_dated) for own in _screened(sample, names)
            )
            found += [one for one in tried if one is not None][:_MOST_RULES]
        return [one._replace(pair=one.pair.with_witness(sample)) for one in found]

    def score(self, batch: Batch) -> Iterator[Hits]:
        """A row's cell that breaks more orders than its partner is the wrong one."""
        broken = [
            (one, np.flatnonzero(one.pair.differences(batch) < -one.slack)) for one in self.facts
        ]
        broken = [(fact, rows) for fact, rows in broken if len(rows)]
        counts: dict[str, Floats] = {}
        for fact, rows in broken:
            for name in fact.pair[:2]:
                counts.setdefault(name, np.zeros(len(batch), np.float32))[rows] += 1
        told = {name: np.zeros(len(batch), bool) for name in counts}
        for fact, rows in broken:
            first, second = fact.pair[:2]
            lead = counts[first][rows] - counts[second][rows]
            is_first = np.where(lead == 0, fact.pair.blames_first(batch, rows, -1), lead > 0)
            is_new = ~told[first][rows] & ~told[second][rows]
            for name, other, own in (first, second, is_first), (second, first, ~is_first):
                told[name][some := rows[own & is_new]] = True
                cause = f"{name} is {_breach(fact, name)} {other}"
                cells = [
                    part
                    for one in (name, other)
                    for part in (batch.numbers(one)[some], batch.times.get(one))
                ]
                yield Hits("rule", name, some, LIKELY, cause, grounds=(fact, other, *cells))

    def review(self, table: Store, found: list[Hits]) -> tuple[Self, list[Hits]]:
        return self, [unexplained(one, one.grounds[0].pair[:2], found) for one in self.own(found)]

    def explain(self, hits: Hits, number: int) -> str:
        fact, other, values, times, others, other_times = hits.grounds
        return (
            f"{hits.column} is {written(values[number], times)}, {_breach(fact, hits.column)} "
            f"{other} ({written(others[number], other_times)}); {_in_words(fact)}"
        )

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        """Most wrong values keep an order too, so to keep one confirms nothing."""
        for fact in self.facts:
            breaks = fact.pair.differences(batch) < -fact.slack
            yield Testimony([*fact.pair[:2]], [], np.zeros(len(batch), bool), breaks)

    def rules(self) -> list[str]:
        return list(map(_in_words, self.facts))

    def rule_of(self, hits: Hits) -> str:
        return _in_words(hits.grounds[0])

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for one in check.facts:
            one.pair.validate(schema)
        return check


def _breach(fact: Order, name: str | None) -> str:
    over, under = ("after", "before") if fact.is_dated else ("above", "below")
    return under if name == fact.pair.second else over


def _in_words(fact: Order) -> str:
    relation = "no earlier than" if fact.is_dated else "at least"
    first, second = fact.pair[:2]
    return f"{second} is {relation} {first} in {fact.holds:,} of {fact.rows:,} rows"


def _screened(sample: Sample, names: list[str]) -> list[tuple[str, str]]:
    """The pairs that a few rows keep in order and would not if shuffled, the clearest first."""
    if len(names) < 2:
        return []
    # With few columns there is time for more rows, which those that are mostly blank need.
    count = max(_SCREENED_ROWS, 100_000 // len(names) ** 2)
    values = np.array([sample.batch.numbers(name)[:count] for name in names])
    is_there, shuffled, found = ~np.isnan(values), np.roll(values, 1, axis=1), []
    # A date without a time may stand for the very end of its day.
    lengths = np.array([[DAY - 1 if has_days(sample, name) else 0] for name in names])
    starts, values = values, values + lengths
    for first, own in enumerate(starts):
        # Most pairs are out after a dozen rows.
        seconds = np.flatnonzero((values[:, :12] < own[:12]).sum(axis=1) <= 3)
        seconds = seconds[seconds != first]
        broken = (values[seconds] < own).sum(axis=1)
        lead = (shuffled[seconds] < own).sum(axis=1) - 3 * broken
        rows = (is_there[seconds] & is_there[first]).sum(axis=1)
        is_kept = (lead > 0) & (broken <= 1 + 0.1 * rows)
        best = np.flatnonzero(is_kept)[np.argsort(-lead[is_kept], kind="stable")[:20]]
        found += [(-int(lead[at]), first, int(seconds[at])) for at in best]
    return [(names[first], names[second]) for _, first, second in sorted(found)[:_MOST_TRIED]]


def _order(sample: Sample, pair: Pair, is_dated: bool) -> Order | None:
    differences = pair.differences(sample.batch)
    is_whole = np.isfinite(differences)
    differences = differences[is_whole]
    rows, broken = len(differences), -differences[differences < 0]
    # Equal cells say nothing about which of the two is the greater.
    strict = np.count_nonzero(differences > 0)
    most = _MOST_BROKEN_DATES if is_dated else _MOST_BROKEN_NUMBERS
    if strict < (_FEWEST_DATES if is_dated else _FEWEST_NUMBERS) or len(broken) > max(
        most * strict, 1
    ):
        return None
    firsts, seconds = (sample.batch.numbers(name)[is_whole] for name in pair[:2])
    chance = np.mean([np.mean(np.roll(seconds, shift) < firsts) for shift in (1, 2, 3)])
    if chance < max(_LEAST_CHANCE, _CHANCE_LEAD * len(broken) / rows):
        return None
    # A rate is no part of a count.
    if not is_dated and np.mean(firsts % 1 > 0) > 0.5 and not np.any(seconds % 1):
        return None
    if is_dated:
        slack = _slack(np.sort(differences[differences >= 0]), broken)
    elif len(np.unique(firsts[:1000])) > 2 and _is_bound(firsts, differences):
        is_rounded = np.any(firsts % 1) or np.any(seconds % 1)
        slack = _ROUNDING * float(np.median(differences[differences > 0])) if is_rounded else 0.0
    else:
        return None
    if slack is None:
        return None
    return Order(pair.second, pair, slack, rows - len(broken), rows, is_dated)


def _is_bound(firsts: Floats, differences: Floats) -> bool:
    """Small numbers are close for being small. A true bound has its cliff among large ones too."""
    for start in np.quantile(firsts, [0.5, 0.75], method="lower"):
        kept = np.sort(differences[(differences >= 0) & (firsts > start)])
        if len(kept) < _EDGE_ROWS or _slack(kept, -differences[differences < 0]) != 0:
            return False
    return True


def _slack(kept: Floats, broken: Floats) -> float | None:
    """0 at a cliff, more for a tail that ends short of zero, and None for one that crosses it."""
    edge = kept[0]
    nearest = max(min(_EDGE_ROWS, len(kept) // 3), int(_EDGE_SHARE * len(kept)))
    beyond = kept[kept > edge]
    width = max(kept[nearest], beyond[0] if len(beyond) else 2 * edge) - edge
    near, both = np.searchsorted(kept, [edge + width / 2, edge + width], "right")
    if np.count_nonzero(broken <= width) > near / _DROP:
        return None
    if near >= _LEAST_DENSITY * both and edge <= width:
        return 0.0
    slack = float(max(2 * width - edge, 1e-6))
    return None if np.any(broken <= slack) else slack
