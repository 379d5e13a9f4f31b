"""Count what each column holds, in one pass and in memory that does not grow with the table."""

import heapq
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from oddrows.knowledge.error_values import ERROR_VALUE
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.hashing import mixed
from oddrows.runtime.messages import collect_notices
from oddrows.tables.arrow import flags_of
from oddrows.tables.batch import Batch, Text, folded
from oddrows.tables.digests import cell_digests, is_exact
from oddrows.tables.input import Input
from oddrows.tables.loading import parse_batch
from oddrows.tables.schema import Field, Role, Schema, Type
from oddrows.tables.source import Source
from oddrows.tables.store import Store
from oddrows.tables.survey import read_source

KEY_ROLES = Role.ID, Role.CODE, Role.TEXT
LEVEL_ROLES = Role.CATEGORY, Role.CODE, Role.GROUP

_MOST_LEVELS, _MOST_COMMON, _SKETCHED = 1024, 16, 1 << 14
# One value of many rows would outweigh a sketch's others if it happened to be drawn.
_MOST_COPIES = 10
_RUN_ROWS = 5
#: Rows that follow each other, by which a table shows what its slices can be like.
WINDOW = 50


@dataclass
class Sketch:
    """The lowest hashes, with their rows: a fair draw of the values, whatever their order."""

    digests: Ints = field(default_factory=lambda: np.empty(0, np.uint64))
    counts: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    rows: int = 0

    @classmethod
    def of(cls, digests: Ints) -> "Sketch":
        values, counts = np.unique(digests, return_counts=True)
        return cls(values[:_SKETCHED].copy(), counts[:_SKETCHED].copy(), len(digests))

    def __add__(self, other: "Sketch") -> "Sketch":
        values, places = np.unique(np.append(self.digests, other.digests), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, other.counts)).astype(np.int64)
        return Sketch(values[:_SKETCHED], counts[:_SKETCHED], self.rows + other.rows)

    @property
    def repeats(self) -> int:
        """The rows whose value another row had first. It is exact unless values were let go."""
        if self.counts.sum() == self.rows:
            return self.rows - len(self.counts)
        drawn = int(self.counts.clip(max=_MOST_COPIES).sum())
        return round(self.rows * (1 - len(self.counts) / drawn))


@dataclass
class ColumnTally:
    blank: int = 0
    junk: int = 0
    filled: int = 0
    common: Counter[float | str] = field(default_factory=Counter)  # the commonest values' rows
    sketch: Sketch = field(default_factory=Sketch)
    steps: int = 0  # from a value to the next
    changes: int = 0
    falls: int = 0
    least: float = np.inf
    #: The most rows of one window that have no value, and that have the same value.
    lacking: int = 0
    alike: int = 0
    #: The least and the greatest median of a few rows that follow each other.
    low: float = np.inf
    high: float = -np.inf

    def add(self, other: "ColumnTally") -> None:
        self.blank += other.blank
        self.junk += other.junk
        self.filled += other.filled
        self.common = _commonest(self.common + other.common, _MOST_LEVELS)
        self.sketch += other.sketch
        self.steps += other.steps
        self.changes += other.changes
        self.falls += other.falls
        self.least = min(self.least, other.least)
        self.lacking, self.alike = max(self.lacking, other.lacking), max(self.alike, other.alike)
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)

    def levels(self) -> Counter[str]:
        counts = Counter[str]()
        for value, count in self.common.items():
            counts[spelled(value)] += count
        return counts

    @property
    def commonest(self) -> tuple[float | str, int]:
        return next(iter(_commonest(self.common, 1).items()), ("", 0))

    @property
    def repeats(self) -> int:
        if not self.sketch.rows:
            return 0
        seen = self.common.total() - len(self.common) if self.sketch.rows == self.filled else 0
        return max(self.sketch.repeats, seen)


@dataclass
class LoadTally:
    columns: dict[str, ColumnTally] = field(default_factory=dict)
    whole_rows: Sketch = field(default_factory=Sketch)
    digest: int = 0  # of its rows in any order, as a signed 64-bit number

    @property
    def rows(self) -> int:
        return self.whole_rows.rows

    def add(self, other: "LoadTally") -> None:
        self.whole_rows += other.whole_rows
        self.digest = (self.digest + other.digest + 2**63) % 2**64 - 2**63
        for name, one in other.columns.items():
            self.columns.setdefault(name, ColumnTally()).add(one)


def tally_all(table: Store, source: Input) -> LoadTally:
    """Of every column that the user did not leave out. The store may hold only some of them."""
    if all(one.is_held for one in _wanted(table)):
        return tally_held(table)
    return tally_sources(table, source, range(len(source.sources)))


def tally_sources(table: Store, source: Input, origins: range) -> LoadTally:
    """It reads some of the input's sources again."""
    points, total = (".",) * len(source.sources), LoadTally()
    fields = tuple(replace(one, is_read=True, marks=one.marks or points) for one in _wanted(table))
    for origin in origins:
        task = partial(_of_source, source.names, Schema(fields), origin, source.orders[origin])
        parts = source.sources[origin].parts()
        table.context.workers.each("Profiling", task, parts, lambda _, own: total.add(own))
    return total


def tally_held(table: Store) -> LoadTally:
    total = LoadTally()
    task = partial(tally_batch, held_fields(table))
    table.each("Profiling", task, lambda _, own: total.add(own))
    return total


def held_fields(table: Store) -> list[Field]:
    return [one for one in _wanted(table) if one.is_held]


def _wanted(table: Store) -> list[Field]:
    return [one for one in table.schema if one.place >= 0 and one.is_data and not one.withheld]


def _of_source(
    names: list[str], schema: Schema, origin: int, order: list[int], part: Source
) -> LoadTally:
    total = LoadTally()
    with collect_notices():  # the first reading gave them
        for rows in read_source(part, order):
            room = np.empty((len(rows), len(schema.measurements)))
            total.add(tally_batch(list(schema), parse_batch([rows], names, origin, schema, room)))
    return total


def tally_batch(fields: list[Field], batch: Batch, _: int = 0) -> LoadTally:
    columns, wholes = {}, np.zeros(len(batch), np.uint64)
    for one in fields:
        wholes += (digests := cell_digests(batch, one.name))
        most = _MOST_LEVELS if one.role in LEVEL_ROLES else _MOST_COMMON
        if one.type == Type.TEXT:
            own, is_filled = _of_text(one, batch.text(one.name), most)
        else:
            own, is_filled = _of_numbers(batch.numbers(one.name), batch.texts.get(one.name), most)
        if one.role in KEY_ROLES:
            own.sketch = Sketch.of(digests[is_filled & is_exact(batch, [one.name])])
        digests = digests[is_filled]
        own.lacking = int(np.bincount(np.flatnonzero(~is_filled) // WINDOW).max(initial=0))
        own.alike = _most_alike(digests)
        own.filled, own.blank = len(digests), len(batch) - len(digests) - own.junk
        own.steps = max(len(digests) - 1, 0)
        own.changes = int(np.count_nonzero(digests[1:] != digests[:-1]))
        columns[one.name] = own
    # Unmixed, the sum would be the same for any exchange of cells between rows.
    return LoadTally(columns, Sketch.of(wholes), int(mixed(wholes).view(np.int64).sum()))


def _most_alike(digests: Ints) -> int:
    windows = np.sort(digests[: len(digests) // WINDOW * WINDOW].reshape(-1, WINDOW))
    is_first = np.ones(windows.shape, bool)
    is_first[:, 1:] = windows[:, 1:] != windows[:, :-1]
    return int(np.diff(np.flatnonzero(is_first), append=is_first.size).max(initial=0))


def _of_numbers(numbers: Floats, texts: Text | None, most: int) -> tuple[ColumnTally, Flags]:
    own, is_filled = ColumnTally(), ~np.isnan(numbers)
    if texts is not None:
        own.junk = int(np.count_nonzero(~texts.is_blank[texts.codes[~is_filled]]))
    numbers = numbers[is_filled] + 0.0
    values, counts = np.unique(numbers, return_counts=True)
    top = _highest(counts, most)
    own.common = Counter(dict(zip(values[top].tolist(), counts[top].tolist(), strict=True)))
    own.falls = int(np.count_nonzero(numbers[1:] < numbers[:-1]))
    own.least = float(values.min(initial=np.inf))
    runs = numbers[len(numbers) % _RUN_ROWS :].reshape(-1, _RUN_ROWS)
    medians = np.sort(runs)[:, _RUN_ROWS // 2]
    own.low, own.high = float(medians.min(initial=np.inf)), float(medians.max(initial=-np.inf))
    return own, is_filled


def _of_text(column: Field, text: Text, most: int) -> tuple[ColumnTally, Flags]:
    import pyarrow.compute as pc

    is_blank = text.is_blank
    if is_blank.any() and not is_blank.all():
        # Among codes of two capitals, NA is one too, and to lose it is a known accident.
        is_code = flags_of(pc.match_substring_regex(text.distinct, "^[A-Z]{2}$"))
        is_blank = is_blank & ~(is_code & (is_code[~is_blank].mean() > 0.9))
    # A method that takes no dates leaves them as text, and every date has such a digit.
    junk = r"^[^1-9]*$" if column.role == Role.DATE else ERROR_VALUE
    is_junk = flags_of(pc.match_substring_regex(text.distinct, junk)) & ~is_blank
    counts, is_value = text.counts(), ~is_blank & ~is_junk
    own = ColumnTally(junk=int(counts[is_junk].sum()))
    top = _highest(counts * is_value, most)
    for word, count in zip(text.distinct.take(top).to_pylist(), counts[top].tolist(), strict=True):
        own.common[folded(word) if column.role in LEVEL_ROLES else word] += count
    return own, is_value[text.codes]


def _highest(counts: Ints, most: int) -> Ints:
    places = np.flatnonzero(counts)
    return places[np.argsort(-counts[places], kind="stable")[:most]]


def _commonest(counts: Counter[float | str], most: int) -> Counter[float | str]:
    """Ties go by value, since batches come in no fixed order."""
    if len(counts) <= most:
        return counts
    return Counter(dict(heapq.nsmallest(most, counts.items(), lambda one: (-one[1], one[0]))))


def spelled(value: float | str) -> str:
    """A value as a profile's levels and a findings file have it."""
    return value if isinstance(value, str) else f"{value:.15g}"
