"""What a check is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from oddrows.detectors.findings import Excerpt, Finding
from oddrows.detectors.proposals import Proposal, Testimony
from oddrows.detectors.state import State, require_columns
from oddrows.rules.rule import Rule
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store

Fact = TypeVar("Fact")

#: The odds of a cell that cannot be right.
CERTAIN = 4096.0

# UNTYPED: fixed odds, to be replaced by evidence.
SURE, LIKELY, UNUSUAL, NOTED = CERTAIN, 8.0, 0.5, 0.0


def calibrated(multiple: Floats) -> Floats:  # UNTYPED: use tails.odds_of
    return np.clip(multiple, 0, 1e100) ** 3


class Confirmation(NamedTuple):
    """Cells whose size is borne out by other rows, as a flood is by the readings around it."""

    column: str
    rows: Ints
    because: str  # a clause that can follow "but"


class Review(NamedTuple):
    check: "Check"  # with what the whole table has taught it
    proposals: list[Proposal]
    confirmations: Sequence[Confirmation] = ()


class Check(ABC):
    """A check learns from a sample, and then proposes the cells that it doubts."""

    #: Its key in a model file, and the version of what it stores there.
    name: ClassVar[str]
    version: ClassVar[int] = 1
    #: Whether it takes all rows for one population, which pooled groups are not.
    compares_sizes: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, sample: Sample) -> Self | None:
        """None if it has nothing to work on."""

    def propose(self, batch: Batch) -> Iterable[Proposal]:
        """Judge each row alone. A cell that an earlier check proposed to empty is blank."""
        return []

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """Once every batch is judged, do what takes the whole table, such as counting.

        `own` has its proposals so far, and `empty` the cells that stand for no value.
        """
        return Review(self, own)

    def explain(self, hits: Proposal, number: int) -> str:  # UNTYPED: use Grounds
        return hits.cause

    def excerpt(self, hits: Proposal, number: int) -> Excerpt | None:  # UNTYPED: use Grounds
        return None

    def remarks(self) -> list[Finding]:
        """Findings about whole columns of the table that it learned from."""
        return []

    def rules(self) -> list[Rule]:
        """The rules that it has learned."""
        return []

    def learned(self) -> list[str]:
        """What it has learned that a person would want to read."""
        return list(map(str, self.rules()))

    def testimony(self, batch: Batch) -> Iterable[Testimony]:
        """What each of its rules says of these rows."""
        return []

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """All that it needs to judge a later table, as JSON and arrays."""

    @classmethod
    @abstractmethod
    def restore(cls, state: State, schema: Schema) -> Self: ...


@dataclass(frozen=True)
class FactsCheck(Check, Generic[Fact]):
    """A check that learns a list of facts. The fields of their type are keys of the model file."""

    fact: ClassVar[type]
    #: The types that a fact's column may have.
    column_types: ClassVar[tuple[Type, ...]] = tuple(Type)

    facts: list[Fact]

    @classmethod
    @abstractmethod
    def learn(cls, sample: Sample) -> Iterable[Fact | None]: ...

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        facts = [fact for fact in cls.learn(sample) if fact is not None]
        return cls(facts) if facts else None

    def state(self) -> dict[str, Any]:
        return {"facts": self.facts}

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        facts: list[Any] = state.get("facts", list[cls.fact])  # type: ignore[name-defined]
        require_columns(schema, (fact.column for fact in facts), *cls.column_types)
        return cls(facts)


class SeparateFactsCheck(FactsCheck[Fact]):
    """One whose facts each judge a batch without regard to the others."""

    @abstractmethod
    def find(self, fact: Fact, batch: Batch) -> Iterable[Proposal]: ...

    def propose(self, batch: Batch) -> Iterable[Proposal]:
        return (hits for fact in self.facts for hits in self.find(fact, batch))
