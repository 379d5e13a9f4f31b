"""Decide, once for a column, what kind of time it holds and how to read it."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from oddrows.knowledge.calendars import calendar, language_of_months
from oddrows.knowledge.spreadsheets import DAY_COUNT, SPREADSHEET_EPOCH
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.messages import notify
from oddrows.tables.arrow import as_floats
from oddrows.tables.columns import Column
from oddrows.tables.scaling import ordered
from oddrows.tables.time_spelling import DAY, OrderEvidence, TimeKind, Times
from oddrows.tables.times import (
    LaidOutTexts,
    Status,
    by_shape,
    clock_seconds,
    day_numbers,
    kind_of,
    offsets_of,
    read_times,
    time_texts,
)

_STORED = {
    TimeKind.DATE: "%Y-%m-%d%t",
    TimeKind.MOMENT: "%Y-%m-%d %H:%M:%S%f",
    TimeKind.TIME_OF_DAY: "%H:%M:%S%f",
    TimeKind.DURATION: "%H:%M:%S%f",
}
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
# With more, they are version numbers, school years, or months in a language that is not known.
_MOST_IMPOSSIBLE = 0.15
# One order must have this many times the other's values to settle those that fit both.
_CLEAR_LEAD = 4
# So many dates show that the numbers among them are counts of days.
_FEWEST_DATES = 4
_FEWEST_PAST_A_DAY, _SHARE_PAST_A_DAY = 3, 0.02


def survey_times(column: Column, known: Times | None = None) -> Times | None:
    """None if it is mostly something else. `known` is a model's, for what the values leave open."""
    stored = [part for part in column.parts if kind_of(part.type)]
    if 2 * sum(map(len, stored)) > len(column):
        times: Times | None = _of_stored(stored)
    else:
        texts = column_texts(column)
        times = _of_texts(texts, known)
        if times and not known and not _is_readable(texts, times):
            return None
    if known and (times is None or times.is_dated != known.is_dated):
        return known
    if times:
        _give_notice(column.name, times, known)
    return times


def guess_times(texts: pa.Array) -> Times | None:
    """The spelling of a few texts, with no notice of doubts. None if they are something else."""
    times = _of_texts(texts, None)
    return times if times and _is_readable(texts, times) else None


def are_mostly_days(values: Floats) -> bool:
    """Written as 20240131, but for a few slips and for placeholders."""
    if not np.fmax.reduce(values) >= 1900_01_01:
        return False
    values = values[(values > 0) & (values != 9999_12_31)]
    if len(values) < 10 or values.min() == values.max():
        return False
    return bool(read_as_days(values).mean() >= 0.95)


def read_as_days(values: Floats) -> Flags:
    """Which of them could be a day that is written as 20240131."""
    fits = (values >= 1900_01_01) & (values <= 2100_12_31)
    if fits.any():
        month, day = np.divmod(values % 10_000, 100)
        fits &= np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
    return fits


def day_counts(texts: pa.Array, middle: float, span: float) -> Floats:
    """In seconds, each text that is a spreadsheet's count of days near some dates, and else NaN."""
    import pyarrow.compute as pc

    counts = pc.if_else(pc.match_substring_regex(texts, DAY_COUNT), texts, None)
    seconds = np.round(as_floats(counts) * DAY) + SPREADSHEET_EPOCH
    return np.where(np.abs(seconds - middle) <= span + 366 * DAY, seconds, np.nan)


def column_texts(column: Column) -> pa.Array:
    return pa.chunked_array(map(time_texts, column.parts), pa.string()).combine_chunks()


def _of_stored(parts: list[pa.Array]) -> Times:
    kind = kind_of(parts[0].type)
    assert kind is not None
    zone = "Z" if getattr(parts[0].type, "tz", None) else ""
    times = Times(kind, _STORED[kind] + zone)
    if times.spelling == _STORED[TimeKind.MOMENT] and not any(
        (read_times(part, times)[0] % DAY > 0).any() for part in parts
    ):
        return Times(TimeKind.DATE, _STORED[TimeKind.DATE])
    return times


def _of_texts(texts: pa.Array, known: Times | None) -> Times | None:
    found, language = _laid_out(texts, known.language if known else "en")
    found = [one for one in found if not known or ("Y" in one.numbers) == known.is_dated]
    if not found:
        return None
    usual = _commonest(_commonest(found, "form"), "style")
    # May is spelled the same in full and in short.
    full, short, *_ = calendar(language)
    alike = [at + 1 for at, name in enumerate(full) if name == short[at]]
    telling = [one for one in usual if one.layout.month not in alike]
    main = _commonest(telling or usual, "spelling")[0]
    layout, spelling = main.layout, main.layout.spelling
    for part, letters in zip("dmabHM", ["d", "m", "1", "2", "HI", "M"], strict=True):
        if _is_unpadded(usual, part):
            spelling = re.sub(f"%([{letters}])", r"%-\1", spelling, count=1)
    times = Times(_kind(main, found, known), spelling, language=language)
    if "zh" in layout.spans:
        offsets, counts = np.unique(
            np.concatenate(list(map(offsets_of, usual))), return_counts=True
        )
        times = _with_offset(times, int(offsets[counts.argmax()]), main)
    if layout.mark:
        times = _with_order(times, [one for one in found if one.layout.mark == layout.mark], known)
    if layout.width("Y") == 2 and not (known and "%y" in known.spelling):
        years = [one.numbers["a" if times.order == "ymd" else "Y"] for one in usual]
        return replace(times, first_year=_first_year(np.concatenate(years)))
    return replace(times, first_year=known.first_year) if known else times


def _laid_out(texts: pa.Array, language: str) -> tuple[list[LaidOutTexts], str]:
    """With the language of their months, which is the given one unless they show another."""
    found = [one for _, one in by_shape(texts, language) if isinstance(one, LaidOutTexts)]
    words = Counter[str]()
    for one in (one for one in found if one.layout.word):
        words[one.layout.word.lower()] += len(one.rows)
    if any(one.layout.month < 0 for one in found):
        shown = language_of_months(words)
        if shown not in ("en", language):
            return _laid_out(texts, shown)
    return found, language


def _commonest(found: list[LaidOutTexts], trait: str) -> list[LaidOutTexts]:
    counts = Counter[str]()
    for one in found:
        counts[getattr(one.layout, trait)] += len(one.rows)
    best = max(sorted(counts), key=counts.__getitem__)
    return [one for one in found if getattr(one.layout, trait) == best]


def _is_unpadded(found: list[LaidOutTexts], part: str) -> bool:
    small = [(one, int(np.sum(one.numbers[part] < 10))) for one in found if part in one.numbers]
    return sum(count if one.layout.width(part) == 1 else -count for one, count in small) > 0


def _kind(main: LaidOutTexts, found: list[LaidOutTexts], known: Times | None) -> TimeKind:
    if "Y" in main.numbers:
        return TimeKind.MOMENT if "H" in main.numbers else TimeKind.DATE
    if main.layout.half or "zh" in main.numbers:
        return TimeKind.TIME_OF_DAY
    if known:
        return known.kind
    clocks = [clock_seconds(one, True) for one in found if "Y" not in one.numbers]
    seconds = np.concatenate([own[exists] for own, exists in clocks])
    past = seconds[(seconds > DAY) | (seconds < 0)]
    is_long = len(np.unique(past)) >= _FEWEST_PAST_A_DAY
    is_long |= len(past) > _SHARE_PAST_A_DAY * len(seconds)
    return TimeKind.DURATION if is_long or main.layout.family == "span" else TimeKind.TIME_OF_DAY


def _with_offset(times: Times, offset: int, main: LaidOutTexts) -> Times:
    (hours, minutes), spans = divmod(abs(offset) // 60, 60), main.layout.spans
    zone = f"{'-' if offset < 0 else '+'}{hours:02}"
    if "zm" in spans or minutes:
        colon = ":" if "zm" not in spans or spans["zm"][0] > spans["zh"][1] else ""
        zone += f"{colon}{minutes:02}"
    return replace(times, spelling=times.spelling.replace("%z", zone), offset=offset)


def _with_order(times: Times, found: list[LaidOutTexts], known: Times | None) -> Times:
    day_first = month_first = both = 0
    for one in found:
        (days, fits), (swapped, fits_swapped) = (day_numbers(one, x, 1950) for x in ("dmy", "mdy"))
        day_first += int(np.sum(fits & ~fits_swapped))
        month_first += int(np.sum(fits_swapped & ~fits))
        both += int(np.sum(fits & fits_swapped & (days != swapped)))
    fewer, more = sorted([day_first, month_first])
    # By custom, slashes put the month first and other marks the day.
    order = known.order if known and known.order else "mdy" if "/" in times.spelling else "dmy"
    if _may_start_with_year(found) or (order == "ymd" and "%y" in times.spelling):
        order, evidence = "ymd", OrderEvidence.NONE
    elif more:
        order = order if fewer == more else "dmy" if day_first > month_first else "mdy"
        evidence = OrderEvidence.SETTLED if more >= _CLEAR_LEAD * fewer else OrderEvidence.MIXED
    elif known and known.evidence == OrderEvidence.SETTLED:
        evidence = OrderEvidence.SETTLED
    else:
        evidence = OrderEvidence.NONE if both else OrderEvidence.NEEDLESS
    first, second = order[0], order[1]
    spelling = times.spelling.replace("%y", "%d") if order == "ymd" else times.spelling
    for old, new in ("1", first), ("2", second):
        # The first is the date's. A later one would give the places of a fraction.
        old = f"%-{old}" if f"%-{old}" in spelling else f"%{old}"
        spelling = spelling.replace(old, old[:-1] + new, 1)
    return replace(times, spelling=spelling, order=order, evidence=evidence)


def _may_start_with_year(found: list[LaidOutTexts]) -> bool:
    """As in 24-01-31, whose last numbers run through the days of a month."""
    short = [one for one in found if one.layout.width("Y") == one.layout.width("a") == 2]
    if len(short) < len(found):
        return False
    first, middle, last = (np.concatenate([one.numbers[x] for one in short]) for x in "abY")
    fits = np.mean((middle <= 12) & (last >= 1) & (last <= 31)) > 0.98
    return bool(fits and last.max() >= 28 and len(np.unique(last)) > max(len(np.unique(first)), 12))


def _first_year(years: Ints) -> int:
    """The century turns where the column has no years, and its middle is from 1950 to 2049."""
    present = np.unique(years)
    gaps = np.diff(present, append=present[0] + 100)
    start = int(present[gaps.argmax()] + (gaps.max() + 1) // 2)
    middle = int(np.median((years - start) % 100))
    return 1950 + (start + middle - 1950) % 100 - middle


def _is_readable(texts: pa.Array, times: Times) -> bool:
    import pyarrow.compute as pc

    seconds, statuses = read_times(texts, times)
    impossible = texts.take(np.flatnonzero(statuses == Status.IMPOSSIBLE))
    zeros = len(impossible) - (pc.sum(pc.match_substring_regex(impossible, "[1-9]")).as_py() or 0)
    counts = np.bincount(statuses, minlength=len(Status))
    read = counts[Status.PLAIN : Status.IMPOSSIBLE].sum()
    present = len(texts) - counts[Status.BLANK] - zeros
    if times.is_dated and 2 * read <= present and len(dates := ordered(seconds)) >= _FEWEST_DATES:
        counted = day_counts(texts, dates[len(dates) // 2], dates[-1] - dates[0])
        read += np.count_nonzero(~np.isnan(counted))
    return bool(
        2 * read > present and len(impossible) - zeros <= max(_MOST_IMPOSSIBLE * present, 1)
    )


def _give_notice(name: str, times: Times, known: Times | None) -> None:
    if times.is_guess:
        cause = "no value shows the order of day and month"
        if times.evidence == OrderEvidence.MIXED:
            cause = "some values have the day first and some the month"
        notify(
            f"column {name!r}: {cause}; it is read with the {_ORDERS[times.order]}, and no finding "
            "rests on that"
        )
    elif (
        known
        and known.evidence == times.evidence == OrderEvidence.SETTLED
        and known.order != times.order
    ):
        notify(
            f"column {name!r} has the {_ORDERS[times.order]}, and had the "
            f"{_ORDERS[known.order]} for the model"
        )
