"""A cell holds a date or a time as a count of days, and only its style tells it from a number."""

import re
from datetime import date, datetime, time, timedelta
from enum import Enum, auto

from oddrows.io.xlsx.package import Package

#: From here on, which is 1 March 1900, all programs agree on the day that a count means.
FIRST_SURE_DAY = 61

_DAY = timedelta(days=1)
_MILLISECONDS = 86_400_000
_FALSE_LEAP_DAY = 60
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?!(h+|m+|s+)\])[^]]*\]|general')


class NumberDisplay(Enum):
    """How a style shows a number."""

    NUMBER = auto()
    DATE = auto()
    CLOCK = auto()
    DURATION = auto()


_BUILT_IN = {
    **dict.fromkeys(("14", "15", "16", "17", "22"), NumberDisplay.DATE),
    **dict.fromkeys(("18", "19", "20", "21", "45", "47"), NumberDisplay.CLOCK),
    "46": NumberDisplay.DURATION,
}


class Calendar:
    """One workbook's way of counting days."""

    def __init__(self, package: Package) -> None:
        self.is_1904 = package.is_set(b"workbookPr", b"date1904")
        self._zero = datetime(1904, 1, 1) if self.is_1904 else datetime(1899, 12, 30)
        # Excel counts a 29 February 1900, so its earlier counts start a day later. It has no
        # negative ones. XlsxWriter goes on down from Excel's 1, and the others from LibreOffice's.
        self._has_false_leap_day = not (self.is_1904 or package.is_from_libreoffice)
        self._counts_down_from_excel = package.is_from_xlsxwriter
        part = package.names.get("xl/styles.xml", "")
        formats = _BUILT_IN | {
            one.get("numFmtId", ""): _shown_by(one.get("formatCode", ""))
            for one in package.attributes_of(part, "numFmts", "numFmt")
        }
        #: By the number of the style, as a cell spells it.
        self.styles = {
            b"%d" % number: formats.get(one.get("numFmtId", ""), NumberDisplay.NUMBER)
            for number, one in enumerate(package.attributes_of(part, "cellXfs", "xf"))
        }

    def early_value(self, days: float, shown: NumberDisplay) -> object:
        """What a count below `FIRST_SURE_DAY` means. One that is no date stays a number."""
        try:
            span = timedelta(milliseconds=round(days * _MILLISECONDS))
            if shown != NumberDisplay.DATE:
                return span
            if self._has_false_leap_day and days == _FALSE_LEAP_DAY:
                return "1900-02-29"
            is_as_in_excel = days >= 1 or self._counts_down_from_excel
            if self._has_false_leap_day and is_as_in_excel and days < _FALSE_LEAP_DAY:
                span += _DAY
            moment = self._zero + span
        except OverflowError:
            return days
        return moment.date() if moment.time() == time() else moment

    def days(self, value: date | time | timedelta) -> float | None:
        """The count for a cell, or None if Excel would not show it rightly."""
        if isinstance(value, timedelta):
            return value / _DAY if self.is_1904 or value >= timedelta() else None
        if isinstance(value, time):
            value = datetime.combine(self._zero, value)
            return (value - self._zero) / _DAY
        if not isinstance(value, datetime):
            value = datetime.combine(value, time())
        days = (value - self._zero) / _DAY
        return days if days >= (0 if self.is_1904 else FIRST_SURE_DAY) else None


def _shown_by(code: str) -> NumberDisplay:
    code = _LITERALS.sub("", code.lower()).partition(";")[0]
    if _ELAPSED.search(code):
        return NumberDisplay.DURATION
    if re.search("[dy]", code):
        return NumberDisplay.DATE
    if re.search("[hs]", code):
        return NumberDisplay.CLOCK
    return NumberDisplay.DATE if "m" in code else NumberDisplay.NUMBER
