"""Text that was once read in the wrong encoding."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oddrows.checks.check import CERTAIN, SeparateFactsCheck
from oddrows.checks.text.damage import damaged, mended
from oddrows.checks.text.error_values import ReadColumn
from oddrows.checks.text.patterns import matching
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.knowledge.encodings import garbled_pattern, ungarbled
from oddrows.rules.sample import Sample
from oddrows.tables.arrow import flags_of, joined_bytes
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type


class Garbled(SeparateFactsCheck[ReadColumn]):
    name, fact = "garbled", ReadColumn
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[ReadColumn]:
        return (ReadColumn(one.name) for one in sample.fields(Type.TEXT))

    def find(self, fact: ReadColumn, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        if joined_bytes(text.distinct)[1].isascii():
            return
        import pyarrow.compute as pc

        codes = np.flatnonzero(~flags_of(pc.string_is_ascii(text.distinct)))
        suspects = matching(text.distinct.take(codes), garbled_pattern()).items()
        repairs = {int(codes[at]): new for at, old in suspects if (new := ungarbled(old)) != old}
        if not repairs:
            return
        said = "was read in the wrong encoding at some time"
        found = damaged(name, text, repairs, re.compile(garbled_pattern()), said, CERTAIN)
        found = replace(found, cause=f"{name} has garbled characters", basis=Basis.DECODING)
        yield from mended(found, text, {code: _whole(new) for code, new in repairs.items()})


def _whole(text: str) -> str | None:
    return None if "\N{REPLACEMENT CHARACTER}" in text else text
