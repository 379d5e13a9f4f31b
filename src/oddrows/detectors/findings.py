"""Findings: which cell is wrong, how we know, and what belongs there."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from oddrows.runtime.arrays import Flags, Floats, Ints

Cell = float | str | None


class Action(StrEnum):
    """A check only proposes a change. `repairs/sure.py` decides whether it is made unasked."""

    REPLACE = "replace"  # by the expected value
    BLANK = "blank"
    DROP = "drop"  # the row
    REVIEW = "review"
    KEEP = "keep"  # only a person writes this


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
    is_list: bool = False  # whether it looks values up, as a key does


#: The kinds of finding about a row or a cell.
KINDS = (
    *("not-a-number", "placeholder", "exception", "extreme", "inconsistent", "typo", "format"),
    *("conflict", "rule", "not-a-date", "span", "spike", "stuck", "gap", "duplicate"),
    *("group", "far", "isolated"),
)
#: These suggest a blank or a drop, whatever their action.
REMOVING_KINDS = "placeholder", "duplicate"


class Finding(NamedTuple):
    row: int | None  # from 0; None for a whole column or table
    column: str | None  # None for a whole row or table
    kind: str
    score: float
    why: str
    cause: str  # what it shares with the findings that are summed up with it
    value: Cell = None
    expected: Cell = None
    action: Action = Action.REVIEW
    flagged: bool = False


class Excerpt(NamedTuple):
    """The series around a finding, for drawing."""

    column: str
    axis: str  # what the times are, with their unit
    times: Floats
    values: Floats
    marked: Ints  # the places of those that the finding is about


@dataclass(frozen=True)
class Hits:
    """Many findings of one cause, in a compact form. Sentences are made only when asked for."""

    kind: str
    column: str | None
    rows: Ints
    scores: Floats | float
    cause: str
    expected: Floats | Sequence[Cell] | None = None  # for each row
    action: Action = Action.REVIEW
    grounds: Any = None  # whatever their check needs to explain them
    #: Whether their cells are accounted for, and are repaired or blank for later checks.
    settles: bool = True
    #: Whether they are findings. Otherwise they only keep their cells from later checks.
    speaks: bool = True
    check: str = ""
    #: The kinds of finding that they answer, which then no longer flag these cells.
    answers: tuple[str, ...] = ()
    basis: Basis = Basis.GUESS
    earlier: Ints | None = None  # for each row, the one that it repeats

    def only(self, keep: Flags) -> "Hits":
        """Some of them. Arrays and lists in a plain tuple of grounds have an item for each row."""
        if keep.all():
            return self

        def kept(part: Any) -> Any:
            if isinstance(part, list):
                return list(compress(part, keep))
            return part[keep] if isinstance(part, np.ndarray) else part

        grounds = tuple(map(kept, self.grounds)) if type(self.grounds) is tuple else self.grounds
        names = "rows", "scores", "expected", "earlier"
        return replace(self, grounds=grounds, **{name: kept(getattr(self, name)) for name in names})

    def score_of(self, number: int) -> float:
        return float(self.scores[number] if isinstance(self.scores, np.ndarray) else self.scores)

    def expected_of(self, number: int) -> Cell:
        value = None if self.expected is None else self.expected[number]
        if value is None or isinstance(value, str):
            return value
        return None if np.isnan(value) else float(value)


def among(found: Iterable[Hits], rows: Ints) -> list[Hits]:
    """The hits in some ascending rows, numbered by their places among those."""
    theirs = (one.only(np.isin(one.rows, rows)) for one in found)
    return [replace(one, rows=np.searchsorted(rows, one.rows)) for one in theirs if len(one.rows)]


def rounded(number: float, other: float, digits: int = 3) -> str:
    """So many digits, and more where it takes them to show the difference from the other."""
    if (gap := abs(number - other)) and number:
        digits = max(digits, 3 + int(np.clip(np.log10(abs(number)) - np.log10(gap), 0, 12)))
    return f"{float(f'{number:.{digits}g}'):.15g}"


def decimals_in(values: Floats) -> int:
    """The decimal places that nearly all of some numbers need, up to 10."""
    values = values[:: len(values) // 200 + 1].clip(-1e15, 1e15)
    misfits = np.abs(values[:, None] * 10.0 ** np.arange(11) % 1 - 0.5) < 0.5 - 1e-4
    return int(np.append(misfits.mean(axis=0) <= 0.02, True).argmax().clip(max=10))


def shown(cell: Cell) -> str:
    """A cell in a sentence."""
    if isinstance(cell, str):
        return f'"{cell[:60]}"' if len(cell) <= 60 else f'"{cell[:57]}..."'
    return "blank" if cell is None else f"{cell:.15g}"


def contrasted(column: str, value: Cell, expected: Cell) -> str:
    if isinstance(value, float) and isinstance(expected, float):
        return f"{column} is {shown(value)}, expected about {rounded(expected, value)}"
    if expected is None:
        return f"{column} is {shown(value)}"
    return f"{column} is {shown(value)}, expected {shown(expected)}"
