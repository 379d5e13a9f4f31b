"""Read dates, times and durations as seconds."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.arrow import (
    as_floats,
    as_text,
    holds_numbers,
    joined_bytes,
    masked,
)
from oddrows.tables.numbers import is_missing
from oddrows.tables.time_layouts import NINES, Layout, layout_of, layout_of_text
from oddrows.tables.time_spelling import DAY, TimeKind, Times

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_GLANCED_ROWS = 4096


class Status(IntEnum):
    """Those up to OTHER_FORM have a value, and those from VARIANT on keep their text."""

    BLANK = 0
    PLAIN = 1
    VARIANT = 2  # it differs in a small way, as a midnight without its clock does
    OTHER_FORM = 3
    AMBIGUOUS = 4  # in another form, which has two readings
    OTHER_ORDER = 5  # it fits only with day and month swapped
    IMPOSSIBLE = 6
    PARTIAL = 7  # a month or a year alone
    OTHER_KIND = 8
    JUNK = 9


class LaidOutTexts(NamedTuple):
    """The texts of one layout."""

    layout: Layout
    rows: Ints
    numbers: dict[str, Ints]  # for each of the layout's spans


def read_times(part: pa.Array, times: Times) -> tuple[Floats, Ints]:
    """Each cell's seconds or NaN, and its status."""
    if (kind := kind_of(part.type)) is not None:
        seconds = _stored_seconds(part)
        if (kind in (TimeKind.DATE, TimeKind.MOMENT)) == times.is_dated:
            return seconds, np.where(np.isnan(seconds), Status.BLANK, Status.PLAIN)
    texts = time_texts(part)
    if 2 * len(texts[:_GLANCED_ROWS].unique()) > min(len(texts), _GLANCED_ROWS):
        return _read_texts(texts, times)
    coded = texts.dictionary_encode()  # days come again, and each is read once
    seconds, statuses = _read_texts(coded.dictionary, times)
    codes = np.asarray(np.from_dlpack(coded.indices), np.intp)
    return seconds.take(codes), statuses.take(codes)


def _read_texts(texts: pa.Array, times: Times) -> tuple[Floats, Ints]:
    seconds, statuses = np.full(len(texts), np.nan), np.full(len(texts), Status.BLANK, np.int8)
    main = layout_of_text(times.spell(0), times.language)
    for shape, shaped in by_shape(texts, times.language):
        if isinstance(shaped, LaidOutTexts):
            seconds[shaped.rows], statuses[shaped.rows] = _read(
                shaped, times, main or shaped.layout
            )
        elif not is_missing(shape) and shape != "NaT":
            is_year = times.is_dated and shape.strip() == "9999"
            statuses[shaped] = Status.PARTIAL if is_year else Status.JUNK
    seconds[statuses > Status.OTHER_FORM] = np.nan
    return seconds, statuses


def kind_of(kind: pa.DataType) -> TimeKind | None:
    for test, found in [
        (pa.types.is_date, TimeKind.DATE),
        (pa.types.is_timestamp, TimeKind.MOMENT),
        (pa.types.is_time, TimeKind.TIME_OF_DAY),
        (pa.types.is_duration, TimeKind.DURATION),
    ]:
        if test(kind):
            return found
    return None


def time_texts(part: pa.Array) -> pa.Array:
    if holds_numbers(part.type) and not pa.types.is_integer(part.type):
        part = part.cast(pa.float64())  # a blank makes floats of a column of 20240131
    return as_text(part).fill_null("")


def by_shape(texts: pa.Array, language: str) -> Iterator[tuple[str, LaidOutTexts | Ints]]:
    """Each shape with its numbers, or with its rows alone if it is no date or time."""
    if not len(texts):
        return
    starts, raw = joined_bytes(texts)
    shapes, digits = masked(starts, raw, NINES), np.frombuffer(raw, np.uint8)
    codes = np.from_dlpack(shapes.indices)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for shape, rows in zip(shapes.dictionary.to_pylist(), groups, strict=True):
        if (layout := layout_of(shape, language)) is None:
            yield shape, rows
            continue
        firsts, numbers = starts[rows].astype(np.intp), dict[str, Ints]()
        for name, (start, stop) in layout.spans.items():
            number = np.zeros(len(rows), np.int64)
            for place in range(start, stop):
                number *= 10
                number += digits[place:].take(firsts) & 15
            numbers[name] = number
        yield shape, LaidOutTexts(layout, rows, numbers)


def day_numbers(shaped: LaidOutTexts, order: str, first_year: int) -> tuple[Ints, Flags]:
    """Days since 1970, and which of them exist."""
    layout, rows, numbers = shaped
    year, ones = numbers["Y"], np.ones(len(rows), np.int64)
    month, day = numbers.get("m", ones * layout.month), numbers.get("d", ones)
    if "a" in numbers:
        month, day = (numbers[one] for one in ("ab" if order == "mdy" else "ba"))
        if order == "ymd" and layout.width("Y") == 2:
            year, day = day, year
    if layout.width("Y") == 2:
        year = first_year + (year - first_year) % 100
    months = (year - 1970) * 12 + month - 1
    # NumPy's calendar is slow, and is asked once for each month.
    calendar = np.arange(months.min(), months.max() + 2).astype("M8[M]").astype("M8[D]")
    firsts, months = calendar.astype(np.int64), months - months.min()
    days = firsts[months] + day - 1
    return days, (year > 0) & (month >= 1) & (month <= 12) & (day > 0) & (days < firsts[months + 1])


def clock_seconds(shaped: LaidOutTexts, is_duration: bool) -> tuple[Floats, Flags]:
    """Seconds since midnight in UTC, and which of them exist."""
    layout, rows, numbers = shaped
    zeros = np.zeros(len(rows), np.int64)
    hours, minutes, whole = (numbers.get(name, zeros) for name in "HMS")
    exists = ((minutes < 60) | ("H" not in numbers)) & (whole <= 60)  # with a leap second
    if layout.half:
        exists &= (hours <= 12) | ((layout.half == "p") & (hours < 24))
        hours = hours % 12 + (12 if layout.half == "p" else 0)
    seconds = hours * 3600 + minutes * 60 + whole + numbers.get("f", 0) / 10 ** layout.width("f")
    if not is_duration:
        exists &= (seconds < DAY + 1) & (layout.sign > 0)
    if "D" in numbers:  # only the days take the sign
        return layout.sign * numbers["D"] * DAY + seconds, exists
    return layout.sign * seconds - offsets_of(shaped), exists


def offsets_of(shaped: LaidOutTexts) -> Ints:
    zeros = np.zeros(len(shaped.rows), np.int64)
    hours, minutes = (shaped.numbers.get(name, zeros) for name in ("zh", "zm"))
    return shaped.layout.east * (hours * 3600 + minutes * 60)


def _read(shaped: LaidOutTexts, times: Times, main: Layout) -> tuple[Floats, Ints]:
    layout = shaped.layout
    seconds, exists = clock_seconds(shaped, times.kind == TimeKind.DURATION)
    status = Status.PLAIN if layout.style == main.style else Status.VARIANT
    statuses = np.full(len(seconds), status if layout.form == main.form else Status.OTHER_FORM)
    if ("Y" in layout.spans) != times.is_dated or (layout.half and times.kind == TimeKind.DURATION):
        return seconds, np.full(len(seconds), Status.OTHER_KIND)
    if times.is_dated:
        days, is_day = _days(shaped, times, main, statuses)
        seconds, exists = seconds + days * DAY, exists & is_day
        if layout.family == "month" and main.family == "day":
            statuses[:] = Status.PARTIAL
    elif times.kind == TimeKind.TIME_OF_DAY:
        if main.half and not layout.half and "H" in layout.spans:
            statuses[(shaped.numbers["H"] >= 1) & (shaped.numbers["H"] <= 12)] = Status.AMBIGUOUS
        if "zh" in layout.spans:
            seconds %= DAY
    statuses[~exists] = Status.IMPOSSIBLE
    return seconds, statuses


def _days(shaped: LaidOutTexts, times: Times, main: Layout, statuses: Ints) -> tuple[Ints, Flags]:
    """The statuses of those whose day and month are in doubt are set on the way."""
    order = times.order or "dmy"
    days, exists = day_numbers(shaped, order, times.first_year)
    if not shaped.layout.mark or order == "ymd":
        return days, exists
    swapped, fits = day_numbers(shaped, "mdy" if order == "dmy" else "dmy", times.first_year)
    if shaped.layout.mark == main.mark:
        statuses[fits & ~exists] = Status.OTHER_ORDER
    else:  # it came from elsewhere, so the column's order says nothing about it
        statuses[fits & exists & (days != swapped)] = Status.AMBIGUOUS
    return np.where(exists, days, swapped), exists | fits


def _stored_seconds(part: pa.Array) -> Floats:
    counts = part.view(pa.int32() if part.type.bit_width == 32 else pa.int64())
    seconds = as_floats(counts)
    if pa.types.is_date32(part.type):
        return seconds * DAY
    unit = _PER_SECOND[getattr(part.type, "unit", "ms")]
    # A float cannot hold a count of nanoseconds, and whole seconds must stay whole.
    whole, rest = np.divmod(np.from_dlpack(counts.fill_null(0)), unit)
    return np.where(np.isnan(seconds), np.nan, whole + rest / unit)
