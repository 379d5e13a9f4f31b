"""Intervals as text, which SQL can cast back and which is judged as durations.

The days are always named, so that a column of short intervals is not taken for times of day.
"""

_SECOND = 10**9
_DAY = 86_400 * _SECOND


def spell_interval(months: int, days: int, nanoseconds: int) -> str:
    """Only the months and the days take a sign. A day has 24 hours."""
    days, rest = divmod(days * _DAY + nanoseconds, _DAY)
    seconds, fraction = divmod(rest, _SECOND)
    text = f"{days} days {seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if fraction:
        text += f".{fraction:09}".rstrip("0")
    return f"{months} months {text}" if months else text
