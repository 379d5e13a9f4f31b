"""The values of expressions, a column at a time, and the operations on them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.knowledge.truths import NO, YES
from oddrows.runtime.arrays import Flags, Floats
from oddrows.runtime.messages import InputError
from oddrows.tables.arrow import flags_of
from oddrows.tables.numbers import read_numbers
from oddrows.tables.time_spelling import DAY
from oddrows.tables.written import are_codes

# What a step of arithmetic may lose, as a share of its numbers: 0.1 + 0.2 is to be 0.3.
NOISE = 1e-13

NUMBER, DATE, TIME, TRUTH, NULL = "a number", "a date", "a time", "a condition", "null"


class Numbers(NamedTuple):
    """NaN is unknown. A condition is 1 or 0."""

    values: Floats
    error: Floats | float = 0.0  # how far each may be from the true one
    kind: str = NUMBER


#: Text is an Arrow array, and a constant text is a str until its use shows what it stands for.
Value = Any


def _rounded(values: Floats, places: Floats) -> Floats:
    """Halves go away from zero."""
    return np.asarray(np.trunc(values * 10**places + np.copysign(0.5, values)) / 10**places)


UNARY: dict[str, Callable[[Floats], Floats]] = {
    **{"abs": np.abs, "floor": np.floor, "ceil": np.ceil},
    **{"sqrt": np.sqrt, "ln": np.log, "exp": np.exp},
}
BINARY: dict[str, Callable[[Floats, Floats], Floats]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide},
    **{"%": np.fmod, "power": np.power},
    "round": _rounded,
}
OF_DATE = {"year": ("Y", None), "month": ("M", "Y"), "day": ("D", "M")}


def have_words(value: Numbers, spelling: pa.Array | None, words: list[str]) -> Flags:
    """A word stands for its number, but a padded or a long code only for itself."""
    found, is_plain = np.zeros(len(value.values), bool), np.ones(len(value.values), bool)
    if spelling is not None:
        found = are_among(spelling, words)
        if value.kind == NUMBER:
            is_plain = ~are_codes(spelling)
            words = list(compress(words, ~are_codes(pa.array(words, pa.string()))))
    numbers = []
    for word in words:
        with suppress(InputError):  # a column of numbers may have some words too
            numbers.append(read_constant(word, value.kind))
    return found | (np.isin(value.values, numbers) & is_plain)


def are_among(texts: pa.Array, words: Iterable[str]) -> Flags:
    import pyarrow.compute as pc

    return flags_of(pc.is_in(texts, pa.array(words, pa.string())))


def read_constant(text: str, kind: str) -> float:
    """Dates and times are in ISO's spelling, and in UTC unless they name a zone."""
    try:
        if kind == DATE:
            is_month = len(text) == len("2024-01") and text[4] == "-"
            moment = datetime.fromisoformat(f"{text}-01" if is_month else text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / DAY
        if kind == TIME and ":" in text:
            parts = enumerate(text.split(":"))
            return sum(float(part) * 60.0 ** (2 - place) for place, part in parts) / DAY
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        example = {DATE: ", such as '2024-01-31'", TIME: ", such as '08:30'"}.get(kind, "")
        raise InputError(f"{text!r} is not {kind}{example}") from None


def calculated(operation: str, left: Numbers, right: Numbers) -> Numbers:
    function = BINARY[operation]
    result = finite(function(left.values, right.values))
    if operation in ("+", "-"):
        error = left.error + right.error + NOISE * (np.abs(left.values) + np.abs(right.values))
        return Numbers(result, error, _kind_of_sum(left.kind, right.kind))
    if DATE in (left.kind, right.kind) and operation != "round":
        raise InputError(f"{operation} does not take a date; use year, month or day")
    error = NOISE * np.abs(result) + moved(lambda own: function(own, right.values), left, result)
    return Numbers(result, error + moved(lambda own: function(left.values, own), right, result))


def _kind_of_sum(left: str, right: str) -> str:
    if (left == DATE) != (right == DATE):
        return DATE
    return TIME if {left, right} & {DATE, TIME} else NUMBER


def moved(function: Callable[[Floats], Floats], own: Numbers, result: Floats) -> Floats | float:
    """How far an operand's error moves a result."""
    if isinstance(own.error, float) and not own.error:
        return 0.0
    low, high = function(own.values - own.error), function(own.values + own.error)
    return np.asarray(np.fmax(np.abs(low - result), np.abs(high - result)))


def finite(values: Floats) -> Floats:
    values[np.isinf(values)] = np.nan
    return values


def ordered(operation: str, excess: Floats, allowed: Floats | float, is_lenient: bool) -> Numbers:
    if operation in ("=", "<>"):
        return as_condition((np.abs(excess) <= allowed) == (operation == "="), np.isnan(excess))
    excess = excess if operation in (">", ">=") else -excess
    is_strict = operation in ("<", ">") and not is_lenient
    return as_condition(excess > allowed if is_strict else excess >= -allowed, np.isnan(excess))


def as_condition(is_true: Flags, is_unknown: Flags | bool) -> Numbers:
    return Numbers(np.where(is_unknown, np.nan, is_true), kind=TRUTH)


def numbers_of(texts: pa.Array) -> Floats:
    """By either decimal mark. True is 1, and false is 0."""
    import pyarrow.compute as pc

    numbers = read_numbers(texts).with_either()
    truths = floats_of(pc.index_in(pc.utf8_lower(texts), pa.array(["false", "true"])))
    return np.where(np.isnan(numbers), truths, numbers)


def order_of(left: pa.Array, right: pa.Array, by_size: bool) -> Floats:
    """Over 0 where the left text comes later. `by_size` puts 9 before 10."""
    import pyarrow.compute as pc

    order = floats_of(pc.greater(left, right)) - floats_of(pc.less(left, right))
    if not by_size:
        return order
    excess = numbers_of(left) - numbers_of(right)
    return np.where(np.abs(excess) > 0, excess, order)


def as_truths(texts: pa.Array) -> Numbers:
    """Programs spell them in many ways: True, TRUE, t, Yes, 1."""
    import pyarrow.compute as pc

    words = pc.utf8_lower(texts)
    is_yes, is_no = are_among(words, [*YES, "1"]), are_among(words, [*NO, "0"])
    return as_condition(is_yes, ~(is_yes | is_no))


def as_times(texts: pa.Array, kind: str) -> Numbers:
    """Text that is no date or time in ISO's spelling is unknown."""
    coded = texts.fill_null("").dictionary_encode()
    days = np.full(len(coded.dictionary), np.nan)
    for place, text in enumerate(coded.dictionary.to_pylist()):
        with suppress(InputError):
            days[place] = read_constant(text, kind)
    return Numbers(days[coded.indices.to_numpy()], kind=kind)


def joined(operation: str, left: Floats, right: Floats) -> Numbers:
    settling = float(operation == "or")
    is_settled = (left == settling) | (right == settling)
    return Numbers(np.where(is_settled, settling, left * right), kind=TRUTH)


def chosen(takes_first: Flags, first: Value, second: Value) -> Value:
    if not isinstance(first, Numbers):
        import pyarrow.compute as pc

        return pc.if_else(takes_first, first, second)
    values = np.where(takes_first, first.values, second.values)
    kind = second.kind if first.kind == NULL else first.kind
    return Numbers(values, np.where(takes_first, first.error, second.error), kind)


def part_of_date(part: str, dates: Numbers) -> Numbers:
    if dates.kind != DATE:
        raise InputError(f"{part} needs a date, not {dates.kind}")
    days = np.floor(np.nan_to_num(dates.values)).astype(np.int64).astype("M8[D]")
    unit, whole = OF_DATE[part]
    own = days.astype(f"M8[{unit}]")
    start = own.astype(f"M8[{whole}]") if whole else np.datetime64("0001")
    return Numbers(np.where(np.isnan(dates.values), np.nan, (own - start).astype(float) + 1))


def spelled(values: Floats, spell: Callable[[float], str]) -> pa.Array:
    distinct, places = np.unique(values, return_inverse=True)
    words = [None if np.isnan(one) else spell(one) for one in distinct.tolist()]
    return pa.array(words, pa.string()).take(places)


def kind_of(value: Value) -> str:
    return value.kind if isinstance(value, Numbers) else "text"


def are_unknown(value: Value) -> Flags:
    return np.asarray(np.isnan(value.values) if isinstance(value, Numbers) else value.is_null())


def floats_of(values: pa.Array) -> Floats:
    return np.asarray(values.cast(pa.float64()).to_numpy(zero_copy_only=False))
