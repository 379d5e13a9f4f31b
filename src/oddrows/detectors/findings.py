"""Findings: which cell is wrong, how we know, and what belongs there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from oddrows.runtime.arrays import Flags, Floats, Ints

Cell = float | str | None


class Action(StrEnum):
    REPLACE = "replace"  # the right value is sure, and is the expected one
    BLANK = "blank"  # the cell is surely wrong, and its value unknown
    DROP = "drop"  # the row repeats another
    REVIEW = "review"
    KEEP = "keep"  # only a person writes this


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

    def only(self, keep: Flags) -> "Hits":
        """Some of them. Arrays and lists in a plain tuple of grounds have an item for each row."""
        if keep.all():
            return self

        def kept(part: Any) -> Any:
            if isinstance(part, list):
                return list(compress(part, keep))
            return part[keep] if isinstance(part, np.ndarray) else part

        grounds = tuple(map(kept, self.grounds)) if type(self.grounds) is tuple else self.grounds
        rows, scores, expected = map(kept, (self.rows, self.scores, self.expected))
        return replace(self, rows=rows, scores=scores, expected=expected, grounds=grounds)

    def score_of(self, number: int) -> float:
        return float(self.scores[number] if isinstance(self.scores, np.ndarray) else self.scores)

    def expected_of(self, number: int) -> Cell:
        value = None if self.expected is None else self.expected[number]
        if value is None or isinstance(value, str):
            return value
        return None if np.isnan(value) else float(value)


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
    return f"{column} is {shown(value)}" + f", expected {shown(expected)}" * (expected is not None)
