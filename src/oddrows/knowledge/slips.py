"""The known ways in which a number or a date goes wrong, and how each is undone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats


class Slip(NamedTuple):
    """It multiplies the right value by a factor, and then adds an offset."""

    name: str  # it can follow "looks like 172"
    factor: float
    offset: float = 0.0

    def undo(self, values: Floats) -> Floats:
        return (values - self.offset) / self.factor


#: These leave the right value unknown.
EXTRA_DIGIT, LOST_DIGIT = "with an extra digit", "with a digit missing"
CENTURY = "in the wrong century"
SIGN = Slip("with the wrong sign", -1.0)
#: A point that moved by one place, to the right and to the left, comes first.
POINTS = [
    Slip("with a moved decimal point", 10.0),
    Slip("with a moved decimal point", 0.1),
    Slip("in a unit 100 times as small, such as cents", 100.0),
    Slip("in a unit 100 times as large, as metres are among centimetres", 0.01),
    Slip("in a unit 1,000 times as small, such as grams", 1000.0),
    Slip("in thousands", 0.001),
    Slip("in a unit a million times as small", 1e6),
    Slip("in millions", 1e-6),
]
UNITS = [
    Slip("in feet among metres", 1 / 0.3048),
    Slip("in metres among feet", 0.3048),
    Slip("in feet among centimetres", 1 / 30.48),
    Slip("in inches among centimetres", 1 / 2.54),
    Slip("in centimetres among inches", 2.54),
    Slip("in pounds among kilograms", 1 / 0.45359237),
    Slip("in kilograms among pounds", 0.45359237),
    Slip("in Fahrenheit among Celsius", 1.8, 32.0),
    Slip("in Celsius among Fahrenheit", 1 / 1.8, -32 / 1.8),
    Slip("in kelvins among Celsius", 1.0, 273.15),
]


def years_later(seconds: Floats, years: int | np.ndarray) -> Floats:
    """The same day of the same month. Dates are in seconds from 1970."""
    months = _months(seconds)
    return _start(months + 12 * years) + (seconds - _start(months))


def day_for_month(seconds: Floats) -> Floats:
    """Each date with its day and month swapped, or NaN if there is no such month."""
    months, day = _months(seconds), 86_400
    days, rest = np.divmod(seconds - _start(months), day)
    swapped = _start(months - months % 12 + days.astype(np.int64)) + months % 12 * day + rest
    return np.where(days < 12, swapped, np.nan)


def undone_dates(seconds: Floats) -> Iterator[tuple[str, Floats]]:
    """Each slip's name, and what the dates would be without it."""
    yield "with day and month swapped", day_for_month(seconds)
    for years, name in (100, CENTURY), (10, "in the wrong decade"), (1, "in the wrong year"):
        yield name, years_later(seconds, -years)
        yield name, years_later(seconds, years)
    years = _months(seconds) // 12 + 1970
    for place in 1, 10, 100:
        change = 9 * place * (years // place % 10 - years // (10 * place) % 10)
        yield "with two digits of its year swapped", years_later(seconds, change)
    for century in 19, 20:
        yield CENTURY, years_later(seconds, 100 * (century - years // 100))


def _months(seconds: Floats) -> np.ndarray:
    return np.floor(seconds).astype(np.int64).astype("M8[s]").astype("M8[M]").astype(np.int64)


def _start(months: np.ndarray) -> Floats:
    return months.astype("M8[M]").astype("M8[s]").astype(float)
