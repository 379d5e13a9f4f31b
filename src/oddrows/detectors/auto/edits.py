"""How near two spellings are, and whether their difference looks like a slip."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cdist

from oddrows.runtime.arrays import Ints

_PAIRS_AT_ONCE = 1 << 21
_LIGHT_MARKS = re.compile(r"[\s.,*'\"_/()]+|(?<=\w)-(?=\w)")
_SPACES, _DIGITS = re.compile(r"\s+"), re.compile(r"\d+")
_LETTERS, _THREE_LETTERS = re.compile(r"[^\W\d_]*"), re.compile(r"[^\W\d_]{3}")
_ROMAN = re.compile("[ivx]+", re.IGNORECASE)


def skeleton(text: str) -> str:
    """What is left without case, spaces and light punctuation, which matters among digits."""
    text = unicodedata.normalize("NFC", text).casefold()
    return _SPACES.sub(" ", text).strip() if _DIGITS.search(text) else _LIGHT_MARKS.sub("", text)


def differ_in_digits(text: str, other: str) -> bool:
    return _DIGITS.sub("", text) == _DIGITS.sub("", other)


def changed(text: str, other: str) -> str:
    """The two characters, if to put one for the other is all the difference."""
    pairs = [a + b for a, b in zip(text, other, strict=False) if a != b]
    return pairs[0] if len(pairs) == 1 and len(text) == len(other) else ""


def character_sets(texts: Sequence[str]) -> Ints:
    """A bit for each character that a text holds. Some characters share one."""
    return np.array([sum({1 << ord(one) % 63 for one in set(text)}) for text in texts], np.int64)


def near_pairs(texts: Sequence[str], others: Sequence[str], most: int) -> tuple[Ints, Ints, Ints]:
    """The places of the pairs that are from 1 to `most` edits apart, and their edits."""
    found, step = [np.empty((3, 0), np.int64)], _PAIRS_AT_ONCE // (len(others) + 1) + 1
    for first in range(0, len(texts) if len(others) else 0, step):
        own = texts[first : first + step]
        edits = cdist(own, others, scorer=OSA.distance, score_cutoff=most, dtype=np.uint8)
        rows, columns = np.nonzero(edits - np.uint8(1) < most)
        found.append(np.array([rows + first, columns, edits[rows, columns]]))
    rows, columns, edits = np.hstack(found)
    return rows, columns, edits


def is_plain_slip(text: str, right: str) -> bool:
    """Whether an edit needs no other evidence: it is in a long word of an alphabet.

    A short word, a numeral or an ideograph that is changed makes another name.
    """
    start = Prefix.similarity(text, right)
    end = Postfix.similarity(text[start:], right[start:])
    old, new = right[start : len(right) - end], text[start : len(text) - end]
    if not (old + new).isalpha() or any(map(_is_wide, old + new)):
        return False
    before, after = right[:start][::-1], right[len(right) - end :]
    if before[:1].isdigit() or after[:1].isdigit():
        return False
    lead, tail = (len(_LETTERS.findall(part)[0]) for part in (before, after))
    word = right[start - lead : len(right) - end + tail]
    if _ROMAN.fullmatch(word):
        return False
    if not new:
        return len(word) >= 3 and sum(map(str.isalpha, right)) >= 4
    if not old:
        return len(word) >= 4 and (tail > 0 or new == word[-1])  # an ending makes another word
    return len(word) >= 4 if sorted(old) == sorted(new) else len(word) >= 5 and lead * tail > 0


def may_slip(text: str) -> bool:
    """Whether any slip of it could be plain."""
    return bool(_THREE_LETTERS.search(text)) and sum(map(str.isalpha, text)) >= 4


def is_smudged(text: str, right: str) -> bool:
    """Several edits are one slip if they put one character for another, or only add marks."""
    if len(text) == len(right):
        changes = {pair for pair in zip(right, text, strict=True) if pair[0] != pair[1]}
        return len(changes) == 1 and not differ_in_digits(text, right)
    return text.startswith(right) and not any(map(str.isalnum, text[len(right) :]))


@cache
def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in "WF"
