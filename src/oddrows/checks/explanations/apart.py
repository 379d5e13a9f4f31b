"""Another column sets these rows apart, as the kind "rent" does an amount of 1850."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.checks.excuses import STRONG, Answer, Excuse, OneOf
from oddrows.checks.explanations.explanation import Case, Doubted, Explanation
from oddrows.checks.numbers.modes import Units
from oddrows.checks.tails import SOUND_ODDS, bounds_around
from oddrows.detectors.findings import Cell, shown
from oddrows.detectors.proposals import Claim, Proposal
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Ints
from oddrows.runtime.messages import listed
from oddrows.tables.schema import Role, Type

# Three rows of three reach this lead, as does a clear two fifths of many.
_LEAST_LEAD = 0.6


class _Level(NamedTuple):
    """A value of another column that mostly goes with a case."""

    column: str
    value: Cell
    rows: Ints  # of the case


class SetApart(Explanation):
    def learn(self, case: Case) -> Iterator[Excuse]:
        # That one source has its own way to write a value does not make that way right.
        if case.claim == Claim.FORM or lead(len(case.batch), 0) <= _LEAST_LEAD:
            return
        used = [case.column, *(case.proposal.relies_on if case.claim == Claim.RULE else ())]
        names = [name for name in _labels(case.sample) if name not in used]
        if case.proposal.check == Units.name:
            # Two or three kinds may each have their unit. One source among many has it wrong.
            sizes = {name: case.sample.levels(name)[0].size for name in names}
            names = [name for name in names if lead(sizes[name] - 1, 0) <= _LEAST_LEAD]
        found = [level for name in names for level in _own_levels(case, name)]
        if case.proposal.kind == "placeholder":  # which often fills several cells of a row
            found = [level for level in found if level.value != case.batch.cell(case.column, 0)]
        is_left = np.ones(len(case.batch), bool)
        for name, value, rows in sorted(found, key=lambda level: -len(level.rows)):
            if not is_left[rows].any():
                continue
            is_left[rows] = False
            bounds = []
            if case.claim == Claim.SIZE:
                bounds.append(bounds_around(case.sample, case.column, case.batch.take(rows)))
            because = f"that is usual in rows whose {name} is {shown(value)}"
            yield Excuse(case.column, case.claim.name, bounds, [OneOf.of(name, value)], because)

    def answer(self, proposal: Proposal, doubted: Doubted) -> Iterator[Answer]:
        """Past a cap, an equation does not apply, and nor does an estimate from its columns."""
        if proposal.claim != Claim.SIZE or not proposal.relies_on:
            return
        for rule in doubted.testimony:
            shared = [name for name in proposal.relies_on if name in rule.columns]
            if rule.exempt is not None and proposal.column in rule.columns and shared:
                because = f"it follows {listed(shared)} only in other rows"
                yield Answer(rule.exempt[proposal.rows], because, STRONG)


def _labels(sample: Sample) -> Iterator[str]:
    """The columns that sort rows into kinds. A date or an amount does not."""
    yield from (name for name in sample.schema.named(Role.GROUP) if sample.levels(name)[0].size > 1)
    for name in sample.labelling:
        field = sample.schema[name]
        is_amount = field.role == Role.MEASUREMENT and sample.has_fractions(name)
        if field.type != Type.TIME and not is_amount:
            yield name


def _own_levels(case: Case, name: str) -> Iterator[_Level]:
    levels, codes = case.sample.levels(name)
    own = levels.coded(case.sound, name)
    counts = np.bincount(own[own >= 0], minlength=levels.size)
    if lead(counts.max(initial=0), 0) <= _LEAST_LEAD:
        return
    theirs = codes[case.is_other]
    rivals = np.bincount(theirs[theirs >= 0], minlength=levels.size) * case.other_weight
    # Where a case is common, some level has it in most of its rows by chance.
    by_chance = len(own) / max(len(theirs) * case.other_weight, 1)
    least = max(_LEAST_LEAD, SOUND_ODDS * by_chance)
    for code in np.flatnonzero(lead(counts, rivals) > least).tolist():
        yield _Level(name, levels.cell(code), np.flatnonzero(own == code))
