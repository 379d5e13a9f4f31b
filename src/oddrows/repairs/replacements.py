"""What a line's replacement means, and how its column spells that."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddrows.io.edits.changes import Value
from oddrows.knowledge.calendars import MONTHS
from oddrows.repairs.findings_file import FindingLine
from oddrows.repairs.same_cell import decoded_again, truth_in
from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import collect_notices
from oddrows.tables.arrow import as_text, flags_of, holds_text
from oddrows.tables.columns import Column
from oddrows.tables.number_spelling import NumberSpelling
from oddrows.tables.numbers import is_missing, is_padded, plain_numbers
from oddrows.tables.one_value import number_in, numbers_in, seconds_in, shape_of, time_in
from oddrows.tables.roles import is_numeric
from oddrows.tables.time_layouts import Layout, layout_of_text
from oddrows.tables.time_spelling import Times
from oddrows.tables.time_survey import are_mostly_days, survey_times
from oddrows.tables.times import Status, read_times

_AS_TEXT = "format the findings' cells as text, and type it again"
_MONTH = "|".join([*(name[:3] for name in MONTHS), "Mrz", "Mär", "Mai", "Okt", "Dez"])
_MADE_A_DATE = re.compile(rf"\d\d?(-|\. )({_MONTH})|({_MONTH})[- ]\d\d")
_CUT_SHORT = re.compile(r"-?\d([.,]\d{1,5})?E\+(1[1-9]|[2-9]\d)")
_KEPT_DIGITS = 15  # by a spreadsheet
_COMMON = 0.02
_CENTURY = 100 * 365.25 * 86_400

Example = tuple[FindingLine, str | None]  # with its cell


class Habits:
    """How one source writes one column, going by a sample. What is unsure is refused."""

    def __init__(
        self, column: Column, origin: int, examples: Callable[[], Iterable[Example]]
    ) -> None:
        """The examples are all the lines that were checked. They show how dates were saved."""
        pairs = zip(column.parts, column.origins, strict=True)
        parts = [part for part, own in pairs if own == origin]
        self._column = Column(column.name, parts, [origin] * len(parts))
        self._examples, self._doubtful = examples, column.doubtful
        self._is_text = all(holds_text(part.type) for part in parts)
        self._is_single = any(part.type == pa.float32() for part in parts)
        self._texts = [one for part in parts for one in as_text(part).to_pylist() if one]
        self._words = Counter(self._texts)
        self._mark = column.marks[origin] if column.marks and self._is_text else "."
        numbers = column.numbers
        self._is_numeric = is_numeric(column)
        self._may_be_times = numbers is None or not self._is_numeric or are_mostly_days(numbers)
        self._spelling = None if numbers is None else NumberSpelling(self._texts, self._mark)

    def value(self, line: FindingLine, cell: str | None) -> Value:
        """The line's replacement, for this cell."""
        text = line.replacement or ""
        value = self._time(line, text.strip()) or self._number(line, text.strip(), cell)
        if value is None:
            value = Value(self._word(line, text), truth=truth_in(text))
        elif cell and cell.strip() and cell != cell.strip():  # columns that are lined up stay so
            before, _, after = cell.partition(cell.strip())
            value = value._replace(text=f"{before}{value.text}{after}")
        return value._replace(origin=f"{line.label}, line {line.number:,}")

    def finder(self, line: FindingLine) -> Callable[[pa.Array], Flags]:
        """What finds the cells that hold the line's value, in any spelling of it."""
        given = (line.value or "").strip()
        value = self.value(line._replace(replacement=line.value, is_typed=False), None)
        # As text, 1.1 and 1.10 may be two versions.
        is_fraction = value.number is not None and value.number != value.number.to_integral()
        is_label = self._is_text and given in self._words and (is_fraction or not self._is_numeric)
        words = pa.array([given] if is_label else [given, (value.text or "").strip()])

        def find(texts: pa.Array) -> Flags:
            found = flags_of(pc.is_in(pc.utf8_trim_whitespace(texts), words))
            if value.seconds is not None and self._times:
                return np.asarray(found | (read_times(texts, self._times)[0] == value.seconds))
            if value.number is None or not self._spelling or self._spelling.has_zeros or is_label:
                return np.asarray(found)
            numbers = plain_numbers(texts, self._mark).cast(pa.float64())
            # A finding gives a fraction in 15 digits, and a float of 32 bits has only 7.
            slack = 1e-7 if self._is_single else 1e-14
            near = np.isclose(numbers.to_numpy(zero_copy_only=False), float(value.number), slack, 0)
            if given.lstrip("-").isdecimal() and not self._is_single:
                close = texts.filter(near).unique().to_pylist()
                same = [one for one in close if number_in(one, self._mark) == value.number]
                near = flags_of(pc.is_in(texts, pa.array(same, pa.string())))
            return np.asarray(found | near)

        return find

    @cached_property
    def _times(self) -> Times | None:
        with collect_notices():
            return survey_times(self._column) if self._may_be_times and self._texts else None

    @cached_property
    def _shapes(self) -> Counter[str]:
        return Counter(shape_of(one.strip()) for one in self._words)

    def _is_ordinary(self, text: str) -> bool:
        """Whether many values are spelled just so."""
        return self._shapes[shape_of(text)] > _COMMON * len(self._words) + 1

    def _number(self, line: FindingLine, text: str, cell: str | None) -> Value | None:
        spelling = self._spelling
        if spelling is None or not (readings := numbers_in(text, ".,")):
            return None
        self._require_whole_digits(line, text)
        number = readings.pop() if len(readings) == 1 else self._settled(line, text)
        if self._doubtful and (number != int(number) or abs(number) >= 1000):
            raise line.refusal(
                f"{self._doubtful} in column {self._column.name!r} may have a decimal mark or a "
                "thousands separator; give --decimal . or --decimal ,"
            )
        is_expected = number in numbers_in(line.expected or "", ".")
        if spelling.is_percent and "%" not in text and not (line.is_typed or is_expected):
            raise line.refusal(f"{text} is to stand among percentages; write it with a % sign")
        if not self._is_text:
            return Value(str(number), number)
        is_own = number_in(text, self._mark) == number
        if is_own and (self._is_ordinary(text) or (is_padded(text) and not spelling.width)):
            return Value(text, number)
        return Value(spelling.spell(number, text, cell), number)

    def _settled(self, line: FindingLine, text: str) -> Decimal:
        """One of the two readings of a text such as 1,234."""
        own, plain = number_in(text, self._mark), number_in(text, ".")
        assert own is not None
        assert plain is not None
        if line.is_typed:
            return plain
        if line.marks == self._mark or self._words[text]:
            return own
        if (expected := number_in(line.expected or "", ".")) in (own, plain) and expected:
            return expected
        raise line.refusal(
            f"{text} may have a decimal mark or a thousands separator; write "
            f"{re.sub('[.,]', '', text)} for the one, or add a 0 after its last digit for the other"
        )

    def _require_whole_digits(self, line: FindingLine, text: str) -> None:
        if self._words[text] or text == line.expected == line.value:
            return
        is_cut = _CUT_SHORT.fullmatch(text) or (
            (line.is_typed and re.fullmatch(r"\d{16,}|\d\.\d+e\+(1[5-9])", text))
            or (len(text) > _KEPT_DIGITS and re.fullmatch(r"\d{14}[1-9]0+", text))
        )
        if is_cut:
            raise line.refusal(
                f"a spreadsheet may have cut the replacement {text} short; {_AS_TEXT}"
            )
        if self._spelling and self._spelling.width:
            return
        if text.isdecimal() and text in self._without_zeros:
            raise line.refusal(
                f"the replacement {text} may be {self._without_zeros[text]} without its leading "
                f"zeros; {_AS_TEXT}"
            )

    @cached_property
    def _without_zeros(self) -> dict[str, str]:
        return {one.lstrip("0"): one for one in self._words if is_padded(one)}

    def _time(self, line: FindingLine, text: str) -> Value | None:
        layout = layout_of_text(text)
        if not (times := self._times) or layout is None or layout.month < 0:
            return None
        seconds, status = time_in(text, times)
        if layout.mark and status == Status.AMBIGUOUS:
            seconds, status = self._by_saved_order(line, text)
        if status > Status.OTHER_FORM:
            if self._words[text]:
                return None
            raise line.refusal(
                f"{text} is no {times.kind} of column {self._column.name!r}, which would write "
                f"{times.spell(1_706_706_000 if times.is_dated else 47_100)}"
            )
        if line.is_typed and times.order:
            self._require_unswapped(line, seconds)
        if self._is_text and status <= Status.VARIANT and self._is_ordinary(text):
            return Value(text, self._as_number(text), seconds)
        self._require_clear(line, text, layout, seconds)
        spelled = times.spell(seconds)
        if self._is_text and abs(time_in(spelled, times)[0] - seconds) > 1e-6:
            raise line.refusal(
                f"column {self._column.name!r} would have to write {text} as {spelled}"
            )
        return Value(spelled, self._as_number(spelled), seconds)

    def _as_number(self, text: str) -> Decimal | None:
        return Decimal(text) if self._spelling and text.isdecimal() else None

    def _require_clear(self, line: FindingLine, text: str, layout: Layout, seconds: float) -> None:
        """Neither the zone nor the century may be left to a guess."""
        assert self._times
        usual = self._times.spell(0)
        if _has_zone(text) != _has_zone(usual):
            needs = "needs a" if _has_zone(usual) else "must have no"
            raise line.refusal(f"{text} {needs} time zone, as in {self._times.spell(seconds)}")
        if layout.width("Y") == 2 and "%y" not in self._times.spelling:
            low, high = self._span
            if not high - _CENTURY < seconds < low + _CENTURY:
                raise line.refusal(f"the century of {text} is unclear; write its year in full")

    @cached_property
    def _span(self) -> list[float]:
        assert self._times
        return list(np.nanquantile(self._column.read_times(self._times), [_COMMON, 1 - _COMMON]))

    def _by_saved_order(self, line: FindingLine, text: str) -> tuple[float, Status]:
        """For a date such as 3/4/2024 that is not in the column's own form."""
        if len(self._saved_orders) != 1:
            raise line.refusal(
                f"{text} may have its day or its month first; write it as year-month-day, in a "
                "cell that is formatted as text"
            )
        assert self._times
        order = next(iter(self._saved_orders))
        own = Times(self._times.kind, "%d{0}%m{0}%Y".format(re.sub(r"[\d ]", "", text)[0]), order)
        return time_in(text, own)

    @cached_property
    def _saved_orders(self) -> set[str]:
        """The orders of day and month that the findings file shows."""
        orders: set[str] = set()
        for line, cell in self._examples():
            for text in (line.replacement, line.expected):
                fits = [one for one in ("dmy", "mdy") if seconds_in(text or "", one) is not None]
                if len(fits) == 1:
                    orders.update(fits)
            if line.value and cell and line.value.strip() != cell.strip():
                pairs = {one: seconds_in(line.value, one) for one in ("dmy", "mdy")}
                fits = [
                    k for k, one in pairs.items() if one is not None and one == seconds_in(cell, k)
                ]
                if len(fits) == 1:
                    orders.update(fits)
        return orders

    def _require_unswapped(self, line: FindingLine, seconds: float) -> None:
        """A spreadsheet of another country reads 03/04/2024 the other way round."""
        if _is_swappable(seconds) and not self._was_read_rightly:
            raise line.refusal(
                f"a spreadsheet may have swapped the day and the month of {line.replacement}; "
                "save the findings as CSV"
            )

    @cached_property
    def _was_read_rightly(self) -> bool:
        """It would have left a day past the 12th as text, and spoilt the values too."""
        assert self._times
        for line, cell in self._examples():
            if line.column != self._column.name:
                continue
            stored = seconds_in(line.replacement or "", "dmy") if line.is_typed else None
            if stored is not None and _month_and_day(stored)[1] > len(MONTHS):
                return True
            if line.value and cell and line.value.strip() != cell.strip():
                held = time_in(cell, self._times)[0]
                if held == seconds_in(line.value, "dmy") and len(set(_month_and_day(held))) > 1:
                    return True
        return False

    def _word(self, line: FindingLine, text: str) -> str:
        if self._words[text] and not self._lead:
            return text
        self._require_whole_digits(line, text.strip())
        if text.strip() == "#NAME?":
            raise line.refusal(f"a spreadsheet ran the replacement as a formula; {_AS_TEXT}")
        is_stored_date = line.is_typed and layout_of_text(text) and not numbers_in(text, ".")
        if not self._words[text] and (is_stored_date or _MADE_A_DATE.fullmatch(text)):
            raise line.refusal(
                f"a spreadsheet seems to have made the date {text} of it; {_AS_TEXT}"
            )
        if "?" in text and text in self._narrowed:
            raise line.refusal(
                f"{text!r} has lost letters of {self._narrowed[text]!r}; save the findings as "
                "CSV UTF-8"
            )
        if text != line.expected and not self._words[text]:
            text = text.strip(" ")  # in a spreadsheet, a stray space does not show
        forms = decoded_again(text), normalize("NFC", text), normalize("NFD", text)
        if known := [one for one in (text, *forms) if one in self._words]:
            text = known[0]
        elif (truth := truth_in(text)) is not None:
            text = self._truths.get(truth, text)
        return self._lead + text.lstrip(" ") if self._lead else text

    @cached_property
    def _lead(self) -> str:
        """The spaces before nearly every cell, as after a delimiter of ", "."""
        leads = Counter(len(one) - len(one.lstrip(" ")) for one in self._texts).most_common(1)
        return " " * leads[0][0] if leads and leads[0][1] > 0.9 * len(self._texts) else ""

    @cached_property
    def _truths(self) -> dict[bool | None, str]:
        rarest_first = reversed(self._words.most_common())
        return {truth_in(word): word for word, _ in rarest_first if not is_missing(word)}

    @cached_property
    def _narrowed(self) -> dict[str, str]:
        """Each word as Windows-1252 would save it."""
        wide = (one for one in self._words if not one.isascii())
        return {one.encode("cp1252", "replace").decode("cp1252"): one for one in wide}


def _has_zone(text: str) -> bool:
    layout = layout_of_text(text)
    return bool(layout and re.search(r"%z|(Z|UTC|GMT)$", layout.spelling))


def _month_and_day(seconds: float) -> tuple[int, int]:
    _, month, day = str(np.datetime64(int(seconds // 86_400), "D")).rsplit("-", 2)
    return int(month), int(day)


def _is_swappable(seconds: float) -> bool:
    month, day = _month_and_day(seconds)
    return month != day <= len(MONTHS)
