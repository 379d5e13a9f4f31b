"""Codes of one width, some of which were read as numbers and lost their leading zeros."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import SeparateFactsCheck
from oddrows.checks.text.patterns import texts_at
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Ints
from oddrows.tables.arrow import flags_of, joined_bytes
from oddrows.tables.batch import Batch, Text
from oddrows.tables.schema import Type


class Padded(NamedTuple):
    column: str
    width: int
    fewest: int  # digits that any code has after its zeros
    rows: int  # that have zeros in front
    others: int  # rows whose width no lost zero accounts for


class LostZeros(SeparateFactsCheck[Padded]):
    name, fact = "lost-zeros", Padded
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Padded]:
        import pyarrow.compute as pc

        for field in sample.fields(Type.TEXT):
            text = sample.batch.text(field.name)
            widths, is_padded = _digits(text)
            if not is_padded.any():
                continue
            counts = text.counts()
            width = int(np.bincount(widths, counts * is_padded).argmax())
            is_own = is_padded & (widths == width)
            if not (rows := int(counts[is_own].sum())):
                continue
            bare = pc.binary_length(pc.ascii_ltrim(text.distinct.filter(is_own), "0"))
            others = int(counts[(is_padded & ~is_own) | (widths > width)].sum())
            yield Padded(field.name, width, max(pc.min(bare).as_py(), 1), rows, others)

    def find(self, fact: Padded, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        widths, is_padded = _digits(text)
        is_short = ~is_padded & (widths >= fact.fewest) & (widths < fact.width)
        # Codes of several widths, as those of a hierarchy, have zeros in front at each of them.
        if not is_short.any() or (odds := float(lead(fact.rows, fact.others**2))) <= 1:
            return
        rows = np.flatnonzero(is_short[text.codes])
        values, cause = texts_at(text, rows), f"{name} has lost its leading zeros"
        rest = f", which looks like a code of {fact.width} digits that lost its leading zeros"
        expected = [one.zfill(fact.width) for one in values]
        grounds = Contrast(name, values, rest)
        yield Proposal(
            "format", name, rows, odds, cause, expected, Action.REPLACE, grounds, Claim.FORM
        )


def _digits(text: Text) -> tuple[Ints, Flags]:
    """Each distinct value's width, or 0 unless it is all digits; and whether 0 pads it."""
    import pyarrow.compute as pc

    starts, content = joined_bytes(text.distinct)
    if not any(digit in content for digit in b"0123456789"):
        return np.zeros(len(text.distinct), int), np.zeros(len(text.distinct), bool)
    widths = np.diff(starts) * flags_of(pc.ascii_is_decimal(text.distinct))
    return widths, (widths > 1) & flags_of(pc.starts_with(text.distinct, "0"))
