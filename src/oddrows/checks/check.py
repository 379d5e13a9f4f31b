"""What a check is."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from oddrows.detectors.findings import Finding
from oddrows.detectors.proposals import Claim, Proposal, Testimony
from oddrows.detectors.state import State, require_columns
from oddrows.rules.rule import Rule
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Ints
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store

Fact = TypeVar("Fact")

#: The odds of a cell that cannot be right.
CERTAIN = 4096.0


class Confirmation(NamedTuple):
    """Cells that are borne out by other rows, as a flood is by the readings around it."""

    column: str
    rows: Ints
    because: str  # a clause that can follow "but"
    claim: Claim = Claim.SIZE  # that it answers


class Review(NamedTuple):
    """What a check concludes from the whole table.

    Attributes
    ----------
    check : Check
        With what the whole table has taught it.
    proposals : list of Proposal
        They take the place of its earlier ones. Their rows are positions in the table.

    Examples
    --------
    >>> import oddrows
    >>> def review(self, table, own, empty):
    ...     doubted = sum(len(proposal.rows) for proposal in own)
    ...     return oddrows.Review(self, own if doubted < len(table) / 2 else [])
    """

    check: "Check"
    proposals: list[Proposal]
    confirmations: Sequence[Confirmation] = ()


class Check(ABC):
    """A check learns from a sample, and then proposes the cells that it doubts.

    A subclass must define `name`, `fit`, `state` and `restore`. Add it with `register_check`.

    Attributes
    ----------
    name : str
        Its key in a model file.
    version : int, default 1
        Of what it stores there. A model with a later version is refused.
    kinds : tuple of str
        The new kinds of finding that it makes, in lower case. The default is its name.

    Methods
    -------
    fit(sample)
        A class method: the check that has learned from a `Sample`, or None.
    propose(batch)
        Yield a `Proposal` for each cause of doubt in a `Batch`.
    review(table, own, empty)
        Return a `Review` of its proposals, given the whole table as a `Store`.
    state()
        A dict of JSON values and NumPy arrays, for the model file.
    restore(state, schema)
        A class method: the check again, from a `State` and the model's `Schema`.

    Examples
    --------
    >>> import oddrows
    >>> sorted(oddrows.Check.__abstractmethods__)
    ['fit', 'restore', 'state']
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    kinds: ClassVar[tuple[str, ...]] = ()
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

    def revised(
        self, fresh: Self | None, outdated: list[Proposal], columns: set[str]
    ) -> Self | None:
        """Once sound cells got these proposals, or these columns moved. `fresh` knows one load."""
        return fresh if outdated or self.compares_sizes else self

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


@record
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

    def revised(
        self, fresh: Self | None, outdated: list[Proposal], columns: set[str]
    ) -> Self | None:
        old: list[Any] = self.facts
        new: list[Any] = fresh.facts if fresh else []
        facts = [one for one in old if one.column not in columns]
        facts += [one for one in new if one.column in columns]
        return replace(self, facts=facts) if facts else None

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
