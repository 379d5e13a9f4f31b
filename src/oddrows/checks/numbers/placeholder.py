"""One value, often repeated, that stands for "no value" and is cut off from its column."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import LIKELY, NOTED, SURE, SeparateFactsCheck
from oddrows.checks.tails import is_cut_off, span_in_words, usual_step
from oddrows.detectors.findings import Action, Finding, shown
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.knowledge.placeholders import CODES, CUSTOMARY_CODES
from oddrows.rules.laws import with_real_zeros
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type

_CLOCKS = 23, 24, 59, 359, 360  # which go on to 0
_MOST_IN_A_COLUMN, _MOST_BEYOND = 3, 0.02
# The gap to the rest, in spans of the rest's central 94%: for a code, and for any repeated value.
_CODE_GAP, _ANY_GAP, _FEWEST_DISTINCT = 0.75, 10.0, 50
# Zero is out of place if the rest stays this far from it, as a share of its median,
_ZERO_GAP, _SHORT_COUNT = 0.2, 5
# and is surely no reading if the gap is this many spans and few rows have it.
_SURE_ZERO_GAP, _MOST_SURE_ZEROS = 0.4, 0.05
_MOST_STRAY_ZEROS, _CLIFF = 0.003, 50
# Past this share the column is mostly empty, and to flag its rows would leave no table.
_CONVENTION_SHARE = 0.75
_LARGEST = 1e300  # so that differences stay finite


class Stand(NamedTuple):
    column: str
    value: float
    is_sure: bool
    least: float  # of the other values
    greatest: float
    rows: int  # that have another value, in the sample
    share: float  # of the column
    is_convention: bool


class Placeholder(SeparateFactsCheck[Stand]):
    name, fact = "placeholder", Stand
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Stand]:
        real_zeros = cache(partial(with_real_zeros, sample))
        for name in sample.quantities:
            values, found = sample.ordered(name), []
            for side in (1, -1):
                values, own = _peeled(values, side)
                found += own
            for value, is_sure in found:
                if value == 0 and name in real_zeros():
                    continue
                low, high = values[[len(values) // 200, -1 - len(values) // 200]].tolist()
                share = float(np.mean(sample.ordered(name) == value))
                is_convention = is_sure and share > _CONVENTION_SHARE
                yield Stand(name, value, is_sure, low, high, len(values), share, is_convention)

    def find(self, fact: Stand, batch: Batch) -> Iterator[Proposal]:
        rows = np.flatnonzero(batch.numbers(fact.column) == fact.value)
        cause = f"{fact.column} is {shown(fact.value)}"
        score, action = (SURE, Action.BLANK) if fact.is_sure else (NOTED, Action.REVIEW)
        # A stray zero at the very edge of its column may be a reading after all.
        if (
            fact.is_sure
            and fact.value == 0
            and min(abs(fact.least), abs(fact.greatest))
            < _SURE_ZERO_GAP * (fact.greatest - fact.least)
        ):
            score, action = LIKELY, Action.REVIEW
        hits = Proposal(self.name, fact.column, rows, score, cause, None, action, fact)
        if not fact.is_convention:
            yield replace(hits, basis=basis_of(fact.value))

    def remarks(self) -> list[Finding]:
        found = []
        for fact in (one for one in self.facts if one.is_convention):
            cause = f"{fact.column} is {shown(fact.value)} in {fact.share:.0%} of its rows"
            why = f"{cause}, which is how this column writes a blank"
            found.append(
                Finding(
                    None, fact.column, self.name, NOTED, why, cause, fact.value, None, Action.BLANK
                )
            )
        return found

    def explain(self, hits: Proposal, number: int) -> str:
        fact: Stand = hits.grounds
        verb = "stands" if hits.action == Action.BLANK else "may stand"
        return (
            f"{hits.cause}, which {verb} for no value; "
            f"99% of {fact.rows:,} others lie {span_in_words(fact.least, fact.greatest)}"
        )


def basis_of(code: float) -> Basis:
    return Basis.CODE if code in CUSTOMARY_CODES else Basis.GUESS


def _are_codes(values: Floats) -> Flags:
    return np.array([*map(CODES.__contains__, values.tolist())], bool)


def is_long_code(values: Floats) -> Flags:
    """Such as -999, which no slip of the hand is likely to give."""
    return _are_codes(values) & ((values <= -99) | (values >= 999))


def _peeled(values: Floats, side: int) -> tuple[Floats, list[tuple[float, bool]]]:
    """The values without the placeholders at one end, and those with whether each is sure."""
    if len(values) < 9:
        return values, []
    facing = values if side > 0 else -values[::-1]
    # Other errors may lie among the placeholders or beyond them, so each is judged by the bulk.
    start = len(facing) // 10
    if side * float(facing[start]) in CODES:  # it fills nearly all of the column
        start = max(int(np.searchsorted(facing, facing[start])) - 1, 0)
    ends = np.flatnonzero(np.append(facing[start + 1 :] > facing[start:-1], True)) + start + 1
    ends = ends[-max(len(values) // 50, _MOST_IN_A_COLUMN) - 1 :]
    distinct, counts = facing[ends[1:] - 1], np.diff(ends)
    is_code = _are_codes(side * distinct)
    if not (is_code.any() or 0 in distinct or (counts[-_MOST_IN_A_COLUMN:] >= 5).any()):
        return values, []
    is_last = np.arange(len(distinct)) >= len(distinct) - _MOST_IN_A_COLUMN
    others = np.where(is_code, 0, counts)
    beyond = others.sum() - np.cumsum(others)
    is_candidate = (is_code | (distinct == 0) | (is_last & (counts >= 5))) & (
        beyond <= _MOST_BEYOND * len(values) + 2
    )
    found: list[tuple[float, bool]] = []
    for place in np.flatnonzero(is_candidate).tolist():
        rest = facing[: ends[place]]
        rest = rest[~np.isin(rest, [side * one for one, _ in found])] if found else rest
        if len(rest) < 8:
            continue
        value = float(distinct[place].clip(-_LARGEST, _LARGEST))
        edge = _Edge.of(rest.clip(-_LARGEST, _LARGEST), value, int(counts[place]), len(values))
        judge = _as_zero if edge.value == 0 else _as_code if is_code[place] else _as_repeat
        if (is_sure := judge(edge._replace(beyond=int(beyond[place])))) is not None:
            found.append((side * float(distinct[place]) + 0.0, is_sure))
    return (values[~np.isin(values, [value for value, _ in found])] if found else values), found


class _Edge(NamedTuple):
    """A value, and the ascending rest of its column below it. A few strays are passed over.

    Each judge says whether it is surely a placeholder, may be one, or (None) is not.
    """

    value: float
    repeats: int
    rows: int
    rest: Floats
    gap: float
    span: float  # of the central 94%
    step: float
    distinct: int
    nearest: int  # the rows of the rest's last value
    beyond: int = 0  # the rows on its other side

    @classmethod
    def of(cls, rest: Floats, value: float, repeats: int, rows: int) -> "_Edge":
        trim, last = len(rest) * 3 // 100, rest[-1 - len(rest) // 200]
        span, distinct = rest[-1 - trim] - rest[trim], int(np.count_nonzero(np.diff(rest))) + 1
        nearest = int(np.count_nonzero(rest == last))
        return cls(
            value, repeats, rows, rest, value - last, span, usual_step(rest), distinct, nearest
        )

    @property
    def is_apart(self) -> bool:
        return self.gap >= 3 * self.step


def _as_zero(edge: _Edge) -> bool | None:
    rest = edge.rest
    is_stray = edge.repeats <= max(_MOST_STRAY_ZEROS * edge.rows, 1)
    if -rest[0] in _CLOCKS and edge.step == 1:
        return None
    if edge.distinct < 10 or not edge.is_apart:
        is_cliff = edge.distinct >= 4 and edge.nearest >= _CLIFF * edge.repeats
        return True if is_stray and is_cliff else None
    if edge.step == 1 and edge.gap <= _SHORT_COUNT and rest[-1] >= -2:
        return None  # a count thins out down to 0, as years at school do
    if is_stray and is_cut_off(-rest[::-1][len(rest) // 400 :], 0):
        return True
    if edge.gap < _ZERO_GAP * abs(rest[len(rest) // 2]):
        return None
    is_few = edge.repeats <= max(_MOST_SURE_ZEROS * edge.rows, 1)
    if is_few and edge.gap > _SURE_ZERO_GAP * edge.span:
        return True
    return False if edge.repeats >= 5 else None


def _as_code(edge: _Edge) -> bool | None:
    rest, is_varied = edge.rest, edge.distinct >= 10
    reach = edge.value - edge.gap - rest[len(rest) * 3 // 100]
    is_wide = (
        edge.gap > _CODE_GAP * reach and edge.is_apart and (edge.distinct > 1 or edge.gap > 90)
    )
    # The one negative value of a column needs no wide gap, unless a tail simply ends in it.
    is_turned = edge.value > 0 >= rest[-1] and is_varied and edge.repeats > 1
    is_turned &= edge.is_apart or not 1 / _CLIFF < edge.repeats / edge.nearest < 3
    # A lone 99 may be a reading, and is to be judged like any other far value.
    if 90 < edge.value < 100 and rest[-1] > 0 and edge.repeats < max(3, 3 * edge.beyond):
        return None
    if abs(edge.value) != 1:
        return True if is_wide or is_turned else None
    if edge.beyond * 5 > edge.repeats or (edge.repeats < 5 and not is_wide):
        return None
    if is_turned:
        return bool(edge.repeats < 0.2 * edge.rows or edge.gap > edge.span)
    return True if is_wide and is_varied else None


def _as_repeat(edge: _Edge) -> bool | None:
    is_wide = edge.gap > _ANY_GAP * (edge.rest[-1] - edge.rest[0])
    return True if is_wide and edge.distinct >= _FEWEST_DISTINCT else None
