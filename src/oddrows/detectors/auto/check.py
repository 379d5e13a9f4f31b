"""What a check is. Adding one takes its own file, and a line in `checks.py`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from oddrows.detectors.findings import Hits
from oddrows.detectors.state import State
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema

#: A score above this flags its row.
THRESHOLD = 6.0


@dataclass(frozen=True)
class Sample:
    """The rows that checks learn from."""

    batch: Batch
    schema: Schema
    seed: int


class Check(ABC):
    #: Its key in a model file.
    name: ClassVar[str]

    @classmethod
    @abstractmethod
    def fit(cls, sample: Sample) -> Self | None:
        """None if it has nothing to work on."""

    @abstractmethod
    def score(self, batch: Batch) -> Iterable[Hits]:
        """What it finds. A row's hits depend on nothing but the row."""

    @abstractmethod
    def explain(self, hits: Hits, number: int) -> str:
        """A sentence with the grounds for one of them."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """All that scoring needs, constants too, as JSON and arrays."""

    @classmethod
    @abstractmethod
    def restore(cls, state: State, schema: Schema) -> Self: ...
