"""Text where a number belongs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.checks.check import CERTAIN, SeparateFactsCheck
from oddrows.checks.text.patterns import Exceptions, texts_at
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Basis, Claim, Contrast, Proposal
from oddrows.detectors.state import State, require
from oddrows.knowledge.markup import plain
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch
from oddrows.tables.numbers import read_numbers
from oddrows.tables.schema import Role, Schema, Type

_LIKE_AN_ERROR = re.compile(r"#|[-+]?(inf|\N{INFINITY}|err|[\d.]+e\+?\d{3})")
# How a laboratory writes a value beyond what it can measure, and how people write a rough one.
_BOUND = re.compile(
    r"[<>\N{LESS-THAN OR EQUAL TO}\N{GREATER-THAN OR EQUAL TO}~]"
    r"|[\d.,]+\+$|(trace|tr?|n\.?d|bdl|[bd]?lo[dq])\.?$"
)
# A letter that multiplies, as in 5k, is no unit. Nor is the CR or DR that gives an amount its sign.
_WITH_UNIT = re.compile(
    r"([-+]?\d[\d.,]*)"
    r"(?: ?(?![kmb]$|bn$|mn$|mi[lo]|[cd]r\.?$)([^\W\d]{2,12}\.?|\N{DEGREE SIGN}\w?)| ([^\W\dkmb]))"
)
_LETTERS = re.compile(r"[^\W\d_]+")


class Numeric(NamedTuple):
    column: str
    exceptions: Exceptions
    least: float
    greatest: float
    mark: str
    unit: str  # the only one that was written after a number, or ""


class NotANumber(SeparateFactsCheck[Numeric]):
    name, fact = "not-a-number", Numeric
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Numeric]:
        for field in sample.fields(Type.NUMBER):
            if not len(values := sample.ordered(field.name)):
                continue
            exceptions, unit = Exceptions(len(values), {}), ""
            if junk := sample.batch.texts.get(field.name):
                exceptions = Exceptions.of(len(values), junk.words, junk.counts())
                found = filter(None, map(_WITH_UNIT.fullmatch, junk.folded_words))
                units = {one[2] or one[3] for one in found}
                if len(units) == 1 and field.role not in (Role.CODE, Role.ID):
                    unit = units.pop()
            low, high = map(float, values[[0, -1]])
            yield Numeric(field.name, exceptions, low, high, (*field.marks, ".")[0], unit)

    def find(self, fact: Numeric, batch: Batch) -> Iterator[Proposal]:
        name = fact.column
        if (junk := batch.texts.get(name)) is None:
            return
        words = junk.folded_words
        rows = np.flatnonzero(np.array(list(map(bool, words)))[junk.codes])
        codes = junk.codes[rows]
        numbers = _without_unit(words, fact)[codes]
        is_error = np.array([bool(_LIKE_AN_ERROR.match(one)) for one in words])[codes]
        is_bound = np.array([bool(_BOUND.match(one)) for one in words])[codes]
        has_unit = ~np.isnan(numbers) & ~is_error

        rest = f"; it is a plain number in {fact.exceptions.ordinary:,} other rows"
        text = Proposal(
            self.name,
            name,
            rows,
            fact.exceptions.leads(junk, rows),
            f"{name} holds text in place of a number",
            grounds=Contrast(name, texts_at(junk, rows), rest),
            claim=Claim.FORM,
        )
        unmarked = _numbers(
            [new if (new := plain(one)) != one else "" for one in junk.words], fact
        )[codes]
        is_marked = ~np.isnan(unmarked) & ~is_error & ~has_unit
        yield text.only(~is_error & ~is_bound & ~has_unit & ~is_marked)
        cause = f"{name} has markup beside its number"
        yield replace(text, cause=cause, expected=unmarked, action=Action.REPLACE).only(is_marked)
        # It is not emptied, since infinity may be meant, as the end of an open range.
        cause = f"{name} holds an error in place of a number"
        yield replace(text, odds=CERTAIN, cause=cause, claim=Claim.FACT).only(is_error)
        cause = f"{name} holds a bound in place of a number"
        yield replace(text, odds=0.0, cause=cause).only(is_bound)
        cause = f"{name} has a unit after its number"
        bare = replace(text, cause=cause, expected=numbers, action=Action.REPLACE)
        is_named = np.array([_names_unit(name, one) for one in junk.words])[codes]
        yield replace(bare, basis=Basis.SPELLING).only(has_unit & is_named)
        yield bare.only(has_unit & ~is_named)

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(all(one.exceptions.is_valid for one in check.facts), "exceptions")
        return check


def _without_unit(words: list[str], fact: Numeric) -> Floats:
    """The number in each word that has the column's one unit and a likely value; else NaN."""
    found = map(_WITH_UNIT.fullmatch, words)
    bare = [one[1] if one and fact.unit == (one[2] or one[3]) else "" for one in found]
    return _numbers(bare, fact)


def _numbers(texts: list[str], fact: Numeric) -> Floats:
    """Each text as a number, if that is a likely value; else NaN."""
    readings = read_numbers(pa.array(texts, pa.string()))
    numbers = readings.with_point if fact.mark == "." else readings.with_comma
    margin = fact.greatest / 4 - fact.least / 4
    return np.where(
        (numbers >= fact.least - margin) & (numbers <= fact.greatest + margin), numbers, np.nan
    )


def _names_unit(header: str, text: str) -> bool:
    """As weight_kg does for 12 kg. Case counts, as in mW and MW, and price per kg names none."""
    words, units = _LETTERS.findall(header), _LETTERS.findall(text)
    if re.search(r"[/\d]", header) or not {"per", "in", "of"}.isdisjoint(map(str.lower, words)):
        return False
    return len(units) == 1 and words[-1:] in ([units[0]], [units[0] + "s"])
