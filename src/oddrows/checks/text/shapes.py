"""Learn the shapes of a column of codes, addresses or numbers with units."""

import re
from string import ascii_letters
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.checks.text.garbled import GARBLED
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Ints
from oddrows.tables.arrow import joined_bytes, masked
from oddrows.tables.numbers import are_missing
from oddrows.tables.schema import Role
from oddrows.tables.time_layouts import NINES

# Ways to reduce a value to its shape, from the finest.
REDUCTIONS = {
    "characters": [(r"\pL\pM*", "a"), (r"\pN", "9")],
    "lengths": [(r"[\pL\pN]\pM*", "9")],
    "parts": [(r"\pN+", "9")],
    "runs": [(r"\pL[\pL\pM]*([ '.&/-]+\pL[\pL\pM]*)*\.?", "a"), (r"-?\pN+([.,]\pN+)*", "9")],
    "email": [(r"^[^@\s]+@[^@\s.,]+(\.[^@\s.,]+)+$", "@")],
    "link": [(r"^\pL+://[^/].*", "@")],
}
_PLAIN = NINES.translate(bytes.maketrans(ascii_letters.encode(), b"a" * len(ascii_letters)))
# Arrow compiles a pattern at each call, which takes milliseconds with all of Unicode's letters.
_IN_ASCII = {
    r"[\pL\pN]": "[A-Za-z0-9]",
    r"[\pL\pM]": "[A-Za-z]",
    r"\pL": "[A-Za-z]",
    r"\p{Lu}": "[A-Z]",
    r"\pM*": "",
}
_ADDRESSES = "email", "link"
_CAPITALS = r"^\p{Lu}{2,3}$"  # as in the codes of countries, currencies and airports
_FEWEST_ROWS, _FEWEST_VALUES, _MOST_PROBED, _MOST_UNITS = 30, 10, 2000, 10
# Common shapes cover nearly all rows, and a rare one lies far below the least of them.
_COMMON_SHARE, _RARE_SHARE, _MOST_RARE, _MOST_SHAPES = 0.1, 0.005, 0.02, 6
# Or one shape stands over a scatter of many.
_LEADING_SHARE, _FEWEST_SCATTERED, _SCATTER_LEAD = 0.6, 12, 8
_DIGITS, _WORD = re.compile(r"\d+"), re.compile(r"(?<!\S)[^\W\d_]{5,}(?!\S)")


class Shapes(NamedTuple):
    column: str
    reduction: str  # "" if the column has no format
    shapes: list[str]
    words: list[str]  # with which the column says that it has no value
    example: str
    rows: int  # that have one of the shapes, in the sample
    of: int
    is_often_garbled: bool

    def are_odd(self, texts: pa.Array) -> Flags:
        import pyarrow.compute as pc

        is_odd = ~self._fit(texts) & _is_value(texts, self.words)
        # A right code may have an extension, as in ZIP+4.
        is_odd[is_odd] = ~self._fit(
            pc.replace_substring_regex(texts.filter(is_odd), r"-\d\d+$", "")
        )
        return is_odd

    def _fit(self, texts: pa.Array) -> Flags:
        return _among(_reduced(texts, self.reduction), self.shapes)


def learn_shapes(sample: Sample, name: str) -> Shapes:
    text = sample.batch.text(name)
    texts, counts = text.distinct, text.counts()
    garbled = counts[matches(texts, GARBLED)].sum()
    formless = Shapes(name, "", [], [], "", 0, 0, bool(garbled > max(len(sample) / 100, 2)))
    is_word = (counts >= max(_MOST_RARE * len(sample), 5)) & ~matches(texts, r"[\pN@:]")
    if 2 * counts[is_code := matches(texts, _CAPITALS)].sum() > counts.sum():
        is_word = (counts >= 3) & ~is_code  # such as "Other"
    words, least = sorted(texts.filter(is_word).to_pylist()), counts[is_word].sum() / 4
    is_value = _is_value(texts, words) & (counts > 0)
    texts, counts = texts.filter(is_value), counts[is_value]
    # A few repeated values are a category, whose rare members may look like anything.
    if len(counts) < _FEWEST_VALUES or counts.sum() < max(_FEWEST_ROWS, least):
        return formless
    probed = slice(None, None, len(counts) // _MOST_PROBED + 1)
    for reduction in _fitting(texts[probed], counts[probed]):
        shapes = _reduced(texts, reduction)
        if (is_right := _right_ones(shapes, counts, reduction)) is None:
            continue
        example = min(texts.filter(is_right & (counts == counts[is_right].max())).to_pylist())
        if reduction in ("characters", "lengths") and _only_count_on(texts, is_right, example):
            continue
        if sample.schema[name].role == Role.ID:  # a model holds nobody's id
            example = _DIGITS.sub(lambda run: "9" * len(run[0]), re.sub(r"[^\W\d_]", "X", example))
        return formless._replace(
            reduction=reduction,
            shapes=sorted(shapes.filter(is_right).unique().to_pylist()),
            words=words,
            example=example,
            rows=int(counts[is_right].sum()),
            of=int(counts.sum()),
        )
    return formless


def matches(texts: pa.Array, pattern: str) -> Flags:
    import pyarrow.compute as pc

    return _flags(pc.match_substring_regex(texts, _suited(pattern, texts)))


def _suited(pattern: str, texts: pa.Array) -> str:
    import pyarrow.compute as pc

    if r"\p" in pattern and pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        for wide, narrow in _IN_ASCII.items():
            pattern = pattern.replace(wide, narrow)
    return pattern


def _fitting(texts: pa.Array, counts: Ints) -> list[str]:
    """The reductions to try. Names and prose have no format."""
    half = counts.sum() / 2
    for reduction in _ADDRESSES:
        if counts[matches(texts, REDUCTIONS[reduction][0][0])].sum() > half:
            return [reduction]
    if counts[matches(texts, r"^\d+(\.\d+){3,}$")].sum() > half:  # "runs" would see one number
        return ["characters", "parts", "runs"]
    if counts[matches(texts, _CAPITALS)].sum() > half:
        return ["characters"]
    if counts[matches(texts, r"\pN") & ~matches(texts, r"\pL{2}\S* +\pL{2}")].sum() <= half:
        return []
    # A number beside one of many words is no measure with its unit, but an address or a title.
    words = [word for one in texts[:200].to_pylist() for word in _WORD.findall(one)]
    if len(set(words)) > max(_MOST_UNITS, len(words) / 10) and 2 * len(words) > len(texts[:200]):
        return []
    return ["characters", "lengths", "runs"]


def _right_ones(shapes: pa.Array, counts: Ints, reduction: str) -> Flags | None:
    """Which values have a right shape, or None if no line can be drawn."""
    total = counts.sum()
    if reduction in _ADDRESSES:
        is_right = _among(shapes, ["@"])
        return is_right if counts[is_right].sum() > 0.7 * total else None
    codes = shapes.dictionary_encode().indices.to_numpy()
    rows = np.bincount(codes, counts)
    is_scattered = len(rows) > _FEWEST_SCATTERED
    if is_scattered and rows.max() >= max(
        _LEADING_SHARE * total, _SCATTER_LEAD * np.sort(rows)[-2]
    ):
        is_right = (rows == rows.max())[codes]
        # Slips seldom repeat, so they are no commoner one by one than the right values are.
        is_clear = reduction != "runs" and np.mean(counts[~is_right]) < 1.3
    else:
        is_common = rows > max(_RARE_SHARE * total, 1)
        is_right = is_common[codes]
        # Numbers that are not padded have every length up to their longest.
        is_clear = (
            0 < is_common.sum() <= (_MOST_SHAPES if reduction == "runs" else 1)
            and rows[is_common].min() >= _COMMON_SHARE * total
            and rows[~is_common].sum() <= max(_MOST_RARE * total, 1)
        )
    return is_right if is_clear and not _is_a_series(counts[~is_right], counts[is_right]) else None


def _is_a_series(odd: Ints, right: Ints) -> bool:
    """Several values that repeat just as the right ones do are of an older or a rarer series."""
    return bool(len(odd) >= 3 and right.mean() >= 2 and np.mean(odd > 1) >= np.mean(right > 1) / 2)


def _only_count_on(texts: pa.Array, is_right: Flags, example: str) -> bool:
    """Whether odd lengths come of numbers that are not padded, as 998 and 10002 beside 1000 do."""
    usual, right = _DIGITS.findall(example), texts.filter(is_right)[:_MOST_PROBED]
    if matches(right, r"(^|\D)0\d").any():
        return False
    are_next = [
        own.startswith("9" if len(own) < len(other) else "1") or len(own) + len(other) == 3
        for one in texts.filter(~is_right)[:100].to_pylist()
        if _DIGITS.sub("9", one) == _DIGITS.sub("9", example)
        for own, other in zip(_DIGITS.findall(one), usual, strict=True)
        if len(own) != len(other)
    ]
    return sum(are_next) > 0.8 * len(are_next)


def _reduced(texts: pa.Array, reduction: str) -> pa.Array:
    import pyarrow.compute as pc

    if not len(texts):
        return texts
    # Patterns are slow, so they see only the few texts that a translation leaves.
    alike = masked(*joined_bytes(texts), NINES if reduction == "parts" else _PLAIN)
    shapes = pc.utf8_trim_whitespace(alike.dictionary)
    for pattern, replacement in REDUCTIONS[reduction]:
        shapes = pc.replace_substring_regex(shapes, _suited(pattern, shapes), replacement)
    return shapes.take(alike.indices)


def _is_value(texts: pa.Array, words: list[str]) -> Flags:
    return ~_flags(are_missing(texts)) & ~_among(texts, words)


def _among(texts: pa.Array, some: list[str]) -> Flags:
    import pyarrow.compute as pc

    return _flags(pc.is_in(texts, pa.array(some, pa.string())))


def _flags(array: pa.Array) -> Flags:
    return np.asarray(array.to_numpy(zero_copy_only=False), bool)
