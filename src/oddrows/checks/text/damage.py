"""What the checks of damaged text share."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from oddrows.checks.text.patterns import texts_at
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.runtime.records import record
from oddrows.tables.batch import Text
from oddrows.tables.survey import is_clipped


@record
class Damage(Grounds):
    """It names the damaged part, which may be invisible or far into a long text."""

    column: str
    values: list[str]
    pattern: re.Pattern[str]
    said: str  # of that part

    def sentence(self, number: int) -> str:
        value = self.values[number]
        part = found[0] if (found := self.pattern.search(value)) else value
        is_hidden = len(part) == 1 and not part.isprintable()
        named = f"U+{ord(part):04X}" if is_hidden else shown(part.strip())
        which = "which" if part == value else f"in which {named}"
        return f"{self.column} is {shown(value)}, {which} {self.said}"


def damaged(
    name: str, text: Text, codes: Collection[int], pattern: re.Pattern[str], said: str, odds: float
) -> Proposal:
    """The rows that have these of the distinct values. Many such rows are no excuse."""
    rows = np.flatnonzero(np.isin(text.codes, list(codes)))
    grounds = Damage(name, texts_at(text, rows), pattern, said)
    return Proposal("format", name, rows, odds, f"{name} {said}", grounds=grounds, claim=Claim.FACT)


def mended(found: Proposal, text: Text, repairs: Mapping[int, str | None]) -> Iterator[Proposal]:
    """With the repair of each distinct value that has one."""
    return with_repairs(found, [repairs[code] for code in text.codes[found.rows].tolist()])


def with_repairs(found: Proposal, expected: list[str | None]) -> Iterator[Proposal]:
    """A repair that was made from the start of a long text would cut that text short."""
    assert isinstance(found.grounds, Damage)
    pairs = zip(found.grounds.values, expected, strict=True)
    is_whole = np.array([bool(new) and not is_clipped(old) for old, new in pairs], bool)
    yield found.only(~is_whole)
    yield replace(found, expected=expected, action=Action.REPLACE).only(is_whole)
