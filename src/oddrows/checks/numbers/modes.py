"""A column in two parts: one may be the other in a wrong unit, and little lies between them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import CERTAIN, SeparateFactsCheck
from oddrows.checks.slips import Digits, Undoing, with_slips
from oddrows.checks.tails import SOUND_ODDS, limits, odds_of, reach, usual_range
from oddrows.detectors.findings import rounded
from oddrows.detectors.proposals import Claim, Contrast, Proposal
from oddrows.detectors.state import State, require
from oddrows.knowledge.slips import POINTS, UNITS, Slip
from oddrows.rules.counts import lead
from oddrows.rules.sample import MOST_COMPARED, Sample
from oddrows.runtime.arrays import LARGEST, Floats
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import ordered
from oddrows.tables.schema import Schema, Type


class WrongUnit(NamedTuple):
    column: str
    slip: Slip
    odds: float
    low: float  # the limits of the values that have the slip
    high: float
    least: float  # of the other values
    greatest: float
    rows: int  # that have another value, in the sample
    decimals: int


class Units(SeparateFactsCheck[WrongUnit]):
    """Rows that one slip would turn into a likeness of the rest, however many they are."""

    name, fact, compares_sizes = "units", WrongUnit, True
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> list[WrongUnit]:
        found = []
        for name in sample.quantities:
            values = sample.ordered(name)
            values = values[np.searchsorted(values, 0, "right") : np.searchsorted(values, LARGEST)]
            if (cut := _cut(np.log(_glance(values)))) is not None:
                found.append(_wrong_unit(name, values, math.exp(cut)))
        facts = [one for one in found if one]
        return [one for one in facts if not _is_another_kind(sample, one, facts)]

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require(all(one.slip.factor > 0 and 0 <= one.decimals <= 10 for one in check.facts), "slip")
        return check

    def find(self, fact: WrongUnit, batch: Batch) -> Iterator[Proposal]:
        name, slip, numbers = fact.column, fact.slip, batch.numbers(fact.column)
        rows = np.flatnonzero((numbers > fact.low) & (numbers < fact.high))
        grounds = Contrast(name, numbers[rows], usual_range(fact.least, fact.greatest, fact.rows))
        found = Proposal("extreme", name, rows, fact.odds, f"{name} is {slip.name}")
        undone = slip.undo(numbers[rows]).round(fact.decimals)
        undoing = Undoing(np.full(len(rows), slip.name, object), undone, np.zeros(len(rows)))
        # The claim is not one of size, which a far value answers by recurring.
        return with_slips(replace(found, grounds=grounds, claim=Claim.VALUE), undoing)


class Valley(NamedTuple):
    column: str
    lower: float  # the medians of the two modes
    upper: float
    low: float  # where the lower one ends
    high: float  # and the upper one starts
    is_angle: bool  # so that the two are one, which lies across north


class Valleys(SeparateFactsCheck[Valley]):
    """A value that is past the limits of both the mode below it and the mode above."""

    name, fact, compares_sizes = "valleys", Valley, True
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Valley | None]:
        for name in sample.quantities:
            values = sample.ordered(name)
            if (cut := _cut(_glance(values).clip(-LARGEST, LARGEST))) is not None:
                scale_up = sample.table_rows / len(sample)
                yield _valley(name, values.clip(-LARGEST, LARGEST), cut, scale_up)

    def find(self, fact: Valley, batch: Batch) -> Iterator[Proposal]:
        name, lower, upper, low, high, is_angle = fact
        numbers = batch.numbers(name)
        values = numbers[rows := np.flatnonzero((numbers > low) & (numbers < high))]
        with np.errstate(all="ignore"):
            multiples = np.fmin((values - lower) / (low - lower), (upper - values) / (upper - high))
        place = "on the far side of its circle" if is_angle else "in an empty stretch"
        usual = f"the other rows lie around {rounded(lower, upper)} and {rounded(upper, lower)}"
        odds = odds_of(multiples) / (1 if is_angle else SOUND_ODDS)
        found = Proposal("extreme", name, rows, odds, f"{name} is {place}", claim=Claim.SIZE)
        yield replace(found, grounds=Contrast(name, values, f", {place}; {usual}"))


def _glance(values: Floats) -> Floats:
    return values[:: len(values) // 200 + 1]


def _cut(values: Floats) -> float | None:
    """The middle of a nearly empty stretch that takes half the range of some ascending values."""
    if len(inner := values[1:-1]) < 10:
        return None
    widths = inner[2:] - inner[:-2]
    first = widths.argmax()
    if widths[first] <= (inner[-1] - inner[0]) / 2:
        return None
    return float(inner[first] + widths[first] / 2)


def _middle(values: Floats) -> list[float]:
    tenth = len(values) // 10
    return [float(one) for one in values[[tenth, len(values) // 2, -1 - tenth]]]


def _is_measured(values: Floats) -> bool:
    """Whether ascending values are more than a few levels, which may lie anywhere."""
    tenth = len(values) // 10
    inner = values[tenth : len(values) - tenth]
    return bool(lead(np.count_nonzero(inner[1:] != inner[:-1]), 0) > 1)


def _wrong_unit(name: str, values: Floats, cut: float) -> WrongUnit | None:
    few, rest = sorted(np.split(values, [np.searchsorted(values, cut)]), key=len)
    if not (_is_measured(rest) and _is_measured(few)):
        return None
    (low, median, high), found = _middle(rest), []
    for slips in POINTS, UNITS:
        for slip in slips:
            first, centre, last = slip.undo(np.array(_middle(few))).tolist()
            if low < centre < high and 1 / 2 < (last - first) / (high - low) < 2:
                # The chance that an unrelated group would come as near, by any such slip.
                miss = math.hypot(centre - median, (high - low) / 2 / math.sqrt(len(few)))
                rivals = 1 if slips is POINTS else len(UNITS) / 2
                shift = miss / (median + slip.offset / slip.factor)
                found.append((rivals * 2 * math.log10(1 + abs(shift)), slip))
    if not found:
        return None
    chance, slip = min(found)
    if (odds := 1 / max(SOUND_ODDS * chance, 1 / CERTAIN)) <= 1:
        return None
    ends = limits(rest)
    inside = rest[(rest >= ends[0]) & (rest <= ends[1])]
    first, last = (slip.factor * max(end, inside[0] / 2) + slip.offset for end in ends)
    first, last = (max(first, cut), last) if few[0] >= cut else (first, min(last, cut))
    least, greatest = inside[[0, -1]].tolist()
    decimals = Digits.of(inside).decimals
    return WrongUnit(name, slip, odds, first, last, least, greatest, len(inside), decimals)


def _is_another_kind(sample: Sample, fact: WrongUnit, facts: list[WrongUnit]) -> bool:
    """Whether its rows are apart in another measurement too, which has no slip of its own."""
    own = sample.batch.numbers(fact.column)
    is_own = (own > fact.low) & (own < fact.high)
    slipped = {one.column for one in facts if one.slip != fact.slip} | {fact.column}
    for name in set(sample.quantities[:MOST_COMPARED]) - slipped:
        values = sample.batch.numbers(name)
        these, those = ordered(values[is_own]), ordered(values[~is_own])
        if len(these) and len(those) and _is_measured(those):
            (first, _, last), (low, _, high) = _middle(these), _middle(those)
            if max(first - high, low - last) > high - low:
                return True
    return False


def _valley(name: str, values: Floats, cut: float, scale_up: float) -> Valley | None:
    below, above = np.split(values, [np.searchsorted(values, cut)])
    if not (_is_measured(below) and _is_measured(above)):
        return None
    (lower, up), (upper, down) = reach(below, scale_up), reach(-above[::-1], scale_up)
    low, high = lower + up, -upper - down
    if not lower < low < high < -upper:
        return None
    # Each mode runs right up to its end of the dial.
    seam = 360 - (values[-1] - values[0])
    is_angle = values[0] >= -180 and values[-1] <= 360 and 0 <= seam < lower - values[0]
    return Valley(name, lower, -upper, low, high, bool(is_angle))
