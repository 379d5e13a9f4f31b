"""Tags, entities, footnote marks and invisible characters in a column of plain text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import SeparateFactsCheck
from oddrows.checks.text.damage import damaged, mended
from oddrows.checks.text.patterns import filled_rows, matches, matching
from oddrows.checks.text.shapes import SHAPE_PRIOR
from oddrows.detectors.proposals import Proposal
from oddrows.knowledge.markup import BACKSLASHES, ENTITIES, RESIDUES, TAGS, Residue, plain
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import distinct
from oddrows.tables.arrow import joined_bytes
from oddrows.tables.batch import Batch, Text
from oddrows.tables.schema import Type

_IS_SIGN = bytes(any(code in one.signs for one in RESIDUES) for code in range(256))


class PlainText(NamedTuple):
    column: str
    rows: int  # that have a value
    marked: dict[str, int]  # the rows with each sort of residue


class Markup(SeparateFactsCheck[PlainText]):
    name, fact = "markup", PlainText
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[PlainText]:
        for field in sample.fields(Type.TEXT):
            text = sample.batch.text(field.name)
            marked = {one.name: int(text.counts()[list(own)].sum()) for one, own in _residues(text)}
            if _holds_paths(text, marked.get(BACKSLASHES.name, 0)):
                marked[BACKSLASHES.name] = filled_rows(text)
            yield PlainText(field.name, filled_rows(text), marked)

    def find(self, fact: PlainText, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        for residue, values in _residues(text):
            # Entities are meant where tags are. Among plain text, many of them are one accident.
            meant = fact.marked.get((TAGS if residue == ENTITIES else residue).name, 0)
            if meant and 2 * meant >= fact.rows:
                continue
            odds = float(lead(max(fact.rows - meant, 0), max(meant - 1, 0))) / SHAPE_PRIOR
            found = damaged(name, text, values, re.compile(residue.pattern), residue.said, odds)
            found = replace(found, cause=f"{name} holds {residue.name}")
            yield from mended(found, text, {code: plain(one) for code, one in values.items()})


def _holds_paths(text: Text, escaped: int) -> bool:
    """Or logins: whether most rows with a backslash have no escape, so that all are meant."""
    if b"\\" not in joined_bytes(text.distinct)[1]:
        return False
    return bool(text.counts()[matches(text.distinct, r"\\")].sum() > 2 * escaped)


def _residues(text: Text) -> Iterator[tuple[Residue, dict[int, str]]]:
    """Each sort that is there, with the distinct values that hold it."""
    starts, content = joined_bytes(text.distinct)
    if not len(places := np.flatnonzero(np.frombuffer(content.translate(_IS_SIGN), bool))):
        return
    signs = np.frombuffer(content, np.uint8)[places].tobytes()
    codes = distinct(starts.searchsorted(places, "right") - 1)
    suspects = text.distinct.take(codes)
    for residue in RESIDUES:
        if any(sign in signs for sign in residue.signs):
            found = matching(suspects, residue.pattern).items()
            if values := {int(codes[at]): one for at, one in found if residue.remove(one) != one}:
                yield residue, values
