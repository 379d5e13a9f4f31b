"""A value of another sort in a column that otherwise keeps to a few words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.detectors.auto.check import LIKELY, SeparateFactsCheck
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import Hits, shown
from oddrows.tables.batch import Batch, folded

# The column's words each fill some rows, and leave no more than a share to all other values.
_MOST_WORDS, _FEWEST_EACH, _FEWEST_ROWS, _MOST_OTHERS = 12, 10, 200, 0.01
# A word is this many times as common as a short form that stands for it.
_LEAD = 60
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


class Words(NamedTuple):
    column: str
    counts: dict[str, int]  # in the sample
    others: list[str]  # too common to stand for a word, and too rare to be one

    def meant(self, text: str) -> str | None:
        found = [one for one in self.counts if _stands_for(text, one)]
        return found[0] if len(found) == 1 and text not in self.others else None


class Stray(SeparateFactsCheck[Words]):
    """It only asks for a review, since short values are too alike for a sure repair."""

    name, fact = "stray", Words

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Words]:
        for name in sample.categories:
            levels, codes = sample.levels(name)
            counts = np.bincount(codes[codes >= 0], minlength=levels.size).tolist()
            rows = dict(zip(levels.words, counts, strict=True))
            common = {one: rows[one] for one in rows if rows[one] >= _FEWEST_EACH}
            common = {one: rows[one] for one in common if not _is_stray(one, rows[one], common)}
            least = max(_FEWEST_ROWS, (1 - _MOST_OTHERS) * sum(counts))
            is_closed = len(common) <= _MOST_WORDS and sum(common.values()) >= least
            if is_closed and not re.search(r"\d", "".join(common)):
                others = [one for one in rows if not _is_stray(one, rows[one], common)]
                is_alike = Words(name, common, []).meant
                yield Words(name, common, list(filter(is_alike, others)))

    def find(self, fact: Words, batch: Batch) -> Iterator[Hits]:
        name, text = fact.column, batch.text(fact.column)
        is_number = np.array(list(map(_is_number, text.words)), bool)
        meant = np.array(list(map(fact.meant, text.words)), object)
        for kind, is_own, cause in (
            ("format", is_number, f"{name} is a number among words"),
            ("typo", meant.astype(bool), f"{name} is spelled in another way"),
        ):
            if is_own.any():
                codes = text.codes[rows := np.flatnonzero(is_own[text.codes])]
                grounds = fact, text.distinct.take(codes).to_pylist()
                yield Hits(kind, name, rows, LIKELY, cause, meant[codes].tolist(), grounds=grounds)

    def explain(self, hits: Hits, number: int) -> str:
        (fact, values), meant = hits.grounds, hits.expected_of(number)
        start = f"{hits.column} is {shown(values[number])}"
        if meant:
            return f"{start}; {fact.counts[meant]:,} rows have {shown(meant)}"
        usual = shown(max(fact.counts, key=fact.counts.get))
        return f"{start}; {sum(fact.counts.values()):,} rows have a word, such as {usual}"


def _is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip()))


def _is_stray(text: str, rows: int, common: dict[str, int]) -> bool:
    leading = (one for one, own in common.items() if own >= _LEAD * rows)
    return _is_number(text) or any(_stands_for(text, one) for one in leading)


def _stands_for(text: str, word: str) -> bool:
    """As its initial, or with two of its three letters swapped. `typo` takes longer words."""
    if len(text) > 3 or not text.isalpha() or text.lower() == text.upper():
        return False  # a script without case has no initials
    text, own = folded(text), folded(word)
    if len(text) == 1:  # a pair of capitals, such as AB, is no word that A might stand for
        return len(own) > 1 and own[0] == text and not (word.isupper() and len(word) == 2)
    swaps = text[1::-1] + text[2:], text[0] + text[:0:-1]
    return len(text) == 3 and own != text and own in swaps
