"""The numbers and dates that programs and people write for "no value"."""

import numpy as np

from oddrows.runtime.arrays import Floats

_NINES = [10**digits - less for digits in range(2, 16) for less in (1, 0.1, 0.01)]
_INTEGER_ENDS = [32767, -32767, -32768, 65535, 2**31 - 1, -(2**31 - 1), -(2**31)]
_SURVEY_CODES = [10**digits - less for digits in range(2, 16) for less in (2, 3)]
_OTHERS = [*_SURVEY_CODES, 777, 7777, 888, 8888, 32768, 65535, 2**31]

#: These seldom mean anything else.
CUSTOMARY_CODES = frozenset([-1, -9, *_NINES, *(-one for one in _NINES), *_INTEGER_ENDS])
#: With those that may tell one kind of missing answer from another, or be a size or a port.
CODES = CUSTOMARY_CODES.union(_OTHERS, (-one for one in _OTHERS))
#: No slip of the hand is likely to give one of these.
LONG_CODES = np.array(sorted(one for one in CODES if one <= -99 or one >= 999), float)

_CALENDAR_ENDS = [
    *("0001-01-01", "1000-01-01", "1111-11-11", "1601-01-01", "1753-01-01", "1800-01-01"),
    *("1899-12-30", "1900-01-01", "1901-01-01", "1904-01-01", "1960-01-01", "1970-01-01"),
    *("2099-01-01", "2099-12-31", "2199-12-31", "2262-04-11", "2999-12-31", "4712-12-31"),
    *("9999-01-01", "9999-09-09", "9999-12-31"),
]
#: Where the calendars of databases, spreadsheets and languages start and end, in seconds.
CALENDAR_ENDS = np.array(_CALENDAR_ENDS, "M8[s]").astype(float)

# Hours, minutes, degrees, and times of day as minutes or as hhmm.
_CIRCLES = 24, 60, 360, 1440, 2400


def is_circular(values: Floats) -> bool:
    """Whether ascending whole numbers reach the end of a dial, after which 0 is no placeholder."""
    is_whole = values[0] % 1 == 0 and values[0] >= 0
    return bool(is_whole and any(0.95 * end <= values[-1] <= end for end in _CIRCLES))
