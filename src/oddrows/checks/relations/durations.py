"""A number that is the time between two dates, such as nights or an age, and here is not."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from oddrows.checks.relations.learned import Miscalculation, RuleCheck, breach
from oddrows.checks.relations.pairs import dated
from oddrows.detectors.proposals import Proposal, Testimony
from oddrows.detectors.state import require, require_columns
from oddrows.rules.counts import lead
from oddrows.rules.evaluation import UNITS, Evaluator
from oddrows.rules.expressions import Node, applied, column
from oddrows.rules.learned import GLANCED_ROWS, MOST_TRIED, SHARED_WEIGHT, Learned
from oddrows.rules.rule import Rule, columns_of, outcomes_of, rule_that, support_in, tree_of
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.time_spelling import DAY

# In units: how far rounding down or counting both ends may move the number, and how much further
# than the other rows a breach lies.
_LEEWAY, _MARGIN = 1.05, 0.9


class Durations(RuleCheck[str]):
    """It blames the number. Either date could be the wrong cell too, so it offers no change."""

    name, blame_type = "durations", str

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Learned[str]]:
        found: dict[str, Learned[str]] = {}
        for pair in islice(combinations(dated(sample), 2), MOST_TRIED) if sample.quantities else []:
            for name, span in _proposed(sample, *pair):
                if name not in found and (fact := _fitted(sample.batch, name, span)):
                    found[name] = fact
        yield from found.values()

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        for fact in self.facts:
            rule, name = fact.rule, fact.blame
            rows = np.flatnonzero(outcomes_of(rule, batch) == 0)
            expected = Evaluator(batch).numbers(tree_of(rule).operands[1]).values[rows].round()
            grounds = Miscalculation(str(rule), name, batch.numbers(name)[rows], expected)
            cause = f"{name} breaks the rule that {rule.holds}"
            yield replace(breach(fact, name, rows, cause, grounds), expected=expected)

    def testimony(self, batch: Batch) -> Iterator[Testimony]:
        for rule in self.rules():
            outcomes = outcomes_of(rule, batch)
            yield Testimony(columns_of(rule), [], outcomes == 1, outcomes == 0)

    @classmethod
    def validate(cls, fact: Learned[str], schema: Schema) -> None:
        tree = tree_of(fact.rule)
        require(tree.operation == "=" and tree.operands[0] == column(fact.blame), "duration")
        require_columns(schema, [fact.blame], Type.NUMBER)


def span_in(unit: str, first: str, second: str) -> Node:
    days, length = applied("-", column(second), column(first)), UNITS[unit]
    if length < 1:
        return applied("*", days, round(1 / length))
    return days if length == 1 else applied("/", days, length)


def duration_rule(name: str, span: Node, low: float, high: float) -> Rule:
    """The number less the span usually lies from `low` to `high`."""
    if offset := round((low + high) / 2, 1):
        span = applied("+" if offset > 0 else "-", span, abs(offset))
    tolerance = round((high - low) / 2 + _MARGIN, 2)
    return rule_that(applied("=", column(name), span), tolerance=tolerance)


def _proposed(sample: Sample, first: str, second: str) -> Iterator[tuple[str, Node]]:
    """The numbers that are near the time between two dates in most of a few rows."""
    days = (sample.batch.numbers(second) - sample.batch.numbers(first)) / DAY
    if not len(rows := np.flatnonzero(~np.isnan(days))[:GLANCED_ROWS]):
        return
    if np.median(days := days[rows]) < 0:
        first, second, days = second, first, -days
    values = np.array([sample.batch.numbers(name)[rows] for name in sample.quantities])
    known = np.count_nonzero(~np.isnan(values), axis=1)
    for unit, length in UNITS.items():
        near = np.count_nonzero(np.abs(values - days / length) <= _LEEWAY, axis=1)
        for place in np.flatnonzero(2 * near > known).tolist():
            yield sample.quantities[place], span_in(unit, first, second)


def _fitted(batch: Batch, name: str, span: Node) -> Learned[str] | None:
    spans = Evaluator(batch).numbers(span).values
    excess = batch.numbers(name) - spans
    is_near = np.abs(excess) <= _LEEWAY
    # Unless the number varies, its agreement is an accident.
    by_chance = np.abs(np.roll(batch.numbers(name)[is_near], 1) - spans[is_near]) <= _LEEWAY
    if lead(np.count_nonzero(~by_chance), np.count_nonzero(by_chance)) <= 1:
        return None
    # The fullest stretch that rounding could fill. Errors of one unit do not widen it.
    near = np.sort(excess[is_near])
    ends = np.searchsorted(near, near + 1 - 1e-9)
    start = int(np.argmax(ends - np.arange(len(near))))
    rule = duration_rule(name, span, float(near[start]), float(near[ends[start] - 1]))
    outcomes = outcomes_of(rule, batch)
    support = support_in(outcomes)
    # Small misses may be an estimate's, or come from another way of counting.
    small = np.count_nonzero((outcomes == 0) & (np.abs(excess) <= 3 * _LEEWAY))
    doubt = 1 + (SHARED_WEIGHT - 1) * small / max(support.breaches, 1)
    fact = Learned(replace(rule, support=support), name, doubt=float(doubt))
    return fact if fact.lead > 1 else None
