"""A rare shape in a column of codes, addresses or numbers with units, and garbled text anywhere."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.detectors.auto.check import LIKELY, NOTED, FactsCheck
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import Action, Hits, shown
from oddrows.runtime.arrays import Flags, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.numbers import are_missing
from oddrows.tables.schema import Role, Type
from oddrows.tables.survey import is_clipped

# Ways to reduce a value to its shape, from the finest.
_REDUCTIONS = {
    "characters": [(r"\pL\pM*", "a"), (r"\pN", "9")],
    "lengths": [(r"[\pL\pN]\pM*", "9")],
    "runs": [(r"\pL[\pL\pM]*([ '.&/-]+\pL[\pL\pM]*)*\.?", "a"), (r"-?\pN+([.,]\pN+)*", "9")],
    "email": [(r"^[^@\s]+@[^@\s.,]+(\.[^@\s.,]+)+$", "@")],
    "link": [(r"^\pL+://[^/].*", "@")],
}
_FEWEST_ROWS, _MOST_PROBED = 30, 2000
# Common shapes cover nearly all rows, and a rare one lies far below the least of them.
_COMMON_SHARE, _RARE_SHARE, _MOST_RARE, _MOST_SHAPES = 0.1, 0.005, 0.02, 6
# Or one shape stands over a scatter of many.
_LEADING_SHARE, _FEWEST_SCATTERED, _SCATTER_LEAD = 0.6, 12, 8
# What UTF-8 looks like once it has been read as Windows-1252, and the mark for a lost character.
_GARBLED = r"[\x{c2}-\x{f4}][\x{80}-\x{bf}\x{152}-\x{192}\x{2c6}\x{2dc}\x{2013}-\x{2122}]|\x{fffd}"


class Shapes(NamedTuple):
    column: str
    reduction: str  # "" if the column has no format
    shapes: list[str]
    words: list[str]  # with which the column says that it has no value
    example: str
    rows: int  # that have one of the shapes, in the sample
    of: int
    is_often_garbled: bool


class Format(FactsCheck[Shapes]):
    name, fact = "format", Shapes

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Shapes]:
        for field in sample.schema:
            if field.is_read and field.type == Type.TEXT:
                yield _shapes(field.name, sample)

    def find(self, fact: Shapes, batch: Batch) -> Iterator[Hits]:
        import pyarrow.compute as pc

        name, text = fact.column, batch.text(fact.column)
        mended = {
            code: _ungarbled(text.words[code])
            for code in np.flatnonzero(_matches(text.distinct, _GARBLED)).tolist()
        }
        score = NOTED if fact.is_often_garbled else LIKELY
        for action in (Action.REPLACE, Action.REVIEW) if mended else ():
            codes = [
                code
                for code, one in mended.items()
                if one != text.words[code] and bool(one) == (action == Action.REPLACE)
            ]
            rows = np.flatnonzero(np.isin(text.codes, codes))
            own = text.codes[rows].tolist()
            expected, grounds = (
                [mended[code] for code in own],
                (None, [text.words[code] for code in own]),
            )
            yield Hits(
                self.name,
                name,
                rows,
                score,
                f"{name} has garbled characters",
                expected,
                action,
                grounds,
            )
        if fact.reduction:
            is_odd = ~_flags(
                pc.is_in(_reduced(text.distinct, fact.reduction), pa.array(fact.shapes))
            )
            is_odd &= _is_value(text.distinct, fact.words)
            is_odd[list(mended)] = False
            rows = np.flatnonzero(is_odd[text.codes])
            values, cause = (
                text.distinct.take(text.codes[rows]).to_pylist(),
                f"{name} has another form",
            )
            yield Hits(self.name, name, rows, LIKELY, cause, grounds=(fact, values))

    def explain(self, hits: Hits, number: int) -> str:
        fact, values = hits.grounds
        start = f"{hits.column} is {shown(values[number])}"
        if fact is None:
            return f"{start}, which was read in the wrong encoding at some time"
        return f"{start}; {fact.rows:,} of {fact.of:,} rows look like {shown(fact.example)}"


def _shapes(name: str, sample: Sample) -> Shapes:
    text = sample.batch.text(name)
    texts, counts = text.distinct, text.counts()
    is_garbled = bool(
        counts[_matches(texts, _GARBLED)].sum() > max(_MOST_RARE * len(sample) / 2, 2)
    )
    is_word = (counts >= max(_MOST_RARE * len(sample), 5)) & ~_matches(texts, r"[\pN@:]")
    words = sorted(texts.filter(is_word).to_pylist())
    is_value = _is_value(texts, words) & (counts > 0)
    texts, counts = texts.filter(is_value), counts[is_value]
    # A few repeated values are a category, whose rare members may look like anything.
    if (
        counts.sum() >= _FEWEST_ROWS
        and len(counts) >= 10
        and counts.sum() > len(sample) * np.mean(is_word[text.codes]) / 4
    ):
        probed = slice(None, None, len(counts) // _MOST_PROBED + 1)
        for reduction in _fitting(texts[probed], counts[probed]):
            if found := _common(_reduced(texts, reduction), counts, reduction):
                shapes, is_common = found
                example = min(
                    texts.filter(is_common & (counts == counts[is_common].max())).to_pylist()
                )
                if sample.schema[name].role == Role.ID:  # a model holds nobody's id
                    example = "".join(
                        "9" if one.isdigit() else "X" if one.isalpha() else one for one in example
                    )
                return Shapes(
                    name,
                    reduction,
                    shapes,
                    words,
                    example,
                    int(counts[is_common].sum()),
                    int(counts.sum()),
                    is_garbled,
                )
    return Shapes(name, "", [], [], "", 0, 0, is_garbled)


def _fitting(texts: pa.Array, counts: Ints) -> list[str]:
    """Names and prose have no format."""
    for reduction in ("email", "link"):
        if 2 * counts[_matches(texts, _REDUCTIONS[reduction][0][0])].sum() > counts.sum():
            return [reduction]
    is_code = _matches(texts, r"\pN") & ~_matches(texts, r"\pL{2}\S* +\pL{2}")
    return ["characters", "lengths", "runs"] if 2 * counts[is_code].sum() > counts.sum() else []


def _common(shapes: pa.Array, counts: Ints, reduction: str) -> tuple[list[str], Flags] | None:
    """The shapes that are right, and which values have one; or None if no line can be drawn."""
    encoded = shapes.dictionary_encode()
    codes, total = encoded.indices.to_numpy(), counts.sum()
    rows = np.bincount(codes, counts)
    is_right = rows > max(_RARE_SHARE * total, 1)
    if reduction in ("email", "link"):
        is_right = np.array(encoded.dictionary.to_pylist(), object) == "@"
        is_clear = rows[is_right].sum() > 0.7 * total
    elif len(rows) > _FEWEST_SCATTERED and rows.max() >= max(
        _LEADING_SHARE * total, _SCATTER_LEAD * np.sort(rows)[-2]
    ):
        is_right = rows == rows.max()
        # Slips seldom repeat, so they are no commoner one by one than the right values are.
        is_clear = reduction != "runs" and np.mean(counts[~is_right[codes]]) < 1.3
    else:
        # Numbers that are not padded have every length up to their longest.
        is_clear = 0 < is_right.sum() <= (_MOST_SHAPES if reduction == "runs" else 1)
        is_clear = is_clear and rows[is_right].min() >= _COMMON_SHARE * total
        is_clear = is_clear and rows[~is_right].sum() <= max(_MOST_RARE * total, 1)
    # Several values that repeat just as the right ones do are of an older or a rarer series.
    odd, right = counts[~is_right[codes]], counts[is_right[codes]]
    if is_clear and len(odd) >= 3 and reduction not in ("email", "link"):
        is_clear = right.mean() < 2 or np.mean(odd > 1) < np.mean(right > 1) / 2
    if not is_clear:
        return None
    return sorted(encoded.dictionary.filter(is_right).to_pylist()), is_right[codes]


def _reduced(texts: pa.Array, reduction: str) -> pa.Array:
    import pyarrow.compute as pc

    texts = pc.utf8_trim_whitespace(texts)
    for pattern, replacement in _REDUCTIONS.get(reduction, []):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _is_value(texts: pa.Array, words: list[str]) -> Flags:
    import pyarrow.compute as pc

    is_word = _flags(pc.is_in(texts, pa.array(words, pa.string())))
    return ~_flags(are_missing(texts)) & ~is_word


def _ungarbled(text: str) -> str | None:
    """The text as it was meant; None if part of it is lost; itself if it is not garbled."""
    if "\ufffd" in text:
        return None
    with suppress(UnicodeError, ValueError):
        content = b"".join(
            bytes([ord(one)]) if one <= "\xff" else one.encode("cp1252") for one in text
        )
        mended = content.decode()
        return None if is_clipped(text) else mended
    return text


def _matches(texts: pa.Array, pattern: str) -> Flags:
    import pyarrow.compute as pc

    return _flags(pc.match_substring_regex(texts, pattern))


def _flags(array: pa.Array) -> Flags:
    return np.asarray(array.to_numpy(zero_copy_only=False), bool)
