"""Some rows of a table, parsed by its schema."""

import math
import unicodedata
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from itertools import pairwise, starmap
from typing import Any, Self, TypeVar, cast

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.hashing import mixed, text_digests
from oddrows.tables.ends import Ends
from oddrows.tables.numbers import are_missing
from oddrows.tables.schema import Role, Schema
from oddrows.tables.time_spelling import Times

Fact = TypeVar("Fact")


def _shared(find: Callable[["Text"], Fact]) -> Callable[["Text"], Fact]:
    @wraps(find)
    def fact(text: "Text") -> Fact:
        if find.__name__ not in text._known:
            text._known[find.__name__] = find(text)
        return cast(Fact, text._known[find.__name__])

    return fact


@dataclass(frozen=True)
class Text:
    """A column of text as its distinct values, and each row's place among them. A null is ""."""

    codes: Ints
    distinct: pa.Array
    #: What is known of the distinct values. Columns that have the same ones share it.
    _known: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, parts: Sequence[pa.Array]) -> Self:
        texts = pa.chunked_array(parts, pa.string())
        encoded = (texts.fill_null("") if texts.null_count else texts).dictionary_encode()
        if not len(encoded):
            return cls(np.empty(0, np.int32), pa.nulls(0, pa.string()))
        codes: Ints = np.concatenate([np.from_dlpack(chunk.indices) for chunk in encoded.chunks])
        return cls(codes, encoded.chunks[-1].dictionary)

    @classmethod
    def joined(cls, parts: Sequence["Text"]) -> Self:
        merged = cls.of([part.distinct for part in parts])
        starts = np.cumsum([0, *(len(part.distinct) for part in parts)])
        codes = [
            merged.codes[part.codes + start] for part, start in zip(parts, starts, strict=False)
        ]
        return cls(np.concatenate(codes), merged.distinct)

    @property
    @_shared
    def words(self) -> list[str]:
        return list(self.distinct.to_pylist())

    @property
    @_shared
    def folded_words(self) -> list[str]:
        return list(map(folded, self.words))

    @property
    @_shared
    def is_blank(self) -> Flags:
        """Whether each distinct value stands for none."""
        return are_missing(self.distinct)

    @property
    @_shared
    def digests(self) -> Ints:
        """Of the distinct values."""
        return text_digests(self.distinct)

    @property
    @_shared
    def folded_digests(self) -> Ints:
        return text_digests(pa.array(self.folded_words, pa.string()))

    def at(self, row: int) -> str:
        return str(self.distinct[self.codes[row]].as_py())

    def counts(self) -> Ints:
        """The rows of each distinct value."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    def replaced(self, rows: Ints, values: Sequence[str]) -> "Text":
        """With these rows holding these values, or the one value."""
        merged, codes = Text.of([self.distinct, pa.array(values, pa.string())]), self.codes.copy()
        codes[rows] = merged.codes[len(self.distinct) :]
        return Text(codes, merged.distinct)

    def take(self, rows: Ints | slice) -> "Text":
        codes = self.codes[rows]
        if len(codes) and len(self.distinct) == 1:
            return Text(codes.astype(np.int32), self.distinct, self._known)
        if 8 * len(codes) < len(self.distinct):
            kept, codes = np.unique(codes, return_inverse=True)
        else:
            is_kept = np.zeros(len(self.distinct), bool)
            is_kept[codes] = True
            if is_kept.all():
                return Text(codes.astype(np.int32), self.distinct, self._known)
            kept, codes = np.flatnonzero(is_kept), (np.cumsum(is_kept) - 1)[codes]
        return Text(codes.astype(np.int32), self.distinct.take(kept))

    def labels(self) -> tuple[list[str], Ints]:
        """The distinct values, folded and in order, and each row's place among them."""
        labels = sorted(set(self.folded_words))
        return labels, self.coded(labels)

    def coded(self, levels: Sequence[str]) -> Ints:
        """Each row's place among these folded values, or -1."""
        place = {label: number for number, label in enumerate(levels)}
        return np.array([place.get(one, -1) for one in self.folded_words], np.int32)[self.codes]


def folded(label: str) -> str:
    """Case, stray spaces and Unicode's several spellings of a letter do not make a new value."""
    return unicodedata.normalize("NFKC", label).strip().casefold()


@dataclass(frozen=True)
class Batch:
    """Some rows of a table. A blank number is NaN. So is junk, whose text is then in `texts`.

    Dates and times are numbers of seconds. One in an unusual spelling has its text there too.

    Methods
    -------
    numbers(name)
        A numeric column as a NumPy array, which must not be changed.
    text(name)
        A column of text. `words` lists its distinct values, and `codes` has each row's place there.
    holds_numbers(name)
        Whether a column is numeric.
    cell(name, row)
        One number or text, or None for a blank.

    Examples
    --------
    >>> import numpy as np, oddrows
    >>> table = oddrows.Store.of_matrix(np.array([[1.0, 2.0], [3.0, 4.0]]))
    >>> table.take(np.array([1])).numbers("c2")
    array([4.])
    """

    places: dict[str, int]  # of the measurements in `values`
    values: Floats  # a row for each row
    others: dict[str, Floats] = field(default_factory=dict)  # the other numeric columns
    texts: dict[str, Text] = field(default_factory=dict)
    times: dict[str, Times] = field(default_factory=dict)  # how some of `others` are spelled
    #: Columns that were set aside as a whole. They are blank, and nothing is to be said of them.
    aside: frozenset[str] = frozenset()
    #: The very cells of those columns of numbers or dates whose spelling a declared rule needs.
    written: dict[str, Text] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        if len(parts) == 1:
            return parts[0]
        others = {
            name: np.concatenate([part.others[name] for part in parts]) for name in parts[0].others
        }
        texts = {
            name: Text.joined([part.text(name) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.texts)
        }
        values = np.concatenate([part.values for part in parts])
        written = {
            name: Text.joined([part.written[name] for part in parts]) for name in parts[0].written
        }
        return replace(parts[0], values=values, others=others, texts=texts, written=written)

    @cached_property
    def ends(self) -> Ends:
        """Of the measurements."""
        return Ends.of(self.values)

    def holds_numbers(self, name: str) -> bool:
        return name in self.places or name in self.others

    def numbers(self, name: str) -> Floats:
        return self.values[:, self.places[name]] if name in self.places else self.others[name]

    def text(self, name: str) -> Text:
        return self.texts.get(name) or Text(np.zeros(len(self), np.int32), pa.array([""]))

    def cell(self, name: str, row: int) -> float | str | None:
        """The number, or else the text. None is a blank. A date or a time is text."""
        if self.holds_numbers(name) and not math.isnan(number := float(self.numbers(name)[row])):
            if name not in self.times:
                return number
            return (name in self.texts and self.texts[name].at(row)) or self.spell(name, number)
        return (self.texts[name].at(row) or None) if name in self.texts else None

    def spell(self, name: str, seconds: float) -> str:
        """A date, a time or a duration as its column would write it."""
        return self.times[name].spell(seconds)

    def codes(self, schema: Schema) -> Ints:
        """A column for each category, with each row's place among its levels, or -1."""
        names = schema.named(Role.CATEGORY)
        codes = np.empty((len(self), len(names)), np.int32)
        for place, name in enumerate(names):
            codes[:, place] = self.text(name).coded(schema[name].levels)
        return codes

    def take(self, rows: Ints | slice) -> "Batch":
        others = {name: numbers[rows] for name, numbers in self.others.items()}
        texts = {name: text.take(rows) for name, text in self.texts.items()}
        written = {name: text.take(rows) for name, text in self.written.items()}
        return replace(self, values=self.values[rows], others=others, texts=texts, written=written)

    def without(self, cells: Mapping[str, Ints]) -> "Batch":
        """With these rows of each named column blank."""
        if not cells:
            return self
        values = self.values.copy("K") if self.places.keys() & cells else self.values
        others, texts, written = dict(self.others), dict(self.texts), dict(self.written)
        batch = replace(self, values=values, others=others, texts=texts, written=written)
        for name, rows in cells.items():
            if name in self.others:
                batch.others[name] = self.others[name].copy()
            if self.holds_numbers(name):
                batch.numbers(name)[rows] = np.nan
            for own in texts, written:
                if name in own:
                    own[name] = own[name].replaced(rows, [""])
        return batch

    def digests(self) -> Ints:
        """A hash of each row's cells beyond its measurements, as a matrix of one column."""
        digests = np.zeros(len(self), np.uint64)
        for name in sorted(self.others.keys() | self.texts.keys()):
            salt = np.uint64(zlib.crc32(name.encode()) * 2 + 1)
            if name in self.others:
                digests += (
                    mixed(np.nan_to_num(self.others[name] + 0.0, nan=1e300).view(np.uint64)) * salt
                )
            if name in self.texts:
                digests += (self.texts[name].digests * salt)[self.texts[name].codes]
        return digests.view(np.int64)[:, None]

    def groups(self, names: Sequence[str]) -> dict[tuple[str, ...], Ints]:
        """The rows of each combination of these columns' labels, in order."""
        if not names:
            return {(): np.arange(len(self))}
        labels, codes = zip(*(self.text(name).labels() for name in names), strict=True)
        order = np.lexsort(
            [own.astype(np.min_scalar_type(own.max(initial=0))) for own in codes[::-1]]
        )
        ordered = np.array(codes)[:, order]
        firsts = np.flatnonzero(np.diff(ordered, prepend=-1).any(axis=0))
        keys = (
            map(own.__getitem__, at.tolist())
            for own, at in zip(labels, ordered[:, firsts], strict=True)
        )
        spans = starmap(slice, pairwise([*firsts.tolist(), len(order)]))
        return dict(zip(zip(*keys, strict=True), map(order.__getitem__, spans), strict=True))
