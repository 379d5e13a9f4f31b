"""Another column sets these rows apart, as the kind "rent" does an amount of 1850."""

from collections.abc import Iterator

import numpy as np

from oddrows.checks.excuses import Excuse, OneOf
from oddrows.checks.explanations.explanation import Case, Explanation
from oddrows.checks.tails import bounds_around
from oddrows.detectors.findings import shown
from oddrows.detectors.proposals import Claim
from oddrows.rules.counts import lead
from oddrows.rules.levels import Levels
from oddrows.runtime.arrays import Ints
from oddrows.tables.schema import Type


class SetApart(Explanation):
    def learn(self, case: Case) -> Iterator[Excuse]:
        # That one source has its own way to write a value does not make that way right.
        if case.claim == Claim.FORM or lead(len(case.batch), 0) <= _LEAST_LEAD:
            return
        sample, is_left = case.sample, np.ones(len(case.batch), bool)
        is_used = (
            {case.column, *case.proposal.relies_on} if case.claim == Claim.RULE else {case.column}
        )
        names = [
            name
            for name in sample.labelling
            if name not in is_used and sample.schema[name].type != Type.TIME
        ]
        found = [one for name in names for one in own_levels(case, name)]
        for name, level, rows in sorted(found, key=lambda one: -len(one[2])):
            if not is_left[rows].any():
                continue
            is_left[rows] = False
            bounds = []
            if case.claim == Claim.SIZE:
                bounds.append(bounds_around(sample, case.column, case.batch.take(rows)))
            because = f"that is usual in rows whose {name} is {shown(level.cell(0))}"
            yield Excuse(case.column, case.claim.name, bounds, [OneOf(name, *level)], because)


# Three rows of three suffice, as does a clear half of many.
_LEAST_LEAD = 0.6


def own_levels(case: Case, name: str) -> Iterator[tuple[str, Levels, Ints]]:
    """The values of another column that mostly go with this case, each with its rows there."""
    levels, codes = case.sample.levels(name)
    theirs = codes[case.is_other]
    rivals = np.bincount(theirs[theirs >= 0], minlength=levels.size) * case.other_weight
    own = levels.coded(case.sound, name)
    counts = np.bincount(own[own >= 0], minlength=levels.size)
    for code in np.flatnonzero(lead(counts, rivals) > _LEAST_LEAD).tolist():
        yield name, Levels.of_cells([levels.cell(code)])[0], np.flatnonzero(own == code)
