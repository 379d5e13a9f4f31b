"""Numbers as people write them."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags, Floats
from oddrows.tables.arrow import flags_of

MISSING = frozenset(
    [
        "",
        "na",
        "n/a",
        "n.a.",
        "nan",
        "null",
        "none",
        "nil",
        "missing",
        "unknown",
        "<na>",
        "#n/a",
        "#na",
        "\\n",
        "?",
        ".",
        "..",
        "-",
        "--",
        "\N{EN DASH}",
        "\N{EM DASH}",
    ]
)

CURRENCY = "[$€£¥₹]"
_SPACES = "[ \u00a0\u202f\u2009'\u2019]"  # all of which part thousands somewhere
_EXPONENT = r"([eE][-+]?\d+)?"
_MINUS = "\N{MINUS SIGN}"
_ACCOUNTANTS_ZERO = rf"{CURRENCY}\s*-|-\s*{CURRENCY}"
_NUMBER_LIKE = re.compile(
    rf"[-+({_MINUS}]?{CURRENCY}?\s*[-(]?[.,]?\d([\d.,]|{_SPACES}\d\d\d)*{_EXPONENT}"
    rf"\s?({CURRENCY}|%)?[)-]?|{_ACCOUNTANTS_ZERO}"
)
_DOTTED = re.compile(r"\.\d\d?\.|\.\d+\.\d\d?$")
_TYPED_AS_TEXT = "^'"  # a spreadsheet's mark for "leave this as it is"


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def is_padded(text: str) -> bool:
    """Digits with a leading zero, and too many for a month or an hour."""
    return len(text) > 2 and text[0] == "0" and text.isdecimal()


def looks_numeric(text: str) -> bool:
    """A quick guess for one value. Dotted dates and addresses do not pass."""
    text = text.strip()
    return bool(_NUMBER_LIKE.fullmatch(text)) and not _DOTTED.search(text)


class Readings(NamedTuple):
    """Each value as a number under either decimal mark, or NaN."""

    with_point: Floats
    with_comma: Floats
    is_blank: Flags

    def with_either(self) -> Floats:
        """With a point where that makes sense, and otherwise with a comma."""
        return np.where(np.isnan(self.with_point), self.with_comma, self.with_point)

    def votes(self) -> tuple[int, int]:
        """How many values make sense only with a point, and only with a comma."""
        point, comma = ~np.isnan(self.with_point), ~np.isnan(self.with_comma)
        return int((point & ~comma).sum()), int((comma & ~point).sum())

    def doubtful(self) -> Flags:
        """Values such as 1,234, which are numbers either way, but different ones."""
        return np.abs(self.with_point - self.with_comma) > 0


def read_numbers(texts: pa.Array) -> Readings:
    """Allow stray spaces, thousands separators, a currency sign, a percent sign and (negatives)."""
    encoded = texts.fill_null("").dictionary_encode()
    places, values = encoded.indices.to_numpy(), _bare(encoded.dictionary)
    with_point, with_comma = (
        _plain(values, mark).cast(pa.float64()).to_numpy(zero_copy_only=False) for mark in ".,"
    )
    is_blank = are_missing(encoded.dictionary)
    return Readings(with_point[places], with_comma[places], is_blank[places])


def plain_numbers(texts: pa.Array, mark: str) -> pa.Array:
    """Each number as a program would spell it, and null for all else. It reads as it is scored."""
    encoded = texts.dictionary_encode()
    return _plain(_bare(encoded.dictionary), mark).take(encoded.indices)


def are_missing(texts: pa.Array) -> Flags:
    import pyarrow.compute as pc

    folded = pc.ascii_lower(pc.utf8_trim_whitespace(texts))
    return flags_of(pc.is_in(folded, _missing_or_null()))


@cache
def _missing_or_null() -> pa.Array:
    return pa.array([*MISSING, None], pa.string())


def currencies_in(texts: pa.Array) -> set[str]:
    import pyarrow.compute as pc

    found = pc.extract_regex(texts.unique(), f"(?P<sign>{CURRENCY})").drop_null()
    return set(found.field("sign").unique().to_pylist())


def _bare(values: pa.Array) -> pa.Array:
    """Without ornaments. A space between thousands becomes an underscore."""
    import pyarrow.compute as pc

    values = pc.utf8_trim_whitespace(values)
    if pc.any(pc.match_substring_regex(values, r"[^-+\d.,eE]|\d-$")).as_py():
        for pattern, replacement in [
            ("_", "?"),
            (_MINUS, "-"),
            (f"^({_ACCOUNTANTS_ZERO})$", "0"),
            (rf"{_TYPED_AS_TEXT}|{_SPACES}?{CURRENCY}{_SPACES}*", ""),
            (r"^\((.*)\)$", r"-\1"),
            (r"^(.*[\d%])-$", r"-\1"),
            (rf"^%{_SPACES}?(.*)$", r"\1%"),  # as in Turkish
            (rf"{_SPACES}?%$", "e-2"),
            (rf"{_SPACES}(\d\d\d)", r"_\1"),
        ]:
            values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _plain(values: pa.Array, mark: str) -> pa.Array:
    import pyarrow.compute as pc

    separator = "," if mark == "." else "."
    lakhs = r"(,\d\d)*" if mark == "." else ""  # groups of two, as in India
    whole = rf"(\d+|[1-9]\d{{0,2}}({lakhs}([{separator}]\d{{3}})+|(_\d{{3}})+))"
    pattern = rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+){_EXPONENT}$"
    plain = pc.if_else(pc.match_substring_regex(values, pattern), values, None)
    for old, new in [(separator, ""), ("_", ""), (mark, ".")]:
        plain = pc.replace_substring(plain, old, new)
    return plain
