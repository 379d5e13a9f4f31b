"""Findings: which cell is wrong, how we know, and what belongs there."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.plugins import OUTSIDE_CHECKS

Cell = float | str | None


class Action(StrEnum):
    """What is to be done about a finding. A check only proposes a change, and does not make it.

    Examples
    --------
    >>> import oddrows
    >>> [str(action) for action in oddrows.Action]
    ['replace', 'blank', 'drop', 'review', 'keep']
    """

    REPLACE = "replace"  # by the expected value
    BLANK = "blank"
    DROP = "drop"  # the row
    REVIEW = "review"
    KEEP = "keep"  # only a person writes this


#: The kinds of finding about a row or a cell.
KINDS = (
    *("not-a-number", "placeholder", "exception", "extreme", "inconsistent", "typo", "format"),
    *("conflict", "rule", "not-a-date", "span", "spike", "stuck", "gap", "duplicate"),
    *("near-duplicate", "shifted", "not-a-record"),
    *("group", "far", "isolated"),
)
#: The kinds of finding about a whole load, each of which either fails it or warns.
LOAD_KINDS = (
    *("volume", "freshness", "resent", "absent", "no-rows", "missing-column", "extra-column"),
    *("type", "spelling", "precision", "length", "blanks", "junk", "constant", "new-categories"),
    *("duplicate", "drift", "swapped"),
)
#: These suggest a blank or a drop, whatever their action.
REMOVING_KINDS = "placeholder", "duplicate", "not-a-record"
#: These account for whatever else is odd in their rows.
OF_WHOLE_ROWS = "shifted", "not-a-record"


def known_kinds() -> list[str]:
    """With those that checks from other packages bring."""
    added = [kind for check in OUTSIDE_CHECKS for kind in check.kinds or [check.name]]
    return list(dict.fromkeys([*KINDS, *added]))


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
    is_relative: bool = False  # whether the axis counts from the finding's row
    here: float = 0.0  # that row's time


def rounded(number: float, other: float, digits: int = 3) -> str:
    """So many digits, and more where it takes them to show the difference from the other."""
    if (gap := abs(number - other)) and number:
        digits = max(digits, 3 + int(np.clip(np.log10(abs(number)) - np.log10(gap), 0, 12)))
    return f"{float(f'{number:.{digits}g}'):.15g}"


def decimals_in(values: Floats) -> int:
    """The decimal places that nearly all of some numbers need, up to 10."""
    values = values[:: len(values) // 200 + 1].clip(-1e15, 1e15)
    shifted = np.outer(10.0 ** np.arange(10), values)
    misfits = (np.abs(shifted - np.rint(shifted)) > 1e-4).sum(axis=1).tolist()
    return next((places for places in range(10) if misfits[places] <= 0.02 * len(values)), 10)


def shown(cell: Cell) -> str:
    """A cell in a sentence."""
    if isinstance(cell, str):
        return f'"{cell}"' if len(cell) <= 60 else f'"{cell[:57]}..."'
    return "blank" if cell is None else f"{cell:.15g}"


def contrasted(column: str, value: Cell, expected: Cell) -> str:
    if isinstance(value, float) and isinstance(expected, float):
        return f"{column} is {shown(value)}, expected about {rounded(expected, value)}"
    if expected is None:
        return f"{column} is {shown(value)}"
    return f"{column} is {shown(value)}, expected {shown(expected)}"
