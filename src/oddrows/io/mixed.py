"""A column whose values have several types, as a sheet or JSON allows, becomes text."""

import json
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa

from oddrows.runtime.arrays import LARGEST_EXACT
from oddrows.tables.arrow import as_text
from oddrows.tables.numbers import looks_numeric


def exceeds_floats(whole: pa.Array | pa.ChunkedArray) -> bool:
    """Whether a float might round one of these integers."""
    import pyarrow.compute as pc

    return any(abs(end or 0) > LARGEST_EXACT for end in pc.min_max(whole).as_py().values())


def mixed_text(values: Sequence[Any], is_output: bool) -> pa.Array:
    """Unless it is for output, 1.234 is spelled so that no decimal mark can make it 1234."""
    fractions = sum(type(value) is float for value in values)
    hides_marks = bool(fractions) and not is_output and _may_be_scored(values)
    spell = _without_mark if hides_marks else spelled
    texts = [None if value is None else spell(value) for value in values]
    try:
        return pa.array(texts, pa.string())
    except UnicodeError:  # JSON can hold half of a surrogate pair, and UTF-8 cannot
        escaped = [text and text.encode(errors="backslashreplace").decode() for text in texts]
        return pa.array(escaped, pa.string())


def spelled(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return str(as_text(pa.array([value]))[0].as_py())
    return str(value).removesuffix(".0")


def _may_be_scored(values: Sequence[Any]) -> bool:
    texts = [value for value in values if isinstance(value, str)]
    numbers = sum(type(value) in (int, float) for value in values)
    kinds = set(texts)
    return numbers >= len(kinds) or any(map(looks_numeric, kinds))


def _without_mark(value: Any) -> str:
    text = spelled(value)
    if type(value) is not float or "." not in text:
        return text
    sign, digits, exponent = Decimal(text).as_tuple()
    return f"{'-' if sign else ''}{''.join(map(str, digits))}e{exponent}"
