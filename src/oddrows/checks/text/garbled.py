"""UTF-8 that was once read as Windows-1252 or Latin-1."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oddrows.checks.check import CERTAIN, SeparateFactsCheck
from oddrows.checks.text.error_values import ReadColumn
from oddrows.checks.text.patterns import matches, texts_at
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Basis, Claim, Contrast, Proposal
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type
from oddrows.tables.survey import is_clipped

# What that looks like, and the mark for a lost character.
GARBLED = r"[\x{c2}-\x{f4}][\x{80}-\x{bf}\x{152}-\x{192}\x{2c6}\x{2dc}\x{2013}-\x{2122}]|\x{fffd}"
# Sound text may decode by accident, as "Fuß“" does. That leaves one stray letter of a rare sort.
_STRAY = re.compile(
    r"(?<![^\0-\x7f])[\u0180-\u019f\u01b1-\u0217\u021c-\u0258\u025a-\u02b8\u0530-\u07ff]"
    r"(?![^\0-\x7f])|(?<=[A-Za-z])[\u0400-\u052f](?![^\0-\x7f])|(?<!\w)[\u0100-\u017f](?!\w)"
)
_WORD_OF_ANOTHER_SCRIPT = re.compile(r"[\u0370-\u07ff]{2}")


class Garbled(SeparateFactsCheck[ReadColumn]):
    name, fact = "garbled", ReadColumn
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[ReadColumn]:
        return (ReadColumn(one.name) for one in sample.fields(Type.TEXT))

    def find(self, fact: ReadColumn, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        codes, repairs = np.flatnonzero(matches(text.distinct, GARBLED)), {}
        for code, value in zip(codes.tolist(), text.distinct.take(codes).to_pylist(), strict=True):
            if (mended := ungarbled(value)) != value:
                repairs[code] = None if is_clipped(value) else mended
        if not repairs:
            return
        rows = np.flatnonzero(np.isin(text.codes, list(repairs)))
        expected = [repairs[code] for code in text.codes[rows].tolist()]
        rest = ", which was read in the wrong encoding at some time"
        grounds, cause = Contrast(name, texts_at(text, rows), rest), "has garbled characters"
        proposal = Proposal(
            "format", name, rows, CERTAIN, f"{name} {cause}", grounds=grounds, claim=Claim.FACT
        )
        is_whole = np.array([one is not None for one in expected], bool)
        yield proposal.only(~is_whole)
        proposal = replace(proposal, expected=expected, action=Action.REPLACE, basis=Basis.DECODING)
        yield proposal.only(is_whole)


def ungarbled(text: str) -> str | None:
    """The text as it was meant; None if part of it is lost; itself if it is not garbled."""
    while "\ufffd" not in text:
        try:
            parts = (one.encode("latin-1" if one <= "\xff" else "cp1252") for one in text)
            mended = b"".join(parts).decode()
        except UnicodeError:
            return text
        if mended == text or (_STRAY.search(mended) and not _WORD_OF_ANOTHER_SCRIPT.search(mended)):
            return text
        text = mended  # it may have been garbled twice
    return None
