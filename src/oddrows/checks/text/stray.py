"""A value of another sort in a column of words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import LIKELY, SeparateFactsCheck
from oddrows.checks.text.shapes import matches
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Proposal
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch, folded
from oddrows.tables.schema import Role, Type

_FEWEST_ROWS, _MOST_OTHERS = 200, 0.01
# A column may keep to so few words, each of which fills so many rows.
_MOST_WORDS, _FEWEST_EACH = 12, 10
# A word is this many times as common as a short form that stands for it.
_LEAD = 60
_NUMBER = r"^\s*[-+]?\d+([.,]\d+)?\s*$"


class Words(NamedTuple):
    column: str
    rows: int  # that have words, in the sample
    counts: dict[str, int]  # if it keeps to a few
    others: list[str]  # too common to stand for a word, and too rare to be one

    def meant(self, text: str) -> str | None:
        found = [one for one in self.counts if _stands_for(text, one)]
        return found[0] if len(found) == 1 and text not in self.others else None


class Stray(SeparateFactsCheck[Words]):
    """It only asks for a review, since short values are too alike for a sure repair."""

    name, fact = "stray", Words
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Words]:
        for field in sample.fields(Type.TEXT):
            text = sample.batch.text(field.name)
            counts, is_number = text.counts(), matches(text.distinct, _NUMBER)
            rows = int(counts[matches(text.distinct, r"\pL")].sum())
            has_digits = counts[matches(text.distinct, r"\pN") & ~is_number].any()
            few_numbers = counts[is_number].sum() <= _MOST_OTHERS * rows
            if rows >= _FEWEST_ROWS and few_numbers and not has_digits:
                words = _few_words(sample, field.name) if field.role == Role.CATEGORY else None
                yield Words(field.name, rows, *(words or ({}, [])))

    def find(self, fact: Words, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        meant = np.full(len(text.distinct), None)
        if fact.counts:
            meant[:] = list(map(fact.meant, text.words))
        for kind, is_own, cause in (
            ("format", matches(text.distinct, _NUMBER), f"{name} is a number among words"),
            ("typo", meant.astype(bool), f"{name} is spelled in another way"),
        ):
            if is_own.any():
                codes = text.codes[rows := np.flatnonzero(is_own[text.codes])]
                grounds = fact, text.distinct.take(codes).to_pylist()
                yield Proposal(
                    kind, name, rows, LIKELY, cause, meant[codes].tolist(), grounds=grounds
                )

    def explain(self, hits: Proposal, number: int) -> str:
        (fact, values), meant = hits.grounds, hits.expected_of(number)
        start = f"{hits.column} is {shown(values[number])}"
        if meant:
            return f"{start}; {fact.counts[meant]:,} rows have {shown(meant)}"
        return f"{start}; {fact.rows:,} other rows have words with no digit"


def _few_words(sample: Sample, name: str) -> tuple[dict[str, int], list[str]] | None:
    """The `counts` and `others` of a column that keeps to a few words."""
    levels, codes = sample.levels(name)
    counts = np.bincount(codes[codes >= 0], minlength=levels.size).tolist()
    rows = dict(zip(levels.words, counts, strict=True))
    common = {one: own for one, own in rows.items() if own >= _FEWEST_EACH}
    if len(common) > 2 * _MOST_WORDS:
        return None
    led = {one: [word for word in common if _stands_for(one, word)] for one in rows}
    strays = {one for one in rows if any(rows[word] >= _LEAD * rows[one] for word in led[one])}
    words = {one: own for one, own in common.items() if one not in strays}
    if len(words) > _MOST_WORDS or sum(words.values()) < (1 - _MOST_OTHERS) * sum(counts):
        return None
    return words, [one for one in rows if led[one] and one not in strays]


def _stands_for(text: str, word: str) -> bool:
    """As its initial, or with two of its three letters swapped. `typo` takes longer words."""
    if len(text) > 3 or not text.isalpha() or text.lower() == text.upper():
        return False  # a script without case has no initials
    text, own = folded(text), folded(word)
    if len(text) == 1:  # a pair of capitals, such as AB, is no word that A might stand for
        return len(own) > 1 and own[0] == text and not (word.isupper() and len(word) == 2)
    swaps = text[1::-1] + text[2:], text[0] + text[:0:-1]
    return len(text) == 3 and own != text and own in swaps
