"""What a check is. Adding one takes its own file, and a line in `checks.py`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from oddrows.rules.sample import Sample
from oddrows.detectors.findings import Excerpt, Finding, Proposal, Testimony
from oddrows.detectors.state import State, require_columns
from oddrows.runtime.arrays import Floats
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store

Fact = TypeVar("Fact")

# The one calibration. A check measures its evidence as a multiple of its own limit, and
# `calibrated` puts the limit at the threshold. The fixed scores are for evidence with no size.
THRESHOLD = 6.0
#: A cell that cannot be right.
SURE = 18.0
#: One that is very probably wrong.
LIKELY = 9.0
#: A row that is worth a look before any that is only rare, and is not flagged.
UNUSUAL = 5.5
#: A finding that says nothing against its row.
NOTED = 0.0


def calibrated(multiple: Floats) -> Floats:
    """Each doubling of the evidence adds half a threshold."""
    with np.errstate(divide="ignore"):
        return np.clip(THRESHOLD * (1 + np.log(multiple) / math.log(4)), 0, 1e4)


class Check(ABC):
    #: Its key in a model file.
    name: ClassVar[str]
    #: Whether it takes all rows for one population, which pooled groups are not.
    compares_sizes: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, sample: Sample) -> Self | None:
        """None if it has nothing to work on."""

    def score(self, batch: Batch) -> Iterable[Proposal]:
        """What it finds. A row's hits depend on nothing but the row."""
        return []

    def review(self, table: Store, found: list[Proposal]) -> tuple[Self, list[Proposal]]:
        """Once every batch is scored: itself with what it now knows, and all its final hits.

        `found` has the hits of every check so far. This is the place for what takes many rows.
        """
        return self, self.own(found)

    def own(self, found: list[Proposal]) -> list[Proposal]:
        return [one for one in found if one.check == self.name]

    def explain(self, hits: Proposal, number: int) -> str:
        """The grounds for one of them, in a sentence."""
        return hits.cause

    def excerpt(self, hits: Proposal, number: int) -> Excerpt | None:
        """The series around one of them, for the report to draw."""
        return None

    def remarks(self) -> list[Finding]:
        """Findings about whole columns of the table that it learned from."""
        return []

    def vouches(self) -> list[str]:
        """The columns in which it finds nearly any wrong cell."""
        return []

    def rules(self) -> list[str]:
        """What it has learned that a person would want to read."""
        return []

    def rule_of(self, hits: Proposal) -> str | None:
        """The one of its `rules` by which it found these."""
        return None

    def testimony(self, batch: Batch) -> Iterable[Testimony]:
        """What each of its rules says of these rows."""
        return []

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """All that scoring needs, limits too, as JSON and arrays."""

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

    def score(self, batch: Batch) -> Iterable[Proposal]:
        return (hits for fact in self.facts for hits in self.find(fact, batch))
