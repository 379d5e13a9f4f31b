"""Work out an expression for a batch of rows. As in SQL, what follows from a blank is unknown."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.detectors.findings import shown
from oddrows.knowledge.spreadsheets import lost_in_showing
from oddrows.knowledge.truths import NO, YES
from oddrows.rules.expressions import COMPARISONS, Node
from oddrows.runtime.arrays import Flags, Floats
from oddrows.runtime.messages import InputError
from oddrows.tables.batch import Batch
from oddrows.tables.numbers import are_missing, read_numbers
from oddrows.tables.survey import CLIPPED_ENDING
from oddrows.tables.time_spelling import DAY

#: In days, by which expressions count dates and times.
UNITS = {"second": 1 / DAY, "minute": 60 / DAY, "hour": 3600 / DAY, "day": 1.0, "week": 7.0}
UNITS |= {"month": 365.25 / 12, "year": 365.25}
# What a step of arithmetic may lose, as a share of its numbers: 0.1 + 0.2 is to be 0.3.
_NOISE = 1e-13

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


_UNARY: dict[str, Callable[[Floats], Floats]] = {
    **{"abs": np.abs, "floor": np.floor, "ceil": np.ceil},
    **{"sqrt": np.sqrt, "ln": np.log, "exp": np.exp},
}
_BINARY: dict[str, Callable[[Floats, Floats], Floats]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide},
    **{"%": np.fmod, "power": np.power},
    "round": _rounded,
}
_OF_TEXT = {"lower": "utf8_lower", "upper": "utf8_upper", "trim": "utf8_trim_whitespace"}
_OF_DATE = {"year": ("Y", None), "month": ("M", "Y"), "day": ("D", "M")}
FUNCTIONS = (
    *(*_UNARY, "round", "power", "least", "greatest", "coalesce", "if", *_OF_DATE, *_OF_TEXT),
    *("length", "substring", "regexp_full_match"),
)


@dataclass(frozen=True)
class Evaluator:
    batch: Batch
    tolerance: float = 0.0  # between the two sides of a comparison
    rounding: Mapping[str, float] = field(default_factory=dict)  # of each column's values
    precision: float = 0.0  # of every column's values, as a share of them

    def truth(self, node: Node) -> Floats:
        value = self._value(node)
        if _kind(value) not in (TRUTH, NULL):
            hint = f", such as {node} = true" if node.operation == "column" else ""
            raise InputError(f"{node} is {_kind(value)}, where a condition is needed{hint}")
        return np.asarray(value.values)

    def numbers(self, node: Node) -> Numbers:
        return self._as_numbers(self._value(node), NUMBER)

    def _value(self, node: Node) -> Value:
        with np.errstate(all="ignore"):
            return self._worked_out(node)

    def _worked_out(self, node: Node) -> Value:
        operation = node.operation
        match operation, node.operands:
            case "column", ():
                return self._column(str(node.value))
            case "constant", () if isinstance(node.value, str):
                return node.value
            case "constant", ():
                kind = NULL if node.value is None else TRUTH if type(node.value) is bool else NUMBER
                return Numbers(np.full(len(self.batch), node.value, float), kind=kind)
            case "and" | "or", (left, right):
                return _joined(operation, self.truth(left), self.truth(right))
            case "not", (only,):
                return Numbers(1 - self.truth(only), kind=TRUTH)
            case "is null" | "is not null", (only,):
                return _condition(self._is_blank(only) == (operation == "is null"), False)
            case "in", (subject, *options):
                return self._among(subject, options)
            case _, (left, right) if operation in COMPARISONS:
                return self._compared(operation, *self._alike(left, right))
            case "round", (only,):
                return _calculated(operation, self.numbers(only), Numbers(np.zeros(1)))
            case _, (left, right) if operation in _BINARY:
                first, second = self._value(left), self._value(right)
                kinds = _kind(first), _kind(second)
                first, second = (
                    self._as_numbers(first, kinds[1]),
                    self._as_numbers(second, kinds[0]),
                )
                return _calculated(operation, first, second)
            case _, (only,) if operation in _UNARY:
                own, function = self.numbers(only), _UNARY[operation]
                result = function(own.values)
                return Numbers(_finite(result), _moved(function, own, result))
            case _, (only,) if operation in _OF_DATE:
                return _part_of_date(operation, self._as_numbers(self._value(only), DATE))
            case "least" | "greatest", (_, *_):
                parts = [self._as_numbers(one, NUMBER) for one in self._alike(*node.operands)]
                choose = np.minimum if operation == "least" else np.maximum
                values = reduce(choose, (one.values for one in parts))
                return Numbers(values, sum(one.error for one in parts), parts[0].kind)
            case "coalesce", (_, *_):
                return reduce(
                    lambda one, other: _chosen(~_is_unknown(one), one, other),
                    self._alike(*node.operands),
                )
            case "if", (condition, one, other):
                return _chosen(self.truth(condition) == 1, *self._alike(one, other))
        return self._of_text(node)

    def _of_text(self, node: Node) -> Value:
        import pyarrow.compute as pc

        operation = node.operation
        match operation, node.operands:
            case _, (only,) if operation in _OF_TEXT:
                return pc.call_function(_OF_TEXT[operation], [self._text(only)])
            case "length", (only,):
                return Numbers(_floats(pc.utf8_length(self._text(only))))
            case "||", (left, right):
                return pc.binary_join_element_wise(self._text(left), self._text(right), "")
            case "substring", (text, Node(value=float(place)), Node(value=float(count))):
                start = int(np.clip(place - 1, 0, 2**30))
                stop = start + int(np.clip(count, 0, 2**30))
                return pc.utf8_slice_codeunits(self._text(text), start, stop)
            case "like", (text, Node("constant", value=str(pattern))):
                return Numbers(_floats(pc.match_like(self._whole_text(text), pattern)), kind=TRUTH)
            case "regexp_full_match", (text, Node("constant", value=str(pattern))):
                try:
                    pc.match_substring_regex(pa.array([""]), whole := f"^(?:{pattern})$")
                except pa.ArrowInvalid as error:
                    raise InputError(str(error)) from None
                matches = pc.match_substring_regex(self._whole_text(text), whole)
                return Numbers(_floats(matches), kind=TRUTH)
        raise InputError(f"{operation} does not take these arguments: {node}")

    def _column(self, name: str) -> Value:
        if not self.batch.holds_numbers(name):
            return self._written(name)
        values, error = self.batch.numbers(name), self.rounding.get(name, 0.0)
        if (times := self.batch.times.get(name)) is None:
            if not self.precision:
                return Numbers(values, error)
            lost = np.fmax(self.precision * np.abs(values), lost_in_showing(values))
            return Numbers(values, error + lost)
        if times.is_guess:  # day and month may be in each other's place
            values = np.full(len(values), np.nan)
        return Numbers(values / DAY, error, DATE if times.is_dated else TIME)

    def _written(self, name: str) -> pa.Array:
        """Without outer spaces. Of a column of numbers or dates, only the cells that are none."""
        import pyarrow.compute as pc

        text = self.batch.text(name)
        words = pc.utf8_trim_whitespace(text.distinct)
        return pc.if_else(are_missing(words), None, words).take(text.codes)

    def _text(self, node: Node) -> pa.Array:
        if node.operation != "column" or not self.batch.holds_numbers(name := str(node.value)):
            return self._as_text(self._value(node))
        import pyarrow.compute as pc

        times = self.batch.times.get(name)
        spelled = _spelled(self.batch.numbers(name), times.spell if times else shown)
        return pc.coalesce(self._written(name), spelled)

    def _whole_text(self, node: Node) -> pa.Array:
        """A cell of which only the start was read is unknown."""
        import pyarrow.compute as pc

        texts = self._text(node)
        return pc.if_else(pc.match_substring_regex(texts, CLIPPED_ENDING), None, texts)

    def _is_blank(self, node: Node) -> Flags:
        """Junk among numbers is no blank, nor is a date that has two readings."""
        if node.operation != "column" or not self.batch.holds_numbers(name := str(node.value)):
            return _is_unknown(self._alike(node)[0])
        is_blank = np.isnan(self.batch.numbers(name))
        return is_blank & _is_unknown(self._written(name)) if name in self.batch.texts else is_blank

    def _alike(self, *nodes: Node) -> list[Value]:
        """All as numbers if any is one, and otherwise all as text."""
        values = list(map(self._value, nodes))
        kinds = [one.kind for one in values if isinstance(one, Numbers) and one.kind != NULL]
        if not kinds:
            return list(map(self._as_text, values))
        numbers = [self._as_numbers(one, kinds[0]) for one in values]
        if DATE in kinds and (others := {one.kind for one in numbers} - {DATE, NULL}):
            raise InputError(f"a date cannot stand beside {others.pop()}; write it as '2024-01-31'")
        return numbers

    def _as_numbers(self, value: Value, kind: str) -> Numbers:
        if isinstance(value, Numbers):
            return value
        if isinstance(value, str):
            kind = kind if kind in (DATE, TIME, TRUTH) else NUMBER
            return Numbers(np.full(len(self.batch), read_constant(value, kind)), kind=kind)
        if kind == TRUTH:
            return _truths(value)
        return Numbers(read_numbers(value).with_point)

    def _as_text(self, value: Value) -> pa.Array:
        if isinstance(value, str):
            return pa.repeat(value, len(self.batch))
        return _spelled(value.values, shown) if isinstance(value, Numbers) else value

    def _compared(self, operation: str, left: Value, right: Value) -> Numbers:
        if not isinstance(left, Numbers):
            import pyarrow.compute as pc

            order = _floats(pc.greater(left, right)) - _floats(pc.less(left, right))
            return _ordered(operation, order, 0.0, False)
        is_lenient = bool(self.tolerance or self.rounding)
        allowed = left.error + right.error
        if self.tolerance:
            allowed = allowed + self.tolerance + _NOISE * np.abs(left.values)
        return _ordered(operation, left.values - right.values, allowed, is_lenient)

    def _among(self, first: Node, options: list[Node]) -> Numbers:
        value = self._value(first)
        if any(one.operation != "constant" for one in options):
            pairs = (self._compared("=", *self._alike(first, one)) for one in options)
            return reduce(lambda one, other: _joined("or", one.values, other.values), pairs)
        words = [one.value for one in options if isinstance(one.value, str)]
        numbers = [one.value for one in options if isinstance(one.value, float)]
        truths = [float(one.value or 0) for one in options if isinstance(one.value, bool)]
        if not isinstance(value, Numbers):
            import pyarrow.compute as pc

            value = self._as_text(value)
            found = _floats(pc.is_in(value, pa.array(words, pa.string()))) == 1
            if numbers:
                found |= np.isin(read_numbers(value).with_point, numbers)
            if truths:
                found |= np.isin(_truths(value).values, truths)
            return _condition(found, _is_unknown(value))
        if value.kind == DATE:  # such as 99991231
            words, numbers = [*words, *map(shown, numbers)], []
        for word in words:
            with suppress(InputError):  # a column of numbers may have some words too
                numbers.append(read_constant(word, value.kind))
        found, is_unknown = np.isin(value.values, [*numbers, *truths]), np.isnan(value.values)
        if first.operation == "column" and first.value in self.batch.texts:
            junk = self._written(str(first.value))
            found |= np.isin(junk.to_numpy(zero_copy_only=False), np.array(words, object))
            is_unknown &= _is_unknown(junk)
        return _condition(found, is_unknown)


def read_constant(text: str, kind: str) -> float:
    """Dates and times are in ISO's spelling, and in UTC unless they name a zone."""
    try:
        if kind == DATE:
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / DAY
        if kind == TIME and ":" in text:
            parts = enumerate(text.split(":"))
            return sum(float(part) * 60.0 ** (2 - place) for place, part in parts) / DAY
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        example = {DATE: ", such as '2024-01-31'", TIME: ", such as '08:30'"}.get(kind, "")
        raise InputError(f"{text!r} is not {kind}{example}") from None


def _calculated(operation: str, left: Numbers, right: Numbers) -> Numbers:
    function = _BINARY[operation]
    result = _finite(function(left.values, right.values))
    if operation in ("+", "-"):
        error = left.error + right.error + _NOISE * (np.abs(left.values) + np.abs(right.values))
        return Numbers(result, error, _kind_of_sum(left.kind, right.kind))
    error = _NOISE * np.abs(result) + _moved(lambda own: function(own, right.values), left, result)
    return Numbers(result, error + _moved(lambda own: function(left.values, own), right, result))


def _kind_of_sum(left: str, right: str) -> str:
    if (left == DATE) != (right == DATE):
        return DATE
    return TIME if {left, right} & {DATE, TIME} else NUMBER


def _moved(function: Callable[[Floats], Floats], own: Numbers, result: Floats) -> Floats | float:
    """How far an operand's error moves a result."""
    if isinstance(own.error, float) and not own.error:
        return 0.0
    low, high = function(own.values - own.error), function(own.values + own.error)
    return np.asarray(np.fmax(np.abs(low - result), np.abs(high - result)))


def _finite(values: Floats) -> Floats:
    values[np.isinf(values)] = np.nan
    return values


def _ordered(operation: str, excess: Floats, allowed: Floats | float, is_lenient: bool) -> Numbers:
    if operation in ("=", "<>"):
        return _condition((np.abs(excess) <= allowed) == (operation == "="), np.isnan(excess))
    excess = excess if operation in (">", ">=") else -excess
    is_strict = operation in ("<", ">") and not is_lenient
    return _condition(excess > allowed if is_strict else excess >= -allowed, np.isnan(excess))


def _condition(is_true: Flags, is_unknown: Flags | bool) -> Numbers:
    return Numbers(np.where(is_unknown, np.nan, is_true), kind=TRUTH)


def _truths(texts: pa.Array) -> Numbers:
    """Programs spell them in many ways: True, TRUE, t, Yes, 1."""
    import pyarrow.compute as pc

    words = pc.utf8_lower(texts)
    is_yes, is_no = (
        _floats(pc.is_in(words, pa.array([*side, digit]))) == 1
        for side, digit in ((YES, "1"), (NO, "0"))
    )
    return _condition(is_yes, ~(is_yes | is_no))


def _joined(operation: str, left: Floats, right: Floats) -> Numbers:
    settling = float(operation == "or")
    is_settled = (left == settling) | (right == settling)
    return Numbers(np.where(is_settled, settling, left * right), kind=TRUTH)


def _chosen(takes_first: Flags, first: Value, second: Value) -> Value:
    if not isinstance(first, Numbers):
        import pyarrow.compute as pc

        return pc.if_else(takes_first, first, second)
    values = np.where(takes_first, first.values, second.values)
    kind = second.kind if first.kind == NULL else first.kind
    return Numbers(values, np.where(takes_first, first.error, second.error), kind)


def _part_of_date(part: str, dates: Numbers) -> Numbers:
    if dates.kind != DATE:
        raise InputError(f"{part} needs a date, not {dates.kind}")
    days = np.floor(np.nan_to_num(dates.values)).astype(np.int64).astype("M8[D]")
    unit, whole = _OF_DATE[part]
    own = days.astype(f"M8[{unit}]")
    start = own.astype(f"M8[{whole}]") if whole else np.datetime64("0001")
    return Numbers(np.where(np.isnan(dates.values), np.nan, (own - start).astype(float) + 1))


def _spelled(values: Floats, spell: Callable[[float], str]) -> pa.Array:
    distinct, places = np.unique(values, return_inverse=True)
    words = [None if np.isnan(one) else spell(one) for one in distinct.tolist()]
    return pa.array(words, pa.string()).take(places)


def _kind(value: Value) -> str:
    return value.kind if isinstance(value, Numbers) else "text"


def _is_unknown(value: Value) -> Flags:
    return np.asarray(np.isnan(value.values) if isinstance(value, Numbers) else value.is_null())


def _floats(values: pa.Array) -> Floats:
    return np.asarray(values.cast(pa.float64()).to_numpy(zero_copy_only=False))
