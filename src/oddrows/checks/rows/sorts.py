"""The sorts of cell that a column holds, by which a cell from elsewhere is told."""

from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.checks.text.patterns import matches
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.arrow import flags_of
from oddrows.tables.batch import Batch
from oddrows.tables.numbers import are_missing, is_missing
from oddrows.tables.schema import Field, Role
from oddrows.tables.time_spelling import Times
from oddrows.tables.times import read_times

# OWN is a common value of a category, or a date among dates. A number's sort is NUMBER plus the
# digits of its whole part.
EMPTY, OWN, WORDS, MIXED, NUMERALS, NUMBER, *_, SORTS = range(20)


class Contents(NamedTuple):
    """What a column holds."""

    column: str
    common: list[str]
    counts: list[int]  # of each sort

    @classmethod
    def of(cls, sample: Sample, field: Field, glance: Batch) -> Self:
        common: list[str] = []
        if field.role in (Role.CATEGORY, Role.CONSTANT) and not glance.holds_numbers(field.name):
            text = sample.batch.text(field.name)
            words = compress(text.words, lead(text.counts(), 0) > 1)
            common = sorted(one for one in words if not is_missing(one))
        sorts = cls(field.name, common, []).sorts_in(glance)
        return cls(field.name, common, np.bincount(sorts, minlength=SORTS).tolist())

    def sorts_in(self, batch: Batch) -> Ints:
        sorts = np.full(len(batch), EMPTY)
        if text := batch.texts.get(self.column):
            sorts = self.sorts_of(text.distinct)[text.codes]
        if not batch.holds_numbers(self.column):
            return sorts
        numbers = batch.numbers(self.column)
        own = OWN if self.column in batch.times else _sorts_of_numbers(numbers)
        return np.where(np.isnan(numbers), sorts, own)

    def sorts_of(self, texts: pa.Array, times: Times | None = None) -> Ints:
        """The sorts that these texts would be of in this column."""
        import pyarrow.compute as pc

        sorts = np.full(len(texts), OWN)
        if self.common:
            is_new = pc.index_in(texts, pa.array(self.common, texts.type)).is_null()
            places = np.flatnonzero(flags_of(is_new))
            sorts[places] = _sorts_of_texts(texts.take(places))
        else:
            sorts = _sorts_of_texts(texts)
        sorts[are_missing(texts)] = EMPTY
        if times:
            sorts[~np.isnan(read_times(texts, times)[0])] = OWN
        return sorts


def strangeness(contents: list[Contents]) -> Floats:
    """For each column and sort, the lead of the cells that are not of that sort.

    A filled cell is set against filled ones alone, and a number is like those a digit away.
    """
    counts = np.array([one.counts for one in contents], float)
    alike, filled = counts.copy(), counts[:, OWN:].sum(axis=1, keepdims=True)
    alike[:, NUMBER:-1] += counts[:, NUMBER + 1 :]
    alike[:, NUMBER + 1 :] += counts[:, NUMBER:-1]
    others = filled - alike
    others[:, EMPTY], others[:, OWN] = filled[:, 0], 0
    return lead(others, alike)


def _sorts_of_numbers(numbers: Floats) -> Ints:
    return NUMBER + np.searchsorted(10.0 ** np.arange(SORTS - NUMBER - 1), np.abs(numbers), "right")


def _sorts_of_texts(texts: pa.Array) -> Ints:
    if not len(texts) or not (has_digit := matches(texts, r"\d")).any():
        return np.full(len(texts), WORDS)
    sorts = np.where(has_digit, MIXED, WORDS)
    sorts[has_digit & matches(texts, r"^[^A-Za-z]*$")] = NUMERALS
    if (sorts == NUMERALS).any() and (is_number := matches(texts, r"^-?\d+(\.\d+)?$")).any():
        sorts[is_number] = _sorts_of_numbers(texts.filter(is_number).cast(pa.float64()).to_numpy())
    return sorts
