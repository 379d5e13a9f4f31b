"""The common spellings in a column, whole values or words, and the slips that they explain.

In a quiet column a slip must be plain, and far rarer than its right spelling. In a noisy one many
lone spellings lie beside a common one, far more often than common ones lie beside each other. There
weaker evidence is enough, and the same slip is expected to happen again.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from oddrows.detectors.auto.text.edits import (
    changed,
    character_sets,
    differ_in_digits,
    is_plain_slip,
    is_smudged,
    is_word,
    may_be_a_word,
    may_slip,
    near_pairs,
)
from oddrows.runtime.arrays import Ints

_MOST_COMMON, _MOST_PROBED, _MOST_EDITS = 3000, 300, 8
# How many times as common as a slip its right spelling is.
_NOISY_LEAD, _LEAST_LEAD, _MOST_LEAD, _REPEATED_LEAD = 2, 5, 30, 60
_REPEATED_WORD_LEAD = 1000
_FEWEST_SLIPS, _LEAST_NEAR, _LEAST_EXCESS = 5, 0.15, 2.5
# A spelling is the peer of one that is up to this many times as common.
_PEER = 5
_MANY_CODES = 10
# In a noisy column, one slip may make up this share of all the slips of a spelling.
_FAVOURITE = 1 / 6


class Census(NamedTuple):
    """Distinct spellings, commonest first, and how they lie to each other."""

    texts: Sequence[str]
    counts: Ints
    lone: int  # the spellings that occur once, numbers in prose aside
    near_share: float  # of the lone ones, those that are one edit from a common one
    chance: float  # the same of the commonest ones
    is_noisy: bool
    has_dense_digits: bool  # whether many common ones differ in digits alone
    letters: str  # that are all the difference between some common ones

    @classmethod
    def of(cls, counts: dict[str, int], shortest: int = 0) -> Self:
        """Spellings of fewer letters than `shortest` have neighbours by chance, and are no test."""
        texts, rows = list(counts), np.array(list(counts.values()), int)
        tested = [one for one in texts if not shortest or (len(one) >= shortest and is_word(one))]
        lone = [one for one in tested if counts[one] == 1]
        lone, least = lone[:: len(lone) // _MOST_PROBED + 1], max(3, rows.max(initial=0) // 20)
        settled = [one for one in tested[:_MOST_PROBED] if counts[one] >= least]
        common = texts[: min(int((rows >= _NOISY_LEAD).sum()), _MOST_COMMON)]
        slips = [pair for pair in _neighbours(lone, common) if _is_telling(*pair)]
        if shortest:  # a language has a near word for most words
            slips = [
                pair
                for pair in slips
                if counts[pair[1]] >= _LEAST_LEAD and is_plain_slip(*pair) and not changed(*pair)
            ]
        near = dict(slips)
        peers = [
            pair
            for pair in _neighbours(settled, common)
            if _PEER * counts[pair[1]] > counts[pair[0]]
        ]
        numbered = {pair for pair in peers if differ_in_digits(*pair)}
        in_digits, peers = dict(numbered), [pair for pair in peers if pair not in numbered]
        letters = "".join(sorted({one for pair in peers for one in changed(*pair)}))
        share, chance = (
            len(near) / max(len(lone), 1),
            len(dict(peers)) / len(settled) if len(settled) > 10 else 0.0,
        )
        is_noisy = len(near) >= _FEWEST_SLIPS and share >= max(_LEAST_NEAR, _LEAST_EXCESS * chance)
        is_noisy &= chance < _LEAST_NEAR
        return cls(
            texts,
            rows,
            sum(count == 1 and (not shortest or is_word(one)) for one, count in counts.items()),
            share,
            chance,
            is_noisy,
            len(in_digits) > max(len(settled) / 5, 10),
            letters,
        )

    @property
    def orphans(self) -> float:
        """The lone spellings that are like no common one."""
        return self.lone * (1 - self.near_share)


class Slip(NamedTuple):
    right: str
    rows: int  # that have the right spelling, in the sample
    is_sure: bool  # that no other spelling was meant
    may_be_a_word: bool = False  # as Ireland is beside Iceland, in a quiet column


class Vocabulary(NamedTuple):
    common: list[str]  # commonest first
    counts: list[int]
    spared: list[str]  # spellings of their own, though they lie beside a common one
    noise: float  # the share of slips, or 0 in a quiet column
    has_dense_digits: bool
    letters: str
    of_words: bool
    has_rare_values: bool = False  # of their own, and more of them than it has slips

    @classmethod
    def learn(cls, census: Census, is_noisy: bool, of_words: bool) -> Self | None:
        texts, counts, orphans = census.texts, census.counts, census.orphans
        least = _NOISY_LEAD if is_noisy else min(_LEAST_LEAD + orphans, _MOST_LEAD)
        size = min(int((counts >= least).sum()), _MOST_COMMON)
        # In prose and in names, a rare word beside a common one is just another word.
        is_open = orphans > max(3, census.lone / 2) and (of_words or census.chance > _LEAST_NEAR)
        if not size or not (is_noisy or (not is_open and any(map(may_slip, texts[:size])))):
            return None
        draft = cls(
            [*texts[:size]],
            counts[:size].tolist(),
            [],
            float(is_noisy),
            census.has_dense_digits,
            census.letters,
            of_words,
        )
        slips = draft._nearest(texts, counts)
        if is_noisy:
            rare = [
                at
                for at, one in slips.items()
                if one.rows >= 2 * _LEAST_LEAD * counts[at] or counts[at] == 1
            ]
            draft = draft._replace(noise=float(counts[rare].sum() + 1) / float(counts.sum()))
        wrong = {at for at, one in slips.items() if draft.explains(one, int(counts[at]))}
        kept = [at for at in range(size) if at not in wrong]
        spared = [texts[at] for at in slips if at >= size and at not in wrong]
        return draft._replace(
            common=[texts[at] for at in kept],
            counts=counts[kept].tolist(),
            spared=spared,
            has_rare_values=bool((counts < _LEAST_LEAD).sum() > 2 * len(wrong)),
        )

    def slips(self, texts: Sequence[str]) -> dict[str, Slip]:
        known = {*self.common, *self.spared}
        texts = [one for one in texts if one not in known]
        return {
            texts[at]: one for at, one in self._nearest(texts, np.ones(len(texts), int)).items()
        }

    def explains(self, slip: Slip, repeats: int, scale: float = 1.0) -> bool:
        """Whether a slip may happen so often, in a table `scale` times as long as the sample."""
        rows = slip.rows * scale
        if slip.may_be_a_word:
            return repeats <= max(1, rows / _REPEATED_WORD_LEAD)
        expected = rows * self.noise * max(_FAVOURITE, 1 / len(slip.right))
        return repeats <= max(1, rows / _REPEATED_LEAD, expected + 2 * math.sqrt(expected))

    def _nearest(self, texts: Sequence[str], counts: Ints) -> dict[int, Slip]:
        commoner = np.searchsorted(np.negative(self.counts), -_NOISY_LEAD * counts, "right")
        most = _MOST_EDITS if self.noise else 2
        rows, places, edits = near_pairs(texts, self.common, most, commoner)
        lengths = np.array([*map(len, self.common)], int)[places]
        allowed = np.maximum(lengths // 2, 3) if self.noise else 1 + lengths // 16
        # Several edits need a commoner spelling, and add or lose no letters of it.
        is_whole = np.array([*map(len, texts)], int)[rows] >= lengths
        lead = np.where(edits > 1, _LEAST_LEAD, _NOISY_LEAD) * counts[rows]
        is_near = (edits == 1) | ((edits <= allowed) & is_whole)
        kept = np.flatnonzero(is_near & (np.array(self.counts, int)[places] >= lead))
        if self.noise and len(kept):
            unshared = character_sets(texts)[rows[kept]] ^ character_sets(self.common)[places[kept]]
            kept = kept[np.bitwise_count(unshared) <= 2]
        kept = kept[np.lexsort((places[kept], edits[kept]))]
        found: dict[int, Slip] = {}
        least: dict[int, int] = {}
        for row, place, count in np.array([rows, places, edits]).T[kept].tolist():
            right, theirs = self.common[place], self.counts[place]
            if row in found:
                if count == least[row] and theirs * 10 > found[row].rows:
                    found[row] = found[row]._replace(is_sure=False)
            elif self._is_slip(texts[row], right, theirs, count):
                may_be = not self.noise and may_be_a_word(texts[row], right)
                found[row] = Slip(right, theirs, theirs >= _LEAST_LEAD and not may_be, may_be)
                least[row] = count
        return found

    def _is_slip(self, text: str, right: str, rows: int, edits: int) -> bool:
        swapped = changed(text, right)
        if (swapped and set(swapped) <= set(self.letters)) or text.casefold() == right.casefold():
            return False
        is_code = len(right) == len(text) <= 3 and not self.of_words
        if is_code and sum(len(one) == len(text) for one in self.common) >= _MANY_CODES:
            return False  # among so many short codes, nearly any other lies beside one
        if not self.noise:
            return is_plain_slip(text, right)
        if differ_in_digits(text, right):
            is_number = self.has_dense_digits or (self.of_words and len(right) < 5)
            return edits == 1 and rows >= _MOST_LEAD and not (is_number or swapped)
        if edits > 1:
            return is_smudged(text, right)
        if len(right) == len(text) == 1 or (self.of_words and len(right) < 3):
            return False
        # A short word with another letter, or any word with another ending, may be a word too.
        is_other = (bool(swapped) and len(right) < 6) or text[:-1] == right
        return not (self.of_words and is_other and rows < _MOST_LEAD)


def _is_telling(text: str, other: str) -> bool:
    """A code with one character changed is just the next code."""
    is_code = any(map(str.isdigit, other))
    return not differ_in_digits(text, other) and not (is_code and changed(text, other))


def _neighbours(texts: Sequence[str], others: Sequence[str]) -> list[tuple[str, str]]:
    rows, places, _ = near_pairs(texts, others, 1)
    return [
        (texts[row], others[at]) for row, at in zip(rows.tolist(), places.tolist(), strict=True)
    ]
