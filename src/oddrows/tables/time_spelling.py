"""What a column of dates, times or durations holds, and how it spells them."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from oddrows.knowledge.calendars import WEEKDAYS, calendar

DAY = 86_400
_TOKEN = re.compile(r"%([-^,1-9]?)(.)")
_MICROS = 10**6


class TimeKind(StrEnum):
    DATE = "date"  # seconds since 1970, as is a moment
    MOMENT = "moment"
    TIME_OF_DAY = "time of day"  # seconds since midnight
    DURATION = "duration"


class OrderEvidence(StrEnum):
    """What a column's values say about the order of day and month."""

    NEEDLESS = "needless"
    SETTLED = "settled"
    NONE = "none"
    MIXED = "mixed"


@dataclass(frozen=True)
class Times:
    kind: TimeKind
    #: As for strftime. After the %, a - drops padding, ^ and , set the case, and a digit gives the
    #: places of %f. %p and %P are one letter, %o is an ordinal's ending, %D counts whole days, and
    #: %t and a bare %f are a clock and a fraction that appear only if they are not zero.
    spelling: str
    #: "dmy", "mdy" or "ymd", where the spelling leaves that open.
    order: str = ""
    evidence: OrderEvidence = OrderEvidence.NEEDLESS
    #: The first of the hundred years that two digits stand for.
    first_year: int = 1950
    #: Seconds east of UTC, of the zone that the spelling names.
    offset: int = 0
    #: Of the names of its months.
    language: str = "en"

    @property
    def is_dated(self) -> bool:
        return self.kind in (TimeKind.DATE, TimeKind.MOMENT)

    @property
    def is_guess(self) -> bool:
        """Whether day and month may be in each other's place. No finding may then rest on them."""
        return self.evidence in (OrderEvidence.NONE, OrderEvidence.MIXED)

    def quote(self, seconds: float) -> str:
        """As `spell`, but with the century where two digits would stand for another."""
        if 0 <= int(replace(self, spelling="%Y").spell(seconds)) - self.first_year < 100:
            return self.spell(seconds)
        return replace(self, spelling=self.spelling.replace("%y", "%Y")).spell(seconds)

    def spell(self, seconds: float) -> str:
        """As the column would write it."""
        whole, micros = divmod(round((float(seconds) + self.offset) * _MICROS), _MICROS)
        sign = ""
        if self.kind == TimeKind.DURATION and whole < 0 and "%D" not in self.spelling:
            sign, (whole, micros) = "-", divmod(-whole * _MICROS - micros, _MICROS)
        days, rest = divmod(whole, DAY)
        if self.kind == TimeKind.DURATION and "%D" not in self.spelling:
            rest = whole
        hours, minutes = rest // 3600, rest // 60 % 60
        if not re.search("%-?[HIt]", self.spelling):
            minutes = rest // 60
        date = str(np.datetime64(min(max(days, -(10**11)), 10**11), "D"))
        year, month, day = map(int, date.rsplit("-", 2))
        numbers = {"y": year % 100, "m": month, "d": day, "H": hours, "I": (hours - 1) % 12 + 1}
        numbers |= {"M": minutes, "S": rest % 60}
        fraction = f".{micros:06}".rstrip("0") if micros else ""
        words = {
            "Y": f"{year:04}",
            "B": calendar(self.language).months[month - 1],
            "b": calendar(self.language).short_months[month - 1],
            "A": WEEKDAYS[(days + 3) % 7],
            "a": WEEKDAYS[(days + 3) % 7][:3],
            "p": "P" if hours >= 12 else "A",
            "P": "p" if hours >= 12 else "a",
            "o": "th" if day // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th"),
            "D": str(days),
            "f": fraction,
            "t": f" {hours:02}:{minutes:02}:{rest % 60:02}{fraction}" if rest or micros else "",
        }

        def filled(token: re.Match[str]) -> str:
            flag, letter = token.groups()
            if letter in numbers:
                return str(numbers[letter]).zfill(1 if flag == "-" else 2)
            if flag.isdigit():
                return f"{micros:06}000"[: int(flag)]
            word = words.get(letter, letter)
            return word.upper() if flag == "^" else word.lower() if flag == "," else word

        return sign + _TOKEN.sub(filled, self.spelling)


def spell_span(seconds: float) -> str:
    """A length of time in a sentence, such as "20 days"."""
    size = abs(seconds)
    units = ("year", 365.25 * DAY, 2), ("day", DAY, 1), ("hour", 3600, 1), ("minute", 60, 1)
    unit, length = next(((u, n) for u, n, least in units if size >= least * n), ("second", 1))
    count = f"{size / length:,.0f}" if size >= 100 * length else f"{size / length:.3g}"
    return f"{count} {unit}" if count == "1" else f"{count} {unit}s"
