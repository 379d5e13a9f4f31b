"""A learned rule, and the odds against a row that breaks it."""

from typing import Generic, TypeVar

from oddrows.rules.counts import lead
from oddrows.rules.rule import Rule, Support
from oddrows.runtime.records import record

Blame = TypeVar("Blame")

#: Of each sort.
MOST_RULES = 50
#: So many candidates of each sort are tried.
MOST_TRIED = 300
#: So many rows are enough to choose the candidates.
GLANCED_ROWS = 96
#: A breach that looks as if it were meant counts so often against its rule.
SHARED_WEIGHT = 6
# How many times likelier a breach is taken to have a good reason, before the rows are counted.
_PRIOR = 2.0


@record
class Learned(Generic[Blame]):
    rule: Rule
    blame: Blame  # what tells which cell of a row broke it
    #: The share of the rows that keep it which are evidence. Two equal cells keep any order.
    telling: float = 1.0
    #: How many rows a breach counts for. It is more where many look as if they were meant.
    doubt: float = 1.0

    @property
    def lead(self) -> float:
        """It is a rule if this is over 1."""
        support = self.rule.support or Support(0, 0)
        return float(lead(self.telling * support.rows, self.doubt * support.breaches))

    @property
    def odds(self) -> float:
        return self.lead / _PRIOR
