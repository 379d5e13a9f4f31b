"""The column cannot be judged in that way."""

from collections.abc import Iterator

import numpy as np

from oddrows.checks.excuses import SETTLING, Answer
from oddrows.checks.explanations.explanation import Doubted, Explanation
from oddrows.detectors.proposals import Claim, Proposal
from oddrows.tables.schema import Role, Type


class Unfit(Explanation):
    def answer(self, proposal: Proposal, doubted: Doubted) -> Iterator[Answer]:
        field, everyone = doubted.schema[str(proposal.column)], np.ones(len(proposal.rows), bool)
        is_label = field.role in (Role.ID, Role.CODE) and field.type == Type.NUMBER
        if proposal.claim == Claim.SIZE and is_label and proposal.kind != "placeholder":
            yield Answer(everyone, "an id or a code has no size", SETTLING)
