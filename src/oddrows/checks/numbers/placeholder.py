"""One value, often repeated, that stands for "no value" and is cut off from its column."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import CERTAIN, Review, SeparateFactsCheck
from oddrows.checks.tails import edge_multiple, odds_of, reach, usual_range, usual_step
from oddrows.detectors.findings import Action, Finding, decimals_in, shown
from oddrows.detectors.proposals import Basis, Claim, Contrast, Proposal
from oddrows.knowledge.placeholders import CODES, CUSTOMARY_CODES, LONG_CODES, is_circular
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import LARGEST, Floats, Ints, are_fractions
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Type
from oddrows.tables.store import Store

# A value that is no code must lie this many times as far out as its column's limit.
_UNCODED_MULTIPLE = 10.0
# Zero is a real value unless the other values lead it by this much.
_ZERO_LEAD = 12.0
# Past this share the column is mostly empty, and to flag its rows would leave no table.
_MOSTLY = 0.75
_CODES = np.array(sorted(CODES), float)


class Code(NamedTuple):
    column: str
    value: float
    odds: float  # 0 if it may well be a real value
    least: float  # of the other values
    greatest: float
    rows: int  # that have another value, in the sample
    share: float  # of the column

    @property
    def fills_its_column(self) -> bool:
        return self.odds > 1 and self.share > _MOSTLY


class Placeholders(SeparateFactsCheck[Code]):
    name, fact = "placeholder", Code
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Code]:
        for name in sample.quantities:
            values = rest = sample.ordered(name).clip(-LARGEST, LARGEST)
            found: dict[float, float] = {}
            for side in 1, -1:
                facing = side * rest[::side]
                found |= {side * value: odds for value, odds in _at_the_top(facing, side)}
                rest = rest[~np.isin(rest, list(found))] if found else rest
            for value, odds in found.items():
                yield _code(name, value, odds, values, rest)

    def find(self, fact: Code, batch: Batch) -> Iterator[Proposal]:
        rows = np.flatnonzero(batch.numbers(fact.column) == fact.value)
        usual = usual_range(fact.least, fact.greatest, fact.rows)
        yield proposed_blanks(fact.column, fact.value, rows, fact.odds, usual)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """What fills a column gets one remark instead."""
        remarked = {_cause(one.column, one.value) for one in self.facts if one.fills_its_column}
        return Review(self, [one for one in own if one.cause not in remarked])

    def remarks(self) -> list[Finding]:
        found = []
        for fact in (one for one in self.facts if one.fills_its_column):
            cause = f"{_cause(fact.column, fact.value)} in {fact.share:.0%} of its rows"
            why = f"{cause}, which is how this column writes a blank"
            remark = Finding(None, fact.column, "placeholder", 0.0, why, cause, fact.value)
            found.append(remark._replace(action=Action.BLANK))
        return found


class Zeros(Placeholders):
    """It runs after the rules are learned, since a zero that keeps one is real."""

    name = "zeros"

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Code]:
        """A row that lacks its values has zeros in many columns, and those vouch for each other."""
        found = {name: _zero_of(name, sample) for name in sample.quantities}
        row_odds = np.zeros(len(sample))
        for one in filter(None, found.values()):
            is_zero = sample.batch.numbers(one.column) == 0
            row_odds[is_zero] = np.maximum(row_odds[is_zero], one.odds)
        for name, code in found.items():
            values = sample.ordered(name)
            if len(values) and values[0] == 0 < values[-1] and not (code and code.odds > 1):
                odds = float(row_odds[sample.batch.numbers(name) == 0].min())
                if odds > 1:
                    code = _code(name, 0.0, odds, values, values[values > 0])
            if code:
                yield code


def proposed_blanks(name: str, value: float, rows: Ints, odds: float, usual: str) -> Proposal:
    verb = "stands" if odds >= CERTAIN else "may stand"
    grounds = Contrast(
        name, np.broadcast_to(value, len(rows)), f", which {verb} for no value{usual}"
    )
    proposal = Proposal("placeholder", name, rows, odds, _cause(name, value), None, Action.BLANK)
    # Nothing is measured as -999, whichever station reports it.
    claim = Claim.FACT if value < 0 and value in LONG_CODES else Claim.SIZE
    basis = Basis.CODE if value in CUSTOMARY_CODES else Basis.GUESS
    return replace(proposal, grounds=grounds, claim=claim, basis=basis)


def end_in_nines(values: Floats, code: float) -> bool:
    """Among prices such as 19.99 or 249, a run of nines is one more price."""
    values = np.abs(values[values != code])  # an accepted cell still holds the code
    if not len(values := values[(values > 9) & (values < 1e15)]):
        return False
    last_digits = np.round(values * 10.0 ** decimals_in(values)) % 10
    return bool(np.mean(last_digits == 9) > 0.5 or np.mean(values % 10 == 9) > 0.5)


def _cause(name: str, value: float) -> str:
    return f"{name} is {shown(value)}"


def _code(name: str, value: float, odds: float, values: Floats, rest: Floats) -> Code:
    rest = _without_strays(rest)
    share = float(np.mean(values == value))
    return Code(
        name, value + 0.0, min(odds, CERTAIN), float(rest[0]), float(rest[-1]), len(rest), share
    )


def _without_strays(values: Floats) -> Floats:
    strays = len(values) // 200
    return values[strays : len(values) - strays]


def _at_the_top(values: Floats, side: int) -> Iterator[tuple[float, float]]:
    """The placeholders among the last of ascending values, which were turned to face `side`."""
    # Other errors may lie among the placeholders or beyond them.
    ends = np.flatnonzero(values[1:] > values[:-1])[-max(len(values) // 50, 3) :]
    ends, found = np.concatenate([ends + 1, [len(values)]]), list[float]()
    counts = ends[1:] - ends[:-1]
    distinct = values[ends[:-1]]
    is_code = _CODES[_CODES[:-1].searchsorted(side * distinct)] == side * distinct
    if not is_code.any() and len(values) - ends[0] == len(counts):
        return
    is_repeated = (lead(counts, 0) > 1) & (distinct != 0)
    is_repeated[:-3] = False
    uncoded = np.where(is_code, 0, counts)
    beyond = uncoded.sum() - np.cumsum(uncoded)
    for place in np.flatnonzero(is_code | is_repeated).tolist():
        value, count, rest = float(distinct[place]), int(counts[place]), values[: ends[place]]
        rest = rest[~np.isin(rest, found)] if found else rest
        if lead(len(rest), beyond[place]) < (_ZERO_LEAD if beyond[place] else 2):
            continue
        if (odds := _code_odds(value, count, int(beyond[place]), rest, side)) > 1:
            found.append(value)
            yield value, odds


def _code_odds(value: float, count: int, beyond: int, rest: Floats, side: int) -> float:
    is_code, is_long = side * value in CODES, side * value in LONG_CODES
    if not is_long and beyond > count / 3:  # it is only the first of a tail
        return 0.0
    if side > 0 and 0 < value < 10 * rest[-1] and is_code and end_in_nines(rest, value):
        return 0.0
    levels = np.count_nonzero(np.diff(rest)) + 1
    # In a short list, such as of fees, a number of much the same size is one more.
    if is_code and levels <= _ZERO_LEAD and side * value > 0 and 1 / 3 < rest[-1] / value < 3:
        return 0.0
    # The one negative value of a column needs no gap, unless a count simply runs on to it.
    if is_code and side < 0 and value > 0 >= rest[-1] and (is_long or levels > _ZERO_LEAD):
        is_next = value - rest[-1] <= 1 and not are_fractions(rest).any()
        nearest = np.count_nonzero(rest == rest[-1])
        if is_next:
            return float(max(lead(count, nearest), lead(nearest, count) / _ZERO_LEAD))
        return CERTAIN if is_long or count > 1 else 0.0
    centre, limit = reach(_without_strays(rest))
    multiple = (value - centre) / limit
    if is_long:
        return CERTAIN if multiple > 1 and value - rest[-1] > (rest[-1] - centre) / 2 else 0.0
    # A short code that is seldom there may be a reading, and is judged as any far value is.
    if is_code:
        return float(odds_of(multiple)) if count > 2 else 0.0
    return float(odds_of(multiple / _UNCODED_MULTIPLE)) if levels > _ZERO_LEAD else 0.0


def _zero_of(name: str, sample: Sample) -> Code | None:
    """By its own column alone."""
    values = sample.ordered(name).clip(-LARGEST, LARGEST)
    side = 1 if len(values) and values[-1] >= -values[0] else -1
    facing = side * values[::side]
    first, last = np.searchsorted(facing, 0), np.searchsorted(facing, 0, "right")
    rest, zeros = facing[last:], int(last - first)
    if lead(len(rest), first) <= _ZERO_LEAD / 2 or is_circular(rest):
        return None
    odds = _zero_odds(rest, zeros)
    return None if odds is None else _code(name, 0.0, odds, values, side * rest[::side])


def _zero_odds(rest: Floats, zeros: int) -> float | None:
    """For ascending positive values. None if 0 is plainly one of them."""
    nearest = int(np.searchsorted(rest, rest[0], "right"))
    if np.count_nonzero(np.diff(rest)) < 3:
        return None
    # A count stops at 1 if that is common and 0 is not. Each further zero makes 0 a count too.
    if (at_a_cliff := float(lead(nearest, zeros)) / _ZERO_LEAD / max(zeros, 1)) > 1:
        return at_a_cliff
    if (1 in rest or 2 in rest) and usual_step(rest) == 1:  # it thins out, as years at school do
        return None
    rest = _without_strays(rest)
    # The nearer a column comes to 0, for its own width, the rarer its zeros must be.
    width = min(rest[-1 - len(rest) // 10] - rest[len(rest) // 10], rest[len(rest) // 2])
    nearness = rest[0] / max(width, rest[0])
    odds = float(lead(len(rest), zeros)) / _ZERO_LEAD * float(odds_of(nearness))
    if odds > 1 and edge_multiple(rest) > 1:
        return odds
    is_a_heap = lead(zeros, nearest) > 1 and rest[0] > 4 * usual_step(rest)
    return 0.0 if is_a_heap and nearness > 1 / 4 else None
