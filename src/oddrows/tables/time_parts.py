"""The weekday, day, month and year of a date."""

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.tables.time_spelling import DAY

# For each way to number weekdays: how far 1 January 1970 was into its week, and the first number.
_WEEKS = {
    "weekday": (3, 0),
    "weekday from Monday as 1": (3, 1),
    "weekday from Sunday as 0": (4, 0),
    "weekday from Sunday as 1": (4, 1),
}
PARTS = "date", "year", "month", "day", *_WEEKS


def part_of(seconds: Floats, part: str) -> Floats:
    """A date is in days since 1970. A blank stays NaN."""
    days = np.floor(seconds / DAY)
    if part == "date":
        return days
    whole = np.where(is_blank := np.isnan(days), 0, days).astype(np.int64)
    if part in _WEEKS:
        shift, first = _WEEKS[part]
        numbers = (whole + shift) % 7 + first
    else:
        months = whole.astype("M8[D]").astype("M8[M]")
        if part == "day":
            numbers = whole - months.astype("M8[D]").astype(np.int64) + 1
        else:
            years, rest = np.divmod(months.astype(np.int64), 12)
            numbers = years + 1970 if part == "year" else rest + 1
    return np.where(is_blank, np.nan, numbers)
