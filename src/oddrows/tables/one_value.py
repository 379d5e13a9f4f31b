"""Read a single text as a number or a time, by the rules that whole columns are read by."""

import re
from decimal import Decimal
from functools import lru_cache

import pyarrow as pa

from oddrows.tables.numbers import plain_numbers
from oddrows.tables.time_layouts import layout_of_text
from oddrows.tables.time_spelling import TimeKind, Times
from oddrows.tables.times import Status, read_times

# A leading zero stays in a shape, since 0,123 has no thousands.
_DIGIT = re.compile(r"(?<=[0-9])0|[1-9]")
_LARGEST_EXPONENT = 400
_FIRST_YEAR = 1930  # of the hundred that two digits stand for in a spreadsheet


def shape_of(text: str) -> str:
    """The text with a 9 for each digit."""
    return _DIGIT.sub("9", text)


def number_in(text: str, mark: str) -> Decimal | None:
    """The exact number under this decimal mark, if the text is one."""
    if (pattern := _plain_pattern(shape_of(text), mark)) is None:
        return None
    try:
        number = Decimal(pattern.format(*_DIGIT.findall(text)))
    except ArithmeticError:
        return None
    return number if abs(number.adjusted()) < _LARGEST_EXPONENT else None


def numbers_in(text: str, marks: str) -> set[Decimal]:
    """Its readings under these marks, or under the other one if they give none."""
    for some in (marks, ".,"):
        if found := {one for mark in some if (one := number_in(text, mark)) is not None}:
            return found
    return set()


@lru_cache(maxsize=1 << 16)
def seconds_in(text: str, order: str) -> float | None:
    """A date, a time or a duration in any spelling. `order` is "dmy" or "mdy"."""
    if (layout := layout_of_text(text)) is None:
        return None
    kind = TimeKind.TIME_OF_DAY if layout.family == "clock" else TimeKind.DURATION
    kind = TimeKind.MOMENT if "Y" in layout.spans else kind
    spelling = layout.spelling.replace("%1", "%d").replace("%2", "%m").replace("%z", "Z")
    seconds, status = time_in(text, Times(kind, spelling, order, first_year=_FIRST_YEAR))
    return seconds if status <= Status.OTHER_FORM else None


@lru_cache(maxsize=1 << 16)
def time_in(text: str, times: Times) -> tuple[float, Status]:
    """As a cell of such a column."""
    seconds, statuses = read_times(pa.array([text], pa.string()), times)
    return float(seconds[0]), Status(statuses[0])


@lru_cache(maxsize=4096)
def _plain_pattern(shape: str, mark: str) -> str | None:
    """Arrow is slow for one value, so it is asked once for each shape."""
    if not re.search(r"[0-9-]", shape):
        return None
    plain = plain_numbers(pa.array([shape], pa.string()), mark)[0].as_py()
    return None if plain is None else str(plain).replace("9", "{}")
