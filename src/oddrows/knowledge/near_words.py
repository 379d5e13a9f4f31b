"""Find the words that are one edit apart, without comparing all pairs.

Two such words become the same when one letter is left out of one or of both.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import OSA

from oddrows.runtime.arrays import Ints, distinct, ranges
from oddrows.runtime.hashing import mixed

# A key is a hash, with the place of its word in the low bits.
_PLACE_BITS = np.uint64(24)
_PLACE = (np.uint64(1) << _PLACE_BITS) - np.uint64(1)
_WORDS_AT_ONCE = 2048  # whose arrays stay in the cache


class NearWords:
    def __init__(self, words: Sequence[str]) -> None:
        self._words, self._keys = words, _keys(words)

    def pairs(self, words: Sequence[str]) -> list[tuple[str, str]]:
        """Each of these, with each indexed word that is one edit away and has the same ends."""
        pairs = zip(*(one.tolist() for one in self.candidates(words)), strict=True)
        found = ((words[own], self._words[other]) for own, other in pairs)
        return [pair for pair in found if is_inner_edit(*pair)]

    def candidates(self, words: Sequence[str]) -> tuple[Ints, Ints]:
        """The places, in order, of all pairs that are at most one edit apart and of some others."""
        keys = _keys(words)
        starts = np.searchsorted(self._keys, keys & ~_PLACE)
        if len(self._keys):  # most keys meet none, and need no second search
            has_match = self._keys.take(starts, mode="clip") ^ keys <= _PLACE
            keys, starts = keys[has_match], starts[has_match]
        ends = np.searchsorted(self._keys, keys | _PLACE, "right")
        owners, met = np.repeat(keys, ends - starts), self._keys[ranges(starts, ends)]
        places = distinct((owners & _PLACE) << _PLACE_BITS | met & _PLACE)
        return (places >> _PLACE_BITS).astype(np.int64), (places & _PLACE).astype(np.int64)


def is_inner_edit(word: str, other: str) -> bool:
    """Another first letter makes another word, and another last one may be its plural."""
    return word[0] == other[0] and word[-1] == other[-1] and OSA.distance(word, other) == 1


def _keys(words: Sequence[str]) -> Ints:
    """In order: one for each word, and one for it without each of its letters."""
    firsts = range(0, len(words) + 1, _WORDS_AT_ONCE)
    keys = np.concatenate([_some_keys(words[at : at + _WORDS_AT_ONCE], at) for at in firsts])
    keys.sort()
    return keys


def word_hashes(words: Sequence[str]) -> Ints:
    """They are the same in every process, as Python's own are not."""
    if not words:  # as most of a language's first lists are
        return np.empty(0, np.uint64)
    lengths, letters, within, weights = _letters(words)
    sums, ends = _running_sums(letters * weights[1:][within]), np.cumsum(lengths)
    return np.asarray(sums[ends] - sums[ends - lengths])


def _letters(words: Sequence[str]) -> tuple[Ints, Ints, Ints, Ints]:
    """The words' lengths, their joined letters, the place of each in its word, and weights.

    A hash is a sum of letters, each times the weight that follows its place.
    """
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    letters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    within = np.arange(len(letters)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    weights = mixed(np.arange(1, lengths.max(initial=0) + 2, dtype=np.uint64))
    return lengths, letters, within, weights


def _some_keys(words: Sequence[str], first: int) -> Ints:
    lengths, letters, within, weights = _letters(words)
    ends, places = np.cumsum(lengths), np.arange(first, first + len(words), dtype=np.uint64)
    starts = ends - lengths
    # The letters after a gap move up by one place.
    kept, moved = (_running_sums(letters * own[within]) for own in (weights[1:], weights))
    gapped = kept[:-1] - moved[1:] + np.repeat(moved[ends] - kept[starts], lengths)
    whole = kept[ends] - kept[starts]
    keys = np.concatenate([whole & ~_PLACE | places, gapped & ~_PLACE | np.repeat(places, lengths)])
    is_new = np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]  # a run of one letter gives the same key for each
    return np.asarray(keys[is_new])


def _running_sums(terms: Ints) -> Ints:
    return np.cumsum(np.concatenate([np.zeros(1, terms.dtype), terms]))
