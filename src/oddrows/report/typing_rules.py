"""What a reader may type into each column, so that the page can refuse a slip at once."""

import re
from collections.abc import Set
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.knowledge.calendars import MONTHS, WEEKDAYS
from oddrows.tables.cells import spelled_cells
from oddrows.tables.input import Input
from oddrows.tables.number_spelling import NumberSpelling
from oddrows.tables.schema import Field, Role, Type
from oddrows.tables.time_spelling import TimeKind, Times
from oddrows.tables.time_survey import guess_times

_SAMPLED_ROWS = 2000
_EXAMPLE_MOMENT, _EXAMPLE_CLOCK = 1_706_706_000, 47_100  # 31 January 2024, and 13:05

# The patterns are JavaScript's, for the letters of `Times.spelling`.
_ISO_DAY = r"(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)"
_PARTS = {
    "Y": r"(?<year>\d{4})",
    "y": r"(?<year>\d\d)",
    "m": r"(?<month>\d\d?)",
    "d": r"(?<day>\d\d?)",
    "B": f"(?<month>{'|'.join(MONTHS)})",
    "b": f"(?<month>{'|'.join(name[:3] for name in MONTHS)})",
    "A": f"({'|'.join(WEEKDAYS)})",
    "a": f"({'|'.join(name[:3] for name in WEEKDAYS)})",
    "o": "(st|nd|rd|th)",
    "H": r"([01]?\d|2[0-3])",
    "I": "(0?[1-9]|1[0-2])",
    "M": r"[0-5]\d",
    "S": r"[0-5]\d",
    "p": "[ap]",
    "P": "[ap]",
    "D": r"-?\d+",
    "f": r"(\.\d{1,6})?",
    "t": r"( ([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?)?",
}


def typing_rules(source: Input, names: Set[str | None]) -> list[dict[str, Any]]:
    """For those of these columns that hold numbers or times. Any other takes any text."""
    fields = [one for one in source.schema if one.name in names and one.place >= 0]
    fields = [one for one in fields if one.type != Type.TEXT or one.role == Role.DATE]
    texts: dict[int, list[str]] = {one.place: [] for one in fields}
    rows = np.arange(min(sum(source.row_counts), _SAMPLED_ROWS))
    for _, cells in spelled_cells(source, rows, sorted(texts)) if fields else []:
        for place, own in cells.items():
            texts[place] += filter(None, own)
    rules = ((source.names[one.place], _rule(one, texts[one.place])) for one in fields)
    return [{"column": name} | rule for name, rule in rules if rule]


def _rule(field: Field, texts: list[str]) -> dict[str, Any] | None:
    times = field.times
    if not times and field.role == Role.DATE and texts:
        times = guess_times(pa.array(texts, pa.string()))
    if times and times.language != "en":  # the page knows only English months
        return None
    if times:
        example = times.spell(_EXAMPLE_MOMENT if times.is_dated else _EXAMPLE_CLOCK)
        return {"type": "time", "patterns": _time_patterns(times), "example": example}
    if field.type != Type.NUMBER:
        return None
    mark = "," if "," in field.marks else "."
    return {"type": "number", "mark": mark, "is_percent": NumberSpelling(texts, mark).is_percent}


def _time_patterns(times: Times) -> list[str]:
    """The column's own spelling, and year-month-day if the column holds whole days."""
    parts = dict(_PARTS)
    is_signed = times.kind == TimeKind.DURATION and "%D" not in times.spelling
    if is_signed:  # its first number has no upper limit
        parts["H" if "H" in times.spelling else "M"] = r"-?\d+"
    if re.search("%[yYm]%[md]", times.spelling):  # only their widths part the numbers
        parts |= {"m": r"(?<month>\d\d)", "d": r"(?<day>\d\d)"}

    def pattern_of(token: re.Match[str]) -> str:
        flag, letter, literal = token.groups("")
        if flag.isdigit():
            return rf"\d{{{flag}}}"
        return parts.get(letter) or re.escape(letter or literal)

    own = re.sub(r"%([-^,1-9]?)(.)|(.)", pattern_of, times.spelling)
    return [own, _ISO_DAY] if times.kind == TimeKind.DATE and "<day>" in own else [own]
