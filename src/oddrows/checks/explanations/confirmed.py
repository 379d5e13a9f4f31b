"""The row confirms the value: a rule uses it, or a column that goes with it is far out too."""

from collections.abc import Iterator

from oddrows.checks.excuses import Answer, Excuse
from oddrows.checks.explanations.explanation import Case, Doubted, Explanation
from oddrows.detectors.proposals import Proposal


class RowConfirms(Explanation):
    def learn(self, case: Case) -> Iterator[Excuse]:
        return iter([])

    def answer(self, proposal: Proposal, doubted: Doubted) -> Iterator[Answer]:
        return iter([])
