"""The spellings that a column repeats, of whole values or of words, and the slips near them.

A rare spelling beside a common one is doubted on either of two grounds. The slip may be a plain
one, of a spelling that leads it by far. Or the column may be full of slips: many of its lone
spellings lie beside a repeated one, far more often than repeated ones lie beside each other.
"""

import math
from collections.abc import Sequence
from itertools import compress, islice
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.text.edits import (
    changed,
    character_sets,
    differ_in_digits,
    is_plain_slip,
    is_smudged,
    may_be_a_word,
    may_slip,
    near_pairs,
    pairs_differ_in_digits,
)
from oddrows.checks.text.patterns import COMMON
from oddrows.checks.verdict import WORTH_OFFERING
from oddrows.rules.counts import lead, least_share
from oddrows.runtime.arrays import Ints

_MOST_TARGETS, _PROBED_SPELLINGS = 3000, 300
# From so many characters on, a spelling has few neighbours by chance.
_LONG = 8
# A slip seldom comes twice in the same way, so each repeat weighs as much as so many rows.
_REPEAT_WEIGHT = 16
# The lead that a slip needs if it is plain, and if it could also make another word.
_PLAIN_PRIOR, _WORD_PRIOR = 2, 64
# The share of sound lone spellings that lie beside a repeated one, in any column.
LEAST_CHANCE = 0.02
# However many slips a table has, they make no single one surer than this.
_MOST_NOISE = 16.0


class Slip(NamedTuple):
    right: str
    prior: float  # against it, in a column without other slips
    noise: float  # the odds that the column's other slips give it
    is_clear: bool = True  # that no other spelling was meant


class Nearness(NamedTuple):
    """How the lone spellings of a column lie to its repeated ones."""

    near: float  # those that are one edit from such
    innocent: float  # as many as would be by chance
    orphans: float  # the others
    numbered: int  # the commonest spellings that differ from a peer in digits alone
    lettered: int  # and in one other character

    @classmethod
    def of(cls, counts: dict[str, int]) -> Self:
        """From the rows of every spelling, commonest first."""
        repeated = _repeated(counts)
        lone = [one for one, rows in counts.items() if rows == 1]
        probed = (sorted(lone) if repeated else lone)[:: len(lone) // _PROBED_SPELLINGS + 1]
        rows, places, _ = near_pairs(probed, repeated, 1)
        near = _sorted_out(probed, repeated, rows, places)[1]
        # Slips repeat too, but they stay far below the spelling that they come from.
        commonest = [one for one in repeated[:_PROBED_SPELLINGS] if counts[one] >= COMMON]
        rows, places, _ = near_pairs(commonest, repeated, 1)
        own, theirs = _counts_of(commonest, counts)[rows], _counts_of(repeated, counts)[places]
        is_settled = np.ones(len(commonest), bool)
        is_settled[rows[theirs > COMMON * own]] = False
        is_peer = is_settled[rows] & (COMMON * theirs >= own)
        numbered, lettered = _sorted_out(commonest, repeated, rows[is_peer], places[is_peer])
        chance = float(least_share(lettered, is_settled.sum() - lettered)) + LEAST_CHANCE
        orphans = len(lone) * (1 - near / max(len(probed), 1))
        return cls(near, chance * len(probed), orphans, numbered, lettered)


def noise_of(columns: Sequence[Nearness]) -> float:
    """The odds that a lone spelling beside a repeated one is a slip of it."""
    innocent = sum(one.innocent for one in columns)
    # A few near spellings show nothing, and nor do twice as many as chance gives.
    slips = sum(one.near for one in columns) - 2 * innocent - COMMON * np.sqrt(len(columns))
    return min(float(lead(max(slips, 0), innocent) ** 2), _MOST_NOISE)


class Vocabulary(NamedTuple):
    counts: dict[str, int]  # the rows of each spelling that is taken as right, commonest first
    orphans: float
    noise: float
    slip_rate: float
    numbered: int

    @classmethod
    def learn(cls, counts: dict[str, int], nearness: Nearness, noise: float) -> Self | None:
        repeated = _repeated(counts)
        common = {one: counts[one] for one in repeated}
        noise /= (1 + nearness.lettered) ** 2
        draft = cls(common, nearness.orphans, noise, 0.0, nearness.numbered)
        if not draft.targets():
            return None
        slips = draft.slips(repeated)
        rare = (one for one, slip in slips.items() if counts[slip.right] > COMMON * counts[one])
        rows = nearness.near + sum(counts[one] for one in rare)
        draft = draft._replace(slip_rate=rows / sum(counts.values()))
        wrong = {
            text
            for text, slip in slips.items()
            if draft.odds(slip, counts[slip.right], counts[text]) > WORTH_OFFERING
        }
        return draft._replace(
            counts={one: rows for one, rows in counts.items() if rows > 1 and one not in wrong}
        )

    def odds(self, slip: Slip, right_rows: float, rows: int) -> float:
        if slip.prior == np.inf and not slip.noise:  # as for most numbered codes
            return 0.0
        alone = lead(right_rows, _REPEAT_WEIGHT * (rows - 1)) / slip.prior
        # Where slips abound, some come twice by chance.
        expected = right_rows * self.slip_rate / np.clip(len(slip.right), 1, COMMON)
        surplus = max(rows - 1 - expected - 2 * np.sqrt(expected), 0)
        share = float(least_share(right_rows, _REPEAT_WEIGHT * surplus))
        # However many slips a column has, a spelling that repeats far more is none of them.
        return max(float(alone), slip.noise * share**2 / (1 + surplus**2))

    def targets(self) -> list[str]:
        """The spellings of which a slip could be worth offering."""
        texts = _repeated(self.counts)
        if self.noise > WORTH_OFFERING:
            return texts
        leads = lead([self.counts[one] for one in texts], 0)
        is_long = np.fromiter(map(len, texts), int, len(texts)) >= _LONG
        priors = np.where(is_long, self._plain_prior(True), self._plain_prior(False))
        is_led = leads > WORTH_OFFERING * priors
        return list(filter(may_slip, compress(texts, is_led)))

    def slips(self, texts: Sequence[str]) -> dict[str, Slip]:
        """For those that could be a slip of a commoner spelling, the nearest such."""
        if not texts or not (targets := self.targets()):
            return {}
        most = _LONG if self.noise > WORTH_OFFERING else 1
        rows, places, edits = near_pairs(texts, targets, most)
        if not len(rows):
            return {}
        is_kept = _counts_of(targets, self.counts)[places] > _counts_of(texts, self.counts)[rows]
        if most > 1:
            unshared = character_sets(texts)[rows] ^ character_sets(targets)[places]
            is_kept &= np.bitwise_count(unshared) <= 2
        # A numbered code lies beside dozens of others. Past the commonest two, they add nothing.
        close = np.flatnonzero(is_kept & (edits == 1) & (np.array([*map(len, texts)]) > 1)[rows])
        close = close[pairs_differ_in_digits(texts, targets, rows[close], places[close])]
        is_kept[close[2:][rows[close[2:]] == rows[close[:-2]]]] = False
        kept = np.flatnonzero(is_kept)
        kept = kept[np.lexsort((places[kept], edits[kept]))]
        found: dict[str, Slip] = {}
        fewest: dict[str, int] = {}
        for row, place, count in np.array([rows, places, edits]).T[kept].tolist():
            text, right = texts[row], targets[place]
            if text not in found:
                if slip := self._slip(text, right, count):
                    found[text], fewest[text] = slip, count
            elif count == fewest[text]:
                found[text] = self._likelier(found[text], self._slip(text, right, count), right)
        return found

    @property
    def is_valid(self) -> bool:
        numbers = self.orphans, self.noise, self.slip_rate, self.numbered, *self.counts.values()
        return all(0 <= one < np.inf for one in numbers)

    def _likelier(self, first: Slip, second: Slip | None, rival: str) -> Slip:
        """Of two slips that give the same text. The first is of the commoner spelling."""
        if self.counts[rival] * _REPEAT_WEIGHT <= self.counts[first.right]:
            return first
        return (second if second and second.prior < first.prior else first)._replace(is_clear=False)

    def _plain_prior(self, is_long: bool) -> float:
        """Each lone spelling tells against a slip, though less so beside a long one."""
        openness = 1 + self.orphans
        return _PLAIN_PRIOR * (math.sqrt(openness) if is_long else openness)

    def _slip(self, text: str, right: str, edits: int) -> Slip | None:
        if text.casefold() == right.casefold() or len(text) == len(right) == 1:
            return None
        if edits > 1:
            return Slip(right, np.inf, self.noise) if is_smudged(text, right) else None
        if differ_in_digits(text, right):  # another digit makes another number
            noise = 0.0 if changed(text, right) else self.noise / (1 + self.numbered) ** 2
            return Slip(right, np.inf, noise)
        if not is_plain_slip(text, right):
            return Slip(right, np.inf, self.noise)
        if may_be_a_word(text, right):
            prior = _WORD_PRIOR * (1 + self.orphans)
            return Slip(right, prior, self.noise, is_clear=self.noise > WORTH_OFFERING)
        return Slip(right, self._plain_prior(len(right) >= _LONG), self.noise)


def _repeated(counts: dict[str, int]) -> list[str]:
    """The commonest come first."""
    return [one for one, rows in islice(counts.items(), _MOST_TARGETS) if rows > 1]


def _is_telling(text: str, other: str) -> bool:
    """Whether it shows that a column has slips. A code with another character is the next code."""
    is_code = any(map(str.isdigit, other)) and len(other) < _LONG
    return not (text.casefold() == other.casefold() or (is_code and changed(text, other)))


def _sorted_out(
    texts: Sequence[str], others: Sequence[str], rows: Ints, places: Ints
) -> tuple[int, int]:
    """How many texts differ from a partner in digits alone, and how many in a telling way."""
    if not len(rows):
        return 0, 0
    is_numbered = pairs_differ_in_digits(texts, others, rows, places)
    rest = zip(rows[~is_numbered].tolist(), places[~is_numbered].tolist(), strict=True)
    telling = {row for row, place in rest if _is_telling(texts[row], others[place])}
    return len(set(rows[is_numbered].tolist())), len(telling)


def _counts_of(texts: Sequence[str], counts: dict[str, int]) -> Ints:
    return np.array([counts.get(one, 1) for one in texts], np.int64)
