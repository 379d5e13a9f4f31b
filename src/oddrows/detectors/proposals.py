"""What checks say against cells, in a compact form. Sentences are made only when asked for."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from enum import Enum, auto
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.detectors.findings import Action, Cell, Excerpt, shown
from oddrows.runtime.arrays import Flags, Floats, Ints


class Claim(Enum):
    """What is held against a cell. It settles which explanations can answer that.

    Examples
    --------
    >>> import oddrows
    >>> [claim.name for claim in oddrows.Claim]
    ['SIZE', 'VALUE', 'FORM', 'RULE', 'FACT']
    """

    SIZE = auto()  # it is far from what is usual or expected
    VALUE = auto()  # it is not the value that it should be
    FORM = auto()  # it is written in an unusual way
    RULE = auto()  # its row breaks a learned rule
    FACT = auto()  # it cannot be right, or breaks a declared rule, and takes no excuse


class Basis(Enum):
    """What a proposed change rests on."""

    GUESS = auto()
    SPELLING = auto()  # it is the same value, as its column writes it
    DECODING = auto()  # it is the same text, if that was garbled
    NO_VALUE = auto()  # the cell holds no information
    CODE = auto()  # it holds a customary code for "no value"
    COPY = auto()  # the row repeats another, and a real key with it
    LIKENESS = auto()  # the cell is near a common value
    RULE = auto()  # a key or an equation gives another value


class Testimony(NamedTuple):
    """What one rule says of some rows. It says nothing of a row that it cannot judge."""

    columns: list[str]
    decides: list[str]  # those of them whose value follows from the others
    holds: Flags
    breaks: Flags
    keys: int = 0  # that it knows, if it looks values up
    exempt: Flags | None = None  # the rows in which it is known not to apply


class Grounds(ABC):
    """What a proposal's sentences are made from.

    A subclass is a dataclass, in which each list or array has an item for each row.

    Methods
    -------
    sentence(number)
        Why the proposal's row of this number, counted from 0, is doubted.

    Examples
    --------
    >>> import dataclasses, oddrows
    >>> @dataclasses.dataclass(frozen=True)
    ... class Late(oddrows.Grounds):
    ...     days: list[int]
    ...     def sentence(self, number):
    ...         return f"it came {self.days[number]} days late"
    >>> Late([40, 90]).sentence(1)
    'it came 90 days late'
    """

    @abstractmethod
    def sentence(self, number: int) -> str: ...

    def excerpt(self, number: int) -> Excerpt | None:
        """The series around one of the rows, for the report to draw."""
        return None

    def only(self, keep: Flags) -> Self:
        assert is_dataclass(self), "the grounds of a proposal must be a dataclass"
        parts = {one.name: _kept(getattr(self, one.name), keep) for one in fields(self)}
        return replace(self, **parts)


@dataclass(frozen=True)
class Contrast(Grounds):
    """A cell beside what is usual, as in: x is 95; in 798 other rows it lies from 3 to 11.

    Examples
    --------
    >>> import oddrows
    >>> oddrows.Contrast("x", [95.0], "; the others lie from 3 to 11").sentence(0)
    'x is 95; the others lie from 3 to 11'
    """

    column: str
    values: Floats | Sequence[Cell]
    rest: str  # of the sentence, from its punctuation on

    def sentence(self, number: int) -> str:
        return f"{self.column} is {shown(self.values[number])}{self.rest}"


@dataclass(frozen=True)
class Proposal:
    """Some cells of one column that a check doubts for one cause.

    Attributes
    ----------
    kind : str
        The kind of their findings.
    column : str or None
        None if whole rows are meant.
    rows : ndarray of int
        Their ascending positions in the batch.
    odds : float or ndarray of float
        How many times likelier each is as an error than as a sound value. Over 1 flags its row,
        and 0 makes a note.
    cause : str
        What they share, in a few words.
    expected : sequence, optional
        What belongs in each.
    action : Action
        The change that would mend them.
    grounds : Grounds, optional
        It gives a sentence for each. The default is the cause.
    claim : Claim
        What is held against them.
    relies_on : tuple of str
        The other columns that they were judged by. A wrong cell there accounts for the row.

    Examples
    --------
    >>> import numpy as np, oddrows
    >>> oddrows.Proposal("negative", "age", np.array([3, 8]), 50.0, "age is below 0").is_likely
    array([ True,  True])
    """

    kind: str
    column: str | None
    rows: Ints
    odds: Floats | float
    cause: str
    expected: Floats | Sequence[Cell] | None = None
    action: Action = Action.REVIEW
    grounds: Grounds | None = None
    claim: Claim = Claim.VALUE
    basis: Basis = Basis.GUESS
    relies_on: tuple[str, ...] = ()
    rule: str | None = None  # the one that they break, in words
    earlier: Ints | None = None  # for each row, the one that it repeats

    # A check leaves the rest to the detector.
    check: str = ""
    because: str | None = None  # what explains them away
    scores: Floats | float = 0.0
    is_breach: bool = False  # whether they break a declared rule, whichever check names them

    def only(self, keep: Flags) -> "Proposal":
        if keep.all():
            return self
        names = "rows", "odds", "expected", "grounds", "earlier", "scores"
        return replace(self, **{name: _kept(getattr(self, name), keep) for name in names})

    @property
    def is_likely(self) -> Flags:
        """Whether each is likelier wrong than right."""
        return np.broadcast_to(np.greater(self.odds, 1), len(self.rows))

    def sentence(self, number: int) -> str:
        if self.grounds is None:
            return self.cause
        said = self.grounds.sentence(number)
        return f"{said}; but {self.because}" if self.because else said

    def expected_of(self, number: int) -> Cell:
        value = None if self.expected is None else self.expected[number]
        if value is None or isinstance(value, str):
            return value
        return None if math.isnan(value) else float(value)


def among(found: Iterable[Proposal], rows: Ints) -> list[Proposal]:
    """The proposals in some ascending rows, numbered by their places among those."""
    theirs = (one.only(np.isin(one.rows, rows)) for one in found)
    return [replace(one, rows=np.searchsorted(rows, one.rows)) for one in theirs if len(one.rows)]


def _kept(part: Any, keep: Flags) -> Any:
    if isinstance(part, Grounds):
        return part.only(keep)
    if isinstance(part, list):
        return list(compress(part, keep))
    return part[keep] if isinstance(part, np.ndarray) else part
