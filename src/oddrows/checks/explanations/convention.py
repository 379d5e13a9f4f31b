"""It is the column's convention."""

from collections.abc import Iterator

import numpy as np

from oddrows.checks.excuses import TELLING, Excuse, OneOf
from oddrows.checks.explanations.explanation import Case, Explanation
from oddrows.detectors.proposals import Claim
from oddrows.rules.counts import lead


class Convention(Explanation):
    def learn(self, case: Case) -> Iterator[Excuse]:
        # A placeholder is proposed because it recurs.
        if case.claim == Claim.SIZE and case.proposal.kind == "extreme":
            values, counts = np.unique(case.batch.numbers(case.column), return_counts=True)
            if levels := values[lead(counts, 0) >= 1].tolist():
                because = "that value recurs, as a cap or a level does"
                own = OneOf(case.column, levels, [])
                yield Excuse(case.column, case.claim.name, [], [own], because, TELLING)
