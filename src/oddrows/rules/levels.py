"""The distinct cells of a column of any type, numbered."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.detectors.findings import Cell
from oddrows.runtime.arrays import Ints
from oddrows.runtime.hashing import mixed
from oddrows.tables.batch import Batch

UNKNOWN, BLANK = -1, -2


class Levels(NamedTuple):
    """The numbers are counted first, and then the words."""

    numbers: list[float]
    words: list[str]

    @classmethod
    def of(cls, batch: Batch, name: str) -> tuple[Self, Ints]:
        """With each row's code. They are in the order of their first rows."""
        codes, numbers, words = np.full(len(batch), BLANK, np.int32), [], []
        if batch.holds_numbers(name):
            is_number = ~np.isnan(values := batch.numbers(name))
            encoded = pa.array(values[is_number] + 0.0).dictionary_encode()
            codes[is_number] = np.from_dlpack(encoded.indices)
            numbers = encoded.dictionary.to_numpy().tolist()
        if text := batch.texts.get(name):
            used = pa.array(text.codes).unique().to_numpy()
            used, known = used[~text.is_blank[used]], np.full(len(text.distinct), BLANK, np.int32)
            known[used] = len(numbers) + np.arange(len(used))
            words = list(map(text.words.__getitem__, used.tolist()))
            codes = np.where(codes == BLANK, known.take(text.codes), codes)
        return cls(numbers, words), codes

    @property
    def size(self) -> int:
        return len(self.numbers) + len(self.words)

    def cell(self, code: int) -> Cell:
        if code < 0:
            return None
        count = len(self.numbers)
        return self.numbers[code] if code < count else self.words[code - count]

    def coded(self, batch: Batch, name: str) -> Ints:
        codes = np.full(len(batch), BLANK, np.int32)
        if text := batch.texts.get(name):
            known = _places(text.distinct, pa.array(self.words, pa.string()), len(self.numbers))
            codes = np.where(text.is_blank, np.int32(BLANK), known)[text.codes]
        if batch.holds_numbers(name):
            values = batch.numbers(name) + 0.0
            known = _places(pa.array(values), pa.array(self.numbers, pa.float64()), 0)
            codes = np.where(np.isnan(values), codes, known)
        return codes


def level_digests(batch: Batch, name: str) -> Ints:
    """A hash of each row's level, which is the same in every batch. That of a blank is 0."""
    digests: Ints = np.zeros(len(batch), np.uint64)
    if text := batch.texts.get(name):
        digests = (text.digests * ~text.is_blank)[text.codes]
    if batch.holds_numbers(name):
        values = batch.numbers(name) + 0.0
        digests = np.where(np.isnan(values), digests, mixed(~values.view(np.uint64)))
    return digests


def _places(values: pa.Array, among: pa.Array, first: int) -> Ints:
    import pyarrow.compute as pc

    places: Ints = pc.index_in(values, among).fill_null(UNKNOWN - first).to_numpy()
    return places + np.int32(first)
