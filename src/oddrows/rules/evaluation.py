"""Work out an expression for a batch of rows. As in SQL, what follows from a blank is unknown."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from functools import reduce

import numpy as np
import pyarrow as pa

from oddrows.detectors.findings import shown
from oddrows.knowledge.spreadsheets import lost_in_showing
from oddrows.rules.expressions import COMPARISONS, Node
from oddrows.rules.values import (
    BINARY,
    DATE,
    NOISE,
    NULL,
    NUMBER,
    OF_DATE,
    TIME,
    TRUTH,
    UNARY,
    Numbers,
    Value,
    are_among,
    are_unknown,
    as_condition,
    as_times,
    as_truths,
    calculated,
    chosen,
    finite,
    floats_of,
    have_words,
    joined,
    kind_of,
    moved,
    numbers_of,
    order_of,
    ordered,
    part_of_date,
    read_constant,
    spelled,
)
from oddrows.runtime.arrays import LARGEST_EXACT, Flags, Floats, Ints
from oddrows.runtime.messages import InputError
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.numbers import are_missing, is_missing
from oddrows.tables.survey import CLIPPED_ENDING
from oddrows.tables.time_spelling import DAY

#: In days, by which expressions count dates and times.
UNITS = {"second": 1 / DAY, "minute": 60 / DAY, "hour": 3600 / DAY, "day": 1.0, "week": 7.0}
UNITS |= {"month": 365.25 / 12, "year": 365.25}
_OF_TEXT = {"lower": "utf8_lower", "upper": "utf8_upper", "trim": "utf8_trim_whitespace"}
TEXT_OPERATIONS = (*_OF_TEXT, "length", "substring", "regexp_full_match", "like", "||")
FUNCTIONS = (
    *(*UNARY, "round", "power", "least", "greatest", "coalesce", "if", *OF_DATE, *_OF_TEXT),
    *("length", "substring", "regexp_full_match"),
)


@record
class Evaluator:
    batch: Batch
    tolerance: float = 0.0  # between the two sides of a comparison
    rounding: Mapping[str, float] = field(default_factory=dict)  # of each column's values
    precision: float = 0.0  # of every column's values, as a share of them
    named: tuple[str, ...] = ()  # words such as "none" that are no blanks, as they are asked for

    def truth(self, node: Node) -> Floats:
        value = self._value(node)
        if kind_of(value) not in (TRUTH, NULL):
            hint = f", such as {node} = true" if node.operation == "column" else ""
            raise InputError(f"{node} is {kind_of(value)}, where a condition is needed{hint}")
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
                return joined(operation, self.truth(left), self.truth(right))
            case "not", (only,):
                return Numbers(1 - self.truth(only), kind=TRUTH)
            case "is null" | "is not null", (only,):
                return as_condition(self._is_blank(only) == (operation == "is null"), False)
            case "in", (subject, *options):
                return self._naming(options)._among(subject, options)
            case "=" | "<>", (left, right):
                equal = self._naming([left, right])._equal(left, right)
                return equal if operation == "=" else equal._replace(values=1 - equal.values)
            case _, (left, right) if operation in COMPARISONS:
                return self._compared(operation, left, right)
            case "round", (only,):
                return calculated(operation, self.numbers(only), Numbers(np.zeros(1)))
            case _, (left, right) if operation in BINARY:
                first, second = self._value(left), self._value(right)
                kinds = [kind_of(first), kind_of(second)]
                if operation == "+":  # what is added to a date is a number of days
                    kinds = [NUMBER if one == DATE else one for one in kinds]
                first, second = (
                    self._as_numbers(first, kinds[1]),
                    self._as_numbers(second, kinds[0]),
                )
                return calculated(operation, first, second)
            case _, (only,) if operation in UNARY:
                own, function = self.numbers(only), UNARY[operation]
                result = function(own.values)
                return Numbers(finite(result), moved(function, own, result))
            case _, (only,) if operation in OF_DATE:
                return part_of_date(operation, self._as_numbers(self._value(only), DATE))
            case "least" | "greatest", (_, *_):
                parts = [self._as_numbers(one, NUMBER) for one in self._alike(*node.operands)]
                choose = np.minimum if operation == "least" else np.maximum
                values = reduce(choose, (one.values for one in parts))
                return Numbers(values, sum(one.error for one in parts), parts[0].kind)
            case "coalesce", (_, *_):
                return reduce(
                    lambda one, other: chosen(~are_unknown(one), one, other),
                    self._alike(*node.operands),
                )
            case "if", (condition, one, other):
                return chosen(self.truth(condition) == 1, *self._alike(one, other))
        return self._of_text(node)

    def _of_text(self, node: Node) -> Value:
        import pyarrow.compute as pc

        operation = node.operation
        match operation, node.operands:
            case _, (only,) if operation in _OF_TEXT:
                return pc.call_function(_OF_TEXT[operation], [self._text(only)])
            case "length", (only,):
                return Numbers(floats_of(pc.utf8_length(self._text(only))))
            case "||", (left, right):
                return pc.binary_join_element_wise(self._text(left), self._text(right), "")
            case "substring", (text, Node(value=float(place)), Node(value=float(count))):
                start = int(np.clip(place - 1, 0, 2**30))
                stop = start + int(np.clip(count, 0, 2**30))
                return pc.utf8_slice_codeunits(self._text(text), start, stop)
            case "like", (text, Node("constant", value=str(pattern))):
                return Numbers(
                    floats_of(pc.match_like(self._whole_text(text), pattern)), kind=TRUTH
                )
            case "regexp_full_match", (text, Node("constant", value=str(pattern))):
                try:
                    pc.match_substring_regex(pa.array([""]), whole := f"^(?:{pattern})$")
                except pa.ArrowInvalid as error:
                    raise InputError(str(error)) from None
                matches = pc.match_substring_regex(texts := self._whole_text(text), whole)
                if self._spelling(text) is not None:  # pandas writes 12345.0 if one is blank
                    bare = pc.replace_substring_regex(texts, r"\.0$", "")
                    matches = pc.or_(matches, pc.match_substring_regex(bare, whole))
                return Numbers(floats_of(matches), kind=TRUTH)
        raise InputError(f"{operation} does not take these arguments: {node}")

    def _column(self, name: str) -> Value:
        if not self.batch.holds_numbers(name):
            return self._text_cells(name)
        values, error = self.batch.numbers(name), self.rounding.get(name, 0.0)
        if (times := self.batch.times.get(name)) is None:
            if not self.precision:
                return Numbers(values, error)
            lost = np.fmax(self.precision * np.abs(values), lost_in_showing(values))
            return Numbers(values, error + lost)
        if times.is_guess:  # day and month may be in each other's place
            values = np.full(len(values), np.nan)
        return Numbers(values / DAY, error, DATE if times.is_dated else TIME)

    def _text_cells(self, name: str) -> pa.Array:
        """Without outer spaces. Of a column of numbers or dates, only the cells that are none."""
        import pyarrow.compute as pc

        text = self.batch.text(name)
        words = pc.utf8_trim_whitespace(text.distinct)
        is_blank = are_missing(words)
        if self.named and not self.batch.holds_numbers(name):
            is_blank = is_blank & ~are_among(pc.utf8_lower(words), self.named)
        return pc.if_else(is_blank, None, words).take(text.codes)

    def _naming(self, nodes: list[Node]) -> "Evaluator":
        named = tuple(word.lower() for word in _words(nodes) if is_missing(word))
        return replace(self, named=named) if named else self

    def _spelling(self, node: Node) -> pa.Array | None:
        """The cells of a column of numbers or dates as they are written, if those were kept."""
        import pyarrow.compute as pc

        if node.operation != "column" or not (text := self.batch.written.get(str(node.value))):
            return None
        cells = pc.if_else(text.is_blank, None, text.distinct).take(text.codes)
        return pc.if_else(np.isnan(self.batch.numbers(str(node.value))), None, cells)

    def _text(self, node: Node) -> pa.Array:
        if node.operation != "column" or not self.batch.holds_numbers(name := str(node.value)):
            return self._as_text(self._value(node))
        import pyarrow.compute as pc

        times, numbers = self.batch.times.get(name), self.batch.numbers(name)
        cells = self._text_cells(name)
        if (own := self._spelling(node)) is not None:
            cells = pc.coalesce(cells, own)
        numbers = np.where(are_unknown(cells), numbers, np.nan)
        return pc.coalesce(cells, spelled(numbers, times.spell if times else shown))

    def _whole_text(self, node: Node) -> pa.Array:
        """A cell of which only the start was read is unknown."""
        import pyarrow.compute as pc

        texts = self._text(node)
        return pc.if_else(pc.match_substring_regex(texts, CLIPPED_ENDING), None, texts)

    def _is_blank(self, node: Node) -> Flags:
        """Junk among numbers is no blank, nor is a date that has two readings."""
        if node.operation != "column" or not self.batch.holds_numbers(name := str(node.value)):
            return are_unknown(self._alike(node)[0])
        is_blank = np.isnan(self.batch.numbers(name))
        return (
            is_blank & are_unknown(self._text_cells(name)) if name in self.batch.texts else is_blank
        )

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
            return as_truths(value)
        if kind in (DATE, TIME):
            return as_times(value, kind)
        return Numbers(numbers_of(value))

    def _as_text(self, value: Value) -> pa.Array:
        if isinstance(value, str):
            return pa.repeat(value, len(self.batch))
        return spelled(value.values, shown) if isinstance(value, Numbers) else value

    def _equal(self, left: Node, right: Node) -> Numbers:
        for one, other in (left, right), (right, left):
            is_code = self._spelling(one) is not None and _words([other])
            if is_code and not (self.tolerance or self.rounding):
                return self._among(one, [other])
        return self._compared("=", left, right)

    def _compared(self, operation: str, *sides: Node) -> Numbers:
        left, right = self._alike(*sides)
        if not isinstance(left, Numbers):
            return ordered(operation, order_of(left, right, operation != "="), 0.0, False)
        is_lenient = bool(self.tolerance or self.rounding)
        allowed, excess = left.error + right.error, left.values - right.values
        if self.tolerance:
            allowed = allowed + self.tolerance + NOISE * np.abs(left.values)
        for side, other in zip(sides, (right, left), strict=True):
            for single in _as_singles([side]):
                excess[other.values == single] = 0
        if self.batch.written:  # long whole numbers may share a float
            rows = np.flatnonzero((excess == 0) & (np.abs(left.values) >= LARGEST_EXACT))
            excess[rows] = list(map(operator.sub, *(self._whole(one, rows) for one in sides)))
        return ordered(operation, excess, allowed, is_lenient)

    def _whole(self, node: Node, rows: Ints) -> list[float]:
        """With all their digits, or NaN if those are not known."""
        own = self._spelling(node)
        texts = [str(node.value)] * len(rows) if own is None else own.take(rows).to_pylist()
        return [int(one) if one and one.lstrip("-").isdecimal() else np.nan for one in texts]

    def _among(self, first: Node, options: list[Node]) -> Numbers:
        if any(one.operation != "constant" for one in options):
            pairs = (self._equal(first, one) for one in options)
            return reduce(lambda one, other: joined("or", one.values, other.values), pairs)
        value, words = self._value(first), _words(options)
        numbers = [one.value for one in options if isinstance(one.value, float)]
        truths = [float(one.value or 0) for one in options if isinstance(one.value, bool)]
        if not isinstance(value, Numbers):
            value = self._as_text(value)
            found = are_among(value, words)
            if numbers:
                found = found | np.isin(numbers_of(value), numbers)
            if truths:
                found = found | np.isin(as_truths(value).values, truths)
            return as_condition(found, are_unknown(value))
        if value.kind == DATE:  # such as 99991231
            words, numbers = [*words, *map(shown, numbers)], []
        found = np.isin(value.values, numbers + truths + _as_singles(options))
        found |= have_words(value, self._spelling(first), words)
        is_unknown = np.isnan(value.values)
        if first.operation == "column" and first.value in self.batch.texts:
            junk = self._text_cells(str(first.value))
            found |= are_among(junk, words)
            is_unknown &= are_unknown(junk)
        return as_condition(found, is_unknown)


def _words(nodes: Sequence[Node]) -> list[str]:
    return [
        one.value for one in nodes if one.operation == "constant" and isinstance(one.value, str)
    ]


def _as_singles(nodes: Sequence[Node]) -> list[float]:
    """What a column of 32 bits makes of constant fractions: 0.1 is 0.10000000149 there."""
    numbers = (one.value for one in nodes if isinstance(one.value, float) and one.value % 1)
    return [float(np.float32(one)) for one in numbers if one == float(f"{one:.6g}")]
