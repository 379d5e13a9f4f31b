"""Countries, regions and currencies: a name among codes, a code among names, a misspelt name."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import FactsCheck, Review
from oddrows.checks.known.probe import probed_words
from oddrows.checks.known.reading import Reading, Slip
from oddrows.checks.tails import SOUND_ODDS
from oddrows.checks.text.patterns import texts_at
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.knowledge.languages import bare
from oddrows.knowledge.registers import REGISTERS, hinted, is_code, register
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type
from oddrows.tables.store import Store

# Any text starts like a listed name now and then, as Frank and Colorful do.
_HINTED_BY_CHANCE = 0.03


class Candidate(NamedTuple):
    """A column that may earn a type. Each table settles that by its own counts."""

    column: str
    holds_codes: bool


@record
class Meant(Grounds):
    column: str
    values: list[str]
    rights: list[str]
    slip: str

    def sentence(self, number: int) -> str:
        value, right = shown(self.values[number]), shown(self.rights[number])
        return f"{self.column} is {value}, which looks like {right}: {self.slip}"


@record
class OtherCode(Grounds):
    column: str
    names: list[str]
    other: str
    codes: list[str]

    def sentence(self, number: int) -> str:
        name, code = shown(self.names[number]), shown(self.codes[number])
        return f"{self.column} is {name}, but {self.other} is {code}, which is not its code"


class Listed(FactsCheck[Candidate]):
    name, fact = "listed", Candidate
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Candidate]:
        for field in sample.fields(Type.TEXT):
            words = Counter(probed_words(sample, field.name))
            if 2 * sum(words[one] for one in words if is_code(one)) > words.total():
                yield Candidate(field.name, True)
            elif _are_mostly_names(words):
                yield Candidate(field.name, False)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        names = [one.column for one in self.facts]
        # Codes alone give no work.
        if all(one.holds_codes for one in self.facts):
            names = sorted(set().union(*table.map(None, partial(_with_long_values, names))))
        if not names:
            return Review(self, [])
        counts = {name: Counter[str]() for name in names}
        for part in table.map(None, partial(_counts, names)):
            for name in names:
                counts[name] += part[name]
        coded = {one.column for one in self.facts if one.holds_codes}
        readings = {}
        for name in names:
            hints = Counter[str]() if name in coded else hinted(counts[name])
            keys = [key for key in REGISTERS if key in hints or not hints]
            if reading := Reading.of(counts[name], keys):
                readings[name] = reading
        found = list(_contradictions(table, readings))
        for name, reading in readings.items():
            if slips := list(reading.slips()):
                parts = table.map(None, partial(_slipped, name, slips))
                found += [one for part in parts for one in part]
        return Review(self, found)


def _are_mostly_names(words: Counter[str]) -> bool:
    hints = hinted(words)
    if hints.total() <= _HINTED_BY_CHANCE * words.total():
        return False
    for known in map(register, hints):
        names = (one for one in words if known.named(one) or bare(one).upper() in known.initials)
        if 2 * sum(words[one] for one in names) > words.total():
            return True
    return False


def _with_long_values(names: list[str], batch: Batch, _: int) -> set[str]:
    import pyarrow.compute as pc

    longest = {name: pc.max(pc.binary_length(batch.text(name).distinct)).as_py() for name in names}
    return {name for name in names if (longest[name] or 0) > len("USA")}


def _counts(names: list[str], batch: Batch, _: int) -> dict[str, Counter[str]]:
    texts = {name: batch.text(name) for name in names}
    return {
        name: Counter(dict(zip(text.words, text.counts().tolist(), strict=True)))
        for name, text in texts.items()
    }


def _slipped(name: str, slips: list[Slip], batch: Batch, first: int) -> list[Proposal]:
    text, found = batch.text(name), []
    for kind, what, odds, rights in slips:
        rows = np.flatnonzero(np.array([one in rights for one in text.words], bool)[text.codes])
        values = texts_at(text, rows)
        meant = [rights[one] for one in values]
        cause, grounds = f"{name} holds {what}", Meant(name, values, meant, what)
        found.append(
            Proposal(
                kind, name, first + rows, odds, cause, meant, Action.REPLACE, grounds, Claim.FORM
            )
        )
    return found


def _contradictions(table: Store, readings: dict[str, Reading]) -> Iterator[Proposal]:
    """Names beside a code that is not theirs."""
    for (name, names), (other, codes) in product(readings.items(), repeat=2):
        if names.key != codes.key or names.holds_codes or not codes.holds_codes:
            continue
        sides = {name: names.things, other: codes.things}
        pairs = set().union(*table.map(None, partial(_pairs, sides)))
        # Two countries of one row, as of birth and of death, differ in many ways, if in few rows.
        differing = sum(one != two for one, two in pairs)
        # And codes that are not listed may be of another standard.
        against = differing + sum(map(is_code, codes.unlisted))
        odds = float(lead(len(pairs) - differing, against)) / SOUND_ODDS
        if differing and odds > 1:
            yield from table.map(None, partial(_differing, sides, odds))


def _things(sides: dict[str, dict[str, str]], batch: Batch) -> Iterator[np.ndarray]:
    for name, things in sides.items():
        text = batch.text(name)
        yield np.array([things.get(one, "") for one in text.words], str)[text.codes]


def _pairs(sides: dict[str, dict[str, str]], batch: Batch, _: int) -> set[tuple[str, str]]:
    named, coded = (one.tolist() for one in _things(sides, batch))
    return set(filter(all, set(zip(named, coded, strict=True))))


def _differing(sides: dict[str, dict[str, str]], odds: float, batch: Batch, first: int) -> Proposal:
    (name, other), (named, coded) = sides, _things(sides, batch)
    rows = np.flatnonzero((named != coded) & (named != "") & (coded != ""))
    names, codes = (texts_at(batch.text(one), rows) for one in sides)
    grounds, cause = OtherCode(name, names, other, codes), f"{name} contradicts {other}"
    return Proposal(
        "conflict", name, first + rows, odds, cause, grounds=grounds, relies_on=(other,)
    )
