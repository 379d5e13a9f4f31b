"""A row in which several cells do not belong in their columns: a header, junk, or a shifted row."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.checks.check import CERTAIN, FactsCheck, Review
from oddrows.checks.rows.sorts import EMPTY, NUMBER, OWN, SORTS, Contents, strangeness
from oddrows.detectors.findings import Action, Cell, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State, require
from oddrows.rules.sample import MOST_COMPARED, RANKED_ROWS, Sample
from oddrows.runtime.arrays import Flags, Floats, Ints, distinct
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store

# A cell is out of place if other sorts lead its own by more than this.
_PRIOR = 8


@record
class Junk(Grounds):
    blank: Ints
    foreign: Ints
    width: int

    def sentence(self, number: int) -> str:
        blank, foreign = self.blank[number], self.foreign[number]
        faults = []
        if blank:
            faults.append(f"blank in {blank:,} that are nearly always filled")
        if foreign:
            faults.append(f"unlike the other rows in {foreign:,}")
        return f"the row is no record: of {self.width:,} columns, it is {', and '.join(faults)}"


class Shift(NamedTuple):
    odds: float
    first: str  # of the columns that it spans
    last: str
    is_rightward: bool
    value: Cell  # the strangest of the row,
    column: str  # where it is,
    home: str  # and where it belongs


@record
class Shifts(Grounds):
    shifts: list[Shift]

    def sentence(self, number: int) -> str:
        one = self.shifts[number]
        return (
            f"from {one.first} to {one.last}, the cells are shifted one column to the "
            f"{'right' if one.is_rightward else 'left'}: {one.column} is {shown(one.value)}, "
            f"which belongs in {one.home}"
        )


class Misfits(FactsCheck[Contents]):
    """Its facts are in the order of the file's columns."""

    name, fact = "misfits", Contents

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Contents]:
        fields = sorted((one for one in sample.schema if one.is_read), key=lambda one: one.place)
        with_text = sample.batch.texts.keys() | sample.batch.times.keys()
        if len(fields) > 1 and any(one.name in with_text for one in fields):
            glance = sample.batch.take(slice(RANKED_ROWS))
            yield from (Contents.of(sample, one, glance) for one in fields[:MOST_COMPARED])

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """No later check learns less from a wrong row, so the sample need not be searched."""
        if any(table.schema[one.column].place < 0 for one in self.facts):
            return Review(self, [])
        return Review(self, [one for part in table.map(None, self._in_batch) for one in part])

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(len(check.facts) > 1, "facts")
        require(all(len(one.counts) == SORTS for one in check.facts), "counts")
        require(all(min(one.counts) >= 0 for one in check.facts), "counts")
        return check

    @cached_property
    def _odds(self) -> Floats:
        """For each column and sort, that such a cell is out of place."""
        return strangeness(self.facts) / _PRIOR

    def _in_batch(self, batch: Batch, first: int) -> list[Proposal]:
        if batch.aside:  # its blanks are not the rows' own
            return []
        found, rows = [], self._suspects(batch)
        if len(headers := self._headers(batch)):
            cause, rows = "the row repeats the header", np.setdiff1d(rows, headers)
            header = Proposal("not-a-record", None, first + headers, CERTAIN, cause)
            found.append(replace(header, action=Action.DROP, claim=Claim.FACT))
        if len(rows):
            found += self._judged(batch.take(rows), first + rows)
        return found

    def _judged(self, batch: Batch, rows: Ints) -> Iterator[Proposal]:
        sorts = np.column_stack([one.sorts_in(batch) for one in self.facts])
        odds = self._odds[np.arange(len(self.facts)), sorts]
        # One such cell is for the checks of cells, so the second strangest gives the odds.
        second = np.sort(odds, axis=1)[:, -2]
        if not (second > 1).any():
            return
        is_odd, is_blank = odds > 1, sorts == EMPTY
        has_foreign = (is_odd & ~is_blank).any(axis=1)
        places = np.flatnonzero((second > 1) & has_foreign)
        found = dict(self._shifts(batch.take(places), odds[places], is_blank[places]))
        shifted = places[list(found)]
        yield Proposal(
            "shifted",
            None,
            rows[shifted],
            np.array([one.odds for one in found.values()]),
            "the row is shifted sideways",
            grounds=Shifts(list(found.values())),
            claim=Claim.FACT,
        )
        # A record may lack nearly everything, but something in it says what it is about.
        is_odd &= (sorts < NUMBER) | [not batch.holds_numbers(one.column) for one in self.facts]
        fits, is_needed = ~is_odd & ~is_blank, self._odds[:, EMPTY] > 1
        is_junk = (second > 1) & ~fits[:, is_needed].any(axis=1) & is_needed.any()
        is_junk &= is_odd.sum(axis=1) > fits.sum(axis=1)
        is_junk &= ~is_blank.all(axis=1)  # as the reader leaves a line of totals or of units
        is_junk[shifted] = False
        counts = (is_odd & is_blank).sum(axis=1), (is_odd & ~is_blank).sum(axis=1)
        grounds, cause = Junk(*counts, len(self.facts)), "the row is no record"
        junk = Proposal(
            "not-a-record", None, rows, second, cause, None, Action.DROP, grounds, Claim.FACT
        )
        yield junk.only(is_junk)

    def _headers(self, batch: Batch) -> Ints:
        # A name such as 2019 is read as a number.
        width, named = sum(not one.column.isdigit() for one in self.facts), {}
        if 2 * len(batch.texts) <= width:
            return np.empty(0, np.int64)
        for one in self.facts:
            if (text := batch.texts.get(one.column)) is None:
                continue
            if (code := text.distinct.index(one.column).as_py()) >= 0:
                named[one.column] = text.codes == code
        # A ticked box may hold its column's name, but no number does.
        unusual = [one.column for one in self.facts if one.column not in one.common]
        telling = [named[name] for name in unusual if name in named]
        if len(named) < 2 or not telling:
            return np.empty(0, np.int64)
        matches = np.sum([*named.values()], axis=0)
        has_number = any(map(batch.holds_numbers, named))
        is_unusual = 2 * np.sum(telling, axis=0) > (0 if has_number else matches)
        return np.flatnonzero((matches > max(width / 2, 1)) & is_unusual)

    def _suspects(self, batch: Batch) -> Ints:
        """Rows with a foreign text or two new labels, or blank in the fullest or last column."""
        ends = int(self._odds[:, EMPTY].argmax()), len(self.facts) - 1
        is_strict = [bool(one.common) or batch.holds_numbers(one.column) for one in self.facts]
        found, new_labels = [np.empty(0, np.int64)], []
        for place, one in enumerate(self.facts):
            is_needed = place in ends and self._odds[place, EMPTY] > 1
            holds_numbers, text = batch.holds_numbers(one.column), batch.texts.get(one.column)
            if is_needed and holds_numbers:
                found.append(np.flatnonzero(np.isnan(batch.numbers(one.column))))
            if text is None or (one.common and set(one.common).issuperset(text.words)):
                continue
            # Free text is slow to sort, and a row that is astray shows in stricter columns too.
            if not (is_strict[place] or is_needed) and 2 * sum(is_strict) > len(is_strict):
                continue
            sorts = one.sorts_of(text.distinct)
            is_odd = self._odds[place, sorts] > 1
            if holds_numbers or not is_needed:
                is_odd &= sorts != EMPTY
            if one.common and (is_label := is_odd & (sorts > OWN) & (sorts < NUMBER)).any():
                is_odd &= ~is_label
                new_labels.append((is_label, text.codes))
            if is_odd.any():
                found.append(np.flatnonzero(is_odd[text.codes]))
        if len(new_labels) > 1:
            counts = np.sum([is_label[codes] for is_label, codes in new_labels], axis=0)
            found.append(np.flatnonzero(counts > 1))
        return distinct(np.concatenate(found))

    def _shifts(self, batch: Batch, odds: Floats, is_blank: Flags) -> Iterator[tuple[int, Shift]]:
        if not len(batch):
            return
        names = [one.column for one in self.facts]
        cells = [[batch.cell(name, row) for row in range(len(batch))] for name in names]
        texts = [pa.array(list(map(_written, own)), pa.string()) for own in cells]
        fits = {step: self._fit_beside(texts, step, batch) for step in (-1, 1)}
        for row, own in enumerate(odds):
            odd = np.flatnonzero(own > 1)
            spans = [(step, _span(odd, fits[step][row], is_blank[row], step)) for step in fits]
            for step, span in spans:
                moved = [at for at in odd if at in span and at + step in span]
                foreign = [at for at in moved if not is_blank[row, at]]
                # A rare answer beside an optional blank is no sign of anything.
                gap = span[-1 if step > 0 else 0] if span else 0
                is_firm = len(foreign) > 1 and not all(self.facts[at].common for at in foreign)
                if foreign and (own[gap] > 1 or is_firm) and np.count_nonzero(own[span] > 1) > 1:
                    at, second = max(foreign, key=own.__getitem__), np.sort(own[span])[-2]
                    ends, example = (names[span[0]], names[span[-1]]), (names[at], names[at + step])
                    yield row, Shift(float(second), *ends, step < 0, cells[at][row], *example)
                    break

    def _fit_beside(self, texts: list[pa.Array], step: int, batch: Batch) -> Flags:
        """Whether each cell would be ordinary in the next column, or in the one before."""
        fits = np.zeros((len(batch), len(texts)), bool)
        for home, one in enumerate(self.facts):
            if 0 <= (place := home - step) < len(texts):
                sorts = one.sorts_of(texts[place], batch.times.get(one.column))
                # Nothing is strange in a column that is all but empty, and nothing belongs there.
                is_seen = np.array([1, *one.counts[OWN:NUMBER], sum(one.counts[NUMBER:])]) > 0
                fits[:, place] = (self._odds[home, sorts] <= 1) & is_seen[sorts.clip(max=NUMBER)]
        return fits


def _written(cell: Cell) -> str:
    return np.format_float_positional(cell, trim="-") if isinstance(cell, float) else cell or ""


def _span(odd: Ints, fits: Flags, is_blank: Flags, step: int) -> range:
    """The columns in which moving each cell by `step` mends the row. There may be none.

    The cells move into a blank. Those that were pushed off the row's end may instead move over
    the extra cell that pushed them.
    """
    start, end = (odd[0], odd[-1]) if step > 0 else (odd[-1], odd[0])
    at = start
    while fits[at] and not (is_blank[at] and (at - end) * step >= 0):
        at += step
    if is_blank[at] and (at - end) * step >= 0:
        return range(min(start, at), max(start, at) + 1)
    if step < 0 and odd[0] >= at and fits[start:].all() and np.count_nonzero(odd > at) > 1:
        return range(max(at, odd[0] - 1), len(fits))
    return range(0)
