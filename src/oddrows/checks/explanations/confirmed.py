"""The row confirms the value: a rule uses it, or a column that goes with it is far out too."""

from collections.abc import Iterator

import numpy as np

from oddrows.checks.excuses import SETTLING, STRONG, Answer, Bounds, Excuse
from oddrows.checks.explanations.explanation import Case, Doubted, Explanation
from oddrows.checks.tails import SOUND_ODDS, bounds_around
from oddrows.detectors.proposals import Claim, Proposal
from oddrows.knowledge.placeholders import LONG_CODES
from oddrows.rules.counts import lead
from oddrows.rules.sample import MOST_COMPARED, RANKED_ROWS, Sample
from oddrows.runtime.arrays import LARGEST, Floats
from oddrows.runtime.messages import listed

_LEAST_CORRELATION = 0.5


class RowConfirms(Explanation):
    def learn(self, case: Case) -> Iterator[Excuse]:
        sample, name = case.sample, case.column
        # A logger that fails upsets several of its readings at once.
        if case.claim != Claim.SIZE or case.proposal.kind in ("placeholder", "spike"):
            return
        if name not in sample.quantities or not len(ordered := sample.ordered(name)):
            return
        values = case.batch.numbers(name).clip(-LARGEST, LARGEST)
        if case.proposal.relies_on:
            yield from _alike(case, values, ordered)
            return
        others = [
            one
            for one in sample.quantities[:MOST_COMPARED]
            if one != name and len(sample.ordered(one))
        ]
        side = 1 if np.median(values) > ordered[len(ordered) // 2] else -1
        ties = _close_ties(sample, name, others)
        for other, tie in zip(others, ties.tolist(), strict=True):
            for direction in 1, -1:
                far = _top_bounds(sample, other, direction)
                is_code = np.isin(case.batch.numbers(other), LONG_CODES)
                if not len(backed := np.flatnonzero(far.holds(case.batch) & ~is_code)):
                    continue
                # Without a tie between the columns, it takes a group of rows that agree.
                agree = lead(len(backed), len(values) - len(backed)) > 1
                if tie * side * direction > 0 or (agree and not _are_swapped(case, other)):
                    bounds = [bounds_around(sample, name, case.batch.take(backed)), far]
                    yield Excuse(
                        name, case.claim.name, bounds, [], f"{other} is far out too", STRONG
                    )

    def answer(self, proposal: Proposal, doubted: Doubted) -> Iterator[Answer]:
        name, rows = str(proposal.column), proposal.rows
        if proposal.claim == Claim.FORM:
            return
        for rule in doubted.testimony:
            # A key says nothing of its own spelling, and cells that are all wrong may agree.
            if name not in rule.decides or not (holds := rule.holds[rows]).any():
                continue
            others = [one for one in rule.columns if one != name]
            for other in others:
                holds &= ~doubted.is_wrong(other)[rows]
            if proposal.kind == "placeholder" and not rule.keys:
                # Zeros all round keep any sum, and a zero in a product hides the other factors.
                holds &= sum(doubted.batch.numbers(one)[rows] != 0 for one in others) > 1
            if rule.keys:
                because = f"it is the same in the other rows of this {listed(others)}"
            else:
                because = f"it fits the row's {listed(others)}"
            # A total may have been worked out from a wrong value. From a mere code it seldom is.
            if proposal.kind == "placeholder" or (rule.keys and proposal.claim == Claim.SIZE):
                yield Answer(holds, because, SETTLING)
            elif not rule.keys:
                yield Answer(holds, because, SOUND_ODDS)


def _close_ties(sample: Sample, name: str, others: list[str]) -> Floats:
    """Its rank correlations, or 0 where they are weak or far looser than the closest."""
    if not others:
        return np.empty(0)
    ties = sample.ranks([name])[:, 0] @ sample.ranks(others)
    by_chance = 4 / np.sqrt(min(len(sample), RANKED_ROWS))
    least = max(_LEAST_CORRELATION, by_chance, 1 - 4 * (1 - np.abs(ties).max()) - 1e-9)
    return np.where(np.abs(ties) >= least, ties, 0.0)


def _top_bounds(sample: Sample, name: str, side: int) -> Bounds:
    """Of the outer hundredth of one side of a column."""
    ordered = sample.ordered(name)[::side]
    start = float(ordered[max(len(ordered) - max(len(ordered) // 100, 3) - 1, 0)])
    return Bounds(name, *sorted([float(np.nextafter(start, side * np.inf)), side * LARGEST]))


def _are_swapped(case: Case, other: str) -> bool:
    """Two columns' values in each other's places agree too."""
    for name, place in (case.column, other), (other, case.column):
        ordered = case.sample.ordered(place)
        if (
            not ordered[0]
            <= np.nanmedian(case.batch.numbers(name).clip(-LARGEST, LARGEST))
            <= ordered[-1]
        ):
            return False
    return True


def _alike(case: Case, values: Floats, ordered: Floats) -> Iterator[Excuse]:
    """Rows that break a relation in one way, with much the same values, are a regime."""
    low, high = np.quantile(values, [0.1, 0.9], method="nearest").tolist()
    width = float(np.ptp(ordered[[len(ordered) // 10, -1 - len(ordered) // 10]])) / 2
    if lead(case.count, 0) > 1 and high - low < width / 2:
        bounds = [Bounds(case.column, low - width, high + width)]
        because = "a group of rows shares this"
        yield Excuse(case.column, case.claim.name, bounds, [], because, STRONG, case.proposal.cause)
