"""How near two spellings are, and whether their difference looks like a slip."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from string import ascii_lowercase, ascii_uppercase

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cdist, cpdist

from oddrows.knowledge.near_words import NearWords, is_inner_edit
from oddrows.runtime.arrays import Flags, Ints

_PAIRS_AT_ONCE = 1 << 19
_PAIRS_PER_INDEXED = 100  # to index a text takes as long as to compare so many
# Signs, and marks such as ? and *, are not light. Nor is any mark between two digits.
_PLAIN_MARKS = re.compile(r"[\s,;:'`\u2019\"_/()\xad]")
_DOTS_AND_DASHES = re.compile(
    r"[-.\u2013](?:(?<=\w\.)\.*|(?<=[\w\s][-\u2013])(?=[^\W\d]|\s)|(?<=[^\W\d]-)(?=\d))"
)
_DIGITS_APART = re.compile(r"\d(?:\W+|_)\d")
_LIGHT_MARKS = re.compile(
    rf"(?<=\d)(\W+|_)(?=\d)|{_PLAIN_MARKS.pattern}|{_DOTS_AND_DASHES.pattern}"
)
_DIGITS = re.compile(r"\d+")
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
# Many scripts write vowels as marks, which Python does not count as letters.
_MARKS = "".join(
    one for one in map(chr, range(0x300, 0x1800)) if unicodedata.category(one)[0] == "M"
)
_LETTER = rf"(?:[^\W\d_]|[{_MARKS}])"
_LETTERS, _THREE_LETTERS = re.compile(_LETTER + "*"), re.compile(_LETTER + "{3}")
# A language has a near word for most of its shorter ones.
LONG_WORD = 5
_WORD = re.compile(rf"[\w{_MARKS}]{{{LONG_WORD},}}")
_ASCII_WORD = re.compile(f"[A-Za-z0-9]{{{LONG_WORD},}}")  # the same there, and far quicker
_LOWER = bytes.maketrans(ascii_uppercase.encode(), ascii_lowercase.encode())
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not bytes([code]).isalnum())
_PARTING = "\x80"  # of texts in ASCII
_CASES = {
    code: "A" if one.isupper() else "a" if one.islower() else "9"
    for code, one in enumerate(map(chr, range(0x530)))
    if one.isalnum()
}
_ROMAN = re.compile("[ivx]+", re.IGNORECASE)


def long_words(text: str) -> list[str]:
    return _ASCII_WORD.findall(text) if text.isascii() else _WORD.findall(text.replace("_", " "))


def long_words_of(texts: Sequence[str]) -> Iterator[list[str]]:
    """The same for each of many."""
    is_ascii = all(map(str.isascii, texts))
    return map(_ASCII_WORD.findall if is_ascii else long_words, texts)


def with_words(text: str, change: Callable[[str], str]) -> str:
    """With each of its long words changed."""
    return "_".join(_WORD.sub(lambda word: change(word[0]), part) for part in text.split("_"))


def gists(texts: Collection[str]) -> list[bytes]:
    """Texts that have one skeleton have one gist, which is far quicker to find."""
    joined = _PARTING.join([one if one.isascii() else _in_ascii(one) for one in texts])
    plain = joined.encode("latin-1").translate(_LOWER, _NOT_ALPHANUMERIC)
    return plain.split(_PARTING.encode("latin-1"))[: len(texts)]


def skeleton(text: str) -> str:
    """What is left without case, accents on Latin letters, spaces and light punctuation."""
    text = " ".join((text if text.isascii() else _unaccented(text)).lower().split())
    # The pattern is slow, and most texts need little of it.
    if (joined := text.replace(" ", "")).isalpha():
        return joined
    if _DIGITS_APART.search(text):
        return _LIGHT_MARKS.sub(r"\1", text)
    return _PLAIN_MARKS.sub("", _DOTS_AND_DASHES.sub("", text).replace(" ", ""))


def casing(text: str) -> str:
    """Such as Aa a-A 9, for Grand old-TV 55."""
    codes = np.frombuffer(text.translate(_CASES).encode("utf-32-le"), np.uint32)
    is_repeat = np.append(False, codes[1:] == codes[:-1])[: len(codes)]
    is_repeat &= (codes == ord("A")) | (codes == ord("a")) | (codes == ord("9"))
    return codes.compress(~is_repeat).tobytes().decode("utf-32-le")


def differ_in_meaning(text: str, variant: str) -> bool:
    """Among digits, case may tell one unit from another, as in 5 mW and 5 MW."""
    return bool(_DIGITS.search(text)) and changed(text, variant).lower() in ("mm", "bb")


def is_word(text: str) -> bool:
    return text.isalpha() or bool(_LETTERS.fullmatch(text))


def differ_in_digits(text: str, other: str) -> bool:
    return _DIGITS.sub("", text) == _DIGITS.sub("", other)


def pairs_differ_in_digits(
    texts: Sequence[str], others: Sequence[str], rows: Ints, columns: Ints
) -> Flags:
    """The same for many pairs, given by their places."""
    forms: dict[str, int] = {}

    def numbered(own: Sequence[str], places: Ints) -> Ints:
        codes = np.zeros(len(own), np.int64)
        for place in np.flatnonzero(np.bincount(places)).tolist():
            codes[place] = forms.setdefault(_DIGITS.sub("", own[place]), len(forms))
        return codes[places]

    return np.asarray(numbered(texts, rows) == numbered(others, columns))


def changed(text: str, other: str) -> str:
    """The two characters, if to put one for the other is all the difference."""
    pairs = [a + b for a, b in zip(text, other, strict=False) if a != b]
    return pairs[0] if len(pairs) == 1 and len(text) == len(other) else ""


def character_sets(texts: Sequence[str]) -> Ints:
    """A bit for each character that a text holds. Some characters share one."""
    return np.array([sum({1 << ord(one) % 63 for one in set(text)}) for text in texts], np.int64)


def near_pairs(texts: Sequence[str], others: Sequence[str], most: int) -> tuple[Ints, Ints, Ints]:
    """The places of the pairs that are from 1 to `most` edits apart, and their edits."""
    if not (texts and others):
        return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
    if most == 1 and len(texts) * len(others) > _PAIRS_PER_INDEXED * (len(texts) + len(others)):
        rows, columns = NearWords(others).candidates(texts)
        pairs = np.array(texts, object)[rows].tolist(), np.array(others, object)[columns].tolist()
        is_near = cpdist(*pairs, scorer=OSA.distance, score_cutoff=1, dtype=np.uint8) == 1
        return rows[is_near], columns[is_near], np.ones(np.count_nonzero(is_near), np.int64)
    found, step = [], _PAIRS_AT_ONCE // len(others) + 1
    for first in range(0, len(texts), step):
        own = texts[first : first + step]
        edits = cdist(own, others, scorer=OSA.distance, score_cutoff=most, dtype=np.uint8)
        rows, columns = np.divmod(np.flatnonzero(edits - np.uint8(1) < most), len(others))
        found.append(np.array([rows + first, columns, edits[rows, columns]]))
    rows, columns, edits = np.hstack(found)
    return rows, columns, edits


def is_plain_slip(text: str, right: str) -> bool:
    """Whether an edit needs no other evidence: it is in a long word.

    A short word, a numeral or an ideograph that is changed makes another name.
    """
    start = Prefix.similarity(text, right)
    end = Postfix.similarity(text[start:], right[start:])
    old, new = right[start : len(right) - end], text[start : len(text) - end]
    if not is_word(old + new):
        return False
    before, after = right[:start][::-1], right[len(right) - end :]
    if before[:1].isdigit() or after[:1].isdigit():
        return False
    lead, tail = (len(_LETTERS.findall(part)[0]) for part in (before, after))
    word = right[start - lead : len(right) - end + tail]
    if _ROMAN.fullmatch(word):
        return False
    is_doubled, is_swapped = not old and new == before[:1], sorted(old) == sorted(new)
    if any(map(_is_ideograph, old + new)):
        return len(word) >= 5 and (is_doubled or is_swapped)
    if not new:
        return len(word) >= 3 and _has_four_letters(right)
    if is_doubled or is_swapped:
        return len(word) >= (4 if is_doubled else 3)
    # Another start or ending makes another word.
    return len(word) >= (5 if old else 4) and lead > 0 and tail > 0


def is_inner_slip(word: str, right: str) -> bool:
    return is_inner_edit(word, right) and skeleton(word) != skeleton(right)


def chance_of_slip(word: str, right: str) -> float:
    """That one edit of a word is just this one. A new letter could have been any other."""
    start = Prefix.similarity(word, right)
    is_doubled = len(word) > len(right) and word[start] == word[start - 1]
    is_new = not (len(word) < len(right) or is_doubled or sorted(word) == sorted(right))
    return 1 / len(right) / (len(ascii_lowercase) if is_new else 1)


def may_be_a_word(text: str, right: str) -> bool:
    """Real words often differ by one letter put for another, or by a first or a last one."""
    return len(right) <= 3 or bool(changed(text, right)) or text in (right[1:], right[:-1])


def may_slip(text: str) -> bool:
    """Whether any slip of it could be plain."""
    return bool(_THREE_LETTERS.search(text))


def is_smudged(text: str, right: str) -> bool:
    """Several edits are one slip if they put one character for another, or only add marks."""
    if len(text) == len(right):
        changes = {pair for pair in zip(right, text, strict=True) if pair[0] != pair[1]}
        return len(changes) == 1 and not differ_in_digits(text, right)
    return text.startswith(right) and not any(map(str.isalnum, text[len(right) :]))


def _in_ascii(text: str) -> str:
    return unicodedata.normalize("NFD", _folded(text)).encode("ascii", "ignore").decode()


def _unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", _folded(text)))


def _folded(text: str) -> str:
    """Turkish has two letters i, and folding their capitals gives neither."""
    return text.replace("\u0131", "i").replace("\u0130", "i").casefold()


def _has_four_letters(text: str) -> bool:
    return sum(map(len, _LETTERS.findall(text))) >= 4


@cache
def _is_ideograph(letter: str) -> bool:
    """Or a syllable that stands for as much, as in Korean. Kana spell sounds."""
    return unicodedata.east_asian_width(letter) in "WF" and not "\u3040" <= letter <= "\u30ff"
