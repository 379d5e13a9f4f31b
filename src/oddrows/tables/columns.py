"""Gather each column of the input, and find the numbers in it."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import InputError, listed
from oddrows.tables.arrow import (
    as_floats,
    as_text,
    decoded,
    flags_of,
    holds_numbers,
    holds_text,
)
from oddrows.tables.batch import Text
from oddrows.tables.input import Input
from oddrows.tables.numbers import Readings, is_missing, looks_numeric, read_numbers
from oddrows.tables.time_spelling import Times
from oddrows.tables.times import Status, read_times

Selection = str | int | Sequence[str | int] | None

_PROBED_VALUES = 300


class NoRows(InputError):
    """The input has its columns' names, and nothing under them."""


@dataclass
class Column:
    """A column is read as numbers if at least half of its values are."""

    name: str
    parts: list[pa.Array]
    origins: list[int]  # each part's source
    numbers: Floats | None = None  # NaN for a blank or for junk
    marks: Sequence[str] = ()  # the decimal mark in each source
    doubtful: str | None = None  # a value that either mark would fit, if nothing settles it
    junk_rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def read(self, marks: Sequence[str], numbers: Floats) -> None:
        """Fill in the numbers of a column that is already known to hold some."""
        _fill(self, _readings(self), marks, numbers)

    def read_times(self, times: Times) -> Floats:
        """As seconds. A cell in an unusual spelling is among the junk rows, to keep its text."""
        seconds, statuses = zip(*(read_times(part, times) for part in self.parts), strict=True)
        self.junk_rows = np.flatnonzero(np.concatenate(statuses) > Status.PLAIN)
        return np.concatenate(seconds)

    def probed(self) -> list[str]:
        """Some of its cells that are text."""
        texts = [part for part in self.parts if holds_text(part.type)]
        return [value for part in texts for value in probe(part, 600 // len(texts) + 1)]

    def text(self) -> Text:
        return Text.of([as_text(part) for part in self.parts])

    def junk(self) -> Text:
        """The cells that are no numbers. All others are "", which has the code 0."""
        found, first = [pa.array([""])], 0
        for part in self.parts:
            own = self.junk_rows[
                slice(*np.searchsorted(self.junk_rows, [first, first + len(part)]))
            ]
            found.append(as_text(part.take(own - first)))
            first += len(part)
        text, codes = Text.of(found), np.zeros(len(self), np.int32)
        codes[self.junk_rows] = text.codes[1:]
        return Text(codes, text.distinct)


def must_read_again(columns: list[Column], source: Input) -> bool:
    """Whether a file turned out to have decimal commas after its points were taken for granted."""
    with_commas = {n for column in columns for n, mark in enumerate(column.marks) if mark == ","}
    return sum(source.sources[number].leave_numbers_as_text() for number in with_commas) > 0


def split_columns(names: list[str], batches: Iterable[tuple[int, pa.Table]]) -> list[Column]:
    """Each batch comes with the number of its source."""
    columns = [Column(name, [], []) for name in names]
    for number, batch in batches:
        for column, values in zip(columns, batch.columns, strict=True):
            for part in filter(len, values.chunks):
                column.parts.append(decoded(part))
                column.origins.append(number)
    return columns


def interpret(columns: list[Column], source: Input) -> list[Column]:
    """Decide which columns hold numbers and by which decimal mark, and read those."""
    if not columns or not len(columns[0]):
        raise NoRows(f"too few rows: {source.sources[0].lack_of_rows()}")

    candidates = [column for column in columns if _is_mostly_numeric(column)]
    readings = list(map(_readings, candidates))
    # For each column and source, the lead of values that need a point over those that need a comma.
    leads = np.zeros((len(candidates), len(source.sources)))
    if any(readings):
        for lead, column, texts in zip(leads, candidates, readings, strict=True):
            np.add.at(lead, column.origins, _point_leads(column, texts))
    by_source = np.sign(leads).sum(axis=0)
    for lead, column, texts in zip(leads, candidates, readings, strict=True):
        marks = []
        for number in range(len(source.sources)):
            own = {place: one for place, one in texts.items() if column.origins[place] == number}
            side = lead[number] or by_source[number] or lead.sum() or by_source.sum()
            shown = "." if side > 0 else "," if side < 0 else None
            marks.append(
                source.options.decimal
                or shown
                or _customary_mark(column, own, source.sources[number].delimiter)
            )
        _fill(column, texts, marks, np.empty(len(column)))
    return columns


def _readings(column: Column) -> dict[int, Readings]:
    parts = enumerate(column.parts)
    return {place: read_numbers(as_text(part)) for place, part in parts if holds_text(part.type)}


def find_columns(names: list[str], selection: Selection) -> list[int]:
    """Resolve names in any case or 1-based positions, which any string may join with commas."""
    found = []
    for wanted in _one_by_one(names, selection):
        if (place := _place_of(names, wanted)) is None:
            raise InputError(f"no column {wanted!r}; the columns are {listed(names, 30)}")
        found.append(place)
    return list(dict.fromkeys(found))


def find_namesakes(names: list[str], selection: Selection) -> list[int]:
    """The later columns that had a selected name, before their position was added to it."""
    wanted = {one.casefold() for one in _one_by_one(names, selection)}
    return [
        place
        for place, name in enumerate(names)
        if (first := name.removesuffix(f".{place + 1}")) != name
        and first.casefold() in wanted
        and first in names[:place]
    ]


def _one_by_one(names: list[str], selection: Selection) -> Iterator[str]:
    if selection is None:
        return
    items = [selection] if isinstance(selection, str | int) else selection
    for item in items:
        text = str(item).strip()
        if _place_of(names, text) is None:  # a name may hold a comma
            yield from map(str.strip, text.split(","))
        else:
            yield text


def _place_of(names: list[str], wanted: str) -> int | None:
    if wanted in names:
        return names.index(wanted)
    folded = [name.casefold() for name in names]
    if folded.count(wanted.casefold()) == 1:
        return folded.index(wanted.casefold())
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    return None


def probe(part: pa.Array, count: int) -> list[str]:
    """Some of the values that are there: one from each stretch, at a place that has no rhythm."""
    values = part.take(_probed_rows(len(part), count)).to_pylist()
    return [value for value in map(str.strip, filter(None, values)) if not is_missing(value)]


@lru_cache(maxsize=64)
def _probed_rows(length: int, count: int) -> pa.Array:
    step, draw = length // count + 1, random.Random(0).randrange
    rows = [min(row + draw(step), length - 1) for row in range(0, length, step)]
    return pa.array(rows, pa.int64())


def _is_mostly_numeric(column: Column) -> bool:
    """A look at a few values spares columns of text from being parsed."""
    lead, count = 0.0, _PROBED_VALUES // len(column.parts) + 10
    for part in column.parts:
        if holds_text(part.type):
            seen = Counter(probe(part, count)).items()
            balance = sum(rows if looks_numeric(value) else -rows for value, rows in seen)
            lead += balance * (len(part) // count + 1) + 1e-9 * abs(balance)
        elif not pa.types.is_null(part.type):
            lead += (len(part) - part.null_count + 1e-9) * (1 if holds_numbers(part.type) else -1)
    return lead >= 0


def _point_leads(column: Column, texts: dict[int, Readings]) -> list[int]:
    leads = [0] * len(column.parts)
    for place, part in enumerate(column.parts):
        if place in texts:
            point, comma = texts[place].votes()
            leads[place] = point - comma
        elif pa.types.is_floating(part.type):
            numbers = as_floats(part)
            # 7.804 may have been meant as 7804, and so is no evidence.
            with np.errstate(all="ignore"):
                is_doubtful = (np.round(numbers, 3) == numbers) & (np.abs(numbers) >= 1)
                is_doubtful &= (np.round(numbers, 2) != numbers) & (np.abs(numbers) < 1000)
            fractions = int(((np.trunc(numbers) != numbers) & np.isfinite(numbers)).sum())
            leads[place] = fractions if 2 * int(is_doubtful.sum()) < fractions else 0
    return leads


def _customary_mark(column: Column, texts: dict[int, Readings], delimiter: str | None) -> str:
    """No value settles it. Custom does, unless the file's delimiter points the other way."""
    for place, readings in texts.items():
        for row in np.flatnonzero(readings.doubtful())[:1].tolist():
            value = column.parts[place][row].as_py().strip()
            if delimiter == ";" or ("," in value and delimiter not in (",", None)):
                column.doubtful = value
    return "."


def _fill(
    column: Column, texts: dict[int, Readings], marks: Sequence[str], numbers: Floats
) -> None:
    junk, first = [column.junk_rows], 0
    for place, part in enumerate(column.parts):
        out = numbers[first : first + len(part)]
        if place in texts:
            has_point = marks[column.origins[place]] == "."
            out[:] = texts[place].with_point if has_point else texts[place].with_comma
            wrong = ~np.isfinite(out) & ~texts[place].is_blank
        elif holds_numbers(part.type):
            out[:] = own = as_floats(part)
            wrong = np.isinf(own)
        else:
            out[:] = np.nan
            wrong = flags_of(part.is_valid())
        if wrong.any():
            out[wrong] = np.nan
            junk.append(first + np.flatnonzero(wrong))
        first += len(part)
    column.numbers, column.marks, column.junk_rows = numbers, marks, np.concatenate(junk)
