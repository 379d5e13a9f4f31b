"""In these programs a date is a number, and only its display format says so.

pyreadstat knows few of the formats, and wraps a time of over 24 hours round.
"""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_DAY, _SECOND, _MILLISECOND = 86_400_000_000, 1_000_000, 1000
_FROM_1960, _FROM_1582 = 3653 * _DAY, 141_428 * _DAY
_DATE, _TIMESTAMP, _DURATION = pa.date32(), pa.timestamp("us"), pa.duration("us")


class Clock(NamedTuple):
    kind: pa.DataType
    tick: int  # in microseconds
    origin: int = 0  # in microseconds before 1970


_WIDTH = r"\d*\.?\d*"
_CLOCKS = {
    "Stata": {
        r"%-?t?d.*": Clock(_DATE, _DAY, _FROM_1960),
        r"%-?tc.*": Clock(_TIMESTAMP, _MILLISECOND, _FROM_1960),
    },
    "SPSS": {
        rf"([AEJS]?DATE|MOYR|QYR|WKYR){_WIDTH}": Clock(_DATE, _SECOND, _FROM_1582),
        rf"(DATETIME|YMDHMS){_WIDTH}": Clock(_TIMESTAMP, _SECOND, _FROM_1582),
        rf"[DM]?TIME{_WIDTH}": Clock(_DURATION, _SECOND),
    },
    "SAS": {
        r"((DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQ)[BCDNPS]?|(NL)?DATE|(WEEK|WORD)DAT[EX]|MONYY|YYMON"
        rf"|JULIAN|(B|E|IS)8601DA){_WIDTH}": Clock(_DATE, _DAY, _FROM_1960),
        rf"(DATETIME|DATEAMPM|MDYAMPM|DTDATE|NLDATM|(B|E|IS)8601D[NTZ]){_WIDTH}": Clock(
            _TIMESTAMP, _SECOND, _FROM_1960
        ),
        rf"(TIME|TIMEAMPM|TOD|HHMM|MMSS|(B|E|IS)8601TM){_WIDTH}": Clock(_DURATION, _SECOND),
    },
}


def clock_of(program: str, display: str | None) -> Clock | None:
    for pattern, clock in _CLOCKS[program].items():
        if re.fullmatch(pattern, display or "", re.IGNORECASE):
            return clock
    return None


def as_times(numbers: pa.ChunkedArray, clock: Clock) -> pa.ChunkedArray:
    """Raises ArrowInvalid if the type cannot hold them, as with an hour in a date."""
    ticks = pc.subtract(numbers.cast(pa.float64()), clock.origin / clock.tick)
    if clock.kind == _DATE:
        return pc.divide(ticks, _DAY / clock.tick).cast(pa.int32()).cast(_DATE)
    return pc.round(pc.multiply(ticks, clock.tick)).cast(pa.int64()).cast(clock.kind)
