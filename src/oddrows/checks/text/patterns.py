"""Patterns over many texts at once, and the outline that several checks count odd texts by."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.rules.counts import lead
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.arrow import flags_of, joined_bytes
from oddrows.tables.batch import Text, folded

#: A value is common from so many rows on. A model holds no other.
COMMON = 4

_ASCII, _MOST_LISTED = bytes(range(128)), 200
_CLASS, _CATEGORY = re.compile(r"\[[^]]*]|\\p(\w|{\w+})"), re.compile(r"\\p(\w|{\w+})")
# What a category has in ASCII. One mark stands in for none, as a class cannot be empty.
_IN_ASCII = {"L": "A-Za-z", "Lu": "A-Z", "N": "0-9", "M": "\u0300"}
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d_]+")


class Exceptions(NamedTuple):
    """How a column's ordinary rows compare with its odd ones."""

    ordinary: int
    recurring: dict[str, int]  # the rows of each common outline among the odd ones

    @classmethod
    def of(cls, ordinary: int, odd: Iterable[str], counts: Iterable[int]) -> Self:
        rows = Counter[str]()
        for text, count in zip(odd, counts, strict=True):
            rows[outline(text)] += int(count)
        return cls(
            ordinary, {one: rows[one] for one in sorted(rows) if one and rows[one] >= COMMON}
        )

    def leads(self, text: Text, rows: Ints) -> Floats:
        """For each of these odd rows, the lead of the ordinary ones over the others like it."""
        own = text.take(rows)
        alike = np.array([self.recurring.get(outline(one), 1) for one in own.words], int)
        return lead(self.ordinary, alike - 1)[own.codes]

    @property
    def is_valid(self) -> bool:
        return self.ordinary >= 0 and min(self.recurring.values(), default=1) > 0


def outline(text: str) -> str:
    """Such as 9a for both 1520s and 7b. A single word is its own outline."""
    text = folded(text)
    return text if text.isalpha() else _DIGITS.sub("9", _LETTERS.sub("a", text))


def texts_at(text: Text, rows: Ints) -> list[str]:
    return list(text.distinct.take(text.codes[rows]).to_pylist())


def matches(texts: pa.Array, pattern: str) -> Flags:
    import pyarrow.compute as pc

    return flags_of(pc.match_substring_regex(texts, suited(pattern, texts)))


def matching(texts: pa.Array, pattern: str) -> dict[int, str]:
    """The texts that match, by their places."""
    places = np.flatnonzero(matches(texts, pattern))
    return dict(zip(places.tolist(), texts.take(places).to_pylist(), strict=True))


def filled_rows(text: Text) -> int:
    is_empty = np.diff(joined_bytes(text.distinct)[0]) == 0
    return len(text.codes) - sum(int(np.sum(text.codes == one)) for one in np.flatnonzero(is_empty))


def suited(pattern: str, texts: pa.Array) -> str:
    """With each of Unicode's categories narrowed to what these texts have of it.

    Arrow compiles a pattern at each call, which takes milliseconds with all of Unicode's letters.
    """
    if r"\p" not in pattern:
        return pattern
    others = set(joined_bytes(texts)[1].translate(None, _ASCII).decode(errors="ignore"))
    if len(others) > _MOST_LISTED:
        return pattern

    def members(found: re.Match[str]) -> str:
        name = found[1].strip("{}")
        return _IN_ASCII[name] + "".join(
            one for one in others if unicodedata.category(one).startswith(name)
        )

    bracketed = _CLASS.sub(lambda found: f"[{found[0]}]" if found[1] else found[0], pattern)
    return _CATEGORY.sub(members, bracketed)
