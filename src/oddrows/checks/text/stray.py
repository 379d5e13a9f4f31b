"""A value of another sort in a column of words: a number, or another way to put one of them."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import SeparateFactsCheck
from oddrows.checks.text.patterns import COMMON, matches, texts_at
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.detectors.state import State, require
from oddrows.knowledge.truths import NO, YES
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch, folded
from oddrows.tables.schema import Role, Schema, Type

# Short values are so often real that the words must lead them by this much.
_STRAY_PRIOR = 48
_NUMBER = r"^\s*[-+]?\d+([.,]\d+)?\s*$"


class Initial(NamedTuple):
    """What a letter stands for, or a synonym such as Yes among TRUE and FALSE."""

    word: str  # the only one that fits
    rows: int  # that have the word
    odds: float


class Words(NamedTuple):
    column: str
    rows: int  # that have words with no digit
    number_odds: float
    initials: dict[str, Initial]


class Stray(SeparateFactsCheck[Words]):
    """It only asks for a review, since short values are too alike for a repair."""

    name, fact = "stray", Words
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Words]:
        for field in sample.fields(Type.TEXT):
            text = sample.batch.text(field.name)
            counts, has_digit = text.counts(), matches(text.distinct, r"\pN")
            rows = int(counts[matches(text.distinct, r"\pL") & ~has_digit].sum())
            numbers = counts[matches(text.distinct, _NUMBER)].sum() if has_digit.any() else 0
            # Each value such as "Rocky 2" shows that digits belong here.
            mixed = counts[has_digit].sum() - numbers
            odds = float(
                lead(rows, max(numbers - 1, 0) + mixed) / (_STRAY_PRIOR * (1 + mixed) ** 2)
            )
            initials = _stand_ins(sample, field.name) if field.role == Role.CATEGORY else {}
            if odds > 1 or initials:
                yield Words(field.name, rows, odds, initials)

    def find(self, fact: Words, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        if fact.number_odds > 1 and (is_number := matches(text.distinct, _NUMBER)).any():
            rows = np.flatnonzero(is_number[text.codes])
            rest = f"; {fact.rows:,} other rows have words with no digit"
            grounds, cause = Contrast(name, texts_at(text, rows), rest), "is a number among words"
            yield Proposal(
                "format",
                name,
                rows,
                fact.number_odds,
                f"{name} {cause}",
                grounds=grounds,
                claim=Claim.FORM,
            )
        for letter, initial in fact.initials.items():
            if letter not in text.folded_words:
                continue
            rows = np.flatnonzero(text.coded([letter]) >= 0)
            rest = f"; {initial.rows:,} rows have {shown(initial.word)}"
            yield Proposal(
                "typo",
                name,
                rows,
                initial.odds,
                f"{name} is spelled in another way",
                [initial.word] * len(rows),
                grounds=Contrast(name, texts_at(text, rows), rest),
                claim=Claim.FORM,
            )

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(all(one.odds > 0 for fact in check.facts for one in fact.initials.values()), "odds")
        return check


def _stand_ins(sample: Sample, name: str) -> dict[str, Initial]:
    levels, codes = sample.levels(name)
    counts = dict(zip(levels.words, np.bincount(codes[codes >= 0]).tolist(), strict=True))
    return _synonyms(counts) | _initials(counts)


def _initials(counts: dict[str, int]) -> dict[str, Initial]:
    words = sorted(one for one, rows in counts.items() if rows >= COMMON and len(one.strip()) > 1)
    # Any value of one letter tells for the others, as each that is not common tells for them all.
    rivals = sum(rows for one, rows in counts.items() if rows < COMMON or len(one.strip()) == 1)
    letters, initials = [folded(one)[0] for one in words], {}
    for letter, word in zip(letters, words, strict=True):
        # A script without case has no initials, and A does not stand for a code such as AB.
        is_word = letter != letter.upper() and not (word.isupper() and len(word) == 2)
        odds = float(lead(counts[word], max(rivals - 1, 0))) / _STRAY_PRIOR
        if is_word and odds > 1 and letters.count(letter) == 1:
            initials[letter] = Initial(word, counts[word], odds)
    return initials


def _synonyms(counts: dict[str, int]) -> dict[str, Initial]:
    """For a column that has one common word for yes, one for no, and little else."""
    common = [one for one, rows in counts.items() if rows >= COMMON]
    sides = [
        max((one for one in common if folded(one) in side), key=counts.__getitem__, default="")
        for side in (YES, NO)
    ]
    if not all(sides):
        return {}
    rows = sum(counts[word] for word in sides)
    odds = float(lead(rows, max(sum(counts.values()) - rows - 1, 0))) / _STRAY_PRIOR
    return {
        other: Initial(word, counts[word], odds)
        for word, side in zip(sides, (YES, NO), strict=True)
        for other in sorted(side - {folded(word)})
        if odds > 1 and len(other + word.strip()) > 2  # among T and F, N may be a third code
    }
