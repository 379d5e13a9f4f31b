"""Learn the shapes of a column of codes, addresses or numbers with units."""

import re
from string import ascii_letters
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.checks.text.patterns import COMMON, Exceptions, matches, suited
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Ints
from oddrows.tables.arrow import flags_of, joined_bytes, masked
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
#: The lead that a right shape needs over a wrong one.
SHAPE_PRIOR = 8
_PLAIN = NINES.translate(bytes.maketrans(ascii_letters.encode(), b"a" * len(ascii_letters)))
_ADDRESSES = "email", "link"
_CAPITALS = r"^\p{Lu}{2,3}$"  # as in the codes of countries, currencies and airports
_FEWEST_VALUES, _PROBED_SHAPES = 10, 500
_WORD = re.compile(r"(?<!\S)[^\W\d_]{5,}(?!\S)")


class Shapes(NamedTuple):
    column: str
    reduction: str
    shapes: list[str]
    example: str
    rows: int  # that have one of the shapes
    of: int
    exceptions: Exceptions  # set against the rarest of the shapes
    is_padded: bool  # whether its numbers have leading zeros

    def are_odd(self, texts: pa.Array) -> Flags:
        return ~_among(_reduced(texts, self.reduction), self.shapes) & ~are_missing(texts)


def learn_shapes(sample: Sample, name: str) -> Shapes | None:
    text = sample.batch.text(name)
    is_value = ~text.is_blank & (text.counts() > 0)
    texts, counts = text.distinct.filter(is_value), text.counts()[is_value]
    # A few repeated values are a category, whose rare members may look like anything.
    if len(counts) < _FEWEST_VALUES:
        return None
    # A common word among codes, such as "unknown", has no say in what the codes look like.
    is_word = (counts >= COMMON) & ~matches(texts, rf"[\pN@:]|{_CAPITALS}")
    if (~is_word).sum() < _FEWEST_VALUES:
        return None
    codes, code_counts = texts.filter(~is_word), counts[~is_word]
    probed = slice(None, None, len(codes) // _PROBED_SHAPES + 1)
    for reduction in _fitting(codes[probed], code_counts[probed]):
        shapes, least = _leading(_reduced(codes, reduction), code_counts, reduction)
        if not shapes:
            continue
        is_right = _among(_reduced(texts, reduction), shapes)
        right, most = texts.filter(is_right), counts[is_right].max()
        example = min(right.filter(counts[is_right] == most).to_pylist())
        if most < COMMON or sample.schema[name].role == Role.ID:
            example = re.sub(r"\d", "9", re.sub(r"[^\W\d_]", "X", example))
        exceptions = Exceptions.of(least, texts.filter(~is_right).to_pylist(), counts[~is_right])
        rows, is_padded = int(counts[is_right].sum()), bool(matches(right, r"(^|\D)0\d").any())
        return Shapes(
            name, reduction, shapes, example, rows, int(counts.sum()), exceptions, is_padded
        )
    return None


def _fitting(texts: pa.Array, counts: Ints) -> list[str]:
    """The reductions to try. Names and prose have no format."""
    half = counts.sum() / 2
    for reduction in _ADDRESSES:
        if counts[matches(texts, REDUCTIONS[reduction][0][0])].sum() > half:
            return [reduction]
    if counts[has_digit := matches(texts, r"\pN")].sum() <= half:
        return ["characters"] if counts[matches(texts, _CAPITALS)].sum() > half else []
    if counts[matches(texts, r"^\d+(\.\d+){3,}$")].sum() > half:  # "runs" would see one number
        return ["characters", "parts", "runs"]
    if counts[has_digit & ~matches(texts, r"\pL{2}\S* +\pL{2}")].sum() <= half:
        return []
    # A number beside one of many words is no measure with its unit, but an address or a title.
    words = [word for one in texts.to_pylist() for word in _WORD.findall(one)]
    if len(set(words)) > _FEWEST_VALUES and 2 * len(words) > len(texts):
        return []
    return ["characters", "lengths", "runs"]


def _leading(shapes: pa.Array, counts: Ints, reduction: str) -> tuple[list[str], int]:
    """The shapes that stand clear of all others, if any do, and the rows of the rarest."""
    encoded = shapes.dictionary_encode()
    rows = np.bincount(encoded.indices.to_numpy(), counts).astype(int)
    if reduction in _ADDRESSES:
        return ["@"], int(rows[_among(encoded.dictionary, ["@"])].sum())
    ranked = np.append(np.sort(rows)[::-1], 0)
    # Slips scatter over many shapes. A close runner-up shows that the reduction is too fine.
    is_clear = lead(ranked[:-1], ranked[1:]) > SHAPE_PRIOR
    is_clear &= ranked[:-1] > rows.sum() - np.cumsum(ranked[:-1])
    if not (is_clear.any() if reduction == "runs" else is_clear[0]):
        return [], 0
    least = int(ranked[is_clear.argmax()])
    return sorted(encoded.dictionary.filter(rows >= least).to_pylist()), least


def _reduced(texts: pa.Array, reduction: str) -> pa.Array:
    import pyarrow.compute as pc

    if not len(texts):
        return texts
    # Patterns are slow, so they see only the few texts that a translation leaves.
    alike = masked(*joined_bytes(texts), NINES if reduction == "parts" else _PLAIN)
    shapes = pc.utf8_trim_whitespace(alike.dictionary)
    for pattern, replacement in REDUCTIONS[reduction]:
        shapes = pc.replace_substring_regex(shapes, suited(pattern, shapes), replacement)
    return shapes.take(alike.indices)


def _among(texts: pa.Array, some: list[str]) -> Flags:
    import pyarrow.compute as pc

    return flags_of(pc.is_in(texts, pa.array(some, pa.string())))
