"""Codes that a spreadsheet took for dates or numbers, and saved in its own way."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from oddrows.checks.check import SeparateFactsCheck
from oddrows.checks.text.damage import damaged, mended
from oddrows.checks.text.patterns import COMMON, filled_rows, matches, matching
from oddrows.checks.text.shapes import SHAPE_PRIOR
from oddrows.detectors.proposals import Proposal
from oddrows.detectors.state import State, require
from oddrows.knowledge.calendars import MONTHS
from oddrows.rules.counts import lead
from oddrows.rules.sample import RANKED_ROWS, Sample
from oddrows.tables.arrow import joined_bytes
from oddrows.tables.batch import Batch, Text
from oddrows.tables.schema import Schema, Type

_MONTHS = [name[:3] for name in MONTHS]
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_DAY_MONTH, _MONTH_YEAR = rf"^[0-3]?\d-{_MONTH}$", rf"^{_MONTH}-\d\d$"
_SHORT_DATE = f"{_DAY_MONTH}|{_MONTH_YEAR}"
_NO_MONTH = r"(?:0|1[3-9]|[2-9]\d|\d{3,})"


class Conversion(NamedTuple):
    """What a spreadsheet makes of one sort of value."""

    sign: bytes
    result: str  # a pattern
    spared: str  # that of the values of this sort which it leaves alone
    said: str
    undo: Callable[[str], str] | None = None
    leeway: float = SHAPE_PRIOR  # how far other values may outnumber the spared ones


def _as_range(text: str) -> str:
    parts = (_MONTHS.index(one) + 1 if one in _MONTHS else int(one) for one in text.split("-"))
    return "-".join(map(str, sorted(parts)))


def _as_month(text: str) -> str:
    day, month = text.split("-")
    return f"{month}-{day:0>2}"


_CONVERSIONS = {
    "range": Conversion(
        b"-",
        _SHORT_DATE,
        rf"^(?:0-\d\d?|{_NO_MONTH}-(?:1[3-9]|[2-9]\d))$",
        "looks like a range that a spreadsheet took for a date",
        _as_range,
    ),
    "month": Conversion(
        b"-",
        _DAY_MONTH,
        rf"^{_MONTH}-(?:00|3[2-9]|[4-9]\d)$",
        "looks like a month whose year a spreadsheet took for a day",
        _as_month,
    ),
    "code": Conversion(
        b"-",
        _SHORT_DATE,
        r"^[A-Z][A-Za-z]+\d[A-Z\d-]*$",
        "looks like a code that a spreadsheet took for a date, as it does SEPT2",
        leeway=1,
    ),
    "exponent": Conversion(
        b"+",
        r"^\d(?:[.,]\d{1,5})?E\+\d{2,3}$",
        r"^(?:\d{12,}|0\d+|[A-Z\d-]*(?:\d[A-DF-Z]|[A-DF-Z]\d)[A-Z\d-]*)$",
        "looks like a code that a spreadsheet took for a number",
    ),
    "lookup": Conversion(b"#", "^#N/A$", "", "a spreadsheet leaves when a lookup fails"),
}


class Convertible(NamedTuple):
    column: str
    odds: dict[str, float]  # for each conversion that the column's values invite


class Spreadsheet(SeparateFactsCheck[Convertible]):
    name, fact = "spreadsheet", Convertible
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Convertible]:
        for field in sample.fields(Type.TEXT):
            yield Convertible(field.name, _odds(sample.batch.text(field.name)))

    def find(self, fact: Convertible, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        content = joined_bytes(text.distinct)[1]
        for key, odds in fact.odds.items():
            sign, result, _, said, undo, _ = _CONVERSIONS[key]
            if sign in content and (values := matching(text.distinct, result)):
                found = damaged(name, text, values, re.compile(result), said, odds)
                repairs = {code: undo(one) if undo else None for code, one in values.items()}
                yield from mended(found, text, repairs)

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(all(one.odds.keys() <= _CONVERSIONS.keys() for one in check.facts), "odds")
        return check


def _odds(text: Text) -> dict[str, float]:
    """The values that a spreadsheet spares show what the others were."""
    content, odds = joined_bytes(text.distinct)[1], {}
    failed = _rows_like(text, _CONVERSIONS["lookup"].result) if b"#" in content else 0
    # Against a few, empty cells count too: they show that the column writes a blank otherwise.
    rows = len(text.codes) if failed < COMMON else filled_rows(text)
    odds["lookup"] = lead(rows - failed, max(failed - 1, 0)) / SHAPE_PRIOR
    if any(digit in content for digit in b"0123456789"):
        text = text.take(slice(RANKED_ROWS))
        rows = filled_rows(text)
        for key, conversion in _CONVERSIONS.items():
            if conversion.spared and (spared := _rows_like(text, conversion.spared)):
                odds[key] = lead(spared, rows - spared) * conversion.leeway
    return {key: float(odds[key]) for key in _CONVERSIONS if odds.get(key, 0) > 1}


def _rows_like(text: Text, pattern: str) -> int:
    return int(text.counts()[matches(text.distinct, pattern)].sum())
