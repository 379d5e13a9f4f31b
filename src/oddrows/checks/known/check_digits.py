"""An identifier whose check digit is wrong, in a column where nearly all are right."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import SeparateFactsCheck
from oddrows.checks.known.probe import PROBED_ROWS, probed_words
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.detectors.state import State, require
from oddrows.knowledge.check_digits import SCHEMES, could_have_one, verdicts
from oddrows.rules.counts import lead
from oddrows.rules.sample import RANKED_ROWS, Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Field, Role, Schema, Type


class Identifier(NamedTuple):
    column: str
    scheme: str
    odds: float


class CheckDigits(SeparateFactsCheck[Identifier]):
    name, fact = "check-digits", Identifier
    column_types = Type.NUMBER, Type.TEXT

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Identifier]:
        for field in sample.schema:
            probed = _probed(sample, field)
            if 2 * sum(map(could_have_one, probed)) <= len(probed):
                continue
            scheme = max(SCHEMES, key=lambda one: verdicts(one, probed).count(1))
            if 2 * verdicts(scheme, probed).count(1) <= len(probed):
                continue
            # One value in ten passes by chance, so a value counts once however often it occurs.
            words, codes = _values(sample.batch, field.name)
            first = np.sort(np.unique(codes, return_index=True)[1])[:RANKED_ROWS]
            found = verdicts(scheme, (words[code] for code in codes[first]))
            if (odds := float(lead(found.count(1), found.count(-1)))) > 1:
                yield Identifier(field.name, scheme, odds)

    def find(self, fact: Identifier, batch: Batch) -> Iterator[Proposal]:
        name, (words, codes) = fact.column, _values(batch, fact.column)
        rows = np.flatnonzero(np.less(verdicts(fact.scheme, words), 0)[codes])
        rest = f", which looks like {fact.scheme} with a mistyped digit: its check digit is wrong"
        grounds = Contrast(name, [batch.cell(name, row) for row in rows.tolist()], rest)
        cause = f"{name} fails its check digit"
        yield Proposal("typo", name, rows, fact.odds, cause, grounds=grounds, claim=Claim.FACT)

    def learned(self) -> list[str]:
        return [f"{one.column} has the check digit of {one.scheme}" for one in self.facts]

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(all(one.scheme in SCHEMES for one in check.facts), "scheme")
        return check


def _probed(sample: Sample, field: Field) -> list[str]:
    if not field.is_read or field.role == Role.MEASUREMENT or field.type == Type.TIME:
        return []
    if field.type == Type.TEXT:
        return list(set(probed_words(sample, field.name)))
    numbers = sample.batch.numbers(field.name)
    return _spelled(np.unique(numbers[~np.isnan(numbers)][:PROBED_ROWS]))


def _values(batch: Batch, name: str) -> tuple[list[str], Ints]:
    """The distinct ones, and each row's place among them."""
    if not batch.holds_numbers(name):
        return batch.text(name).words, batch.text(name).codes
    numbers, codes = np.unique(batch.numbers(name), return_inverse=True)
    return _spelled(numbers), codes


def _spelled(numbers: Floats) -> list[str]:
    """A number that is too long for a float has lost its last digits, and cannot be judged."""
    return [f"{one:.0f}" if 0 < one < 2**53 and one % 1 == 0 else "" for one in numbers.tolist()]
